"""Check that the GPU trains the same models as the CPU, and time both. Needs no data.

    python benches/check_gpu.py [--rows 50000]

Exits with 1 if a model differs by over 1e-3 of its spread, or if the GPU is under 20 times as fast as two cores.
"""

import sys
import time
from dataclasses import replace

import click
import numpy as np
from threadpoolctl import threadpool_limits

from labdep_fast import LabdepError
from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.learning.svm.fitting import Svm
from labdep_fast.learning.validation import Learner
from labdep_fast.model.functions import KERNELS, Kernel

TYPES = 100


def make_problem(count: int) -> tuple[Floats, Judgements]:
    """Rows like PR-HV's (shares of matches, for types of which few are common), with noisy scores in groups of 4."""
    random = np.random.default_rng(0)
    quality = random.beta(4, 3, count)
    triples = random.poisson(12 / np.arange(1, TYPES + 1) ** 1.2, (2, count, TYPES))
    matches = random.binomial(triples.min(axis=0), quality[:, None])
    shares = [matches / np.maximum(total, 1) for side in triples for total in (side, side.sum(axis=1, keepdims=True))]
    scores = 3 * quality + random.normal(size=count)
    return np.hstack(shares), Judgements.from_arrays(scores, (np.arange(count) // 4).tolist())


def compare(task: str, kernel: str, C: float, rows: int, device: str) -> tuple[bool, float]:
    features, judgements = make_problem(rows)
    svm, seconds, outputs = Svm(kernel=Kernel(kernel)), [], []
    for where in ("cpu", device):
        start = time.perf_counter()
        function = Learner(task, replace(svm, device=where)).fit(features, judgements, C)
        seconds.append(time.perf_counter() - start)
        outputs.append(function(features[:2000]))
    error, speedup = np.abs(outputs[0] - outputs[1]).max() / outputs[0].std(), seconds[0] / seconds[1]
    click.echo(f"{task:8}{kernel:7}{rows:8,}{error:12.1e}{seconds[0]:9.2f}{seconds[1]:9.2f}{speedup:9.1f}")
    return error <= 1e-3, speedup


@click.command(help=__doc__)
@click.option("--rows", default=50_000, show_default=True, help="Size of the timed problem.")
@click.option("--device", type=click.Choice(["cuda", "cpu"]), default="cuda", help="cpu only tries out this script.")
def main(rows: int, device: str) -> None:
    try:
        Svm(device=device).check("rank")
    except LabdepError as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"task    kernel     rows  difference    cpu s{device + ' s':>9}  speedup")
    with threadpool_limits(2):
        # The small problems also compile CuPy's kernels, so that the timed one does not.
        small = [
            compare(task, kernel, 0.1, min(rows, 2000), device) for task in ("rank", "regress") for kernel in KERNELS
        ]
        same, speedup = compare("regress", "rbf", 1.0, rows, device)
    same = same and all(agrees for agrees, _ in small)
    click.echo(
        f"Same models: {'yes' if same else 'NO'}. At least 20 times as fast: {'yes' if speedup >= 20 else 'NO'}."
    )
    sys.exit(0 if same and speedup >= 20 else 1)


if __name__ == "__main__":
    main()
