"""Textbook forms of the KL pairs: the cross-entropy, from the moments of p, less the entropy of p.

The test suite also integrates every pair, so a slip here or in the crate shows twice.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import mpmath as mp

import exact
from exact import Function

from .families import truncated


@dataclass(frozen=True)
class Moments:
    """What the cross-entropies need of p. The last two are E ln X and E ln(1 − X)."""

    entropy: Any
    mean: Any
    variance: Any
    ln: Any = None
    ln_rest: Any = None


def lbeta(*shapes: Any) -> Any:
    return mp.fsum(map(mp.loggamma, shapes)) - mp.loggamma(mp.fsum(shapes))


def beta(a: Any, b: Any) -> Moments:
    ln, ln_rest = (mp.digamma(x) - mp.digamma(a + b) for x in (a, b))
    entropy = lbeta(a, b) - (a - 1) * ln - (b - 1) * ln_rest
    return Moments(entropy, a / (a + b), a * b / (a + b) ** 2 / (a + b + 1), ln, ln_rest)


def continuous_bernoulli(logit: Any) -> Moments:
    mean = -1 / mp.expm1(-logit) - 1 / logit
    variance = 1 / logit**2 - 1 / (2 * mp.sinh(logit / 2)) ** 2
    return Moments(mp.log(mp.expm1(logit) / logit) - logit * mean, mean, variance)


def gumbel(loc: Any, scale: Any) -> Moments:
    return Moments(mp.log(scale) + mp.euler + 1, loc + mp.euler * scale, (mp.pi * scale) ** 2 / 6)


def laplace(loc: Any, scale: Any) -> Moments:
    return Moments(mp.log(2 * scale) + 1, loc, 2 * scale**2)


def pareto(least: Any, alpha: Any) -> Moments:
    variance = least**2 * alpha / ((alpha - 1) ** 2 * (alpha - 2)) if alpha > 2 else mp.inf
    entropy = mp.log(least / alpha) + 1 + 1 / alpha
    return Moments(entropy, least * alpha / (alpha - 1), variance, mp.log(least) + 1 / alpha)


def uniform(low: Any, high: Any) -> Moments:
    def mean_ln(start: Any, end: Any) -> Any:
        return (end * mp.log(end) - start * mp.log(start)) / (end - start) - 1 if start > 0 else None

    width = high - low
    return Moments(
        mp.log(width), (low + high) / 2, width**2 / 12, mean_ln(low, high), mean_ln(1 - high, 1 - low)
    )


def weibull(scale: Any, k: Any) -> Moments:
    entropy = mp.euler * (1 - 1 / k) + mp.log(scale / k) + 1
    return Moments(entropy, scale * mp.gamma(1 + 1 / k), None, mp.log(scale) - mp.euler / k)


def to_normal(p: Moments, loc: Any, scale: Any) -> Any:
    return p.variance / (2 * scale**2) - exact.normal_log_prob(loc, scale, p.mean) - p.entropy


def to_gamma(p: Moments, c: Any, rate: Any) -> Any:
    return mp.loggamma(c) - c * mp.log(rate) - (c - 1) * p.ln + rate * p.mean - p.entropy


def to_exponential(p: Moments, rate: Any) -> Any:
    return rate * p.mean - mp.log(rate) - p.entropy


def to_beta(p: Moments, a: Any, b: Any) -> Any:
    return lbeta(a, b) - (a - 1) * p.ln - (b - 1) * p.ln_rest - p.entropy


def to_continuous_bernoulli(p: Moments, logit: Any) -> Any:
    return mp.log(mp.expm1(logit) / logit) - logit * p.mean - p.entropy


def to_pareto(p: Moments, least: Any, alpha: Any) -> Any:
    return (alpha + 1) * p.ln - mp.log(alpha) - alpha * mp.log(least) - p.entropy


def to_gumbel(entropy: Any, mean: Any, transform: Any, loc: Any, scale: Any) -> Any:
    """`transform` is ln E exp(−X/scale)."""
    return mp.log(scale) + (mean - loc) / scale + mp.exp(transform + loc / scale) - entropy


def gumbel_gumbel(a: Any, b: Any, loc: Any, scale: Any) -> Any:
    p = gumbel(a, b)
    return to_gumbel(p.entropy, p.mean, mp.loggamma(1 + b / scale) - a / scale, loc, scale)


def gamma_gumbel(a: Any, rate: Any, loc: Any, scale: Any) -> Any:
    return to_gumbel(exact.gamma_entropy(a, rate), a / rate, -a * mp.log1p(1 / (rate * scale)), loc, scale)


def normal_entropy(scale: Any) -> Any:
    return mp.log(2 * mp.pi * mp.e * scale**2) / 2


def normal_gumbel(a: Any, b: Any, loc: Any, scale: Any) -> Any:
    return to_gumbel(normal_entropy(b), a, (b / scale) ** 2 / 2 - a / scale, loc, scale)


def uniform_gumbel(low: Any, high: Any, loc: Any, scale: Any) -> Any:
    width = (high - low) / scale
    return to_gumbel(
        mp.log(high - low), (low + high) / 2, mp.log(-mp.expm1(-width) / width) - low / scale, loc, scale
    )


def weibull_weibull(a: Any, b: Any, scale: Any, k: Any) -> Any:
    p = weibull(a, b)
    return (
        (a / scale) ** k * mp.gamma(1 + k / b)
        - mp.log(k / scale)
        - (k - 1) * (p.ln - mp.log(scale))
        - p.entropy
    )


def cauchy(a: Any, b: Any, loc: Any, scale: Any) -> Any:
    return mp.log(((b + scale) ** 2 + (a - loc) ** 2) / (4 * b * scale))


def laplace_laplace(a: Any, b: Any, loc: Any, scale: Any) -> Any:
    return mp.log(scale / b) + (abs(a - loc) + b * mp.exp(-abs(a - loc) / b)) / scale - 1


def asymmetric_laplace(a: Any, b: Any, kappa: Any, loc: Any, scale: Any, k: Any) -> Any:
    """From the mean distances of p above and below q's mode."""
    left, right = b * kappa, b / kappa
    ahead = a - loc + right - left
    if a < loc:
        above = right**2 / (left + right) * mp.exp((a - loc) / right)
    else:
        above = left**2 / (left + right) * mp.exp((loc - a) / left) + ahead
    return mp.log(scale * (k + 1 / k) / (left + right)) + (above * k + (above - ahead) / k) / scale - 1


