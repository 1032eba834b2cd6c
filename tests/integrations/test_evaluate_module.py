import pytest
from doc_examples import example
from languages import CLOSE, REFERENCES

from labdep_fast import Metric
from labdep_fast.integrations import EVALUATE_MODULE

evaluate = pytest.importorskip("evaluate")


@pytest.fixture(scope="module", autouse=True)
def caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evaluate.config, "HF_METRICS_CACHE", folder / "metrics")
        patch.setattr(evaluate.config, "HF_MODULES_CACHE", folder / "modules")
        yield


def test_the_guides_example():
    names = {}
    exec(example("Hugging Face evaluate"), names)
    expected = Metric().sentence_score("Julie bought a car.", ["Julie bought a red car."])
    assert names["result"] == {
        "score": expected.score,
        "segment_scores": [expected.score],
        "signature": expected.signature,
    }


def test_batches_of_plain_references_add_up(corpus):
    hypotheses, references = (side[:10] for side in corpus)
    module = evaluate.load(EVALUATE_MODULE)
    module.add_batch(predictions=hypotheses[:9], references=references[:9])
    module.add(prediction=hypotheses[9], reference=references[9])
    expected = Metric("lfg-f", nbest=2).corpus_score(hypotheses, [references])
    result = module.compute(model="lfg-f", nbest=2)
    assert (module.name, result["score"], result["signature"]) == ("labdep", expected.score, expected.signature)


def test_lists_of_references_may_differ_in_length():
    predictions, references = ["It rained.", "We left."], [["It snowed."], ["They stayed.", "We left."]]
    result = evaluate.load(EVALUATE_MODULE).compute(predictions=predictions, references=references, model="lfg-f")
    assert result["segment_scores"] == [Metric("lfg-f").sentence_score("It rained.", ["It snowed."]).score, 100]
    assert result["signature"].startswith("nrefs:var")


def test_any_language_needs_no_option():
    result = evaluate.load(EVALUATE_MODULE).compute(predictions=CLOSE, references=REFERENCES)
    assert result["segment_scores"] == Metric().segment_scores(CLOSE, [REFERENCES]).tolist()
