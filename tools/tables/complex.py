"""Functions of a complex argument. Each has a table for its real part, and one for its imaginary part."""

import math
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import mpmath as mp

from exact import Function

from .points import Points
from .table import Arguments, Table, special

INF, NAN = math.inf, math.nan
DIGAMMA_ROOT = 1.4616321449683623
# exp(-z²) need only overflow or underflow beyond this exponent.
LARGEST_EXPONENT = 10**4


def digits(x: Any, y: Any) -> int:
    """Enough for each part to have its own, when one is much less than the other."""
    return 50 + sum(int(abs(mp.log10(abs(part)))) for part in (x, y) if part)


def gaussian(x: Any, y: Any) -> Any:
    """exp(-z²)."""
    exponent = max(-LARGEST_EXPONENT, min(LARGEST_EXPONENT, (y - x) * (y + x)))
    return mp.exp(exponent) * mp.expj(-2 * x * y)


@lru_cache(maxsize=4)
def faddeeva(x: Any, y: Any) -> tuple[Any, Any]:
    """w and w'."""
    with mp.workdps(digits(x, y)):
        z = mp.mpc(x, y)
        if abs(z) < 40:
            value = gaussian(x, y) * mp.erfc(-1j * z)
            return value, 2j / mp.sqrt(mp.pi) - 2 * z * value
        # Laplace's continued fraction (DLMF 7.9.3), which below the axis is -w(-z).
        tail = mp.mpc(0)
        for k in range(24, 0, -1):
            tail = mp.mpf(k) / 2 / (z - tail)
        value, other = 1j / mp.sqrt(mp.pi) / (z - tail), 2 * gaussian(x, y) if y < 0 else 0
        return value + other, -2 * (tail * value + z * other)


def wofz_floors(x: Any, y: Any) -> tuple[Any, Any]:
    """Below the axis, the moduli of 2 exp(-z²) and w(-z), whose difference w is, and of their derivatives.

    Above it only Im w' crosses zero, from (0.92, 0) out along the diagonal. Within a factor of
    2 of that curve it is held to |w'|.
    """
    value, slope = (abs(result) for result in faddeeva(x, abs(y)))
    if y < 0:
        size = 2 * abs(gaussian(x, y))
        value, slope = max(value, size), max(slope, 2 * mp.hypot(x, y) * size)
        return mp.mpc(value, value), mp.mpc(slope, slope)
    return mp.mpc(0), mp.mpc(0, slope if 0.5 < abs(x) / mp.hypot(y, 0.92) < 2 else 0)


def wofz_point(p: Points) -> list[float]:
    step, depth, underflow = (0.625, 9, 10.2) if p.single else (0.4375, 26, 27.3)
    tiny, far, diagonal = p.power(-p.decades, -1), p.power(0.5, 7), p.power(0, 4 if p.single else 8)
    # The nodes change at the odd multiples of a quarter of their spacing.
    switch = p.beside((2 * p.whole(0, 30) + 1) * step / 4, step / 4, 0.924, 32)
    height = p.either(tiny, p.power(-4, 0.5))
    radius, angle = p.beside(0.5), p.between(-1, 1.6)
    faint = math.sqrt(3 * math.log(2) * (23 if p.single else 52))
    x, y = p.random.choice(
        [
            (p.between(0, 6), p.between(0, 6)),
            (p.between(0, 3), p.between(0, 1)),
            (p.everyday(), p.everyday()),
            (p.between(0, underflow), height),
            (p.between(0, 8), p.sign() * height),
            (switch, height),
            p.random.choice([(radius * math.cos(angle), radius * math.sin(angle)), (height, radius)]),
            (p.beside(faint), p.beside(2.0 ** (-23 if p.single else -52))),
            (p.either(tiny, p.between(0, 8)), p.beside(math.pi / step, 32, -depth)),
            (p.power(-8, 0), p.either(height, p.between(-depth - 1, 8))),
            (far, p.either(height, p.power(0, 7))),
            (p.wide(), p.sign() * p.wide()),
            (p.between(0, 6), -p.between(0, 6)),
            (p.between(0, 40), -p.between(0, 40)),
            (diagonal, -math.sqrt(abs(diagonal**2 + p.between(-40, 90)))),
            p.random.choice([(far, p.beside(far)), (size := p.power(1, p.decades / 2), -size)]),
        ]
    )
    return [p.sign() * x, y]


def wofz_arguments(p: Points) -> list[float]:
    """Where exp(-z²) counts and its phase overflows, the result is NaN, which has a test of its own."""
    while True:
        x, y = wofz_point(p)
        if -y < abs(x) or 2 * abs(x * y) <= (3.4e38 if p.single else sys.float_info.max):
            return [x, y]


def wofz_edge(x: float, y: float) -> Any:
    if y == -INF:
        return complex(INF, 0) if x == 0 else complex(NAN, NAN)
    return 0j if INF in (abs(x), y) else faddeeva(mp.mpf(x), mp.mpf(y))[0]


