"""Exponential, trigonometric and Fresnel integrals, and the dilogarithm.

A small correction is fitted only as closely as the result needs, which is what each `scale` says.
"""

from typing import Any

import mpmath as mp

from .rust import constant, fitted, wide


def scaled_e1(w: Any) -> Any:
    """x exp(x) E1(x), at x = 1/w."""
    return mp.exp(1 / w) * mp.e1(1 / w) / w


def scaled_ei(x: Any) -> Any:
    return x * mp.exp(-x) * mp.ei(x)


def exponential() -> list[str]:
    root = mp.findroot(mp.ei, 0.37)
    return [
        fitted(
            "E1_NEAR", "E₁(x) + ln x, for x in [0, 1].", lambda x: mp.e1(x) + mp.log(x), 0, 1, scale=mp.e1
        ),
        fitted(
            "E1_FAR",
            "x (1 − x eˣ E₁(x)) in 1/x, for x ≥ 1.",
            lambda w: (1 - scaled_e1(w)) / w,
            0,
            1,
            rational=True,
            scale=lambda w: scaled_e1(w) / (w + 0.02),
        ),
        wide("EI_ROOT", "The root x₀ of Ei", root),
        constant("EI_LN_ROOT", "ln x₀.", [mp.log(root)], [mp.log(root)]),
        fitted(
            "EI_NEAR",
            "(Ei(x) − ln(x/x₀))/(x − x₀), for x in [0, 6].",
            lambda x: (mp.ei(x) - mp.log(x / root)) / (x - root),
            0,
            6,
        ),
        fitted(
            "EI_MIDDLE",
            "x e⁻ˣ Ei(x) in 16/x − 3/2, for x in [6, 32].",
            lambda t: scaled_ei(16 / (t + 1.5)),
            -1,
            mp.mpf(7) / 6,
        ),
        fitted("EI_FAR", "x e⁻ˣ Ei(x) in 1/x, for x ≥ 32.", lambda w: scaled_ei(1 / w), 0, 1 / 32),
    ]


def sici_amplitudes(w: Any) -> list[Any]:
    """x f(x) and x² g(x), at x² = 1/w."""
    x = 1 / mp.sqrt(w)
    both = mp.expj(x) * mp.e1(1j * x)
    return [-x * both.imag, x * x * both.real]


def trigonometric() -> list[str]:
    return [
        fitted(
            "SI_NEAR",
            "(Si(x) − x)/x³ in x², for |x| ≤ 2.",
            lambda z: (mp.si(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            0,
            4,
            scale=lambda z: 0.8 / (z + 0.1),
        ),
        fitted(
            "CI_NEAR",
            "Ci(x) − ln x in x², for x in [0, 2].",
            lambda z: mp.ci(mp.sqrt(z)) - mp.log(z) / 2,
            0,
            4,
            scale=lambda _: 0.4,
        ),
        fitted(
            "SICI_F",
            "x² (1 − x f(x)) in 1/x², for x ≥ 2.",
            lambda w: (1 - sici_amplitudes(w)[0]) / w,
            0,
            0.25,
            rational=True,
            scale=lambda w: 0.8 / (w + 0.005),
        ),
        fitted(
            "SICI_G",
            "x² g(x) in 1/x², for x ≥ 2.",
            lambda w: sici_amplitudes(w)[1],
            0,
            0.25,
            rational=True,
            scale=lambda w: 0.8 / mp.sqrt(w + 0.005),
        ),
    ]


def fresnel_amplitudes(w: Any) -> list[Any]:
    """x f(x) and x³ g(x), at x⁴ = 1/w."""
    x = w**-0.25
    both = mp.mpc(0.5 - mp.fresnelc(x), 0.5 - mp.fresnels(x)) * mp.expjpi(-x * x / 2)
    return [x * both.imag, x**3 * both.real]


def fresnel() -> list[str]:
    end = mp.mpf(1.25) ** 4
    return [
        fitted(
            "FRESNEL_S", "S(x)/x³ in x⁴, for |x| ≤ 5/4.", lambda z: mp.fresnels(z**0.25) / z**0.75, 0, end
        ),
        fitted(
            "FRESNEL_C",
            "(C(x) − x)/x⁵ in x⁴, for |x| ≤ 5/4.",
            lambda z: (mp.fresnelc(z**0.25) / z**0.25 - 1) / z,
            0,
            end,
            scale=lambda z: 0.5 / (z + 0.05),
        ),
        fitted(
            "FRESNEL_F",
            "x f(x) in 1/x⁴, for x ≥ 5/4.",
            lambda w: fresnel_amplitudes(w)[0],
            0,
            1 / end,
            rational=True,
            scale=lambda w: 0.4 / (w + 1e-4) ** 0.25,
        ),
        fitted(
            "FRESNEL_G",
            "x³ g(x) in 1/x⁴, for x ≥ 5/4.",
            lambda w: fresnel_amplitudes(w)[1],
            0,
            1 / end,
            rational=True,
            scale=lambda w: 0.4 / (w + 1e-3) ** 0.75,
        ),
    ]


def dilogarithm_rest(square: Any) -> Any:
    u = mp.sqrt(square)
    return (mp.polylog(2, -mp.expm1(-u)) - u + square / 4) / u**3


def dilogarithm() -> list[str]:
    end = mp.exp(-2)
    return [
        fitted(
            "SPENCE_NEAR",
            "(Li₂(1 − e⁻ᵘ) − u + u²/4)/u³ in u², for |u| ≤ 2.",
            dilogarithm_rest,
            0,
            4,
            scale=lambda z: 0.6 / (z + 0.1),
        ),
        fitted(
            "SPENCE_LN",
            "−ln(1 − y)/y, for y in [0, e⁻²].",
            lambda y: -mp.log1p(-y) / y,
            0,
            end,
            scale=lambda y: 0.5 / (y + 0.03),
        ),
        fitted(
            "SPENCE_FAR",
            "Li₂(y)/y, for y in [0, e⁻²].",
            lambda y: mp.polylog(2, y) / y,
            0,
            end,
            scale=lambda y: 1 / (y + 0.01),
        ),
    ]


def items() -> list[str]:
    return [*exponential(), *trigonometric(), *fresnel(), *dilogarithm()]
