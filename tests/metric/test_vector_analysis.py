"""What Metric does around a model that brings its own encoder."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import toy_encoder
from toy_encoder import toy_model

from labdep_fast import InputError, Metric, read_segments

GERMAN = "Der Zug ist nicht gekommen, und wir haben auf den Bus gewartet."


def test_the_model_weighs_its_own_columns():
    metric = Metric(toy_model())
    assert metric.sentence_score("a  b", ["a b c d"]).score == 10 + 20 * (3 * 0.5 + 1)
    matrix, names = metric.features(["a b"], [["x"], ["a b c d"]])
    assert (matrix.tolist(), names) == ([[0.5, 1]], ["recall", "precision"])
    with pytest.raises(InputError, match="no feature 'fluency'"):
        Metric(toy_model(["recall", "fluency"]))


def test_parser_settings_change_neither_score_nor_signature():
    plain, dressed = Metric(toy_model()), Metric(toy_model(), "ja", "stanza", 3)
    assert plain.corpus_score(["Der Zug"], [[GERMAN]]) == dressed.corpus_score(["Der Zug"], [[GERMAN]])
    assert list(dressed.get_signature().info) == ["nrefs", "model", "version"]
    assert (plain.lang, dressed.lang, plain.uses_parser) == (None, "ja", False)


def test_parsed_segments_score_as_their_lines_or_else_their_words(examples):
    metric = Metric(toy_model())
    [parsed] = pickle.loads(pickle.dumps(metric.parse(["Dogs don't  bark."])))
    assert parsed.text == "Dogs don't  bark."
    assert metric.sentence_score(parsed, ["Dogs don't bark."]).score == 100
    assert metric.sentence_score(parsed.with_text(None), [" ".join(parsed.words)]).score == 100
    given = read_segments(examples / "reference.conllu")
    assert metric.corpus_score(given, [given]).signature == metric.signature


def test_work_on_parses_goes_on_beside_the_encoder():
    metric, plain = Metric(toy_model(), nbest=3), Metric("lfg-f", nbest=3)
    hypothesis, reference = "Julie bought a car.", "Julie bought a red car."
    assert metric.match_matrix(hypothesis, reference).tolist() == plain.match_matrix(hypothesis, reference).tolist()
    ours, theirs = (each.features([hypothesis], [["No."], [reference]], "PR-HV") for each in (metric, plain))
    assert (ours.names, ours.matrix.tolist()) == (theirs.names, theirs.matrix.tolist())
    with pytest.raises(InputError, match="German"):
        metric.features([GERMAN], [[GERMAN]], "PR-HV")


def test_a_reference_that_recurs_is_encoded_once():
    metric = Metric(toy_model())
    metric.corpus_score(["a", "b", "c"], [["a b"] * 3])
    metric.row_scores(["d"], [["a b"]])
    assert sorted(metric.model.encoder.encoded) == ["a", "a b", "b", "c", "d"]


def test_nothing_of_the_parser_is_imported(examples):
    script = (
        "import pickle, sys; from toy_encoder import toy_model; from labdep_fast import Metric\n"
        "metric = pickle.loads(pickle.dumps(Metric(toy_model(), 'de', nbest=5)))\n"
        "metric.load(); metric.pairwise(['a'], ['b']); metric.features(['a'], [['b']])\n"
        "metric.score_files(sys.argv[1:], sys.argv[1:]); print(*sys.modules)"
    )
    script = f"import sys; sys.path.append({str(Path(toy_encoder.__file__).parent)!r})\n{script}"
    modules = subprocess.check_output([sys.executable, "-c", script, examples / "reference.txt"], text=True).split()
    ours = ["syntax.builtin", "syntax.engine", "syntax.conllu", "matching.comparer", "metric.parses"]
    assert not {"scipy", "onnxruntime", *(f"labdep_fast.{name}" for name in ours)} & set(modules)
