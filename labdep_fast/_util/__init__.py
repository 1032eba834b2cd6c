"""Whole-file writing, threads, progress bars and Dask."""
