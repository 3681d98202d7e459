"""Bessel functions of the first and second kinds. Their derivatives are those of DLMF 10.6.2.

Where a function oscillates, its floor is the modulus √(J² + Y²), and its derivative's is √(J′² + Y′²).
That is from the turning point x = v on, or for v < 3/4 from x = 3/4, which is short of the first zero of
Y₀. Nearer to 0 there is no floor.
"""

import math
from functools import cache
from typing import Any

import mpmath as mp

from .points import Points
from .table import Table, special

MAX_ORDER = 10**6
# Past this order, mpmath's series are too long beside the turning point.
LONG = 200
ZEROS = [0.8935769662791675, 1.8411837813406593, 2.197141326031017, 2.404825557695773, 3.8317059702075125]


def climb(first: Any, v: int, x: Any, bits: int) -> tuple[Any, Any]:
    """J of the orders `first` + v and the next, by the recurrence in integers with this many bits."""
    with mp.workprec(bits + 2 * int(mp.log(x, 2))):
        scale = mp.ldexp(mp.sqrt(x), bits)
        here, above = (int(mp.besselj(first + k, x) * scale) for k in range(2))
        top, bottom = float(x).as_integer_ratio()
        for twice in range(int(2 * first) + 2, int(2 * (first + v)) + 2, 2):
            here, above = above, above * (twice * bottom) // top - here
        return here / scale, above / scale


def first_kind(v: Any, x: Any) -> tuple[Any, Any]:
    """Jᵥ(x) and Jᵥ₊₁(x). Below the turning point, J falls by exp(-fall) and rounding errors grow as much."""
    if v < LONG or x > v * v:
        return mp.besselj(v, x), mp.besselj(v + 1, x)
    fall = v * mp.acosh(v / x) - mp.sqrt(v * v - x * x) if x < v else 0
    # J is at most exp(-fall) (DLMF 10.14.5), which may be less than any float.
    return (0, 0) if fall > 800 else climb(mp.frac(v), int(v), x, 120 + int(3 * fall))


def second_kind(v: Any, x: Any) -> tuple[Any, Any]:
    """Yᵥ(x) and Yᵥ₊₁(x). Past order 1 they are only for floors, so floats will do."""
    if x > v * v:
        return mp.bessely(v, x), mp.bessely(v + 1, x)
    first, scale = float(mp.frac(v)), mp.sqrt(x)
    here, above = (mp.bessely(first + k, x) * scale for k in range(2))
    here, above, factor = (here, above, 2 / x) if v < 2 else map(float, (here, above, 2 / x))
    for k in range(1, int(v) + 1):
        here, above = above, (first + k) * factor * above - here
    return here / scale, above / scale


@cache
def with_slope(kind: str, spherical: bool, n: Any, x: Any) -> list[Any]:
    """J or Y and its derivative, for n ≥ 0 and x > 0. The spherical ones are those of DLMF 10.47."""
    with mp.workdps(30 + max(0, int(mp.log10(x)))):
        own, above = (first_kind if kind == "j" else second_kind)(n + mp.mpf(spherical) / 2, x)
        scale = mp.sqrt(mp.pi / (2 * x)) if spherical else 1
        return [scale * own, scale * (n / x * own - above)]


def signed(kind: str, spherical: bool, n: Any, x: Any) -> list[Any]:
    value, slope = with_slope(kind, spherical, abs(n), abs(x))
    sign = (-1) ** int(abs(n)) if n * x < 0 else 1
    return [sign * value, sign * mp.sign(x) * slope]


def envelopes(spherical: bool, n: Any, x: Any) -> list[Any]:
    if abs(x) < max(abs(n) + spherical / 2, 0.75):
        return [0, 0]
    first, second = (with_slope(kind, spherical, abs(n), abs(x)) for kind in "jy")
    return [mp.hypot(j, y) for j, y in zip(first, second, strict=True)]


def edge(kind: str, spherical: bool, n: float, x: float) -> Any:
    """SciPy gives NaN at infinity, and loses the phase of a huge x. It also takes fractional orders."""
    if not n.is_integer() or (spherical and n < 0) or (kind == "y" and x < 0):
        return math.nan
    if x == 0:
        return -math.inf if kind == "y" else n == 0
    return 0 if math.isinf(x) else signed(kind, spherical, mp.mpf(n), mp.mpf(x))[0]


def size(p: Points) -> float:
    huge = p.either(p.power(3, 10), p.beside(2**15, 2**26), 0.9 * p.beside(3.4e38 if p.single else 1.79e308))
    marks = p.either(p.beside(0.75, 2, 2), p.beside(*ZEROS), p.beside(math.pi / 4 * p.whole(3, 200)))
    return p.either(p.everyday(), p.everyday(), p.between(0, 4), p.power(0, 3), p.wide(), marks, huge)


def of_first_order(kind: str, n: int) -> Table:
    return special(
        lambda x: signed(kind, False, n, x)[0],
        lambda p: [size(p) * (p.sign() if kind == "j" else 1)],
        slopes=lambda x: signed(kind, False, n, x)[1:],
        floor=lambda x: envelopes(False, n, x),
        edge=lambda x: edge(kind, False, float(n), x),
        adaptive=False,
    )


def order_and_argument(p: Points, spherical: bool) -> list[float]:
    high = p.either(*[p.power(2, 4.1)] * 10, p.either(p.power(4, 5), p.power(4, 6), MAX_ORDER))
    n = int(
        p.either(
            p.whole(0, 10),
            p.whole(0, 10),
            p.whole(0, 70),
            p.whole(10, 200),
            p.either(12, 13, 64, 65),
            high,
            high,
        )
    )
    v = n + spherical / 2
    # The turning point is about ∛v wide. The expansions end 5 or 10 such widths from it.
    width = (v + 1) ** (1 / 3) * p.either(p.between(-2, 2), p.between(-13, 13), p.between(-40, 40))
    turning = [v + width, v + width, p.beside(v), v * p.power(0, 1), v * v * p.power(-2, 1)]
    x = p.either(*turning, *[p.everyday() if n < 100 else v + width] * 3, p.either(size(p), p.beside(2)))
    return [n if spherical else n * p.either(1, 1, -1), x * p.either(1, 1, -1)]


def of_whole_order(spherical: bool) -> Table:
    def floor(n: Any, x: Any) -> list[Any]:
        value, slope = envelopes(spherical, n, x)
        return [value, 0, slope]

    return special(
        lambda n, x: signed("j", spherical, n, x)[0],
        lambda p: order_and_argument(p, spherical),
        whole=(0,),
        slopes=lambda n, x: [0, signed("j", spherical, n, x)[1]],
        floor=floor,
        edge=lambda n, x: edge("j", spherical, n, x),
        adaptive=False,
    )


TABLES = {
    **{f"{kind}{n}": of_first_order(kind, n) for kind in "jy" for n in range(2)},
    "jv": of_whole_order(spherical=False),
    "spherical_jn": of_whole_order(spherical=True),
}
