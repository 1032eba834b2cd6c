"""From judgements, and an earlier model or a teacher with text and treebanks, to a model with an encoder."""

from __future__ import annotations

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from labdep_fast._util.files import FilePath
from labdep_fast._util.fitting import Schedule
from labdep_fast._version import __version__
from labdep_fast.encoder.layout import FEATURES
from labdep_fast.encoder.stored import EncoderFile, aligned_copy
from labdep_fast.encoder.training.export import network_arrays
from labdep_fast.encoder.training.groups import JudgedSet
from labdep_fast.encoder.training.judges import TeacherJudge, Tuner
from labdep_fast.encoder.training.preferences import level_languages, tune
from labdep_fast.errors import InputError
from labdep_fast.metric.rows import line_of
from labdep_fast.model.functions import LinearFunction
from labdep_fast.model.model import Model, load_model
from labdep_fast.syntax.reading import stream_segments
from labdep_fast.syntax.training.treebank import Tree, read_trees
from labdep_fast.text.cleaning import clean
from labdep_fast.training import finishing
from labdep_fast.training.judged import read_groups, require_columns

log = logging.getLogger(__name__)

MARKING = finishing.Marking(errors=0.55, major=0.1)  # of the training sets, which hold many poor outputs

_LATE_SETTINGS = ("verdict_words", "words", "lexicon")  # these can change without a new imitation
_MOST_LANGUAGES = 64
_LEVELLING_STEPS = 500
_PLAIN_LINES = 6000  # of each language, to hold the encoder in place while it is tuned
_PASSES, _MOST_WORDS = 3, 30_000_000  # over the judgements, unless the recipe says how many words


@dataclass(frozen=True)
class EncoderRecipe:
    """The options of `labdep train-encoder`. Text and treebanks are named for their language, as in `de.txt`."""

    judgements: Sequence[FilePath]
    init: FilePath | None = None
    targets: Sequence[str] = ()
    metrics: Sequence[str] = ()
    lower_is_better: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)  # by the path of a judgement file
    teacher: str | None = None
    revision: str | None = None
    text: Sequence[FilePath] = ()
    other_text: Sequence[FilePath] = ()  # in languages that the lexicon lacks
    treebanks: Sequence[tuple[str, FilePath]] = ()  # each with its language
    lexicon: FilePath | None = None
    teacher_words: int = 0
    imitation_words: int = 100_000_000
    verdict_words: int = 0
    words: int | None = None
    seed: int = 1
    encoding: str = "utf-8"


