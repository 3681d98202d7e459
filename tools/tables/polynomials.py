"""Orthogonal polynomials and spherical harmonics.

Chebyshev's come from their angles. mpmath's series for the others are too slow at a high degree, so those
come from the three-term recurrences, in decimals of 60 digits.

Every floor is a local envelope, and is 0 where the function does not oscillate: see `envelopes`.
"""

import math
from functools import cache, partial
from typing import Any

import mpmath as mp
import scipy.special as sp

from exact import Function

from . import harmonics
from .points import Points
from .recurrences import MAX_DEGREE, degree, envelopes, gegenbauer, overflow, three_terms
from .table import Table, special

# Jacobi's parameters for each kind.
KINDS = {"t": (-0.5, -0.5), "u": (0.5, 0.5), "v": (-0.5, 0.5), "w": (0.5, -0.5)}


def jacobi_floor(alpha: float, beta: float, n: Any, x: Any, value: Any, slope: Any) -> list[Any]:
    def equation(x: Any) -> tuple[Any, Any]:
        total = alpha + beta
        return ((total + 2) * x + alpha - beta) / (2 - 2 * x * x), n * (n + total + 1) / (1 - x * x)

    return envelopes(value, slope, equation, x, abs(x) if alpha == beta else mp.inf) if abs(x) < 1 else [0, 0]


def on_interval(p: Points, n: int, is_shifted: bool = False) -> float:
    """Inside, beside the centre, at the ends and on both sides of them, and out to overflow."""
    turn = p.either(p.between(0, 12), p.power(-4, 2)) / (n + 1)
    growth = p.either(turn, p.between(0, 0.99 if n < 3 else 1.05) * overflow(p) / (n + 1))
    gap = p.either(2 * math.sin(turn / 2) ** 2, -2 * math.sinh(growth / 2) ** 2, p.beside(1) - 1)
    side, tiny = p.sign(), p.power(-p.decades, -1)
    inside = [p.between(-1, 1), p.between(-1, 1), math.cos(math.pi * p.whole(1, n + 1) / (n + 1.5))]
    x = p.either(*inside, side * p.either(tiny, p.power(-8, 0)), side * p.either(1, p.wide()))
    if not is_shifted:
        return p.either(x, x, side * (1 - gap), p.either(x, side * (1 - gap), side * p.beside(16)))
    end = p.either(gap / 2, 1 - gap / 2)
    return p.either((x + 1) / 2, (x + 1) / 2, end, p.either(end, side * tiny, side * p.beside(16)))


def edge_of(function: Function, least: float = -math.inf) -> Function:
    """SciPy's value for an integer degree, and at an infinite x the limit."""

    def edge(n: float, x: float) -> Any:
        if not n.is_integer() or n < least:
            return math.nan
        value = function(int(n), math.copysign(1e50, x) if math.isinf(x) else x)
        return value * math.inf if abs(value) > 1e40 else value

    return edge


def polynomial(pair: Function, floor: Function, point: Function, edge: Function) -> Table:
    """`pair` gives the value and the slope, and `floor` their envelopes."""
    pair = cache(pair)

    def floors(n: Any, x: Any) -> list[Any]:
        value, slope = floor(n, x, *pair(n, x))
        return [value, 0, slope]

    return special(
        lambda n, x: pair(n, x)[0],
        point,
        slopes=lambda n, x: [0, pair(n, x)[1]],
        floor=floors,
        whole=(0,),
        adaptive=False,
        edge=edge,
    )


def by_angle(kind: str, n: Any, x: Any) -> tuple[Any, Any]:
    """With x = cos θ, each kind is f((n + h)θ)/f(hθ), where f is the sine or the cosine."""
    alpha, beta = KINDS[kind]
    h = (alpha + beta + 1) / 2
    # The quotients are 0/0 at the ends, and cancel beside them and beside 0. The arccosine cancels far out.
    digits = 120 + 2 * int(max(abs(mp.log10(size)) for size in (abs(x) or 1, abs(1 - abs(x)) or 1e-70)))
    with mp.workdps(digits):
        angle = mp.acos(x * (1 - mp.mpf(10) ** -70) if abs(x) == 1 else x)
        f, f_slope = (mp.sin, mp.cos) if alpha > 0 else (mp.cos, lambda t: -mp.sin(t))
        value = f((n + h) * angle) / f(h * angle)
        slope = (h * f_slope(h * angle) * value - (n + h) * f_slope((n + h) * angle)) / f(h * angle)
        value, slope = (mp.chop(mp.re(part), mp.eps * 1e50) for part in (value, slope / mp.sin(angle)))
        return value, slope if n else 0


