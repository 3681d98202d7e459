"""The modified Bessel function of the first kind, of any order."""

import math
from functools import cache
from typing import Any

import mpmath as mp

from .bessel_k import kv_ratio, ln_kve, log_floor, on_debye_circle
from .points import Points
from .table import Table, special

# The value and the partials, and the floor of each.
Results = tuple[list[Any], list[Any]]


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
    """Each function's value and partials. Those in the order are differences. It needs v > -1."""
    digits = 30 + int(2 * abs(mp.log10(x)) + abs(mp.log10(abs(v) or 1)))
    with mp.workdps(2 * digits):
        step = mp.mpf(10) ** -digits
        (ln, ratio), (next_ln, next_ratio) = ln_ive_and_ratio(v, x), ln_ive_and_ratio(v + step, x)
        value, in_order, in_x = mp.exp(ln), (next_ln - ln) / step, v / x + ratio
        return {
            "ive": [value, value * in_order, value * (in_x - 1)],
            "log_iv": [ln + x, in_order, in_x],
            "iv_ratio": [ratio, (next_ratio - ratio) / step, 1 - ratio * (ratio + (2 * v + 1) / x)],
        }


def reflection(v: Any) -> tuple[Any, Any]:
    """c and its derivative in a = -v, where Iᵥ(x) = Iₐ(x) + c Kₐ(x) (DLMF 10.27.2)."""
    return -2 * mp.sinpi(v) / mp.pi, 2 * mp.cospi(v)


def total(terms: list[list[Any]]) -> Results:
    """Sums that may cross 0, each with the size of its terms."""
    return [mp.fsum(row) for row in terms], [mp.fsum(row, absolute=True) for row in terms]


@cache
def ive(v: Any, x: Any) -> Results:
    if x < 0:
        (value, _, in_x), floors = ive(abs(v), -x)
        return [mp.cospi(v) * value, 0, -mp.cospi(v) * in_x], floors
    value, in_order, in_x = of_any_order(abs(v), x)["ive"]
    # The derivative in x crosses 0 at the peak, near x = v².
    peak = value * (abs(v) / x if x < 32 else 1 / x)
    if v >= 0:
        return [value, in_order, in_x], [0, 0, peak]
    (c, c_slope), (ln, k_in_order, k_in_x) = reflection(v), ln_kve(-v, x)
    k = mp.exp(ln - 2 * x)
    results, sizes = total(
        [[value, c * k], [-in_order, -c_slope * k, -c * k * k_in_order], [in_x, c * k * (k_in_x - 2)]]
    )
    return results, [*sizes[:2], max(sizes[2], peak)]


@cache
def log_iv(v: Any, x: Any) -> Results:
    own = ln, in_order, in_x = of_any_order(abs(v), x)["log_iv"]
    # The value crosses 0, where v ln(x/2) and ln Γ(v + 1) cancel the rest of the series, or for large x
    # the terms of Debye's exponent cancel.
    floor = max(abs(v * mp.log(x / 2)), abs(mp.loggamma(abs(v) + 1))) if x < 32 else min(abs(v), x)
    floor = log_floor(v, x, floor)
    if v >= 0:
        return own, [floor, 0, 0]
    (c, c_slope), (ln_k, k_in_order, k_in_x) = reflection(v), ln_kve(-v, x)
    balance = mp.exp(ln_k - x - ln)
    z = c * balance
    slopes, sizes = total([[-in_order, -c_slope * balance, -z * k_in_order], [in_x, z * (k_in_x - 1)]])
    # Beside a zero of the function, each result is divided by two terms that cancel.
    loss = (1 + abs(z)) / abs(1 + z)
    floor = max(floor, loss * min(1, abs(z)), abs(mp.log(abs(c))) if abs(z) > 1 else 0)
    value = ln + mp.log1p(z) if z > -1 else mp.nan
    return [value, *(slope / (1 + z) for slope in slopes)], [floor, *(loss * s / abs(1 + z) for s in sizes)]


