"""The marks that decoders leave in their output. Plain text may hold the same characters, so each needs evidence."""

import re

from labdep_fast.text.rewriting import PLAIN, Rewriter

WORD_START = "\u2581"

_BPE_JOINT = re.compile(r"@@(?<=\S@@)(?: |$)")
_PLACEHOLDER = re.compile(r"@@\w")  # as in @@name@@; BPE never writes this
# Moses' --report-segmentation, which may add the word alignment and scores after a comma.
_PHRASE_MARK = re.compile(r"\|(?<!\S\|)[0-9]+-[0-9]+(?:,[^|]*)?\|(?!\S)")
_SPACE = re.compile(" ")
# Scripts with many pieces to each space: Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese.
_UNSPACED_PIECE = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]")
_WORD_AND_PUNCTUATION = re.compile(r"[^\W\d][.,;:!?](?: |$)")
_MOST_PIECES_A_WORD = 4  # on average over a segment, besides the first and single characters


def join_subwords(text: str) -> str:
    """Undo BPE (`un@@ seen`) and SentencePiece (`▁un seen`). Other text is returned as it is."""
    return join_pieces(" ".join(text.split()), PLAIN) if "@@" in text or WORD_START in text else text


def join_pieces(text: str, rewriter: Rewriter) -> str:
    """`join_subwords` for text with single spaces. A stray `▁` becomes a space."""
    if WORD_START in text:
        if _is_sentencepiece(text):
            text = rewriter.replace(_SPACE, "", text)
        text = rewriter.squeeze(text.replace(WORD_START, " "))
    if "@@" in text and not _PLACEHOLDER.search(text):
        text = rewriter.replace(_BPE_JOINT, "", text)
    return text


def drop_phrase_marks(text: str, rewriter: Rewriter) -> str:
    """Moses marks every phrase, so one mark ends the text and one covers the source's first word."""
    if text.endswith("|") and " |0-" in text:
        return rewriter.squeeze(rewriter.replace(_PHRASE_MARK, "", text))
    return text


def _is_sentencepiece(text: str) -> bool:
    pieces = text.split(" ")
    words = sum(piece.startswith(WORD_START) for piece in pieces)
    inner = [piece for piece in pieces if piece[0] != WORD_START and len(piece) > 1 and piece[0].isalpha()]
    unspaced = sum(bool(_UNSPACED_PIECE.match(piece)) for piece in pieces)
    spaced = sum(not _UNSPACED_PIECE.match(piece) for piece in inner)
    if not text.startswith(WORD_START):  # after a language tag, or from a model that leaves out the first mark
        return words > 1 and spaced <= words
    if words == 1 and not unspaced and _WORD_AND_PUNCTUATION.search(text):  # SentencePiece cuts punctuation off
        return False
    return spaced <= _MOST_PIECES_A_WORD * words + unspaced
