"""Tweedie, as a total z of a Poisson number of Gamma(shape, 1) amounts.

Where the sum over that number is long, the moment generating function is inverted instead.
"""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import mpmath as mp

import exact
from tables.points import Points
from tables.table import Table

DIGITS = 50
NEGLIGIBLE = 1e-26
# What is wanted: the density of z, or the probability below or above it.
DENSITY, LOWER, UPPER = 0, -1, 1


def process(mean: Any, dispersion: Any, power: Any, y: Any) -> tuple[Any, Any, Any]:
    """The rate, the shape and z."""
    rate = mean ** (2 - power) / (dispersion * (2 - power))
    return rate, (2 - power) / (power - 1), y / (dispersion * (power - 1) * mean ** (power - 1))


def likeliest_count(dispersion: Any, power: Any, y: Any) -> Any:
    return y ** (2 - power) / (dispersion * (2 - power))


def gamma_side(a: Any, z: Any, side: int) -> Any:
    if side * (a - z) > 14 * mp.sqrt(a) + 80:
        return mp.mpf(1)
    if a > 1000:
        return exact.gamma_sides(a, z)[side == UPPER]
    return mp.gammainc(a, *((z, mp.inf) if side == UPPER else (0, z)), regularized=True)


def by_series(rate: Any, shape: Any, z: Any, side: int, peak: Any) -> list[Any]:
    """The result, and its partials in the rate, the shape and z."""

    def term(n: int) -> list[Any]:
        a, mass = n * shape, mp.exp(exact.poisson_log_prob(rate, n))
        density = mp.exp((a - 1) * mp.log(z) - z - mp.loggamma(a))
        if side == DENSITY:
            own, in_a, in_z = density, density * (mp.log(z) - mp.digamma(a)), density * ((a - 1) / z - 1)
        else:
            own, step = gamma_side(a, z, side), mp.ldexp(a, -80)
            in_a, in_z = (gamma_side(a + step, z, side) - own) / step, -side * density
        return [mass * own, mass * own * (n / rate - 1), mass * n * in_a, mass * in_z]

    atom = mp.exp(-rate) if side == LOWER else 0
    terms, greatest, middle = [[atom, -atom, 0, 0]], 0, max(1, int(peak))
    for counts in (range(middle, 0, -1), count(middle + 1)):
        for n in counts:
            terms.append(term(n))
            greatest = max(greatest, terms[-1][0])
            if terms[-1][0] < NEGLIGIBLE * greatest:
                break
    return [mp.fsum(column) for column in zip(*terms, strict=True)]


def by_inversion(rate: Any, shape: Any, z: Any, side: int, peak: Any) -> list[Any]:
    """The same, by the Bromwich integral up a line near the saddle point, and away from the pole at 0."""
    centre = 1 - (rate * shape / z) ** (1 / (1 + shape))
    width = (1 - centre) / mp.sqrt(peak * shape * (1 + shape))
    if side:
        centre = side * max(abs(centre), 2 * width)

    def integrand(u: Any) -> list[Any]:
        t = mp.mpc(centre, u)
        ln = mp.log(1 - t)
        amount = mp.exp(-shape * ln)
        value = mp.exp(rate * (amount - 1) - t * z) * (side / t if side else 1)
        return [value, value * (amount - 1), -value * rate * amount * ln, -value * t]

    totals, first = [mp.mpf(0)] * 4, abs(integrand(0)[0])
    for panel in count():
        for node, weight in exact.legendre_rule():
            values = integrand(3 * width * (panel + node))
            totals = [total + weight * value.real for total, value in zip(totals, values, strict=True)]
        if abs(values[0]) < NEGLIGIBLE * first:
            break
    return [total * 3 * width / mp.pi for total in totals]


@cache
def logarithm(side: int, mean: Any, dispersion: Any, power: Any, y: Any) -> list[Any]:
    """Of the density of y or of a side, with its partials."""
    with mp.workdps(DIGITS):
        rate, shape, z = process(mean, dispersion, power, y)
        peak, r, s = likeliest_count(dispersion, power, y), power - 1, 2 - power
        method = by_inversion if peak * s > 60 and peak * r > 4 and peak > 150 else by_series
        summed = side and (UPPER if y > mean else LOWER)
        total, *partials = method(rate, shape, z, summed, peak)
        ln, base = (mp.log(total), total) if summed == side else (mp.log1p(-total), total - 1)
        in_rate, in_shape, in_z = (
            x * partial / base for x, partial in zip((rate, 1, z), partials, strict=True)
        )
        if side == DENSITY:
            ln, in_z = ln + mp.log(z / y), in_z + 1
        in_power = in_rate * (1 / s - mp.log(mean)) - in_shape / r**2 - in_z * (1 / r + mp.log(mean))
        in_y = (in_z - (side == DENSITY)) / y
        return [ln, (s * in_rate - r * in_z) / mean, -(in_rate + in_z) / dispersion, in_power, in_y]


