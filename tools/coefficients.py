"""Write the coefficient tables of `src/program` and `src/special`.

Usage: python tools/coefficients.py        Needs: mpmath, and rustfmt on the path.
"""

import subprocess
from fractions import Fraction
from pathlib import Path
from typing import Any

import mpmath as mp

import exact
from fitting import Function, fit, fit_surface

mp.mp.dps = 120
SOURCE = Path(__file__).parent.parent / "src"
EPSILONS = (mp.mpf(2) ** -23, mp.mpf(2) ** -52)
HALF = mp.mpf(1) / 2
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)


def literals(values: list[Any]) -> str:
    return "&[" + ", ".join(repr(float(v)) for v in values) + "]"


def table(single: list[Any], double: list[Any]) -> str:
    return f"Table {{ single: {literals(single)}, double: {literals(double)} }}"


def constant(name: str, doc: str, single: list[Any], double: list[Any]) -> str:
    return f"/// {doc}\npub const {name}: Table = {table(single, double)};\n"


def fitted(
    name: str,
    doc: str,
    f: Function,
    low: Any,
    high: Any,
    rational: bool = False,
    scale: Function | None = None,
) -> str:
    single, double = (fit(f, mp.mpf(low), mp.mpf(high), eps / 5, rational, scale) for eps in EPSILONS)
    errors = [float(found.error / eps) for found, eps in zip((single, double), EPSILONS, strict=True)]
    doc = f"{doc}\n/// Error of the fit: {errors[0]:.2f} ε in `f32`, {errors[1]:.2f} ε in `f64`."
    if not rational:
        return constant(name, doc, single.numerator, double.numerator)
    parts = f"{table(single.numerator, double.numerator)}, {table(single.denominator, double.denominator)}"
    return f"/// {doc}\npub const {name}: [Table; 2] = [{parts}];\n"


def atanh_rest(square: Any) -> Any:
    s = mp.sqrt(square)
    return 2 * (mp.atanh(s) - s) / s**3


def stirling(order: int, x: Any) -> Any:
    """A derivative of ln Γ(x) - (x - 1/2) ln x + x - ln(2π)/2."""
    if order == 0:
        return mp.loggamma(x) - (x - HALF) * mp.log(x) + x - mp.log(2 * mp.pi) / 2
    if order == 1:
        return mp.digamma(x) - mp.log(x) + HALF / x
    return mp.psi(1, x) - 1 / x - HALF / x**2


def erfcx(z: Any) -> Any:
    return mp.erfc(z) * mp.exp(z * z)


def normal_tail_quantile(r: Any) -> Any:
    """The z > 0 whose upper tail is exp(-r^2)."""
    return mp.findroot(lambda z: mp.log(mp.ncdf(-z)) + r * r, mp.sqrt(2) * r - 0.5)


def normal_central_quantile(u: Any) -> Any:
    q = mp.sqrt(mp.mpf(49) / 256 - u)
    return mp.sqrt(2) * mp.erfinv(2 * q) / q


def temme(count: int) -> list[Fraction]:
    """Taylor coefficients of η/μ in η, where η²/2 = μ - ln(1 + μ), from μ μ' = η (1 + μ)."""
    mu = [Fraction(0), Fraction(1)]
    for n in range(2, count + 1):
        mu.append((mu[n - 1] - sum(k * mu[k] * mu[n + 1 - k] for k in range(2, n))) / (n + 1))
    inverse = [Fraction(1)]
    for n in range(1, count):
        inverse.append(-sum((mu[k + 1] * inverse[n - k] for k in range(1, n + 1)), Fraction(0)))
    return inverse


def gauss_legendre(count: int) -> list[Any]:
    nodes, weights = mp.gauss_quadrature(count, "legendre01")
    return [v for pair in zip(nodes, weights, strict=True) for v in pair]


def split(value: Any, bits: int) -> list[Any]:
    with mp.workprec(bits):
        high = +value
    return [high, value - high]


