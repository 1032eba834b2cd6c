"""Files that have lines but not a segment on each. Scored as they are, they would give a plausible wrong number."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from labdep_fast._util.files import FilePath, display_name, has_suffix
from labdep_fast.errors import InputError

_MOST_LINES = 0.9  # the share of lines that makes a layout, so that one odd line neither makes nor hides it
_MAX_HEADER_CHARS = 2_000

_FAIRSEQ_OUTPUT = re.compile(r"[HD]-\d+\t(-?\d|-inf)")
_SUBTITLE_TIMES = re.compile(r"WEBVTT|(\d+:)?\d\d:\d\d[,.]\d{3} +--> +\d")
_NBEST_ROW = re.compile(r"\d+ *\|\|\|.*\|\|\|")
_CONLLU_WORD = re.compile(r"1(-\d+)?(\t[^\t]*){9}$")
_JSON_DOCUMENT = re.compile(r'[\[{]\n["{\[]')
_XML_DOCUMENT = re.compile(r"<(\?xml |xliff |tmx )")
_GETTEXT_ENTRY = re.compile(r'msgstr(\[\d\])? "')
_PYTHON_VALUE = re.compile(r"""(\[?\{'\w+': .*\}\]?|\['.*'\]|b'.*')$""")
_TIMED_LINE = re.compile(r"\[[\d:.,]+ --> [\d:.,]+\]|Dialogue: \d+,\d+:\d\d:")  # Whisper's log; SubStation Alpha
_ROW_NUMBER = re.compile(r"([0-9]{1,9})[,;|](?![0-9])")
_LINES_THAT_SHOW_QUOTING = 10  # fewer may all be quotations
_CSV_CELL = re.compile(r'"(?:[^"]|"")*+"[,;]*')


def tabbed_columns(lines: Sequence[str]) -> int:
    """How many columns tabs cut most of these lines into. Tabs that only indent or trail make none."""
    tabs = [line.count("\t") for line in lines if line.strip()]
    [(usual, count)] = Counter(tabs).most_common(1) or [(0, 0)]
    if not usual or count < _MOST_LINES * len(tabs):
        return 1
    filled = [max(cell.strip() for cell in column) for column in zip(*_cut(lines, usual), strict=True)]
    return usual + 1 if sum(map(bool, filled)) > 1 else 1


def _cut(lines: Sequence[str], tabs: int) -> list[list[str]]:
    return [line.split("\t") for line in lines if line.count("\t") == tabs]


def check_layout(path: FilePath, lines: Sequence[str], *, tabs_expected: bool) -> None:
    """Refuse a file whose first lines show another layout, with the way to score it."""
    filled = [line.strip() for line in lines if line.strip()]
    problem = filled and _other_layout(path, filled)
    if not problem and not tabs_expected and len(filled) > 1 and (columns := tabbed_columns(lines)) > 1:
        problem = (
            f"has {columns} columns separated by tabs. For references give -nr {columns}; for systems, pipe the file "
            "in without -i; for a table with a header give --table; or take one column with `cut -f`"
        )
    if problem:
        raise InputError(f"{display_name(path)} {problem}. If its lines really are the text, give --plain-text")


def _other_layout(path: FilePath, lines: list[str]) -> str | None:
    if len(lines) == 1 and "\r" in lines[0]:
        return "is one line with lone CRs in it, which may be its line ends. Save it with LF or CRLF throughout"
    if any(map(_FAIRSEQ_OUTPUT.match, lines)):
        kind = "D" if any(line.startswith("D-") for line in lines) else "H"
        return f"is fairseq's output. Take its translations, in order, with `grep ^{kind}- | sort -V | cut -f 3`"
    if _mostly(["\0" in line for line in lines]):
        return "is full of NUL characters, as UTF-16 is. Name its encoding, as in --encoding utf-16-le"
    if any(map(_SUBTITLE_TIMES.match, lines[:3])) or sum(bool(_TIMED_LINE.match(line)) for line in lines) > 1:
        return (
            "holds subtitles, such as SRT or WebVTT. Put the text of each cue on one line, without its number and times"
        )
    if _CONLLU_WORD.match(next((line for line in lines if not line.startswith("#")), "")):
        return "is CoNLL-U. Give it as a file named *.conllu"
    if _mostly(list(map(_is_json_record, lines))) or _JSON_DOCUMENT.match("\n".join(lines[:2])):
        return (
            "is JSON Lines or JSON. If it holds both sides, give it as --table; or take one field with `jq -r .FIELD`"
        )
    if _are_json_strings(lines):
        return "has each line in quotation marks, as JSON and CSV write them. Take the text with `jq -r .`"
    if _mostly([bool(_PYTHON_VALUE.match(line)) for line in lines]):
        return "holds printed Python values. Write only the text of each"
    if _mostly([bool(_NBEST_ROW.match(line)) for line in lines]):
        return "is an n-best list. Choose its translations with `labdep tune --rerank` or `labdep mbr --nbest-list`"
    if len(lines) > 1 and _mostly([" ||| " in line for line in lines]):
        return "has fields between |||. Take one with `awk -F ' [|][|][|] ' '{print $2}'`"
    if _XML_DOCUMENT.match(lines[0]) or sum(bool(_GETTEXT_ENTRY.match(line)) for line in lines) > 1:
        return "is an XML or gettext document. Export its translations, one a line, or as a table for --table"
    if (
        _is_table_header(lines[0])
        or _are_numbered(lines)
        or (has_suffix(path, ".csv") and any(map(_CSV_CELL.fullmatch, lines)))
    ):
        return "is a table (TSV or CSV). Give it as --table, with columns for the reference and the hypothesis"
    return None


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) >= _MOST_LINES * len(flags)


def _is_json_record(line: str) -> bool:
    return line.startswith(("{", "[")) and '"' in line and _is_json(line)


def _are_json_strings(lines: list[str]) -> bool:
    if len(lines) < _LINES_THAT_SHOW_QUOTING and not any("\\" in line for line in lines):
        return False
    return _mostly([line.startswith('"') and _is_json(line) for line in lines])


def _are_numbered(lines: list[str]) -> bool:
    """As pandas writes a column, with its index. The first line may be a header."""
    numbers = [int(match[1]) if (match := _ROW_NUMBER.match(line)) else -2 for line in lines[1:]]
    return len(numbers) > 1 and _mostly([later == earlier + 1 for earlier, later in pairwise(numbers)])


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _is_table_header(line: str) -> bool:
    if len(line) > _MAX_HEADER_CHARS or not re.search("ref|hyp|src|source|transl", line, re.IGNORECASE):
        return False
    from labdep_fast.text.columns import SPELLINGS
    from labdep_fast.text.tables import find_header

    known = {name for names in SPELLINGS.values() for name in names} | {"id"}
    return find_header(line, lambda keys: len(known.intersection(keys)) > 1) is not None
