"""ln Γ and its derivatives."""

from typing import Any

import mpmath as mp

from .rust import fitted, series, wide

HALF = mp.mpf(1) / 2


def stirling(order: int, x: Any) -> Any:
    """A derivative of ln Γ(x) - (x - 1/2) ln x + x - ln(2π)/2."""
    if order == 0:
        return mp.loggamma(x) - (x - HALF) * mp.log(x) + x - mp.log(2 * mp.pi) / 2
    if order == 1:
        return mp.digamma(x) - mp.log(x) + HALF / x
    return mp.psi(1, x) - 1 / x - HALF / x**2


def items() -> list[str]:
    root = mp.findroot(mp.digamma, 1.46)
    remainders = [
        fitted(
            f"STIRLING_{order}",
            f"Derivative {order} of Stirling's remainder at 1/r, over r^{order + 1}, for r in (0, 1].",
            lambda r, order=order: stirling(order, 1 / r) / r ** (order + 1),  # type: ignore[misc]
            0,
            1,
            rational=True,
        )
        for order in range(3)
    ]
    bernoulli = [mp.bernoulli(2 * j) / mp.factorial(2 * j) for j in range(1, 12)]
    return [
        fitted(
            "LGAMMA_NEAR",
            "ln Γ(1 + u)/(u (u − 1)) in z = u + 1/2, for z in [0, 7.5].",
            lambda z: mp.loggamma(z + HALF) / ((z - HALF) * (z - 3 * HALF)),
            0,
            7.5,
            rational=True,
        ),
        fitted(
            "LGAMMA_FAR",
            "Stirling's remainder at 1/r, plus (ln 2π − 1)/2, for r in (0, 1/8].",
            lambda r: stirling(0, 1 / r) + (mp.log(2 * mp.pi) - 1) / 2,
            0,
            0.125,
            scale=lambda _: 8,
        ),
        fitted(
            "LGAMMA_UNIT",
            "ln Γ(1 + x) + x, for x in [0, 1].",
            lambda x: mp.loggamma(1 + x) + x,
            0,
            1,
            scale=lambda _: 1,
        ),
        wide("DIGAMMA_ROOT", "The positive root of ψ", root),
        fitted(
            "DIGAMMA_NEAR",
            "x ψ(x)/(x − root), for x in (0, 8].",
            lambda x: x * mp.digamma(x) / (x - root),
            0,
            8,
            rational=True,
        ),
        fitted(
            "DIGAMMA_FAR",
            "ψ(1/r) + ln r, for r in (0, 1/8].",
            lambda r: mp.digamma(1 / r) + mp.log(r),
            0,
            0.125,
            scale=lambda _: 2,
        ),
        *remainders,
        fitted("SINC", "sin(πr)/(πr) in r², for |r| ≤ 1/2.", lambda s: mp.sincpi(mp.sqrt(s)), 0, 0.25),
        series("BERNOULLI", "B₂ⱼ/(2j)!, from j = 1.", bernoulli, 5),
        series(
            "LGAMMA_AT_TWO",
            "(ln Γ(2 − x) + (1 − γ) x)/x², for |x| ≤ 1. It is Taylor's series, and so may be differentiated.",
            [(mp.zeta(k) - 1) / k for k in range(2, 58)],
            27,
        ),
    ]
