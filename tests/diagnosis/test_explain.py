import json
import random

import numpy as np
import pytest
from random_segments import random_segment

from labdep_fast import InputError, Metric, ParsedSegment
from labdep_fast.diagnosis import explain as explain_module
from labdep_fast.diagnosis.dependencies import marked_trees
from labdep_fast.diagnosis.explain import explain
from labdep_fast.matching.comparer import Comparer
from labdep_fast.matching.counts import PARTIAL_RULES
from labdep_fast.model.functions import Kernel, KernelFunction, LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model
from labdep_fast.reports.explain_page import WORDS_DRAWN, explanation_page
from labdep_fast.reports.explain_text import explanation_text
from labdep_fast.reports.terminal import format_table

pytest_plugins = ["browser"]


@pytest.fixture(scope="module")
def metric():
    return Metric("lfg-f", jobs=1)


@pytest.fixture
def worked_example(examples):
    return [examples / "reference.conllu", "-i", examples / "hypothesis.conllu", "-m", "lfg-f"]


def clause(subject, verb, thing=None, number="Sing"):
    words = [subject, verb, thing][: 3 if thing else 2]
    columns = ["NOUN", "VERB", "NOUN"], [f"Number={number}", "_", "_"], [1, -1, 1], ["nsubj", "root", "obj"]
    tags, feats, heads, relations = (column[: len(words)] for column in columns)
    return ParsedSegment.from_parses(words, words, tags, feats, [heads], [relations])


def random_corpus(seed, size=30):
    rng = random.Random(seed)
    return [random_segment(rng, [rng.randint(1, 9)] * (rng.random() < 0.9), 4) for _ in range(size)]


@pytest.mark.parametrize("partial", PARTIAL_RULES)
def test_marks_agree_with_the_counts_where_no_lemma_repeats(partial):
    rng = random.Random(0)
    comparer = Comparer(["F"], partial=partial)
    for _ in range(50):
        pair = [clause(*rng.sample("abcd", 3)) for _ in range(2)]
        alignment = marked_trees(comparer, *pair)
        counts = comparer.counts(*pair).types
        for word in alignment.hypothesis + alignment.reference:
            assert (word.mark == "missed") == (counts[word.relation].matches == 0)


def test_the_worked_example_as_json(labdep, worked_example):
    [system] = json.loads(labdep("explain", *worked_example, "-f", "json").stdout)["systems"]
    assert system["score"] == pytest.approx(72.73, abs=0.005)
    types = {result["type"]: (result["precision"], result["recall"]) for result in system["types"]}
    assert (types["det"], types["amod"], types["nsubj"], types["Tense"]) == ((50, 50), (None, 0), (100, 100), (0, 0))
    earned = {share["group"]: share["earned"] * 33 / 200 for share in system["groups"]}
    assert earned == pytest.approx({"relations": 4, "morphology": 3, "synonyms": 5})
    alignment = system["segments"][0]["alignment"]
    assert alignment["synonyms"] == {"purchase": "buy"}
    marks = [word["mark"] for word in alignment["reference"]]
    assert marks == ["synonym", "synonym", "partial", "missed", "synonym", "synonym", None]


def test_the_worked_example_in_the_terminal(labdep, worked_example):
    lines = [" ".join(line.split()) for line in labdep("explain", *worked_example).stdout.splitlines()]
    assert {"det 2 2 1 50.0 50.0 50.0", "missing amod(car, red) ~det(car, a)", "spurious ~det(car, the)"} <= set(lines)


def test_scores_and_worst_segments_are_the_metric_s_whatever_the_chunks(metric, monkeypatch):
    hypotheses, references = random_corpus(1), [random_corpus(2), random_corpus(3)]
    references[0][4] = None
    whole = explain(metric, {"a": hypotheses}, references, worst=30).systems[0]
    expected = metric.corpus_score(hypotheses, references)
    assert (whole.score, whole.signature) == (expected.score, expected.signature)
    assert sorted(segment.score for segment in whole.segments) == sorted(expected.counted_scores)
    assert sum(share.earned for share in whole.groups) == pytest.approx(whole.score)
    for segment in whole.segments:
        best = metric.best_references(hypotheses, references)[segment.segment - 1]
        assert segment.reference == " ".join(references[best][segment.segment - 1].words)
    monkeypatch.setattr(explain_module, "_CHUNK_LINES", 7)
    chunked = explain(metric, {"a": hypotheses}, references, worst=30).systems[0]
    assert (chunked.types, chunked.segments) == (whole.types, whole.segments)


def test_a_planted_fault_is_where_two_systems_differ_most(metric):
    references = [clause(f"s{n}", f"v{n}", f"o{n}") for n in range(40)]
    faulty = [clause(f"s{n}", f"v{n}") if n % 2 else reference for n, reference in enumerate(references)]
    faulty[10] = clause("s10", "v10", "o10", number="Plur")
    explanation = explain(metric, {"old": references, "new": faulty, "same": references}, [references], worst=2)
    worse, same = explanation.differences
    assert [change.type for change in worse.types] == ["obj", "Number"]
    assert [pair.system.segment for pair in worse.segments] == [2, 4]
    assert worse.difference < 0 and worse.p_value < 0.001
    assert explanation.systems[1].types[0].type == "obj"
    assert (same.p_value, same.types, same.segments) == (1, [], [])


