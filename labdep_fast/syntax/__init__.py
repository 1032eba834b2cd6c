"""Text or CoNLL-U to n-best parses."""
