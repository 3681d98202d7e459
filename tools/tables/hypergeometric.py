"""Gauss's hypergeometric function."""

from .table import Table

TABLES: dict[str, Table] = {}
