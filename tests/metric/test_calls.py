"""What callers really pass: frames, empty cells, blank rows, another language, parses of any depth."""

import json
from itertools import zip_longest

import numpy as np
import pytest
from toy_encoder import toy_model

from labdep_fast import InputError, Metric
from labdep_fast.metric.score import paired_scores
from labdep_fast.model.functions import LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model

HYPOTHESES = ["Julie bought a car.", "The rain closed roads.", "Dogs bark."]
REFERENCES = ["Julie bought a red car.", "Heavy rain closed three roads.", "The dogs bark."]
GERMAN = "Der Zug ist nicht gekommen, und wir warten auf den Bus."


@pytest.fixture(scope="module", params=["lfg-f", toy_model()], ids=["parses", "vectors"])
def metric(request):
    return Metric(request.param)


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def test_columns_are_read_by_position(metric):
    pandas, arrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    expected = metric.corpus_score(HYPOTHESES, [REFERENCES])
    for column in (
        lambda cells: pandas.Series(cells, index=["columns", "b", "a"]),
        lambda cells: pandas.array(cells, "string"),
        lambda cells: list(np.array(cells)),
        arrow.array,
        lambda cells: arrow.chunked_array([cells[:1], cells[1:]]),
    ):
        assert metric.corpus_score(column(HYPOTHESES), [column(REFERENCES)]) == expected
    lists = arrow.array([[reference, None] for reference in REFERENCES])
    assert metric.row_scores(HYPOTHESES, lists).tolist() == expected.segment_scores.tolist()


def test_tables_mappings_and_sets_are_refused(metric):
    pandas, arrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    cells = {"text": ["a"]}
    for wrong in pandas.DataFrame(cells), arrow.table(cells), cells, cells.keys(), {"a"}, np.array("a"):
        for call in (
            lambda wrong: metric.corpus_score(wrong, [["a"]]),
            lambda wrong: metric.corpus_score(["a"], [wrong]),
            lambda wrong: metric.corpus_score(["a"], wrong),
            lambda wrong: metric.sentence_score("a", wrong),
            lambda wrong: metric.row_scores(["a"], [wrong]),
            lambda wrong: metric.pairwise(["a"], wrong),
            metric.parse,
        ):
            with pytest.raises(InputError, match=f"got one {type(wrong).__name__}"):
                call(wrong)


def test_an_empty_cell_is_an_absent_reference(metric):
    pandas = pytest.importorskip("pandas")
    expected = metric.corpus_score(HYPOTHESES, [REFERENCES, [None, HYPOTHESES[1], None]])
    for second in [np.float32("nan"), HYPOTHESES[1], pandas.NA], pandas.Series([None, HYPOTHESES[1], None]):
        assert metric.corpus_score(HYPOTHESES, [REFERENCES, second]) == expected
    with pytest.raises(InputError, match="segment 1 has no reference"):
        metric.sentence_score("a", [float("nan")])


def test_the_advice_for_transposed_references_loses_none(metric):
    references = [[REFERENCES[0]], [REFERENCES[1], HYPOTHESES[1]], [REFERENCES[2]]]
    with pytest.raises(InputError, match=r"list\(itertools.zip_longest\(\*references\)\)"):
        metric.corpus_score(HYPOTHESES, references)
    assert metric.segment_scores(HYPOTHESES, list(zip_longest(*references)))[1] == 100


def test_rows_blank_on_every_side_keep_their_place_and_earn_nothing(metric, tmp_path):
    expected = metric.corpus_score(HYPOTHESES, [REFERENCES])
    hypotheses, references = (["", *lines[:2], " \u200b", lines[2]] for lines in (HYPOTHESES, REFERENCES))
    talkative = ["Oh.", *hypotheses[1:]]
    files = [
        write_lines(tmp_path / name, lines)
        for name, lines in zip("abr", (hypotheses, talkative, references), strict=True)
    ]
    streamed = metric.score_files(files[:2], files[2:])
    for score in metric.corpus_score(hypotheses, [references]), streamed[0]:
        assert score == expected and score.counted.tolist() == [False, True, True, False, True]
        assert score.counted_scores.tolist() == expected.segment_scores.tolist()
    assert streamed[1].score == pytest.approx(expected.score * 3 / 4)
    assert paired_scores(streamed).shape == (2, 4)
    assert metric.corpus_score(["", "a"], [["", "a"], ["b", None]]).score == 50
    with pytest.raises(InputError, match="every row is blank"):
        metric.corpus_score([""], [[" "]])


def test_blank_rows_are_found_far_into_a_file(tmp_path):
    path = write_lines(tmp_path / "lines", ["a"] * 2500 + ["", "a"])
    assert list(Metric(toy_model()).score_files([path], [path])[0].blank_rows) == [2500]


def test_lowercase_scores_as_lower_cased_text_does(metric):
    folding = Metric(metric.model, lowercase=True)
    shouted = [text.upper() for text in HYPOTHESES]
    score = folding.corpus_score(shouted, [REFERENCES])
    lower = [[text.lower() for text in lines] for lines in (HYPOTHESES, REFERENCES)]
    assert score.score == metric.corpus_score(lower[0], lower[1:]).score
    assert "|case:lc|version:" in score.signature and "case:" not in metric.signature
    assert folding.corpus_score(metric.parse(shouted), [HYPOTHESES]).score == 100


def test_the_command_takes_lc(labdep, tmp_path):
    arguments = "score", write_lines(tmp_path / "ref", REFERENCES), "-lc"
    report = json.loads(labdep(*arguments, stdin="\n".join(REFERENCES).upper()).stdout)
    assert report["score"] == 100 and "case:lc" in report["signature"]


