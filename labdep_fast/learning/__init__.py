"""Judgements, SVMs, agreement with people, and significance."""
