"""Draws from urns: uniform, without replacement, and by Polya's rule."""

from typing import Any

import mpmath as mp

import exact
from exact import Function
from tables.points import Points
from tables.sums import Term, all_terms, entropy_of, ln_choose, log_tails, sides, table
from tables.table import Table

from .counts import count_near, trials


def beta_binomial(a: Any, b: Any, n: Any) -> list[Function]:
    """The logarithm of the mass, and its slopes in a and b."""
    constant = mp.loggamma(n + 1) - mp.loggamma(a + b + n) - exact.lbeta(a, b)
    shared = mp.digamma(a + b) - mp.digamma(a + b + n)
    in_a, in_b = shared - mp.digamma(a), shared - mp.digamma(b)

    def ln_mass(k: Any) -> Any:
        rest = n - k
        return (
            constant + mp.loggamma(k + a) + mp.loggamma(rest + b) - mp.loggamma(k + 1) - mp.loggamma(rest + 1)
        )

    return [ln_mass, lambda k: mp.digamma(k + a) + in_a, lambda k: mp.digamma(n - k + b) + in_b]


def beta_binomial_terms(a: Any, b: Any, n: Any) -> tuple[list[Term], list[Function]]:
    ln_mass, *scores = beta_binomial(a, b, n)
    mode = (n + 1) * (a - 1) / (a + b - 2) if a + b > 2 else n * (a > b)
    return all_terms(ln_mass, mode, (0, n), max(a, b) >= 1), scores


def beta_binomial_entropy(a: Any, b: Any, n: Any) -> list[Any]:
    found, scores = beta_binomial_terms(a, b, n)
    return [*entropy_of(found, *scores), 0]


def dirichlet_multinomial_entropy(*args: Any) -> list[Any]:
    """From each class's beta-binomial count. They add up to n, so each term may lose a multiple of it."""
    *weights, n = args
    whole = sum(weights)
    tilt, own, others = mp.log(n / (n + whole)), [], []
    value = mp.loggamma(n + whole) - mp.loggamma(whole) - mp.loggamma(n + 1) + n * tilt
    for a in weights:
        found, scores = beta_binomial_terms(a, whole - a, n)
        costs = [mp.loggamma(k + 1) - mp.loggamma(k + a) - k * tilt for k, _, _ in found]
        rises = [mass * (cost - costs[0]) for cost, (_, mass, _) in zip(costs, found, strict=True)]
        value += mp.loggamma(a) + costs[0] + mp.fsum(rises)
        in_a, in_b = (mp.fdot(rises, [score(k) for k, _, _ in found]) for score in scores)
        own.append(in_a - in_b)
        others.append(in_b)
    return [value, *(slope + sum(others) for slope in own), 0]


def beta_binomial_sides(a: Any, b: Any, n: Any, k: Any) -> list[list[Any]]:
    upper = bool(k + 0.5 > n * a / (a + b))
    found = sides(beta_binomial(a, b, n), k, (0, n), upper, (b if upper else a) >= 1)
    return [[*side, 0, 0] for side in found]


def beta_binomial_parameters(p: Points) -> list[float]:
    a, b = (p.rounded(p.either(p.shape(), p.shape(), p.power(-2, 0.7))) for _ in range(2))
    return [a, b, trials(p)]


def beta_binomial_point(p: Points) -> list[float]:
    a, b, n = beta_binomial_parameters(p)
    share = min(a, b) / (a + b)
    rare = count_near(p, n * share, n * share * (1 - share) * (a + b + n) / (a + b + 1), n - 1)
    return [a, b, n, rare if a < b else n - 1 - rare]


def urn(p: Points) -> list[float]:
    population = p.rounded(p.either(p.whole(2, 60), round(p.power(1, 7)), round(p.power(5, 12))))
    shares = (
        p.either(p.between(0, 1), p.between(0, 1), p.power(-7, 0), 1 - p.power(-7, 0)) for _ in range(2)
    )
    return [population, *(p.rounded(min(max(round(population * x), 1), population - 1)) for x in shares)]


def urn_ends(population: Any, successes: Any, draws: Any) -> tuple[Any, Any]:
    return max(0, draws + successes - population), min(successes, draws)


def urn_variance(population: Any, successes: Any, draws: Any) -> Any:
    return (
        draws * successes * (population - successes) * (population - draws) / population**2 / (population - 1)
    )


