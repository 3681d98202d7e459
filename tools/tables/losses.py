"""The continuous ranked probability score, from its textbook forms, or by quadrature of its definition."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import mpmath as mp

import exact
from exact import Function

from .families.location_scale import light_score
from .points import Points
from .table import Table

MEMBERS = 5


def located(p: Points) -> list[float]:
    loc, scale = p.location(), p.parameter()
    loc *= p.either(1, scale)
    return [loc, scale, loc + scale * light_score(p)]


def single(standard: Function) -> Table:
    """The slope in the scale crosses 0."""
    return Table(
        lambda loc, scale, y: scale * standard((y - loc) / scale),
        located,
        floor=lambda *_: [0, 0, 0.25, 0],
        is_pole=lambda loc, _, y: loc == y,
    )


def mean_size(loc: Any, scale: Any) -> Any:
    """E|X|, for a normal X."""
    return loc * mp.erf(loc / scale / mp.sqrt(2)) + 2 * scale * mp.npdf(loc / scale)


def components(args: Sequence[Any]) -> list[tuple[Any, Any, Any]]:
    """The arguments are the weights, the locations and the scales, and then the target."""
    count = len(args) // 3
    total = mp.fsum(args[:count])
    return [(args[i] / total, args[count + i], args[2 * count + i]) for i in range(count)]


def normal_mixture(*args: Any) -> Any:
    """Grimit, Gneiting, Berrocal and Johnson (2006)."""
    with mp.workdps(90):
        each = components(args)
        pairs = (v * w * mean_size(a - b, mp.hypot(s, t)) for v, a, s in each for w, b, t in each)
        return mp.fsum(w * mean_size(args[-1] - loc, scale) for w, loc, scale in each) - mp.fsum(pairs) / 2


@cache
def logistic_mixture(*args: Any) -> list[Any]:
    """∫ (F(x) − [y ≤ x])² dx, and then its partials."""
    with mp.workdps(40):
        each, y = components(args), args[-1]
        total = mp.fsum(args[: len(each)])
        reaches = [sign * reach for reach in (0, 6, 20, 50, 100) for sign in (-1, 1)]
        edges = sorted({y, *(loc + scale * reach for _, loc, scale in each for reach in reaches)})
        sums = [mp.mpf(0)] * len(args)
        for low, high in pairwise(edges):
            for node, weight in exact.legendre_rule():
                x = low + node * (high - low)
                scores = [(x - loc) / scale for _, loc, scale in each]
                sides = [1 / (1 + mp.exp(-z)) for z in scores]
                cdf = mp.fdot((w for w, _, _ in each), sides)
                miss = cdf - (x > y)
                in_locs = [-w * f * (1 - f) / scale for (w, _, scale), f in zip(each, sides, strict=True)]
                in_scales = [slope * z for slope, z in zip(in_locs, scores, strict=True)]
                terms = [miss / 2, *((f - cdf) / total for f in sides), *in_locs, *in_scales]
                factor = 2 * miss * weight * (high - low)
                sums = [before + factor * term for before, term in zip(sums, terms, strict=True)]
        return [*sums, 2 * mp.fsum(w / (1 + mp.exp((loc - y) / scale)) for w, loc, scale in each) - 1]


def mixture_point(p: Points, count: int) -> list[float]:
    """Some components are light, and far away or far wider than the first."""
    loc, scale, y = located(p)
    weights = [p.either(p.between(0.1, 1), p.power(-8, 0)) for _ in range(count - 1)]
    scales = [scale * p.either(p.power(-0.5, 0.5), p.power(-2, 2), p.power(1, 8)) for _ in weights]
    locs = [
        loc + p.either(scale * p.score(), own * p.score(), scale * p.sign() * p.power(1, 8)) for own in scales
    ]
    return [p.between(0.1, 1), *weights, loc, *locs, scale, *scales, y]


def mixture(function: Function, count: int, rows: int, slopes: Function | None = None) -> Table:
    """Each partial is a difference: of two scores, or of two probabilities times the component's weight."""

    def floor(*args: Any) -> list[Any]:
        shares = [w for w, _, _ in components(args)]
        return [0, *[2 * function(*args) / mp.fsum(args[:count])] * count, *shares, *shares, 1]

    return Table(function, lambda p: mixture_point(p, count), rows, floor, slopes=slopes)


def ensemble(others: int) -> Table:
    def function(*args: Any) -> Any:
        *members, y = args
        spread = mp.fsum(abs(a - b) for a in members for b in members)
        return (mp.fsum(abs(x - y) for x in members) - spread / (2 * others)) / MEMBERS

    def point(p: Points) -> list[float]:
        loc, scale, y = located(p)
        members = [loc + scale * light_score(p) for _ in range(MEMBERS - 1)]
        return [*members, p.either(members[0], y, loc), y]

    return Table(function, point, 200, floor=lambda *_: [0, *[1 / MEMBERS] * MEMBERS, 1])


TABLES = {
    "crps.Normal": single(lambda z: mean_size(z, 1) - 1 / mp.sqrt(mp.pi)),
    "crps.Logistic": single(lambda z: z + 2 * mp.log1p(mp.exp(-z)) - 1),
    "crps.Mixture.Normal": mixture(normal_mixture, 3, 200),
    "crps.Mixture.Logistic": mixture(
        lambda *args: logistic_mixture(*args)[0], 2, 100, lambda *args: logistic_mixture(*args)[1:]
    ),
    "crps.Ensemble": ensemble(MEMBERS),
    "crps.Ensemble.fair": ensemble(MEMBERS - 1),
}
