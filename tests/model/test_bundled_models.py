"""What the bundled models promise. A change in a pinned score is a release decision."""

import numpy as np
import pytest

from labdep_fast import Metric
from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.model.model import read_model
from labdep_fast.syntax.loading import builtin_languages, load_parser

REFERENCE = "On Monday the police did not arrest the driver, although 12 witnesses had seen the accident."
GOOD = "The police did not detain the driver on Monday, even though 12 witnesses saw the crash."
DAMAGED = {
    "truncated": "The police did not detain the driver on Monday, even",
    "doubled": f"{GOOD} {GOOD}",
    "padded": f"{GOOD} This is very important.",
    "looping": GOOD.replace("the driver", "the driver the driver the driver"),
    "shuffled": "driver the crash not The on detain, did even 12 police saw Monday the though witnesses.",
    "source copied": "Am Montag nahm die Polizei den Fahrer nicht fest, obwohl 12 Zeugen den Unfall gesehen hatten.",
    "negation dropped": GOOD.replace(" not", ""),
    "number changed": GOOD.replace("12", "15"),
    "roles swapped": GOOD.replace("police", "@").replace("driver", "police").replace("@", "driver"),
}
SENTENCES = {
    "de": ("Wir gehen heute zum Bahnhof.", "Heute gehen wir zu dem Bahnhof.", "Der Hund schläft im Garten.", "zu dem"),
    "es": ("Hoy salimos del teatro.", "Salimos hoy del teatro.", "El perro duerme en el jardín.", "de el"),
    "fr": ("Nous sortons du théâtre.", "Nous partons du théâtre.", "Le chien dort dans le jardin.", "de le"),
}


@pytest.mark.parametrize("path", sorted(DATA_FOLDER.glob("*.*.model")), ids=lambda path: path.name)
def test_bundled_models_were_trained_with_the_bundled_parsers(path):
    name, lang = path.stem.split(".")
    model = read_model(path)
    assert model.parser_identity == load_parser("builtin", lang).identity
    if name == "syntactic":
        assert (model.function.weights > 0).all()
        assert model.scores(np.ones((1, len(model.columns)))) == [100]
        assert 99.9 < model.scores(np.full((1, len(model.columns)), 0.99999))[0] < 100


def test_english_stays_under_15_mb_and_every_language_has_a_syntactic_model():
    assert sum(path.stat().st_size for path in DATA_FOLDER.iterdir() if "en" in path.name.split(".")) < 15e6
    assert {Metric("syntactic", lang).model.name for lang in builtin_languages()} == {"syntactic"}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damage_lowers_the_score(damage):
    good, damaged = Metric("syntactic").segment_scores([GOOD, DAMAGED[damage]], [2 * [REFERENCE]])
    assert damaged < good


def test_harmless_changes_cost_less_than_harmful_ones():
    reference = "The company did not buy the large factory in March."
    harmless = ["In March, the company did not buy the large factory.", reference.replace("large", "big")]
    harmful = [reference.replace("did not buy", "did buy"), "The large factory did not buy the company in March."]
    scores = Metric("syntactic").pairwise(harmless + harmful, [reference])[:, 0]
    assert scores[:2].min() > scores[2:].max()


@pytest.mark.parametrize("lang", SENTENCES)
def test_other_languages(lang):
    reference, close, unrelated, contraction = SENTENCES[lang]
    metric = Metric("syntactic", lang)
    assert contraction in " ".join(metric.parse([reference])[0].words)
    near, far = metric.segment_scores([close, unrelated], [2 * [reference]])
    assert far + 20 < near < 100


@pytest.mark.parametrize(("model", "expected"), [("syntactic", 81.53), ("lfg-f", 90.97)])
def test_pinned_scores(examples, model, expected):
    hypotheses, references = ((examples / name).read_text().splitlines() for name in ("system-a.txt", "reference.txt"))
    assert Metric(model).corpus_score(hypotheses, [references]).score == pytest.approx(expected, abs=0.01)
