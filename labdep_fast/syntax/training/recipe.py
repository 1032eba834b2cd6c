"""From treebanks, and optionally a pretrained teacher and plain text, to a parser file."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from labdep_fast._util.batching import training_dtype
from labdep_fast._util.files import FilePath
from labdep_fast._util.fitting import Schedule
from labdep_fast.errors import InputError
from labdep_fast.syntax.parser_file import ParserFile
from labdep_fast.syntax.segmenter import load_segmenter
from labdep_fast.syntax.training.corpus import Corpus, Inventory, Targets
from labdep_fast.syntax.training.export import export
from labdep_fast.syntax.training.fitting import Learner, fit
from labdep_fast.syntax.training.inputs import Embeddings, WordTypes
from labdep_fast.syntax.training.lemmas import lemma_tables
from labdep_fast.syntax.training.network import Network, Shape
from labdep_fast.syntax.training.preferences import Group, PreferenceLoss
from labdep_fast.syntax.training.spelling import character_table, token_tables
from labdep_fast.syntax.training.treebank import Tree, read_trees
from labdep_fast.syntax.training.vocabulary import choose_pieces, priors
from labdep_fast.text.cleaning import clean
from labdep_fast.text.lines import read_lines

log = logging.getLogger(__name__)

SHAPE = Shape(width=128, hidden=128, dilations=(1, 2, 4, 1, 8, 2, 4, 1))
_GOLD_REPEATS = 3  # a treebank's sentences against the teacher's, in each epoch


@dataclass(frozen=True)
class Recipe:
    """The options of `labdep train-parser`."""

    treebanks: Sequence[FilePath]
    lang: str
    dev: Sequence[FilePath] = ()
    teacher: str | None = None
    text: Sequence[FilePath] = ()
    embeddings: Sequence[str] = ()
    preferences: Sequence[Sequence[Group]] = ()  # for each file of judgements
    subtypes: frozenset[str] | None = None
    segmenter: str | None = None
    pieces: int = 20_000
    epochs: float = 30
    seed: int = 1


def train_parser(recipe: Recipe, work: Path) -> ParserFile:
    """`work` keeps checkpoints and the teacher's states, so that the same call goes on where it stopped."""
    if (recipe.text or recipe.preferences) and not recipe.teacher:
        raise InputError("--text and --judgements need a --teacher")
    work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(recipe.seed)
    trees = read_trees(recipe.treebanks, recipe.subtypes)
    inventory = Inventory.of(trees)
    gold = Corpus.of(trees, inventory)
    dev = Corpus.of(read_trees(recipe.dev, recipe.subtypes), inventory) if recipe.dev else None
    parser = _tables(recipe, trees, inventory)
    split = _splitter(recipe, parser)
    unlabelled = [words for path in recipe.text for line in read_lines(path) for words in split(line)]

    corpus = _taught(recipe.teacher, gold, dev, unlabelled, inventory, work) if recipe.teacher else gold
    pieces, piece_priors = _vocabulary(recipe, corpus.sentences, work)
    parser.tables["pieces"] = "\n".join(pieces).encode()
    lexicon = parser.lexicon()
    words = WordTypes.of(corpus.sentences, lexicon)

    # A teacher's text leaves little to overfit, and a treebank alone a great deal.
    dropout, piece_dropout, weight_decay = (0.0, 0.04, 0.04) if unlabelled else (0.2, 0.15, 0.15)
    learner = Learner(
        Embeddings(len(pieces), SHAPE.width, piece_priors, piece_dropout),
        Network(SHAPE, len(inventory.tags), len(inventory.relations), dropout),
    )
    epoch = np.arange(len(corpus.sentences))
    if unlabelled:
        epoch = np.concatenate([epoch, np.tile(np.arange(len(trees)), _GOLD_REPEATS - 1)])
    epoch_words = sum(len(corpus.sentences[index]) for index in epoch)
    batch_words = 4096 if epoch_words > 1_000_000 else 2048 if epoch_words > 50_000 else 512
    schedule = Schedule(int(recipe.epochs * epoch_words), batch_words, 4e-3, weight_decay, recipe.seed)
    log.info("training on %d words an epoch, with %d pieces", epoch_words, len(pieces))
    key = _key(corpus.sentences, trees, pieces, recipe.teacher, recipe.embeddings, schedule)
    held_out = (WordTypes.of(dev.sentences, lexicon), dev) if dev else None
    fit(learner, words, corpus, epoch, schedule, work / f"parser-{key}.pt", held_out)

    if recipe.preferences:
        log.info("learning from the judgements of %d references", sum(map(len, recipe.preferences)))
        loss = PreferenceLoss(recipe.preferences, split, lexicon, recipe.seed)
        key = _key(key, [(a, b, c.tolist(), d.tolist()) for groups in recipe.preferences for a, b, c, d in groups])
        fit(learner, words, corpus, epoch, loss.schedule, work / f"tuned-{key}.pt", held_out, loss)

    parser.tables["network.onnx"], arrays = export(learner, words, corpus.sentences)
    parser.arrays |= arrays
    return parser


