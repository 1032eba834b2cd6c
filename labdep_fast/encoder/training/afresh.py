"""The stages of a new encoder: its teacher is tuned, it imitates the teacher, and it learns from judgements."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from labdep_fast._util.fitting import Schedule
from labdep_fast.encoder.layout import WIDTH
from labdep_fast.encoder.stored import EncoderFile
from labdep_fast.encoder.training.drawing import short_lines
from labdep_fast.encoder.training.export import Arrays, network_arrays, piece_arrays
from labdep_fast.encoder.training.groups import JudgedSet
from labdep_fast.encoder.training.imitation import Student, imitate, student_arrays
from labdep_fast.encoder.training.judges import TeacherJudge, Tuner
from labdep_fast.encoder.training.lessons import prepare_lessons, sampled_states
from labdep_fast.encoder.training.network import output_rows
from labdep_fast.encoder.training.pieces import Pieces, build_pieces
from labdep_fast.encoder.training.preferences import tune, tune_teacher
from labdep_fast.encoder.training.teacher import Teacher
from labdep_fast.encoder.vocabulary import Vocabulary
from labdep_fast.syntax.training.treebank import Tree

log = logging.getLogger(__name__)

HIDDEN, DILATIONS = 64, (1, 2, 4)

_DROPOUT = 0.03
_SAMPLE_LINES = 8  # of each language
# The teacher judges every set alike, so the large sets of noisy judgements are worth more than they are without it.
_SIZE_POWER = 0.5


@dataclass(frozen=True)
class Course:
    """What a new encoder learns from. The mappings go by language."""

    sets: Sequence[JudgedSet]
    texts: Mapping[str, Sequence[str]]
    plain: Sequence[Sequence[str]]  # some lines of each text
    treebanks: Mapping[str, Sequence[Tree]]
    languages: Sequence[str]  # those that the encoder is to name
    first_weights: NDArray[np.float64]
    seed: int


def tuned_teacher(teacher: Teacher, course: Course, words: int, checkpoint: Path) -> tuple[TeacherJudge, Pieces]:
    pieces = build_pieces(teacher)
    vocabulary = Vocabulary(**pieces.tables)
    teacher.centre([states.meaning for states in sampled_states(course.plain, vocabulary, teacher)])
    judge = TeacherJudge(teacher, vocabulary, course.first_weights, len(course.sets))
    if words:
        log.info("the teacher learns from judgements on the %s", teacher.device.type.upper())
        schedule = Schedule(words, max(2048, words // 1500), rate=2e-3, weight_decay=0.0, seed=course.seed)
        tune_teacher(judge, course.sets, course.plain, schedule, checkpoint)
    return judge, pieces


def imitated(judge: TeacherJudge, pieces: Pieces, course: Course, words: int, folder: Path) -> EncoderFile:
    teacher, codes = judge.teacher, [*course.languages, *sorted(course.texts.keys() - course.languages)]
    texts = [(codes.index(code), lines) for code, lines in course.texts.items()]
    treebanks = [(codes.index(code), trees) for code, trees in course.treebanks.items()]
    torch.manual_seed(course.seed)
    lessons = prepare_lessons(texts, treebanks, judge.reader.vocabulary, teacher, folder)
    log.info("imitating the teacher on text")
    torch.manual_seed(course.seed)
    student = Student(pieces.priors(teacher, 2 * WIDTH), len(codes), HIDDEN, DILATIONS).to(teacher.device)
    schedule = Schedule(words, max(4096, words // 10_000), rate=6e-3, weight_decay=0.02, seed=course.seed)
    imitate(student, lessons, schedule, folder / "student.pt")
    settings = {"languages": list(course.languages), "dilations": DILATIONS}
    return EncoderFile({"encoder": settings}, student_arrays(student, len(course.languages)) | pieces.tables)


def with_usual_costs(stored: EncoderFile, course: Course) -> EncoderFile:
    """Each cost comes to be about 1 in a usual word, and keeps its ratios between words.

    Only the ratio of a cost to the reference's length counts, so a teacher's drift far from 1, and not all together.
    """
    tuner = Tuner(stored, course.first_weights, 1).requires_grad_(False).eval()
    lines = short_lines(tuner.reader.vocabulary, course.plain)
    texts, _ = tuner.reader([line for own in lines for line in own[:: 1 + len(own) // _SAMPLE_LINES]])
    usual = tuner(texts)["costs"][texts.real].mean(0)
    slopes, output = 2 / (usual * usual + 4).sqrt(), tuner.network.output  # those of the logarithm of `costs`
    output_rows(output.weight, "costs").mul_(slopes[:, None])
    output_rows(output.bias, "costs").sub_(usual).mul_(slopes)
    return _updated(stored, tuner, {})


def tuned_alone(stored: EncoderFile, course: Course, words: int, checkpoint: Path, device: torch.device) -> EncoderFile:
    log.info("learning from judgements on the %s", device.type.upper())
    tuner = Tuner(stored, np.array(stored.header["weights"]), len(course.sets)).to(device)
    schedule = Schedule(words, batch_words=3072, rate=2e-3, weight_decay=0.0, seed=course.seed)
    tune(tuner, course.sets, course.plain, schedule, checkpoint)
    return _updated(stored, tuner, {})


def distilled(judge: TeacherJudge, stored: EncoderFile, course: Course, words: int, checkpoint: Path) -> EncoderFile:
    log.info("imitating the teacher on judged translations")
    sizes = [sum(len(group.hypotheses) for group in groups) for groups, _ in course.sets]
    sets = [
        JudgedSet(groups, share * size**_SIZE_POWER) for (groups, share), size in zip(course.sets, sizes, strict=True)
    ]
    tuner = Tuner(stored, np.array(stored.header["weights"]), len(sets), _DROPOUT).to(judge.device)
    tuner.habits.data.copy_(judge.habits)
    schedule = Schedule(words, max(3072, words // 3000), rate=2e-3, weight_decay=0.0, seed=course.seed)
    tune(tuner, sets, course.plain, schedule, checkpoint, judge)
    return _updated(stored, tuner, piece_arrays(tuner.pieces))


def _updated(stored: EncoderFile, tuner: Tuner, pieces: Arrays) -> EncoderFile:
    """The header gets the `weights` of the features."""
    arrays = stored.arrays | pieces | network_arrays(tuner.network)
    return EncoderFile(stored.header | {"weights": tuner.plain_weights().tolist()}, arrays)
