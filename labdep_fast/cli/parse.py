"""labdep parse"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from labdep_fast.cli import options
from labdep_fast.files import atomic_write


@click.command("parse")
@click.argument("file", type=options.INPUT_FILE, default="-")
@options.output_option
@options.lang_option
@options.nbest_option
@options.jobs_option
@options.parser_option
@options.encoding_option
@options.quiet_option
def command(file: str, output: str, encoding: str, quiet: bool, **settings: Any) -> None:
    """Write the K best parses of each line of FILE (default: stdin) as CoNLL-U.

    A FILE named *.conllu keeps its words and is parsed afresh.
    """
    from labdep_fast.metric import Metric
    from labdep_fast.parallel import map_in_threads
    from labdep_fast.progress import progress_bar
    from labdep_fast.syntax.conllu import format_segment, read_conllu
    from labdep_fast.syntax.reading import count_lines, is_conllu, stream_segments
    from labdep_fast.syntax.source import chunks_of_segments

    metric = Metric("lfg-f", **settings, synonyms=False)
    parser = metric.parser
    total = count_lines([file], encoding)
    inputs: Iterator[Any] = (
        read_conllu(file, encoding, words_only=True) if is_conllu(file) else stream_segments(file, encoding)
    )

    def parse(chunk: list[Any]) -> list[Any]:
        return parser.reparse(chunk, metric.nbest) if is_conllu(file) else metric.parse(chunk)

    with atomic_write(output) as stream, progress_bar(total, not quiet) as bar:
        chunks = map_in_threads(parse, chunks_of_segments(inputs), metric.threads)
        for number, segment in enumerate((segment for chunk in chunks for segment in chunk), 1):
            stream.write(format_segment(segment, number))
            bar.update()
