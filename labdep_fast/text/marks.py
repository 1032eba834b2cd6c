"""The marks that decoders leave in their output. Plain text may hold the same characters, so each needs evidence."""

import re

from labdep_fast.text.rewriting import PLAIN, Rewriter

WORD_START = "\u2581"
JOINER = "\uffed"  # OpenNMT's, on either side of a joint

_BPE_JOINT = re.compile(r"@@(?<=\S@@)(?: |$)")
_JOINER = re.compile(f" ?{JOINER}[ {JOINER}]*")
_PLACEHOLDER = re.compile(r"@@\w")  # as in @@name@@; BPE never writes this
# Moses' --report-segmentation, which may add the word alignment and scores after a comma.
_PHRASE_MARK = re.compile(r"\|(?<!\S\|)[0-9]+-[0-9]+(?:,[^|]*)?\|(?!\S)")
_SPACE = re.compile(" ")
# Scripts with many pieces to each space: Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese.
_UNSPACED_PIECE = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]")
# SentencePiece cuts punctuation off, so no piece is like "don't" or "noon."
_WORD_AND_PUNCTUATION = re.compile(r"[^\W\d](?:[.,;:!?](?: |$)|['’-][^\W\d])")
# Common words of English, German, French and Spanish that are hardly ever the inside or the end of another.
_WHOLE_WORDS = frozenset(
    """
    about after also been but could from had has have his not of said should that the their there they this was were
    what when which who will with would you your aber auch dass diese eine einem einen haben hat nach nicht noch oder
    sich sind über wenn wir wird wurde zum zur avec cette comme dans être leur mais nous plus pour sont vous como cuando
    está fue hay muy para pero por porque sobre también
    """.split()  # noqa: SIM905
)
_LONGEST_WORD = 30
_MOST_PIECES_A_WORD = 4  # on average over a segment, besides the first and single characters


def join_subwords(text: str) -> str:
    """Undo BPE (`un@@ seen`), SentencePiece (`▁un seen`) and OpenNMT (`un￭ seen`). Other text is returned as it is."""
    return join_pieces(" ".join(text.split()), PLAIN) if has_joints(text) else text


def has_joints(text: str) -> bool:
    return "@@" in text or WORD_START in text or JOINER in text


def join_pieces(text: str, rewriter: Rewriter) -> str:
    """`join_subwords` for text with single spaces. A stray `▁` becomes a space."""
    if WORD_START in text:
        if _is_sentencepiece(text):
            text = rewriter.replace(_SPACE, "", text)
        text = rewriter.squeeze(text.replace(WORD_START, " "))
    if JOINER in text:
        text = rewriter.replace(_JOINER, "", text)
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
    if words == 1 and not unspaced and _are_words(text):
        return False
    return spaced <= _MOST_PIECES_A_WORD * words + unspaced


def _are_words(text: str) -> bool:
    """Whether what follows a line's only mark is more than the pieces of one word."""
    inner = text[1:].split()[1:]
    return (
        not _WHOLE_WORDS.isdisjoint(inner)
        or any(piece.istitle() and len(piece) > 3 for piece in inner)  # shorter ones are in names such as McCain
        or sum(map(len, inner)) > _LONGEST_WORD
        or _WORD_AND_PUNCTUATION.search(text) is not None
    )
