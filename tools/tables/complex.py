"""Functions of a complex argument."""

from .table import Table

TABLES: dict[str, Table] = {}
