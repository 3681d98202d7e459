"""InverseGaussian, or Wald's distribution."""

from functools import cache
from typing import Any

import mpmath as mp

import exact
from tables.points import Points
from tables.sided import inverses, sided
from tables.table import Table


def wald_parameters(p: Points) -> list[float]:
    mean = p.parameter()
    return [mean, p.either(p.parameter(), mean * p.power(-2, 2))]


def wald_value(mean: Any, shape: Any, u: Any) -> Any:
    """Where √(λ/x) (x/μ - 1) is u."""
    return mean * mp.exp(2 * mp.asinh(u * mp.sqrt(mean / shape) / 2))


def wald_point(p: Points) -> list[float]:
    mean, shape = wald_parameters(p)
    u = p.either(p.score(), p.score(), p.score() * min(1, (shape / mean) ** 0.5), p.sign() * p.power(-6, 6))
    return [mean, shape, float(wald_value(mean, shape, u))]


def wald_log_prob(mean: Any, shape: Any, x: Any) -> Any:
    return mp.log(shape / (2 * mp.pi * x**3)) / 2 - shape * (x - mean) ** 2 / (2 * mean**2 * x)


def wald_log_prob_slopes(mean: Any, shape: Any, x: Any) -> list[Any]:
    in_shape = 1 / (2 * shape) - (x - mean) ** 2 / (2 * mean**2 * x)
    return [shape * (x - mean) / mean**3, in_shape, shape / (2 * x * x) - shape / (2 * mean**2) - 1.5 / x]


@cache
def wald_sides(mean: Any, shape: Any, x: Any) -> tuple[Any, Any]:
    with mp.workdps(110):
        root = mp.sqrt(shape / x)
        u, mirrored = root * (x / mean - 1), mp.exp(2 * shape / mean) * mp.ncdf(-root * (x / mean + 1))
        below, above = mp.ncdf(u) + mirrored, mp.ncdf(-u) - mirrored
    return (below, 1 - below) if below < above else (1 - above, above)


def wald_slopes(*args: Any) -> list[Any]:
    sides = wald_sides(*args)
    which = int(sides[1] < sides[0])
    of_ln = (exact.partial(lambda *args: mp.log(wald_sides(*args)[which]), i)(*args) for i in range(3))
    return [(-1) ** which * sides[which] * slope for slope in of_ln]


def wald_elasticity(mean: Any, shape: Any, x: Any) -> Any:
    """The slope of ln x in ln λ crosses 0 above the mean, between terms of about this size."""
    return 1 / (1 + shape / x * (x / mean + 1) ** 2)


def wald_floor(mean: Any, shape: Any, x: Any) -> list[Any]:
    return [0, mp.exp(wald_log_prob(mean, shape, x)) * x / shape * wald_elasticity(mean, shape, x), 0]


@cache
def wald_quantile(mean: Any, shape: Any, lower: Any, upper: Any) -> Any:
    def at(t: Any) -> tuple[Any, Any]:
        return wald_sides(mean, shape, mp.exp(t)), mp.exp(t + wald_log_prob(mean, shape, mp.exp(t)))

    u = mp.sqrt(-2 * mp.log(min(lower, upper))) * (-1 if lower <= upper else 1)
    return mp.exp(exact.invert(at, lower, upper, mp.log(wald_value(mean, shape, u))))


def wald_entropy(mean: Any, shape: Any) -> Any:
    with mp.workdps(100):
        y = 2 * shape / mean
        return mp.log(2 * mp.pi * mp.e * mean**3 / shape) / 2 - 1.5 * mp.exp(y) * mp.e1(y)


TABLES = {
    "InverseGaussian.log_prob": Table(
        wald_log_prob,
        wald_point,
        slopes=wald_log_prob_slopes,
        floor=lambda m, c, x: [1 + abs(mp.log(c / x**3)) / 2, 0, 0.5 / c, 1.5 / x],
    ),
    **sided("InverseGaussian", wald_sides, wald_slopes, wald_floor, wald_point),
    **inverses(
        "InverseGaussian",
        wald_quantile,
        wald_slopes,
        # Beside the median, the rounding of p moves the slope in the shape by this many ε.
        lambda m, c, p, x: [0, 0, x / c * mp.sqrt(wald_elasticity(m, c, x)), 0],
        wald_parameters,
    ),
    "InverseGaussian.entropy": Table(
        wald_entropy, wald_parameters, rows=100, floor=lambda m, c: [1, 0, 1 / c]
    ),
    "InverseGaussian.stddev": Table(lambda m, c: mp.sqrt(m**3 / c), wald_parameters, rows=100),
    "InverseGaussian.mode": Table(
        lambda m, c: m * (mp.sqrt(1 + (1.5 * m / c) ** 2) - 1.5 * m / c), wald_parameters, rows=100
    ),
}
