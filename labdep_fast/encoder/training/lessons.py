"""What the encoder should say about each word of its training text: the teacher's outputs, a parse and a language."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.batching import autocast, length_batches, repeated_batches
from labdep_fast._util.feeding import fed
from labdep_fast._util.fitting import Schedule, run_steps
from labdep_fast._util.pretrained import cached_states
from labdep_fast.encoder.training.network import Network, Outputs, costs, head_scores, padded_flat
from labdep_fast.encoder.training.teacher import States, Teacher
from labdep_fast.encoder.training.trees import Syntax, gold_syntax, written
from labdep_fast.encoder.training.words import Reader, Texts, WordTable
from labdep_fast.encoder.vocabulary import SHAPES, SplitTexts, Vocabulary
from labdep_fast.syntax.training.treebank import Tree

log = logging.getLogger(__name__)

_PARSER_WIDTH = 192
_PARSER_PASSES = 4
_PARSER_BATCH_WORDS = 3072
_SAMPLE_LINES = 48  # of each language
_BYTES_A_PIECE = 4


@dataclass(frozen=True)
class Lessons:
    words: WordTable
    languages: NDArray[np.int64]  # per sentence
    gold: NDArray[np.bool_]  # per sentence: whether its parse is a treebank's
    vectors: Tensor  # per word, of length 1
    log_costs: Tensor
    syntax: Syntax


def syntax_losses(outputs: Outputs, wanted: Syntax, real: Tensor) -> dict[str, Tensor]:
    """For each word. `wanted` is padded as `outputs` are."""
    heads = head_scores(outputs, real).log_softmax(-1).gather(2, wanted.heads.long()[..., None])[..., 0]
    names = outputs["name"][..., 0]
    return {
        "heads": -heads * wanted.head_weights,
        "relations": -(outputs["relation"].log_softmax(-1) * wanted.relations).sum(-1),
        "names": nn.functional.binary_cross_entropy_with_logits(names, wanted.names.float(), reduction="none"),
    }


class _TeacherParser(nn.Module):
    """A parser that reads the teacher's states. They are alike in all languages, so it needs no treebank of each."""

    def __init__(self, states: Tensor, words: WordTable, gold: Syntax, checkpoint: Path) -> None:
        super().__init__()
        self.project = nn.Linear(states.shape[1], _PARSER_WIDTH)
        self.shapes = nn.Embedding(SHAPES, _PARSER_WIDTH, _weight=torch.zeros(SHAPES, _PARSER_WIDTH))
        self.network = Network(_PARSER_WIDTH, _PARSER_WIDTH, (1, 2, 4, 1))
        self.to(device := states.device)
        schedule = Schedule(_PARSER_PASSES * len(states), _PARSER_BATCH_WORDS, rate=4e-3, weight_decay=0.1, seed=1)
        rng, shapes = np.random.default_rng(schedule.seed), torch.from_numpy(words.shapes).to(device)
        batches = repeated_batches(words.lengths, schedule.batch_words, schedule.steps, rng)

        def losses_at(step: int) -> dict[str, Tensor]:
            rows, real = (part.to(device) for part in words.rows(batches[step]))
            losses = syntax_losses(self(states[rows], shapes[rows], real), Syntax(*(part[rows] for part in gold)), real)
            return {name: (loss * real).sum() / real.sum() for name, loss in losses.items()}

        run_steps(self, losses_at, schedule, checkpoint, matrices=self.network.matrices())

    def forward(self, states: Tensor, shapes: Tensor, real: Tensor) -> Outputs:
        with autocast(real.device):
            projected = self.project(padded_flat(states.flatten(0, 1).float()))[: real.numel()]
        return self.network(projected.view(*real.shape, -1) + self.shapes(shapes), real)

    def parse(self, states: Tensor, texts: Texts) -> Syntax:
        outputs = self(states, texts.shapes, texts.real)
        shares, heads = head_scores(outputs, texts.real).softmax(-1).max(-1)
        relations, names = outputs["relation"].softmax(-1), outputs["name"][..., 0].sigmoid()
        return Syntax(heads.short(), shares.half(), relations.half(), names.half())