def elementary() -> list[str]:
    reach = mp.log(2) / 2 * 1.0001
    return [
        fitted(
            "LN",
            "2 (atanh s − s)/s³ in s², for |s| ≤ 3 − 2√2.",
            atanh_rest,
            0,
            (3 - mp.sqrt(8)) ** 2,
            scale=lambda square: 2 / (square + 0.002),
        ),
        fitted(
            "EXP",
            "(eʳ − 1 − r)/r², for |r| ≤ ln(2)/2.",
            lambda r: (mp.expm1(r) - r) / r**2,
            -reach,
            reach,
            scale=lambda r: 1 / (abs(r) + 0.02),
        ),
        constant(
            "LN_2",
            "ln 2 as a head whose multiples by any exponent are exact, and the rest.",
            split(mp.log(2), 12),
            split(mp.log(2), 32),
        ),
    ]


def gamma_family() -> list[str]:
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
        constant(
            "DIGAMMA_ROOT",
            "The positive root of ψ, and what rounding it leaves.",
            split(DIGAMMA_ROOT, 24),
            split(DIGAMMA_ROOT, 53),
        ),
        fitted(
            "DIGAMMA_NEAR",
            "x ψ(x)/(x − root), for x in (0, 8].",
            lambda x: x * mp.digamma(x) / (x - DIGAMMA_ROOT),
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
        constant("BERNOULLI", "B₂ⱼ/(2j)!, from j = 1.", bernoulli[:5], bernoulli),
        constant("TEMME", "Taylor series of η/μ in η, where η²/2 = μ − ln(1 + μ).", temme(16), temme(32)),
    ]


def draw_slope() -> str:
    def scaled(v: Any, s: Any) -> Any:
        a, ratio = 2 / (v + 1), mp.exp(s * 9 / 4 - mp.mpf(3) / 4)
        return exact.random_gamma_grad(a, a * ratio) / ratio

    rows = ", ".join(literals(row) for row in fit_surface(scaled, EPSILONS[0] / 30))
    return (
        "/// (a/x) ∂x/∂a for a gamma draw, to the precision of `f32`: for each power of 2/a − 1,\n"
        "/// a polynomial in (4 ln(x/a) + 3)/9. Both lie in [−1, 1].\n"
        f"pub const DRAW_SLOPE: &[&[f64]] = &[{rows}];\n"
    )


def normal_family() -> list[str]:
    return [
        fitted("ERFCX_NEAR", "exp(z²) erfc z, for z in [0, 8].", erfcx, 0, 8, rational=True),
        fitted(
            "ERFCX_FAR",
            "z exp(z²) erfc z in 1/z², for z ≥ 8.",
            lambda w: erfcx(1 / mp.sqrt(w)) / mp.sqrt(w),
            0,
            1 / 64,
        ),
        fitted(
            "NDTRI_CENTRE",
            "Φ⁻¹(1/2 + q)/q in (7/16)² − q², for |q| ≤ 7/16.",
            normal_central_quantile,
            0,
            49 / 256,
            rational=True,
        ),
        fitted(
            "NDTRI_TAIL",
            "−Φ⁻¹(exp(−r²))/r in r − 13/8, for r in [13/8, 28].",
            lambda t: normal_tail_quantile(t + 1.625) / (t + 1.625),
            0,
            28 - 1.625,
            rational=True,
        ),
    ]


def logarithms() -> list[str]:
    return [
        fitted("ATANH", "2 (atanh t − t)/t³ in t², for |t| ≤ 1/2.", atanh_rest, 0, 0.25, scale=lambda _: 2),
        constant(
            "GAUSS", "Gauss–Legendre on [0, 1]: each node, then its weight.", *map(gauss_legendre, (4, 8))
        ),
    ]


def write(folder: str, items: list[str]) -> None:
    path = SOURCE / folder / "coefficients.rs"
    header = (
        "//! Written by `tools/coefficients.py`. Polynomials run from the lowest degree up;\n"
        "//! a pair of tables is a numerator and a denominator.\n"
        "#![allow(clippy::approx_constant)]\n\nuse crate::program::Table;\n"
    )
    path.write_text("\n".join([header, *items]), encoding="utf-8")
    subprocess.run(["rustfmt", "--edition", "2024", path], check=True)


if __name__ == "__main__":
    write("program", elementary())
    write("special", [*gamma_family(), draw_slope(), *normal_family(), *logarithms()])
