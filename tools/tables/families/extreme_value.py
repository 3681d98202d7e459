"""GeneralizedExtremeValue."""

from dataclasses import replace
from typing import Any

import mpmath as mp

from exact import Function
from tables.points import Points
from tables.table import Table
from tables.tails import plain_tails

from .hazards import generalized_hazard, generalized_parameters, in_range, with_fine_slopes


def extreme_value(loc: Any, scale: Any, shape: Any, t: Any) -> Any:
    return loc + scale * (t**-shape - 1) / shape


def extreme_point(p: Points) -> list[float]:
    loc, scale, shape = generalized_parameters(p)
    t = mp.mpf(p.either(p.between(0, 3), p.power(-20, 0), p.power(0, 3), p.beside(0.693, 1, 7.389)))
    return [loc, scale, shape, loc + in_range(p, extreme_value(0, scale, shape, t))]


def off_extreme(loc: Any, scale: Any, shape: Any, x: Any) -> bool:
    """Also where t itself nears overflow."""
    return bool(scale + shape * (x - loc) <= 0 or generalized_hazard(loc, scale, shape, x) < -30)


def extreme_log_prob(loc: Any, scale: Any, shape: Any, x: Any) -> Any:
    t = (1 + shape * (x - loc) / scale) ** (-1 / shape)
    return (1 + shape) * mp.log(t) - t - mp.log(scale)


def extreme_floor(loc: Any, scale: Any, shape: Any, x: Any) -> list[Any]:
    """Each slope crosses 0, between terms of these sizes."""
    base, hazard = scale + shape * (x - loc), generalized_hazard(loc, scale, shape, x)
    in_x = min(abs(shape), abs(1 + shape)) / base
    in_scale = 1 / (scale if shape < -0.5 and x > loc else base)
    return [1 + abs(mp.log(scale)), in_x, in_scale, min(abs(x - loc) / base, abs(hazard)), in_x]


def extreme_sides(*args: Any) -> tuple[Any, Any]:
    t = mp.exp(-generalized_hazard(*args))
    return mp.exp(-t), -mp.expm1(-t)


def extreme_inverse(t: Function) -> Table:
    return Table(
        lambda m, s, c, p: extreme_value(m, s, c, t(p)),
        lambda p: [*generalized_parameters(p), p.probability()],
        rows=200,
        floor=lambda m, s, c, p: [abs(m), 0, 0, 0, 0],
        is_pole=lambda m, s, c, p: -c * mp.log(t(p)) > 50 or p < 1e-150,
    )


def moment_parameters(p: Points) -> list[float]:
    loc, scale, shape = generalized_parameters(p)
    return [loc, scale, p.either(shape, p.between(-1.5, 1), -p.beside(0.5, 1))]


def extreme_moment(function: Function, order: int) -> Table:
    """The mean crosses 0, and so does the slope of the standard deviation."""
    return Table(
        function,
        moment_parameters,
        rows=200,
        floor=lambda m, s, c: [abs(m) + s, 0, 1, 0] if order == 1 else [0, 0, 0, function(m, s, c)],
        exponent=lambda m, s, c: mp.loggamma(1 - order * c) / order if c < 0 else 0,
        is_pole=lambda m, s, c: not -15 < c < 1 / order,
    )


EXTREME = "GeneralizedExtremeValue"
EXTREME_TAILS = plain_tails(EXTREME, extreme_sides, extreme_point, rows=200, is_pole=off_extreme)
TABLES = with_fine_slopes(
    {
        f"{EXTREME}.log_prob": Table(
            extreme_log_prob, extreme_point, floor=extreme_floor, is_pole=off_extreme
        ),
        **EXTREME_TAILS,
        f"{EXTREME}.log_cdf": replace(
            EXTREME_TAILS[f"{EXTREME}.log_cdf"], function=lambda *args: -mp.exp(-generalized_hazard(*args))
        ),
        f"{EXTREME}.icdf": extreme_inverse(lambda p: -mp.log(p)),
        f"{EXTREME}.isf": extreme_inverse(lambda p: -mp.log(1 - p)),
    }
) | {
    f"{EXTREME}.entropy": Table(
        lambda m, s, c: mp.log(s) + mp.euler * (c + 1) + 1,
        generalized_parameters,
        rows=100,
        floor=lambda m, s, c: [1 + abs(c), 0, 0, 0],
    ),
    f"{EXTREME}.mean": extreme_moment(lambda m, s, c: m + s * (mp.gamma(1 - c) - 1) / c, 1),
    f"{EXTREME}.stddev": extreme_moment(
        lambda m, s, c: s * mp.sqrt(mp.gamma(1 - 2 * c) - mp.gamma(1 - c) ** 2) / abs(c), 2
    ),
    f"{EXTREME}.mode": Table(
        lambda m, s, c: extreme_value(m, s, c, max(1 + c, mp.mpf(0))),
        moment_parameters,
        rows=200,
        floor=lambda m, s, c: [abs(m), 0, 0, s / (1 + c * c)],
    ),
}
