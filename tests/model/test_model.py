import json

import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.model.functions import Kernel, KernelFunction, LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model, load_model, warn_of_other_parser

WIDTH = 137


def sparse_rows(count, seed):
    random = np.random.default_rng(seed)
    return random.random((count, WIDTH)) * (random.random((count, WIDTH)) < 0.1)


def make_model(kernel="linear", **settings):
    random = np.random.default_rng(0)
    if kernel == "linear":
        function = LinearFunction(random.normal(size=WIDTH), 0.3)
    else:
        function = KernelFunction(Kernel(kernel), sparse_rows(700, 1), random.normal(size=700), 0.3)
    link = Link.spanning(function(sparse_rows(50, 2)))
    return Model("mine", [f"x{column}" for column in range(WIDTH)], function, link, **settings)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_a_row_scores_the_same_in_any_batch_and_after_saving(kernel, tmp_path):
    model, rows = make_model(kernel, partial="full", synonyms=False), sparse_rows(500, 3)
    model.save(tmp_path / "mine.model")
    loaded = load_model(tmp_path / "mine.model")
    scores = model.scores(rows)
    assert scores.tolist() == [loaded.scores(row[None])[0] for row in rows]
    assert scores.tolist() == loaded.scores(np.asfortranarray(rows)).tolist()
    assert (loaded.name, loaded.digest, loaded.partial, loaded.synonyms) == ("mine", model.digest, "full", False)


@pytest.mark.parametrize(("kernel", "settings"), [("poly", {"degree": 3, "coef0": 1}), ("rbf", {})])
def test_kernels_are_the_papers(kernel, settings):
    model, rows = make_model(kernel), sparse_rows(20, 3)
    values = pairwise_kernels(rows, model.function.support, metric=kernel, gamma=1, **settings)
    np.testing.assert_allclose(model.raw(rows), values @ model.function.coefficients + 0.3)


def test_link_increases_strictly_between_0_and_100():
    scores = Link.spanning(np.linspace(-1, 1, 99))(np.array([-1e6, -50, -1, 0, 1, 50, 1e6]))
    assert (np.diff([0, *scores, 100]) > 0).all()
    assert Link.spanning([0, 1], best=1.7)(np.array([1.7])) == 100
    assert 0 < Link.spanning([2, 2])(np.array([2.0])) < 100


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "mine.model"
    make_model("rbf").save(path)
    text = path.read_text()
    for changed, message in [
        (text[: len(text) // 2], "damaged"),
        (text.replace('"bias": 0.3', '"bias": 0.4'), "damaged"),
        (json.dumps({**json.loads(text), "version": 2}), "newer"),
        ("", "not a model file"),
    ]:
        path.write_text(changed)
        with pytest.raises(InputError, match=message):
            load_model(path)


def test_another_parser_gets_a_warning():
    with pytest.warns(LabdepWarning, match="builtin-en@1.*stanza-en@2"):
        warn_of_other_parser(make_model(parser_identity="builtin-en@1"), "stanza-en@2")


def test_syntactic_names_the_language_or_parser_that_it_lacks():
    with pytest.raises(InputError, match="'ja', only for de, en, es, fr"):
        load_model("syntactic", "ja")
    with pytest.raises(InputError, match="the parser is stanza-en@2"):
        load_model("syntactic", "en", "stanza-en@2")
