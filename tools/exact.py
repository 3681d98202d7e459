"""Textbook definitions in mpmath, sharing no rearrangement with the crate.

Arithmetic carries 400 digits, so that `1 - tail` and differences of huge terms lose nothing.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import mpmath as mp

mp.mp.dps = 400
Function = Callable[..., Any]
COSTLY_DIGITS = 70


def partial(f: Function, position: int) -> Function:
    """A central difference, whose relative step leaves an error far below that of `f64`."""

    def slope(*args: Any) -> Any:
        step = mp.ldexp(abs(args[position]) or 1, -80)
        above, below = (f(*args[:position], args[position] + h, *args[position + 1 :]) for h in (step, -step))
        return (above - below) / (2 * step)

    return slope


@cache
def legendre_rule() -> list[tuple[Any, Any]]:
    with mp.workdps(COSTLY_DIGITS):
        return list(zip(*mp.gauss_quadrature(32, "legendre01"), strict=True))


@cache
def gamma_sides(a: Any, x: Any) -> tuple[Any, Any]:
    """P(a, x) and Q(a, x). mpmath's series stall for large a, so there the density is integrated."""
    upper = x > a and x > 0.25
    with mp.workdps(COSTLY_DIGITS + 40 + int(abs(mp.log10(a)))):
        if a < 1000:
            side = mp.gammainc(a, *((x, mp.inf) if upper else (0, x)), regularized=True)
        else:
            width = (1 if upper else -1) / max(mp.sqrt(a), abs(x - a))
            edges = [0, 1, 2, 4, 8, 16, 32, 64, 128]
            total = mp.fsum(
                weight * (high - low) * mp.exp(a * s - x * mp.expm1(s))
                for low, high in zip(edges, edges[1:], strict=False)
                for node, weight in legendre_rule()
                for s in [width * (low + node * (high - low))]
            )
            side = abs(width) * total * mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    return (1 - side, side) if upper else (side, 1 - side)


def igamma(a: Any, x: Any) -> Any:
    return gamma_sides(a, x)[0]


def igammac(a: Any, x: Any) -> Any:
    return gamma_sides(a, x)[1]


def igamma_grad_a(a: Any, x: Any) -> Any:
    return -partial(igammac, 0)(a, x) if x > a else partial(igamma, 0)(a, x)


def gamma_log_prob(a: Any, rate: Any, x: Any) -> Any:
    return a * mp.log(rate) + (a - 1) * mp.log(x) - rate * x - mp.loggamma(a)


def random_gamma_grad(a: Any, x: Any) -> Any:
    return -igamma_grad_a(a, x) / mp.exp(gamma_log_prob(a, 1, x))


def gamma_entropy(a: Any, rate: Any) -> Any:
    return a - mp.log(rate) + mp.loggamma(a) + (1 - a) * mp.digamma(a)


def lgamma(x: Any) -> Any:
    return mp.loggamma(x).real


def polygamma(n: Any, x: Any) -> Any:
    with mp.workdps(COSTLY_DIGITS):
        return mp.psi(int(n), x)


def normal_log_prob(loc: Any, scale: Any, x: Any) -> Any:
    return -(((x - loc) / scale) ** 2) / 2 - mp.log(scale * mp.sqrt(2 * mp.pi))


def normal_sides(z: Any) -> tuple[Any, Any]:
    with mp.workdps(COSTLY_DIGITS):
        side = mp.ncdf(-abs(z))
    return (side, 1 - side) if z < 0 else (1 - side, side)


def solve(increasing: Function, start: Any) -> Any:
    """The root, by doubling strides to a bracket, then bisection and the secant method."""
    stride = mp.mpf(2) ** -20
    while (increasing(start - stride) > 0) == (increasing(start + stride) > 0):
        stride *= 4
    low, high = start - stride, start + stride
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if increasing(middle) > 0 else (middle, high)
    while abs(high - low) > mp.mpf(10) ** -55 * (1 + abs(high)):
        low, high = high, high - increasing(high) * (high - low) / (increasing(high) - increasing(low))
    return high


def invert(sides: Function, p: Any, start: Any) -> Any:
    if p < 0.5:
        return solve(lambda t: mp.log(sides(t)[0] / p), start)
    return solve(lambda t: mp.log((1 - p) / sides(t)[1]), start)


@cache
def normal_quantile(p: Any) -> Any:
    return invert(normal_sides, p, mp.mpf(0))


@cache
def gamma_quantile(a: Any, p: Any) -> Any:
    start = mp.log(a) if a > 1 else mp.log(p) / a
    return mp.exp(invert(lambda t: gamma_sides(a, mp.exp(t)), p, start))


def kl_normal(p_loc: Any, p_scale: Any, q_loc: Any, q_scale: Any) -> Any:
    return mp.log(q_scale / p_scale) + (p_scale**2 + (p_loc - q_loc) ** 2) / (2 * q_scale**2) - 0.5


def kl_gamma(a: Any, b: Any, c: Any, d: Any) -> Any:
    return (a - c) * mp.digamma(a) - mp.loggamma(a) + mp.loggamma(c) + c * mp.log(b / d) + a * (d - b) / b


def kl_gamma_normal(a: Any, b: Any, loc: Any, scale: Any) -> Any:
    return -gamma_entropy(a, b) - normal_log_prob(loc, scale, a / b) + a / (b * scale) ** 2 / 2


def kl_poisson(p: Any, q: Any) -> Any:
    return p * mp.log(p / q) - p + q


def jensen_shannon(*weights: Any) -> Any:
    half = len(weights) // 2
    p, q = ([w / mp.fsum(row) for w in row] for row in (weights[:half], weights[half:]))
    return (
        mp.fsum(x * mp.log(2 * x / (x + y)) + y * mp.log(2 * y / (x + y)) for x, y in zip(p, q, strict=True))
        / 2
    )


def check_closed_forms() -> None:
    """Holds the closed forms above to the integrals that define them."""

    def agrees(closed: Any, p: Function, q: Function, points: list[Any]) -> None:
        integral = mp.quad(lambda x: mp.exp(p(x)) * (p(x) - q(x)), points)
        assert abs(integral - closed) < 1e-12, (integral, closed)

    def gamma(a: float, b: float) -> Function:
        return lambda x: gamma_log_prob(a, b, x)

    def normal(loc: float, scale: float) -> Function:
        return lambda x: normal_log_prob(loc, scale, x)

    with mp.workdps(25):
        half_line = [0, 1, 10, mp.inf]
        agrees(kl_gamma(2.5, 1.5, 0.75, 3), gamma(2.5, 1.5), gamma(0.75, 3), half_line)
        agrees(kl_gamma_normal(2.5, 1.5, 0.5, 3), gamma(2.5, 1.5), normal(0.5, 3), half_line)
        agrees(-gamma_entropy(2.5, 1.5), gamma(2.5, 1.5), lambda _: 0, half_line)
        agrees(kl_normal(1, 0.5, -1, 2), normal(1, 0.5), normal(-1, 2), [-mp.inf, 1, mp.inf])
