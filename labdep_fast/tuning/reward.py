"""The metric as a reward function for TRL's trainers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from labdep_fast.errors import InputError
from labdep_fast.metric.rows import is_blank
from labdep_fast.text.shapes import as_list, is_absent
from labdep_fast.tuning.runaways import find_runaways

if TYPE_CHECKING:
    from labdep_fast.metric import Metric

Completion = str | Sequence[Mapping[str, Any]]


class Reward:
    """Gives each completion its score divided by 100, against the data set's column of references.

    A row of that column is a string or a list of them. A row with no reference gets None, which TRL leaves out.
    `extract` takes the translation out of a longer answer, or gives None where it finds none.
    """

    def __init__(
        self, metric: Metric, *, column: str = "reference", extract: Callable[[str], str | None] | None = None
    ) -> None:
        self._metric, self._column, self._extract = metric, column, extract
        self.__name__ = "labdep"  # what TRL calls the reward in its logs

    def __call__(self, *, completions: Sequence[Completion], **columns: Any) -> list[float | None]:
        if self._column not in columns:
            raise InputError(
                f"the data set has no column {self._column!r}; name one of {sorted(columns)} with Reward(column=...)"
            )
        cells = as_list(columns[self._column], self._column, "a list with a row for each completion")
        texts = as_list(completions, "completions", "a list")
        if len(cells) != len(texts):
            raise InputError(
                f"completions and {self._column!r} must be equally long; got a list of {len(texts)} and a list of "
                f"{len(cells)}"
            )
        texts = [text if isinstance(text, str) else _last_answer(text) for text in texts]
        if self._extract is not None:
            texts = [self._extract(text) or "" for text in texts]
        for row in find_runaways(texts, self._metric.max_chars):
            texts[row] = ""

        # A prompt's completions come together, and the metric checks a list that they share only once.
        references: list[list[Any]] = []
        for row, cell in enumerate(cells):
            repeats = row and type(cell) is type(cells[row - 1]) is str and cell == cells[row - 1]
            references.append(references[-1] if repeats else self._references(cell))
        if all(references):
            return (self._metric.row_scores(texts, references) / 100).tolist()
        rewards = iter(self._metric.row_scores(list(compress(texts, references)), list(filter(None, references))) / 100)
        return [float(next(rewards)) if own else None for own in references]

    def _references(self, cell: Any) -> list[Any]:
        if isinstance(cell, str):
            return [] if is_blank(cell) else [cell]
        if is_absent(cell):
            return []
        if isinstance(cell, Mapping):
            key = next(reversed(list(cell)), "en")
            raise InputError(
                f"a row of {self._column!r} has the keys {list(cell)!r:.80}, and is not a reference; pick one, as in "
                f"dataset.map(lambda row: {{'target': row[{self._column!r}][{key!r}]}}) and Reward(column='target')"
            )
        items = as_list(cell, f"a row of {self._column!r}", "a reference or a list of them")
        return [item for item in items if not (is_blank(item) if isinstance(item, str) else is_absent(item))]


def _last_answer(messages: Sequence[Mapping[str, Any]]) -> str:
    if not isinstance(messages, Sequence) or not all(isinstance(message, Mapping) for message in messages):
        raise InputError(f"a completion must be a string or a list of chat messages, not {messages!r:.80}")
    answers = [message.get("content") for message in messages if message.get("role", "assistant") == "assistant"]
    content = (answers[-1] if answers else None) or ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
