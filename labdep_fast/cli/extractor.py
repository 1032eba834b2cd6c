"""labdep extractor"""

from __future__ import annotations

import os
from typing import Any

import click

from labdep_fast.cli.moses_options import MosesScorer, scorer_options, split_paths
from labdep_fast.cli.options import OUTPUT_FILE
from labdep_fast.errors import InputError
from labdep_fast.tuning import read_nbest
from labdep_fast.tuning.moses_files import read_round, write_round

# Unlike other inputs these may be written over, since all that they hold goes into the new files.
_MERGED = click.UNPROCESSED


@click.command("extractor")
@click.option("-r", "--reference", required=True, metavar="REF[,REF...]", help="Reference files.")
@click.option("-n", "--nbest", "lists", required=True, metavar="NBEST[,NBEST...]", help="N-best lists.")
@click.option("-S", "--scfile", type=OUTPUT_FILE, default="statscore.data", show_default=True, help="Scores to write.")
@click.option("-F", "--ffile", type=OUTPUT_FILE, default="features.data", show_default=True, help="Features to write.")
@click.option(
    "-R", "--prev-scfile", type=_MERGED, metavar="FILE[,FILE...]", help="Earlier rounds' scores, to merge in."
)
@click.option(
    "-E", "--prev-ffile", type=_MERGED, metavar="FILE[,FILE...]", help="Earlier rounds' features, to merge in."
)
@click.option("-d", "--allow-duplicates", is_flag=True, help="Keep rows with the same text and features.")
@click.option("-v", "--verbose", type=int, expose_value=False, hidden=True)
@scorer_options
def command(
    reference: str,
    lists: str,
    scfile: str,
    ffile: str,
    prev_scfile: str | None,
    prev_ffile: str | None,
    allow_duplicates: bool,
    **settings: Any,
) -> None:
    """Stand in for Moses' extractor, so that mert, kbmira and pro tune towards this metric.

    They call it BLEU, and show it divided by 100. `labdep mertdir` sets this up for mert-moses.pl.
    """
    old_features, old_scores = split_paths(prev_ffile), split_paths(prev_scfile)
    if len(old_features) != len(old_scores):
        raise InputError(f"--prev-ffile names {len(old_features)} files, but --prev-scfile names {len(old_scores)}")
    for output, others in (scfile, old_features), (ffile, old_scores):
        if os.path.exists(output) and any(os.path.exists(path) and os.path.samefile(output, path) for path in others):
            raise InputError(f"{output} would be overwritten by the other kind of file; are the two names swapped?")
    scorer = MosesScorer(reference, **settings)
    nbest = read_nbest(
        split_paths(lists), sentences=scorer.length, encoding=scorer.encoding, keep_duplicates=allow_duplicates
    )
    earlier = [read_round(*paths, nbest) for paths in zip(old_features, old_scores, strict=True)]
    scores = scorer.scores(nbest.ids, nbest.texts)
    write_round(nbest, scores, ffile, scfile, earlier=earlier, keep_duplicates=allow_duplicates)
