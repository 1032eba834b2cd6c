"""The encoder's vocabulary: the teacher's pieces, with those that differ only in case or width made one."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labdep_fast._util.shrinking import principal_directions
from labdep_fast.encoder.characters import LONGEST_PIECE, Class, character_class, character_table, fold
from labdep_fast.encoder.training.teacher import Teacher
from labdep_fast.encoder.vocabulary import BUCKET_BITS, piece_hash

_NUMBER = re.compile(r"\d+([.,]\d+)*")
_RARITY_STEPS = 10  # for each unit of log-probability
_SAMPLE_PIECES = 60_000


class Pieces(NamedTuple):
    tables: dict[str, NDArray[np.uint32]]  # the arguments of Vocabulary
    vectors: Tensor  # [piece, 2 × width]: what the teacher knows about each piece out of context


def build_pieces(teacher: Teacher, width: int) -> Pieces:
    vocabulary = teacher.vocabulary()
    variants: defaultdict[int, list[int]] = defaultdict(list)
    longest: defaultdict[str, int] = defaultdict(int)
    for index, (piece, _) in enumerate(vocabulary):
        if (key := _as_split(piece)) is not None:
            variants[piece_hash(*key)].append(index)
            longest[key[0][0]] = max(longest[key[0][0]], len(key[0]))
    hashes = np.array(sorted(variants), np.uint64)
    sources = torch.tensor([index for key in hashes.tolist() for index in variants[key]])
    owners = torch.tensor([row for row, key in enumerate(hashes.tolist(), 1) for _ in variants[key]])
    shares = torch.tensor([score for _, score in vocabulary]).double().exp()[sources]
    totals = torch.zeros(len(hashes) + 1).double().index_add_(0, owners, shares)

    known = teacher.piece_vectors()[sources]
    parts = torch.cat([_components(known[:, part], width) for part in range(known.shape[1])], 1)
    vectors = torch.zeros(len(totals), parts.shape[1])
    vectors.index_add_(0, owners, parts * (shares / totals[owners]).float()[:, None])

    rarities = (-_RARITY_STEPS * totals[1:].log()).clamp(0, 254).numpy().astype(np.uint64)
    tables = {
        "characters": character_table(longest),
        "buckets": np.searchsorted(hashes >> 64 - BUCKET_BITS, np.arange(2**BUCKET_BITS + 1, dtype=np.uint64)),
        "entries": (hashes >> 40 - BUCKET_BITS & 0xFFFFFF) << 8 | rarities,
    }
    return Pieces({name: table.astype(np.uint32) for name, table in tables.items()}, vectors.bfloat16())


def _as_split(piece: str) -> tuple[str, bool] | None:
    """The letters of a piece and whether it opens a word, or None if the splitter can never ask for it."""
    # The teacher's normaliser takes Thai's and Lao's "am" apart, and ours does not.
    letters = unicodedata.normalize("NFC", piece.removeprefix("▁")).replace("ํา", "ำ").replace("ໍາ", "ຳ")
    letters = fold(letters).replace("...", "…")
    classes = set(map(character_class, letters)) - {Class.MARK}
    if not 0 < len(letters) <= LONGEST_PIECE:
        return None
    if classes == {Class.LETTER} or _NUMBER.fullmatch(letters):
        return letters, piece.startswith("▁")
    if classes <= {Class.UNSPACED} or (classes == {Class.SIGN} and len(letters) == 1):
        return letters, False
    return None


def _components(vectors: Tensor, width: int) -> Tensor:
    sample = vectors[:: 1 + len(vectors) // _SAMPLE_PIECES].float()
    mean = sample.mean(0)
    projected = (vectors.float() - mean) @ principal_directions(sample - mean, width)
    return projected / projected.std()
