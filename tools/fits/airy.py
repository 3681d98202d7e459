"""Airy's functions Ai and Bi, and their derivatives. Far from 0, ζ is (2/3) |x|^(3/2)."""

from functools import cache
from typing import Any

import mpmath as mp

from .rust import EPSILONS, constant, fitted, split, table, wide
from .trigonometry import parts

# The series serve from −LEFT to each function's own end.
LEFT = 2
AI_END = 1
BI_END = 5


def maclaurin(name: str, title: str, function: Any, order: int, end: int) -> str:
    """By y″ = x y, each coefficient is the third before it over n (n − 1)."""
    terms = [function(0), function(0, 1), 0]
    for n in range(3, 120):
        terms.append(terms[n - 3] / (n * (n - 1)))
    terms = [n * term for n, term in enumerate(terms)][1:] if order else terms

    def kept(first: int, epsilon: Any) -> list[Any]:
        sizes = [(LEFT, 0.4), (end, abs(function(end, order)))]
        matters = (n for n, c in enumerate(terms) if any(abs(c) * x**n > s * epsilon / 8 for x, s in sizes))
        return terms[first : max(matters) + 1 : 3]

    halves = ", ".join(table(*(kept(first, epsilon) for epsilon in EPSILONS)) for first in (0, 1 + order))
    doc = (
        f"{title}(x) = P(x³) + {'x²' if order else 'x'} Q(x³) by Taylor's series, for x in [−{LEFT}, {end}]."
    )
    return f"/// {doc}\npub const {name}: [Table; 2] = [{halves}];\n"


def growth_removed(function: Any, order: int, sign: int, r: Any) -> Any:
    """At x = r^(−2/3), where the function goes as exp(sign · ζ)."""
    x = r ** (-mp.mpf(2) / 3)
    return function(x, order) * mp.exp(-sign * 2 / (3 * r)) * mp.root(x, 4) ** (1 - 2 * order)


@cache
def wave(order: int, s: Any) -> Any:
    """Ai − i Bi or its derivative at x = −s^(−1/3), over the leading term's power of x and its phase."""
    z = 1 / mp.cbrt(s)
    phase = 2 / (3 * mp.sqrt(s)) - (1 + 2 * order) * mp.pi / 4
    found = mp.mpc(mp.airyai(-z, order), -mp.airybi(-z, order))
    return found * mp.expj(-phase) * mp.root(z, 4) ** (1 - 2 * order)


def of_order(order: int) -> list[str]:
    slope, prime, power = ("_SLOPE", "′", "|x|^(−1/4)") if order else ("", "", "|x|^(1/4)")
    reach = mp.mpf(BI_END) ** -1.5
    return [
        maclaurin(f"AI{slope}_NEAR", f"Ai{prime}", mp.airyai, order, AI_END),
        maclaurin(f"BI{slope}_NEAR", f"Bi{prime}", mp.airybi, order, BI_END),
        fitted(
            f"AI{slope}_FAR",
            f"{power} exp(ζ) Ai{prime}(x) in x^(−3/2), for x ≥ {AI_END}.",
            lambda r: growth_removed(mp.airyai, order, -1, r),
            0,
            1,
            rational=True,
        ),
        fitted(
            f"BI{slope}_FAR",
            f"{power} exp(−ζ) Bi{prime}(x) in x^(−3/2) − 3/64, for x ≥ {BI_END}.",
            lambda t: growth_removed(mp.airybi, order, 1, t + mp.mpf(3) / 64),
            -3 / 64,
            reach - 3 / 64,
        ),
        fitted(
            f"AIRY{slope}_MODULUS",
            f"π {power} |Ai{prime}(x) − i Bi{prime}(x)| in |x|⁻³, for x ≤ −{LEFT}.",
            lambda s: mp.pi * abs(wave(order, s)),
            0,
            LEFT**-3,
            rational=True,
        ),
        fitted(
            f"AIRY{slope}_PHASE",
            f"Its angle less ζ − {3 if order else ''}π/4, times |x|^(3/2)/π, in the same variable.",
            lambda s: mp.arg(wave(order, s)) / (mp.pi * mp.sqrt(s)),
            0,
            LEFT**-3,
            rational=True,
            scale=lambda s: 1 / (mp.pi * (mp.sqrt(s) + 0.02)),
        ),
    ]


def short_parts(value: Any, bits: int) -> list[Any]:
    head, rest = split(value, bits - 1)
    return [head, *parts(rest, bits)[:2]]


def items() -> list[str]:
    return [
        wide("TWO_THIRDS", "2/3", mp.mpf(2) / 3),
        constant(
            "AIRY_HALF_TURNS",
            "2/(3π) in three floats. The first is one bit short, so that a shader's products are exact.",
            *(short_parts(2 / (3 * mp.pi), bits) for bits in (24, 53)),
        ),
        *of_order(0),
        *of_order(1),
    ]