def train_encoder(recipe: EncoderRecipe, work: Path, device: str | None = None) -> Model:
    """`work` keeps the teacher's states and checkpoints, so that the same call goes on where it stopped.

    Without a `device`, it takes a GPU where there is one.
    """
    if (recipe.init is None) != bool(recipe.teacher) or bool(recipe.teacher) != bool(recipe.treebanks and recipe.text):
        raise InputError("start from --init MODEL, or else from a --teacher with --text and --treebank")
    if unknown := recipe.weights.keys() - map(str, recipe.judgements):
        raise InputError(f"--weight names {min(unknown)}, which is not among the judgement files")
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch finds no GPU")
    place = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    work.mkdir(parents=True, exist_ok=True)
    record = _record(recipe)
    require_columns(recipe.judgements, recipe.metrics, recipe.encoding)
    sets = [_judged_set(recipe, path) for path in recipe.judgements]
    named = _texts(recipe.text, recipe.encoding)
    texts = _texts(recipe.other_text, recipe.encoding) | named
    plain = [lines[:: 1 + len(lines) // _PLAIN_LINES] for lines in texts.values()]
    plain = plain or [[group.reference for group in groups] for groups, _ in sets]
    characters = sum(len(text.encode()) for groups, _ in sets for group in groups for text in group.hypotheses)
    words = recipe.words or min(_MOST_WORDS, _PASSES * characters // 5)

    if recipe.init is None:
        key = _key({name: value for name, value in record.items() if name not in _LATE_SETTINGS})
        stored = _taught(recipe, sets, texts, plain, sorted(named), words, work / key, place)
        start, marking = np.array(stored.header["weights"]), MARKING
    else:
        if (earlier := load_model(recipe.init).encoder) is None:
            raise InputError(f"--init {recipe.init}: that model has no encoder; start from default")
        stored, record["init"] = earlier.stored, earlier.identity
        start = np.array(stored.header["encoder"]["marking"]["weights"][: finishing.LEARNED])
        marking = finishing.marked_shares(earlier, sets)

    if recipe.lexicon is not None:
        stored = _with_lexicon(stored, recipe.lexicon)

    tuner = Tuner(stored, start, len(sets)).to(place)
    schedule = Schedule(words, batch_words=3072, rate=1e-3, weight_decay=0.0, seed=recipe.seed)
    if recipe.init is not None:
        log.info("learning from judgements on the %s", place.type.upper())
        tune(tuner, sets, plain, schedule, work / f"tuning-{_key(record)}.pt")
    if len(texts) > 1:
        level_languages(tuner, plain, min(schedule.steps, _LEVELLING_STEPS), recipe.seed)

    log.info("fitting the SVM")
    arrays = stored.arrays | network_arrays(tuner.network)
    finder = finishing.unmarked(arrays, stored.header["encoder"])
    weights = finishing.fit_weights(finder, sets, tuner.plain_weights(), recipe.seed)
    weights = finishing.on_scale(finder, weights, plain, recipe.seed)
    finder = finishing.with_marking(finder, weights, sets, marking)
    function, link = LinearFunction(weights), finishing.scale_link()
    return Model("trained", list(FEATURES), function, link, synonyms=False, training=_public(record), encoder=finder)


def _with_lexicon(stored: EncoderFile, path: FilePath) -> EncoderFile:
    arrays = stored.arrays | {"lexicon": aligned_copy(np.fromfile(path, np.uint8))}
    try:
        finishing.unmarked(arrays, stored.header["encoder"])
    except ValueError as error:
        raise InputError(f"--lexicon {path}: {error}") from None
    return EncoderFile(stored.header, arrays)


def _judged_set(recipe: EncoderRecipe, path: FilePath) -> JudgedSet:
    groups = read_groups(
        path, recipe.targets, recipe.metrics, lower_is_better=recipe.lower_is_better, encoding=recipe.encoding
    )
    # By the root of its size, so that a large file does not drown the small ones.
    return JudgedSet(groups, recipe.weights.get(str(path), 1) * sum(len(group.hypotheses) for group in groups) ** 0.5)


def _texts(paths: Sequence[FilePath], encoding: str) -> dict[str, list[str]]:
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        lines = [text for line in stream_segments(path, encoding) if (text := clean(line_of(line)))]
        if len(lines) < 2:
            raise InputError(f"{path} has fewer than two lines of text")
        texts[Path(path).name.partition(".")[0]] += lines
    return dict(texts)


def _taught(
    recipe: EncoderRecipe,
    sets: Sequence[JudgedSet],
    texts: dict[str, list[str]],
    plain: Sequence[Sequence[str]],
    named: Sequence[str],
    words: int,
    folder: Path,
    device: torch.device,
) -> EncoderFile:
    from labdep_fast.encoder.training import afresh
    from labdep_fast.encoder.training.pieces import Pieces
    from labdep_fast.encoder.training.teacher import Teacher

    treebanks: defaultdict[str, list[Tree]] = defaultdict(list)
    for language, treebank in recipe.treebanks:
        treebanks[language] += read_trees([treebank])
    if len(languages := sorted({*named, *treebanks})) > _MOST_LANGUAGES:
        raise InputError(f"the text and treebanks are in {len(languages)} languages; the limit is {_MOST_LANGUAGES}")
    course = afresh.Course(sets, texts, plain, treebanks, languages, finishing.FIRST_WEIGHTS, recipe.seed)
    folder.mkdir(exist_ok=True)

    @cache
    def tuned_teacher() -> tuple[TeacherJudge, Pieces]:
        teacher = Teacher(str(recipe.teacher), recipe.revision, device)
        return afresh.tuned_teacher(teacher, course, recipe.teacher_words, folder / "teacher.pt")

    def stage(name: str, make: Callable[[Path], EncoderFile]) -> EncoderFile:
        if not (path := folder / f"{name}.encoder").exists():
            make(folder / name).save(path)
        return EncoderFile.load(path)

    stored = stage("imitation", lambda work: afresh.imitated(*tuned_teacher(), course, recipe.imitation_words, work))
    stored = afresh.with_usual_costs(stored, course)
    if count := recipe.verdict_words:
        stored = stage(
            f"verdicts-{count}", lambda work: afresh.distilled(tuned_teacher()[0], stored, course, count, work)
        )
    return stage(f"tuning-{count}-{words}", lambda work: afresh.tuned_alone(stored, course, words, work, device))


def _record(recipe: EncoderRecipe) -> dict[str, Any]:
    """The settings, with each file as its folder, name and hash."""

    def described(path: FilePath) -> dict[str, Any]:
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return {"file": "/".join(Path(path).parts[-2:]), "sha256": digest}

    record: dict[str, Any] = asdict(recipe) | {"task": "rank", "version": __version__, "init": None}
    weights = record.pop("weights")
    record["judgements"] = [described(path) | {"weight": weights.get(str(path), 1)} for path in recipe.judgements]
    record["text"] = [described(path) for path in recipe.text]
    record["other_text"] = [described(path) for path in recipe.other_text]
    record["treebanks"] = [described(path) | {"language": language} for language, path in recipe.treebanks]
    record["lexicon"] = recipe.lexicon and described(recipe.lexicon)
    return json.loads(json.dumps(record))


def _public(record: dict[str, Any]) -> dict[str, Any]:
    """A model gets passed on, and a folder may name a person or a client. One stays only to tell namesakes apart."""

    def named(files: list[dict[str, Any]]) -> list[dict[str, Any]]:
        bare = [file | {"file": Path(file["file"]).name} for file in files]
        return bare if len({file["file"] for file in bare}) == len({file["file"] for file in files}) else files

    public = record | {kind: named(record[kind]) for kind in ("judgements", "text", "other_text", "treebanks")}
    if record["lexicon"]:
        [public["lexicon"]] = named([record["lexicon"]])
    if record["teacher"] and Path(record["teacher"]).is_dir():
        public["teacher"] = Path(record["teacher"]).name
    return public


def _key(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]
