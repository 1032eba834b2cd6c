"""Parses to triples, match matrices and features."""
