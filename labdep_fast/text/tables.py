"""Tables as people save them: TSV, CSV or JSON Lines, read as rows of strings under a header."""

from __future__ import annotations

import csv
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.text.lines import read_lines

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

_CONSTANTS = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
_HEADER_WITHIN_LINES = 50
_MAX_LINE_CHARS = 5_000_000
_SPREADSHEET_QUOTING = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]  # as `column_key` spells them
    header_line: int
    separator: str  # empty for JSON Lines
    rows: Iterator[Row]  # without empty ones; none is longer than the header

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")


def column_key(name: str) -> str:
    """One spelling for "Ranking ID", "ranking-id" and "RankingId"."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def read_table(path: FilePath, encoding: str, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    """The header is the first line that `is_header` accepts, and it shows the separator. `expected` describes it."""
    name = display_name(path)
    lines = enumerate(read_lines(path, encoding, max_chars=_MAX_LINE_CHARS), 1)
    for number, line in islice(lines, _HEADER_WITHIN_LINES):
        if line.lstrip().startswith("{"):
            return _json_table(name, chain([(number, line)], lines), is_header, expected)
        if "\r" in line.strip():
            raise InputError(f"{name}, line {number}: lines end in a lone CR; save the file with LF or CRLF")
        for separator in "\t,;|":
            header = [column_key(cell.strip().strip('"')) for cell in line.split(separator)]
            if not is_header(header):
                continue
            # MT output is full of stray quotation marks, so TSV has quoting only where the header itself is quoted.
            if separator == "\t" and '"' not in line:
                rows = _plain_rows(name, lines)
            else:
                rows = _quoted_rows(name, chain([(number, line)], lines), separator, number)
                header = [column_key(cell) for cell in next(rows)[1]]
            return Table(name, header, number, separator, _fitting(name, rows, len(header)))
    raise InputError(f"{name}: no header in the first {_HEADER_WITHIN_LINES} lines; expected columns for {expected}")


def _plain_rows(name: str, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    """A line is always a row. Spreadsheets and pandas quote cells all the same, which shows only over a whole file."""
    rows = ((number, line.split("\t")) for number, line in lines)
    held: list[Row] = []
    doubled = False
    for row in rows:
        quoted = [cell for cell in row[1] if '"' in cell]
        if not quoted and not held:
            yield row
            continue
        held.append(row)
        if not all(map(_SPREADSHEET_QUOTING.fullmatch, quoted)):
            doubled = False
            break
        doubled = doubled or any('""' in cell[1:-1] for cell in quoted)
    if doubled:
        warnings.warn(f"{name}: cells are quoted as by a spreadsheet, and were unquoted", LabdepWarning, stacklevel=2)
        held = [(n, [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]) for n, cells in held]
    yield from chain(held, rows)


def _quoted_rows(name: str, lines: Iterable[tuple[int, str]], separator: str, first_line: int) -> Iterator[Row]:
    texts = (line.replace("\r", " ") + "\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    start = first_line
    try:
        for cells in reader:
            yield start, cells
            start = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {start}: not valid CSV ({error}); check its quotation marks") from None


def _fitting(name: str, rows: Iterator[Row], width: int) -> Iterator[Row]:
    for number, cells in rows:
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"{name}, line {number}: {len(cells)} cells under a header of {width}; does a cell hold the separator?"
            )
        if any(map(str.strip, cells)):
            yield number, cells[:width]


def _json_table(
    name: str, lines: Iterable[tuple[int, str]], is_header: Callable[[list[str]], bool], expected: str
) -> Table:
    records = []
    keys: dict[str, str] = {}
    for number, line in lines:
        if not line.strip():
            continue
        try:
            # Numbers stay text, so that every format's numbers are read by the same rules.
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=_CONSTANTS.get)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(f"{name}, line {number}: not one JSON object a line ({cause})") from None
        if not isinstance(record, dict):
            raise InputError(f"{name}, line {number}: not a JSON object")
        keys.update({key: column_key(key) for key in record.keys() - keys.keys()})
        cells = {keys[key]: "" if value is None else value for key, value in record.items()}
        if len(cells) < len(record):
            raise InputError(f"{name}, line {number}: two keys differ only in letter case or spacing")
        if cells and not is_header(list(cells)):
            raise InputError(f"{name}, line {number}: expected keys for {expected}")
        records.append((number, cells))
    header = sorted(set(keys.values()))
    if not header:
        raise InputError(f"{name}: expected keys for {expected}")
    rows = ((number, [cells.get(key, "") for key in header]) for number, cells in records if cells)
    return Table(name, header, records[0][0], "", rows)
