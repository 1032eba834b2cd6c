import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF

from labdep_fast.learning import baselines
from labdep_fast.learning.baselines import Baselines, chrf_of_counts

# Whatever sacreBLEU's tokenisers treat apart, and few enough pieces that n-grams repeat.
PIECES = [
    *"aab 1 .,-é的猫の😀",
    "\n",
    "\t",
    "\xa0",
    "\u3000",
    "\x1c",
    "&amp;",
    "&quot;",
    "<skipped>",
    " cat ",
    "\ud800",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=6))
@pytest.mark.parametrize(("lang", "tokenizer"), [("en", "13a"), ("zh", "zh"), ("ja", "char")])
def test_scores_equal_sacrebleus(lang, tokenizer, rows):
    pairs = [(first + shared, shared + second) for first, shared, second in rows] + [("", rows[0][0]), (rows[0][0], "")]
    hypotheses, references = map(list, zip(*pairs, *pairs[:2], strict=True))
    ours = Baselines(hypotheses, references, lang)
    oracles = {
        "chrF": CHRF(),
        "BLEU": BLEU(tokenize=tokenizer, smooth_method="none", force=True),
        "BLEU+1": BLEU(tokenize=tokenizer, smooth_method="add-k", force=True),
    }
    for name, oracle in oracles.items():
        expected = [oracle.corpus_score([h], [[r]]).score for h, r in zip(hypotheses, references, strict=True)]
        assert ours.scores(name).tolist() == expected
    assert chrf_of_counts(ours.chrf_counts.sum(axis=0)) == CHRF().corpus_score(hypotheses, [references]).score


@given(st.lists(st.text("aé1٣²_-'’“()\".,;:!?", min_size=1, max_size=5), max_size=20).map(" ".join))
def test_words_are_split_as_sacrebleu_splits_them(text):
    spaced = BLEU().tokenizer(text)
    expected = BLEU(smooth_method="add-k", force=True).corpus_score([text], [[spaced]]).score
    assert Baselines([text], [spaced], "en").scores("BLEU+1").tolist() == [expected]


def test_chunks_change_nothing(monkeypatch):
    hypotheses = [f"the cat sat on mat number {number} today" for number in range(7)]
    references = ["the cat sat on mat number 3"] * 7
    whole = [Baselines(hypotheses, references).scores(name) for name in baselines.BASELINES]
    monkeypatch.setattr(baselines, "_PAIRS_AT_ONCE", 2)
    assert np.array_equal([Baselines(hypotheses, references).scores(name) for name in baselines.BASELINES], whole)


@pytest.mark.parametrize(
    ("reference", "tokenizer"),
    [
        ("The sign at the station says 出口, which means exit.", "13a"),
        ("Кошка сидит на коврике.", "13a"),
        ("他昨天在 Amazon 上买了一部新手机。", "zh"),
        ("東京都知事は昨日、新型車両を公開した。", "char"),
        ("고양이가 매트 위에 앉아 있다.", "char"),
        ("แมวนั่งอยู่บนเสื่อ", "char"),
        ("", "13a"),
    ],
)
def test_without_a_language_the_script_picks_the_tokeniser(reference, tokenizer):
    assert Baselines(["x"], [reference]).tokenizer == tokenizer
