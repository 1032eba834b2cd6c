"""Explanations under the default model, which lead with errors. Those planted here are gross, for any weights."""

import json
import re

import pytest

from labdep_fast import ErrorSpan, InputError, Metric, SegmentErrors
from labdep_fast.diagnosis import explain as explain_module
from labdep_fast.diagnosis.error_tally import ErrorTally
from labdep_fast.diagnosis.explain import explain
from labdep_fast.reports.explain_page import explanation_page
from labdep_fast.reports.explain_text import explanation_text, system_labels
from labdep_fast.reports.terminal import display_width
from labdep_fast.reports.wrapping import wrapped
from labdep_fast.text.words import count_words

pytest_plugins = ["browser"]

REFERENCES = [f"The committee in room {n} approved the budget after debating." for n in range(100, 140)]
WRONG = [line.replace("budget", "giraffe") if n < 20 else line for n, line in enumerate(REFERENCES)]
LOST = ["" if n in (3, 5) else line for n, line in enumerate(REFERENCES)]
SOURCES = [f"Der Ausschuss in Raum {n}." for n in range(100, 140)]
JAPANESE = "委員会は長い議論の末、来年度の新しい予算を承認しました。", "委員会は長い議論の末、冷たい魚を食べました。"
HEBREW = "NASA אישרה את התקציב החדש לאחר דיון ארוך.", "NASA אישרה את הג'ירפה הסגולה לאחר דיון ארוך."


@pytest.fixture(scope="module")
def metric():
    return Metric(jobs=1)


@pytest.fixture(scope="module")
def three(metric):
    return explain(metric, {"good": REFERENCES, "wrong": WRONG, "lost": LOST}, [REFERENCES], source=SOURCES, worst=2)


@pytest.fixture
def show(open_page, tmp_path):
    def opened(explanation):
        (tmp_path / "page.html").write_text(explanation_page(explanation), encoding="utf-8")
        return open_page(tmp_path / "page.html")

    return opened


def test_errors_are_counted_per_thousand_words(metric, three):
    good, wrong, lost = three.systems
    assert three.word_count == 400
    omissions = lost.errors["omission"]
    assert (omissions.count, omissions.major, omissions.per_thousand, omissions.points) == (2, 2, 5, 5)
    assert good.errors["all"].count == 0
    assert wrong.errors["all"].count == sum(map(len, metric.error_spans(WRONG, [REFERENCES])))
    assert wrong.score == metric.corpus_score(WRONG, [REFERENCES]).score


def test_only_a_difference_that_chance_cannot_explain_is_marked(three):
    wrong, lost = three.differences
    assert wrong.errors["mistranslation"].significant
    assert wrong.errors["mistranslation"].p_value >= 2 * len(wrong.errors) / 10_001  # corrected
    assert not any(change.significant for change in lost.errors.values())
    rows = {line.split()[0]: line for line in explanation_text(three).splitlines()[2:7]}
    assert re.fullmatch(r" +mistranslation +0\.0 +50\.0\* +0\.0", rows["mistranslation"])


def test_a_recurring_wrong_word_comes_first_with_what_the_reference_had(three):
    words = three.systems[1].errors["all"].wrong_words[0]
    assert "giraffe" in words.hypothesis and "budget" in words.references[0][0]
    assert words.count == 20
    assert words.segments == [1, 2, 3, 4, 5]


def test_common_words_that_change_with_each_rewording_are_no_wrong_words():
    tally, segments = ErrorTally(24), []
    for number in range(6):
        for own in "the", "said", "giraffe", "may":
            other, severity = "must" if own == "may" else f"word{number}", "major" if own == "giraffe" else "minor"
            errors = SegmentErrors([ErrorSpan("mistranslation", severity, 1, (0, len(own)), (0, len(other)))])
            errors.hypothesis, errors.reference = own, other
            segments.append(errors)
    tally.add(0, segments)
    assert [words.hypothesis for words in tally.wrong_words("all")] == ["giraffe", "may"]


def test_the_costliest_segment_is_not_the_shortest(metric):
    references = [
        "Thanks.",
        REFERENCES[0] + " Heavy rain then closed every northern motorway until late on Tuesday.",
        "",
    ]
    [system] = explain(metric, {"a": ["", REFERENCES[0], ""]}, [references]).systems
    assert [segment.segment for segment in system.segments] == [2, 1]
    assert system.segments[1].score < system.segments[0].score
    assert system.score == pytest.approx(system.segments[0].score / 2)


def test_chunks_change_nothing(metric, monkeypatch):
    whole = explain(metric, {"a": WRONG, "b": LOST}, [REFERENCES], dependencies=False)
    monkeypatch.setattr(explain_module, "_CHUNK_LINES", 7)
    assert explain(metric, {"a": WRONG, "b": LOST}, [REFERENCES], dependencies=False) == whole


def test_rows_that_only_echo_a_changed_word_are_dropped(metric):
    references = ["Julie bought a red car.", "The dog chased the postman."]
    explanation = explain(metric, {"a": ["Julie bought the blue car.", "The postman chased the dog."]}, [references])
    rows = {line.split()[0] for line in explanation_text(explanation).partition("Relations")[2].splitlines() if line}
    assert {"nsubj", "obj"} <= rows
    assert not {"amod", "Degree"} & rows
    assert {"amod", "Degree"} <= {result.type for result in explanation.systems[0].types if result.unmatched}


