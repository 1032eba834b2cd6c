"""Segments to word vectors, costs, classes and one parse, in any language."""
