"""Reading a visitor's file into a table, and saying how it was read."""

from .reading import Table, read_table

__all__ = ["Table", "read_table"]
