"""The first stage: the encoder learns to imitate the teacher's vectors and parses, and to tell languages apart."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from labdep_fast._util.batching import autocast, repeated_batches
from labdep_fast._util.fitting import Schedule, run_steps
from labdep_fast.encoder.layout import OUTPUTS, WIDTH
from labdep_fast.encoder.training.export import Arrays, network_arrays, piece_arrays
from labdep_fast.encoder.training.lessons import Lessons, syntax_losses
from labdep_fast.encoder.training.network import Network, padded_flat
from labdep_fast.encoder.training.trees import Syntax
from labdep_fast.encoder.training.words import CASINGS, OPENING_CAPITAL, SHAPES_A_FORM
from labdep_fast.encoder.vocabulary import SHAPES

LANGUAGE_SHARPNESS = 10.0  # the log-odds that a cosine of 1 with a language's centre is worth

_WEIGHTS = {"vectors": 6.0, "languages": 0.15, "heads": 0.25, "relations": 0.35, "names": 0.5}
_GOLD_REPEATS = 2
_OWN_VECTOR_DROPOUT = 0.2  # keeps the rows of pieces that the text lacks, which are the teacher's alone, usable
_LOWER_CASED, _MIXED = 0.08, 0.2  # shares of sentences
_FRAGMENT_STEPS = 12  # one batch in so many is of fragments, as interface strings are


class Student(nn.Module):
    def __init__(self, priors: Tensor, languages: int, hidden: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.register_buffer("priors", priors, persistent=False)
        self.project = nn.Linear(priors.shape[1], WIDTH, bias=False)
        self.own = nn.Parameter(torch.zeros(len(priors), WIDTH))
        self.shapes = nn.Parameter(torch.zeros(SHAPES, WIDTH))
        self.centres = nn.Parameter(torch.randn(languages, OUTPUTS["language"]) * 0.1)
        self.network = Network(WIDTH, hidden, dilations)
        # Imitation says nothing about costs, so every word leaves it with costs of 1.
        for parameter in self.network.output.parameters():
            dict(zip(OUTPUTS, parameter.data.split(list(OUTPUTS.values())), strict=True))["costs"].zero_()

    def piece_vectors(self, ids: Tensor) -> Tensor:
        ids = ids.to(self.own.device)
        own = nn.functional.embedding(ids, self.own, sparse=True)
        if self.training:
            own = own * (torch.rand(len(ids), 1, device=ids.device) >= _OWN_VECTOR_DROPOUT)
        with autocast(ids.device):
            return self.project(padded_flat(self.priors[ids].float()))[: len(ids)] + own


def imitate(student: Student, lessons: Lessons, schedule: Schedule, checkpoint: Path) -> None:
    words, device = lessons.words, student.own.device
    sentences = np.repeat(np.arange(len(words.lengths)), np.where(lessons.gold, _GOLD_REPEATS, 1) * (words.lengths > 0))
    rng = np.random.default_rng(schedule.seed)
    batches = repeated_batches(words.lengths[sentences], schedule.batch_words, schedule.steps, rng)
    languages = torch.from_numpy(np.repeat(lessons.languages, words.lengths))
    # Every language is equally likely in a user's text, however much of it there is here.
    language_odds = languages.bincount(minlength=len(student.centres)).clamp(min=1).log().to(device)

    def losses_at(step: int) -> dict[str, Tensor]:
        rng = np.random.default_rng([schedule.seed, step])
        if fragments := step % _FRAGMENT_STEPS == _FRAGMENT_STEPS - 1:
            rows = _fragments(len(languages), schedule.batch_words, rng)
            real = whole = torch.ones_like(rows, dtype=torch.bool)
        else:
            own_rows, real = words.rows(sentences[batches[step]])
            rows = _mixed(own_rows, rng)
            whole = real & (rows == own_rows).all(1, keepdim=True)
        shapes = _recased(torch.from_numpy(words.shapes)[rows], fragments, rng).to(device)
        embedded = words.pooled(rows, student.piece_vectors) + nn.functional.embedding(shapes, student.shapes)
        real, whole = real.to(device), whole.to(device)
        outputs = student.network(embedded, real)

        vector = outputs["vector"]
        agreement = (vector * lessons.vectors[rows].to(device)).sum(-1) / (vector.norm(dim=-1) + 1e-6)
        cosines = nn.functional.normalize(outputs["language"], dim=-1) @ nn.functional.normalize(student.centres).T
        odds = (LANGUAGE_SHARPNESS * cosines + language_odds).log_softmax(-1)
        losses = {"vectors": 1 - agreement, "languages": -odds.gather(2, languages[rows].to(device)[..., None])[..., 0]}
        losses = {name: loss * real for name, loss in losses.items()}
        if not fragments:
            wanted = Syntax(*(part[own_rows].to(device) for part in lessons.syntax))
            losses |= {name: loss * whole for name, loss in syntax_losses(outputs, wanted, real).items()}
        return {name: _WEIGHTS[name] * loss.sum() / real.sum() for name, loss in losses.items()}

    run_steps(student, losses_at, schedule, checkpoint, matrices=student.network.matrices(), sparse=[student.own])


def _fragments(words: int, budget: int, rng: np.random.Generator) -> Tensor:
    length = min(words, int(rng.choice([1, 1, 2, 3, 4])))
    return torch.from_numpy(rng.integers(words - length + 1, size=(budget // length // 2 + 1, 1)) + np.arange(length))


def _mixed(rows: Tensor, rng: np.random.Generator) -> Tensor:
    """Some sentences take a few words from their neighbour, so that a word's language is not read off its context."""
    count, length = rows.shape
    starts = rng.integers(length, size=(count, 1))
    ends = starts + rng.integers(1, 5, size=(count, 1)) * (rng.random((count, 1)) < _MIXED)
    return torch.where(
        torch.from_numpy((starts <= np.arange(length)) & (np.arange(length) < ends)), rows.roll(1, 0), rows
    )


def _recased(shapes: Tensor, fragments: bool, rng: np.random.Generator) -> Tensor:
    forms, counts = shapes // SHAPES_A_FORM, shapes % SHAPES_A_FORM
    draws, letters = torch.from_numpy(rng.random((len(shapes), 1))), forms < CASINGS
    forms = torch.where(letters & (draws < _LOWER_CASED), 0, forms)
    if fragments:
        forms[:, :1] = torch.where(letters[:, :1] & (draws > 0.4), OPENING_CAPITAL, forms[:, :1])
    return forms * SHAPES_A_FORM + counts


@torch.no_grad()
def student_arrays(student: Student) -> Arrays:
    student.eval()
    vectors = torch.cat([student.piece_vectors(ids) for ids in torch.arange(len(student.own)).split(4096)])
    others = {"shapes": student.shapes, "centres": nn.functional.normalize(student.centres)}
    arrays = {name: values.detach().cpu().numpy() for name, values in others.items()}
    return arrays | piece_arrays(vectors) | network_arrays(student.network)
