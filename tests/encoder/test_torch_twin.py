"""Training repeats the compiled network and features in PyTorch. The bundled weights must give the same in both."""

import numpy as np
import pytest
from languages import CLOSE, REFERENCES, UNRELATED

from labdep_fast.encoder.layout import CONFLICTS, FEATURES, RELATIONS

torch = pytest.importorskip("torch")

from labdep_fast.encoder.training import export, network  # noqa: E402
from labdep_fast.encoder.training.faults import Analysed  # noqa: E402
from labdep_fast.encoder.training.preferences import Tuner  # noqa: E402

REWORDED = [
    ("After a long and tiring walk, we came home late.", "We came home late after a long and tiring walk."),
    ("The committee was asked for a decision by them.", "They asked the committee for a decision."),
    ("Painting is what the children like doing.", "The children like painting."),
]
WORDING = FEATURES[: -len(CONFLICTS)]


@pytest.fixture
def tuner(finder, monkeypatch):
    monkeypatch.setattr(network, "training_dtype", lambda device: torch.float32)
    return Tuner(finder.stored, np.ones(len(WORDING)), 1).requires_grad_(False)


def test_both_networks_give_the_same_trees_and_names(finder, tuner):
    read = tuner.read(REFERENCES)
    outputs = tuner.network(read.embedded, read.real)
    analysed = Analysed.of(outputs, *read[:3])
    compiled = finder.encode(REFERENCES)
    heads = [word if head < 0 else head for segment in compiled for word, head in enumerate(segment.heads)]
    relations = [RELATIONS.index(relation) for segment in compiled for relation in segment.relations]
    names = [name for segment in compiled for name in segment.names]
    # Rounding to bytes decides a few close calls.
    assert np.mean(analysed.heads[read.real].numpy() == heads) > 0.9
    assert np.mean(analysed.relations[read.real].numpy() == relations) > 0.9
    assert outputs["name"][read.real][:, 0].tolist() == pytest.approx(names, abs=0.5)


def test_both_give_the_same_features(finder, tuner):
    foreign = REFERENCES[5:] + REFERENCES[:5]
    doubled = [f"{text} {text[: len(text) // 2]}" for text in CLOSE]
    hypotheses = [*CLOSE, *UNRELATED, *foreign, *doubled, *map(str.upper, CLOSE)]
    references = 5 * REFERENCES
    for hypothesis, reference in REWORDED:
        hypotheses.append(hypothesis)
        references.append(reference)
    read = tuner.read(hypotheses + references)
    pairs = [(row, row + len(hypotheses)) for row in range(len(hypotheses))]
    rates = tuner.compared(read, tuner.network(read.embedded, read.real), pairs).rates().numpy()
    compiled = -finder.text_rows(hypotheses, references)[:, : len(WORDING)]
    gaps = np.abs(rates - compiled).sum(0) / (compiled.sum(0) + 1e-6)
    assert {name: gap for name, gap in zip(WORDING, gaps, strict=True) if gap > 0.1} == {}
    assert compiled.max(0).min() > 0, "some feature is never tried"


def test_a_restored_network_is_stored_as_it_was(finder, tuner):
    for name, array in export.network_arrays(tuner.network).items():
        np.testing.assert_allclose(array, finder.stored.arrays[name], rtol=1e-5, atol=1e-5, err_msg=name)
