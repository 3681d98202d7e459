"""AsymmetricLaplace and Triangular."""

from collections.abc import Sequence
from typing import Any

import mpmath as mp

import exact
from exact import Function
from tables.points import Points
from tables.table import Arguments, Table
from tables.tails import plain_tails

from .location_scale import light_score, uniform_ends

ROWS = 200


def quantiles(
    name: str, icdf: Function, parameters: Arguments, least: Function, is_pole: Function | None = None
) -> dict[str, Table]:
    """`least` gives floors, from the parameters, the slope in ln(nearer tail), and if that is the upper."""

    def table(function: Function, is_upper: bool) -> Table:
        def floor(*args: Any) -> list[Any]:
            *given, p = args
            moved = min(p, 1 - p) * abs(exact.partial(function, len(given))(*args))
            return [*least(*given, moved, (p > 0.5) != is_upper), 0]

        return Table(function, lambda p: [*parameters(p), p.probability()], ROWS, floor, is_pole=is_pole)

    return {
        f"{name}.icdf": table(icdf, False),
        f"{name}.isf": table(lambda *args: icdf(*args[:-1], 1 - args[-1]), True),
    }


def laplace(p: Points) -> list[float]:
    loc, scale = p.location(), p.parameter()
    return [loc * p.either(1, scale), scale, p.either(p.power(-1, 1), p.power(-6, 6), p.beside(1))]


def laplace_point(p: Points) -> list[float]:
    loc, scale, kappa = laplace(p)
    z = light_score(p)
    return [loc, scale, kappa, loc + z * (scale * kappa if z < 0 else scale / kappa)]


def is_at_mode(*args: Any) -> bool:
    return bool(args[0] == args[3])


def laplace_fall(loc: Any, scale: Any, kappa: Any, x: Any) -> Any:
    return (loc - x) / (scale * kappa) if x < loc else (x - loc) * kappa / scale


def laplace_floor(loc: Any, scale: Any, kappa: Any, x: Any) -> list[Any]:
    fall = laplace_fall(loc, scale, kappa, x)
    return [max(1, fall), 0, 1 / scale, fall / kappa, 0]


def laplace_sides(loc: Any, scale: Any, kappa: Any, x: Any) -> tuple[Any, Any]:
    outer = mp.exp(-laplace_fall(loc, scale, kappa, x)) * (kappa**2 if x < loc else 1) / (1 + kappa**2)
    return (outer, 1 - outer) if x < loc else (1 - outer, outer)


def laplace_icdf(loc: Any, scale: Any, kappa: Any, p: Any) -> Any:
    below = kappa**2 / (1 + kappa**2)
    if p < below:
        return loc + scale * kappa * mp.log(p / below)
    return loc - scale / kappa * mp.log((1 - p) / (1 - below))


def triangle(p: Points) -> list[float]:
    low, high = uniform_ends(p)
    step = (high - low) * p.either(p.between(0, 1), p.power(-12, -1))
    return [low, high, p.either(low + step, high - step)]


def triangle_point(p: Points) -> list[float]:
    low, high, peak = triangle(p)
    end = p.either(low, high)
    step = (peak - end) * p.either(p.between(0, 1), p.power(-12, -1))
    return [low, high, peak, p.either(end + step, peak - step)]


def is_degenerate(low: Any, high: Any, peak: Any, *_: Any) -> bool:
    """A peak at an end has one-sided derivatives, and a test of its own."""
    return not low < peak < high


def is_off_the_sides(low: Any, high: Any, peak: Any, x: Any) -> bool:
    return is_degenerate(low, high, peak) or not low < x < high or x == peak


def triangle_log_prob(low: Any, high: Any, peak: Any, x: Any) -> Any:
    return mp.log(2 * ((x - low) / (peak - low) if x < peak else (high - x) / (high - peak)) / (high - low))


def triangle_sides(low: Any, high: Any, peak: Any, x: Any) -> tuple[Any, Any]:
    if x < peak:
        return (below := (x - low) ** 2 / ((high - low) * (peak - low))), 1 - below
    return 1 - (above := (high - x) ** 2 / ((high - low) * (high - peak))), above


def triangle_icdf(low: Any, high: Any, peak: Any, p: Any) -> Any:
    if p < (peak - low) / (high - low):
        return low + mp.sqrt(p * (high - low) * (peak - low))
    return high - mp.sqrt((1 - p) * (high - low) * (high - peak))


def triangle_stddev(*corners: Any) -> Any:
    a, b, c = corners
    return mp.sqrt((a * a + b * b + c * c - a * b - a * c - b * c) / 18)


def statistic(function: Function, parameters: Arguments, floor: Function, **options: Any) -> Table:
    return Table(function, parameters, ROWS // 2, floor, **options)


def of_ends(low: Any, high: Any, *rest: Any) -> Sequence[Any]:
    return [1, 1 / (high - low), 1 / (high - low), *(0 for _ in rest)]


TABLES = {
    "AsymmetricLaplace.log_prob": Table(
        lambda loc, scale, kappa, x: (
            -laplace_fall(loc, scale, kappa, x) - mp.log(scale * (kappa + 1 / kappa))
        ),
        laplace_point,
        floor=laplace_floor,
        is_pole=is_at_mode,
    ),
    **plain_tails("AsymmetricLaplace", laplace_sides, laplace_point, rows=ROWS, is_pole=is_at_mode),
    **quantiles(
        "AsymmetricLaplace",
        laplace_icdf,
        laplace,
        lambda loc, scale, kappa, moved, _: [abs(loc) + moved, 0, moved / scale, 0],
    ),
    "AsymmetricLaplace.entropy": statistic(
        lambda loc, scale, kappa: 1 + mp.log(scale * (kappa + 1 / kappa)), laplace, lambda *_: [1, 0, 0, 0]
    ),
    "AsymmetricLaplace.mean": statistic(
        lambda loc, scale, kappa: loc + scale * (1 / kappa - kappa),
        laplace,
        lambda loc, *_: [abs(loc), 0, 0, 0],
    ),
    "AsymmetricLaplace.stddev": statistic(
        lambda loc, scale, kappa: scale * mp.sqrt(kappa**2 + kappa**-2),
        laplace,
        lambda loc, scale, kappa: [0, 0, 0, scale],
    ),
    "Triangular.log_prob": Table(triangle_log_prob, triangle_point, floor=of_ends, is_pole=is_off_the_sides),
    **plain_tails("Triangular", triangle_sides, triangle_point, rows=ROWS, is_pole=is_off_the_sides),
    **quantiles(
        "Triangular",
        triangle_icdf,
        triangle,
        lambda low, high, peak, _, is_high: [abs(high if is_high else low), 0, 0, 0],
        is_degenerate,
    ),
    "Triangular.entropy": statistic(
        lambda low, high, peak: 0.5 + mp.log((high - low) / 2),
        triangle,
        lambda *_: [1, 0, 0, 0],
        is_pole=is_degenerate,
    ),
    "Triangular.stddev": statistic(
        triangle_stddev, triangle, lambda *_: [0, 0, 0, 0.1], is_pole=is_degenerate
    ),
}
