"""The confluent hypergeometric function."""

import math
from functools import lru_cache
from typing import Any

import mpmath as mp

from .points import Points
from .table import Table, special

BOX = 50
# A one-sided difference errs by this much over the distance to a pole.
STEP = mp.mpf(2) ** -140


def is_pole(z: Any) -> bool:
    return bool(z <= 0 and z == mp.floor(z))


def kummer(a: Any, b: Any, x: Any) -> Any:
    return mp.hyp1f1(a, b, x, maxterms=10**5, maxprec=10**5, zeroprec=10**4)


@lru_cache(maxsize=1)
def derivatives(a: Any, b: Any, x: Any) -> list[list[Any]]:
    """M and its three partials, and then the derivatives of those four in x (DLMF 13.3.16)."""

    def in_x(order: int, a: Any, b: Any) -> Any:
        factor = mp.fprod((a + k) / (b + k) for k in range(order))
        return factor * kummer(a + order, b + order, x) if factor else factor

    # A tiny argument makes a partial tiny beside the value, and so does a huge one.
    digits = 90 + sum(int(abs(mp.log10(abs(z)))) for z in (a, b, x))
    # mpmath sums in fixed point, so it must also hold the terms where they dip before a pole of b.
    with mp.workdps(digits + (int(-b / 2) if -2000 < b < 0 else 0)):
        step = STEP * min(1, abs(b))
        values = [in_x(order, a, b) for order in range(3)]
        moved = [[in_x(order, a + STEP, b), in_x(order, a, b + step)] for order in range(2)]
        return [
            [values[k], (in_a - values[k]) / STEP, (in_b - values[k]) / step, values[k + 1]]
            for k, (in_a, in_b) in enumerate(moved)
        ]


def envelope(a: Any, b: Any, x: Any) -> list[Any]:
    """Less than the envelope: what each result changes by over a step in x shorter than any of its waves."""
    floors = [abs(slope * x) / (1 + abs(a) + abs(b) + abs(x)) for slope in derivatives(a, b, x)[1]]
    if abs(x) > BOX and min(b, a if x > 0 else b - a) < 0:
        # Far out the partials are M (ψ − ln |x|) or M (ψ(b) − ψ(b − a)). Left of 0, ψ takes them through
        # zero between each two of its poles, whatever x is.
        size = abs(derivatives(a, b, x)[0][0]) * mp.log(abs(x))
        floors[1:3] = max(floors[1], size), max(floors[2], size * (1 if x > 0 else min(1, abs(a))))
    return floors


def offset(p: Points) -> float:
    return p.sign() * p.power(-6 if p.single else -14, -1)


def tiny(p: Points) -> float:
    return p.sign() * p.either(p.power(-6, 0), p.power(-6, 0), p.beside(1e-12), p.power(-p.decades, 0))


def parameter(p: Points) -> float:
    whole = p.either(
        p.whole(-BOX, BOX), p.whole(1 - BOX, 0) + offset(p), p.whole(-5, 5) + p.either(0, offset(p))
    )
    return p.either(
        p.between(-BOX, BOX), p.sign() * p.between(40, BOX), p.between(-5, 5), whole, whole, tiny(p)
    )


def beside_a_zero(p: Points) -> list[float]:
    a, b, x = (p.rounded(z) for z in (p.between(-BOX, -3), p.between(-20, BOX), p.between(1, BOX)))
    for _ in range(6):
        x -= max(-1, min(1, float(kummer(a, b, x) / kummer(a + 1, b + 1, x) * b / a)))
    return p.random.choice([[a, b, x], [b - a, b, -x]])


def in_the_box(p: Points) -> list[float]:
    kind = p.random.random()
    a, b = parameter(p), p.rounded(parameter(p))
    x = p.either(p.between(-BOX, BOX), p.sign() * p.between(40, BOX), p.between(-10, 10), tiny(p))
    if kind < 0.25:
        a, b, x = p.between(0.1, 10), p.between(0.1, 10), p.between(-10, 10)
    elif kind < 0.35:
        # The transformed series ends, or nearly.
        a = b + p.whole(-3, 60) + p.either(0, offset(p))
    elif kind < 0.42:
        a, b, x = beside_a_zero(p)
    elif kind < 0.5:
        # The most cancellation.
        x = p.sign() * p.between(45, BOX)
        a, b = -math.copysign(p.between(45, BOX), x), p.between(-BOX, BOX)
    return [a, b, x] if max(abs(a), abs(x)) <= BOX else in_the_box(p)


def outside(p: Points) -> list[float]:
    def modest() -> float:
        return p.either(p.between(0, 10), p.between(-10, 10), p.whole(-10, 10) / 2, parameter(p))

    def large() -> float:
        return p.either(p.power(1, 3), p.power(1, 3), -p.power(1, 2.5), modest())

    far = p.either(
        p.between(BOX, 120), p.power(1.7, 3), p.power(3, 6), p.beside(BOX, 80, 2000), p.power(3, p.decades)
    )
    a, b, x = p.random.choice(
        [
            [modest(), modest(), p.either(-1, -1, 1) * far],
            [modest(), modest(), p.either(-1, -1, 1) * far],
            [large(), large(), p.sign() * p.either(p.power(-2, 2), p.power(1, 3))],
            [modest(), p.sign() * p.power(2, 7), p.sign() * p.power(-1, 2.5)],
        ]
    )
    return [a, b, x] if max(abs(a), abs(b), abs(x)) > BOX else outside(p)


def edge(a: float, b: float, x: float) -> Any:
    """SciPy's at the poles. At an infinite argument, which it may never finish, the limit."""
    if is_pole(b) and not (is_pole(a) and b <= a < 0):
        return math.inf
    if a == 0 or x == 0:
        return 1
    if b == math.inf:
        return 1 if math.isfinite(a) and math.isfinite(x) else math.nan
    if a == math.inf:
        # It tends to a multiple of |ax|^((1 − b)/2) times a Bessel function of 2√|ax|.
        return math.inf if x > 0 else 0 if b > 0.5 else math.nan
    with mp.workdps(700):
        return mp.sign(kummer(a, b, 1000)) * math.inf if x == math.inf else kummer(a, b, x)


def table(arguments: Any, **options: Any) -> Table:
    return special(
        lambda a, b, x: derivatives(a, b, x)[0][0],
        arguments,
        slopes=lambda a, b, x: derivatives(a, b, x)[0][1:],
        floor=envelope,
        adaptive=False,
        is_pole=lambda a, b, x: is_pole(b),
        **options,
    )


TABLES = {"hyp1f1": table(in_the_box, edge=edge), "hyp1f1.outside": table(outside, rows=1000)}
