"""Meteor's pipe protocol: one request per line, and exactly one line in reply."""

from __future__ import annotations

import math
import warnings
from typing import IO, TYPE_CHECKING

from labdep_fast.errors import InputError, LabdepError
from labdep_fast.text.marks import join_subwords

if TYPE_CHECKING:
    from labdep_fast.metric import Metric

MAX_REQUEST_BYTES = 4 << 20
_MAX_ERROR_CHARS = 500


def serve(metric: Metric, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer until `requests` ends. A bad request gets a line that starts `Error:`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some clients never drain standard error, and would block us
        while request := requests.readline(MAX_REQUEST_BYTES + 1):
            try:
                reply = answer(metric, _decode(request, requests))
            except LabdepError as error:
                reply = "Error: " + " ".join(str(error)[:_MAX_ERROR_CHARS].split())
            replies.write(f"{reply}\n".encode(errors="replace"))
            replies.flush()


def answer(metric: Metric, request: str) -> str:
    """`SCORE` gives the segment's score (0 to 1) and a count of 1. `EVAL` turns a sum of those into their mean."""
    keyword, *fields = request.split("|||")
    match keyword.strip():
        case "SCORE" if len(fields) >= 2:
            *references, hypothesis = (join_subwords(field.strip()) for field in fields)
            return f"{float(metric.row_scores([hypothesis], [references])[0]) / 100!r} 1"
        case "EVAL" if len(fields) == 1:
            return repr(_mean(fields[0]))
    raise InputError("expected 'SCORE ||| reference ||| ... ||| hypothesis' or 'EVAL ||| statistics'")


def _mean(statistics: str) -> float:
    try:
        # cdec's sum over no segments has no fields.
        total, count = map(float, statistics.split() or ["0", "0"])
    except ValueError:
        total = count = math.nan
    if not (math.isfinite(total) and math.isfinite(count)):
        raise InputError(f"EVAL takes a sum of SCORE replies, which is two numbers; got {statistics.strip()[:80]!r}")
    # Clients add and subtract in single precision, which can land just outside the range.
    return min(1.0, max(0.0, total / count)) if count > 0 else 0.0


def _decode(request: bytes, requests: IO[bytes]) -> str:
    if len(request) > MAX_REQUEST_BYTES:
        while request and not request.endswith(b"\n"):
            request = requests.readline(MAX_REQUEST_BYTES)
        raise InputError(f"the request is longer than the limit of {MAX_REQUEST_BYTES:,} bytes")
    try:
        return request.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise InputError(f"the request is not valid UTF-8 at byte {error.start}") from None