def test_groups_share_a_linear_score_by_weight_times_value():
    model = Model("m", ["P", "R", "R-V:nsubj"], LinearFunction([1, 2, 1]), Link([0, 4], [0, 100]))
    [system] = explain(Metric(model), {"a": [clause("cat", "see")]}, [[clause("cat", "see", "dog")]]).systems
    shares = {share.group: (share.earned, share.lost) for share in system.groups}
    assert shares == {"P": (25, 0), "R": pytest.approx((50 * 5 / 7, 50 * 2 / 7)), "R-V": (25, 0)}


def test_a_kernel_model_gets_shares_too():
    function = KernelFunction(Kernel("rbf"), np.ones((1, 2)), [1.0])
    model = Model("m", ["P", "R"], function, Link([0, 1], [0, 100]))
    [system] = explain(Metric(model), {"a": [clause("cat", "see")]}, [[clause("cat", "see", "dog")]]).systems
    assert [share.lost for share in system.groups] == pytest.approx([0, 100 - system.score])
    assert sum(share.earned for share in system.groups) == pytest.approx(system.score)


def test_the_page_draws_both_trees_with_their_marks(labdep, worked_example, open_page, tmp_path):
    labdep("explain", *worked_example, "--html", tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert page.locator(".output .word").all_text_contents() == ["Yesterday", "Julie", "purchased", "the", "car", "."]
    assert page.locator(".reference .arc.missed text").all_text_contents() == ["amod"]
    assert page.locator(".arc.partial text").all_text_contents() == ["det", "det"]
    assert page.locator(".output .arc.synonym").count() == 4
    assert page.locator(".synonyms").inner_text() == "Synonyms: purchase for buy."
    assert "relations\t24.2" in page.locator(".shares").first.inner_text()


def test_markup_stays_text_and_a_click_opens_a_segment(metric, open_page, tmp_path):
    markup = "</text></svg><script>alert(1)</script><img src=x>"
    references = [clause("cat", "see", "dog"), clause(markup, "see", "dog")]
    systems = {markup: [ParsedSegment(), clause(markup, "see", "<b>")], "other": references}
    (tmp_path / "page.html").write_text(explanation_page(explain(metric, systems, [references])), encoding="utf-8")
    page = open_page(tmp_path / "page.html")
    second = page.locator(".dependencies .segment").nth(1)
    assert not second.locator("svg").is_visible()
    second.locator("summary").click()
    assert second.locator(".output .word.missed, .output .word.partial").all_text_contents() == ["<b>"]
    assert second.locator("svg").is_visible()
    assert markup in second.locator("summary").inner_text()
    assert markup in page.locator(".system h2").first.inner_text()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


@pytest.mark.parametrize("partial", ["half", "full"])
def test_a_looping_output_makes_a_small_page(partial):
    rng = random.Random(0)
    hypothesis, reference = (random_segment(rng, [5000], 2, lemmas=lemmas) for lemmas in (["a", "b"], ["a", "c"]))
    explanation = explain(Metric("lfg-f", partial=partial), {"a": [hypothesis]}, [[reference]])
    page = explanation_page(explanation)
    assert len(page) < 200_000
    assert f"{5000 - WORDS_DRAWN} more words of the output" in page
    assert len(explanation_text(explanation)) < 6000


def test_control_characters_do_not_reach_the_terminal(metric):
    text = explanation_text(explain(metric, {"a": [clause("\x1b[2J", "see")]}, [[clause("cat", "see")]]))
    assert "\\x1b[2J" in text and "\x1b" not in text


def test_tables_align_wide_characters():
    assert format_table(["name", "n"], [["日本", 10], ["a", 2]]) == ["name   n", "日本  10", "a      2"]


def test_chosen_segments_and_one_file_given_twice(labdep, worked_example):
    result = labdep("explain", *worked_example, "-i", worked_example[2], "--segment", 1, "-f", "json")
    explanation = json.loads(result.stdout)
    assert [len(system["segments"]) for system in explanation["systems"]] == [1, 1]
    assert explanation["differences"][0]["p_value"] == 1


@pytest.mark.parametrize(
    ("options", "message"), [(["--segment", 2], "no segment 2"), (["--worst", 10**6], "from 0 to 200")]
)
def test_a_refusal_leaves_no_page(refused, worked_example, tmp_path, options, message):
    assert message in refused("explain", *worked_example, "--html", tmp_path / "page.html", *options)
    assert not list(tmp_path.iterdir())


def test_wrong_shapes_are_named(metric):
    one = [clause("cat", "see")]
    with pytest.raises(InputError, match="a mapping from names"):
        explain(metric, one, [one])
    with pytest.raises(InputError, match="a has 1, b has 2"):
        explain(metric, {"a": one, "b": one * 2}, [one])
    with pytest.raises(InputError, match="segment 2 has no reference"):
        explain(metric, {"a": one * 2}, [[*one, None]])


def test_text_and_its_parses_are_explained_alike(labdep, examples, tmp_path):
    texts = [examples / "reference.txt", examples / "system-b.txt"]
    parses = [tmp_path / "reference.conllu", tmp_path / "system.conllu"]
    for text, parsed in zip(texts, parses, strict=True):
        labdep("parse", text, "-o", parsed)
    options = ["-m", "lfg-f", "-k", 1, "--segment", 7, "-f", "json"]
    from_text, from_parses = (
        json.loads(labdep("explain", reference, "-i", system, *options).stdout)["systems"][0]
        for reference, system in (texts, parses)
    )
    assert (from_text["score"], from_text["types"]) == (from_parses["score"], from_parses["types"])
    [segment] = from_text["segments"]
    assert segment["hypothesis"] == "The postman chased the dog across the garden."
    assert [word["form"] for word in segment["alignment"]["reference"] if word["mark"] == "partial"] == [
        "dog",
        "postman",
    ]
