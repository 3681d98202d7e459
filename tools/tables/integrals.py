"""Exponential, trigonometric and Fresnel integrals, and the dilogarithm."""

from .table import Table

TABLES: dict[str, Table] = {}
