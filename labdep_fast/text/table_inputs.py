"""A table of translations in place of files of lines."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from labdep_fast._util.files import FilePath
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.text.columns import SPELLINGS, segment_keys, segment_labels, system_names
from labdep_fast.text.inputs import Inputs, distinct_names
from labdep_fast.text.tables import Table, column_key, read_table

Columns = Mapping[str, Sequence[str]]  # for a role, the names of the columns that have it

_ROLES = ("reference", "hypothesis", "source", "system", "segment")
_SEVERAL = ("reference", "hypothesis")
_NUMBERED = {role: re.compile(f"({'|'.join(SPELLINGS[role])})[0-9a-d]?") for role in _SEVERAL}  # ref1, refB


def parse_columns(settings: Iterable[str]) -> dict[str, list[str]]:
    """Read `--columns`, such as "reference=gold,hypothesis=old,hypothesis=new"."""
    roles = {name: role for role in _ROLES for name in SPELLINGS[role]}
    columns: dict[str, list[str]] = {}
    for pair in (pair for setting in settings for pair in setting.split(",")):
        name, _, column = pair.partition("=")
        if column_key(name) not in roles or not column.strip():
            raise InputError(f"--columns takes ROLE=NAME,... with the roles {', '.join(_ROLES)}, not {pair!r}")
        role = roles[column_key(name)]
        if role in columns and role not in _SEVERAL:
            raise InputError(f"--columns names two columns for the {role}")
        columns.setdefault(role, []).append(column.strip())
    return columns


def read_table_inputs(path: FilePath, encoding: str = "utf-8", columns: Columns | None = None) -> Inputs:
    """Several systems have a column each, or a row each for every segment and a column that names them."""
    given = columns or {}
    wanted = [" and ".join(given.get(role, [role])) for role in _SEVERAL]
    expected = f"columns for {' and '.join(wanted)}; name others as in --columns reference=NAME,hypothesis=NAME"
    table = read_table(path, encoding, lambda keys: all(_keys_of(role, keys, given) for role in _SEVERAL), expected)
    if not table.rows:
        raise InputError(f"{table.name} has no segments")
    keys = {role: _keys_of(role, table.header, given) for role in _ROLES}
    for role in given.keys() - {role for role in keys if keys[role]}:
        raise table.error(table.header_line, f"no column {given[role][0]} among {', '.join(table.header)}")
    table.check_width(max(map(table.header.index, keys["reference"] + keys["hypothesis"])))
    # With the last of them trimmed away, a row is too like the second half of one that a line break has cut.
    table.check_width(2)

    outputs = [table.texts(key) for key in keys["hypothesis"]]
    references = [stream for key in keys["reference"] for stream in _reference_streams(table, key)]
    shared = references + [table.texts(key) for key in keys["source"]]
    if not any(map(any, references)):
        raise InputError(f"{table.name}: every reference is empty")
    names = list(given.get("hypothesis", keys["hypothesis"])) if len(outputs) > 1 else [table.name]
    kept: Sequence[int] = range(len(table.rows))
    if keys["system"] and len(outputs) == 1:
        segments = segment_keys(*shared, *(segment_labels(table.texts(key)) for key in keys["segment"]))
        systems = system_names(table.texts(keys["system"][0]), segments, outputs[0])
        places = _rows_by_system(table, systems, segments, outputs[0], numbered=bool(keys["segment"]))
        names, kept = [name or table.name for name in places], next(iter(places.values()))
        outputs = [[outputs[0][row] for row in rows] for rows in places.values()]
        shared = [[stream[row] for row in kept] for stream in shared]
    used = {key for role in (*_SEVERAL, "source", "system") for key in keys[role]}
    others = {key: _labels(table, key, kept) for key in table.header if key and key not in used}
    rows = zip(*outputs, *shared, strict=True)
    return Inputs(distinct_names(names), len(references), bool(keys["source"]), rows, len(kept), others)


def _keys_of(role: str, header: list[str], given: Columns) -> list[str]:
    if role in given:
        keys = list(map(column_key, given[role]))
        return keys if set(keys) <= set(header) else []
    taken = {column_key(name) for names in given.values() for name in names}
    free = [key for key in header if key not in taken]
    plain = [name for name in SPELLINGS[role] if name in free][:1]
    if role not in _SEVERAL:
        return plain
    return plain + [key for key in free if key not in SPELLINGS[role] and _NUMBERED[role].fullmatch(key)]


def _reference_streams(table: Table, key: str) -> list[Sequence[str]]:
    """A JSON cell may list several references."""
    cells = table.cells(key)
    if list not in map(type, cells):
        return [table.texts(key)]
    listed = (
        [table.text("" if text is None else text, line, key) for text in (cell if isinstance(cell, list) else [cell])]
        for cell, line in zip(cells, table.lines, strict=True)
    )
    return list(zip_longest(*listed, fillvalue=""))


def _rows_by_system(
    table: Table, systems: list[str], segments: list[tuple[str, ...]], outputs: list[str], *, numbered: bool
) -> dict[str, list[int]]:
    """For each system, its row for each segment that all of them have."""
    if any(systems) and not all(systems):
        raise table.error(table.rows[systems.index("")][0], "this row names no system, and others do")
    places: dict[str, dict[tuple[tuple[str, ...], int], int]] = {system: {} for system in systems}
    repeats: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for row, (system, segment) in enumerate(zip(systems, segments, strict=True)):
        first = places[system].get((segment, 0))
        if numbered and first is not None and outputs[first] == outputs[row]:
            continue  # another judgement of the same output
        places[system][segment, repeats[system, segment]] = row
        repeats[system, segment] += 1
    every = dict.fromkeys(key for rows in places.values() for key in rows)
    common = [key for key in every if all(key in rows for rows in places.values())]
    if len(common) < len(every):
        fewest = min(places, key=lambda system: len(places[system]))
        shares = f"{len(common):,} of {len(every):,} segments have a row for every system ({fewest} has the fewest)"
        if 2 * len(common) < len(every):
            raise InputError(f"{table.name}: only {shares}; give each system the same segments, or a table of its own")
        warnings.warn(f"{table.name}: {shares}, and only those are scored", LabdepWarning, stacklevel=3)
    return {system: [rows[key] for key in common] for system, rows in places.items()}


def _labels(table: Table, key: str, kept: Sequence[int]) -> list[str]:
    position = table.header.index(key)
    return ["".join(map(str, table.rows[row][1][position : position + 1])).strip() for row in kept]
