"""Files, tables and callers' lists to clean segments; language codes."""
