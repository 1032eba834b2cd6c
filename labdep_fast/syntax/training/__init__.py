"""Training of built-in parsers. Needs the `train` extra; nothing that scores imports it."""
