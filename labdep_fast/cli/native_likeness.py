"""`labdep native-likeness`"""

from __future__ import annotations

import click

from labdep_fast._util.files import atomic_write
from labdep_fast.cli.inputs import plain_text_option
from labdep_fast.cli.options import INPUT_FILE, encoding_option, jobs_option, output_option, parser_option, quiet_option
from labdep_fast.syntax.reading import stream_segments


@click.command("native-likeness")
@click.argument("classifier", type=INPUT_FILE)
@click.argument("file", type=INPUT_FILE, default="-")
@click.option("-w", "--width", type=click.IntRange(0, 17), default=1, show_default=True, help="Decimals.")
@parser_option
@output_option
@jobs_option
@encoding_option
@plain_text_option
@quiet_option
def command(
    classifier: str,
    file: str,
    width: int,
    parser: str | None,
    output: str,
    jobs: int | None,
    encoding: str,
    plain_text: bool,
    quiet: bool,
) -> None:
    """Print for each line of FILE (text or *.conllu) how much it is like native text, from 0 to 100.

    CLASSIFIER comes from `labdep diagnose NATIVE OUTPUT --save-classifier`.
    """
    from labdep_fast._util.progress import progress_bar
    from labdep_fast.diagnosis import Classifier

    segments = stream_segments(file, encoding, plain_text=plain_text)
    batches = Classifier.load(classifier).score_batches(segments, parser=parser, jobs=jobs)
    with atomic_write(output) as stream, progress_bar(None, not quiet) as bar:
        for scores in batches:
            stream.writelines(f"{score:.{width}f}\n" for score in scores.tolist())
            bar.update(len(scores))
