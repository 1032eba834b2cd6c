"""The bundled models. They stand apart so that the command line can name them without importing NumPy."""

BUNDLED_BY_LANGUAGE = ("syntactic", "pr-hv-l", "r-h-l")  # which file these name depends on the parser
BUNDLED = ("default", "lfg-f", *BUNDLED_BY_LANGUAGE)
