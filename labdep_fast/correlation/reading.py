"""The files that `correlate` takes: judgement files with their peers' columns, and MQM annotations."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial

from labdep_fast._util.files import FilePath
from labdep_fast.correlation.mqm import is_mqm_header, scored_table
from labdep_fast.errors import InputError
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.reading import JudgementFiles, is_judgement_header, judgements_from_table, read_all
from labdep_fast.text.tables import read_table

_EXPECTED = (
    "columns for reference, hypothesis, and score or rank; "
    "or for MQM's system, doc, doc_id, rater, source, target, category and severity"
)


def read_files(
    files: JudgementFiles, peers: Sequence[str] = (), reference_system: str | None = None
) -> list[Judgements]:
    """Read those that are paths."""
    listed = [files] if isinstance(files, str | os.PathLike | Judgements) else files
    read = partial(read_with_peers, peers=peers, reference_system=reference_system)
    return read_all([file if isinstance(file, Judgements) else read(file) for file in listed])


def read_with_peers(
    path: FilePath,
    peers: Sequence[str] = (),
    *,
    target: str | None = None,
    lower_is_better: bool = False,
    reference_system: str | None = None,
    encoding: str = "utf-8",
) -> Judgements:
    """Judgements whose `columns` hold those of the peers that the file has."""
    table = read_table(path, encoding, lambda names: is_judgement_header(names) or is_mqm_header(names), _EXPECTED)
    if is_mqm_header(table.header) and not is_judgement_header(table.header):
        if target is not None or lower_is_better:
            raise InputError(f"{table.name}: MQM is scored from its errors; leave out --target and --lower-is-better")
        table = scored_table(table, reference_system, peers)
    return judgements_from_table(table, target=target, lower_is_better=lower_is_better, numeric_columns=peers)
