from dataclasses import replace

import numpy as np
from diagnosis_corpora import corpus, parsed, sentences, write_corpus

from labdep_fast.diagnosis import Corpus, append_run, diagnose
from labdep_fast.reports.diagnosis import write_diagnosis_page

pytest_plugins = ["browser"]

MARKUP = "</script><img src=x onerror=alert(1)>&lt;{{7*7}}\"'"


def test_a_click_on_a_leaf_shows_its_rule_counts_probabilities_and_sentences(open_page, tmp_path):
    result = diagnose(corpus(), corpus(drop="nsubj"))
    write_diagnosis_page(tmp_path / "page.html", result)
    page = open_page(tmp_path / "page.html")
    assert page.inner_text(".distance") == f"{result.distance.value:.1f}"
    assert "can be told apart" in page.inner_text(".verdict")
    assert page.inner_text(".leaf:visible .rule code") == "zero_subjects ≥ 1"
    assert page.locator(".leaf:visible .examples mark").first.inner_text().endswith(("s", "ed"))
    assert page.locator(".removal circle").count() == 11

    for button, leaf in zip(page.locator(".tree button").all(), result.comparison.tree.leaves(), strict=True):
        button.click()
        panel = page.locator(".leaf:visible")
        assert panel.locator(".rule code").all_inner_texts() == list(map(str, leaf.rule))
        assert panel.locator(".counts td").all_inner_texts()[3:] == [
            f"{leaf.probabilities[1]:.3f}",
            str(leaf.training[1]),
            str(leaf.test[1]),
        ]
        example = panel.locator(".examples.second li").first
        line = int(example.get_attribute("value")) - 1
        assert line in leaf.lines[1]
        assert example.locator(".sentence").all_inner_texts() == [side.texts[line] for side in result.corpora[::-1]]


def test_markup_in_sentences_names_and_labels_stays_text(open_page, tmp_path):
    output = sentences(drop="nsubj")
    for word in (word for sentence in output for word in sentence.words if word.tag == "VERB"):
        word.form = MARKUP
    result = diagnose(Corpus(corpus(), MARKUP), map(parsed, output))
    write_diagnosis_page(tmp_path / "page.html", result, append_run(tmp_path / "runs.jsonl", result, MARKUP))
    page = open_page(tmp_path / "page.html")
    assert page.locator(".leaf:visible .examples mark").first.inner_text() == MARKUP
    assert MARKUP in page.inner_text("h1")
    assert MARKUP in page.locator(".record title").first.text_content()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_a_click_in_the_matrix_shows_that_pair(open_page, tmp_path):
    corpora = {"human": corpus(), "terse": corpus(drop="det"), "curt": corpus(drop="nsubj", rate=0.5)}
    result = diagnose(*map(Corpus, corpora.values(), corpora))
    write_diagnosis_page(tmp_path / "page.html", result)
    page = open_page(tmp_path / "page.html")
    page.locator(".matrix button").last.click()
    assert page.inner_text(".pair:visible > h2") == "A terse against B curt"
    assert page.inner_text(".pair:visible .distance") == f"{result.matrix[1, 2]:.1f}"


def test_nightly_runs_are_plotted_with_a_break_where_the_settings_changed(open_page, labdep, tmp_path):
    native = write_corpus(tmp_path / "native.conllu")
    for label, rate, seed in ("mon", 0.9, 0), ("tue", 0.4, 0), ("wed", 0, 1):
        output = write_corpus(tmp_path / "output.conllu", drop="nsubj", rate=rate)
        options = "--record", tmp_path / "runs.jsonl", "--label", label, "--seed", seed
        labdep("diagnose", native, output, *options, "--html", tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    heights = [float(point.get_attribute("cy")) for point in page.locator(".record circle").all()]
    assert len(heights) == 6
    assert heights[3] < heights[4] < heights[5]
    assert page.locator(".record .break").count() == 1
    assert "cannot be told apart" in page.inner_text(".verdict")
    assert page.locator(".tree, .leaf, .ranking, .removal").count() == 0


def test_the_largest_page_is_under_five_megabytes(tmp_path):
    rng = np.random.default_rng(0)

    def scattered(side):
        """Values that take a tree of many leaves to tell apart."""
        return float(2 * rng.integers(16) + side)

    native, output = corpus(3000), corpus(3000)
    side_of = {id(segment): side for side, segments in enumerate([native, output]) for segment in segments}
    result = diagnose(native, output, features={"scattered": lambda form: scattered(side_of[id(form.segment)])})
    assert len(list(result.comparison.tree.leaves())) == 32
    for measured in result.corpora:
        measured.texts[:] = ['語"&' * 200] * 3000
    many = replace(result, corpora=result.corpora * 13, comparisons=result.comparisons * 325)
    write_diagnosis_page(tmp_path / "page.html", many)
    assert 1e6 < (tmp_path / "page.html").stat().st_size < 5e6
