"""Textbook definitions in mpmath, sharing no rearrangement with the crate.

Arithmetic carries 400 digits, so that `1 - tail` and differences of huge terms lose nothing.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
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


def integral(f: Function, edges: Sequence[Any]) -> Any:
    """Of a function that is smooth on the scale of each piece."""
    return mp.fsum(
        weight * (high - low) * f(low + node * (high - low))
        for low, high in pairwise(edges)
        for node, weight in legendre_rule()
    )


def tail_integral(f: Function, width: Any) -> Any:
    """From 0 outwards, of a function that falls at least as fast as exp(-s/width)."""
    return abs(integral(f, [width * edge for edge in (0, 2, 6, 14, 30, 62, 128)]))


@cache
def gamma_sides(a: Any, x: Any) -> tuple[Any, Any]:
    """P(a, x) and Q(a, x). mpmath's series stall for large a, so there the density is integrated."""
    upper = x > a and x > 0.25
    with mp.workdps(COSTLY_DIGITS + 40 + int(abs(mp.log10(a)))):
        if a < 1000:
            side = mp.gammainc(a, *((x, mp.inf) if upper else (0, x)), regularized=True)
        else:
            width = (1 if upper else -1) / max(mp.sqrt(a), abs(x - a))
            total = tail_integral(lambda s: mp.exp(a * s - x * mp.expm1(s)), width)
            side = total * mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    return (1 - side, side) if upper else (side, 1 - side)


def lbeta(a: Any, b: Any) -> Any:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def beta_front(a: Any, b: Any, x: Any, y: Any) -> Any:
    return mp.exp(a * mp.log(x) + b * mp.log(y) - lbeta(a, b))


def beta_sides(a: Any, b: Any, x: Any, y: Any = None) -> tuple[Any, Any]:
    """I_x(a, b) and its complement, where y = 1 - x: by DLMF 8.17.8 or, if that is long, by integration."""
    y = 1 - x if y is None else y
    if x > y:
        return beta_sides(b, a, y, x)[::-1]
    reach, upper = (a + b) * x, False
    digits = COSTLY_DIGITS + int(abs(mp.log10(a)) + abs(mp.log10(b)) + (reach / 1.5 if reach < 200 else 0))
    with mp.workdps(digits):
        y = 1 - x
        if reach < 200:
            total = mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**5) / a
        else:
            upper = reach > a
            width = (1 if upper else -1) / max(mp.sqrt(reach * y), abs(reach - a))
            total = tail_integral(lambda s: mp.exp(a * s - (a + b) * mp.log(y + x * mp.exp(s))), width)
        side = total * beta_front(a, b, x, y)
    return (1 - side, side) if upper else (side, 1 - side)


def ln_side(sides: tuple[Any, Any], which: int) -> Any:
    return mp.log(sides[which]) if sides[which] < 0.5 else mp.log1p(-sides[1 - which])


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


def logistic_sides(z: Any) -> tuple[Any, Any]:
    return 1 / (1 + mp.exp(-z)), 1 / (1 + mp.exp(z))


def poisson_log_prob(rate: Any, k: Any) -> Any:
    return k * mp.log(rate) - rate - mp.loggamma(k + 1)


def normalized(weights: Sequence[Any]) -> list[Any]:
    return [w / mp.fsum(weights) for w in weights]


def invert(sides_and_density: Function, lower: Any, upper: Any, t: Any, stride: Any = mp.inf) -> Any:
    """The t with these two sides. Both are log-concave in t, so Newton's method converges."""
    which = int(upper < lower)
    for _ in range(200):
        sides, density = sides_and_density(t)
        gap = mp.log((lower, upper)[which] / sides[which])
        step = (-1) ** which * gap * sides[which] / density
        t += min(step, stride) if which else step
        if abs(step) < mp.mpf(10) ** -30 * (1 + abs(t)):
            return t
    raise ArithmeticError(f"no quantile for {lower}, {upper}")


@cache
def normal_quantile(p: Any) -> Any:
    return invert(lambda z: (normal_sides(z), mp.npdf(z)), p, 1 - p, mp.mpf(0))


@cache
def gamma_quantile(a: Any, p: Any, upper: bool = False) -> Any:
    def at(t: Any) -> tuple[Any, Any]:
        return gamma_sides(a, mp.exp(t)), mp.exp(a * t - mp.exp(t) - mp.loggamma(a))

    sides = (1 - p, p) if upper else (p, 1 - p)
    return mp.exp(invert(at, *sides, mp.log(max(a, 1)), stride=2))


