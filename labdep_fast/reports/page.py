"""Renders the templates beside this module into pages that need no other file and no network."""

from __future__ import annotations

from functools import cache

import jinja2

from labdep_fast._version import __version__
from labdep_fast.reports.plots import Axis


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("labdep_fast.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, Axis=Axis)
    return environment


def render_page(template: str, **context: object) -> str:
    """Fill a template, usually one that extends base.html. Every value is escaped, so users' markup stays text."""
    return _environment().get_template(template).render(context)
