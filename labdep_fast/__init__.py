"""A fast machine-translation metric over labelled dependencies."""

from labdep_fast._version import __version__

__all__ = ["__version__"]