def deviance(mean: Any, dispersion: Any, power: Any, y: Any) -> Any:
    rate, _, z = process(mean, dispersion, power, y)
    return rate + z - likeliest_count(dispersion, power, y) / (power - 1)


def point(longest: float) -> Callable[[Points], list[float]]:
    """The series is left only points whose terms have a variance below `longest`."""

    def draw(p: Points) -> list[float]:
        beside_an_end = p.either(1 + p.power(-5, -1), 2 - p.power(-5, -1))
        power = p.rounded(p.either(1.01, 1.5, 1.99, p.between(1, 2), p.between(1.2, 1.8), beside_an_end))
        r, s = power - 1, 2 - power
        rate = p.either(p.power(-4, 0), p.power(0, 2), p.power(0, 4), p.power(4, 10), 2 * p.power(-1, 1) / r)
        mean = p.either(p.everyday(), p.power(2, 6), p.power(-6, 8))
        typical = mean * max(1, 1 / rate) * float(mp.exp(p.between(-2, 2) / max(1, rate * s) ** 0.5))
        near = mean * abs(1 + p.score() / (rate * s) ** 0.5)
        y = p.either(typical, typical, near, near, mean * p.either(p.power(-1, 1), p.power(-12, 0)))
        dispersion = mean**s / (rate * s)
        peak = likeliest_count(dispersion, power, y)
        is_slow = longest < peak * r < 60 * r / s or (longest < 1000 < peak < 4 / r)
        return draw(p) if is_slow else [mean, dispersion, power, y]

    return draw


def sizes(mean: Any, dispersion: Any, power: Any, y: Any) -> tuple[Any, Any, bool]:
    """D; the spread of the terms' slopes, where they are summed one by one; and whether they are."""
    peak, r = likeliest_count(dispersion, power, y), power - 1
    is_ragged = peak * r < 4 or peak < 60
    return deviance(mean, dispersion, power, y), mp.sqrt(max(peak, 1) / r) if is_ragged else 1, is_ragged


def density_floor(mean: Any, dispersion: Any, power: Any, y: Any) -> list[Any]:
    fall, spread, is_ragged = sizes(mean, dispersion, power, y)
    width = 1 if is_ragged else 6 * mp.sqrt(likeliest_count(dispersion, power, y) / (power - 1))
    ln_y, ends = abs(mp.log(y)), max(1, 1 / (width * min(power - 1, 2 - power)))
    in_power = max(fall * (abs(mp.log(mean)) + 1), spread * (ln_y + ends))
    return [max(1, fall, ln_y * is_ragged), 0, max(fall, spread) / dispersion, in_power, spread / y]


def side_table(side: int) -> Table:
    def floor(mean: Any, dispersion: Any, power: Any, y: Any) -> list[Any]:
        fall, spread, _ = sizes(mean, dispersion, power, y)
        ln, *_, in_y = logarithm(side, mean, dispersion, power, y)
        size = max(fall, spread) * min(1, -ln)
        in_power = size * (abs(mp.log(mean)) + 1 / min(power - 1, 2 - power))
        # Between two spikes of the density, the slope in y is an exponential.
        return [0, 0, size / dispersion, in_power, abs(in_y) * mp.log(abs(ln / (y * in_y))) if in_y else 0]

    def exponent(*args: Any) -> Any:
        ln = logarithm(side, *args)[0]
        return mp.log(-ln) if ln > -0.5 else 0

    return Table(
        lambda *args: logarithm(side, *args)[0],
        point(100),
        300,
        floor,
        exponent=exponent,
        slopes=lambda *args: logarithm(side, *args)[1:],
    )


TABLES = {
    "Tweedie.log_prob": Table(
        lambda *args: logarithm(DENSITY, *args)[0],
        point(3000),
        1200,
        floor=density_floor,
        slopes=lambda *args: logarithm(DENSITY, *args)[1:],
    ),
    "Tweedie.log_cdf": side_table(LOWER),
    "Tweedie.log_sf": side_table(UPPER),
}
