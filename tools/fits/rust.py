"""Fits and constants as Rust source."""

from typing import Any

import mpmath as mp

from .fitting import Function, fit

EPSILONS = (mp.mpf(2) ** -23, mp.mpf(2) ** -52)


def literals(values: list[Any]) -> str:
    return "&[" + ", ".join(repr(float(v)) for v in values) + "]"


def table(single: list[Any], double: list[Any]) -> str:
    return f"Table {{ single: {literals(single)}, double: {literals(double)} }}"


def series(name: str, doc: str, terms: list[Any], single: int) -> str:
    return f"/// {doc}\npub const {name}: Table = Table::truncated({single}, {literals(terms)});\n"


def constant(name: str, doc: str, single: list[Any], double: list[Any]) -> str:
    return f"/// {doc}\npub const {name}: Table = {table(single, double)};\n"


def fitted(
    name: str,
    doc: str,
    f: Function,
    low: Any,
    high: Any,
    rational: bool = False,
    scale: Function | None = None,
) -> str:
    single, double = (fit(f, mp.mpf(low), mp.mpf(high), eps / 5, rational, scale) for eps in EPSILONS)
    errors = [float(found.error / eps) for found, eps in zip((single, double), EPSILONS, strict=True)]
    doc = f"{doc}\n/// Error of the fit: {errors[0]:.2f} ε in `f32`, {errors[1]:.2f} ε in `f64`."
    if not rational:
        return constant(name, doc, single.numerator, double.numerator)
    parts = f"{table(single.numerator, double.numerator)}, {table(single.denominator, double.denominator)}"
    return f"/// {doc}\npub const {name}: [Table; 2] = [{parts}];\n"


def split(value: Any, bits: int) -> list[Any]:
    with mp.workprec(bits):
        high = +value
    return [high, value - high]


def wide(name: str, doc: str, value: Any) -> str:
    value = +value
    return constant(name, f"{doc}, and what rounding it leaves.", split(value, 24), split(value, 53))
