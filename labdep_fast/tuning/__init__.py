"""Optimising towards the metric: MERT and MIRA, minimum Bayes risk selection, and rewards."""

from labdep_fast.tuning.candidates import Optimum, rerank
from labdep_fast.tuning.mbr import Choice, select_mbr
from labdep_fast.tuning.mert import tune_mert
from labdep_fast.tuning.mira import tune_mira
from labdep_fast.tuning.nbest import NbestList, read_nbest
from labdep_fast.tuning.reward import Reward
from labdep_fast.tuning.scoring import Quality, TuningSet, read_references
from labdep_fast.tuning.tuner import Tuned, tune
from labdep_fast.tuning.weights import format_weights, read_weights, weight_vector

__all__ = [
    "Choice",
    "NbestList",
    "Optimum",
    "Quality",
    "Reward",
    "Tuned",
    "TuningSet",
    "format_weights",
    "read_nbest",
    "read_references",
    "read_weights",
    "rerank",
    "select_mbr",
    "tune",
    "tune_mert",
    "tune_mira",
    "weight_vector",
]
