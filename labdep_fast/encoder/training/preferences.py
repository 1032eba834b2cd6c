"""Learning from judgements what each word costs, and which likenesses matter. The teacher and the encoder both do."""

from __future__ import annotations

import copy
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from labdep_fast._util.feeding import Feed
from labdep_fast._util.fitting import Schedule, run_steps
from labdep_fast.encoder.training.drawing import Judged, Plain, draw_groups, judged_batch, plain_batch, short_lines
from labdep_fast.encoder.training.faults import Compared, compare
from labdep_fast.encoder.training.groups import JudgedSet
from labdep_fast.encoder.training.judges import Judge, TeacherJudge, Tuner
from labdep_fast.encoder.training.network import Outputs, costs, head_scores, output_rows

UNRELATED_LOSS = 1.0  # what unrelated text is trained to lose, in every language
NEIGHBOUR_SHARE = 0.2  # as in csrc/faults/errors.cpp

_LEVEL_SLOPE = 0.1  # of the loss, for a standard deviation of people's scores
_PLAIN_SHARE, _TEACHER_PLAIN_SHARE = 0.25, 0.12  # words of plain text for each judged word
_TEACHER_SHARPNESS = 3.0
_LEVELLING_WORDS, _LEVELLING_RATE = 1500, 4e-3

_COMMON = {"ranks": 1.0, "damage": 0.08, "levels": 0.02, "spans": 0.3, "scale": 0.03, "vectors": 0.2}
_ALONE = _COMMON | {"copies": 0.08, "classes": 0.2}
_TAUGHT = _ALONE | {"ranks": 0.4, "vectors": 0.3, "costs": 0.05, "verdicts": 1.0, "faults": 0.7, "states": 0.3}

Losses = dict[str, Tensor]


def tune_teacher(
    judge: TeacherJudge, sets: Sequence[JudgedSet], plain: Sequence[Sequence[str]], schedule: Schedule, checkpoint: Path
) -> None:
    """`plain` holds lines of each language, on which the vectors are kept near what they were."""
    before = copy.deepcopy(judge.teacher)
    pretrained = judge.teacher.thaw()

    def losses_of(judged: Judged, lines: Plain) -> Losses:
        now, compared = judge(lines.texts), compare(judge(judged.texts), judged.texts, judged.pairs)
        drift = _mean(_drift(now, before(lines.texts), "vector"), lines.texts.real)
        return _judged_losses(judge, judged, compared) | {"vectors": drift, "scale": _scale_loss(judge, lines, now)}

    losses_at = _weighted(losses_of, _COMMON, judge, sets, plain, _TEACHER_PLAIN_SHARE, schedule)
    run_steps(judge, losses_at, schedule, checkpoint, pretrained=pretrained)
    judge.requires_grad_(False).teacher.freeze()


def tune(
    tuner: Tuner,
    sets: Sequence[JudgedSet],
    plain: Sequence[Sequence[str]],
    schedule: Schedule,
    checkpoint: Path,
    teacher: TeacherJudge | None = None,
) -> None:
    """On `plain` the encoder is kept near what it was, or near the `teacher`, which also judges every translation."""
    before = copy.deepcopy(tuner, {id(tuner.reader): tuner.reader}).requires_grad_(False).eval()

    def losses_of(judged: Judged, lines: Plain) -> Losses:
        outputs, now, then = tuner(judged.texts), tuner(lines.texts, dropout=False), before(lines.texts)
        compared, real = compare(outputs, judged.texts, judged.pairs), lines.texts.real
        losses = _judged_losses(tuner, judged, compared)
        losses |= {"classes": _mean(_class_drift(now, then, real), real), "scale": _scale_loss(tuner, lines, now)}
        if teacher is not None:
            then = teacher(lines.texts)
            losses |= _taught_losses(tuner, teacher, judged, outputs, compared)
            losses["costs"] = _mean((costs(now) / costs(then)).log().square().mean(-1), real)
        return losses | {"vectors": _mean(_drift(now, then, "vector"), real)}

    losses_at = _weighted(
        losses_of, _TAUGHT if teacher else _ALONE, teacher or tuner, sets, plain, _PLAIN_SHARE, schedule
    )
    # Without a teacher the pieces stay as they are, so that words and languages without judgements keep their places.
    sparse = [tuner.thaw_pieces()] if teacher else []
    run_steps(tuner, losses_at, schedule, checkpoint, matrices=tuner.network.matrices(), sparse=sparse)


def _weighted(
    losses_of: Callable[[Judged, Plain], Losses],
    weights: Mapping[str, float],
    reading: Judge,
    sets: Sequence[JudgedSet],
    plain: Sequence[Sequence[str]],
    plain_share: float,
    schedule: Schedule,
) -> Callable[[int], Losses]:
    """The losses at each step, on batches that `reading` can read."""
    reader = reading.reader
    members, lines = draw_groups(reader.vocabulary, sets, schedule), short_lines(reader.vocabulary, plain)

    def prepare(step: int) -> tuple[Judged, Plain]:
        rng = random.Random(schedule.seed << 32 | step)
        judged = judged_batch(reader, sets, members[step], rng)
        return judged, plain_batch(reader, lines, plain_share * schedule.batch_words, rng)

    feed = Feed(prepare, schedule.steps, reading.device)

    def losses_at(step: int) -> Losses:
        torch.manual_seed((schedule.seed << 32 | step) % 2**64)  # so that a resumed run drops what a whole one would
        return {name: weights[name] * loss for name, loss in losses_of(*feed(step)).items() if name in weights}

    return losses_at


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _steep(judge: Judge, batch: Judged, compared: Compared) -> Tensor:
    """Each pair's loss as people feel it: one fault moves a long sentence's rate less, and their preference as much."""
    words = batch.texts.real.sum(1)[batch.pairs.references]
    return compared.rates(fixed_mass=True) @ judge.weights * words.sqrt() * 2