@cache
def iv_ratio(v: Any, x: Any) -> Results:
    if v > -1:
        results = of_any_order(v, x)["iv_ratio"]
        # Below v = -1/2 it has a peak in x, which goes off to infinity at that order. The floor is
        # about the size of the slope at the neighbouring orders.
        return results, [0, 0, results[0] / (x * (1 + 2 * x)) if v < -0.25 else 0]
    a, (c, c_slope) = -v - 1, reflection(v)
    first, (own, *own_slopes) = of_any_order(a, x)["log_iv"], of_any_order(a, x)["iv_ratio"]
    second, (other, *other_slopes) = ln_kve(a, x), kv_ratio(a, x)
    balance = mp.exp(second[0] - x - first[0])
    z = c * balance
    # It is (1 - z)/bottom, with a zero where the terms above cancel, and a pole where those below do.
    bottom, both = own + z * other, own + other
    loss = (own + abs(z) * other) / abs(bottom)
    changes = [[c_slope * balance, z * (second[1] - first[1])], [-z * both]]
    slopes, sizes = total(
        [
            [
                *(both * term for term in change),
                *(top * slope for top in (1, -z) for slope in (mine, z * its)),
            ]
            for change, mine, its in zip(changes, own_slopes, other_slopes, strict=True)
        ]
    )
    floors = [loss * (1 + abs(z)) / abs(bottom), *(loss * size / bottom**2 for size in sizes)]
    return [(1 - z) / bottom, slopes[0] / bottom**2, -slopes[1] / bottom**2], floors


def order_and_argument(p: Points, may_be_left: bool) -> list[float]:
    small = p.either(p.power(-6, 1), p.power(-6, 1), p.power(-20, -6))
    v = p.either(p.everyday(), small, p.power(1, 3), p.power(2, 8), p.whole(1, 80) / 2, p.beside(1, 7))
    x = p.either(p.everyday(), p.power(-3, 3), p.power(2, 9), v * p.power(-1, 1), v * v * p.power(-2, 1))
    v, x = p.random.choice([*[[v, x]] * 7, [v, p.beside(1, 2)], [v, p.power(-36, 36)], on_debye_circle(p)])
    # At these shares of the order, Kₐ(x) passes Iₐ(x) and eˣ.
    a = p.either(p.everyday(), p.power(1, 4), p.beside(0.5, 1, 2, 3), p.whole(1, 30))
    balanced = [-a, abs(a * p.either(0.6627, 0.4477) + p.between(-1, 1) * min(a, 5))]
    left = [p.sign() * p.whole(1, 30), -x] if may_be_left else [-p.between(0, 3), p.between(0, 5)]
    return p.random.choice([*[[v, x]] * 8, *[[-v, x]] * 4, balanced, balanced, left])


def edge(name: str, v: float, x: float) -> Any:
    """SciPy gives up at infinity, and at the poles."""
    if math.isinf(v) or (x < 0 and not (name == "ive" and v.is_integer())):
        return math.nan
    if math.isinf(x):
        return {"ive": 0, "log_iv": math.inf, "iv_ratio": 1}[name]
    own, above = (abs(order) if order.is_integer() else order for order in (v, v + 1))
    if x == 0:
        value = 0 if own > 0 else 1 if own == 0 else math.inf * mp.sign(mp.gamma(own + 1))
        return {"ive": value, "log_iv": mp.log(value), "iv_ratio": math.inf if own > v else 0}[name]
    value = mp.besseli(own, x)
    ratio = mp.besseli(above, x) / value
    return {"ive": value * mp.exp(-abs(x)), "log_iv": mp.log(abs(value)), "iv_ratio": ratio}[name]


def table(name: str, results: Any) -> Table:
    return special(
        lambda v, x: results(v, x)[0][0],
        lambda p: order_and_argument(p, name == "ive"),
        slopes=lambda v, x: results(v, x)[0][1:],
        floor=lambda v, x: results(v, x)[1],
        adaptive=False,
        is_pole=lambda v, x: mp.isnan(results(v, x)[0][0]),
        edge=lambda v, x: edge(name, v, x),
    )


TABLES = {
    "ive": table("ive", ive),
    "log_iv": table("log_iv", log_iv),
    "iv_ratio": table("iv_ratio", iv_ratio),
}
