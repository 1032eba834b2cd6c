"""A folder for `mert-moses.pl --mertdir`: Moses' own optimisers beside our extractor and evaluator."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from labdep_fast._util.files import FilePath, atomic_write
from labdep_fast.errors import InputError

_OPTIMISERS = ("mert", "kbmira", "pro")
_PRO_TRAINER = "megam_i686.opt"  # only some installations have it
_OURS = ("extractor", "evaluator")
_PREAMBLE = "#!/bin/sh\n# Written by labdep mertdir.\n"


def make_mertdir(folder: FilePath, moses_bin: FilePath, options: Sequence[str] = ()) -> None:
    """Create or update `folder`. Its scripts run this Python, and pass `options` to both commands."""
    target, source = Path(folder), Path(moses_bin).resolve()
    for name in _OPTIMISERS:
        if not (source / name).is_file() or not os.access(source / name, os.X_OK):
            raise InputError(f"{source} has no program {name!r}; give the bin folder of a Moses build")
    if target.resolve() == source:
        raise InputError(f"{folder} is Moses' own folder, whose extractor would be lost; name a new one")
    links = [*_OPTIMISERS, *([_PRO_TRAINER] if (source / _PRO_TRAINER).exists() else [])]
    for name in (*links, *_OURS):
        path = target / name
        if os.path.lexists(path) and not (_is_our_script(path) if name in _OURS else path.is_symlink()):
            raise InputError(f"{path} exists and was not made by labdep; name a new folder")

    target.mkdir(parents=True, exist_ok=True)
    for name in links:
        (target / name).unlink(missing_ok=True)
        (target / name).symlink_to(source / name)
    for name in _OURS:
        # -P keeps the files in Moses' working folder from being imported.
        command = shlex.join([sys.executable, "-P", "-m", "labdep_fast", name, *options])
        with atomic_write(target / name) as script:
            script.write(f'{_PREAMBLE}exec {command} "$@"\n')
        (target / name).chmod(0o755)


def _is_our_script(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_PREAMBLE)) == _PREAMBLE.encode()
