"""The mass of an interval, and the wrappers that stand on it."""

from functools import cache
from typing import Any

import mpmath as mp

import exact
from exact import Function, poisson_log_prob
from tables.points import Points
from tables.table import Arguments, Table
from tables.tails import logarithms, tails

from .classic import poisson_sides

Sides = tuple[Any, Any]
ROWS = 200
gamma_sides = cache(exact.gamma_sides)


def mass(first: Sides, last: Sides) -> Any:
    """Between two values with these sides. The working precision covers the cancellation."""
    return last[0] - first[0] if last[0] < first[1] else first[1] - last[1]


def ln_mass(first: Sides, last: Sides) -> Any:
    outside = first[0] + last[1]
    return mp.log1p(-outside) if outside < 0.5 else mp.log(mass(first, last))


def laplace_sides(z: Any) -> Sides:
    far = mp.exp(-abs(z)) / 2
    return (far, 1 - far) if z < 0 else (1 - far, far)


def cauchy_sides(z: Any) -> Sides:
    return mp.atan2(1, -z) / mp.pi, mp.atan2(1, z) / mp.pi


def located(sides: Function) -> Function:
    return lambda loc, scale, a, b: ln_mass(sides((a - loc) / scale), sides((b - loc) / scale))


def after(p: Points, start: float, width: float) -> float:
    """A greater float."""
    return max(start + width, start + abs(start) * (3e-7 if p.single else 1e-15))


def window(p: Points) -> list[float]:
    loc, scale = p.location(), p.power(-2, 3)
    width = scale * p.either(p.power(-6, 0), p.between(0.1, 3), p.power(0, 1.3))
    start = loc + p.either(scale * p.score(), scale * p.score(), -width * p.between(0, 1))
    return [loc, scale, start, after(p, start, width)]


def between(function: Function, arguments: Arguments, terms: Function) -> Table:
    """A slope is a ratio of two exponentials. One in a parameter is also a difference of `terms`."""

    def floor(*args: Any) -> list[Any]:
        ln = function(*args)
        size = max(1, abs(ln), abs(mp.log(-ln)))
        slopes = [abs(exact.partial(function, i)(*args)) for i in range(len(args))]
        sizes = [max(slope, term * min(1, -ln)) for slope, term in zip(slopes, terms(*args), strict=True)]
        own = [max(size, abs(mp.log(slope / terms(*args)[0]))) if slope else 0 for slope in sizes]
        return [
            -ln * size if ln > -1 else 0,
            *(factor * slope for factor, slope in zip(own, sizes, strict=True)),
        ]

    return Table(function, arguments, rows=ROWS, floor=floor)


def scale_terms(_: Any, scale: Any, *ends: Any) -> list[Any]:
    return [1 / scale, 1 / scale, *(0 for _ in ends)]


def gamma_window(p: Points) -> list[float]:
    a = p.either(p.everyday(), p.power(-1, 2.5))
    start = max(p.gamma_value(a), 1e-20)
    return [a, start, after(p, start, min(start, a**0.5) * p.either(p.power(-6, 0), p.between(0.1, 3)))]


def poisson_window(p: Points) -> list[float]:
    rate = p.either(p.everyday(), p.power(-1, 2.8))
    start = round(p.gamma_value(rate))
    return [rate, start, start + p.either(1, p.whole(1, 5), p.whole(1, 100))]


def poisson_between(rate: Any, a: Any, b: Any) -> Any:
    return ln_mass(poisson_sides(rate, a), poisson_sides(rate, b))


def cut_point(p: Points) -> list[float]:
    loc, scale, low, high = window(p)
    high = max(high, low + 1e-4 * abs(low))
    return [loc, scale, low, high, low + (high - low) * p.between(0.02, 0.98)]


def cut_sides(loc: Any, scale: Any, *points: Any) -> Sides:
    low, high, x = (exact.logistic_sides((point - loc) / scale) for point in points)
    return mass(low, x) / mass(low, high), mass(x, high) / mass(low, high)


def cut_log_prob(loc: Any, scale: Any, low: Any, high: Any, x: Any) -> Any:
    below, above = exact.logistic_sides((x - loc) / scale)
    return mp.log(below * above / scale) - located(exact.logistic_sides)(loc, scale, low, high)


def cut_size(loc: Any, scale: Any, low: Any, high: Any, _: Any) -> Any:
    """The logarithms that are subtracted."""
    return max(1, -located(exact.logistic_sides)(loc, scale, low, high), abs(mp.log(scale)))


def cut_floor(*args: Any) -> list[Any]:
    return [1, 1 / args[1], 1 / args[1], 0, 0, 1 / args[1]]


def cut_icdf(loc: Any, scale: Any, low: Any, high: Any, p: Any) -> Any:
    first, last = (exact.logistic_sides((end - loc) / scale) for end in (low, high))
    total = mass(first, last)
    return loc + scale * mp.log((first[0] + p * total) / (last[1] + (1 - p) * total))


def cut_icdf_floor(_loc: Any, scale: Any, low: Any, high: Any, _: Any) -> list[Any]:
    """The slopes are taken at the quantile once it is rounded."""
    width = min(scale, high - low)
    return [width, *[max(1, abs(low) / width)] * 4, max(width, abs(low))]


