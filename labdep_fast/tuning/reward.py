"""The metric as a reward function for TRL's trainers."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS

if TYPE_CHECKING:
    from labdep_fast.metric import Metric

Completion = str | Sequence[Mapping[str, Any]]


class Reward:
    """Gives each completion its score divided by 100, against the data set's column of references.

    A row of that column is a string or a list of them. `extract` takes the translation out of a longer answer.
    """

    def __init__(
        self, metric: Metric, *, column: str = "reference", extract: Callable[[str], str] | None = None
    ) -> None:
        self._metric, self._column, self._extract = metric, column, extract
        self.__name__ = "labdep"  # what TRL calls the reward in its logs

    def __call__(self, *, completions: Sequence[Completion], **columns: Any) -> list[float]:
        if self._column not in columns:
            raise InputError(
                f"the data set has no column {self._column!r}; name one of {sorted(columns)} with Reward(column=...)"
            )
        rows = columns[self._column]
        if isinstance(completions, str) or isinstance(rows, str) or len(rows) != len(completions):
            raise InputError(
                f"completions and {self._column!r} must be equally long lists; got a "
                f"{type(completions).__name__} of {len(completions)} and a {type(rows).__name__} of {len(rows)}"
            )
        references = [[row] if row is None or isinstance(row, str) else list(row) for row in rows]
        texts = [self._translation(completion) for completion in completions]
        return (self._metric.row_scores(texts, references) / 100).tolist()

    def _translation(self, completion: Completion) -> str:
        text = completion if isinstance(completion, str) else _last_answer(completion)
        if self._extract is not None:
            text = self._extract(text)
        if len(text) > MAX_SEGMENT_CHARS:
            # One runaway sample must not end days of training.
            message = f"a completion of over {MAX_SEGMENT_CHARS:,} characters was scored as empty"
            warnings.warn(message, LabdepWarning, stacklevel=2)
            return ""
        return text


def _last_answer(messages: Sequence[Mapping[str, Any]]) -> str:
    if not isinstance(messages, Sequence) or not all(isinstance(message, Mapping) for message in messages):
        raise InputError(f"a completion must be a string or a list of chat messages, not {messages!r:.80}")
    answers = [message.get("content") for message in messages if message.get("role", "assistant") == "assistant"]
    content = (answers[-1] if answers else None) or ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
