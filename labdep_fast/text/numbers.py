"""A column of numbers, as people and spreadsheets write them."""

import math
import re
from collections.abc import Callable, Sequence

_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_numbers(
    cells: Sequence[str],
    error: Callable[[int, str], Exception],
    *,
    decimal_commas: bool = False,
    required: bool = False,
) -> list[float]:
    """The cells' values, with NaN for those that are missing. `error(index, cause)` is raised for a doubtful one.

    `decimal_commas` says that something else, such as a semicolon between cells, shows what "1,234" means.
    With `required`, a missing value is an error too.
    """
    values: dict[str, float] = {}
    for cell in dict.fromkeys(cells):
        text = cell.replace("−", "-")
        if not required and text.casefold() in _MISSING:
            values[cell] = math.nan
        elif len(text) < 100 and _NUMBER.fullmatch(text) and abs(value := float(text.replace(",", "."))) < 1e100:
            values[cell] = value
        else:
            raise error(cells.index(cell), f"{cell[:40]!r} is not a plain number")
    commas = [cell for cell in values if "," in cell]
    if commas and any("." in cell for cell in values):
        raise error(cells.index(commas[0]), f"{commas[0]!r} has a comma, and others have a point")
    if commas and not decimal_commas and all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
        raise error(cells.index(commas[0]), f"{commas[0]!r} may be thousands or decimals; use a point")
    return [values[cell] for cell in cells]
