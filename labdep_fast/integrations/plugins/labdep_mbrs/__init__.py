"""Importing this registers `--metric labdep` with mbrs."""

import labdep_fast.integrations.mbrs  # noqa: F401
