"""The modified Bessel functions. Their derivatives are those of DLMF 10.29."""

import math
from functools import cache
from typing import Any

import mpmath as mp

from .points import Points
from .table import Table, special


def size(p: Points) -> float:
    overflow = p.beside(91.9 if p.single else 713.98, 80 if p.single else 700)
    return p.either(
        p.everyday(), p.everyday(), p.between(0, 3), p.power(0, 3), p.wide(), p.beside(1, 1.545, 8), overflow
    )


@cache
def pair(kind: str, x: Any) -> tuple[Any, Any]:
    with mp.workdps(30 + int(abs(mp.log10(abs(x))) * (1 if abs(x) > 1 else 2 * (kind == "i")))):
        f = mp.besseli if kind == "i" else mp.besselk
        return f(0, x), f(1, x)


def table(kind: str, order: int, scaled: bool) -> Table:
    sign = 1 if kind == "i" else -1

    def scale(x: Any) -> Any:
        return mp.exp(-sign * abs(x)) if scaled else 1

    def value(x: Any) -> Any:
        return pair(kind, x)[order] * scale(x)

    def slopes(x: Any) -> list[Any]:
        plain = sign * pair(kind, x)[1 - order] - order * pair(kind, x)[1] / x
        return [plain * scale(x) - (sign * mp.sign(x) * value(x) if scaled else 0)]

    has_peak = (kind, order, scaled) == ("i", 1, True)
    return special(
        value,
        lambda p: [size(p) * (p.sign() if kind == "i" else 1)],
        slopes=slopes,
        floor=(lambda x: [0, abs(value(x) / x) if abs(x) < 4 else 0]) if has_peak else None,
        adaptive=False,
    )


def by_quadrature(v: Any, x: Any) -> tuple[Any, Any]:
    """Poisson's integral (DLMF 10.32.2) by the trapezoidal rule in atanh t, where it is a bell."""
    power = 2 * v + 1
    peak = mp.asinh(2 * x / power) / 2
    step = 0.4 / mp.sqrt(power * (1 + mp.tanh(peak) ** 2))
    mass = moment = mp.mpf(0)
    for k in range(-32, 48):
        growth = mp.exp(peak + k * step)
        fall = 2 / (1 + growth**2)
        term = mp.exp(power * mp.log(growth * fall) - x * fall)
        mass, moment = mass + term, moment + term * fall
    return v * mp.log(x / 2) - mp.loggamma(v + 0.5) + mp.log(mass * step / mp.sqrt(mp.pi)), 1 - moment / mass


def ln_ive_and_ratio(v: Any, x: Any) -> tuple[Any, Any]:
    """ln Iᵥ(x) - x, and Iᵥ₊₁(x)/Iᵥ(x). With both arguments large, mpmath's own series are too long."""
    if v > 100 and 30 * mp.sqrt(v) < x < 100 * v * v:
        return by_quadrature(v, x)
    own = mp.besseli(v, x)
    return mp.log(own) - x, mp.besseli(v + 1, x) / own


@cache
def of_any_order(v: Any, x: Any) -> dict[str, list[Any]]:
    """Each function's value and partials. Those in the order are differences."""
    digits = 30 + int(2 * abs(mp.log10(x)) + abs(mp.log10(v)))
    with mp.workdps(2 * digits):
        step = mp.mpf(10) ** -digits
        (ln, ratio), (next_ln, next_ratio) = ln_ive_and_ratio(v, x), ln_ive_and_ratio(v + step, x)
        value, in_order, in_x = mp.exp(ln), (next_ln - ln) / step, v / x + ratio
        return {
            "ive": [value, value * in_order, value * (in_x - 1)],
            "log_iv": [ln + x, in_order, in_x],
            "iv_ratio": [ratio, (next_ratio - ratio) / step, 1 - ratio * (ratio + (2 * v + 1) / x)],
        }


def order_and_argument(p: Points) -> list[float]:
    v = p.either(
        p.everyday(), p.power(-6, 1), p.power(1, 3), p.power(2, 8), p.whole(1, 80) / 2, p.beside(1, 7)
    )
    x = p.either(p.everyday(), p.power(-3, 3), p.power(2, 9), v * p.power(-1, 1), v * v * p.power(-2, 1))
    radius, angle = p.beside(14 if p.single else 32), p.between(0, 1.57)
    switch = [radius * math.sin(angle), radius * math.cos(angle)]
    return p.random.choice([*[[v, x]] * 7, [v, p.beside(1, 2)], [v, p.power(-36, 36)], switch])


def any_order(name: str) -> Table:
    def floor(v: Any, x: Any) -> list[Any]:
        """The terms of the derivative in the order nearly cancel at v = 0. The others cross 0."""
        in_order = max(1, abs(mp.log(x))) if x < 32 else 0
        if name == "log_iv":
            return [v * abs(mp.log(x / 2)) if x < 32 else min(v, x), in_order, 0]
        value = of_any_order(v, x)["ive"][0]
        return [0, value * in_order, value * (v / x if x < 32 else 1 / x)]

    return special(
        lambda v, x: of_any_order(v, x)[name][0],
        order_and_argument,
        rows=1000,
        slopes=lambda v, x: of_any_order(v, x)[name][1:],
        floor=None if name == "iv_ratio" else floor,
        adaptive=False,
    )


TABLES = {
    **{
        f"{kind}{order}{'e' * scaled}": table(kind, order, scaled)
        for kind in "ik"
        for scaled in (False, True)
        for order in range(2)
    },
    "log_i0": special(
        lambda x: mp.log(pair("i", x)[0]),
        lambda p: [p.sign() * size(p)],
        slopes=lambda x: [pair("i", x)[1] / pair("i", x)[0]],
        adaptive=False,
    ),
    **{name: any_order(name) for name in ("ive", "log_iv", "iv_ratio")},
}
