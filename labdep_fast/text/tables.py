"""Tables as people save them: TSV, CSV or JSON Lines. Every reader of tables in the package goes through here."""

from __future__ import annotations

import csv
import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS, TOO_LONG
from labdep_fast.text.lines import MAX_RECORD_CHARS, line_error, read_lines
from labdep_fast.text.numbers import read_numbers

Row = tuple[int, list[Any]]  # the line on which it starts, and its cells: strings, or in JSON also lists
HeaderTest = Callable[[list[str]], bool]

_HEADER_WITHIN_LINES = 50
_SEPARATORS = "\t,;|"
_NOT_PART_OF_KEY = re.compile(r"[\s_\ufeff-]+")
_JSON_START = re.compile(r"\s*(\{|\[\s*(\{|$))")
# Numbers stay text, so that every format's numbers are read by the same rules.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name)


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]  # as `column_key` spells them
    header_line: int
    separator: str  # empty for JSON
    rows: list[Row]  # without empty ones and repeats of the header; none is longer than the header
    written_header: Sequence[str] = ()  # of a TSV or CSV file

    def error(self, line: int, cause: str) -> InputError:
        return line_error(self.name, line, cause)

    @property
    def lines(self) -> list[int]:
        return [line for line, _ in self.rows]

    def find(self, *names: str) -> str | None:
        """The key of the first of these columns that the table has."""
        return next((key for key in map(column_key, names) if key in self.header), None)

    def cells(self, key: str) -> list[Any]:
        if self.header.count(key) > 1:
            raise self.error(self.header_line, f"two columns are named {key}")
        position = self.header.index(key)
        try:
            return [cells[position] for _, cells in self.rows]
        except IndexError:
            # Editors trim the separator before an empty last cell. Anything shorter may be a row broken in two.
            self.check_width(position)
            return [cells[position] if position < len(cells) else "" for _, cells in self.rows]

    def check_width(self, least: int) -> None:
        for line, cells in self.rows:
            if len(cells) < least:
                problem = f"{len(cells)} cells under a header of {len(self.header)}"
                raise self.error(line, f"{problem}; a cell with a line break must be quoted")

    def texts(self, key: str) -> list[str]:
        """A column's cells without their outer white space. Equal ones are one object."""
        cells = self.cells(key)
        if set(map(type, cells)) != {str} or max(map(len, cells)) > MAX_SEGMENT_CHARS:
            for cell, line in zip(cells, self.lines, strict=True):
                self.text(cell, line, key)
        shared: dict[str, str] = {}
        return [shared.setdefault(text, text) for text in map(str.strip, cells)]

    def text(self, cell: Any, line: int, key: str) -> str:
        if not isinstance(cell, str):
            raise self.error(line, f"the {key} must be one text or number, not a {type(cell).__name__}")
        if len(cell) > MAX_SEGMENT_CHARS:
            raise self.error(line, f"the {key} is {TOO_LONG}")
        return cell.strip()

    def numbers(self, key: str, *, required: bool = False) -> list[float]:
        """A column's values, with NaN for those that are missing, unless they are `required`."""
        return read_numbers(
            self.texts(key),
            lambda row, cause: self.error(self.rows[row][0], f"the {key} {cause}"),
            decimal_commas=self.separator == ";",
            required=required,
        )


def column_key(name: str) -> str:
    """One spelling for "Ranking ID", "ranking-id" and "RankingId"."""
    return _NOT_PART_OF_KEY.sub("", name).casefold()


def read_table(path: FilePath, encoding: str, is_header: HeaderTest, expected: str) -> Table:
    """The header is the first line that `is_header` accepts, and it shows the separator. `expected` describes it."""
    name = display_name(path)
    lines = read_lines(path, encoding, max_chars=MAX_RECORD_CHARS)
    first_line = ""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), 1):
        first_line = first_line or line.strip()
        if _JSON_START.match(line):
            return _json_table(name, _json_records(name, chain([line], lines), number), is_header, expected)
        if found := find_header(line, is_header):
            separator, written = found
            header = list(map(column_key, written))
            if "\r" in line.strip():
                raise line_error(name, number, "lines end in a lone CR; save the file with LF or CRLF")
            # MT output is full of stray quotation marks, so in TSV they quote only where the file shows it.
            if separator == "\t" and '"' not in line:
                rows = _tabbed_rows(name, list(lines), number + 1, len(header))
            else:
                rows = _quoted_rows(name, lines, number + 1, separator)
            return Table(name, header, number, separator, list(_fitting(name, rows, header)), written)
    start = f" (it starts with {first_line[:100]!r})" if first_line else ""
    raise InputError(f"{name}: no header in the first {_HEADER_WITHIN_LINES} lines{start}; expected {expected}")


def find_header(line: str, is_header: HeaderTest) -> tuple[str, list[str]] | None:
    """The separator under which a line is a header, and its columns' names."""
    names = line.replace("\r", "\n").partition("\n")[0][: csv.field_size_limit()]
    for separator in _SEPARATORS:
        header = next(csv.reader([names], delimiter=separator, skipinitialspace=True))
        if is_header(list(map(column_key, header))):
            return separator, [name.strip() for name in header]
    return None


