"""Your data: read a visitor's table, fit it, and say why a run failed."""
