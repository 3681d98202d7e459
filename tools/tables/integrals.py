"""Exponential, trigonometric and Fresnel integrals, and the dilogarithm."""

import math
from typing import Any

import mpmath as mp

import exact
from exact import Function, limited

from .points import Points
from .table import Table, special

EI_ROOT = 0.3725074107813666


def table(function: Function, slopes: Function, arguments: Function, **options: Any) -> Table:
    """mpmath gives each of these to its working precision, so a fixed one serves."""
    precise = mp.workdps(exact.COSTLY_DIGITS)
    return special(precise(function), arguments, slopes=precise(slopes), adaptive=False, **options)


def with_limit(function: Function, limit: float) -> Function:
    """At the edges: the function, or its limit at +∞, which has the other sign at −∞."""
    return lambda x: limit * math.copysign(1, x) if math.isinf(x) else function(mp.mpf(x))


def exponent(p: Points, *marks: float) -> float:
    """Up to where eˣ/x overflows, which is after eˣ does."""
    low, high = (80, 94) if p.single else (700, 717)
    far = p.either(p.between(0, high), p.between(low, high), p.between(0, 50))
    return p.either(p.everyday(), p.between(0, 3), far, p.wide(), p.beside(*marks))


def expi_point(p: Points) -> list[float]:
    # The root and the floats beside it, and the ends of the range about it.
    nearest = EI_ROOT + p.whole(-3, 3) * 2.0 ** (-25 if p.single else -54)
    root = p.either(nearest, p.beside(EI_ROOT), EI_ROOT * p.beside(0.5, 1.5), p.between(0, 1))
    return [p.either(-exponent(p, 1), exponent(p, 6, 32), exponent(p, 6, 32), root)]


def expn(n: Any, x: Any) -> Any:
    x = limited(x)
    if n < 1:
        return mp.exp(-x) / x * (1 - n / x)
    if n + x < 40:
        return mp.expint(n, x)
    # mpmath's series stall or cancel here. This is the defining integral, in ln t.
    rest = exact.tail_integral(lambda s: mp.exp(-x * mp.expm1(s) - (n - 1) * s), 1 / (x + n - 1))
    return mp.exp(-x) * rest


def expn_point(p: Points) -> list[float]:
    large = round(p.either(p.power(1, 4), p.power(1, p.decades)))
    return [p.either(p.whole(0, 3), p.whole(0, 10), p.whole(0, 30), large), exponent(p, 1, 1.5)]


def expn_edge(n: float, x: float) -> Any:
    """SciPy truncates an order that is not whole."""
    if not (n >= 0 and n.is_integer() and x >= 0):
        return math.nan
    return (1 / (n - 1) if n > 1 else math.inf) if x == 0 else expn(mp.mpf(n), mp.mpf(x))


def sici_point(p: Points) -> list[float]:
    # Ci has its roots beside the multiples of π, and the derivatives theirs at those of π/2.
    root = p.beside(0.6165054856207163, 3.3841804225511862, 6.427047744050369)
    multiple = round(p.power(0, 6)) * math.pi / 2
    hard = p.either(root, multiple, p.beside(0.125, 2))
    return [p.sign() * p.either(p.everyday(), p.between(0, 4), p.power(-3, 9), p.wide(), hard)]


def ci(x: Any) -> Any:
    return mp.ci(abs(x))


def ci_envelope(x: Any) -> Any:
    """The height of its waves, √(f² + g²)."""
    with mp.workdps(30):
        return mp.hypot(ci(x), mp.si(abs(x)) - mp.pi / 2) if abs(x) < 1e6 else 1 / abs(x)


def fresnel_point(p: Points) -> list[float]:
    # The derivatives have their roots where x² is whole. The phase stops changing where all floats are even.
    even = 2.0 ** (24 if p.single else 53)
    hard = p.either(math.sqrt(round(p.power(0, 6))), p.beside(1.25), even * p.power(-1, 0.5))
    large = p.power(0, math.log10(even))
    return [p.sign() * p.either(p.between(0, 3), p.between(0, 10), large, p.wide(), hard)]


def fresnel(integral: Function, wave: Function) -> Table:
    def function(x: Any) -> Any:
        # mpmath is slow where the waves are far below rounding.
        return integral(x) if abs(x) < 1e20 else mp.sign(x) / 2

    return table(function, lambda x: [wave(x * x / 2)], fresnel_point, edge=with_limit(function, 0.5))


def spence(x: Any) -> Any:
    """By its integral, where mpmath's series are slow. In s = ln t, the poles are 2π away."""
    if 0.25 < x < 3:
        return exact.integral(lambda s: s / mp.expm1(-s) if s else -1, [0, mp.log(x)])
    return mp.polylog(2, 1 - x).real


def spence_point(p: Points) -> list[float]:
    marks = p.beside(math.exp(-2), math.exp(2), 63 / 64, 65 / 64)
    return [p.either(p.everyday(), p.between(0, 2), p.power(-9, 9), p.wide(), p.beside(1), marks)]


TABLES = {
    "expi": table(lambda x: mp.ei(limited(x)), lambda x: [mp.exp(limited(x)) / limited(x)], expi_point),
    "exp1": table(
        lambda x: mp.e1(limited(x)), lambda x: [-mp.exp(-limited(x)) / x], lambda p: [exponent(p, 1)]
    ),
    "expn": table(expn, lambda n, x: [0, -expn(n - 1, x)], expn_point, whole=(0,), edge=expn_edge),
    "sici.si": table(mp.si, lambda x: [mp.sin(x) / x], sici_point, edge=with_limit(mp.si, math.pi / 2)),
    "sici.ci": table(
        ci, lambda x: [mp.cos(x) / x], sici_point, floor=lambda x: [ci_envelope(x), 0], edge=with_limit(ci, 0)
    ),
    "fresnel.s": fresnel(mp.fresnels, mp.sinpi),
    "fresnel.c": fresnel(mp.fresnelc, mp.cospi),
    "spence": table(
        spence,
        lambda x: [mp.log(x) / (1 - x) if x != 1 else -1],
        spence_point,
        edge=lambda x: math.nan if x < 0 else with_limit(spence, -math.inf)(x),
    ),
}
