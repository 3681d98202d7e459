"""Debye's expansion of ln Iᵥ(x), in powers of 1/s for s = √(v² + x²)."""

from fractions import Fraction
from itertools import count, zip_longest
from typing import Any

import mpmath as mp

from .rust import EPSILONS, constant, fitted, literals, split, wide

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


def about_root(name: str, multiple: int, formula: str) -> list[str]:
    """Debye's exponent plus a `multiple` of x, over v, as a function of r = x/v."""

    def exponent(r: Any) -> Any:
        return mp.hypot(1, r) - mp.asinh(1 / r) + multiple * r

    def in_three(bits: int) -> list[Any]:
        high, low = split(root, bits)
        return [high, *split(low, bits)]

    root = mp.findroot(exponent, 0.5)
    slope = mp.hypot(1, root) / root + multiple
    return [
        constant(name, f"The root of {formula}, as a sum of three floats.", in_three(24), in_three(53)),
        wide(f"{name}_SLOPE", "The slope there", slope),
        fitted(
            f"{name}_REST",
            "What the function adds to its tangent at a distance u, over u², for |u| ≤ 1/8.",
            lambda u: (exponent(root + u) / u - slope) / u,
            -0.125,
            0.125,
        ),
    ]


def items() -> list[str]:
    values, slopes = (", ".join(pair) for pair in zip(*map(tables, EPSILONS, FROM), strict=True))
    return [
        constant("DEBYE_FROM", "The least s = √(v² + x²) for the two series below.", [FROM[0]], [FROM[1]]),
        "/// ln Iᵥ(x) − s + v asinh(v/x) + ln √(2πs), in `f32` and in `f64`: for each power of 1/s from the\n"
        "/// first, a polynomial in v²/s².\n"
        f"pub const DEBYE: [&[&[f64]]; 2] = [{values}];\n",
        "/// The same for s²/x times its derivative in x.\n"
        f"pub const DEBYE_SLOPE: [&[&[f64]]; 2] = [{slopes}];\n",
        *about_root("PLAIN_ROOT", 0, "√(1 + r²) − asinh(1/r)"),
        *about_root("SCALED_ROOT", 1, "√(1 + r²) − asinh(1/r) + r"),
    ]
