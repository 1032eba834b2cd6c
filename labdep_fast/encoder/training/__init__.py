"""Training the multilingual encoder. Needs the `train` extra."""
