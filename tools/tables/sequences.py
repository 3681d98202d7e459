"""Factorials, binomial coefficients and Bernoulli numbers."""

import math
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath as mp

from .points import Points
from .table import special


def factorial(n: Any) -> Any:
    with mp.workdps(40):
        return 0 if n < 0 else mp.gamma(min(n, 1000) + 1)


def factorial_slope(n: Any) -> list[Any]:
    with mp.workdps(60):
        return [0 if n < 0 else factorial(n) * mp.digamma(n + 1)]


def factorial_point(p: Points) -> list[float]:
    last = 34.04 if p.single else 170.62
    large = p.either(p.between(1, last), p.whole(1, int(last) + 2), p.beside(last))
    marks = p.beside(0.4616321449683623, 1, 7, 15.5, 31.5)
    return [p.either(p.everyday(), p.everyday(), p.between(0, 3), large, large, marks, p.sign() * p.wide())]


@cache
def comb_results(n: Any, k: Any) -> list[Any]:
    """The value and both partials."""
    if not 0 <= k <= n:
        return [0, 0, 0]
    with mp.workdps(60 + int(mp.log10((n + 1) / min(k or 1, 1)))):
        value, left = mp.binomial(n, k), mp.digamma(n - k + 1)
        return [value, value * (mp.digamma(n + 1) - left), value * (left - mp.digamma(k + 1))]


def comb_point(p: Points) -> list[float]:
    last, longest = (131, 15) if p.single else (1029, 31)
    whole, real, huge = (
        p.either(p.whole(1, 70), p.whole(1, last)),
        p.between(0, last),
        p.power(1, p.decades + 1),
    )
    few = p.either(p.whole(1, longest + 2), p.between(0, longest))
    n, k = p.random.choice(
        [
            [p.between(10, 30), p.between(0, 10)],
            [n := p.everyday(), n * p.either(p.between(0, 1), p.beside(0.5, 1))],
            [whole, p.whole(1, int(whole))],
            [real, real * p.between(0, 1)],
            [p.either(round(n := p.power(1.5, 3 if p.single else 10)), n), few],
            [huge, p.between(0, 1.1) * p.decades / math.log10(huge) + p.either(0, 0, 1)],
            [n := p.beta_argument(), min(n, 1) * p.power(-p.decades / 2, 0)],
        ]
    )
    return [n, p.either(k, k, n - k)]


def comb_edge(n: float, k: float) -> Any:
    """SciPy gives NaN for an infinite n and a k that is not whole."""
    if n == mp.inf and k >= 0:
        return 1 if k == 0 else mp.nan if k == mp.inf else mp.inf
    return comb_results(mp.mpf(n), mp.mpf(k))[0]


@cache
def bernoulli_fraction(n: int) -> Fraction:
    """By the recurrence of DLMF 24.5.3."""
    return -sum((math.comb(n + 1, j) * bernoulli_fraction(j) for j in range(n)), Fraction(-(n == 0))) / (
        n + 1
    )


def bernoulli(n: Any) -> Any:
    """Past 300 an even one need only overflow, with the sign of the one that is 4 before it."""
    found = bernoulli_fraction(int(n) if n < 300 else 300 + int(n) % 4)
    return mp.mpf(found.numerator) / found.denominator


def bernoulli_point(p: Points) -> list[float]:
    last = 35 if p.single else 132
    return [p.either(p.whole(0, 20), 2 * p.whole(0, last), 2 * p.whole(0, last), round(p.power(0, 17)))]


TABLES = {
    "factorial": special(factorial, factorial_point, slopes=factorial_slope, adaptive=False),
    "comb": special(
        lambda n, k: comb_results(n, k)[0],
        comb_point,
        slopes=lambda n, k: comb_results(n, k)[1:],
        adaptive=False,
        edge=comb_edge,
    ),
    "bernoulli": special(
        bernoulli,
        bernoulli_point,
        whole=(0,),
        adaptive=False,
        edge=lambda n: bernoulli(n) if n >= 0 and n.is_integer() else mp.nan,
    ),
}
