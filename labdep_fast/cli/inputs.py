"""The options of every command that takes references and systems, and the files that they open."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from labdep_fast.cli import options

if TYPE_CHECKING:
    from labdep_fast.text.inputs import Inputs

plain_text_option = click.option(
    "--plain-text", is_flag=True, help="Each line is a segment, even if it looks like JSON, SGML or columns."
)

_OPTIONS = [
    click.argument("references", nargs=-1, type=options.INPUT_FILE, metavar="REF..."),
    click.option(
        "-i",
        "--input",
        "systems",
        cls=options.ListOption,
        type=options.INPUT_FILE,
        metavar="SYS...",
        help="System outputs, as text, SGML, XML or *.conllu.  [default: stdin, with tabs between systems]",
    ),
    click.option(
        "-nr", "--num-refs", type=click.IntRange(1, 1000), default=1, help="References on each line, between tabs."
    ),
    click.option("--source", type=options.INPUT_FILE, help="The source text, for reports. It never changes a score."),
    click.option("--table", type=options.INPUT_FILE, help="TSV, CSV or JSON Lines, in place of REF and -i."),
    click.option(
        "--columns",
        multiple=True,
        metavar="ROLE=NAME,...",
        help="The table's columns for reference, hypothesis, source, system and segment.",
    ),
    plain_text_option,
    options.encoding_option,
]
_NAMES = ("references", "systems", "num_refs", "source", "table", "columns", "plain_text", "encoding")


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add REF, -i and the options on how to read them, and pass the command their `inputs`. It needs a ListCommand."""

    @functools.wraps(command)
    def with_inputs(**arguments: Any) -> None:
        command(inputs=_open_inputs(**{name: arguments.pop(name) for name in _NAMES}), **arguments)

    return options.with_options(with_inputs, _OPTIONS)


def _open_inputs(
    references: tuple[str, ...],
    systems: tuple[str, ...],
    num_refs: int,
    source: str | None,
    table: str | None,
    columns: tuple[str, ...],
    plain_text: bool,
    encoding: str,
) -> Inputs:
    if table is not None:
        if references or systems or num_refs > 1:
            raise click.UsageError("--table takes the place of REF, -i and -nr")
        return _open_table(table, columns, source, plain_text, encoding)
    if columns:
        raise click.UsageError("--columns names the columns of a --table")
    if not references:
        raise click.UsageError("Missing argument 'REF...': name the references before -i, or give a --table")
    if not systems and sys.stdin.isatty():  # waiting for it to be typed looks like a hang
        raise click.UsageError("name the system output with -i, or pipe it in")
    from labdep_fast.syntax.reading import read_inputs

    return read_inputs(
        systems or ["-"], references, encoding, source=source, references_per_line=num_refs, plain_text=plain_text
    )


def _open_table(path: str, columns: tuple[str, ...], source: str | None, plain_text: bool, encoding: str) -> Inputs:
    from dataclasses import replace

    from labdep_fast.text.aligned import zip_files
    from labdep_fast.text.line_files import SegmentFile, open_line_file
    from labdep_fast.text.table_inputs import parse_columns, read_table_inputs

    inputs = read_table_inputs(path, encoding, parse_columns(columns))
    if source is None:
        return inputs
    if inputs.has_source:
        raise click.UsageError("the table has a source column, and needs no --source")
    sources = open_line_file(source, encoding, role="source", plain_text=plain_text)
    return replace(inputs, has_source=True, rows=zip_files([SegmentFile(path, [], inputs.rows), sources]))
