"""Airy's functions."""

from functools import cache
from typing import Any

import mpmath as mp

from .points import Points
from .table import Table, special

# Beyond this, a function need only underflow or overflow.
LAST = 200


def reach(single: bool) -> float:
    """Left of its negative, the functions give up."""
    return 1e9 if single else 1e20


def point(p: Points) -> list[float]:
    # Zeros of either function or of its derivative, by their leading term (DLMF §9.9).
    zero = (3 * float(mp.pi) / 8 * (2 * round(p.power(0, 3)) - 1)) ** (2 / 3)
    far = p.either(p.power(1, 4), reach(p.single) ** p.between(0.3, 1), reach(p.single) * p.between(0.5, 1))
    last = 27 if p.single else 108
    switch = p.either(p.beside(-2, 1, 5), -p.beside(512 if p.single else 1e8))
    right = p.either(p.between(0, last), p.between(0, last), p.beside(26.1 if p.single else 104.3), p.wide())
    small = p.sign() * p.power(-p.decades, 0)
    everyday = [p.between(-10, 5), p.between(-10, 5), p.between(-3, 8)]
    return [p.either(*everyday, switch, -far, -far, right, p.either(small, -p.beside(zero)))]


@cache
def both(x: Any, order: int) -> tuple[Any, Any]:
    with mp.workdps(30):
        return mp.airyai(min(x, LAST), order), mp.airybi(min(x, LAST), order)


def envelopes(x: Any) -> list[Any]:
    """Left of 0 the functions oscillate, within the moduli M and N of DLMF §9.8."""
    return [mp.hypot(*both(x, order)) if x < 0 else 0 for order in (0, 1)]


def airy(kind: int) -> Table:
    def edge(x: float) -> Any:
        """SciPy gives NaN at the infinities, and gives up sooner."""
        return 0 if x == -mp.inf else mp.nan if x < -reach(False) else both(mp.mpf(x), 0)[kind]

    return special(
        lambda x: both(x, 0)[kind],
        point,
        slopes=lambda x: [both(x, 1)[kind]],
        floor=envelopes,
        adaptive=False,
        edge=edge,
    )


TABLES = {"airy_ai": airy(0), "airy_bi": airy(1)}