def urn_point(p: Points) -> list[float]:
    population, successes, draws = parameters = urn(p)
    least, greatest = urn_ends(*parameters)
    k = round(draws * successes / population + urn_variance(*parameters) ** 0.5 * p.score())
    return [
        *parameters,
        min(max(p.either(k, k, k, k, least + p.whole(0, 3), greatest - p.whole(0, 3)), least), greatest),
    ]


def hypergeometric(population: Any, successes: Any, draws: Any) -> Function:
    failures = population - successes
    constant = mp.loggamma(successes + 1) + mp.loggamma(failures + 1) - ln_choose(population, draws)
    return lambda k: (
        constant
        - mp.fsum(mp.loggamma(cell + 1) for cell in (k, successes - k, draws - k, failures - draws + k))
    )


def hypergeometric_entropy(population: Any, successes: Any, draws: Any) -> list[Any]:
    mode, ends = (successes + 1) * (draws + 1) / (population + 2), urn_ends(population, successes, draws)
    return [*entropy_of(all_terms(hypergeometric(population, successes, draws), mode, ends)), 0, 0, 0]


def hypergeometric_sides(population: Any, successes: Any, draws: Any, k: Any) -> list[list[Any]]:
    ends, upper = urn_ends(population, successes, draws), bool(k + 0.5 > draws * successes / population)
    found = sides([hypergeometric(population, successes, draws)], k, ends, upper, True)
    return [[*side, 0, 0, 0, 0] for side in found]


def is_off_urn(population: Any, successes: Any, draws: Any, k: Any = None) -> bool:
    """Rounding may have moved a count."""
    least, greatest = urn_ends(population, successes, draws)
    return bool(least == greatest or (k is not None and not least <= k <= greatest))


def whole_range(p: Points) -> list[float]:
    low = p.rounded(p.sign() * p.either(p.whole(0, 20), round(p.power(0, 15))))
    high = p.rounded(low + p.either(p.whole(1, 20), round(p.power(0, 15))))
    distance = p.either(p.whole(0, 3), round(p.between(0, 1) * (high - low)))
    return [low, high, p.either(low + distance, high - distance)]


def uniform(function: Function) -> Table:
    """Of the numbers of values up to k, and above it."""
    return Table(
        lambda low, high, k: function(k - low + 1, high - k),
        whole_range,
        200,
        whole=(0, 1, 2),
        is_pole=lambda low, high, k: not low <= k < high,
    )


URN: dict[str, Any] = {"whole": (0, 1, 2, 3)}
TABLES = {
    "BetaBinomial.entropy": table(
        beta_binomial_entropy,
        beta_binomial_parameters,
        # Both slopes cross 0.
        floor=lambda found, a, b, n: [0, min(1, found[0]) / a, min(1, found[0]) / b, 0],
        whole=(2,),
    ),
    **log_tails(
        "BetaBinomial",
        beta_binomial_sides,
        beta_binomial_point,
        whole=(2, 3),
        is_pole=lambda a, b, n, k: k >= n,
    ),
    "DirichletMultinomial.entropy": table(
        dirichlet_multinomial_entropy,
        lambda p: [p.shape(), p.shape(), p.either(p.shape(), p.power(-2, 0.7)), trials(p)],
        floor=lambda found, *args: [0, *(min(1, found[0]) / a for a in args[:3]), 0],
        whole=(3,),
    ),
    "Hypergeometric.log_prob": Table(
        mp.workdps(60)(lambda *args: hypergeometric(*args[:3])(args[3])), urn_point, is_pole=is_off_urn, **URN
    ),
    "Hypergeometric.variance": Table(urn_variance, urn, 200, whole=(0, 1, 2)),
    "Hypergeometric.entropy": table(hypergeometric_entropy, urn, whole=(0, 1, 2), is_pole=is_off_urn),
    **log_tails(
        "Hypergeometric",
        hypergeometric_sides,
        urn_point,
        is_pole=lambda *args: is_off_urn(*args) or args[3] == min(args[1:3]),
        **URN,
    ),
    "DiscreteUniform.log_prob": uniform(lambda below, above: -mp.log(below + above)),
    "DiscreteUniform.log_cdf": uniform(lambda below, above: mp.log(below / (below + above))),
    "DiscreteUniform.log_sf": uniform(lambda below, above: mp.log(above / (below + above))),
}
