"""VonMisesFisher. In an even number of dimensions, a vector here repeats one pair of entries."""

import math
from functools import cache
from typing import Any

import mpmath as mp

from tables.bessel_i import ln_ive_and_ratio
from tables.points import Points
from tables.table import Table


def concentration(p: Points, d: int) -> float:
    return p.either(p.parameter(), p.between(0, 40), p.beside(1, 2, 14, 32), d * p.power(-2, 3))


def vector(p: Points, size: int) -> list[float]:
    scale = p.either(1, p.power(-3, 3), p.power(-25, 25))
    return [scale * p.random.gauss(0, 1) * p.either(1, 1, p.power(-4, 0)) for _ in range(size)]


def near(p: Points, loc: list[float], spread: float, length: float) -> list[float]:
    """A value about `spread` from loc, from its opposite, or anywhere. Its length may be a little off."""
    side = p.either(1, 1, 1, -1, 0) / math.hypot(*loc)
    x = [side * entry + spread * p.random.gauss(0, 1) for entry in loc]
    factor = length * p.either(1, p.between(0.96, 1.04)) / math.hypot(*x)
    return [factor * entry for entry in x]


@cache
def normalizer(d: int, kappa: Any) -> tuple[Any, Any]:
    """Minus the log density at the mode, and the mean cosine."""
    v = mp.mpf(d) / 2 - 1
    with mp.workdps(max(mp.mp.dps, 60)):
        ln, ratio = ln_ive_and_ratio(v, kappa)
        return ln + (v + 1) * mp.log(2 * mp.pi) - v * mp.log(kappa), ratio


def cosine(loc: list[Any], x: list[Any]) -> Any:
    return mp.fdot(loc, x) / (mp.norm(loc) * mp.norm(x))


def log_prob(d: int, loc: list[Any], kappa: Any, x: list[Any]) -> Any:
    return kappa * (cosine(loc, x) - 1) - normalizer(d, kappa)[0]


def log_prob_floor(d: int, loc: list[Any], kappa: Any, x: list[Any]) -> list[Any]:
    """Each crosses 0. An entry of a gradient is measured against the length of the whole."""
    cos = cosine(loc, x)
    pull = kappa * mp.sqrt(1 - cos**2)
    return [
        entropy_floor(d, kappa),
        *[pull / mp.norm(loc)] * len(loc),
        1 - normalizer(d, kappa)[1],
        *[pull / mp.norm(x)] * len(x),
    ]


def entropy(d: int, kappa: Any) -> Any:
    ln, ratio = normalizer(d, kappa)
    return ln + kappa * (1 - ratio)


def entropy_floor(d: int, kappa: Any) -> Any:
    return max(d, abs(normalizer(d, kappa)[0]))


def mean(d: int, kappa: Any, a: Any, b: Any) -> Any:
    return normalizer(d, kappa)[1] * a / mp.sqrt((a * a + b * b) * d / 2)


def variance(d: int, kappa: Any, a: Any, b: Any) -> Any:
    ratio, square = normalizer(d, kappa)[1], a * a / ((a * a + b * b) * d / 2)
    return ratio / kappa + square * (1 - d * ratio / kappa - ratio**2)


def in_space(p: Points) -> list[float]:
    loc, kappa = vector(p, 3), concentration(p, 3)
    return [*loc, kappa, *near(p, loc, p.power(-1, 1) / math.sqrt(kappa), 1)]


def in_pairs(d: int) -> dict[str, Table]:
    def point(p: Points) -> list[float]:
        kappa = concentration(p, d)
        return [kappa, *near(p, [3, 4], p.power(-1, 0.5) * math.sqrt(d / kappa), math.sqrt(2 / d))]

    def floor(kappa: Any, *x: Any) -> list[Any]:
        """Sums of thousands of equal terms round the same way at each step, and double the error."""
        value, _, _, in_kappa, *in_x = log_prob_floor(d, [3, 4], kappa, list(x))
        return [value, in_kappa, *(size * (2 if d > 1000 else 1) for size in in_x)]

    def moment(function: Any) -> Table:
        def moment_floor(kappa: Any, a: Any, b: Any) -> list[Any]:
            terms = normalizer(d, kappa)[1] / (kappa if function is variance else mp.sqrt(d / 2))
            return [0, 0, *[terms / mp.hypot(a, b)] * 2]

        if d > 2:
            return Table(
                lambda kappa: function(d, kappa, mp.mpf(3), 4), lambda p: [concentration(p, d)], rows=100
            )
        return Table(
            lambda *args: function(d, *args),
            lambda p: [concentration(p, d), *vector(p, 2)],
            rows=100,
            floor=moment_floor,
        )

    return {
        f"VonMisesFisher.log_prob.{d}": Table(
            lambda kappa, *x: log_prob(d, [3, 4], kappa, list(x)), point, rows=100, floor=floor
        ),
        f"VonMisesFisher.entropy.{d}": Table(
            lambda kappa: entropy(d, kappa),
            lambda p: [concentration(p, d)],
            rows=100,
            floor=lambda kappa: [entropy_floor(d, kappa), 0],
        ),
        f"VonMisesFisher.mean.{d}": moment(mean),
        f"VonMisesFisher.variance.{d}": moment(variance),
    }


TABLES = {
    "VonMisesFisher.log_prob": Table(
        lambda *a: log_prob(3, list(a[:3]), a[3], list(a[4:])),
        in_space,
        floor=lambda *a: log_prob_floor(3, list(a[:3]), a[3], list(a[4:])),
    ),
    "VonMisesFisher.entropy": Table(
        lambda *a: entropy(3, a[3]),
        lambda p: in_space(p)[:4],
        floor=lambda *a: [entropy_floor(3, a[3]), 0, 0, 0, 0],
    ),
    **in_pairs(2),
    **{name: table for name, table in in_pairs(512).items() if "log_prob" not in name},
    **{name: table for name, table in in_pairs(4096).items() if "log_prob" in name},
}
