"""Write the reference tables in `tests/references`, from mpmath.

Usage: python tools/references.py [NAME ...]        Needs: mpmath

A table is rows of little-endian `f64`: the arguments, then a pair for the value and for each
partial derivative. The pair is the exact result and the size against which its error is measured:
its own magnitude, unless a `floor` below says that it is a difference of larger terms. The first
half of the rows has arguments that `f32` holds exactly.
"""

import struct
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import mpmath as mp

import exact
from exact import Function
from points import Points

FOLDER = Path(__file__).parent.parent / "tests" / "references"
Arguments = Callable[[Points], Sequence[float]]


@dataclass(frozen=True)
class Table:
    function: Function
    arguments: Arguments
    rows: int = 400
    # The least size for the value and for each partial.
    floor: Function | None = None
    # Arguments that are whole numbers, and have derivative 0.
    whole: tuple[int, ...] = ()
    # A result that is an exponential inherits the rounding of its exponent, which this gives.
    exponent: Function | None = None


def poles(order: Any, x: Any) -> Any:
    """Left of 0, a derivative of ln Γ is a difference of terms from the poles on either side."""
    if x > 0:
        return 0
    if order < 0:
        return abs(exact.lgamma(1 - x)) + 1
    return abs(exact.polygamma(order, 1 - x)) + mp.factorial(order) / abs(x - mp.nint(x)) ** (order + 1)


def polygamma_point(p: Points) -> list[float]:
    n = p.either(p.whole(0, 4), p.whole(2, 12), p.whole(30, 35), p.whole(13, 200))
    moderate = (n + 1) / 2.718 * p.power(-0.1, 0.1)
    return [n, p.either(p.everyday(), p.power(-4, 6), p.beside(n + 11), -p.everyday(), moderate)]


def igamma_point(p: Points) -> list[float]:
    a = p.either(p.shape(), p.shape(), p.everyday(), p.power(-30, 9))
    return [a, p.gamma_value(a)]


def smaller_side(sides: Function) -> Function:
    return lambda *args: mp.log(min(sides(*args)))


def second_order(f: Function) -> Function:
    """Differentiating again subtracts terms of the size of f, over the distance in which it changes."""
    return lambda a, x: [0, abs(f(a, x)) / max(1, mp.sqrt(a)), abs(f(a, x)) * max(1, mp.sqrt(a)) / max(x, a)]


def ratio_point(p: Points) -> list[float]:
    x = p.either(p.between(0, 1), p.wide())
    return [x, p.either(p.between(0, 1), p.wide(), p.beside(x), x * p.beside(3, 1 / 3))]


GAMMA_EXPONENT = smaller_side(exact.gamma_sides)
SPECIAL = {
    "lgamma": Table(
        exact.lgamma, lambda p: [p.gamma_argument()], 2000, lambda x: [poles(-1, x), poles(0, x)]
    ),
    "digamma": Table(mp.digamma, lambda p: [p.gamma_argument()], 2000, lambda x: [poles(0, x), 0]),
    "polygamma": Table(
        exact.polygamma,
        polygamma_point,
        1000,
        lambda n, x: [poles(n, x), 0, poles(n + 1, x)],
        whole=(0,),
        exponent=lambda n, x: mp.log(abs(exact.polygamma(n, x))) if n > 1 else 0,
    ),
    "igamma": Table(exact.igamma, igamma_point, 2000, exponent=GAMMA_EXPONENT),
    "igammac": Table(exact.igammac, igamma_point, 2000, exponent=GAMMA_EXPONENT),
    "igamma_grad_a": Table(
        exact.igamma_grad_a, igamma_point, 1000, second_order(exact.igamma_grad_a), exponent=GAMMA_EXPONENT
    ),
    "random_gamma_grad": Table(
        exact.random_gamma_grad, igamma_point, 1000, second_order(exact.random_gamma_grad)
    ),
    "rel_entr": Table(lambda x, y: x * mp.log(x / y), ratio_point, 1000, lambda x, y: [0, 1, 0]),
    "xlogy": Table(lambda x, y: x * mp.log(y), lambda p: [p.location(), p.either(p.wide(), p.beside(1))]),
}


def tails(family: str, sides: Function, point: Arguments, **options: Any) -> dict[str, Table]:
    def side(which: int, log: bool) -> Function:
        return lambda *args: mp.log(sides(*args)[which]) if log else sides(*args)[which]

    def exponent(which: int, log: bool) -> Function:
        # The logarithm of a small side is no exponential.
        return lambda *args: 0 if log and sides(*args)[which] < 0.5 else smaller_side(sides)(*args)

    kinds = {"cdf": (0, False), "log_cdf": (0, True), "sf": (1, False), "log_sf": (1, True)}
    return {
        f"{family}.{name}": Table(side(*kind), point, exponent=exponent(*kind), **options)
        for name, kind in kinds.items()
    }


