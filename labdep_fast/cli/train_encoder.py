"""`labdep train-encoder`."""

from __future__ import annotations

from typing import Any

import click

from labdep_fast.cli import options
from labdep_fast.cli.options import ListCommand, ListOption
from labdep_fast.cli.trainers import seed_option, training_folder, work_option

# Each is read twice, for its hash and for its content.
_FILE = click.Path(exists=True, dir_okay=False)
_WORDS = click.IntRange(min=1)


@click.command("train-encoder", cls=ListCommand)
@click.argument("judgements", nargs=-1, required=True, type=_FILE)
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False), help="The model file to write.")
@click.option("--init", metavar="MODEL", help="The model to adapt.  [default: default, unless there is a --teacher]")
@click.option("--target", "targets", multiple=True, metavar="COLUMN", help="To learn from.  [default: score or rank]")
@click.option("--lower-is-better", is_flag=True, help="The targets count errors, as MetricX does.")
@click.option("--metrics", cls=ListOption, metavar="COLUMN...", help="Also learn from these, where a file has them.")
@click.option(
    "--weight", "weights", multiple=True, type=(str, click.FloatRange(0, 1e6, min_open=True)), metavar="FILE WEIGHT",
    help="How much one judgement file counts.  [default: 1]",
)  # fmt: skip
@click.option("--words", type=_WORDS, help="How many words of judgements to train on.  [default: three passes]")
@click.option("--runs", type=int, default=1, show_default=True, help="Train so many times, and average the networks.")
@click.option("--text", cls=ListOption, type=_FILE, help="Plain text, a file for each language: de.txt.")
@click.option("--teacher", help="Start afresh from this Hugging Face encoder, by name or folder.")
@click.option("--revision", help="The teacher's commit.")
@click.option("--treebank", "treebanks", multiple=True, type=(str, _FILE), metavar="LANG FILE", help="With --teacher.")
@click.option("--imitation-words", type=_WORDS, default=100_000_000, show_default=True, help="With --teacher.")
@click.option("--lexicon", type=_FILE, help="Tables for errors of meaning.  [default: those of --init]")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: a GPU where there is one]")
@seed_option
@work_option
@options.encoding_option
@options.jobs_option
@options.quiet_option
def command(output: str, work: str | None, device: str | None, jobs: int | None, quiet: bool, **given: Any) -> None:
    """Adapt the default model's encoder to files of judgements or of a slow metric's scores, or train a new one."""
    with training_folder("an encoder", output, work, jobs, quiet) as folder:
        from labdep_fast.training.encoder import EncoderRecipe, train_encoder

        given["init"] = given["init"] or (None if given["teacher"] else "default")
        given["weights"] = dict(given["weights"])
        train_encoder(EncoderRecipe(**given), folder, device).save(output)
    click.echo(f"Wrote {output}")
