"""The power of 2, and Lambert's function."""

from typing import Any

import mpmath as mp

from .fitting import Function, fit
from .rust import fitted, table, wide

# One step of fourth order takes a guess within this to the precision of `f32`.
GUESS_TOLERANCE = 1e-3


def rise(p: Any) -> Any:
    """1 + W where p² = 2 (1 + e x), on the lower branch for a negative p."""
    return 1 + mp.re(mp.lambertw((p * p / 2 - 1) / mp.e, -(p < 0)))


def upper_ratio(t: Any) -> Any:
    ln = (t + mp.mpf(1) / 3) ** 2 - mp.mpf(15) / 32
    return mp.re(mp.lambertw(mp.expm1(ln))) / ln


def lower_ratio(t: Any) -> Any:
    ln = -1 - (t + mp.mpf(9) / 20) ** 2
    return mp.re(mp.lambertw(-mp.exp(ln), -1)) / ln


def guess(name: str, doc: str, f: Function) -> str:
    found = fit(f, mp.mpf(0), mp.mpf(28), GUESS_TOLERANCE, True, None)
    parts = ", ".join(table(part, part) for part in (found.numerator, found.denominator))
    doc = f"{doc}\n/// It is only a guess, within {float(found.error):.0e}."
    return f"/// {doc}\npub const {name}: [Table; 2] = [{parts}];\n"


def items() -> list[str]:
    return [
        fitted(
            "EXP2",
            "(2ʳ − 1)/r, for |r| ≤ 1/2.",
            lambda r: (2**r - 1) / r,
            -0.5,
            0.5,
            scale=lambda r: 2**r / (abs(r) + 0.02),
        ),
        wide("INVERSE_E", "1/e", 1 / mp.e),
        fitted(
            "LAMBERT_NEAR",
            "(1 + W − p)/p² in p = ±√(2 (1 + e x)), with the sign of 1 + W, for |p| ≤ 0.61.",
            lambda p: (rise(p) - p) / (p * p),
            -0.61,
            0.61,
            scale=lambda p: 1 / (abs(p) + 0.02),
        ),
        guess("LAMBERT_UPPER", "W₀(x)/L in √(L + 15/32) − 1/3, for L = ln(1 + x) and x ≥ −0.3.", upper_ratio),
        guess("LAMBERT_LOWER", "W₋₁(x)/L in √(−1 − L) − 9/20, for L = ln(−x) and x ≥ −0.3.", lower_ratio),
    ]
