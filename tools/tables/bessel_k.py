"""The modified Bessel function of the second kind, of any order."""

import math
from functools import cache
from itertools import count
from typing import Any

import mpmath as mp

from .points import Points
from .table import Table, special


def by_quadrature(v: Any, x: Any, digits: int) -> list[Any]:
    """ln(eˣ Kᵥ(x)) and its partials, by the trapezoidal rule on ∫ exp(-x cosh t) cosh(vt) dt."""
    order, depth = abs(v), 2.5 * digits
    step = 2 * mp.pi / (0.8 * depth + mp.sqrt(2.4 * depth * mp.hypot(v, x)))
    middle = int(mp.asinh(order / x) / step)
    peak = order * middle * step - 2 * x * mp.sinh(middle * step / 2) ** 2
    mass = in_order = in_x = mp.mpf(0)
    for first, direction in ((middle + 1, 1), (middle, -1)):
        rates = (step / 2, -2 * order * step)
        growth, mirror = (mp.exp(rate * first) for rate in rates)
        factors = [mp.exp(rate * direction) for rate in rates]
        for k in count(first, direction):
            versine = (growth - 1 / growth) ** 2 / 2
            exponent = order * k * step - x * versine - peak
            if k < 0 or exponent < -depth - 8:
                break
            term = mp.exp(exponent) / (2 if k else 4)
            mass += term * (1 + mirror)
            in_order += term * (1 - mirror) * k
            in_x -= term * (1 + mirror) * versine
            growth, mirror = growth * factors[0], mirror * factors[1]
    return [peak + mp.log(mass * step), mp.sign(v) * step * in_order / mass, in_x / mass]


def decades(*sizes: Any) -> int:
    return int(mp.log10(max(1, *sizes)))


@cache
def ln_kve(v: Any, x: Any, digits: int = 22) -> list[Any]:
    with mp.workdps(digits + 10 + 2 * decades(abs(v), x) + decades(1 / abs(v or 1))):
        return by_quadrature(v, x, digits)


@cache
def kv_ratio(v: Any, x: Any) -> list[Any]:
    if v == -0.5:
        return [mp.mpf(1), 2 * ln_kve(-v, x)[1], mp.mpf(0)]
    digits = 22 + decades(abs(v), x) + decades(1 / abs(v + 0.5))
    with mp.workdps(2 * digits):
        own, above = ln_kve(v, x, digits), ln_kve(mp.fadd(v, 1, exact=True), x, digits)
        ratio = mp.exp(above[0] - own[0])
        return [ratio, ratio * (above[1] - own[1]), ratio * (above[2] - own[2])]


def kve(v: Any, x: Any) -> list[Any]:
    ln, *slopes = ln_kve(v, x)
    return [mp.exp(ln) * factor for factor in (1, *slopes)]


def log_kv(v: Any, x: Any) -> list[Any]:
    ln, in_order, in_x = ln_kve(v, x)
    return [ln - x, in_order, in_x - 1]


def log_floor(v: Any, x: Any, elsewhere: Any) -> Any:
    """Beside the root of Debye's exponent, all that cancels in ln Iᵥ(x) or ln Kᵥ(x) is it and ½ ln v."""
    return mp.log(abs(v)) / 2 if abs(v) > 64 and abs(x / abs(v) - 0.6627) < 0.12 else elsewhere


def on_debye_circle(p: Points) -> list[float]:
    radius, angle = p.beside(14 if p.single else 32), p.between(0, 1.57)
    return [radius * math.sin(angle), radius * math.cos(angle)]


def order_and_argument(p: Points) -> list[float]:
    small = p.either(p.power(-6, 0), p.power(-30, -6), p.between(0, 3))
    halves = p.either(p.whole(1, 80) / 2, p.whole(1, 6) / 2, p.beside(0.5, 0.5, 1, 1.5, 2.5))
    v = p.either(p.everyday(), small, halves, p.power(1, 3), p.either(p.power(2, 8), p.between(0, 33)))
    beside_order = p.either(v * p.power(-1, 1), v * v * p.power(-2, 1), v * p.beside(0.6627))
    x = p.either(p.everyday(), p.between(0, 2), p.power(-3, 3), p.power(-9, 9), beside_order)
    rare = p.random.choice([[v, p.power(-36, 36)], [v, p.wide()], [p.power(8, 36), p.power(8, 36)]])
    v, x = p.random.choice([*[[v, x]] * 9, [v, p.beside(0.5)], on_debye_circle(p), rare])
    return [p.sign() * v, x]


def edge(name: str, v: float, x: float) -> Any:
    """SciPy gives up at infinity."""
    if math.isinf(v) or x < 0:
        return math.nan
    if x == math.inf:
        return {"kve": 0, "log_kv": -math.inf, "kv_ratio": 1}[name]
    if x == 0:
        return math.inf if name != "kv_ratio" or v > -0.5 else float(v == -0.5)
    # The order changes nothing where it is subnormal.
    order = v if abs(v) > 1e-30 else 0
    own = mp.besselk(order, x)
    return {"kve": own * mp.exp(x), "log_kv": mp.log(own), "kv_ratio": mp.besselk(order + 1, x) / own}[name]


def table(name: str, results: Any, floor: Any) -> Table:
    return special(
        lambda v, x: results(v, x)[0],
        order_and_argument,
        slopes=lambda v, x: results(v, x)[1:],
        floor=floor,
        adaptive=False,
        edge=lambda v, x: edge(name, v, x),
    )


TABLES = {
    "kve": table("kve", kve, None),
    # The value crosses 0, as the difference of ln(eˣ Kᵥ(x)) and x.
    "log_kv": table("log_kv", log_kv, lambda v, x: [log_floor(v, x, max(1, x)), 0, 0]),
    # The derivative in x is R² - (2v + 1) R/x - 1, which crosses 0 at v = -1/2, where R is 1.
    "kv_ratio": table("kv_ratio", kv_ratio, lambda v, x: [0, 0, int(abs(v + 0.5) < 0.25 and x < 0.5)]),
}
