"""Metric, its settings and signature, rows and chunks."""

from labdep_fast.metric.metric import Metric

__all__ = ["Metric"]