class _Text:
    """Lines of one language, in order of length, as the teacher reads them."""

    def __init__(self, lines: Sequence[str], vocabulary: Vocabulary, teacher: Teacher) -> None:
        sizes = np.array([len(line.encode()) // _BYTES_A_PIECE + 2 for line in lines])
        batches = length_batches(sizes, teacher.batch_pieces)
        self.order = np.concatenate(batches).tolist()
        self.batches = [[lines[index] for index in batch] for batch in batches]
        self._vocabulary = vocabulary

    def split(self) -> SplitTexts:
        return SplitTexts(self._vocabulary, [line for batch in self.batches for line in batch])


def _read(batches: Sequence[Sequence[str]], vocabulary: Vocabulary, teacher: Teacher) -> Iterator[tuple[Texts, States]]:
    reader = Reader(vocabulary, teacher.tokens)
    for texts in fed(lambda lines: reader(lines)[0], batches, teacher.device):
        assert texts.tokens is not None
        yield texts, teacher.states(texts.tokens)


def sampled_states(texts: Sequence[Sequence[str]], vocabulary: Vocabulary, teacher: Teacher) -> list[States]:
    """For each text, the states of the words of some of its lines."""
    samples = [_Text(lines[:: 1 + len(lines) // _SAMPLE_LINES], vocabulary, teacher).batches for lines in texts]
    read = _read([batch for sample in samples for batch in sample], vocabulary, teacher)
    words = ([part[texts.real] for part in states] for texts, states in read)
    return [States(*map(torch.cat, zip(*(next(words) for _ in sample), strict=True))) for sample in samples]


def prepare_lessons(
    texts: Sequence[tuple[int, Sequence[str]]],
    treebanks: Sequence[tuple[int, Sequence[Tree]]],
    vocabulary: Vocabulary,
    teacher: Teacher,
    folder: Path,
) -> Lessons:
    """Each text and treebank comes with the number of its language. What is done is kept in `folder`."""
    folder.mkdir(exist_ok=True)
    sources = [*((language, [written(tree)[0] for tree in trees]) for language, trees in treebanks), *texts]
    parts = [_Text(lines, vocabulary, teacher) for _, lines in sources]
    splits = [part.split() for part in parts[: len(treebanks)]]
    golds = [
        Syntax(*(column.to(teacher.device) for column in gold_syntax([trees[index] for index in part.order], split)))
        for (_, trees), part, split in zip(treebanks, parts, splits, strict=False)
    ]
    # Standardising takes the language out of the states that the parser reads.
    norms = [torch.std_mean(each.syntax, 0) for each in sampled_states([s[1] for s in sources], vocabulary, teacher)]
    paths = [folder / f"{number}.pt" for number in range(len(parts))]
    wanted = [batch for part, path in zip(parts, paths, strict=True) if not path.exists() for batch in part.batches]
    read = _read(wanted, vocabulary, teacher)

    def taught(number: int, parser: _TeacherParser | None) -> list[Tensor]:
        """Vectors and costs, then the parser's answers or else its inputs."""
        found, (spread, mean) = [], norms[number]
        for _ in parts[number].batches:
            batch, states = next(read)
            outputs = teacher.outputs_of(states.meaning)
            standard = ((states.syntax - mean) / (spread + 1e-3)).bfloat16()
            own = nn.functional.normalize(outputs["vector"], dim=-1).bfloat16(), costs(outputs).log().half()
            found.append(
                [part[batch.real] for part in (*own, *(parser.parse(standard, batch) if parser else [standard]))]
            )
        return [torch.cat(column).cpu() for column in zip(*found, strict=True)]

    def kept(number: int, parser: _TeacherParser | None = None) -> list[Tensor]:
        return [part.to(teacher.device) for part in cached_states(paths[number], partial(taught, number, parser))]

    log.info("training a parser on the teacher's states")
    parsed = [kept(number) for number in range(len(treebanks))]
    inputs = torch.cat([columns.pop() for columns in parsed])
    parser = _TeacherParser(inputs, WordTable.of(splits), Syntax.joined(golds), folder / "parser.pt")
    log.info("reading the text with the teacher")
    tables = [[*columns, *gold] for columns, gold in zip(parsed, golds, strict=True)]
    words = [WordTable.of(splits)]
    for number in range(len(treebanks), len(parts)):
        tables.append(kept(number, parser))
        words.append(WordTable.of([parts[number].split()]))
    vectors, log_costs, *syntax = map(torch.cat, zip(*tables, strict=True))
    counts = [len(lines) for _, lines in sources]
    languages = np.repeat([language for language, _ in sources], counts)
    gold = np.repeat(np.arange(len(sources)) < len(treebanks), counts)
    return Lessons(WordTable.of(words), languages, gold, vectors, log_costs, Syntax(*syntax))
