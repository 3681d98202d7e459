"""Sums over counts, and the tables that are made of them.

A long sum is cut into pieces on which its terms are smooth. Each piece takes Gauss's rule for equally
weighted whole numbers, whose nodes are the roots of a discrete Chebyshev polynomial.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import mpmath as mp

from exact import Function

from .table import Arguments, Table

DIGITS = 45
NODES = 20
ROWS = 80
# The most that the logarithm of the masses changes over a piece, and how far it falls before a sum ends.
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
    """With its slope for each score. A score has mean 0, so logarithms may be taken from the mode's."""
    slopes = (mp.fsum(mass * score(k) * (found[0][2] - ln) for k, mass, ln in found) for score in scores)
    return [-mp.fsum(mass * ln for _, mass, ln in found), *slopes]


def table(results: Callable[..., list[Any]], point: Arguments, **options: Any) -> Table:
    """`results` gives the value and all of the partials. A `floor` takes those, and then the arguments."""
    known = cache(mp.workdps(DIGITS)(results))
    if floor := options.pop("floor", None):
        options["floor"] = lambda *args: floor(known(*args), *args)
    return Table(lambda *args: known(*args)[0], point, ROWS, slopes=lambda *args: known(*args)[1:], **options)


def ln_choose(n: Any, k: Any) -> Any:
    return (mp.loggamma(n + 1) - mp.loggamma(max(k, n - k) + 1)) - mp.loggamma(min(k, n - k) + 1)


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


def log_tails(name: str, both: Function, point: Arguments, **options: Any) -> dict[str, Table]:
    """The logarithm of a side near 1 is the other side, which is an exponential."""
    known = cache(mp.workdps(DIGITS)(both))

    def side(i: int) -> Table:
        def exponent(*args: Any) -> Any:
            return known(*args)[1 - i][0] if known(*args)[i][0] > -0.5 else 0

        return table(lambda *args: known(*args)[i], point, exponent=exponent, **options)

    return {f"{name}.log_cdf": side(0), f"{name}.log_sf": side(1)}