def _key(*parts: object) -> str:
    """Names a checkpoint after all that it depends on, so that a run never goes on from another's."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _tables(recipe: Recipe, trees: Sequence[Tree], inventory: Inventory) -> ParserFile:
    tables, switches = token_tables(trees)
    settings = {
        "lang": recipe.lang,
        "has_vectors": recipe.teacher is not None,
        "segmenter": recipe.segmenter,
        "tokenizer": switches,
        "tags": list(inventory.tags),
        "relations": list(inventory.relations),
        "dilations": sorted(set(SHAPE.dilations)),
    }
    tables |= {**lemma_tables(trees, inventory.tags), "pieces": b"?"}
    return ParserFile(settings, tables, {"characters": character_table()})


def _splitter(recipe: Recipe, parser: ParserFile) -> Callable[[str], list[list[str]]]:
    lexicon = parser.lexicon()
    segment = load_segmenter(recipe.segmenter) if recipe.segmenter else str
    return lambda text: lexicon.sentences(segment(clean(text)))


def _taught(
    name: str, gold: Corpus, dev: Corpus | None, unlabelled: list[list[str]], inventory: Inventory, work: Path
) -> Corpus:
    from labdep_fast.syntax.training.language_model import LanguageModel
    from labdep_fast.syntax.training.teacher import TeacherParser, token_vectors

    model = LanguageModel(name, work)
    targets = [gold.targets]
    if unlabelled:
        log.info("training the teacher")
        key = _key(name, gold.sentences, inventory, gold.targets.heads.tolist(), gold.targets.tags.tolist())
        teacher = TeacherParser(model, gold, dev, inventory, work / f"teacher-{key}.pt")
        log.info("labelling %d sentences", len(unlabelled))
        targets += teacher.label(unlabelled)
    vectors = token_vectors(model, [gold.sentences, unlabelled])
    return Corpus(gold.sentences + unlabelled, Targets.joined(targets), vectors)


def _vocabulary(recipe: Recipe, sentences: list[list[str]], work: Path) -> tuple[list[str], torch.Tensor | None]:
    names = [*recipe.embeddings, *filter(None, [recipe.teacher])]
    if not names:
        return choose_pieces(sentences, [], recipe.pieces), None
    from labdep_fast.syntax.training.language_model import LanguageModel

    models = [LanguageModel(name, work) for name in names]
    pieces = choose_pieces(sentences, (piece for model in models for piece in model.vocabulary()), recipe.pieces)
    known = priors([model.embeddings(pieces) for model in models])
    continues = torch.tensor([piece.startswith(" ") for piece in pieces])
    known[:, -1] = 4 * continues  # in place of the least telling direction
    return pieces, known.to(training_dtype())
