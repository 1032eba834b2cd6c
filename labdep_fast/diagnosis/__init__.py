"""Logical forms, decision trees and explanations."""

from labdep_fast.diagnosis.classifier import Classifier
from labdep_fast.diagnosis.corpus import Corpus
from labdep_fast.diagnosis.diagnosing import Diagnosis, diagnose
from labdep_fast.diagnosis.forms import LogicalForm, logical_form
from labdep_fast.diagnosis.record import append_run, read_record

__all__ = ["Classifier", "Corpus", "Diagnosis", "LogicalForm", "append_run", "diagnose", "logical_form", "read_record"]
