"""Debye's expansion of ln Iᵥ(x), in powers of 1/s for s = √(v² + x²)."""

from fractions import Fraction
from itertools import count, zip_longest
from typing import Any

from .rust import EPSILONS, constant, literals

# The least s in `f32` and in `f64`.
FROM = (14, 32)
Polynomial = list[Fraction]


def total(*polynomials: Polynomial) -> Polynomial:
    return [sum(column, Fraction(0)) for column in zip_longest(*polynomials, fillvalue=Fraction(0))]


def product(f: Polynomial, g: Polynomial) -> Polynomial:
    return total(*([Fraction(0)] * i + [a * b for b in g] for i, a in enumerate(f)))


def at(f: Polynomial, q: Fraction) -> Fraction:
    return sum((c * q**m for m, c in enumerate(f)), Fraction(0))


def next_slope(known: list[Polynomial]) -> Polynomial:
    """With q = v²/s², let x I′/I = s + (1 - q) Σ Gₖ(q)/sᵏ over k ≥ 0, where G₀ = -1/2.

    Bessel's equation says that x (x I′/I)′ + (x I′/I)² = s². Its terms in 1/sᵏ give Gₖ₊₁.
    """
    k, rest = len(known) - 1, [Fraction(1), Fraction(-1)]
    derivative = [(m + Fraction(k, 2)) * c for m, c in enumerate(product(rest, known[k]))]
    square = total(*(product(known[i], known[k - i]) for i in range(k + 1)))
    return total(derivative, [-c / 2 for c in product(rest, square)])


def tables(eps: Any, least: int) -> tuple[str, str]:
    """A term is kept if it matters to a derivative of the function that it belongs to."""
    slopes = [[Fraction(-1, 2)]]
    values: list[Polynomial] = []
    for k in count(1):
        slope = next_slope(slopes)
        size = max(abs(at(slope, Fraction(i, 50))) for i in range(51))
        if float(size * (k + 1) / least**k) < eps:
            break
        slopes.append(slope)
        if float(size / least**k) > eps / 4:
            values.append([-c / (k + 2 * m) for m, c in enumerate(slope)])
    return rows(values), rows(slopes[1:])


def rows(polynomials: list[Polynomial]) -> str:
    return f"&[{', '.join(map(literals, polynomials))}]"


def items() -> list[str]:
    values, slopes = (", ".join(pair) for pair in zip(*map(tables, EPSILONS, FROM), strict=True))
    return [
        constant("DEBYE_FROM", "The least s = √(v² + x²) for the two series below.", [FROM[0]], [FROM[1]]),
        "/// ln Iᵥ(x) − s + v asinh(v/x) + ln √(2πs), in `f32` and in `f64`: for each power of 1/s from the\n"
        "/// first, a polynomial in v²/s².\n"
        f"pub const DEBYE: [&[&[f64]]; 2] = [{values}];\n",
        "/// The same for s²/x times its derivative in x.\n"
        f"pub const DEBYE_SLOPE: [&[&[f64]]; 2] = [{slopes}];\n",
    ]
