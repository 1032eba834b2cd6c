"""What `train-parser` and `train-encoder` share."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from labdep_fast._util.parallel import available_cores
from labdep_fast.errors import InputError, MissingExtraError

seed_option = click.option("--seed", type=click.IntRange(0, 2**31), default=1, show_default=True)
work_option = click.option(
    "--work", type=click.Path(file_okay=False), help="Keep checkpoints here, to go on after a stop."
)


@contextmanager
def training_folder(what: str, output: str, work: str | None, jobs: int | None, quiet: bool) -> Iterator[Path]:
    """Refuse now what would fail after hours, set PyTorch up, and give the folder for checkpoints."""
    if not all(map(find_spec, ["torch", "onnx", "transformers"])):
        raise MissingExtraError(f"training {what} needs PyTorch: pip install 'labdep_fast[train]'")
    if not os.access(Path(output).parent, os.W_OK):
        raise InputError(f"cannot write {output}: its folder is missing or read-only")
    import torch

    if not quiet:
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
        logging.getLogger("labdep_fast").setLevel(logging.INFO)
    torch.set_num_threads(jobs or available_cores())
    with nullcontext(work) if work else TemporaryDirectory() as folder:
        yield Path(folder)
