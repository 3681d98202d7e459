"""Zipf, from Riemann's and Hurwitz's zeta functions."""

from functools import cache
from typing import Any

import mpmath as mp

import exact
from tables.points import Points
from tables.table import Arguments, Table
from tables.tails import tails

DIGITS = 60


def exponent(p: Points) -> float:
    return p.either(p.between(1, 4), 1 + p.power(-6, 0), p.between(1, 60), p.beside(2, 1.7286), 1.0001, 50)


def point(p: Points) -> list[float]:
    return [exponent(p), p.either(p.whole(1, 12), p.whole(1, 3), round(p.power(0, 4)), round(p.power(0, 30)))]


def above(least: float) -> Arguments:
    return lambda p: [least + p.either(p.power(-5, 0), p.between(0.1, 6), p.between(0.1, 60))]


@cache
def from_count(s: Any, k: Any) -> Any:
    with mp.workdps(DIGITS):
        return exact.zeta(s, mp.mpf(k))


def total(s: Any) -> Any:
    return 1 + from_count(s, 2)


def sides(s: Any, k: Any) -> tuple[Any, Any]:
    upper = from_count(s, k + 1) / total(s)
    return 1 - upper, upper


def entropy(s: Any) -> Any:
    with mp.workdps(DIGITS + int(s)):
        return mp.log(mp.zeta(s)) - s * mp.zeta(s, derivative=1) / mp.zeta(s)


TABLES = {
    "Zipf.log_prob": Table(
        lambda s, k: -s * mp.log(k) - mp.log(total(s)),
        point,
        floor=lambda s, k: [0, mp.log(k), 0],
        whole=(1,),
    ),
    "Zipf.entropy": Table(entropy, lambda p: [exponent(p)], 100),
    "Zipf.mean": Table(lambda s: total(s - 1) / total(s), above(2), 100),
    "Zipf.variance": Table(lambda s: total(s - 2) / total(s) - (total(s - 1) / total(s)) ** 2, above(3), 100),
    **tails("Zipf", sides, point, rows=160, whole=(1,)),
}
