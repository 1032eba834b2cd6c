"""Recently used analyses of segments, within a budget of bytes."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Generic, Protocol, TypeVar

from labdep_fast.syntax.segment import ParsedSegment

TextOrParsed = str | ParsedSegment

_ENTRY_BYTES = 400  # the dictionary slot, two object headers and the allocator's share


class _Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Analysed = TypeVar("Analysed", bound=_Sized)


class SegmentCache(Generic[Analysed]):
    """Two generations: when the recent one is full it replaces the old one, and a use makes an entry recent again.

    It takes no lock, so that a fork cannot inherit one. Threads that race lose at most a few entries.
    """

    def __init__(self, max_bytes: int) -> None:
        self._generation_bytes = max_bytes // 2
        self._recent: dict[TextOrParsed, Analysed] = {}
        self._old: dict[TextOrParsed, Analysed] = {}
        self._recent_bytes = 0

    def find(self, keys: Iterable[TextOrParsed]) -> tuple[dict[TextOrParsed, Analysed], list[TextOrParsed]]:
        """The entries that are here, and the distinct keys that are not."""
        recent, old = self._recent, self._old
        found, revived, missing = {}, {}, []
        for key in dict.fromkeys(keys):
            if key in recent:
                found[key] = recent[key]
            elif key in old:
                found[key] = revived[key] = old[key]
            else:
                missing.append(key)
        if revived:
            self.add(revived)
        return found, missing

    def add(self, entries: dict[TextOrParsed, Analysed], keep: Container[TextOrParsed] | None = None) -> None:
        """Add the entries, or only those whose keys are in `keep`."""
        if keep is not None:
            entries = {key: entries[key] for key in entries if key in keep}
        size = _ENTRY_BYTES * len(entries)
        for key, segment in entries.items():
            size += segment.nbytes + (2 * len(key) if isinstance(key, str) else key.nbytes)
        if size > self._generation_bytes:
            return
        if self._recent_bytes + size > self._generation_bytes:
            self._old, self._recent, self._recent_bytes = self._recent, {}, 0
        self._recent.update(entries)
        self._recent_bytes += size