def normal_laplace(a: Any, b: Any, loc: Any, scale: Any) -> Any:
    z = (a - loc) / b
    return mp.log(2 * scale) + b * (2 * mp.npdf(z) + z * mp.erf(z / mp.sqrt(2))) / scale - normal_entropy(b)


def von_mises(a: Any, kappa: Any, loc: Any, other: Any) -> Any:
    length = mp.besseli(1, kappa) / mp.besseli(0, kappa)
    return mp.log(mp.besseli(0, other) / mp.besseli(0, kappa)) + length * (kappa - other * mp.cos(a - loc))


def truncated_normal(*args: Any) -> Any:
    p, (loc, scale, low, high) = args[:4], args[4:]
    return (
        truncated.variance(*p) / (2 * scale**2)
        - truncated.log_prob(loc, scale, low, high, truncated.mean(*p))
        - truncated.entropy(*p)
    )


def dirichlet(*args: Any) -> Any:
    p, q = args[: len(args) // 2], args[len(args) // 2 :]
    total = mp.digamma(mp.fsum(p))
    return (
        lbeta(*q) - lbeta(*p) + mp.fsum((a - c) * (mp.digamma(a) - total) for a, c in zip(p, q, strict=True))
    )


def covariances(p: Any, q: Any) -> Any:
    ratio = q**-1 * p
    return (mp.fsum(ratio[i, i] for i in range(p.rows)) - p.rows - mp.log(mp.det(ratio))) / 2


def wishart(m: Any, p: Any, n: Any, q: Any) -> Any:
    shapes = mp.fsum(
        mp.loggamma((n - i) / 2) - mp.loggamma((m - i) / 2) + (m - n) / 2 * mp.digamma((m - i) / 2)
        for i in range(p.rows)
    )
    return shapes + m * covariances(p, q) + (m - n) / 2 * mp.log(mp.det(q**-1 * p))


def inverse_wishart(m: Any, p: Any, n: Any, q: Any) -> Any:
    return wishart(m, p**-1, n, q**-1)


def kronecker(first: Any, second: Any) -> Any:
    places = [(i, j) for i in range(first.rows) for j in range(second.rows)]
    return mp.matrix([[first[i, k] * second[j, m] for k, m in places] for i, j in places])


def inverse_gaussian(mean: Any, shape: Any, other_mean: Any, other_shape: Any) -> Any:
    def exponent(mu: Any, concentration: Any) -> Any:
        """From E X and E 1/X."""
        return concentration / 2 * (mean / mu**2 - 2 / mu + 1 / mean + 1 / shape)

    return mp.log(shape / other_shape) / 2 + exponent(other_mean, other_shape) - exponent(mean, shape)


def lkj(size: int, eta: Any, other: Any) -> Any:
    """The density is det(R)^(η − 1), over a constant of Lewandowski, Kurowicka and Joe (2009)."""

    def total(function: Function, x: Any) -> Any:
        top = function(x + mp.mpf(size - 1) / 2)
        return mp.fsum(function(x + mp.mpf(k) / 2) - top for k in range(size - 1))

    return total(mp.loggamma, other) - total(mp.loggamma, eta) + (eta - other) * total(mp.digamma, eta)


@cache
def ln_sphere(dimensions: int, kappa: Any) -> Any:
    """ln E exp(κ x₁) for a uniform direction x, which is ln ₀F₁(d/2, κ²/4)."""
    return mp.log(mp.hyp0f1(mp.mpf(dimensions) / 2, kappa**2 / 4, maxterms=10**6))


def von_mises_fisher(dimensions: int, *args: Any) -> Any:
    """Each direction has two entries, and the rest are 0."""
    a, b, kappa, c, d, other = args
    own, cos = ln_sphere(dimensions, kappa), (a * c + b * d) / mp.hypot(a, b) / mp.hypot(c, d)
    length = kappa / dimensions * mp.exp(ln_sphere(dimensions + 2, kappa) - own)
    return ln_sphere(dimensions, other) - own + length * (kappa - other * cos)
