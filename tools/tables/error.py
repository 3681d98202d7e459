"""The error functions, their inverses, and their kin."""

import math
from typing import Any

import mpmath as mp

import exact
from exact import erfcx, limited, log_ndtr, normal_quantile

from .points import Points
from .table import special

LARGEST_SQUARE = 1e6


def argument(p: Points, unit: float = 1) -> float:
    """`unit` is √2 for the normal distribution."""
    underflow = 10.2 if p.single else 27.3
    marks = p.beside(0.5, 0.924, 1, 7, 8)
    return (
        p.sign() * unit * p.either(p.between(0, 3), p.between(0, 6), p.between(0, underflow), p.wide(), marks)
    )


def gaussian(x: Any) -> Any:
    """exp(-x²), which far out need only underflow."""
    return mp.exp(-min(x * x, LARGEST_SQUARE))


def near_one(p: Points) -> float:
    return 1 - p.power(-7.2 if p.single else -15.9, -0.5)


def mills(z: Any) -> Any:
    """Φ(z)/φ(z)."""
    return mp.sqrt(mp.pi / 2) * erfcx(-limited(z) / mp.sqrt(2) if z > 0 else -z / mp.sqrt(2))


def ndtri_exp(y: Any) -> Any:
    if y > -1:
        return -normal_quantile(-mp.expm1(y))
    z = -mp.sqrt(-2 * y)
    while abs(step := (y - log_ndtr(z)) * mills(z)) > mp.mpf(10) ** -40 * abs(z):
        z += step
    return z


def ndtri_exp_point(p: Points) -> list[float]:
    marks = p.beside(math.log(2), math.log(16), math.log(16 / 15), 784)
    return [-p.either(p.between(0, 4), p.power(-3, 4), p.wide(), marks)]


def dawsn(x: Any) -> Any:
    return x * mp.hyp1f1(1, 1.5, -x * x)


def owens_point(p: Points) -> list[float]:
    h = p.either(p.between(0, 3), p.between(0, 12 if p.single else 37), p.power(-8, 1))
    cut = (5.9 if p.single else 8.7) / h
    a = p.either(p.between(0, 1), p.everyday(), p.beside(1, cut), p.power(-8, 8), p.wide())
    return [p.sign() * h, p.sign() * a]


def owens_integral(h: Any, a: Any, power: int) -> Any:
    """∫ exp(-h² (1 + x²)/2) (1 + x²)^power dx/2π, from 0 to a."""
    with mp.workdps(40):
        edges, end = [mp.mpf(0), min(1, 1 / abs(h))], min(abs(a), 14 / abs(h))
        while edges[-1] < end:
            edges.append(4 * edges[-1])
        total = exact.integral(
            lambda x: mp.exp(-h * h * (1 + x * x) / 2) * (1 + x * x) ** power, [min(e, end) for e in edges]
        )
        return mp.sign(a) * total / (2 * mp.pi)


def erf_slope(x: Any) -> Any:
    return 2 / mp.sqrt(mp.pi) * gaussian(x)


def erfc_inv(y: Any) -> Any:
    return -normal_quantile(y / 2) / mp.sqrt(2)


def erf_inv(x: Any) -> Any:
    return mp.erfinv(x) if abs(x) < 0.5 else erfc_inv(1 - x)


def normal_argument(p: Points) -> list[float]:
    return [argument(p, math.sqrt(2))]


TABLES = {
    "erf": special(lambda x: mp.erf(limited(x)), lambda p: [argument(p)], slopes=lambda x: [erf_slope(x)]),
    "erfc": special(lambda x: mp.erfc(limited(x)), lambda p: [argument(p)], slopes=lambda x: [-erf_slope(x)]),
    "erfcx": special(erfcx, lambda p: [max(argument(p), -p.between(27, 100))]),
    "erf_inv": special(
        erf_inv,
        lambda p: [p.sign() * p.either(p.between(0, 1), p.probability(), near_one(p), p.beside(0.875))],
        slopes=lambda x: [1 / erf_slope(erf_inv(x))],
        adaptive=False,
        is_pole=lambda x: abs(x) >= 1,
    ),
    "erfc_inv": special(
        erfc_inv,
        lambda p: [2 * p.probability()],
        slopes=lambda y: [-1 / erf_slope(erfc_inv(y))],
        adaptive=False,
        is_pole=lambda y: y in (1, 2),
    ),
    "ndtr": special(lambda z: mp.ncdf(limited(z)), normal_argument, slopes=lambda z: [mp.npdf(limited(z))]),
    "log_ndtr": special(lambda z: log_ndtr(min(z, 1000)), normal_argument, slopes=lambda z: [1 / mills(z)]),
    "ndtri": special(
        normal_quantile,
        lambda p: [p.probability()],
        slopes=lambda p: [1 / mp.npdf(normal_quantile(p))],
        adaptive=False,
        is_pole=lambda p: p in (0.5, 1),
    ),
    "ndtri_exp": special(ndtri_exp, ndtri_exp_point, slopes=lambda y: [mills(ndtri_exp(y))], adaptive=False),
    "dawsn": special(dawsn, lambda p: [argument(p)], floor=lambda x: [0, int(0.7 < abs(x) < 1.2)]),
    "owens_t": special(
        lambda h, a: owens_integral(h, a, -1),
        owens_point,
        slopes=lambda h, a: [
            -h * owens_integral(h, a, 0),
            mp.exp(-min(h * h * (1 + a * a) / 2, LARGEST_SQUARE)) / (2 * mp.pi * (1 + a * a)),
        ],
        adaptive=False,
    ),
}
