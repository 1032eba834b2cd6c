"""The signature: all that two scores must share to be compared."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.segment import ParsedSegment

# Those that sacreBLEU has too are spelt as it spells them.
_SHORT_NAMES = {
    "nrefs": "#",
    "model": "m",
    "parser": "p",
    "given": "g",
    "lang": "l",
    "nbest": "k",
    "partial": "pm",
    "synonyms": "syn",
    "case": "c",
    "seed": "rs",
    "version": "v",
}


@dataclass
class Signature:
    """The settings behind a score, as in sacreBLEU. `str()` gives them as `Score.signature` does."""

    info: dict[str, object] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Signature:
        """Read what `format` wrote in full."""
        return cls(dict(part.partition(":")[::2] for part in text.split("|")))

    def update(self, key: str, value: object) -> None:
        """Add or change a field. None leaves it out."""
        self.info[key] = value

    def format(self, short: bool = False) -> str:
        """The fields joined by bars, with the version last. `short` abbreviates their names."""
        names: Mapping[str, str] = _SHORT_NAMES if short else {}
        fields = sorted(self.info.items(), key=lambda item: item[0] == "version")
        return "|".join(f"{names.get(key, key)}:{_written(value)}" for key, value in fields if value is not None)

    def __str__(self) -> str:
        return self.format()


def _written(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value).replace("|", "_")


class Origin(NamedTuple):
    """How one side's segments came: as text, already parsed, or some of each."""

    text: bool = False
    parses: int = 0  # the most that any came with

    def including(self, segments: Iterable[TextOrParsed | None]) -> Origin:
        segments = list(segments)
        kinds = set(map(type, segments))
        given = [each.nbest for each in segments if type(each) is ParsedSegment] if ParsedSegment in kinds else []
        return Origin(self.text or str in kinds, max([self.parses, *given]))


TEXT = Origin(text=True)


def origin_of(segments: Iterable[TextOrParsed | None]) -> Origin:
    return Origin().including(segments)
