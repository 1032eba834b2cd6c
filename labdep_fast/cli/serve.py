"""labdep serve"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from labdep_fast.cli.options import metric_options
from labdep_fast.tuning.pipe import serve

if TYPE_CHECKING:
    from labdep_fast.metric import Metric


@click.command("serve")
@click.option("--coco", is_flag=True, help="For coco-caption: EVAL gives a total after the scores, even after one.")
@metric_options
def command(metric: Metric, coco: bool) -> None:
    """Answer requests in Meteor's pipe protocol on standard input, until it ends.

    \b
    SCORE ||| reference ||| ... ||| hypothesis   gives numbers that add up over segments
    EVAL ||| numbers                             gives the score of such a sum, from 0 to 1
    EVAL ||| numbers ||| numbers ...             gives a line for each, and then their total
    """
    metric.load()  # a parser that cannot load ends the command, and does not fail each request
    serve(metric, sys.stdin.buffer, sys.stdout.buffer, coco=coco)
