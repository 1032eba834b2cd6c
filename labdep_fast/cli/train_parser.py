"""`labdep train-parser`."""

from __future__ import annotations

from typing import Any

import click

from labdep_fast.cli.options import INPUT_FILE, OUTPUT_FILE, ListCommand, ListOption, jobs_option, quiet_option
from labdep_fast.cli.trainers import seed_option, training_folder, work_option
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
@seed_option
@work_option
@jobs_option
@quiet_option
def command(
    output: str, lang: str, subtypes: str | None, work: str | None, jobs: int | None, quiet: bool, **options: Any
) -> None:
    """Train a fast parser on CoNLL-U, for use with --parser."""
    with training_folder("a parser", output, work, jobs, quiet) as folder:
        from labdep_fast.learning.preferences import preference_groups
        from labdep_fast.learning.reading import read_judgements
        from labdep_fast.syntax.builtin import BuiltinParser
        from labdep_fast.syntax.evaluation import evaluate_parser
        from labdep_fast.syntax.training.recipe import Recipe, train_parser
        from labdep_fast.text.languages import target_language

        kept = None if subtypes is None else frozenset(subtypes.split(","))
        groups = [list(preference_groups(read_judgements(path))) for path in options.pop("judgements")]
        recipe = Recipe(lang=target_language(lang), subtypes=kept, preferences=groups, **options)
        train_parser(recipe, folder).save(output)
    for treebank in recipe.dev:
        figures = evaluate_parser(BuiltinParser(output), treebank)
        click.echo(f"{treebank}: " + ", ".join(f"{name} {value:.1f}" for name, value in figures.items()))