def test_get_signature_follows_sacrebleu():
    metric = Metric("lfg-f", "deu_Latn")
    assert str(metric.get_signature()) == metric.signature
    score = metric.sentence_score("Ja.", ["Ja.", "Nein."])
    signature = metric.get_signature()
    assert signature.format() == score.signature
    signature.update("seed", 7)
    assert signature.format(short=True).startswith("#:2|m:lfg-f@")
    assert "|l:de|k:50|pm:half|syn:yes|rs:7|v:" in signature.format(short=True)


def test_given_parses_are_counted_in_the_signature(labdep, tmp_path):
    metric, text = Metric("lfg-f"), write_lines(tmp_path / "text", REFERENCES)
    for depth in 1, 50:
        labdep("parse", text, "-k", depth, "-o", parsed := tmp_path / "parsed.conllu")
        given = Metric("lfg-f", nbest=depth).parse(REFERENCES)
        assert f"+given|given:ref{depth}|" in metric.corpus_score(REFERENCES, [given]).signature
        assert metric.score_files([text], [parsed])[0].signature == metric.corpus_score(REFERENCES, [given]).signature
        assert f"|given:hyp{depth}|" in metric.sentence_score(given[0], REFERENCES).signature
    assert "|given:hyp5,ref5|" in Metric("lfg-f", nbest=5).corpus_score(given, [given]).signature


@pytest.mark.parametrize("parsed", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda metric, reference: metric.sentence_score("a", [reference]),
        lambda metric, reference: metric.corpus_score(["a"], [[reference]]),
        lambda metric, reference: metric.row_scores(["a"], [[reference]]),
        lambda metric, reference: metric.pairwise(["a"], [reference]),
        lambda metric, reference: list(metric.pairwise_within([["a", reference]])),
        lambda metric, reference: metric.match_matrix("a", reference),
        lambda metric, reference: metric.features(["a"], [[reference]]),
    ],
)
def test_every_call_refuses_german_under_an_english_parser(call, parsed):
    english, german = Metric("lfg-f", nbest=1), Metric("lfg-f", "de", nbest=1)
    reference = german.parse([GERMAN])[0] if parsed else GERMAN
    with pytest.raises(InputError, match=r"look like German.*-l de"):
        call(english, reference)
    call(german, reference)
    call(english.without_language_check(), reference)


def test_german_files_need_their_language_wherever_a_parser_matters(labdep, refused, tmp_path):
    text, parsed = write_lines(tmp_path / "text", [GERMAN]), tmp_path / "de.conllu"
    assert "lines look like German" in refused("parse", text)
    labdep("parse", text, "-l", "de", "-o", parsed)
    assert "German" in refused("score", parsed, "-i", text, "-m", "lfg-f")
    assert "German" in refused("score", parsed, "-i", parsed, "-m", "pr-hv-l")
    assert labdep("score", parsed, "-i", parsed, "-m", "lfg-f", "-b").stdout == "100.00\n"


def test_a_language_agrees_with_a_parser_for_its_script():
    class Chinese:
        lang, identity = "zh-hans", "stanza-zh-hans@0"

    assert {Metric("lfg-f", lang, Chinese()).lang for lang in (None, "zh", "en-zh", "zho_Hans")} == {"zh-hans"}
    for lang in "zh-TW", "en":
        with pytest.raises(InputError, match="is for 'zh-hans'"):
            Metric("lfg-f", lang, Chinese())


def test_groups_score_as_pairwise_does(metric):
    groups = [HYPOTHESES, [], [f"It is {n}." for n in range(70)], ["", "a", "a"], REFERENCES]
    expected = [metric.pairwise(group, group).tolist() for group in groups]
    assert [matrix.tolist() for matrix in metric.pairwise_within(iter(groups))] == expected


def test_a_document_is_scored_unless_its_time_would_be_quadratic(metric):
    document = "Julie bought a red car. " * 2500
    assert 0 < metric.sentence_score(document + "It rained.", [document]).score < 100
    aligning = Metric(Model("mine", ["soft:recall"], LinearFunction([1.0]), Link([0, 1], [0, 100])))
    with pytest.raises(InputError, match=f"60,000 characters is over the limit of {aligning.max_chars:,}"):
        aligning.sentence_score(document, ["a"])


@pytest.mark.parametrize("layout", ["tsv", "svmlight"])
def test_streamed_features_equal_those_in_memory(labdep, corpus, tmp_path, layout):
    references, systems = [*corpus[1][:200], "Oh, two cats."], [corpus[0][start : start + 201] for start in (0, 24, 48)]
    files = [write_lines(tmp_path / str(n), lines) for n, lines in enumerate([references, *systems, range(603)])]
    options = "-m", "lfg-f", "-k", 1, "-f", layout, "--targets", files[4]
    lines = labdep("features", files[0], "-i", *files[1:4], *options).stdout.splitlines()
    matrix, names = Metric("lfg-f", nbest=1).features(np.ravel(systems), [references * 3])
    if layout == "tsv":
        assert lines[0].split("\t") == ["target", *names]
        assert np.loadtxt(lines[1:]).tolist() == np.c_[np.arange(603), matrix].tolist()
        return
    rows = [line.split() for line in lines[len(names) :]]
    assert len(rows) == 603
    for target, query, *entries in rows:
        row = int(float(target))
        assert query == f"qid:{row % 201 + 1}"
        assert entries == [f"{column}:{value}" for column, value in enumerate(matrix[row].tolist(), 1) if value]
