"""The modified Bessel functions of orders 0 and 1, and the start of Temme's series for any order."""

from typing import Any

import mpmath as mp

from .rust import fitted, series

I_FAR = 8


def scaled_i(order: int, x: Any) -> Any:
    return mp.besseli(order, x) * mp.exp(-x)


def scaled_k(order: int, x: Any) -> Any:
    return mp.besselk(order, x) * mp.exp(x)


def i_term(order: int, k: int) -> Any:
    """The coefficient of x^(2k + order) (DLMF 10.25.2)."""
    return 1 / (2 ** (2 * k + order) * mp.factorial(k) * mp.factorial(k + order))


def k_term(order: int, k: int) -> Any:
    """The same power's coefficient beside the logarithm (DLMF 10.31.1)."""
    return (
        (-1) ** order * i_term(order, k) * (mp.log(2) + (mp.digamma(k + 1) + mp.digamma(k + order + 1)) / 2)
    )


def of_order(order: int) -> list[str]:
    over = "/x" if order else ""
    k_rest = "(K₁(x) − 1/x − I₁(x) ln x)/x" if order else "K₀(x) + I₀(x) ln x"
    digit = "₀₁"[order]
    return [
        series(
            f"I{order}_NEAR",
            f"Taylor series of I{digit}(x){over} in x², for |x| ≤ 8.",
            [i_term(order, k) for k in range(22)],
            15,
        ),
        fitted(
            f"I{order}_FAR",
            f"√x e⁻ˣ I{digit}(x) in 16/x − 1, for x ≥ 8.",
            lambda u: mp.sqrt(x := 2 * I_FAR / (u + 1)) * scaled_i(order, x),
            -1,
            1,
        ),
        series(
            f"K{order}_NEAR",
            f"Taylor series of {k_rest} in x², for x ≤ 1.",
            [k_term(order, k) for k in range(10)],
            6,
        ),
        fitted(
            f"K{order}_FAR",
            f"√x eˣ K{digit}(x) in 1/x, for x ≥ 1.",
            lambda r: scaled_k(order, 1 / r) / mp.sqrt(r),
            0,
            1,
            rational=True,
        ),
    ]


def gamma_parts() -> list[str]:
    """From the even and odd terms of the series of ln Γ(1 + μ). They are long enough for a derivative."""
    single, double = 15, 30
    even = [mp.mpf(1)]
    for k in range(1, double):
        even.append(mp.fsum(mp.zeta(2 * j) * even[k - j] for j in range(1, k + 1)) / (2 * k))
    odd = [-mp.euler, *(-mp.zeta(2 * k + 1) / (2 * k + 1) for k in range(1, double))]
    return [
        series("TEMME_EVEN", "Taylor series of √(Γ(1 + μ) Γ(1 − μ)) in μ², for |μ| ≤ ½.", even, single),
        series("TEMME_ODD", "The same for ln(Γ(1 + μ)/Γ(1 − μ))/(2μ).", odd, single),
    ]


def items() -> list[str]:
    def i_gap(x: Any) -> Any:
        return scaled_i(0, x) - scaled_i(1, x)

    return [
        *of_order(0),
        *of_order(1),
        fitted("I_GAP_NEAR", "e⁻ˣ (I₀(x) − I₁(x)), for x in [0, 8].", i_gap, 0, I_FAR, rational=True),
        fitted(
            "I_GAP_FAR",
            "x √x e⁻ˣ (I₀(x) − I₁(x)) in 16/x − 1, for x ≥ 8.",
            lambda u: (x := 2 * I_FAR / (u + 1)) ** 1.5 * i_gap(x),
            -1,
            1,
        ),
        fitted(
            "K_GAP_FAR",
            "x √x eˣ (K₁(x) − K₀(x)) in 1/x, for x ≥ 1.",
            lambda r: (scaled_k(1, 1 / r) - scaled_k(0, 1 / r)) / r**1.5,
            0,
            1,
            rational=True,
        ),
        *gamma_parts(),
    ]
