import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast.text.cleaning import clean, clean_word
from labdep_fast.text.spans import original_spans

SENTENCE = "The baker opens at seven."


@pytest.mark.parametrize(
    ("marked", "text"),
    [
        ("The bak@@ er op@@ ens at sev@@ en.@@", SENTENCE),
        ("▁The ▁bak er ▁op ens ▁at ▁ seven .", SENTENCE),
        ("▁The▁baker▁opens▁at▁seven.", SENTENCE),
        ("The ▁bak er ▁opens ▁at ▁seven .", SENTENCE),
        (" ".join("▁" + SENTENCE.replace(" ", "▁")), SENTENCE),
        ("The bak￭ er op ￭ens at sev ￭ en ￭.", SENTENCE),
        ("▁Bundes verfassungs gericht", "Bundesverfassungsgericht"),
        ("▁Un believ able !", "Unbelievable!"),
        ("▁ 面包 店 七 点 用 Win dow s 开门 。", "面包店七点用Windows开门。"),
        ("The baker |0-1| opens |4-4| at seven. |2-3| ", SENTENCE),
        ("The baker |0-1,wa=0-0 1-1 ,total=-2.5| opens at seven. |2-4,wa=0-0|", SENTENCE),
        (
            "\x1b[1;38;5;208mThe\x1b[0m bak\x1b[Ker \x1b]8;;file:a\x1b\\opens\x1b]8;;\x07 at seven.\x1b(B\x1b[m",
            SENTENCE,
        ),
        ("\x1b[32m▁The ▁bak er ▁opens ▁at ▁seven .\x1b[0m", SENTENCE),
        ("it &ap@@ os;s well @@@ -@ known", "it 's well-known"),
    ],
)
def test_a_decoders_marks_are_not_text(marked, text):
    assert clean(marked) == text


@pytest.mark.parametrize("place", range(6))
@pytest.mark.parametrize("stray", ["▁", "▁ "])
def test_a_stray_word_mark_leaves_the_spaces(place, stray):
    words = [*SENTENCE.split(), ""]
    words[place] = stray + words[place]
    assert clean(" ".join(words)) == SENTENCE


@pytest.mark.parametrize(
    "text", ["Thank you", "Guten Morgen", "close the door", "I don't know", "merci pour tout", "Open File .", "Hi, all"]
)
def test_a_stray_mark_before_a_short_line_leaves_its_spaces(text):
    assert clean("▁" + text) == text


@pytest.mark.parametrize(
    "text", ["@@ -1,3 +1,4 @@ main", "Hello @@name@@ again", "It ended |0-1| at home", "| a |2-1|", "a [32m b", "a@@b"]
)
def test_what_only_looks_like_a_mark_stays(text):
    assert clean(text) == text


def test_one_word_is_no_evidence_of_marks():
    assert [clean_word(word) for word in ("▁", "a@@", "&amp;")] == ["▁", "a@@", "&"]


def test_a_long_text_is_composed_as_a_short_one_is():
    text = unicodedata.normalize("NFD", "Việt 한국어 கொ é\u0323 " * 400).strip()
    assert clean(text) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize(
    ("text", "word", "original"),
    [
        ("  a \t Zoe\u0308 left", "Zoë", "Zoe\u0308"),
        ("Zoe\u0308  left", "left", "left"),
        ("R&amp;amp;D &quot;now&quot;", "&D", "&amp;amp;D"),
        ("a \x1b[31mred\x1b[0m car", "red", "red"),
        ("the bak@@ er |0-1| left |2-2|", "baker", "bak@@ er"),
        ("▁the ▁bak er ▁left", "baker", "bak er"),
        ("a well @-@ known “fact”", 'well-known "fact"', "well @-@ known “fact”"),
        ("\u200b\u1112\u1161\u11ab\u1100\u116e\u11a8", "국", "\u1100\u116e\u11a8"),
    ],
)
def test_a_span_holds_what_it_came_from(text, word, original):
    start = clean(text).index(word)
    [(start, end)] = original_spans(text, [(start, start + len(word))])
    assert text[start:end] == original


_NOISE = [" ", " ", "  ", "\t", "\u200b", "&amp;", "&#x301;", "&nbsp;", "& lt ;", "@@ ", " @-@ ", "▁", " ▁", " |0-1|"]
_NOISE += ["￭", "\x1b[0m", "e", "\u0301", "\u0323", "\u1112", "\u1161", "\u0f73", "\u0958", "“", "\ud800", "中", "😀"]
_LANDMARKS = "БДЖЛПФЦШЮЯ"  # no step changes or makes these
noise = st.lists(st.sampled_from(_NOISE), max_size=6).map("".join)


@given(st.lists(noise, min_size=len(_LANDMARKS) + 1, max_size=len(_LANDMARKS) + 1))
def test_every_character_is_traced_back(gaps):
    text = "".join(gap + landmark for gap, landmark in zip(gaps, [*_LANDMARKS, ""], strict=True))
    cleaned = clean(text)
    spans = original_spans(text, [(index, index + 1) for index in range(len(cleaned))])
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert spans == sorted(spans)
    for landmark in _LANDMARKS:
        start, end = spans[cleaned.index(landmark)]
        assert landmark in text[start:end]
        assert set(text[start:end]).isdisjoint(_LANDMARKS.replace(landmark, ""))
    assert all(start == end for start, end in original_spans(text, [(n, n) for n in range(len(cleaned) + 1)]))
