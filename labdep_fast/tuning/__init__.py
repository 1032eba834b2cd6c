"""MERT, MIRA, MBR, and the protocols of tuning tools."""
