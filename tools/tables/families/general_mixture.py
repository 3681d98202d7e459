"""Mixtures of different families: three densities, three counts, and an atom beside a density."""

from functools import cache
from typing import Any

import mpmath as mp

import exact
from exact import Function, poisson_log_prob
from tables.points import Points
from tables.table import Table
from tables.tails import tails

normal_sides = cache(exact.normal_sides)


def softmax(logits: tuple[Any, ...]) -> list[Any]:
    return [mp.exp(logit) / mp.fsum(map(mp.exp, logits)) for logit in logits]


def densities_parameters(p: Points) -> list[float]:
    """Three logits, and the parameters of a normal and a log-normal. The third is a standard logistic."""
    logits = [p.between(-3, 3) for _ in range(3)]
    return [*logits, p.between(-5, 5), p.power(-1, 1), p.between(-1, 1), p.between(0.3, 1.5)]


def densities_point(p: Points) -> list[float]:
    return [*densities_parameters(p), p.either(p.between(-6, 6), p.between(-60, 60))]


def densities_log_prob(*args: Any) -> Any:
    x = args[7]
    log_normal = mp.npdf(mp.log(x), *args[5:7]) / x if x > 0 else 0
    each = [mp.npdf(x, *args[3:5]), log_normal, mp.sech(x / 2) ** 2 / 4]
    return mp.log(mp.fdot(softmax(args[:3]), each))


def densities_sides(*args: Any) -> tuple[Any, Any]:
    x = args[7]
    log_normal = normal_sides((mp.log(x) - args[5]) / args[6]) if x > 0 else (0, 1)
    each = [normal_sides((x - args[3]) / args[4]), log_normal, exact.logistic_sides(x)]
    below, above = (mp.fdot(softmax(args[:3]), side) for side in zip(*each, strict=True))
    return (below, 1 - below) if below < above else (1 - above, above)


def densities_variance(*args: Any) -> Any:
    means = [args[3], mp.exp(args[5] + args[6] ** 2 / 2), 0]
    squares = [args[3] ** 2 + args[4] ** 2, mp.exp(2 * args[5] + 2 * args[6] ** 2), mp.pi**2 / 3]
    return mp.fdot(softmax(args[:3]), squares) - mp.fdot(softmax(args[:3]), means) ** 2


def slope_floor(value: float, size: Function) -> Function:
    """A slope adds up terms of either sign. `size` is that of the slope in a logit."""
    return lambda *args: [value, *[size(*args)] * 3, *[size(*args) / min(args[4], args[6], 1)] * 5]


def tail_table(method: str, side: int) -> Table:
    floor = slope_floor(0, lambda *args: min(densities_sides(*args)) / densities_sides(*args)[side])
    return tails("Mixture", densities_sides, densities_point, rows=100, floor=floor)[f"Mixture.{method}"]


def counts_log_prob(zero: Any, first: Any, second: Any, rate: Any, chance: Any, k: Any) -> Any:
    """A point at 0, a Poisson and a geometric."""
    each = [int(k == 0), mp.exp(poisson_log_prob(rate, k)), chance * (1 - chance) ** k]
    return mp.log(mp.fdot([zero, first, second], each) / (zero + first + second))


def counts_point(p: Points) -> list[float]:
    weights, rate = [p.between(0.01, 1) for _ in range(3)], p.power(-1, 2)
    return [*weights, rate, p.between(0.01, 0.9), p.either(0, round(rate * p.between(0, 3)))]


def spike_log_prob(first: Any, second: Any, shape: Any, rate: Any, k: Any) -> Any:
    """A point at 1 beside a gamma, at the value 2 to the power k. The mass hides the density."""
    spike, slab = softmax((first, second))
    x = mp.mpf(2) ** k
    return mp.log(
        spike if k == 0 else slab * rate**shape * x ** (shape - 1) * mp.exp(-rate * x) / mp.gamma(shape)
    )


def spike_point(p: Points) -> list[float]:
    return [
        p.between(-8, 8),
        p.between(-3, 3),
        p.power(-1, 1),
        p.power(-1, 1),
        p.either(0, round(p.between(-8, 8))),
    ]


TABLES = {
    "Mixture.log_prob": Table(densities_log_prob, densities_point, 200, slope_floor(1, lambda *_: 1)),
    "Mixture.log_cdf": tail_table("log_cdf", 0),
    "Mixture.log_sf": tail_table("log_sf", 1),
    "Mixture.variance": Table(
        densities_variance, densities_parameters, 100, lambda *args: [0, *[densities_variance(*args)] * 7]
    ),
    "CountMixture.log_prob": Table(
        counts_log_prob,
        counts_point,
        200,
        lambda *args: [1, *(1 / weight for weight in args[:3]), 1, 1 / args[4], 0],
        whole=(5,),
    ),
    "SpikeMixture.log_prob": Table(
        spike_log_prob, spike_point, 100, lambda *_: [1, 1, 1, 1, 1, 0], whole=(4,)
    ),
}
