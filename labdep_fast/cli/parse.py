"""labdep parse"""

from __future__ import annotations

from typing import Any

import click

from labdep_fast._util.files import atomic_write
from labdep_fast.cli import options
from labdep_fast.cli.inputs import plain_text_option


@click.command("parse")
@click.argument("file", type=options.INPUT_FILE, default="-")
@options.output_option
@options.lang_option
@options.nbest_option
@options.jobs_option
@options.parser_option
@plain_text_option
@options.encoding_option
@options.quiet_option
def command(file: str, output: str, encoding: str, plain_text: bool, quiet: bool, **settings: Any) -> None:
    """Write the K best parses of each line of FILE (default: stdin) as CoNLL-U.

    A FILE named *.conllu keeps its words and is parsed afresh.
    """
    from labdep_fast.metric import Metric
    from labdep_fast.syntax.conllu import format_segment

    metric = Metric("lfg-f", **settings, synonyms=False, progress=not quiet)
    with atomic_write(output) as stream:
        for number, segment in enumerate(metric.parse_file(file, encoding, plain_text=plain_text), 1):
            stream.write(format_segment(segment, number))