@lru_cache(maxsize=4)
def log_gamma(x: Any, y: Any) -> tuple[Any, Any]:
    """ln Γ and ψ. For a tiny y they come from Taylor's series about the real axis, which is quicker."""
    if x > 0 and abs(y) < x * mp.mpf(10) ** -40:
        with mp.workdps(60):
            first, second = mp.psi(0, x), mp.psi(1, x)
            return mp.mpc(mp.loggamma(x) - y * y * second / 2, y * first), mp.mpc(first, y * second)
    with mp.workdps(digits(x, y)):
        z = mp.mpc(x, y)
        slope = mp.digamma(z) if x > 0 else mp.digamma(1 - z) - mp.pi * mp.cospi(z) / mp.sinpi(z)
        return mp.loggamma(z), slope


def loggamma_floors(x: Any, y: Any) -> tuple[Any, Any]:
    """Each is the term that the rest of a part cancels, where that part crosses zero.

    Right of 0, Re ln Γ is ln Γ(x) less a positive sum. Left of the root of ψ, Im ln Γ is y ψ(x) and Re ψ
    is ψ(x), each plus a positive sum. These floors are capped, so as not to grow beside the pole. Left of
    0 they are the terms of the reflection: the multiple of π, and near the axis Γ(1 - x) and ψ(1 - x).
    """
    if x < 0:
        near = abs(y) < 1.5
        value = mp.mpc(near * max(1, mp.loggamma(1 - x)), mp.pi * (0.5 - x))
        return value, mp.mpc(near * max(1, mp.digamma(1 - x)))
    size, fall = abs(mp.loggamma(x)), max(0, -mp.digamma(x))
    return mp.mpc(min(size, 1) if x < 1 else size, min(abs(y) * fall, mp.pi / 2)), mp.mpc(min(fall, 1))


def loggamma_point(p: Points) -> list[float]:
    tiny, angle, radius = p.power(-p.decades, -1), p.between(0, 1.63), p.beside(8)
    height = p.either(tiny, p.power(-8, 0))
    huge = [p.power(30, 38.5) if p.single else p.power(300, 308.2) for _ in range(2)]
    pole = -p.either(p.whole(1, 5), p.whole(1, 200))
    x, y = p.random.choice(
        [
            (p.everyday(), p.everyday()),
            (p.between(0, 4), p.between(0, 4)),
            (p.between(-10, 10), p.between(0, 10)),
            (p.between(-6, 1), p.between(0, 2)),
            (p.either(p.beside(1, 2, DIGAMMA_ROOT), p.either(1, 2)), height),
            (p.beside(0.5, 1, 2, 9, -8, pole + 0.5), p.either(height, p.between(0, 8))),
            (p.either(p.beside(pole), pole, p.sign() * p.power(-p.decades, 0)), height),
            (p.sign() * p.either(p.everyday(), p.power(-2, 8)), height),
            (p.either(1 + radius * math.cos(angle), -radius * math.cos(angle)), radius * math.sin(angle)),
            (p.sign() * p.power(-3, 6), p.power(-3, 6)),
            (p.sign() * p.wide(), p.wide()),
            p.random.choice([(p.sign() * huge[0], huge[1]), (p.sign() * tiny, p.between(0, 10))]),
        ]
    )
    return [x, p.sign() * y]


def loggamma_edge(x: float, y: float) -> Any:
    """SciPy gives NaN for both parts at the poles and at infinity, where most of them have limits."""
    side = math.copysign(1, y)
    if x == INF:
        return complex(INF if abs(y) < INF else NAN, side * INF if y else 0)
    if x == -INF:
        return complex(-INF if y else NAN, -side * INF if 0 < abs(y) < INF else NAN)
    if math.isinf(y):
        return complex(-INF, y)
    if y == 0 and x <= 0 and x.is_integer():
        return complex(INF, NAN)
    value = log_gamma(mp.mpf(x), mp.mpf(abs(y)))[0]
    return mp.mpc(value.real, side * value.imag)


def parts(
    name: str, results: Function, arguments: Arguments, floors: Function, edge: Function
) -> dict[str, Table]:
    """`results` gives the value and the complex derivative, and `floors` a floor for each part of those."""

    def table(own: Callable[[Any], Any], other: Callable[[Any], Any], sign: int) -> Table:
        def floor(x: Any, y: Any) -> list[Any]:
            with mp.workdps(30):
                value, slope = floors(x, y)
            return [own(value), own(slope), other(slope)]

        return special(
            lambda x, y: own(results(x, y)[0]),
            arguments,
            slopes=lambda x, y: [own(results(x, y)[1]), sign * other(results(x, y)[1])],
            floor=floor,
            edge=lambda x, y: own(edge(x, y)),
            adaptive=False,
        )

    real, imaginary = (lambda z: z.real), (lambda z: z.imag)
    return {f"{name}.re": table(real, imaginary, -1), f"{name}.im": table(imaginary, real, 1)}


TABLES = {
    **parts("wofz", faddeeva, wofz_arguments, wofz_floors, wofz_edge),
    **parts("loggamma", log_gamma, loggamma_point, loggamma_floors, loggamma_edge),
}