def normal_point(p: Points) -> list[float]:
    loc, scale = p.location(), p.parameter()
    return [loc, scale, loc + scale * p.score()]


def log_normal_point(p: Points) -> list[float]:
    loc, scale = p.between(-2, 2), p.between(0.5, 3)
    return [loc, scale, float(mp.exp(loc + scale * p.between(-12, 12) * p.either(0.2, 1)))]


def gamma_point(p: Points) -> list[float]:
    a, rate = p.shape(), p.parameter()
    return [a, rate, p.gamma_value(a) / rate]


def exponential_point(p: Points) -> list[float]:
    rate = p.parameter()
    return [rate, p.either(p.power(-28, 2), p.between(0, 5), p.beside(1, 0.693)) / rate]


def poisson_point(p: Points) -> list[float]:
    rate = p.parameter()
    return [rate, p.either(round(p.gamma_value(rate)), round(p.gamma_value(rate)), p.whole(0, 3))]


def log_rate_point(p: Points) -> list[float]:
    return [p.either(p.between(-3, 3), -p.power(0, 3)), p.whole(0, 20)]


def normal_floor(loc: Any, scale: Any, x: Any) -> list[Any]:
    return [1, 0, 1 / scale, 0]


def log_normal_floor(loc: Any, scale: Any, x: Any) -> list[Any]:
    """The logarithm of the value is rounded once."""
    return [max(1, abs(mp.log(x))), 1 / scale**2, 1 / scale, (1 + 1 / scale**2) / x]


def poisson_sides(rate: Any, k: Any) -> tuple[Any, Any]:
    return exact.gamma_sides(k + 1, rate)[::-1]


def poisson_log_prob(rate: Any, k: Any) -> Any:
    return k * mp.log(rate) - rate - mp.loggamma(k + 1)


def gamma_icdf(a: Any, rate: Any, p: Any) -> Any:
    return exact.gamma_quantile(a, p) / rate


DISTRIBUTIONS = {
    "Normal.log_prob": Table(exact.normal_log_prob, normal_point, floor=normal_floor),
    **tails("Normal", lambda loc, scale, x: exact.normal_sides((x - loc) / scale), normal_point),
    "Normal.icdf": Table(
        lambda loc, scale, p: loc + scale * exact.normal_quantile(p),
        lambda p: [p.location(), p.parameter(), p.probability()],
        floor=lambda loc, scale, p: [abs(loc), 0, 0, 0],
        exponent=lambda loc, scale, p: mp.log(min(p, 1 - p)),
    ),
    "LogNormal.log_prob": Table(
        lambda loc, scale, x: exact.normal_log_prob(loc, scale, mp.log(x)) - mp.log(x),
        log_normal_point,
        floor=log_normal_floor,
    ),
    **tails(
        "LogNormal",
        lambda loc, scale, x: exact.normal_sides((mp.log(x) - loc) / scale),
        log_normal_point,
        floor=lambda loc, scale, x: [0, 0, mp.npdf((mp.log(x) - loc) / scale) / scale, 0],
    ),
    "Exponential.log_prob": Table(
        lambda rate, x: mp.log(rate) - rate * x, exponential_point, floor=lambda *_: [1, 0, 0]
    ),
    **tails("Exponential", lambda rate, x: (-mp.expm1(-rate * x), mp.exp(-rate * x)), exponential_point),
    "Gamma.log_prob": Table(
        exact.gamma_log_prob, gamma_point, 2000, lambda a, rate, x: [1, min(1, 1 / mp.sqrt(a)), 0, 0]
    ),
    **tails("Gamma", lambda a, rate, x: exact.gamma_sides(a, rate * x), gamma_point),
    "Gamma.icdf": Table(
        gamma_icdf,
        lambda p: [p.shape(), p.parameter(), p.probability()],
        exponent=lambda a, rate, p: max(
            abs(mp.log(exact.gamma_quantile(a, p))), -mp.log(min(p, 1 - p)), mp.sqrt(a)
        ),
    ),
    "Gamma.entropy": Table(
        exact.gamma_entropy, lambda p: [p.shape(), p.parameter()], floor=lambda *_: [1, 0, 0]
    ),
    "Poisson.log_prob": Table(poisson_log_prob, poisson_point, whole=(1,)),
    **tails("Poisson", poisson_sides, poisson_point, whole=(1,)),
    "PoissonLogRate.log_prob": Table(
        lambda ln, k: poisson_log_prob(mp.exp(ln), k),
        log_rate_point,
        floor=lambda ln, k: [0, k, 0],
        whole=(1,),
    ),
    "PoissonLogRate.log_sf": Table(
        lambda ln, k: mp.log(poisson_sides(mp.exp(ln), k)[1]),
        log_rate_point,
        whole=(1,),
        exponent=lambda ln, k: k,
    ),
}


