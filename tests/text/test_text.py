import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast.text.cleaning import clean, rewrite
from labdep_fast.text.rewriting import PLAIN as REWRITER

PLAIN = """Zoë's "well-known" R&D [a|b] <c>"""


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        unicodedata.normalize("NFD", PLAIN),
        "Zoë’s “well-known” R&D [a|b] <c>",
        "Zoë&apos;s &quot;well @-@ known&quot; R&amp;D &#91;a&#124;b&#93; &lt;c&gt;",
        "Zo&euml;&amp;apos;s &#8222;well-known&#x201C; R&amp;amp;D &bra;a&bar;b&ket;&nbsp;<c>",
        '\ufeff \u200bZoe\u200b\u0308\'s\t"well-\xadknown"\r R&am\u200bp;D\x00\x85[a|b]\u2028\xa0<c>\u200f  ',
    ],
)
def test_spellings_of_one_text(text):
    assert clean(text) == PLAIN


def test_escapes_that_a_tokeniser_split():
    assert clean("&amp; quot ; it &amp; # 39 ; s & amp ;  quot ; & lt ;") == '" it \' s " <'


@pytest.mark.parametrize("text", ["AT&T; R&D &copy 2020 &nosuch;", "a@b.org", "می\u200cخواهم", "👩\u200d🔬", ""])
def test_ordinary_text_stays(text):
    assert clean(text) == text


@given(st.text(st.characters(exclude_categories=[]) | st.sampled_from(" \t&;#@-1\ud800\x00")))
def test_any_text_becomes_one_encodable_line(text):
    cleaned = clean(text)
    assert cleaned == " ".join(cleaned.split()) == unicodedata.normalize("NFC", cleaned)
    assert not {"Cc", "Cs"} & set(map(unicodedata.category, cleaned))


@given(
    st.text(st.characters(max_codepoint=0xFFFF) | st.sampled_from(" \t\xa0“e\u0301\u1161")), st.sampled_from([1, 900])
)
def test_the_compiled_path_agrees_with_the_steps(text, times):
    assert clean(text * times) == rewrite(text * times, REWRITER)


def test_the_compiled_path_composes_all_that_unicode_does():
    characters = [chr(code) for code in range(0x10000) if unicodedata.normalize("NFD", chr(code)) != chr(code)]
    for text in (*characters, *(unicodedata.normalize("NFD", character) for character in characters)):
        assert clean(text) == rewrite(text, REWRITER)


@given(st.text("e\u0301\u0323é\u0928\u093c\u094d\u093f\u09c7\u09be\u0bc6\u0bd7\u1112\u1161\u11ab하\u0340\u0f71\u0f72"))
def test_the_compiled_path_composes_runs_of_marks(text):
    assert clean(text) == unicodedata.normalize("NFC", text)