def _judged_losses(judge: Judge, batch: Judged, compared: Compared) -> Losses:
    steep, (first, second) = _steep(judge, batch, compared), batch.rivals
    sharpness, usual, readiness = 10 * judge.habits[:, batch.sets]
    odds = (steep[second] - steep[first]) * sharpness[first].exp()
    votes, weights, _ = batch.votes
    surprises = nn.functional.binary_cross_entropy_with_logits(odds, (1 + votes) / 2, reduction="none")
    levels = (0.4 + usual / 10 - compared.rates() @ judge.weights) / _LEVEL_SLOPE
    gaps = nn.functional.huber_loss(levels, batch.levels.nan_to_num(), reduction="none")
    sound, spoilt = steep[batch.damaged]
    copied = compared.rates(fixed_mass=True)[batch.copied_sources] @ judge.weights
    tried = max(1, len(sound) + len(copied))
    return {
        "ranks": _mean(surprises, weights),
        "levels": _mean(gaps, ~batch.levels.isnan()),
        "damage": nn.functional.softplus(2 * (sound - spoilt)).sum() / tried,
        "copies": 10 * (1.1 * UNRELATED_LOSS - copied).relu().square().sum() / tried,
        "spans": _span_loss(batch, compared.blame(judge.weights), readiness),
    }


def _span_loss(batch: Judged, blame: Tensor, readiness: Tensor) -> Tensor:
    pairs = batch.marked_pairs
    real = batch.texts.real[batch.pairs.hypotheses[pairs]]
    padded = nn.functional.pad(blame[pairs] * real, (1, 1))
    smoothed = (1 - 2 * NEIGHBOUR_SHARE) * padded[:, 1:-1] + NEIGHBOUR_SHARE * (padded[:, :-2] + padded[:, 2:])
    # The floor stands for errors that no reference can show.
    hazard = 0.02 + smoothed * (readiness[pairs, None] - 1.5).exp()
    surprises = hazard * (1 - batch.marks) - batch.marks * torch.log(-torch.expm1(-hazard))
    return (surprises * real).sum() / batch.texts.real.sum()


def _taught_losses(tuner: Tuner, teacher: TeacherJudge, batch: Judged, outputs: Outputs, compared: Compared) -> Losses:
    """How far the encoder is from the teacher in each contest, in each word's faults, and in each word's vector."""
    wanted = teacher(batch.texts)
    taught, (first, second) = compare(wanted, batch.texts, batch.pairs), batch.rivals
    own, right = (_TEACHER_SHARPNESS * _steep(*side) for side in ((tuner, batch, compared), (teacher, batch, taught)))
    odds, chances = (own[second] - own[first]) * tuner.boldness, (right[second] - right[first]).sigmoid()
    surprises = nn.functional.binary_cross_entropy_with_logits(odds, chances, reduction="none")

    real = batch.texts.real[torch.stack([batch.pairs.hypotheses, batch.pairs.references])]
    words = real[1].sum(1, keepdim=True)
    faults = compared.word_losses(tuner.weights) * words, taught.word_losses(teacher.weights) * words
    real = real.index_fill(1, batch.copied_sources, False)  # the teacher cannot tell languages apart
    return {
        "verdicts": _mean(surprises, batch.votes[2]),
        "faults": _mean(nn.functional.huber_loss(*faults, reduction="none", delta=0.5), real),
        "states": _mean(_drift(outputs, wanted, "vector"), batch.texts.real),
    }


def _drift(now: Outputs, then: Outputs, name: str) -> Tensor:
    return 1 - nn.functional.cosine_similarity(now[name], then[name], dim=-1)


def _class_drift(now: Outputs, then: Outputs, real: Tensor) -> Tensor:
    def divergence(found: Tensor, wanted: Tensor) -> Tensor:
        return (wanted.softmax(-1) * (wanted.log_softmax(-1) - found.log_softmax(-1))).sum(-1)

    syntax = divergence(head_scores(now, real), head_scores(then, real)) + divergence(now["relation"], then["relation"])
    return syntax + 3 * _drift(now, then, "language") + 0.05 * (now["name"] - then["name"])[..., 0].square()


def _scale_loss(judge: Judge, lines: Plain, outputs: Outputs) -> Tensor:
    errors = (compare(outputs, *lines).rates() @ judge.weights / UNRELATED_LOSS).clamp(min=0.1).log()
    return nn.functional.huber_loss(errors, torch.zeros_like(errors))


def level_languages(tuner: Tuner, plain: Sequence[Sequence[str]], steps: int, seed: int) -> None:
    """Unrelated text comes to lose alike in every language, as it does not where only some have judgements.

    Only a word's share of its reference's length is trained, which hardly reorders a sentence's translations.
    """
    reader = tuner.reader
    lines, output = short_lines(reader.vocabulary, plain), tuner.network.output
    tuner.requires_grad_(False).eval()
    optimizer = torch.optim.Adam(output.requires_grad_().parameters())
    others = torch.ones(output.out_features, dtype=torch.bool, device=tuner.device)
    output_rows(others, "costs")[-1] = False

    def prepare(step: int) -> Plain:
        return plain_batch(reader, lines, _LEVELLING_WORDS, random.Random(seed << 32 | step))

    feed = Feed(prepare, steps, tuner.device)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = _LEVELLING_RATE * (1 - step / steps)
        batch = feed(step)
        optimizer.zero_grad()
        _scale_loss(tuner, batch, tuner(batch.texts)).backward()
        for parameter in output.parameters():
            assert parameter.grad is not None
            parameter.grad[others] = 0
        optimizer.step()
