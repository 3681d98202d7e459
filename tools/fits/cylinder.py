"""The Bessel functions J and Y: of orders 0 and 1, and the reach of Debye's expansions for the others."""

from fractions import Fraction
from functools import cache
from typing import Any

import mpmath as mp

from .bessel import i_term, k_term
from .debye import Polynomial, next_slope
from .rust import EPSILONS, constant, fitted, series

FAR = 2
# The powers of 1/s that Debye's series keep, in `f32` and in `f64`.
POWERS = (7, 15)


@cache
def amplitude(order: int, u: Any) -> Any:
    """√x (J + iY) without its factor exp(ix), at u = 4/x - 1."""
    x = 2 * FAR / (u + 1)
    return mp.sqrt(x) * mp.hankel1(order, x) * mp.expj(-x)


def of_order(order: int) -> list[str]:
    digit, over = "₀₁"[order], "/x" * order
    y_rest = "(Y₁(x) − (2/π) (J₁(x) ln x − 1/x))/x" if order else "Y₀(x) − (2/π) J₀(x) ln x"
    far = f"part of √x e⁻ⁱˣ (J{digit}(x) + i Y{digit}(x)) in 4/x − 1, for x ≥ 2."
    return [
        series(
            f"J{order}_NEAR",
            f"Taylor series of J{digit}(x){over} in x², for |x| ≤ 2.",
            [(-1) ** k * i_term(order, k) for k in range(13)],
            8,
        ),
        series(
            f"Y{order}_NEAR",
            f"Taylor series of {y_rest} in x², for x ≤ 2.",
            [-2 / mp.pi * (-1) ** (k + order) * k_term(order, k) for k in range(13)],
            8,
        ),
        fitted(f"HANKEL{order}_RE", f"The real {far}", lambda u: amplitude(order, u).real, -1, 1, scale=norm),
        fitted(
            f"HANKEL{order}_IM", f"The imaginary {far}", lambda u: amplitude(order, u).imag, -1, 1, scale=norm
        ),
    ]


def norm(_: Any) -> Any:
    """The amplitudes' modulus at infinity."""
    return mp.sqrt(2 / mp.pi)


def holds(omitted: list[Polynomial], first: int, v: float, x: float, eps: Any) -> bool:
    """Whether the terms of x J′/J from Gₖ/sᵏ on, for k = `first`, are lost beside s."""
    square = (v - x) * (v + x)
    q, s = v * v / square, abs(square) ** 0.5
    sizes = (
        abs((1 - q) * sum(float(c) * q**m for m, c in enumerate(slope))) / s ** (k + 1)
        for k, slope in enumerate(omitted, first)
    )
    return bool(max(sizes) < eps / 2)


def margin(slopes: list[Polynomial], powers: int, eps: Any) -> list[float]:
    """A line in ∛x that is above the least |v - x| at which the series hold, on both sides of x."""

    def least(x: float) -> float:
        gap = 20 * x ** (1 / 3)
        # Below order 64, the oscillating side is left to the recurrence.
        while all(
            holds(slopes[powers + 1 : powers + 3], powers + 1, v, x, eps)
            for v in (x + gap, x - gap)
            if v > min(x, 64)
        ):
            gap /= 1.005
        return float(gap * 1.005)

    slope = least(2.0**21) / 2**7
    rest = max(least(2.0**k) - slope * 2 ** (k / 3) for k in range(1, 22))
    return [float(mp.ceil(100 * c) / 100) for c in (rest, slope)]


def debye() -> list[str]:
    slopes = [[Fraction(-1, 2)]]
    while len(slopes) < POWERS[1] + 3:
        slopes.append(next_slope(slopes))
    margins = [margin(slopes, powers, eps) for powers, eps in zip(POWERS, EPSILONS, strict=True)]
    return [
        constant("J_POWERS", "The greatest power of 1/s in Debye's series of Jᵥ.", [POWERS[0]], [POWERS[1]]),
        constant("J_MARGIN", "The least |v − x| for those series, as a polynomial in ∛x.", *margins),
    ]


def items() -> list[str]:
    return [*debye(), *of_order(0), *of_order(1)]
