"""Spherical harmonics, from the recurrence of Gegenbauer's polynomials."""

import math
from functools import cache
from typing import Any

import mpmath as mp
import scipy.special as sp

from .points import Points
from .recurrences import MAX_DEGREE, degree, envelopes, gegenbauer, overflow, three_terms
from .table import Table, special


@cache
def polar(n: Any, m: Any, theta: Any) -> tuple[Any, Any]:
    """The harmonic at φ = 0, and its slope."""
    order, sin, cos = abs(m), mp.sin(theta), mp.cos(theta)
    value, slope = three_terms(gegenbauer(int(2 * order + 1)), n - order, cos)
    with mp.workdps(60):
        norm = mp.sqrt((2 * n + 1) / (4 * mp.pi) * mp.factorial(n - order) / mp.factorial(n + order))
        factor = (-1) ** max(m, 0) * norm * mp.fac2(2 * order - 1) * abs(sin) ** order
        return factor * value, factor * (order * cos / sin * value - sin * slope)


def harmonic_point(p: Points) -> list[float]:
    n = degree(p, MAX_DEGREE)
    m = p.either(p.whole(0, n), p.whole(0, n), min(n, p.whole(0, 3)), max(0, n - p.whole(0, 3)))
    turning = math.asin(max(m, 0.5) / (n + 0.5))
    # Before its turning point it falls as θ^m, and this goes on to underflow.
    falling = turning * math.exp(-p.between(0, 0.99 if m < 2 else 1.1) * overflow(p) / max(m, 1))
    north = p.either(p.beside(turning), falling, p.power(-3, 1.5) / (n + 11), p.beside(math.pi / 2))
    rare = p.either(p.between(-7, 7), p.sign() * p.wide(), p.beside(math.pi / 4, 3 * math.pi / 4))
    theta = p.either(p.between(0, math.pi), p.between(0, math.pi), north, north, math.pi - north, rare)
    # The `f32` nearest to π is past it, and has a test of its own.
    theta = 3.1415925 if math.pi < p.rounded(theta) < 3.1415928 else theta
    rare = p.sign() * p.either(p.wide(), p.beside(math.pi, 32_768 / max(m, 1)))
    return [n, p.sign() * m, theta, p.either(p.between(0, 2 * math.pi), p.between(-math.pi, math.pi), rare)]


def harmonic(part: int) -> Table:
    """The real part, or the imaginary one."""

    def results(n: Any, m: Any, theta: Any, phi: Any) -> list[Any]:
        value, slope = polar(n, m, theta)
        cos, sin = mp.cos_sin(m * phi)
        wave, turned = [(cos, -sin), (sin, cos)][part]
        return [value * wave, 0, 0, slope * wave, m * value * turned]

    def floor(n: Any, m: Any, theta: Any, phi: Any) -> list[Any]:
        """The envelope in θ, times that of the cosine or sine of mφ. The sine's falls to 0 at φ = 0."""

        def equation(theta: Any) -> tuple[Any, Any]:
            return -mp.cot(theta) / 2, n * (n + 1) - (m / mp.sin(theta)) ** 2

        pair = polar(n, m, theta)
        waves = envelopes(*pair, equation, theta, abs(mp.cos(theta)))
        size, slope_size = (max(abs(own), wave) for own, wave in zip(pair, waves, strict=True))
        wave, turned = [1, min(1, abs(m * phi))][:: 1 - 2 * part]
        return [size * wave, 0, 0, slope_size * wave, abs(m) * size * turned]

    def edge(n: float, m: float, theta: float, phi: float) -> Any:
        if not (n.is_integer() and m.is_integer() and math.isfinite(theta + phi)):
            return math.nan
        value = sp.sph_harm_y(int(n), int(m), theta, phi)
        return [value.real, value.imag][part]

    return special(
        lambda *args: results(*args)[0],
        harmonic_point,
        slopes=lambda *args: results(*args)[1:],
        floor=floor,
        whole=(0, 1),
        adaptive=False,
        edge=edge,
    )


TABLES = {
    "sph_harm_y.re": harmonic(0),
    "sph_harm_y.im": harmonic(1),
}