@cache
def beta_quantile(a: Any, b: Any, p: Any) -> tuple[Any, Any]:
    """x and 1 - x."""

    def at(t: Any) -> tuple[Any, Any]:
        return beta_sides(a, b, *logistic_sides(t)), beta_front(a, b, *logistic_sides(t))

    return logistic_sides(invert(at, p, 1 - p, mp.log((a + 1) / (b + 1))))


def zeta(s: Any, q: Any) -> Any:
    """By the Euler-Maclaurin formula, since mpmath's own has only absolute accuracy."""
    total, z = mp.mpf(0), q
    while z < s + 60:
        term = z**-s
        total, z = total + term, z + 1
        if z > 1 and abs(term) < abs(total) * mp.eps:
            return total
    corrections = (
        mp.bernoulli(2 * j) / mp.factorial(2 * j) * mp.rf(s, 2 * j - 1) / z ** (2 * j) for j in range(1, 31)
    )
    return total + z ** (1 - s) * (1 / (s - 1) + 1 / (2 * z) + mp.fsum(corrections))


def limited(x: Any) -> Any:
    """Beyond this, an exponential need only overflow or underflow."""
    return max(-1000, min(1000, x))


def erfcx(x: Any) -> Any:
    return mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi) if x > 30 else mp.erfc(x) * mp.exp(x * x)


def log_ndtr(z: Any) -> Any:
    if z > 0:
        return mp.log1p(-mp.ncdf(-z))
    return mp.log(erfcx(-z / mp.sqrt(2)) / 2) - z * z / 2


def kl_finite(p: Sequence[Any], q: Sequence[Any]) -> Any:
    return mp.fsum(x * mp.log(x / y) for x, y in zip(p, q, strict=True))


def kl_normal(p_loc: Any, p_scale: Any, q_loc: Any, q_scale: Any) -> Any:
    return mp.log(q_scale / p_scale) + (p_scale**2 + (p_loc - q_loc) ** 2) / (2 * q_scale**2) - 0.5


def kl_gamma(a: Any, b: Any, c: Any, d: Any) -> Any:
    return (a - c) * mp.digamma(a) - mp.loggamma(a) + mp.loggamma(c) + c * mp.log(b / d) + a * (d - b) / b


def kl_gamma_normal(a: Any, b: Any, loc: Any, scale: Any) -> Any:
    return -gamma_entropy(a, b) - normal_log_prob(loc, scale, a / b) + a / (b * scale) ** 2 / 2


def kl_poisson(p: Any, q: Any) -> Any:
    return p * mp.log(p / q) - p + q


def check_closed_forms() -> None:
    """Holds the forms above to the integrals that define them, or to mpmath's own functions."""

    def agrees(closed: Any, p: Function, q: Function, points: list[Any]) -> None:
        integral = mp.quad(lambda x: mp.exp(p(x)) * (p(x) - q(x)), points)
        assert abs(integral - closed) < 1e-12, (integral, closed)

    def gamma(a: float, b: float) -> Function:
        return lambda x: gamma_log_prob(a, b, x)

    def normal(loc: float, scale: float) -> Function:
        return lambda x: normal_log_prob(loc, scale, x)

    with mp.workdps(60):
        for a, b, x in [(0.5, 3, 0.25), (400, 700, 0.375), (2, 900, 0.25), (650, 0.01, 0.5)]:
            sides = beta_sides(*map(mp.mpf, (a, b, x)))
            theirs = mp.betainc(a, b, 0, x, regularized=True), mp.betainc(b, a, 0, 1 - x, regularized=True)
            assert all(abs(side / other - 1) < 1e-30 for side, other in zip(sides, theirs, strict=True))
        for s, q in [(1.5, 0.25), (7, 100), (3, -2.25)]:
            assert abs(zeta(mp.mpf(s), mp.mpf(q)) / mp.zeta(s, q) - 1) < 1e-30

    with mp.workdps(25):
        half_line = [0, 1, 10, mp.inf]
        agrees(kl_gamma(2.5, 1.5, 0.75, 3), gamma(2.5, 1.5), gamma(0.75, 3), half_line)
        agrees(kl_gamma_normal(2.5, 1.5, 0.5, 3), gamma(2.5, 1.5), normal(0.5, 3), half_line)
        agrees(-gamma_entropy(2.5, 1.5), gamma(2.5, 1.5), lambda _: 0, half_line)
        agrees(kl_normal(1, 0.5, -1, 2), normal(1, 0.5), normal(-1, 2), [-mp.inf, 1, mp.inf])
