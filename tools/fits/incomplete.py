"""The uniform expansions of the incomplete functions, and the slope of a gamma draw."""

from fractions import Fraction
from typing import Any

import mpmath as mp

import exact

from .fitting import fit_surface
from .rust import EPSILONS, literals, series

Polynomial = list[Fraction]


def temme(count: int) -> list[Fraction]:
    """Taylor coefficients of η/μ in η, where η²/2 = μ - ln(1 + μ), from μ μ' = η (1 + μ)."""
    mu = [Fraction(0), Fraction(1)]
    for n in range(2, count + 1):
        mu.append((mu[n - 1] - sum(k * mu[k] * mu[n + 1 - k] for k in range(2, n))) / (n + 1))
    inverse = [Fraction(1)]
    for n in range(1, count):
        inverse.append(-sum((mu[k + 1] * inverse[n - k] for k in range(1, n + 1)), Fraction(0)))
    return inverse


def beta_temme(count: int) -> str:
    """The same for the beta function, where u u' = η (1 + d u - s u²) and d² = 1 - 4s.

    The coefficient of η^m in η/u is a polynomial in s, times d if m is odd.
    """

    def product(f: Polynomial, g: Polynomial, both_odd: bool = False) -> Polynomial:
        result = [sum((f[i] * g[k - i] for i in range(k + 1)), Fraction(0)) for k in range(count)]
        return product(result, monomials(1, -4)) if both_odd else result

    def monomials(*coefficients: int) -> Polynomial:
        return [Fraction(c) for c in [*coefficients, *[0] * count][:count]]

    def total(terms: list[tuple[Any, Polynomial]]) -> Polynomial:
        return [sum((Fraction(weight) * f[k] for weight, f in terms), Fraction(0)) for k in range(count)]

    def times(f: list[Polynomial], i: int, g: list[Polynomial], j: int) -> Polynomial:
        return product(f[i], g[j], i % 2 == j % 2 == 1)

    # ratio[m] is the coefficient of η^m in u/η.
    ratio, inverse = [monomials(1)], [monomials(1)]
    for m in range(1, count):
        square = total([(1, times(ratio, i, ratio, m - 2 - i)) for i in range(m - 1)])
        known = [(Fraction(-1, 2), times(ratio, i, ratio, m - i)) for i in range(1, m)]
        linear = product(ratio[m - 1], monomials(1), m % 2 == 0)
        share = Fraction(1, m + 2)
        ratio.append(total([(share, linear), (-share, product(square, monomials(0, 1))), *known]))
        inverse.append(total([(-1, times(ratio, i, inverse, m - i)) for i in range(1, m + 1)]))
    rows = ", ".join(literals(f[: m // 2 + 1]) for m, f in enumerate(inverse))
    return (
        "/// Taylor series of η/u in η, where u u′ = η (1 + d u − s u²) and d² = 1 − 4s. Each coefficient\n"
        "/// is a polynomial in s, times d for the odd powers.\n"
        f"pub const BETA_TEMME: &[&[f64]] = &[{rows}];\n"
    )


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


def draw_slope_series(eps: Any, least: int) -> str:
    """The density obeys ∂p/∂a + ∂(p ∂x/∂a)/∂x = 0. With t = ln(x/a) and (a/x) ∂x/∂a = Σ e_k(t)/a^k,
    that is (e^t - 1) e_k = c_k + e'_(k-1), where ln a - ψ(a) = Σ c_k/a^k, and e_0 = t/(e^t - 1).

    A term is kept if it or its slope matters somewhere in a ≥ `least`, |t| ≤ 1.
    """
    first = [mp.bernoulli(m) / mp.factorial(m) for m in range(100)]
    series = first
    rows: list[str] = []
    while kept := [m for m, c in enumerate(series[:40]) if abs(c) * (m + 1) > eps / 4 * least ** len(rows)]:
        rows.append(literals([mp.chop(c, 1e-100) for c in series[: kept[-1] + 1]]))
        # c_k cancels the constant term of the derivative.
        over_t = [m * c for m, c in enumerate(series)][2:]
        series = [mp.fdot(first[: m + 1], over_t[m::-1]) for m in range(len(over_t))]
    return f"&[{', '.join(rows)}]"


def items() -> list[str]:
    slopes = ", ".join(map(draw_slope_series, EPSILONS, (5, 10)))
    return [
        series("TEMME", "Taylor series of η/μ in η, where η²/2 = μ − ln(1 + μ).", temme(32), 16),
        beta_temme(21),
        draw_slope(),
        "/// (a/x) ∂x/∂a for |ln(x/a)| ≤ 1, from a = 5 in `f32` and from a = 10 in `f64`: for each power of\n"
        "/// 1/a, a Taylor series in ln(x/a).\n"
        f"pub const DRAW_SLOPE_SERIES: [&[&[f64]]; 2] = [{slopes}];\n",
    ]