def pair(*draws: Callable[[Points], float]) -> Arguments:
    """The parameters of p, then those of a q that half of the time is nearly the same."""

    def point(p: Points) -> list[float]:
        first, close = [draw(p) for draw in draws], p.sign() > 0
        return first + [p.nearly(x, close) for x in first]

    return point


def kl_gamma_floor(a: Any, b: Any, c: Any, d: Any) -> list[Any]:
    gap = abs(a * d / b - c)
    return [0, gap / a, 0, abs(mp.log(a * d / (b * c))), 0]


def gamma_normal_point(p: Points) -> list[float]:
    a, rate = p.shape(), p.parameter()
    return [a, rate, (a + p.score() * a**0.5) / rate, a**0.5 / rate * p.power(-1, 1)]


def kl_gamma_normal_floor(a: Any, rate: Any, loc: Any, scale: Any) -> list[Any]:
    """The gamma's standard deviation is rounded once."""
    return [1, 1 / a + abs(a / rate - loc) / (rate * scale**2), 1 / rate, 0, 1 / scale]


def js_point(p: Points) -> list[float]:
    row, close = [p.either(p.between(0.01, 1), p.power(-8, 1)) for _ in range(3)], p.sign() > 0
    return row + [x * (1 + p.sign() * p.power(-4, -1)) if close else p.power(-6, 1) for x in row]


def js_floor(*weights: Any) -> list[Any]:
    """Normalizing a row subtracts its mean slope, whose terms are of the size of the distance."""
    distance = mp.sqrt(exact.jensen_shannon(*weights))
    gaps = [abs(mp.log(mp.fsum(weights[:3]) / mp.fsum(weights[3:]))) + distance] * 6
    return [
        distance * min(1, gaps[0]),
        *(gap / mp.fsum(weights[i // 3 * 3 :][:3]) for i, gap in enumerate(gaps)),
    ]


DIVERGENCES = {
    "kl.Normal.Normal": Table(
        exact.kl_normal,
        pair(Points.location, Points.parameter),
        floor=lambda m, s, n, t: [0, 0, 0, 0, abs(1 - (s / t) ** 2) / t],
    ),
    "kl.Exponential.Exponential": Table(lambda p, q: exact.kl_gamma(1, p, 1, q), pair(Points.parameter)),
    "kl.Gamma.Gamma": Table(exact.kl_gamma, pair(Points.shape, Points.parameter), 1000, kl_gamma_floor),
    "kl.Gamma.Normal": Table(exact.kl_gamma_normal, gamma_normal_point, floor=kl_gamma_normal_floor),
    "kl.Poisson.Poisson": Table(exact.kl_poisson, pair(Points.parameter)),
    "kl.PoissonLogRate.PoissonLogRate": Table(
        lambda p, q: exact.kl_poisson(mp.exp(p), mp.exp(q)),
        lambda p: [ln := p.between(-20, 20), p.beside(ln)],
    ),
    "js_divergence": Table(exact.jensen_shannon, js_point, floor=js_floor),
}
TABLES = SPECIAL | DISTRIBUTIONS | DIVERGENCES


def row(table: Table, args: list[Any]) -> list[Any]:
    slopes = [0 if i in table.whole else exact.partial(table.function, i)(*args) for i in range(len(args))]
    results = [table.function(*args), *slopes]
    floors = table.floor(*args) if table.floor else [0] * len(results)
    factor = max(1, abs(table.exponent(*args))) if table.exponent else 1
    sizes = [max(abs(result), floor) * factor for result, floor in zip(results, floors, strict=True)]
    return [*args, *(number for both in zip(results, sizes, strict=True) for number in both)]


def write(name: str) -> None:
    table, numbers = TABLES[name], []
    for single in (True, False):
        points, count = Points(name, single), 0
        while count < table.rows // 2:
            args = [float(x) for x in table.arguments(points)]
            args = [struct.unpack("f", struct.pack("f", x))[0] for x in args] if single else args
            # Poles and underflowed arguments have tests of their own.
            is_pole = "gamma" in name and args[-1] <= 0 and args[-1] == round(args[-1])
            if not is_pole and all(x != 0 or i in table.whole for i, x in enumerate(args)):
                numbers += [float(x) for x in row(table, [mp.mpf(x) for x in args])]
                count += 1
    (FOLDER / f"{name}.f64").write_bytes(struct.pack(f"<{len(numbers)}d", *numbers))
    print(name, flush=True)


if __name__ == "__main__":
    exact.check_closed_forms()
    with Pool() as pool:
        pool.map(write, sys.argv[1:] or list(TABLES), chunksize=1)
