"""The rational-quadratic spline, as equations 4, 5 and 29 to 32 of Durkan and others (2019) give it.

The arguments are four widths, four heights, three derivatives, the bound and the value. The knots are
rounded, so each size allows for the input and the result moving by ε times the bound.
"""

from functools import lru_cache
from itertools import accumulate
from typing import Any

import mpmath as mp

import exact
from exact import Function
from tables.points import Points
from tables.table import Table

BINS, DIGITS = 4, 60
LEAST = mp.mpf(1) / 1000
SHIFT = mp.log(mp.expm1(1 - LEAST))


@lru_cache(maxsize=256)
def knots(sizes: tuple[Any, ...]) -> list[Any]:
    """In units of the bound."""
    weights = [mp.exp(size) for size in sizes]
    shares = (LEAST + (1 - BINS * LEAST) * weight / sum(weights) for weight in weights)
    return [2 * total - 1 for total in accumulate(shares, initial=0)]


@lru_cache(maxsize=256)
def slopes(derivatives: tuple[Any, ...]) -> list[Any]:
    return [1, *(LEAST + mp.log1p(mp.exp(d + SHIFT)) for d in derivatives), 1]


def spline(args: tuple[Any, ...], forward: bool, errors: tuple[Any, Any]) -> tuple[Any, Any]:
    """The result and its log-determinant. `errors` move the input and the result, in units of the bound."""
    *_, bound, value = args
    if abs(value) >= bound:
        return value * (1 + errors[1]), mp.mpf(0)
    xs, ys, ds = knots(args[:BINS]), knots(args[BINS : 2 * BINS]), slopes(args[2 * BINS : -2])
    t = value / bound + errors[0]
    k = max(i for i in range(BINS) if (xs if forward else ys)[i] <= t)
    width, height = xs[k + 1] - xs[k], ys[k + 1] - ys[k]
    s = height / width
    bend = ds[k] + ds[k + 1] - 2 * s
    if forward:
        z = (t - xs[k]) / width
        result = ys[k] + height * (s * z * z + ds[k] * z * (1 - z)) / (s + bend * z * (1 - z))
    else:
        rise = t - ys[k]
        a, b, c = height * (s - ds[k]) + rise * bend, height * ds[k] - rise * bend, -s * rise
        z = 2 * c / (-b - mp.sqrt(b * b - 4 * a * c))
        result = xs[k] + z * width
    top = s * s * (ds[k + 1] * z * z + 2 * s * z * (1 - z) + ds[k] * (1 - z) ** 2)
    log_det = mp.log(top / (s + bend * z * (1 - z)) ** 2)
    return bound * (result + errors[1]), log_det if forward else -log_det


def point(p: Points, forward: bool) -> list[float]:
    """Every bin is as likely, however narrow. A gradient jumps at a knot, so none is very near one."""
    spread = p.either(0.3, 1, 1, 3, 10)
    sizes = [p.rounded(p.random.gauss(0, spread)) for _ in range(2 * BINS)]
    derivatives = [p.random.gauss(0, spread) * p.either(1, 1, 1, p.power(0, 3)) for _ in range(BINS - 1)]
    bound = p.either(p.between(1, 6), p.between(1, 6), p.power(-6, 8))
    ends = knots(tuple(sizes[:BINS] if forward else sizes[BINS:]))
    k, near = int(p.whole(0, BINS - 1)), p.power(-2.5, -1)
    inside = float(ends[k] + (ends[k + 1] - ends[k]) * p.either(p.between(0.1, 0.9), near, 1 - near))
    place = inside if p.between(0, 1) < 0.95 else p.sign() * p.between(1.01, 3)
    return [*sizes, *derivatives, bound, bound * place]


def table(forward: bool, outer: Function, floor: int = 1, rows: int = 200) -> Table:
    """`outer` takes the spline's result and its log-determinant."""

    def results(args: tuple[Any, ...], errors: tuple[Any, Any] = (0, 0)) -> list[Any]:
        def function(*moved: Any) -> Any:
            return outer(*spline(moved, forward, errors))

        with mp.workdps(DIGITS):
            return [function(*args), *(exact.partial(function, i)(*args) for i in range(len(args)))]

    def sizes(*args: Any) -> list[Any]:
        error = mp.mpf(10) ** -12
        each = zip(results(args), results(args, (error, 0)), results(args, (0, error)), strict=True)
        value, *partials = (abs(a) + (abs(b - a) + abs(c - a)) / error for a, b, c in each)
        # The partial in a width or a height is a sum over both knots and the bin's slope.
        terms = max(partials[:-2])
        own = [max(size, terms / args[-2]) for size in partials[-2:]]
        return [max(floor, value), *[terms] * (len(args) - 2), max(own), own[1]]

    return Table(
        lambda *args: outer(*spline(args, forward, (0, 0))),
        lambda p: point(p, forward),
        rows,
        sizes,
        slopes=lambda *args: results(args)[1:],
    )


TABLES = {
    "Spline.forward": table(True, lambda y, _: y, floor=0),
    "Spline.forward_log_det": table(True, lambda _, log_det: log_det),
    "Spline.inverse": table(False, lambda x, _: x, floor=0),
    "Spline.inverse_log_det": table(False, lambda _, log_det: log_det),
    "SplineNormal.log_prob": table(False, lambda x, log_det: log_det - (x * x + mp.log(2 * mp.pi)) / 2),
    "SplineNormal.log_cdf": table(
        False, lambda x, _: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)), floor=0, rows=60
    ),
}
