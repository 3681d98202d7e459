"""Upper quantiles, down to the least probabilities."""

from typing import Any

import mpmath as mp

import exact
from tables.incomplete import beta_slopes, inverse_slopes
from tables.points import Points
from tables.table import Table


def moderate(p: Points) -> list[float]:
    return [p.power(-1, 2), p.power(-1, 2), p.probability()]


def beta_isf_slopes(a: Any, b: Any, p: Any) -> list[Any]:
    """1 - X has the shapes in the other order."""
    in_b, in_a, in_p = inverse_slopes(beta_slopes(b, a, *exact.beta_quantile(b, a, p)))
    return [-in_a, -in_b, -in_p]


def gumbel_score(p: Any) -> Any:
    return -mp.log(-mp.log1p(-p))


def gumbel_floor(loc: Any, scale: Any, p: Any) -> list[Any]:
    """The score crosses 0, and so does its sum with the location."""
    return [abs(loc) + scale * (1 + abs(gumbel_score(p))), 0, 1, 0]


TABLES = {
    "Beta.isf": Table(lambda a, b, p: exact.beta_quantile(b, a, p)[1], moderate, 60, slopes=beta_isf_slopes),
    "Gamma.isf": Table(
        lambda a, rate, p: exact.gamma_quantile(a, p, True) / rate,
        moderate,
        60,
        # Near 0 it is a power of 1 - p.
        exponent=lambda a, rate, p: min(mp.log(exact.gamma_quantile(a, p, True)), 0),
    ),
    "Gumbel.isf": Table(
        lambda loc, scale, p: loc + scale * gumbel_score(p),
        lambda p: [p.location(), p.parameter(), p.probability()],
        100,
        gumbel_floor,
        slopes=lambda loc, scale, p: [1, gumbel_score(p), scale / ((1 - p) * mp.log1p(-p))],
    ),
    "Pareto.isf": Table(
        lambda scale, alpha, p: scale * p ** (-1 / alpha),
        moderate,
        100,
        is_pole=lambda scale, alpha, p: -mp.log(p) / alpha > 60,
    ),
    "Weibull.isf": Table(
        lambda scale, k, p: scale * (-mp.log(p)) ** (1 / k),
        moderate,
        100,
        floor=lambda scale, k, p: [0, 0, scale * (-mp.log(p)) ** (1 / k) / k**2, 0],
        exponent=lambda scale, k, p: (1 + abs(mp.log(-mp.log(p)))) / k,
        is_pole=lambda scale, k, p: abs(mp.log(-mp.log(p))) / k > 60,
    ),
}
