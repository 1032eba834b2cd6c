"""He and Way's main result on the test rankings, in pairwise accuracy with paired intervals, as Markdown.

python benches/paper_result.py DATA
"""

from dataclasses import replace
from pathlib import Path

import click
from markdown_table import print_table
from recipes.paper_models import build

from labdep_fast import Metric
from labdep_fast.cli.judgement_options import estimate_text, figure
from labdep_fast.correlation import correlate

TESTS = {"wmt08-rr de-en": "wmt08-rr/de-en.*", "wmt14-rr": "wmt14-rr/*-en.*", "wmt22-mqm zh-en": "wmt22-mqm/zh-en.*"}
CONTRASTS = [("PR-HV-L, full", "F, full"), ("PR-HV-L, half", "lfg-f"), ("lfg-f", "BLEU+1")]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    plain = Metric("lfg-f", progress=True)
    metrics = [
        plain,
        Metric(replace(plain.model, name="F, full"), partial="full"),
        Metric(replace(build(data, "pr-hv-l", "half").model, name="PR-HV-L, half")),
        Metric(replace(Metric("pr-hv-l").model, name="PR-HV-L, full")),
    ]
    columns = []
    for pattern in TESTS.values():
        files = sorted((data / "judgements" / "test").glob(pattern))
        result = correlate(files, metrics, baselines=["BLEU+1"], measures=["pairwise"])
        columns.append(result.mean["pairwise"])
    rows = [["", *TESTS]]
    rows += [[name, *(figure(column[name].value, "pairwise") for column in columns)] for name in columns[0]]
    for ours, other in CONTRASTS:
        gains = (estimate_text(column[ours] - column[other], "pairwise", "+") for column in columns)
        rows.append([f"{ours} less {other}", *gains])
    print_table(rows)


if __name__ == "__main__":
    main()
