from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from labdep_fast.syntax.segment import ParsedSegment

def describe_features() -> dict[str, str]: ...

class GraphBuilder:
    def measure(self, segments: Iterable[ParsedSegment]) -> NDArray[np.float32]: ...
    def evidence(self, parsed: ParsedSegment, column: int) -> set[int]: ...
    def parts(
        self, parsed: ParsedSegment
    ) -> tuple[list[tuple[int, str, list[str]]], list[tuple[int, str, int]], list[tuple[int, int, str]], list[int]]: ...
