"""Whatever reaches compiled code gives a result or an error. These earn most under .ci/sanitizers."""

import json
import re
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from json_damage import change_one_value, json_in_place_of
from unshrunk import unshrunk

from labdep_fast import Metric
from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.diagnosis._graph import GraphBuilder
from labdep_fast.diagnosis._grower import Grower
from labdep_fast.learning.svm._descent import descend
from labdep_fast.matching.columns import GROUPS, column_names, triple_types
from labdep_fast.matching.comparer import Comparer
from labdep_fast.matching.counts import PARTIAL_RULES
from labdep_fast.matching.synonyms import load_synonyms
from labdep_fast.model.functions import Kernel, KernelFunction, LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model, _checksum, read_model
from labdep_fast.syntax.builtin import BuiltinParser
from labdep_fast.syntax.conllu import format_segment, read_conllu
from labdep_fast.syntax.decoding import ScoredSentence, decode
from labdep_fast.syntax.parser_file import ParserFile
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.tuning._kernels import MiraLearner, best_rows, line_search

FRAGMENTS = re.findall(
    r"\S+| ",
    "the dog didn't buy U.S. purchase 3,5 . ? , \" ' 's - _ # | = a://b &amp; @@ ▁ |0-1| \x1b[0m İ Σ 中 😀 \u0301",
)
pieces = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)
texts = st.builds(lambda piece, times: piece * times, pieces, st.sampled_from([1, 1, 1, 2, 30]))


@pytest.fixture(scope="module")
def metric():
    return Metric("syntactic", jobs=1)


def assert_features_in_range(segments, partial):
    columns = column_names(",".join(["PR-HV", *GROUPS]), triple_types(segments))
    features = Comparer(columns, partial=partial, synonyms=load_synonyms("en")).cross(segments, segments)
    assert (np.abs(features) <= 1).all()
    assert np.isfinite(GraphBuilder().measure(segments)).all()


@given(hypothesis=texts, reference=texts, partial=st.sampled_from(PARTIAL_RULES))
def test_any_text_scores_as_its_conllu_does(metric, tmp_path_factory, hypothesis, reference, partial):
    parsed = metric.parse([hypothesis, reference], encode=True)
    assert_features_in_range(parsed, partial)
    path = tmp_path_factory.getbasetemp() / "fuzzed.conllu"
    path.write_bytes((format_segment(parsed[0], 1) + format_segment(parsed[1], 2)).encode())
    stored_hypothesis, stored_reference = read_conllu(path)
    for each in metric.without_language_check(), Metric(jobs=1):
        from_text, from_file = each.row_scores([hypothesis, stored_hypothesis], [[reference], [stored_reference]])
        assert 0 <= from_text == from_file <= 100


@st.composite
def hand_made_segments(draw):
    """Any forests, with empty words, odd tags and absurd log-probabilities."""
    rng = draw(st.randoms(use_true_random=True))
    size, nbest = draw(st.sampled_from([0, 1, 2, 7, 17, 140])), draw(st.sampled_from([1, 2, 64, 65]))
    labels = ["root", "nsubj", "obj", "conj", "xcomp", "aux:pass", "case", "flat", "NOUN", "Number", "", "_", "a|b=c"]
    words = rng.choices(["", "buy", "purchase", "dog", "_", "\0", "中"], k=size)
    tags = rng.choices(["NOUN", "VERB", "PUNCT", "AUX", "NUM", "", "root"], k=size)
    feats = rng.choices(["_", "", "Number=Sing", "Polarity=Neg|Polarity=Neg", "|=|", "nsubj=x"], k=size)
    heads = []
    for _ in range(nbest):
        order = [-1, *rng.sample(range(size), size)]
        head_of = {word: rng.choice(order[:place]) for place, word in enumerate(order[1:], 1)}
        heads.append([head_of[word] for word in range(size)])
    relations = [rng.choices(labels, k=size) for _ in heads]
    logprobs = rng.choices([0.0, -1.0, 5.0, -1.7e308, 1.7e308], k=nbest)
    return ParsedSegment.from_parses(words, words, tags, feats, heads, relations, logprobs=logprobs)


@given(segments=st.tuples(hand_made_segments(), hand_made_segments()), partial=st.sampled_from(PARTIAL_RULES))
def test_any_forests_give_features_in_range(metric, segments, partial):
    assert_features_in_range(metric.parser.encode(segments), partial)
    assert [segment.words for segment in metric.parser.reparse(segments, 3)] == [segment.words for segment in segments]


@pytest.fixture(scope="module")
def stored_parser():
    return ParserFile.load(DATA_FOLDER / "en.parser")


