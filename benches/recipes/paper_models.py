"""Rebuild the bundled pr-hv-l and r-h-l, as is needed whenever the English parser changes.

python benches/recipes/paper_models.py DATA
"""

from pathlib import Path
from typing import Any

import click

from labdep_fast import Metric
from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.training import Training, train

# For pr-hv-l, C was validated across years, and anything from 0.001 to 1 did as well to within 0.2 points.
# For r-h-l it was cross-validated. --choose-c cross-validates both again.
RECIPES: dict[str, dict[str, Any]] = {
    "pr-hv-l": {
        "sets": ["wmt10-rr", "wmt10-rr-mturk", "wmt12-rr", "wmt13-rr"],
        "task": "rank",
        "features": "PR-HV",
        "C": 0.01,
    },
    "r-h-l": {"sets": ["wmt15-da", "wmt16-da"], "task": "regress", "features": "R-H", "C": 10.0},
}


def build(data: Path, name: str, partial: str = "full", choose_c: bool = False) -> Training:
    settings = dict(RECIPES[name])
    folders = [data / "judgements" / "train" / folder for folder in settings.pop("sets")]
    files = [path for folder in folders for path in sorted(folder.iterdir()) if path.name.endswith("-en.tsv.gz")]
    settings |= {"C": None} if choose_c else {"folds": 0}
    return train(files, metric=Metric("lfg-f", partial=partial, progress=True), **settings)


def rebuild(data: Path, choose_c: bool = False) -> None:
    for name in RECIPES:
        training = build(data, name, choose_c=choose_c)
        training.model.save(DATA_FOLDER / f"{name}.en.model")
        click.echo(f"{name}: {training.model.training} {training.tried or ''}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--choose-c", is_flag=True, help="Cross-validate, which takes several minutes.")
def main(data: Path, choose_c: bool) -> None:
    rebuild(data, choose_c)


if __name__ == "__main__":
    main()
