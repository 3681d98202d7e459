"""Skellam, by sums over the count that is taken away."""

from functools import cache
from typing import Any

import mpmath as mp

import exact
from exact import poisson_log_prob
from tables.points import Points
from tables.table import Table

DIGITS = 50


def likeliest_second(a: Any, b: Any, k: Any) -> Any:
    return (mp.sqrt(k * k + 4 * a * b) - k) / 2


@cache
def mass(a: Any, b: Any, k: Any) -> Any:
    """A wide sum is integrated."""
    if k < 0:
        return mass(b, a, -k)
    peak = likeliest_second(a, b, k)
    with mp.workdps(DIGITS):

        def term(j: Any) -> Any:
            return mp.exp(poisson_log_prob(a, k + j) + poisson_log_prob(b, j))

        if peak > 2000:
            width = mp.sqrt(peak * (peak + k) / (2 * peak + k))
            return exact.integral(term, [peak + width * edge for edge in (-12, -4, 4, 12)])
        first = max(0, int(peak - 12 * mp.sqrt(peak)))
        terms = [term(first)]
        for j in range(first + 1, int(peak + 12 * mp.sqrt(peak)) + 40):
            terms.append(terms[-1] * a * b / (j * (k + j)))
        return mp.fsum(terms)


def at_least(a: Any, b: Any, k: Any) -> Any:
    """P(X >= k), for k above the mean. The first count's tail grows by one mass at each step."""
    peak = likeliest_second(a, b, k)
    with mp.workdps(DIGITS):
        last = int(peak + 11 * mp.sqrt(peak)) + 40
        tail, total = exact.gamma_sides(k + last, a)[0], mp.mpf(0)
        first, second = mp.exp(poisson_log_prob(a, k + last)), mp.exp(poisson_log_prob(b, last))
        for j in range(last, max(-1, int(peak - 11 * mp.sqrt(peak)) - 40), -1):
            total += second * tail
            first, second = first * (k + j) / a, second * j / b
            tail += first
        return total


@cache
def sides(a: Any, b: Any, k: Any) -> tuple[Any, Any]:
    if k + 0.5 > a - b:
        upper = at_least(a, b, k + 1)
        return 1 - upper, upper
    lower = at_least(b, a, -k)
    return lower, 1 - lower


def point(p: Points, decades: float) -> list[float]:
    def rate() -> float:
        return p.rounded(p.either(p.everyday(), p.power(-6, 0), p.power(-1, 3), p.power(0, decades)))

    a = rate()
    b = p.either(rate(), rate(), a * p.power(-1, 1), p.beside(a))
    typical = a - b + (a + b) ** 0.5 * p.score()
    return [a, b, round(p.either(typical, typical, typical, p.whole(-6, 6), (a - b) * p.power(-1, 1)))]


def mass_floor(a: Any, b: Any, k: Any) -> list[Any]:
    """A slope crosses 0 beside the mean. Its terms are then about as large as its step between counts."""
    step = min(1, 1 / (a + b))
    return [0, step, step, 0]


def side_table(upper: bool, log: bool) -> Table:
    def function(*args: Any) -> Any:
        return exact.ln_side(sides(*args), upper) if log else sides(*args)[upper]

    def slopes(a: Any, b: Any, k: Any) -> list[Any]:
        divisor = (1 if upper else -1) * (sides(a, b, k)[upper] if log else 1)
        return [mass(a, b, k) / divisor, -mass(a, b, k + 1) / divisor, 0]

    def exponent(*args: Any) -> Any:
        return 0 if log and sides(*args)[upper] < 0.5 else mp.log(min(sides(*args)))

    return Table(function, lambda p: point(p, 6.3), 200, whole=(2,), exponent=exponent, slopes=slopes)


TABLES = {
    "Skellam.log_prob": Table(
        lambda a, b, k: mp.log(mass(a, b, k)),
        lambda p: point(p, 12),
        floor=mass_floor,
        whole=(2,),
        slopes=lambda a, b, k: [*(mass(a, b, k + step) / mass(a, b, k) - 1 for step in (-1, 1)), 0],
    ),
    "Skellam.log_cdf": side_table(upper=False, log=True),
    "Skellam.log_sf": side_table(upper=True, log=True),
    "Skellam.sf": side_table(upper=True, log=False),
}
