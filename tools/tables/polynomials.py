"""Orthogonal polynomials and spherical harmonics."""

from .table import Table

TABLES: dict[str, Table] = {}