@pytest.mark.parametrize(
    ("lang", "line", "note"),
    [
        (None, JAPANESE[0], "-l ja with --parser stanza"),
        (None, "Der Ausschuss hat den neuen Haushalt nach langer Debatte gebilligt.", "-l de parses"),
        (None, "Kamati iliidhinisha bajeti mpya baada ya mjadala mrefu.", "look like 'sw'"),
        ("ja", JAPANESE[0], "no built-in parser for 'ja'"),
    ],
)
def test_without_a_parser_the_errors_stand_alone(lang, line, note):
    explanation = explain(Metric(lang=lang), {"a": [""]}, [[line]])
    [system] = explanation.systems
    assert (system.errors["omission"].count, system.types, system.segments[0].alignment) == (1, [], None)
    assert note in " ".join(explanation_text(explanation).split())
    assert "no trees" in explanation_page(explanation)


def test_the_command_takes_a_source_and_writes_json(labdep, tmp_path):
    for name, lines in ("ref", REFERENCES), ("sys", LOST), ("src", SOURCES):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    files = tmp_path / "ref", "-i", tmp_path / "sys", "--source", tmp_path / "src"
    [system] = json.loads(labdep("explain", *files, "--no-dependencies", "-f", "json").stdout)["systems"]
    first = system["segments"][0]
    assert (first["source"], first["errors"][0]["reference_text"]) == (SOURCES[3], REFERENCES[3])
    assert system["types"] == []


def test_a_source_of_another_length_is_refused(metric):
    with pytest.raises(InputError, match="a has 40, the source has 1"):
        explain(metric, {"a": WRONG}, [REFERENCES], source=["Eins."])


@pytest.mark.parametrize("model", ["default", "lfg-f"])
def test_the_terminal_view_fits_80_columns(model):
    references = [*REFERENCES, REFERENCES[0] + JAPANESE[0] * 5, "x" * 300]
    outputs = [*WRONG, JAPANESE[1] * 70, "\x1b[2J" + "y" * 300]
    names = [f"/experiments/{'実験' * 30}/{'a-long-name-' * 9}{number}/output.txt" for number in range(14)]
    text = explanation_text(explain(Metric(model), dict.fromkeys(names, outputs), [references], source=outputs))
    assert max(map(display_width, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert names[13] in "".join(text.split())


def test_wrapping_loses_nothing():
    text = f"Über {JAPANESE[0] * 3} {'z' * 90} the end"
    lines = list(wrapped("label ", text, 30))
    assert "".join("".join(lines).split()) == "".join(f"label {text}".split())
    assert max(map(display_width, lines)) <= 30
    assert not any(line.strip().startswith(("、", "。")) for line in lines)


def test_labels_keep_what_tells_systems_apart():
    assert system_labels(["runs/v1.2.txt", "runs/v1.3.txt"]) == ["v1.2", "v1.3"]
    assert system_labels(["x/" + "a" * 20, "x/b"]) == ["#1", "#2"]


def test_words_are_counted_in_any_script():
    assert [count_words(text) for text in ("It's 3.5 km , no ?", "我爱 NASA。", HEBREW[0])] == [4, 3, 8]


def test_the_page_filters_by_system_and_category(three, show):
    page = show(three)
    sections, marks = page.locator(".system:visible"), page.locator(".system mark:visible")
    assert sections.count() == 3
    assert page.locator("#overview [data-row=mistranslation] .more").inner_text() == "50.0▲"
    page.select_option("#category", "omission")
    assert marks.all_inner_texts() == [REFERENCES[3], REFERENCES[5]]
    assert "No omission errors found." in sections.first.inner_text()
    page.select_option("#system", label="wrong")
    assert (sections.count(), marks.count()) == (1, 0)
    page.locator("#overview").get_by_role("button", name="mistranslation").click()
    assert "giraffe" in page.locator(".words:visible tbody tr").first.inner_text()
    assert page.locator(".dependencies:visible").count() == 0
    marks.first.hover()
    assert ["budget" in text for text in page.locator("mark.lit").all_inner_texts()] == [True, False]
    assert "Der Ausschuss" in page.locator(".marked:visible").first.inner_text()


def test_a_link_opens_one_systems_errors(three, show):
    page = show(three)
    page.locator("#overview a").nth(2).click()
    assert page.url.endswith("#errors-3")
    page.reload()
    assert page.locator(".system:visible h2 bdi").all_inner_texts() == ["lost"]


def test_the_page_sets_right_to_left_and_japanese_text(metric, show):
    references, outputs = zip(HEBREW, JAPANESE, strict=True)
    page = show(explain(metric, {"a": outputs}, [references], segments=[1, 2]))
    page.set_viewport_size({"width": 400, "height": 800})
    hebrew, japanese = page.locator(".hypothesis .text:visible").all()
    assert (hebrew.inner_text(), japanese.inner_text()) == outputs
    assert hebrew.evaluate("text => getComputedStyle(text).direction") == "rtl"
    assert "הג'ירפה" in "".join(hebrew.locator("mark").all_inner_texts())
    assert japanese.evaluate("text => [text.lang, getComputedStyle(text).direction]") == ["ja", "ltr"]
    assert "魚" in "".join(japanese.locator("mark").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_users_text_stays_text_on_the_page(metric, show):
    markup = '"></option></mark><script>alert(1)</script><img src=x> &amp; {{ 1 }}'
    page = show(explain(metric, {markup: [markup], "b": [""]}, [[REFERENCES[0]]], source=[markup]))
    assert page.locator("#errors-1 .text:visible").all_inner_texts() == [markup, REFERENCES[0], markup]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_runaway_output_makes_a_small_report(metric):
    output = " ".join(f"The committee approved giraffe {n}." for n in range(5000))
    explanation = explain(metric, {"a": [output]}, [[" ".join(REFERENCES * 20)]], dependencies=False)
    assert len(explanation_page(explanation)) < 300_000
    assert len(explanation_text(explanation)) < 10_000
