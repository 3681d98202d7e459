"""SkewNormal."""

from functools import cache
from typing import Any

import mpmath as mp

import exact
from exact import Function
from tables.points import Points
from tables.sided import inverses, sided
from tables.table import Table

DIGITS = 40


def skew_parameters(p: Points) -> list[float]:
    scale = p.parameter()
    skewness = p.sign() * p.either(p.parameter(), p.between(0, 3), p.power(-12, 0), p.beside(1))
    return [p.location() * p.either(1, scale, 1e-12 * scale), scale, skewness]


def skew_point(p: Points) -> list[float]:
    loc, scale, a = skew_parameters(p)
    return [loc, scale, a, loc + scale * p.score() / p.either(1, max(1, abs(a)))]


def normal_cdf(z: Any) -> Any:
    return exact.normal_sides(z)[0]


def skew_log_prob(loc: Any, scale: Any, a: Any, x: Any) -> Any:
    return mp.log(2) + exact.normal_log_prob(loc, scale, x) + mp.log(normal_cdf(a * (x - loc) / scale))


def pull(k: Any) -> Any:
    return mp.npdf(k) / normal_cdf(k)


def skew_log_prob_slopes(loc: Any, scale: Any, a: Any, x: Any) -> list[Any]:
    z = (x - loc) / scale
    in_z = a * pull(a * z) - z
    return [-in_z / scale, -(1 + z * in_z) / scale, z * pull(a * z), in_z / scale]


def skew_log_prob_floor(loc: Any, scale: Any, a: Any, x: Any) -> list[Any]:
    """On the thick side, φ(az) magnifies the rounding of az."""
    z = (x - loc) / scale
    tilt = pull(a * z) * max(1, a * z) ** 2
    in_z = (abs(z) + abs(a) * tilt) / scale
    return [1 + abs(mp.log(scale)), in_z, 1 / scale + abs(z) * in_z, abs(z) * tilt, in_z]


def owens_rest(h: Any, b: Any) -> Any:
    """2T(h, ∞) - 2T(h, b), from Owen's integral. The pieces grow with their distance from its poles."""
    k = h * b
    if not h:
        return mp.acot(b) / mp.pi
    front = mp.exp(-(h * h + k * k) / 2) / mp.pi
    with mp.workdps(DIGITS):
        edges, width = [mp.mpf(0)], 1 / max(k, 1)
        while k * edges[-1] + edges[-1] ** 2 / 2 < 75:
            edges.append(edges[-1] + min(4 * (edges[-1] + h + k), 4 * width + edges[-1]))
        total = exact.integral(lambda v: mp.exp(-v * (k + v / 2)) * h / (h * h + (k + v) ** 2), edges)
    return front * total


@cache
def standard_skew_sides(a: Any, z: Any) -> tuple[Any, Any]:
    """Φ(z) - 2T(z, a), where 2T(z, ∞) = Φ(-|z|)."""
    if a < 0:
        return standard_skew_sides(-a, -z)[::-1]
    rest = owens_rest(abs(z), a)
    if z <= 0:
        return rest, 1 - rest
    above = 2 * normal_cdf(-z) - rest
    return 1 - above, above


def skew_sides(loc: Any, scale: Any, a: Any, x: Any) -> tuple[Any, Any]:
    return standard_skew_sides(a, (x - loc) / scale)


def skew_slopes(loc: Any, scale: Any, a: Any, x: Any) -> list[Any]:
    z, density = (x - loc) / scale, mp.exp(skew_log_prob(loc, scale, a, x))
    return [-density, -z * density, -mp.exp(-z * z * (1 + a * a) / 2) / (mp.pi * (1 + a * a)), density]


@cache
def skew_quantile(loc: Any, scale: Any, a: Any, lower: Any, upper: Any) -> Any:
    start = mp.sqrt(-2 * mp.log(min(lower, upper))) * (-1 if lower < upper else 1)
    start /= mp.sqrt(1 + a * a) if a * start < 0 else 1
    z = exact.invert(
        lambda z: (standard_skew_sides(a, z), mp.exp(skew_log_prob(0, 1, a, z))), lower, upper, start
    )
    return loc + scale * z


def skew_quantile_floor(loc: Any, scale: Any, a: Any, p: Any, x: Any) -> list[Any]:
    """z crosses 0, where it is as uncertain as p makes it. The slope in a has the factor φ(az)."""
    z, width = (x - loc) / scale, min(p, 1 - p) / mp.exp(skew_log_prob(loc, scale, a, x))
    return [abs(loc) + width, 0, width / scale, scale * pull(a * z) * max(1, a * z) ** 2 / (1 + a * a), 0]


@cache
def standard_skew_entropy(a: Any) -> tuple[Any, Any]:
    """With its derivative."""
    steps = sorted({mp.mpf(0), *(x / size for x in (3, 7, 12) for size in (1, max(1, abs(a))))})

    def integral(f: Function) -> Any:
        return exact.integral(lambda z: 2 * mp.npdf(z) * (f(z) + f(-z)), steps)

    with mp.workdps(DIGITS):
        tilt = cache(lambda z: mp.ncdf(a * z))
        gain = integral(lambda z: tilt(z) * mp.log(2 * tilt(z)))
        slope = integral(lambda z: z * mp.npdf(a * z) * mp.log(tilt(z)))
    return mp.log(2 * mp.pi * mp.e) / 2 - gain, -slope


@cache
def standard_skew_mode(a: Any) -> Any:
    """By bisection in ln |z|, on the sign of the density's slope."""
    with mp.workdps(60):
        low, high = mp.mpf(-60), mp.mpf(0)
        for _ in range(170):
            middle = (low + high) / 2
            k = abs(a) * mp.exp(middle)
            rises = k < 30 and abs(a) * mp.npdf(k) > mp.exp(middle) * mp.ncdf(k)
            low, high = (middle, high) if rises else (low, middle)
        return mp.sign(a) * mp.exp(low)


def lean(a: Any) -> Any:
    return mp.sqrt(2 / mp.pi) * a / mp.sqrt(1 + a * a)


TABLES = {
    "SkewNormal.log_prob": Table(
        skew_log_prob, skew_point, slopes=skew_log_prob_slopes, floor=skew_log_prob_floor
    ),
    **sided("SkewNormal", skew_sides, skew_slopes, lambda *_: [0] * 4, skew_point),
    **inverses("SkewNormal", skew_quantile, skew_slopes, skew_quantile_floor, skew_parameters),
    "SkewNormal.entropy": Table(
        lambda m, s, a: mp.log(s) + standard_skew_entropy(a)[0],
        skew_parameters,
        rows=60,
        slopes=lambda m, s, a: [0, 1 / s, standard_skew_entropy(a)[1]],
        floor=lambda *_: [1, 0, 0, 0],
    ),
    "SkewNormal.mean": Table(
        lambda m, s, a: m + s * lean(a), skew_parameters, rows=100, floor=lambda m, s, a: [abs(m), 0, 0, 0]
    ),
    "SkewNormal.stddev": Table(lambda m, s, a: s * mp.sqrt(1 - lean(a) ** 2), skew_parameters, rows=100),
    "SkewNormal.mode": Table(
        lambda m, s, a: m + s * standard_skew_mode(a),
        skew_parameters,
        rows=60,
        floor=lambda m, s, a: [abs(m), 0, 0, s * standard_skew_mode(a) / a],
    ),
}
