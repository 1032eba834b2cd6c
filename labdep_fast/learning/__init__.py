"""Judgements, SVMs, model files and agreement with people."""
