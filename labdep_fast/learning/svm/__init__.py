"""Ranking and regression SVMs, and their solvers."""
