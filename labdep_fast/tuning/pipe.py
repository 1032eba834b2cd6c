"""Meteor's pipe protocol: one request per line, and one flushed reply to each."""

from __future__ import annotations

import math
import warnings
from typing import IO, TYPE_CHECKING

from labdep_fast.errors import InputError, LabdepError
from labdep_fast.metric.rows import is_blank

if TYPE_CHECKING:
    from labdep_fast.metric import Metric

MAX_REQUEST_BYTES = 16 << 20  # room for a few segments at their limit
_MAX_ERROR_CHARS = 500
_LARGEST_SUM = 1e300  # so that a request's worth of them still add up


def serve(metric: Metric, requests: IO[bytes], replies: IO[bytes], *, coco: bool = False) -> None:
    """Answer until `requests` ends. A bad request gets a line that starts `Error:`.

    With `coco`, an `EVAL` of one segment's statistics gets a line for the segment and one for the total.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some clients never drain standard error, and would block us
        while request := requests.readline(MAX_REQUEST_BYTES + 1):
            try:
                reply = answer(metric, _decode(request, requests), coco)
            except LabdepError as error:
                reply = "Error: " + " ".join(str(error)[:_MAX_ERROR_CHARS].split())
            replies.write(f"{reply}\n".encode(errors="replace"))
            replies.flush()


def answer(metric: Metric, request: str, coco: bool = False) -> str:
    """`SCORE` gives the segment's score (0 to 1) and a count of 1. `EVAL` turns a sum of those into their mean.

    coco-caption sends every segment's statistics in one `EVAL`, and reads a line for each and then the total.
    """
    keyword, *fields = map(str.strip, request.split("|||"))
    if keyword == "SCORE" and len(fields) >= 2:
        hypothesis = fields.pop()
        score = metric.row_scores([hypothesis], [fields]).item()
        if score == 100 and is_blank(hypothesis):
            return "0.0 0"  # a row that is blank on every side counts for nothing
        return f"{score / 100!r} 1"
    if keyword == "EVAL" and fields:
        sums = list(map(_statistics, fields))
        if coco or len(sums) > 1:
            sums.append((math.fsum(total for total, _ in sums), math.fsum(count for _, count in sums)))
        # Clients add and subtract in single precision, which can land just outside the range.
        return "\n".join([repr(min(1.0, max(0.0, total / count)) if count > 0 else 0.0) for total, count in sums])
    raise InputError("expected 'SCORE ||| reference ||| ... ||| hypothesis' or 'EVAL ||| statistics'")


def _statistics(field: str) -> tuple[float, float]:
    try:
        # cdec's sum over no segments has no fields.
        total, count = map(float, field.split() or ["0", "0"])
    except ValueError:
        total = count = math.nan
    if not abs(total) + abs(count) < _LARGEST_SUM:
        raise InputError(f"EVAL takes a sum of SCORE replies, which is two numbers; got {field[:80]!r}")
    return total, count


def _decode(request: bytes, requests: IO[bytes]) -> str:
    if len(request) > MAX_REQUEST_BYTES:
        while request and not request.endswith(b"\n"):
            request = requests.readline(MAX_REQUEST_BYTES)
        raise InputError(f"the request is longer than the limit of {MAX_REQUEST_BYTES:,} bytes")
    try:
        return request.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise InputError(f"the request is not valid UTF-8 at byte {error.start}") from None
