"""Tables of tails and quantiles, for a distribution function whose partials are given."""

from typing import Any

import exact
from exact import Function

from .table import Arguments, Table


def sided(
    family: str, sides: Function, slopes: Function, floor: Function, point: Arguments
) -> dict[str, Table]:
    """The four tails, from the partials of the distribution function and their least sizes."""

    def table(which: int, log: bool) -> Table:
        def over(args: Any) -> Any:
            return sides(*args)[which] if log else 1

        return Table(
            lambda *args: exact.ln_side(sides(*args), which) if log else sides(*args)[which],
            point,
            rows=200,
            slopes=lambda *args: [(-1) ** which * slope / over(args) for slope in slopes(*args)],
            floor=lambda *args: [0, *(size / over(args) for size in floor(*args))],
        )

    kinds = {"cdf": (0, False), "log_cdf": (0, True), "sf": (1, False), "log_sf": (1, True)}
    return {f"{family}.{name}": table(*kind) for name, kind in kinds.items()}


def inverses(
    family: str, quantile: Function, slopes: Function, floor: Function, parameters: Arguments
) -> dict[str, Table]:
    """`quantile` takes both sides. `slopes` are the distribution function's, and end with the density."""

    def table(sign: int) -> Table:
        def value(*args: Any) -> Any:
            return quantile(*args[:-1], *(args[-1], 1 - args[-1])[::sign])

        def partials(*args: Any) -> list[Any]:
            *others, density = slopes(*args[:-1], value(*args))
            return [*(-slope / density for slope in others), sign / density]

        return Table(
            value,
            lambda p: [*parameters(p), p.probability()],
            rows=100,
            slopes=partials,
            floor=lambda *args: floor(*args, value(*args)),
        )

    return {f"{family}.icdf": table(1), f"{family}.isf": table(-1)}
