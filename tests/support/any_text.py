"""Hypothesis strategies for what the encoder has to read."""

from hypothesis import strategies as st

_WORDS = "the Dog didn't not buy U.S. 3,5 1.000,25 ½ ٣ ５ -7 12:30 $ € % km million two Monday he she . ... ? ,"
_MARKUP = "\" ' ’ « - _ < > </ <b> </b> <1/> { } {{ }} {0} ${ %d %1$s %( @ a@b.c http:// www. &amp;"
_SCRIPTS = "İ ß ς ǅ 中 文 不 三十 万 の カ ｶ ไม่ 한 ال 😀"
_ODD = "\u0301\u200d\ufe0f\U000e0101\U00020000\U0010ffff\ud800\udfff\0\u3000"
_FRAGMENTS = [*_WORDS.split(), *_MARKUP.split(), *_SCRIPTS.split(), *_ODD]
_any_character = st.integers(0, 0x10FFFF).map(chr)
short_texts = st.lists(st.sampled_from(_FRAGMENTS) | st.just(" ") | _any_character, max_size=30).map("".join)
# Repeats reach past the limits on a tag, a word's pieces, the aligner's band and the network's window.
texts = st.builds(str.__mul__, short_texts, st.sampled_from([1, 1, 1, 2, 9, 70]))
