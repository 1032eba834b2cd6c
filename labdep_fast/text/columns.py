"""What the columns of a table of translations are called, and when two cells name one system or one segment."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from unicodedata import normalize

from labdep_fast.text.cleaning import clean

# As `column_key` spells them. The first is the documented one, and wins where a file has several.
SPELLINGS = {
    "reference": ("reference", "ref", "references", "refs"),
    "hypothesis": ("hypothesis", "hyp", "mt", "candidate", "translation"),
    "source": ("source", "src"),
    "system": ("system", "sys", "systemid"),
    "segment": ("segment", "segmentid", "segid"),
    "ranking": ("rankingid",),
}


def system_names(names: Sequence[str], segments: Iterable[Hashable], outputs: Sequence[str]) -> list[str]:
    """Each row's system under one spelling, which is the first that the table uses.

    Names that differ only in letter case, width or a final dot are one system, unless they give different
    outputs for some segment.
    """
    composed = {name: normalize("NFC", " ".join(name.split())) for name in dict.fromkeys(names)}
    first: dict[str, str] = {}
    merged = {name: first.setdefault(loose_name(spelling), spelling) for name, spelling in composed.items()}
    if merged != composed:
        seen: dict[tuple[str, Hashable], tuple[str, str]] = {}
        clashing = set()
        for name, segment, output in zip(names, segments, outputs, strict=True):
            spelling, earlier = seen.setdefault((merged[name], segment), (composed[name], output))
            if spelling != composed[name] and earlier != output:
                clashing.add(merged[name])
        merged = {name: composed[name] if system in clashing else system for name, system in merged.items()}
    return [merged[name] for name in names]


def segment_labels(labels: Sequence[str]) -> list[str]:
    """Full-width digits number the same segments as plain ones."""
    return [label if label.isascii() else normalize("NFKC", label) for label in labels]


def segment_keys(*columns: Sequence[str]) -> list[tuple[str, ...]]:
    """A key for each row's segment. Rows that different programs saved may spell one reference in two ways."""
    return list(zip(*(map(cache(clean), column) for column in columns), strict=True))


def loose_name(name: str) -> str:
    return normalize("NFKC", name).casefold().rstrip(".")
