"""Refuses, for every command and before any work, to write over one of its own inputs.

A parameter is an output if its type is a `click.Path` that need not exist. Any other that may name a file is an
input, so that a new option is protected without being listed here.
"""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Hashable, Iterator
from typing import IO, Any

import click

from labdep_fast._util.files import descriptor_of, display_name
from labdep_fast.errors import InputError
from labdep_fast.model.names import BUNDLED

# Words that a command never opens as files, although users name outputs after them: `-l de -o de`, `-m bleu -o bleu`.
_NEVER_FILES = {"lang", "langs", "source_lang", "label", "exclude", "target", "columns", "feature_set", "features"}
_BUILT_IN_NAMES = {*BUNDLED, "bleu", "chrf", "ter", "builtin", "stanza"}


def refuse_overwriting(context: click.Context) -> None:
    inputs: dict[Hashable, str] = {}
    outputs: list[tuple[str, str]] = []
    for parameter in context.command.params:
        values = context.params.get(parameter.name or "")
        paths = [os.fspath(value) for value in _each(values) if isinstance(value, str | os.PathLike)]
        if isinstance(parameter.type, click.Path) and not parameter.type.exists:
            outputs += [(parameter.opts[0], path) for path in paths]
        else:
            inputs.update((key, path) for path in _read_by(parameter, paths) if (key := _identity(path, sys.stdin)))
    if standard_input := _identity("-", sys.stdin):
        inputs.setdefault(standard_input, "-")

    written: dict[Hashable, tuple[str, str]] = {}
    for option, path in outputs:
        key = _identity(path, sys.stdout)
        name = "standard output" if path == "-" else f"{option} {display_name(path)}"
        if key in inputs:
            raise InputError(f"{name} would overwrite an input ({display_name(inputs[key])}); write to another file")
        if key is None and path != "-" and not os.path.exists(path):
            key = os.path.realpath(path)
        if key in written and not (_is_appended(path) and _is_appended(written[key][1])):
            raise click.UsageError(f"{written[key][0]} and {option} must name different files", context)
        if key:
            written[key] = option, path


def _each(values: Any) -> Iterator[Any]:
    if isinstance(values, tuple | list):
        for value in values:
            yield from _each(value)
    else:
        yield values


def _read_by(parameter: click.Parameter, values: list[str]) -> list[str]:
    if isinstance(parameter.type, click.Path):
        return values
    if parameter.type is not click.STRING or parameter.name in _NEVER_FILES:
        return []
    # Moses' programs take their files as lists between commas.
    return [path for value in values if value not in _BUILT_IN_NAMES for path in (value, *value.split(","))]


def _identity(path: str, standard_stream: IO[str] | None) -> Hashable:
    """What links to one file or folder share. None for a device or a pipe, which writing does not destroy."""
    try:
        status = os.fstat(standard_stream.fileno()) if path == "-" and standard_stream else os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else None


def _is_appended(path: str) -> bool:
    return path == "-" or descriptor_of(path) is not None
