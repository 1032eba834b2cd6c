"""German, Spanish and French have few judgements, so their segments are shared out by number."""

import numpy as np
from numpy.typing import NDArray

from labdep_fast.learning.judgements import Judgements

TEST_SET = "wmt12-rr"


def kept_for_testing(judged: Judgements) -> NDArray[np.bool_]:
    """Of TEST_SET's rows."""
    return np.array(judged.segments, int) % 5 == 0


def half(judged: Judgements, set_name: str, *, odd: bool) -> Judgements:
    """The odd segments tune a parser's token vectors, and the even ones fit the SVM on top of them."""
    rows = np.array(judged.segments, int) % 2 == odd
    return judged.select(rows & ~kept_for_testing(judged) if set_name == TEST_SET else rows)
