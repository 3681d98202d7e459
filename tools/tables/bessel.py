"""The modified Bessel functions. Their derivatives are those of DLMF 10.29."""

from functools import cache
from typing import Any

import mpmath as mp

from . import bessel_i, bessel_k
from .points import Points
from .table import Table, special


def size(p: Points) -> float:
    overflow = p.beside(91.9 if p.single else 713.98, 80 if p.single else 700)
    return p.either(
        p.everyday(), p.everyday(), p.between(0, 3), p.power(0, 3), p.wide(), p.beside(1, 1.545, 8), overflow
    )


@cache
def pair(kind: str, x: Any) -> tuple[Any, Any]:
    with mp.workdps(30 + int(abs(mp.log10(abs(x))) * (1 if abs(x) > 1 else 2 * (kind == "i")))):
        f = mp.besseli if kind == "i" else mp.besselk
        return f(0, x), f(1, x)


def table(kind: str, order: int, scaled: bool) -> Table:
    sign = 1 if kind == "i" else -1

    def scale(x: Any) -> Any:
        return mp.exp(-sign * abs(x)) if scaled else 1

    def value(x: Any) -> Any:
        return pair(kind, x)[order] * scale(x)

    def slopes(x: Any) -> list[Any]:
        plain = sign * pair(kind, x)[1 - order] - order * pair(kind, x)[1] / x
        return [plain * scale(x) - (sign * mp.sign(x) * value(x) if scaled else 0)]

    has_peak = (kind, order, scaled) == ("i", 1, True)
    return special(
        value,
        lambda p: [size(p) * (p.sign() if kind == "i" else 1)],
        slopes=slopes,
        floor=(lambda x: [0, abs(value(x) / x) if abs(x) < 4 else 0]) if has_peak else None,
        adaptive=False,
    )


TABLES = {
    **{
        f"{kind}{order}{'e' * scaled}": table(kind, order, scaled)
        for kind in "ik"
        for scaled in (False, True)
        for order in range(2)
    },
    "log_i0": special(
        lambda x: mp.log(pair("i", x)[0]),
        lambda p: [p.sign() * size(p)],
        slopes=lambda x: [pair("i", x)[1] / pair("i", x)[0]],
        adaptive=False,
    ),
    **bessel_i.TABLES,
    **bessel_k.TABLES,
}
