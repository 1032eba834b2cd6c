"""The clean-up that makes different spellings of one text score alike."""

import re
from unicodedata import normalize

MAX_SEGMENT_CHARS = 50_000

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
    """Return the text in NFC with straight quotes and single spaces, and without escapes or invisible characters.

    Every line passes through here, so each step sits behind a test that is cheaper than the step.
    """
    if not text.isprintable():
        text = _printable(text)
    if "&" in text:
        text = _SPLIT_ESCAPE.sub(lambda match: f"&{match[1].replace(' ', '')};", text)
        text = _printable(_ESCAPE.sub(_unescape, text))
    if not text.isascii():
        text = normalize("NFC", text)
        for curly, straight in _CURLY_QUOTES:
            if curly in text:
                text = text.replace(curly, straight)
    if "  " in text:
        text = " ".join(text.split())
    if "@" in text:
        text = _SPLIT_HYPHEN.sub("-", text)
    return text.strip(" ")


def _printable(text: str) -> str:
    return " ".join(_SURROGATE.sub("\ufffd", _INVISIBLE.sub("", text)).split())


def _unescape(match: re.Match[str]) -> str:
    import html.entities

    name = match[1]
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return _OLD_MOSES_ESCAPES.get(name) or html.entities.html5.get(f"{name};", f"&{name};")
