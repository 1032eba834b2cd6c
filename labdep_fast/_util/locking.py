"""Taking turns at a file that several processes read, add to and replace."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from labdep_fast._util.files import FilePath


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Hold the only lock on `path`. A missing file is there, empty, for the time of the block.

    The lock is on the file and not on its folder, since network file systems lock only what is open for writing.
    """
    target = os.path.realpath(path)
    while True:
        is_new = not os.path.exists(target)
        with open(path, "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not _is_at(file.fileno(), target):
                continue  # the last holder replaced it while we waited
            try:
                yield
            finally:
                if is_new and _is_at(file.fileno(), target) and not os.path.getsize(target):
                    os.unlink(target)
            return


def _is_at(descriptor: int, path: str) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    return False
