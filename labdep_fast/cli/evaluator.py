"""labdep evaluator"""

from __future__ import annotations

from typing import Any

import click

from labdep_fast.cli.moses_options import MosesScorer, scorer_options, split_paths
from labdep_fast.errors import InputError
from labdep_fast.text.aligned import measure
from labdep_fast.tuning import read_nbest
from labdep_fast.tuning.scoring import stream_hypotheses


@click.command("evaluator")
@click.option("-R", "--reference", required=True, metavar="REF[,REF...]", help="Reference files.")
@click.option("-C", "--candidate", metavar="FILE[,FILE...]", help="Translations, a line per sentence.")
@click.option("-n", "--nbest", "lists", metavar="NBEST[,NBEST...]", help="N-best lists, whose first choices count.")
@scorer_options
def command(reference: str, candidate: str | None, lists: str | None, **settings: Any) -> None:
    """Stand in for Moses' evaluator, so that mert-moses.pl --return-best-dev chooses by this metric.

    Prints the score divided by 100; for several files, each after its name and a tab.
    """
    if bool(candidate) == bool(lists):
        raise click.UsageError("give either --candidate or --nbest", click.get_current_context())
    scorer = MosesScorer(reference, **settings)
    paths = split_paths(candidate or lists)
    lines = []
    for path in paths:
        texts = _first_choices(path, scorer) if lists else _translations(path, scorer)
        score = scorer.corpus_score(texts) / 100
        lines.append(f"{path}\t{score:.6f}" if len(paths) > 1 else f"{score:.6f}")
    click.echo("\n".join(lines))


def _first_choices(path: str, scorer: MosesScorer) -> list[str]:
    nbest = read_nbest(path, sentences=scorer.length, encoding=scorer.encoding)
    return [nbest.texts[row] for row in nbest.first_choices]


def _translations(path: str, scorer: MosesScorer) -> list[str]:
    texts = [text for (text,) in stream_hypotheses([path], scorer.encoding, scorer.plain_text)]
    if len(texts) < scorer.length.least or measure(zip(texts)).least > scorer.length.most:
        raise InputError(f"{path} has {len(texts)} lines, but the references have {scorer.length.most}")
    return texts[: scorer.length.most]