def pixel_point(p: Points) -> list[float]:
    loc, scale = p.between(-20, 275), p.power(-1, 3)
    return [loc, scale, min(255, max(0, round(loc + scale * p.score())))]


def pixel_log_prob(loc: Any, scale: Any, k: Any) -> Any:
    ends = [k - 0.5 if k > 0 else -mp.inf, k + 0.5 if k < 255 else mp.inf]
    return located(exact.logistic_sides)(loc, scale, *ends)


def folded_point(p: Points) -> list[float]:
    scale = p.parameter()
    return [scale * p.between(-4, 4), scale, scale * p.either(p.power(-8, 0), p.between(0, 12))]


def folded_sides(loc: Any, scale: Any, x: Any) -> Sides:
    first, last = (exact.normal_sides((end - loc) / scale) for end in (-x, x))
    return mass(first, last), first[0] + last[1]


def censored_point(p: Points) -> list[float]:
    loc, scale = p.location(), p.power(-2, 3)
    return [loc, scale, loc + scale * p.score()]


def censored_log_prob(loc: Any, scale: Any, x: Any) -> Any:
    return exact.ln_side(exact.normal_sides((x - loc) / scale), 1)


def count_point(p: Points) -> list[float]:
    rate = p.either(p.everyday(), p.power(-6, 2))
    return [rate, max(1, round(p.gamma_value(rate)))]


def capped_log_prob(rate: Any, k: Any) -> Any:
    return exact.ln_side(poisson_sides(rate, 5), 1) if k == 6 else poisson_log_prob(rate, k)


STANDARD = {
    "Normal": exact.normal_sides,
    "Logistic": exact.logistic_sides,
    "Laplace": laplace_sides,
    "Cauchy": cauchy_sides,
}

TABLES = {
    **{
        f"{name}.log_prob_between": between(located(sides), window, scale_terms)
        for name, sides in STANDARD.items()
    },
    "Gamma.log_prob_between": between(
        lambda a, low, high: ln_mass(gamma_sides(a, low), gamma_sides(a, high)),
        gamma_window,
        lambda a, *_: [a**-0.5, 0, 0],
    ),
    "Poisson.log_prob_between": Table(
        poisson_between, poisson_window, ROWS, lambda rate, *_: [1, rate**-0.5, 0, 0], whole=(1, 2)
    ),
    "TruncatedLogistic.log_prob": Table(cut_log_prob, cut_point, ROWS, cut_floor, exponent=cut_size),
    "TruncatedLogistic.cdf": Table(
        lambda *args: cut_sides(*args)[0],
        cut_point,
        ROWS,
        lambda *args: [0, 1 / args[1], 1 / args[1], 0, 0, 0],
        exponent=cut_size,
    ),
    "TruncatedLogistic.icdf": Table(
        cut_icdf,
        lambda p: [*cut_point(p)[:4], p.between(0.01, 0.99)],
        ROWS,
        cut_icdf_floor,
        exponent=cut_size,
    ),
    "TruncatedGamma.log_prob": Table(
        lambda a, high, x: exact.gamma_log_prob(a, 1, x) - exact.ln_side(gamma_sides(a, high), 0),
        lambda p: [p.everyday(), high := p.everyday(), high * p.between(0.01, 0.99)],
        ROWS,
        lambda a, high, x: [1, 1, 0, 1 + a / x],
        exponent=lambda a, high, _: mp.log(min(gamma_sides(a, high))),
    ),
    "TruncatedPoisson.log_prob": Table(
        lambda rate, k: poisson_log_prob(rate, k) - mp.log(-mp.expm1(-rate)),
        count_point,
        ROWS,
        lambda rate, k: [max(1, -mp.log(rate)), max(1, k / rate), 0],
        whole=(1,),
    ),
    "DiscretizedLogistic.log_prob": Table(
        pixel_log_prob,
        pixel_point,
        floor=lambda _, scale, __: [1, 1 / scale, 1 / scale, 0],
        whole=(2,),
    ),
    "FoldedNormal.log_prob": Table(
        lambda loc, scale, x: mp.log(mp.npdf(x, loc, scale) + mp.npdf(-x, loc, scale)),
        folded_point,
        floor=lambda loc, s, x: [max(1, abs(mp.log(s))), *[max(1, (abs(loc) + x) / s) ** 2 / s] * 3],
    ),
    **logarithms(
        tails(
            "FoldedNormal", folded_sides, folded_point, rows=ROWS, floor=lambda _, s, __: [0, 1 / s, 1 / s, 0]
        )
    ),
    "CensoredNormal.log_prob": Table(
        censored_log_prob, censored_point, exponent=lambda loc, scale, x: max(0, (loc - x) / scale) ** 2 / 2
    ),
    "CensoredPoisson.log_prob": Table(
        capped_log_prob,
        lambda p: [p.everyday(), p.either(p.whole(0, 6), 6)],
        ROWS,
        lambda *_: [1, 1, 0],
        whole=(1,),
    ),
}
