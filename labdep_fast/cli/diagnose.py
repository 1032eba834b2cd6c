"""`labdep diagnose`"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from labdep_fast._util.files import atomic_write, display_name, has_suffix
from labdep_fast.cli.inputs import plain_text_option
from labdep_fast.cli.options import (
    INPUT_FILE,
    OUTPUT_FILE,
    encoding_option,
    jobs_option,
    output_option,
    quiet_option,
)
from labdep_fast.errors import InputError
from labdep_fast.syntax.reading import read_segments
from labdep_fast.text.aligned import equally_long

if TYPE_CHECKING:
    from labdep_fast.diagnosis.comparison import Comparison


def _list_features(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from labdep_fast.diagnosis.features import BUILT_IN_FEATURES

        click.echo("\n".join(f"{name:24}{description}" for name, description in BUILT_IN_FEATURES.items()))
        ctx.exit()


@click.command("diagnose")
@click.argument("inputs", nargs=-1, required=True, type=INPUT_FILE, metavar="A B [C...]")
@click.option(
    "-l",
    "--lang",
    "langs",
    multiple=True,
    help="One language, a pair such as de-en, or one for each input: en,de,fr.  [default: en]",
)
@click.option(
    "--parser",
    "parsers",
    multiple=True,
    default=["builtin"],
    help="builtin, stanza or a file; once, or once for each input.  [default: builtin]",
)
@click.option("--source", type=INPUT_FILE, help="The text that B was translated from, for the gain from transfer.")
@click.option("--source-lang", help="Its language, unless -l gives a pair.")
@click.option("--source-parser", default="builtin", show_default=True, help="Its parser.")
@click.option(
    "-x", "--exclude", multiple=True, metavar="NAMES", help="Features or patterns to leave out: 'depth,*_PRON'."
)
@click.option("--no-attribute-counts", is_flag=True, help="Leave out attributes_per_*, as the paper does for transfer.")
@click.option(
    "--list-features",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_features,
    help="Name and describe the features, and exit.",
)
@click.option("--html", type=OUTPUT_FILE, help="Also write a page with the tree, its sentences and the plots.")
@click.option("--save-classifier", type=OUTPUT_FILE, help="Also write a classifier for `labdep native-likeness`.")
@click.option("--record", type=OUTPUT_FILE, help="Append this run to a JSON Lines file, which --html plots.")
@click.option("--label", default="", help="This run's name in the record.  [default: the date]")
@click.option("-f", "--format", "output_format", type=click.Choice(["json", "text"]), default="json", show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Chooses the split.")
@output_option
@jobs_option
@encoding_option
@plain_text_option
@quiet_option
def command(
    inputs: tuple[str, ...],
    langs: tuple[str, ...],
    parsers: tuple[str, ...],
    source: str | None,
    source_lang: str | None,
    source_parser: str,
    exclude: tuple[str, ...],
    no_attribute_counts: bool,
    html: str | None,
    save_classifier: str | None,
    record: str | None,
    label: str,
    output_format: str,
    seed: int,
    output: str,
    jobs: int | None,
    encoding: str,
    plain_text: bool,
    quiet: bool,
) -> None:
    """Find what sets one corpus apart from another, with decision trees over logical forms.

    A is human text. B, C and so on are system outputs or other languages. Each is text or *.conllu.
    """
    from labdep_fast.diagnosis import Corpus, append_run, diagnose, read_record
    from labdep_fast.text.languages import source_language, target_language

    if len(inputs) < 2:
        raise click.UsageError("give at least two files to compare")
    if len(inputs) > 2 and (record or save_classifier):
        raise click.UsageError("--record and --save-classifier take two inputs")
    each_lang = _one_for_each(inputs, _split_commas(langs), "--lang") if langs else []
    each_parser = _one_for_each(inputs, list(parsers), "--parser")
    source_lang = source_lang or (source_language(each_lang[-1]) if langs else None)
    if source and not source_lang and not has_suffix(source, ".conllu"):
        raise click.UsageError("--source needs its language: give --source-lang, or a pair such as -l de-en")
    _check_outputs([output, html, save_classifier, record], [*inputs, source])
    if record:
        read_record(record)

    read = partial(read_segments, encoding=encoding, plain_text=plain_text)
    texts = [read(inputs[0], role="reference"), *map(read, inputs[1:])]
    remaining = iter(equally_long([*texts, read(source, role="source")] if source else texts))

    def corpus(path: str, lang: str | None, parser: str) -> Corpus:
        return Corpus(next(remaining), display_name(path), lang=lang, parser=parser)

    diagnosis = diagnose(
        *map(corpus, inputs, map(target_language, each_lang) if langs else [None] * len(inputs), each_parser),
        source=corpus(source, source_lang or "unknown", source_parser) if source else None,
        exclude=_split_commas(exclude),
        attribute_counts=not no_attribute_counts,
        seed=seed,
        jobs=jobs,
        progress=not quiet,
    )
    if save_classifier:
        diagnosis.classifier.save(save_classifier)
    runs = append_run(record, diagnosis, label) if record else []
    if html:
        from labdep_fast.reports.diagnosis import write_diagnosis_page

        write_diagnosis_page(html, diagnosis, runs)
    with atomic_write(output) as file:
        if output_format == "json":
            print(json.dumps(diagnosis.to_json(), indent=1, ensure_ascii=False), file=file)
        else:
            summary = [diagnosis.verdict] if diagnosis.comparisons[1:] else []
            print(*summary, *("\n".join(_describe(pair)) for pair in diagnosis.comparisons), sep="\n\n", file=file)


def _split_commas(values: tuple[str, ...]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def _one_for_each(inputs: tuple[str, ...], values: list[str], option: str) -> list[str]:
    if len(values) not in (1, len(inputs)):
        raise click.UsageError(f"{option} has {len(values)} values for {len(inputs)} inputs; give one, or one for each")
    return values * len(inputs) if len(values) == 1 else values


def _check_outputs(outputs: list[str | None], inputs: list[str | None]) -> None:
    """A run that cannot write all its files should stop before it has added to the record."""
    taken = {os.path.realpath(path) for path in inputs if path and path != "-"}
    for path in filter(None, outputs):
        target = path if path == "-" else os.path.realpath(path)
        if target in taken:
            raise click.UsageError(f"{'standard output' if path == '-' else path} is given for two purposes")
        if not os.path.isdir(os.path.dirname(target) or "."):
            raise InputError(f"cannot write {path}: its folder does not exist")
        taken.add(target)


def _describe(pair: Comparison) -> Iterator[str]:
    from labdep_fast.reports.wrapping import wrapped

    for sentence in pair.verdict:
        yield from wrapped("", sentence)
    yield from wrapped("A = ", pair.first.name)
    yield from wrapped("B = ", pair.second.name)
    yield f"distance              {pair.distance}"
    yield f"boosted trees         {pair.boosted}"
    yield f"length alone          {pair.length_baseline}"
    yield f"control, halves of A  {pair.control}"
    if pair.transfer:
        yield f"source against A      {pair.transfer.source_distance}"
        yield f"gain from transfer    {pair.transfer.gain}"
    if not pair.told_apart:
        return
    yield f"{'feature':22}importance  mean A  mean B"
    for name, description, importance, (first, second) in pair.features[:10]:
        yield f"{name:22}{importance:10.0%}{first:8.2f}{second:8.2f}  {description}"
