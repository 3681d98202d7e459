"""PlackettLuce with 4 classes."""

from collections.abc import Callable
from typing import Any

import mpmath as mp

from tables.points import Points
from tables.table import Table


def shares(weights: list[Any], ranking: tuple[Any, ...]) -> list[list[Any]]:
    """For each place, each class's chance of it, given the places before."""
    order = [int(x) for x in ranking]
    left = [order[place:] for place in range(4)]
    return [[weights[i] / mp.fsum(weights[j] for j in rest) * (i in rest) for i in range(4)] for rest in left]


def table(
    weight: Callable[[Any], Any], parameter: Callable[[list[float]], list[float]], is_log: bool
) -> Table:
    def point(p: Points) -> list[float]:
        """Half the rankings are the likeliest, whose probability may be within rounding of 1."""
        spread = p.either(1, 5, 20, p.power(-3, 1))
        logits = [spread * p.between(-1, 1) for _ in range(4)]
        if p.random.random() < 0.2:
            logits[1] = logits[3]
        ranking = sorted(range(4), key=lambda i: -logits[i])
        if p.random.random() < 0.5:
            p.random.shuffle(ranking)
        shift = p.either(0, p.location()) if is_log else p.between(-14, 18)
        return [*parameter([x + shift for x in logits]), *ranking]

    def log_prob(*a: Any) -> Any:
        chances = shares([weight(x) for x in a[:4]], a[4:])
        return mp.log(mp.fprod(row[int(i)] for row, i in zip(chances, a[4:], strict=True)))

    def floor(*a: Any) -> list[Any]:
        """A slope is what the class had against it at its own place, less its chances of the earlier ones."""
        chances = shares([weight(x) for x in a[:4]], a[4:])
        terms = [
            mp.fsum(abs((i == j) - row[i]) for row, j in zip(chances, a[4:], strict=True)) for i in range(4)
        ]
        return [0, *(term if is_log else term / a[i] for i, term in enumerate(terms)), 0, 0, 0, 0]

    return Table(log_prob, point, floor=floor, whole=(4, 5, 6, 7))


TABLES = {
    "PlackettLuce.log_prob": table(mp.exp, lambda logits: logits, is_log=True),
    "PlackettLuceProbs.log_prob": table(
        lambda x: x, lambda logits: [float(mp.exp(x)) for x in logits], False
    ),
}
