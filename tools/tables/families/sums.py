"""What is a sum over counts: entropies, the beta-binomial's tails, and the two families of urns.

A long sum is cut into pieces on which its terms are smooth. Each piece takes Gauss's rule for equally weighted
whole numbers, whose nodes are the roots of a discrete Chebyshev polynomial.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import mpmath as mp

import exact
from exact import Function
from tables.points import Points
from tables.table import Arguments, Table

from .counts import Chances, Draw, count_near, logits, of_mean, of_probs, probs, trials

DIGITS = 45
NODES = 20
ROWS = 80
# The logarithm of the masses changes by at most this over a piece, and a sum ends when they have fallen this far.
STEEPEST, NEGLIGIBLE = 7, 56
Term = tuple[Any, Any, Any]


@cache
def gauss_sum(length: int) -> list[tuple[Any, Any]]:
    """Nodes and weights for a sum over 0, 1, ..., `length` - 1."""
    if length <= NODES:
        return [(k, 1) for k in range(length)]
    squares = [mp.mpf(k * k * (length**2 - k * k)) / (4 * (4 * k * k - 1)) for k in range(1, NODES)]
    jacobi = mp.zeros(NODES)
    for k, square in enumerate(squares):
        jacobi[k, k + 1] = jacobi[k + 1, k] = mp.sqrt(square)
    nodes, vectors = mp.eigsy(jacobi)
    return [(nodes[i] + mp.mpf(length - 1) / 2, length * vectors[0, i] ** 2) for i in range(NODES)]


def terms(ln_mass: Function, start: Any, end: Any, support: tuple[Any, Any], may_end: bool) -> Iterator[Term]:
    """Counts from `start` to `end`, each with its weighted mass and the logarithm of its mass."""
    sign, k, length, total = 1 if end >= start else -1, start, 1, mp.mpf(0)
    while sign * (end - k) >= 0:
        room, here = min(k - support[0], support[1] - k, abs(end - k) + 1), ln_mass(k)
        length *= 4
        while length > 1 and (2 * length > room or abs(ln_mass(k + sign * length) - here) > STEEPEST):
            length //= 2
        piece = mp.mpf(0)
        for node, weight in gauss_sum(length):
            ln = ln_mass(k + sign * node) if node else here
            piece += (mass := weight * mp.exp(ln))
            yield k + sign * node, mass, ln
        total, k = total + piece, k + sign * length
        if may_end and piece < total * mp.exp(-NEGLIGIBLE):
            return


def all_terms(ln_mass: Function, mode: Any, support: tuple[Any, Any], may_end: bool = True) -> list[Term]:
    """The mode comes first."""
    mode = min(max(mp.floor(mode), support[0]), support[1])
    found = [(mode, mp.exp(ln_mass(mode)), ln_mass(mode))]
    for end in support:
        if end != mode:
            found += terms(ln_mass, mode + mp.sign(end - mode), end, support, may_end)
    return found


def entropy_of(found: list[Term], *scores: Function) -> list[Any]:
    """With its slope for each score. A score has mean 0, so the logarithms may be measured from the mode's."""
    slopes = (mp.fsum(mass * score(k) * (found[0][2] - ln) for k, mass, ln in found) for score in scores)
    return [-mp.fsum(mass * ln for _, mass, ln in found), *slopes]


def table(results: Callable[..., list[Any]], point: Arguments, **options: Any) -> Table:
    """`results` gives the value and all of the partials. A `floor` takes those, and then the arguments."""
    known = cache(mp.workdps(DIGITS)(results))
    if floor := options.pop("floor", None):
        options["floor"] = lambda *args: floor(known(*args), *args)
    return Table(lambda *args: known(*args)[0], point, ROWS, slopes=lambda *args: known(*args)[1:], **options)


def logs(p: Any, q: Any) -> tuple[Any, Any]:
    return (mp.log(p), mp.log1p(-p)) if p < q else (mp.log1p(-q), mp.log(q))


def ln_choose(n: Any, k: Any) -> Any:
    return (mp.loggamma(n + 1) - mp.loggamma(max(k, n - k) + 1)) - mp.loggamma(min(k, n - k) + 1)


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
    """From the beta-binomial count of each class. The counts add up to n, so each may take off a multiple of itself."""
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


def sides(
    functions: list[Function], k: Any, support: tuple[Any, Any], upper: bool, may_end: bool
) -> list[list[Any]]:
    """The logarithms of both sides, each with its slopes, from the sum of one."""
    ln_mass, *scores = functions
    found = list(terms(ln_mass, k + upper, support[upper], support, may_end))
    side = mp.fsum(mass for _, mass, _ in found)
    if side > 0.99:
        return sides(functions, k, support, not upper, False)
    slopes = [mp.fsum(mass * score(count) for count, mass, _ in found) for score in scores]
    own = [mp.log(side), *(slope / side for slope in slopes)]
    other = [mp.log1p(-side), *(-slope / (1 - side) for slope in slopes)]
    return [other, own] if upper else [own, other]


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


def is_off_urn(population: Any, successes: Any, draws: Any, k: Any = None, margin: int = 0) -> bool:
    """Rounding may have moved a count."""
    least, greatest = urn_ends(population, successes, draws)
    return bool(least == greatest or (k is not None and not least <= k <= greatest - margin))


def log_tails(name: str, both: Function, point: Arguments, **options: Any) -> dict[str, Table]:
    """The logarithm of a side near 1 is the other side, which is an exponential."""
    known = cache(mp.workdps(DIGITS)(both))

    def side(i: int) -> Table:
        def exponent(*args: Any) -> Any:
            return known(*args)[1 - i][0] if known(*args)[i][0] > -0.5 else 0

        return table(lambda *args: known(*args)[i], point, exponent=exponent, **options)

    return {f"{name}.log_cdf": side(0), f"{name}.log_sf": side(1)}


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


def rate(p: Points) -> float:
    return p.either(p.parameter(), p.power(-30, 0), p.power(0, 3), p.power(3, 17))


URN: dict[str, Any] = {"whole": (0, 1, 2, 3)}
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
    "Multinomial.entropy": multinomial(True, lambda p: p.either(p.between(-2, 2), p.between(-15, 15))),
    "MultinomialProbs.entropy": multinomial(False, lambda p: p.either(p.between(0.1, 1), p.power(-8, 4))),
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
        is_pole=lambda *args: is_off_urn(*args, margin=1),
        **URN,
    ),
    "DiscreteUniform.log_prob": uniform(lambda below, above: -mp.log(below + above)),
    "DiscreteUniform.log_cdf": uniform(lambda below, above: mp.log(below / (below + above))),
    "DiscreteUniform.log_sf": uniform(lambda below, above: mp.log(above / (below + above))),
}
