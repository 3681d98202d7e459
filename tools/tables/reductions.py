"""Sums of exponentials over short rows. Weights, or phases, follow the row's entries."""

import math
from collections.abc import Sequence
from typing import Any

import mpmath as mp

from exact import Function

from .points import Points
from .table import Arguments, Table, special


def logits(p: Points, count: int = 3) -> list[float]:
    """Everyday, far from 0, of any size, all tiny, tied, normalized, or with one that dominates."""
    spread = [p.score() for _ in range(count)]
    offset, total = p.sign() * p.power(1, 6 if p.single else 14), float(log_sum(spread))
    tiny, reach = p.power(-p.decades, -1), 85 if p.single else 700
    row = p.random.choice(
        [
            [p.random.gauss(0, 2) for _ in spread],
            spread,
            [offset + x for x in spread],
            [p.sign() * p.wide() for _ in spread],
            [tiny * x for x in spread],
            [p.either(spread[0], p.beside(spread[0])) for _ in spread],
            [x - total for x in spread],
            [p.either(tiny, p.score()), *(-p.between(3, reach) for _ in spread[1:])],
        ]
    )
    return p.random.sample(row, count)


def terms(row: Sequence[Any], factors: Sequence[Any] | None = None) -> list[Any]:
    return [w * mp.exp(mp.mpf(x) - max(row)) for x, w in zip(row, factors or [1] * len(row), strict=True)]


def log_sum(row: Sequence[Any], factors: Sequence[Any] | None = None) -> Any:
    return max(row) + mp.log(abs(mp.fsum(terms(row, factors))))


def shares(row: Sequence[Any], factors: Sequence[Any] | None = None) -> list[Any]:
    return [term / mp.fsum(terms(row, factors)) for term in terms(row, factors)]


def table(function: Function, arguments: Arguments, slopes: Function, **options: Any) -> Table:
    """At the full precision throughout: raising it in steps could miss a dominated term each time."""
    return special(function, arguments, slopes=slopes, adaptive=False, **options)


def plain(count: int, divisor: int = 1) -> Table:
    """A negative peak and the logarithm beside it may cancel."""
    return table(
        lambda *row: log_sum(row, [mp.mpf(1) / divisor] * count),
        lambda p: logits(p, count),
        lambda *row: shares(row),
        floor=lambda *row: [abs(max(row)), *[0] * count],
    )


def softmax_slopes(*row: Any) -> list[Any]:
    first, *others = shares(row)
    return [first * mp.fsum(others), *(-first * share for share in others)]


def weighted_point(p: Points, signed: bool) -> list[float]:
    row, extreme = logits(p), [p.wide() for _ in range(3)]
    weights = p.random.choice(
        [[p.between(0, 1) for _ in row], [p.either(1, p.parameter()) for _ in row], extreme]
    )
    if weights is extreme and p.sign() > 0:
        row = [p.score() - math.log(w) for w in weights]
    if signed and p.whole(0, 4) == 0:
        return [row[0], p.beside(row[0]), row[2], weights[0], -p.beside(weights[0]), weights[2]]
    return row + [w * (p.sign() if signed else 1) for w in weights]


def weighted_slopes(*args: Any) -> list[Any]:
    in_row = shares(args[:3], args[3:])
    return in_row + [share / w for share, w in zip(in_row, args[3:], strict=True)]


def weighted_floor(*args: Any) -> list[Any]:
    """The greatest term's x and weight may cancel, and so may terms of either sign."""
    sizes = [abs(share) for share in shares(args[:3], args[3:])]
    lead, loss = sizes.index(max(sizes)), mp.fsum(sizes)
    value = max(abs(args[lead]), abs(mp.log(abs(args[3 + lead]))), loss - 1)
    return [value, *(abs(slope) * loss for slope in weighted_slopes(*args))]


def weighted(signed: bool) -> Table:
    return table(
        lambda *args: log_sum(args[:3], args[3:]),
        lambda p: weighted_point(p, signed),
        weighted_slopes,
        floor=weighted_floor,
        is_pole=lambda *args: mp.fsum(terms(args[:3], args[3:])) == 0,
    )


def complex_point(p: Points, count: int) -> list[float]:
    first = p.either(p.between(-3.14, 3.14), p.score())
    opposite = p.beside(first + p.sign() * math.pi)
    others = (
        p.either(p.between(-3.14, 3.14), p.score(), p.beside(first), opposite, p.sign() * p.wide())
        for _ in range(count - 1)
    )
    return logits(p, count) + p.random.sample([first, *others], count)


def complex_tables(name: str, count: int) -> dict[str, Table]:
    def turns(args: Sequence[Any]) -> list[Any]:
        return [mp.expj(phase) for phase in args[count:]]

    def phase(*args: Any) -> Any:
        return mp.arg(mp.fsum(terms(args[:count], turns(args))))

    def slopes(args: Sequence[Any]) -> list[Any]:
        in_row = shares(args[:count], turns(args))
        return in_row + [share * 1j for share in in_row]

    def floor(args: Sequence[Any], imaginary: bool) -> list[Any]:
        """Each part of a complex number crosses zero. Only two terms may cancel at no cost."""
        lead = args[:count].index(max(args[:count]))
        loss = mp.fsum(abs(share) for share in slopes(args)[:count]) if count > 2 else 1
        own = mp.arg(turns(args)[lead]) if imaginary else args[lead]
        rest = mp.fsum(terms(args[:count])) - 1
        return [max(abs(own), rest * loss), *(abs(slope) * loss for slope in slopes(args))]

    return {
        f"{name}.re": table(
            lambda *args: log_sum(args[:count], turns(args)),
            lambda p: complex_point(p, count),
            lambda *args: [mp.re(slope) for slope in slopes(args)],
            floor=lambda *args: floor(args, False),
        ),
        f"{name}.im": table(
            phase,
            lambda p: complex_point(p, count),
            lambda *args: [mp.im(slope) for slope in slopes(args)],
            floor=lambda *args: floor(args, True),
            # Within rounding of the cut, either end of the range is right.
            is_pole=lambda *args: mp.pi - abs(phase(*args)) < 1e-6,
        ),
    }


TABLES = {
    "logsumexp": plain(3),
    "logsumexp.weighted": weighted(False),
    "logsumexp.signed": weighted(True),
    "logmeanexp": plain(3, 3),
    "logcumsumexp": plain(4),
    "log_softmax": table(
        lambda *row: -mp.log(mp.fsum(mp.exp(x - row[0]) for x in row)),
        logits,
        lambda *row: [(i == 0) - share for i, share in enumerate(shares(row))],
    ),
    "softmax": table(lambda *row: shares(row)[0], logits, softmax_slopes),
    **complex_tables("logaddexp_complex", 2),
    **complex_tables("logsumexp_complex", 3),
}