def chebyshev(kind: str, is_shifted: bool) -> Table:
    scale, shift = (2, 1) if is_shifted else (1, 0)

    def pair(n: Any, x: Any) -> tuple[Any, Any]:
        value, slope = by_angle(kind, n, scale * x - shift)
        return value, scale * slope

    def floor(n: Any, x: Any, value: Any, slope: Any) -> list[Any]:
        size, slope_size = jacobi_floor(*KINDS[kind], n, scale * x - shift, value, slope / scale)
        return [size, scale * slope_size]

    def point(p: Points) -> list[float]:
        n = degree(p, int(p.either(MAX_DEGREE, 2 ** (24 if p.single else 53) - 1)))
        return [n, on_interval(p, n, is_shifted)]

    def in_scipy(n: int, x: float) -> Any:
        y, last = scale * x - shift, {"u": 0, "v": -1, "w": 1}.get(kind)
        return (
            sp.eval_chebyt(n, y) if last is None else sp.eval_chebyu(n, y) + last * sp.eval_chebyu(n - 1, y)
        )

    return polynomial(pair, floor, point, edge_of(in_scipy))


def hermite(lead: int, in_scipy: Function) -> Table:
    def point(p: Points) -> list[float]:
        # Past these degrees nearly every value overflows, and only its sign is tested.
        finite = (50 if p.single else 270) + (10 if lead == 1 else 0)
        n = degree(p, int(p.either(finite, finite, 2 * finite, MAX_DEGREE)))
        turning = 2 * math.sqrt((n + 0.5) / lead)
        large = math.exp(p.between(0, 0.99 if n < 3 else 1.05) * overflow(p) / max(n, 1))
        rare = p.either(p.beside(16), p.wide(), p.power(-p.decades, 0), large)
        return [n, p.sign() * p.either(p.between(0, 5), p.between(0, 1.2) * turning, p.beside(turning), rare)]

    def floor(n: Any, x: Any, value: Any, slope: Any) -> list[Any]:
        return envelopes(value, slope, lambda x: (lead * x / 2, lead * n), x, abs(x))

    pair = partial(three_terms, lambda k: (lead, 0, lead * k, 1))
    return polynomial(pair, floor, point, edge_of(in_scipy, least=0))


def laguerre_point(p: Points) -> list[float]:
    n = degree(p, MAX_DEGREE)
    first_zeros = p.sign() * p.power(-6, 2) / (n + 1)
    growth = p.between(0, 1.05) * overflow(p)
    large = p.either(2 * growth, -growth * growth / (4 * n + 4), p.sign() * math.exp(growth / max(n, 1.1)))
    rare = p.either(p.beside(4 * n + 2), p.sign() * p.beside(128), p.sign() * p.wide(), -p.everyday())
    return [n, p.either(p.everyday(), p.between(0, 5 * min(n + 1, 400)), first_zeros, large, rare)]


def laguerre_floor(n: Any, x: Any, value: Any, slope: Any) -> list[Any]:
    return envelopes(value, slope, lambda x: ((x - 1) / (2 * x), n / x), x) if x > 0 else [0, 0]


def legendre_point(p: Points) -> list[float]:
    n = degree(p, MAX_DEGREE)
    return [n, on_interval(p, n)]


TABLES = {
    **{f"eval_cheby{kind}": chebyshev(kind, is_shifted=False) for kind in KINDS},
    **{f"eval_sh_cheby{kind}": chebyshev(kind, is_shifted=True) for kind in KINDS},
    "eval_hermite": hermite(2, sp.eval_hermite),
    "eval_hermitenorm": hermite(1, sp.eval_hermitenorm),
    "eval_laguerre": polynomial(
        partial(three_terms, lambda k: (-1, 2 * k + 1, k, k + 1)),
        laguerre_floor,
        laguerre_point,
        edge_of(sp.eval_laguerre),
    ),
    "eval_legendre": polynomial(
        partial(three_terms, gegenbauer(1)),
        partial(jacobi_floor, 0, 0),
        legendre_point,
        edge_of(sp.eval_legendre),
    ),
    **harmonics.TABLES,
}
