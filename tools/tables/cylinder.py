"""Bessel functions of the first and second kinds."""

from .table import Table

TABLES: dict[str, Table] = {}
