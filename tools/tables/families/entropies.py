"""The entropies of the Poisson distribution and of the families of independent trials."""

from typing import Any

import mpmath as mp

import exact
from tables.points import Points
from tables.sums import DIGITS, Term, all_terms, entropy_of, ln_choose, table
from tables.table import Table

from .counts import Chances, Draw, logits, of_mean, of_probs, probs, trials


def logs(p: Any, q: Any) -> tuple[Any, Any]:
    return (mp.log(p), mp.log1p(-p)) if p < q else (mp.log1p(-q), mp.log(q))


def poisson_entropy(rate: Any, unit: Any) -> list[Any]:
    """`unit` is the slope of the logarithm of the rate in the parameter."""
    found = all_terms(lambda k: k * mp.log(rate) - rate - mp.loggamma(k + 1), rate, (0, mp.inf))
    return entropy_of(found, lambda k: (k - rate) * unit)


def binomial_terms(n: Any, p: Any, q: Any) -> list[Term]:
    ln_p, ln_q = logs(p, q)
    return all_terms(lambda k: ln_choose(n, k) + k * ln_p + (n - k) * ln_q, (n + 1) * p, (0, n))


def binomial(chances: Chances, draw: Draw) -> Table:
    def unit(chance: Any) -> Any:
        return 1 / mp.fprod(chances(chance)) if chances is of_probs else 1

    def results(n: Any, chance: Any) -> list[Any]:
        p, q = chances(chance)
        value, slope = entropy_of(binomial_terms(n, p, q), lambda k: k * q - (n - k) * p)
        return [value, 0, slope * unit(chance)]

    def floor(_: Any, n: Any, chance: Any) -> list[Any]:
        """The slope crosses 0 at a fair chance."""
        return [0, 0, min(1, n * mp.fprod(chances(chance))) * unit(chance)]

    return table(results, lambda p: [trials(p), draw(p)], floor=floor, whole=(0,))


def negative_binomial_entropy(r: Any, p: Any, q: Any) -> list[Any]:
    """With its slopes in r and in the logit."""
    (ln_p, ln_q), at_zero, psi = logs(p, q), mp.loggamma(r), mp.digamma(r)

    def ln_mass(k: Any) -> Any:
        return (mp.loggamma(k + r) - at_zero) - mp.loggamma(k + 1) + k * ln_p + r * ln_q

    found = all_terms(ln_mass, (r - 1) * p / q, (0, mp.inf))
    return entropy_of(found, lambda k: (mp.digamma(k + r) - psi) + ln_q, lambda k: k * q - r * p)


def by_probs(r: Any, p: Any) -> list[Any]:
    value, in_r, in_logit = negative_binomial_entropy(r, p, 1 - p)
    return [value, in_r, in_logit / p / (1 - p)]


def by_logits(r: Any, logit: Any) -> list[Any]:
    with mp.workdps(DIGITS + int(max(logit, 0) / 2)):
        return negative_binomial_entropy(r, *exact.logistic_sides(logit))


def by_mean(mean: Any, r: Any) -> list[Any]:
    value, in_r, in_logit = negative_binomial_entropy(*of_mean(mean, r))
    return [value, in_logit / mean, in_r - in_logit / r]


def multinomial(is_logits: bool, entry: Draw) -> Table:
    """-ln n! - n sum(p ln p) + sum(E ln X!), with each binomial X's mean taken into its term."""

    def results(n: Any, *entries: Any) -> list[Any]:
        weights = [mp.exp(x) if is_logits else x for x in entries]
        shares = [weight / sum(weights) for weight in weights]
        value, slopes = n * mp.log(n) - mp.loggamma(n + 1), []
        for p in shares:
            found = binomial_terms(n, p, 1 - p)
            costs = [mp.loggamma(k + 1) - k * mp.log(n * p) for k, _, _ in found]
            rises = [mass * (cost - costs[0]) for cost, (_, mass, _) in zip(costs, found, strict=True)]
            value += costs[0] + mp.fsum(rises)
            slopes.append(mp.fdot(rises, [k - n * p for k, _, _ in found]) / (1 - p))
        units = [1] * 3 if is_logits else entries
        return [value, 0, *((g - p * sum(slopes)) / x for g, p, x in zip(slopes, shares, units, strict=True))]

    def floor(found: list[Any], n: Any, *entries: Any) -> list[Any]:
        """A slope crosses 0 where its class has a middling chance."""
        weights = [mp.exp(x) if is_logits else x for x in entries]
        sizes = [min(1, found[0], n * weight / sum(weights)) for weight in weights]
        return [0, 0, *(size / (1 if is_logits else x) for size, x in zip(sizes, entries, strict=True))]

    return table(results, lambda p: [trials(p), *(entry(p) for _ in range(3))], floor=floor, whole=(0,))


def rate(p: Points) -> float:
    return p.either(p.parameter(), p.power(-30, 0), p.power(0, 3), p.power(3, 17))


TABLES = {
    "Poisson.entropy": table(lambda x: poisson_entropy(x, 1 / x), lambda p: [rate(p)]),
    "PoissonLogRate.entropy": table(
        lambda x: poisson_entropy(mp.exp(x), 1), lambda p: [float(mp.log(rate(p)))]
    ),
    "Binomial.entropy": binomial(of_probs, probs),
    "BinomialLogits.entropy": binomial(exact.logistic_sides, lambda p: max(-70, min(logits(p), 70))),
    "NegativeBinomial.entropy": table(by_probs, lambda p: [p.shape(), probs(p)]),
    "NegativeBinomialLogits.entropy": table(
        by_logits, lambda p: [p.shape(), p.either(p.between(-5, 5), p.between(-30, 20), p.between(-5, 48))]
    ),
    "NegativeBinomialMean.entropy": table(
        by_mean,
        lambda p: [p.either(p.parameter(), p.power(5, 7)), p.either(p.shape(), p.shape(), p.beside(0.01, 4))],
        # A loss that `from_mean` documents.
        floor=lambda found, mean, r: [0, 0, found[1] * mean / r],
    ),
    "Multinomial.entropy": multinomial(True, lambda p: p.either(p.between(-2, 2), p.between(-15, 15))),
    "MultinomialProbs.entropy": multinomial(False, lambda p: p.either(p.between(0.1, 1), p.power(-8, 4))),
}