def scrambled(content, rng, alphabet=None):
    damaged = np.frombuffer(content, np.uint8).copy()
    places = rng.integers(len(damaged), size=min(len(damaged) // rng.choice([2, 20, 200]), 50_000))
    damaged[places] = rng.choice(list(alphabet or range(256)), len(places))
    return damaged.tobytes()


@unshrunk
@given(data=st.data(), seed=st.integers(0, 2**32), text=pieces)
def test_a_parser_with_any_contents_is_refused_or_gives_trees(
    unless_refused, stored_parser, examples, data, seed, text
):
    """The zip's checksums catch accidents, so the damage is done after reading."""
    rng = np.random.default_rng(seed)
    part = data.draw(st.sampled_from(["arrays", "tables", "settings"]))
    contents = getattr(stored_parser, part)
    name = data.draw(st.sampled_from(sorted(contents)))
    old = contents[name]
    if part == "settings":
        new = data.draw(json_in_place_of(old))
    elif part == "tables":
        new = scrambled(old + b"\n", rng, data.draw(st.sampled_from([None, b"\t ", b"\n\tKL9'-", b"\x80\xf7\xff\0"])))
    elif name == "characters":
        new = old ^ rng.integers(data.draw(st.sampled_from([64, 1 << 12])), size=len(old), dtype=old.dtype)
    else:
        new = np.frombuffer(scrambled(old.tobytes(), rng), old.dtype).reshape(old.shape)
    lines = [*(examples / "reference.txt").read_text().splitlines()[:4], text]
    damaged = replace(stored_parser, **{part: contents | {name: new}})
    with patch.object(ParserFile, "load", return_value=damaged), unless_refused():
        parsed = BuiltinParser("damaged.parser").parse(lines, 10)
        assert all(segment.heads().count(-1) == len(segment.sentence_ends) for segment in parsed)
        assert_features_in_range(parsed, "half")


@given(data=st.data(), linear=st.booleans())
def test_a_model_with_any_field_is_refused_or_scores_in_range(unless_refused, tmp_path_factory, data, linear):
    path = tmp_path_factory.getbasetemp() / "fuzzed.model"
    function = LinearFunction([1, 2]) if linear else KernelFunction(Kernel("poly"), np.eye(2), [1, -1], 0.5)
    Model("fuzzed", ["F", "P"], function, Link([0, 1], [1, 99])).save(path)
    body = json.loads(path.read_text())
    del body["checksum"]
    change_one_value(data, body)
    path.write_text(json.dumps({**body, "checksum": _checksum(body)}))
    with unless_refused():
        scores = read_model(path).scores(np.array([[0, 0], [0.3, 1]]))
        assert ((scores >= 0) & (scores <= 100)).all()


@given(data=st.data(), size=st.sampled_from([1, 2, 15, 16, 40]), labels=st.sampled_from([1, 2, 17, 70]))
def test_any_scores_decode_to_trees(data, size, labels):
    numbers = st.floats(max_value=2.0**127, width=32) | st.floats(-5, 5, width=32)
    scores = [
        data.draw(arrays("f4", shape, elements=numbers)) for shape in [(size, size + 1), (size, size + 1, labels)]
    ]
    sentence = ScoredSentence(*4 * [["a"] * size], *scores)
    nbest, root = data.draw(st.sampled_from([1, 50, 130])), data.draw(st.sampled_from(["0", None]))
    segment = decode([sentence], list(map(str, range(labels))), nbest, root_relation=root)
    for rank in {0, segment.nbest - 1}:
        assert segment.heads(rank).count(-1) == 1
        ParsedSegment.from_parses(*sentence[:4], [segment.heads(rank)], [segment.relations(rank)])  # refuses cycles


@given(seed=st.integers(0, 2**32), rows=st.sampled_from([2, 5, 90]), odd=st.lists(st.floats(), min_size=1, max_size=4))
def test_optimisers_stay_inside_their_arrays_on_any_floats(unless_refused, seed, rows, odd):
    rng = np.random.default_rng(seed)

    def floats(*shape):
        return np.where(rng.random(shape) < rng.random(), rng.choice(odd, shape), rng.normal(size=shape))

    offsets = np.array([0, rows // 2, rows])
    first, second = best_rows(offsets, floats(rows))
    assert 0 <= first < rows // 2 <= second < rows
    with unless_refused(error=ValueError):
        assert len(line_search(offsets, floats(rows), floats(rows), floats(rows))) == 2
    starts, columns = np.arange(rows + 1), rng.integers(3, size=rows, dtype=np.int32)
    learner = MiraLearner(offsets, starts, columns, floats(rows), floats(rows), floats(3), odd[0])
    assert learner.visit(np.array([0, 1, 0])).shape == (3,)

    with np.errstate(over="ignore"):
        gram = floats(rows, rows).astype(np.float32)
    descend(gram, floats(rows), floats(rows), floats(rows), floats(rows), odd[0], seed % 2, odd[-1], 50)

    limits = {"max_leaves": 8, "min_cases_to_split": 0, "min_leaf_weight": 1e-9, "regularisation": odd[0]}
    grower = Grower(rng.integers(256, size=(3, rows), dtype=np.uint8))
    splits, leaves = grower.grow(floats(rows), floats(rows), np.ones(3, np.uint8), limits)
    assert 0 <= leaves.min() <= leaves.max() <= 2 * len(splits)
