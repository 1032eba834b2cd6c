"""Joining the subword pieces in a decoder's output."""

import re

_BPE_JOINT = re.compile(r"@@(?:\s+|$)")
_WORD_START = "\u2581"


def join_subwords(text: str) -> str:
    """Undo BPE (`un@@ seen`) and SentencePiece (`▁un seen`). Other text is returned as it is."""
    if _WORD_START in text:
        return "".join(text.split()).replace(_WORD_START, " ").strip()
    return _BPE_JOINT.sub("", text) if "@@" in text else text