def _quoted_rows(name: str, lines: Iterable[str], first_line: int, separator: str) -> list[Row]:
    texts = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    rows, start = [], first_line
    # The limit is the whole process's. Ours is checked on the cells that are used, with a message that names them.
    previous_limit = csv.field_size_limit(MAX_RECORD_CHARS)
    try:
        for cells in reader:
            rows.append((start, cells))
            start = first_line + reader.line_num
    except csv.Error as error:
        raise line_error(name, start, f"not valid CSV ({error}); check its quotation marks") from None
    finally:
        csv.field_size_limit(previous_limit)
    return rows


def _tabbed_rows(name: str, lines: list[str], first_line: int, width: int) -> list[Row]:
    """A row for each line, unless the whole file reads as a spreadsheet's quoting, and is the better for it."""
    plain = [(number, line.split("\t")) for number, line in enumerate(lines, first_line)]
    if not any('"' in line for line in lines):
        return plain
    try:
        quoted = _quoted_rows(name, lines, first_line, "\t")
    except InputError:
        return plain
    if _misfits(quoted, width) < _misfits(plain, width):
        # Two stray marks would make one cell of all the rows between them.
        swallows_rows = any("\n" in cell and cell.count("\t") >= max(width - 2, 1) for cell in _all_cells(quoted))
        return plain if swallows_rows else quoted
    return quoted if len(quoted) == len(plain) and _quoted_for_need(set(_all_cells(plain))) else plain


def _misfits(rows: list[Row], width: int) -> int:
    return sum(len(cells) != width and any(cells) for _, cells in rows)


def _all_cells(rows: list[Row]) -> Iterator[str]:
    return chain.from_iterable(cells for _, cells in rows)


def _quoted_for_need(cells: set[str]) -> bool:
    """Spreadsheets and pandas quote each cell with a quotation mark, and double it. Excel also quotes for a comma."""
    marked = {cell for cell in cells if '"' in cell}
    if not all(cell[0] == '"' == cell[-1] for cell in marked):
        return False
    if any('""' in cell[1:-1] for cell in marked):
        return True
    return len(marked) > 1 and marked == {cell for cell in cells if "," in cell}


def _fitting(name: str, rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    width = len(header)
    for number, cells in rows:
        if len(cells) > width:
            if "".join(cells[width:]).strip():
                problem = f"{len(cells)} cells under a header of {width}; does a cell hold the separator?"
                raise line_error(name, number, problem)
            del cells[width:]
        if any(map(str.strip, cells)) and not _repeats_header(cells, header):
            yield number, cells


def _repeats_header(cells: Sequence[str], header: list[str]) -> bool:
    """As in files joined end to end."""
    return len(cells) == len(header) and all(map(operator.eq, map(column_key, cells), header))


def _json_records(name: str, lines: Iterator[str], first_line: int) -> Iterator[tuple[int, Any]]:
    """JSON Lines, or one list of objects, whose members then count as its lines."""
    for number, line in enumerate(lines, first_line):
        is_list = number == first_line and line.lstrip().startswith("[")
        if not line.strip():
            continue
        try:
            record = _JSON.decode("\n".join([line, *lines]) if is_list else line.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            problem = f"not one JSON object a line ({getattr(error, 'msg', 'nested too deeply')})"
            raise line_error(name, number + getattr(error, "lineno", 1) - 1, problem) from None
        yield from enumerate(record, 1) if is_list else [(number, record)]


def _json_table(name: str, records: Iterable[tuple[int, Any]], is_header: HeaderTest, expected: str) -> Table:
    positions: dict[str, int] = {}
    places_of_keys: dict[tuple[str, ...], list[int]] = {}
    rows: list[Row] = []
    for number, record in records:
        if not isinstance(record, dict):
            raise line_error(name, number, "not a JSON object")
        if not record:
            continue
        if dict in map(type, record.values()):
            record = _flattened(record)
        if (places := places_of_keys.get(tuple(record))) is None:
            keys = list(map(column_key, record))
            if len(set(keys)) < len(keys):
                raise line_error(name, number, "two keys differ only in letter case or spacing")
            if not is_header(keys):
                raise line_error(name, number, f"the keys are {', '.join(record)[:200]}; expected {expected}")
            places = places_of_keys[tuple(record)] = [positions.setdefault(key, len(positions)) for key in keys]
        cells: list[Any] = [""] * len(positions)
        for place, value in zip(places, record.values(), strict=True):
            cells[place] = "" if value is None else value
        rows.append((number, cells))
    if not rows:
        raise InputError(f"{name}: expected {expected}")
    for _, cells in rows:
        cells += [""] * (len(positions) - len(cells))
    return Table(name, list(positions), rows[0][0], "", rows)


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """`{"translation": {"en": ...}}` has the column `translation.en`."""
    flat = {key: value for key, value in record.items() if not isinstance(value, dict)}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update((f"{key}.{inner}", cell) for inner, cell in value.items())
    return flat
