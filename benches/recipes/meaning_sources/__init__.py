"""Where the entries of the meaning tables come from."""
