"""labdep mertdir"""

from __future__ import annotations

import os
from typing import Any

import click

from labdep_fast.cli.moses_options import metric_settings
from labdep_fast.model.names import BUNDLED
from labdep_fast.tuning.mertdir import make_mertdir

_CACHE = "labdep.cache"  # mert-moses.pl runs the scripts in its working folder


@click.command("mertdir")
@click.argument("folder", type=click.Path(file_okay=False))
@click.option(
    "--moses", required=True, type=click.Path(exists=True, file_okay=False), help="Folder with mert, kbmira and pro."
)
@metric_settings
def command(folder: str, moses: str, encoding: str, plain_text: bool, **settings: Any) -> None:
    """Set up FOLDER, so that `mert-moses.pl --mertdir FOLDER` tunes towards this metric."""
    from labdep_fast.metric import Metric

    Metric(**settings).load()  # a wrong setting shows now, and not after the first run of the decoder
    for name in ("model", "parser"):
        if settings[name] not in (None, *BUNDLED, "builtin", "stanza"):
            settings[name] = os.path.abspath(settings[name])
    options = ["--cache", _CACHE, "--encoding", encoding, *(["--plain-text"] if plain_text else [])]
    if (nbest := settings.pop("nbest")) is not None:
        options += ["-k", str(nbest)]
    if (synonyms := settings.pop("synonyms")) is not None:
        options.append("--synonyms" if synonyms else "--no-synonyms")
    options += [f"--{name}={value}" for name, value in sorted(settings.items()) if value is not None]
    make_mertdir(folder, moses, options)
    click.echo(os.path.abspath(folder))
