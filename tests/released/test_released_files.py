import json
import lzma
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from labdep_fast import Metric, read_segments, tuning
from labdep_fast.diagnosis import Classifier, read_record

FOLDER = Path(__file__).parent
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
HYPOTHESES, REFERENCES = EXPECTED["hypotheses"], EXPECTED["references"]

# A file that opens with a complaint has not opened whole.
pytestmark = pytest.mark.filterwarnings("error::labdep_fast.LabdepWarning")


def same(numbers):
    return pytest.approx(numbers, abs=1e-9)


@pytest.mark.parametrize("kind", EXPECTED["models"])
def test_models(kind):
    scores = Metric(FOLDER / f"{kind}.model").segment_scores(HYPOTHESES, [REFERENCES])
    assert scores.tolist() == same(EXPECTED["models"][kind])


def test_a_trained_parser(tmp_path):
    path, expected = tmp_path / "toy.parser", EXPECTED["parser"]
    path.write_bytes(lzma.decompress((FOLDER / "toy.parser.xz").read_bytes()))
    metric = Metric("lfg-f", lang="xx", parser=path)
    assert metric.parser.identity == expected["identity"]
    assert [list(segment.logprobs[:5]) for segment in metric.parse(expected["hypotheses"])] == expected["logprobs"]
    assert metric.segment_scores(expected["hypotheses"], [expected["references"]]).tolist() == same(expected["scores"])


@pytest.mark.parametrize("lang", EXPECTED["builtin"])
def test_the_builtin_parsers(lang):
    row = EXPECTED["builtin"][lang]
    assert Metric("lfg-f", lang=lang).sentence_score(row["hypothesis"], [row["reference"]]).score == same(row["score"])


def test_a_classifier():
    scores = Classifier.load(FOLDER / "classifier.json").native_likeness(HYPOTHESES)
    assert scores.tolist() == same(EXPECTED["classifier"])


def test_a_run_record():
    assert [asdict(run) for run in read_record(FOLDER / "runs.jsonl")] == EXPECTED["record"]


def test_nbest_conllu():
    hypotheses, references = (read_segments(FOLDER / f"{name}.conllu") for name in ("system", "reference"))
    assert [len(segment.logprobs) for segment in hypotheses + references] == 6 * [5]
    assert Metric("lfg-f").segment_scores(hypotheses, [references]).tolist() == same(EXPECTED["conllu"])


def test_a_score_cache(tmp_path):
    cache, expected = Path(shutil.copy(FOLDER / "scores.cache", tmp_path)), EXPECTED["cache"]
    ids = range(len(HYPOTHESES))
    tuning_set = tuning.TuningSet(Metric("lfg-f"), [REFERENCES], cache=cache)
    assert tuning_set.scores(ids, HYPOTHESES).tolist() == same(expected["scores"])

    # Under the signature that they were stored with, the old entries answer, and nothing is added.
    content, tuning_set.signature = cache.read_bytes(), expected["signature"]
    assert tuning_set.scores(ids, HYPOTHESES).tolist() == expected["scores"]
    assert cache.read_bytes() == content
