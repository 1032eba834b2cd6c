"""The clean-up that makes different spellings of one text score alike."""

import re
from unicodedata import category

from labdep_fast.text._tidy import Tidier
from labdep_fast.text.marks import JOINER, WORD_START, drop_phrase_marks, has_joints, join_pieces
from labdep_fast.text.rewriting import PLAIN, Rewriter

MAX_SEGMENT_CHARS = 1_000_000
TOO_LONG = f"longer than the limit of {MAX_SEGMENT_CHARS:,} characters"

# A terminal's colours and cursor moves, its links and titles, and its choice of a character set.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-9A-Z])")
# Control characters other than white space, zero-width spaces, soft hyphens and direction marks.
# The joiners U+200C and U+200D stay: they are part of the spelling in Persian, in Indic scripts and in emoji.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]+"
)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_CURLY_QUOTES = [(quote, "'") for quote in "‘’‚‛"] + [(quote, '"') for quote in "“”„‟"]
# Text that has been through Moses twice holds `&amp;apos;`.
_ESCAPE = re.compile(r"&(?:amp;|#38;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
# A tokeniser makes `& quot ;` of an escape that the text already held.
_SPLIT_ESCAPE = re.compile(r"&(?:amp;)* +(?:amp +; +)*(quot|apos|amp|lt|gt|# +[0-9]{2,4}) +;")
_OLD_MOSES_ESCAPES = {"bar": "|", "bra": "[", "ket": "]"}
_SPLIT_HYPHEN = re.compile(" ?@-@ ?")


def clean(text: str) -> str:
    """Return the text in NFC with straight quotes and single spaces.

    It loses its escapes, invisible characters, terminal colours and a decoder's marks. This is `rewrite`, with a
    compiled path for the ordinary line.
    """
    return _tidy(text)


def clean_word(word: str) -> str:
    """`clean` for a word that a tokeniser has cut out, and which alone is no evidence of a decoder's marks."""
    return rewrite(word, PLAIN, marks=False)


def rewrite(text: str, rewriter: Rewriter, *, marks: bool = True) -> str:
    """The steps of `clean`. Each that changes the text's length must go through `rewriter`.

    Each step sits behind a test that is cheaper than the step.
    """
    if not text.isprintable():
        text = _printable(text, rewriter)
    elif "  " in text or text != text.strip(" "):
        text = rewriter.squeeze(text)
    if marks:
        if "|" in text:
            text = drop_phrase_marks(text, rewriter)
        if has_joints(text):
            text = join_pieces(text, rewriter)
    if "&" in text:
        text = rewriter.replace(_SPLIT_ESCAPE, lambda match: f"&{match[1].replace(' ', '')};", text)
        text = _printable(rewriter.replace(_ESCAPE, _unescape, text), rewriter)
    if not text.isascii():
        text = rewriter.compose(text)
        for curly, straight in _CURLY_QUOTES:
            if curly in text:
                text = text.replace(curly, straight)
    if "@" in text:
        text = rewriter.replace(_SPLIT_HYPHEN, "-", text)
    return text


def _printable(text: str, rewriter: Rewriter) -> str:
    if "\x1b" in text:
        text = rewriter.replace(_TERMINAL_CODE, "", text)
    return rewriter.squeeze(_SURROGATE.sub("\ufffd", rewriter.replace(_INVISIBLE, "", text)))


def _unescape(match: re.Match[str]) -> str:
    import html.entities

    name = match[1]
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return _OLD_MOSES_ESCAPES.get(name) or html.entities.html5.get(f"{name};", f"&{name};")


def _describe(character: str) -> tuple[str | None, bool]:
    """What one character becomes wherever it stands, if there is one answer, and whether it may be an accent."""
    replacement = rewrite(f"0{character}0", PLAIN)[1:-1]
    is_settled = len(replacement) == 1 and character not in "&@|" + WORD_START + JOINER
    # Besides marks, only Korean letters compose with what stands before them.
    may_compose = category(character).startswith("M") or "\u1100" <= character <= "\u11ff"
    return replacement if is_settled else None, may_compose


_tidy = Tidier(_describe, lambda text: rewrite(text, PLAIN), PLAIN.compose).clean
