"""From judgements, and an earlier model or a teacher with text and treebanks, to a model with an encoder."""

from __future__ import annotations

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from labdep_fast._util.files import FilePath
from labdep_fast._util.fitting import Schedule
from labdep_fast._version import __version__
from labdep_fast.encoder.layout import FEATURES, WIDTH
from labdep_fast.encoder.stored import EncoderFile, aligned_copy
from labdep_fast.encoder.training.export import network_arrays
from labdep_fast.encoder.training.preferences import JudgedSet, Tuner, level_languages, tune_averaged
from labdep_fast.encoder.vocabulary import Vocabulary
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

HIDDEN, DILATIONS = 64, (1, 2, 4)
MARKING = finishing.Marking(errors=0.55, major=0.1)  # of the training sets, which hold many poor outputs

_MOST_LANGUAGES = 64
_LEVELLING_STEPS = 500
_PLAIN_LINES = 4000  # of each language, to hold the encoder in place while it is tuned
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
    treebanks: Sequence[tuple[str, FilePath]] = ()  # each with its language
    lexicon: FilePath | None = None
    imitation_words: int = 100_000_000
    words: int | None = None  # in each run
    runs: int = 1
    seed: int = 1
    encoding: str = "utf-8"


def train_encoder(recipe: EncoderRecipe, work: Path, device: str | None = None) -> Model:
    """`work` keeps the teacher's states and checkpoints, so that the same call goes on where it stopped.

    Without a `device`, it takes a GPU where there is one.
    """
    if (recipe.init is None) != bool(recipe.teacher) or bool(recipe.teacher) != bool(recipe.treebanks):
        raise InputError("start from --init MODEL, or else from a --teacher with --text and --treebank")
    if recipe.runs < 1:
        raise InputError(f"--runs must be 1 or more, not {recipe.runs}")
    if unknown := recipe.weights.keys() - map(str, recipe.judgements):
        raise InputError(f"--weight names {min(unknown)}, which is not among the judgement files")
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch finds no GPU")
    place = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    work.mkdir(parents=True, exist_ok=True)
    record = _record(recipe)
    require_columns(recipe.judgements, recipe.metrics, recipe.encoding)
    sets = [_judged_set(recipe, path) for path in recipe.judgements]
    texts = _texts(recipe)

    if recipe.init is None:
        first_stage = ("teacher", "revision", "text", "treebanks", "imitation_words", "seed")
        stored = _imitated(recipe, texts, work, _key({name: record[name] for name in first_stage}), place)
        start, marking = finishing.FIRST_WEIGHTS, MARKING
    else:
        if (earlier := load_model(recipe.init).encoder) is None:
            raise InputError(f"--init {recipe.init}: that model has no encoder; start from default")
        stored, record["init"] = earlier.stored, earlier.identity
        start = np.array(stored.header["encoder"]["marking"]["weights"][: finishing.LEARNED])
        marking = finishing.marked_shares(earlier, sets)

    if recipe.lexicon is not None:
        stored = _with_lexicon(stored, recipe.lexicon)

    log.info("learning from judgements on the %s", place.type.upper())
    plain = [lines[:_PLAIN_LINES] for lines in texts.values()] or [[g.reference for g in s.groups] for s in sets]
    tuner = Tuner(stored, start, len(sets)).to(place)
    key = _key({name: value for name, value in record.items() if name != "lexicon"})
    schedule = _tuning_schedule(recipe, sets)
    tune_averaged(tuner, sets, plain, schedule, [work / f"tuning-{key}-{run}.pt" for run in range(recipe.runs)])
    if len(texts) > 1:
        level_languages(tuner, plain, min(schedule.steps, _LEVELLING_STEPS), recipe.seed)

    log.info("fitting the SVM")
    arrays = stored.arrays | network_arrays(tuner.network)
    finder = finishing.unmarked(arrays, stored.header["encoder"])
    weights = finishing.fit_weights(finder, sets, tuner.weights.detach().cpu().double().numpy(), recipe.seed)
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


def _texts(recipe: EncoderRecipe) -> dict[str, list[str]]:
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for path in recipe.text:
        lines = [text for line in stream_segments(path, recipe.encoding) if (text := clean(line_of(line)))]
        if len(lines) < 2:
            raise InputError(f"{path} has fewer than two lines of text")
        texts[Path(path).name.partition(".")[0]] += lines
    return dict(texts)


def _tuning_schedule(recipe: EncoderRecipe, sets: Sequence[JudgedSet]) -> Schedule:
    characters = sum(len(text.encode()) for groups, _ in sets for group in groups for text in group.hypotheses)
    words = recipe.words or min(_MOST_WORDS, _PASSES * characters // 5)
    # An earlier model has much to forget, and little to learn from.
    return Schedule(words, batch_words=3072, rate=1e-3 if recipe.init else 2e-3, weight_decay=0.0, seed=recipe.seed)


def _imitated(
    recipe: EncoderRecipe, texts: dict[str, list[str]], work: Path, key: str, device: torch.device
) -> EncoderFile:
    from labdep_fast.encoder.training.imitation import Student, imitate, student_arrays
    from labdep_fast.encoder.training.lessons import prepare_lessons
    from labdep_fast.encoder.training.pieces import build_pieces
    from labdep_fast.encoder.training.teacher import Teacher

    path = work / f"imitation-{key}.encoder"
    if not path.exists():
        treebanks: defaultdict[str, list[Tree]] = defaultdict(list)
        for language, treebank in recipe.treebanks:
            treebanks[language] += read_trees([treebank])
        languages = sorted({*texts, *treebanks})
        if len(languages) > _MOST_LANGUAGES:
            raise InputError(
                f"the text and treebanks are in {len(languages)} languages; the limit is {_MOST_LANGUAGES}"
            )
        torch.manual_seed(recipe.seed)
        teacher = Teacher(str(recipe.teacher), recipe.revision, work / "teacher", device)
        pieces = build_pieces(teacher, WIDTH)
        vocabulary = Vocabulary(**pieces.tables)
        lessons = prepare_lessons(texts, treebanks, vocabulary, teacher, work / f"teacher-parser-{key}.pt", device)
        log.info("imitating the teacher on the %s", device.type.upper())
        student = Student(pieces.vectors, len(languages), HIDDEN, DILATIONS).to(device)
        schedule = Schedule(recipe.imitation_words, batch_words=4096, rate=6e-3, weight_decay=0.02, seed=recipe.seed)
        imitate(student, lessons, schedule, work / f"imitation-{key}.pt")
        settings = {"languages": languages, "dilations": DILATIONS}
        EncoderFile({"encoder": settings}, student_arrays(student) | pieces.tables).save(path)
    return EncoderFile.load(path)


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
    record["treebanks"] = [described(path) | {"language": language} for language, path in recipe.treebanks]
    record["lexicon"] = recipe.lexicon and described(recipe.lexicon)
    return json.loads(json.dumps(record))


def _public(record: dict[str, Any]) -> dict[str, Any]:
    """A model gets passed on, and a folder may name a person or a client. One stays only to tell namesakes apart."""

    def named(files: list[dict[str, Any]]) -> list[dict[str, Any]]:
        bare = [file | {"file": Path(file["file"]).name} for file in files]
        return bare if len({file["file"] for file in bare}) == len({file["file"] for file in files}) else files

    public = record | {kind: named(record[kind]) for kind in ("judgements", "text", "treebanks")}
    if record["lexicon"]:
        [public["lexicon"]] = named([record["lexicon"]])
    if record["teacher"] and Path(record["teacher"]).is_dir():
        public["teacher"] = Path(record["teacher"]).name
    return public


def _key(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]
