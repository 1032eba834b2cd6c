"""Holds the output that a page shows against what was printed. `...` leaves text out, and white space is free."""

import math
import re

from labdep_fast.model.names import BUNDLED

FIGURE = re.compile(r"(@[0-9a-f]+|[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)")
# A model that an example trains has a hash that follows the last bit of the CPU's BLAS.
STABLE_HASH_OWNER = re.compile(rf"({'|'.join(BUNDLED)}|builtin-\w+)$")


def corrected(shown, printed):
    """`shown` with the printed figures in place of those that differ, or None if its words were not printed."""
    parts, position = [], 0
    for part in shown.split("..."):
        if core := part.strip():
            candidates = list(_places(core, printed, position))
            if not candidates:
                return None
            match = next((each for each in candidates if _agrees(core, each)), None)
            if match is None:
                match = candidates[0]
                part = part.replace(core, _refreshed(core, match))
            position = match.end()
        parts.append(part)
    return "...".join(parts)


def _places(shown, printed, position):
    """Each place with the same words. None starts or ends inside a figure."""
    words = [r"\s+".join(map(re.escape, re.split(r"\s+", text))) for text in FIGURE.split(shown)[::2]]
    pattern = re.compile(r"(?<![\d.@-])" * (not words[0]) + f"(?>{FIGURE.pattern})".join(words))
    while match := pattern.search(printed, position):
        yield match
        position = match.start() + 1


def _agrees(shown, match):
    pieces = FIGURE.split(shown)
    return all(map(_same_figure, pieces[::2], pieces[1::2], match.groups()))


def _same_figure(before, shown, printed):
    """Between CPUs, the last decimal may round the other way, and those past the sixth may differ."""
    if "@" in shown + printed:
        return shown == printed or (shown[0] == printed[0] and not STABLE_HASH_OWNER.search(before))
    decimals = len(shown.partition(".")[2])
    slack = 1.01 * 10.0 ** -min(decimals, 6) if decimals > 1 and "e" not in shown else 0
    return math.isclose(float(shown.replace(",", "")), float(printed.replace(",", "")), rel_tol=0, abs_tol=slack)


def _refreshed(shown, match):
    if match[0].count("\n") == shown.count("\n"):
        return match[0]  # a table keeps its alignment
    figures = iter(match.groups())
    return FIGURE.sub(lambda _: next(figures), shown)
