"""Adapters for other libraries. Each module imports its own library, and this one imports none."""

from pathlib import Path

EVALUATE_MODULE = str(Path(__file__).with_name("evaluate.py"))  # for `evaluate.load`
MBRS_PLUGIN = str(Path(__file__).with_name("plugins") / "labdep_mbrs")  # for mbrs's `--plugin_dir`
