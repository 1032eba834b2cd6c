"""Features to a score: functions, the map to 0-100, and model files."""
