"""`labdep train-parser`."""

from __future__ import annotations

import logging
import os
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from labdep_fast._util.parallel import available_cores
from labdep_fast.cli.options import INPUT_FILE, OUTPUT_FILE, ListCommand, ListOption, jobs_option, quiet_option
from labdep_fast.errors import InputError, MissingExtraError
from labdep_fast.syntax.segmenter import SEGMENTERS


@click.command("train-parser", cls=ListCommand)
@click.argument("treebanks", nargs=-1, required=True, type=INPUT_FILE)
@click.option("-o", "--output", required=True, type=OUTPUT_FILE, help="The parser file to write.")
@click.option("-l", "--lang", required=True, help="The treebanks' language, such as ja.")
@click.option("--dev", cls=ListOption, type=INPUT_FILE, help="Treebanks to report accuracy on.")
@click.option(
    "--teacher", help="A Hugging Face encoder, by name or folder, that gives token vectors and labels --text."
)
@click.option("--text", cls=ListOption, type=INPUT_FILE, help="Plain text for the teacher to label.")
@click.option("--embeddings", multiple=True, help="A further Hugging Face encoder whose word embeddings to start from.")
@click.option("--judgements", cls=ListOption, type=INPUT_FILE, help="Human judgements to tune the token vectors on.")
@click.option("--subtypes", help="Keep only these relation subtypes, as in nsubj:pass,acl:relcl.  [default: all]")
@click.option("--segmenter", type=click.Choice(SEGMENTERS), help="Splits words in a script without spaces.")
@click.option("--pieces", type=click.IntRange(500, 200_000), default=20_000, show_default=True, help="Vocabulary size.")
@click.option("--epochs", type=click.FloatRange(0, min_open=True), default=30.0, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
@click.option("--work", type=click.Path(file_okay=False), help="Keep checkpoints here, to go on after a stop.")
@jobs_option
@quiet_option
def command(
    output: str, lang: str, subtypes: str | None, work: str | None, jobs: int | None, quiet: bool, **options: Any
) -> None:
    """Train a fast parser on CoNLL-U, for use with --parser."""
    if not all(map(find_spec, ["torch", "onnx", "transformers"])):
        raise MissingExtraError("training a parser needs PyTorch: pip install 'labdep_fast[train]'")
    if not os.access(Path(output).parent, os.W_OK):
        raise InputError(f"cannot write {output}: its folder is missing or read-only")
    import torch

    from labdep_fast.learning.preferences import preference_groups
    from labdep_fast.learning.reading import read_judgements
    from labdep_fast.syntax.builtin import BuiltinParser
    from labdep_fast.syntax.evaluation import evaluate_parser
    from labdep_fast.syntax.training.recipe import Recipe, train_parser
    from labdep_fast.text.languages import target_language

    if not quiet:
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
        logging.getLogger("labdep_fast").setLevel(logging.INFO)
    torch.set_num_threads(jobs or available_cores())
    kept = None if subtypes is None else frozenset(subtypes.split(","))
    groups = [list(preference_groups(read_judgements(path))) for path in options.pop("judgements")]
    recipe = Recipe(lang=target_language(lang), subtypes=kept, preferences=groups, **options)
    with nullcontext(work) if work else TemporaryDirectory() as folder:
        train_parser(recipe, Path(folder)).save(output)
    for treebank in recipe.dev:
        figures = evaluate_parser(BuiltinParser(output), treebank)
        click.echo(f"{treebank}: " + ", ".join(f"{name} {value:.1f}" for name, value in figures.items()))
