"""A record of runs over time: a JSON Lines file that each diagnosis appends one line to."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from labdep_fast._util.files import FilePath, atomic_write
from labdep_fast._util.locking import locked
from labdep_fast.diagnosis.diagnosing import Diagnosis
from labdep_fast.diagnosis.distance import Estimate
from labdep_fast.errors import InputError
from labdep_fast.text.lines import line_error, read_lines

FORMAT = "labdep-run"
VERSION = 1

_MAX_LINE_CHARS = 100_000


@dataclass(frozen=True)
class Run:
    time: str
    label: str
    distance: Estimate
    boosted: Estimate
    top_features: list[str]
    setup: str  # runs are comparable where this is equal


def read_record(path: FilePath) -> list[Run]:
    """The runs so far, oldest first. A file that does not exist yet has none."""
    if path == "-":
        raise InputError("a record must be a file")
    return [run for _, run in _read_entries(path)]


def append_run(path: FilePath, diagnosis: Diagnosis, label: str = "") -> list[Run]:
    """Add a diagnosis of two corpora, and return all runs. Concurrent runs take turns, and none is half written."""
    comparison = diagnosis.comparison
    entry = {
        "format": FORMAT,
        "version": VERSION,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "label": label,
        "pair": [comparison.first.name, comparison.second.name],
        **comparison.distance.to_json(),
        "boosted": comparison.boosted.to_json(),
        "control": comparison.control.to_json(),
        "top_features": [feature.name for feature in comparison.features[:3]],
        "setup": _digest_setup(diagnosis),
    }
    with locked(path):
        entries = [*_read_entries(path), (json.dumps(entry), _as_run(entry))]
        with atomic_write(path) as file:
            file.writelines(line + "\n" for line, _ in entries)
    return [run for _, run in entries]


def _read_entries(path: FilePath) -> list[tuple[str, Run]]:
    entries = []
    for number, line in enumerate(read_lines(path, max_chars=_MAX_LINE_CHARS) if os.path.exists(path) else [], 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            known = (entry["format"], entry["version"]) == (FORMAT, VERSION)
            run = _as_run(entry) if known else None
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
            raise line_error(path, number, "not a run written by `labdep diagnose --record`") from None
        if run is None:
            raise line_error(path, number, f"this release reads only version {VERSION} of {FORMAT}")
        entries.append((line, run))
    return entries


def _as_run(entry: Any) -> Run:
    distance, boosted = (
        Estimate(*map(float, [part["distance"], *part["interval"]])) for part in (entry, entry["boosted"])
    )
    if not all(-100 <= estimate.low <= estimate.value <= estimate.high <= 100 for estimate in (distance, boosted)):
        raise ValueError("not a distance")
    features = [str(name) for name in entry["top_features"]]
    return Run(str(entry["time"]), str(entry["label"]), distance, boosted, features, str(entry["setup"]))


def _digest_setup(diagnosis: Diagnosis) -> str:
    """Covers all that decides a distance, but for the system's output."""
    parsers = [corpus.parser for corpus in diagnosis.corpora]
    setup = json.dumps([diagnosis.settings(), parsers, diagnosis.corpora[0].texts])
    return hashlib.sha256(setup.encode()).hexdigest()[:12]
