"""What the polynomials and the spherical harmonics share: recurrences, envelopes and degrees."""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import mpmath as mp

from exact import Function

from .points import Points

MAX_DEGREE = 10_000
DECIMALS = decimal.Context(prec=60, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
# For each k, the a, b, c and d of d p[k + 1] = (a x + b) p[k] - c p[k - 1].
Terms = Callable[[int], tuple[int, int, int, int]]


def envelopes(value: Any, slope: Any, equation: Function, x: Any, to_centre: Any = mp.inf) -> list[Any]:
    """Of a solution of f″ - 2a f′ + b f = 0 and of its slope, where `equation` gives a and b.

    It oscillates where ω² = b - a² is positive. Beside a turning point, ω is that of Airy's function.
    Beside a centre of symmetry, whichever of the two is odd keeps its relative error.
    """

    def square(x: Any) -> Any:
        a, b = equation(x)
        return b - a * a

    if square(x) <= 0:
        return [0, 0]
    growth = equation(x)[0]
    frequency = max(mp.sqrt(square(x)), mp.cbrt(abs(mp.diff(square, x))))
    if frequency * to_centre < 1:
        return [0, 0]
    size = mp.hypot(value, (slope - growth * value) / frequency)
    return [size, size * mp.hypot(frequency, growth)]


def three_terms(terms: Terms, n: Any, x: Any) -> tuple[Any, Any]:
    """The polynomial and its slope."""
    with decimal.localcontext(DECIMALS):
        point = Decimal(mp.nstr(x, 60))
        before, value, slope_before, slope = map(Decimal, (0, 1, 0, 0))
        for a, b, c, d in map(terms, range(int(n))):
            factor = a * point + b
            slope_before, slope = slope, (factor * slope + a * value - c * slope_before) / d
            before, value = value, (factor * value - c * before) / d
        return mp.mpf(str(value)), mp.mpf(str(slope))


def gegenbauer(twice_lambda: int) -> Terms:
    return lambda k: (2 * k + twice_lambda, 0, k + twice_lambda - 1, k + 1)


def degree(p: Points, greatest: int) -> int:
    """Each run of the unrolled degrees, the first ones past them, and then any."""
    high = p.either(*[p.power(1.3, math.log10(greatest))] * 4, p.between(0.5, 1) * greatest, greatest)
    return int(p.either(p.whole(0, 10), p.whole(0, 20), p.whole(12, 40), high))


def overflow(p: Points) -> float:
    """The logarithm of the greatest float."""
    return 88.7 if p.single else 709.8
