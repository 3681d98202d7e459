"""One reference table: what it is made from, and its file.

A file is little-endian rows: the arguments as `f64`, then a pair for the value and for each partial
derivative. The pair is the exact result as an `f64`, and the size against which its error is measured:
its own magnitude, unless a `floor` says that it is a difference of larger terms. A size is rounded down
to 16 bits, the ones after the sign. The first half of the rows has arguments that `f32` holds exactly.
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mpmath as mp

import exact
from exact import Function

from .points import Points

FOLDER = Path(__file__).parent.parent.parent / "tests" / "references"
SIZE_SHIFT = 47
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
    # The partials, where differences of the function would be too slow.
    slopes: Function | None = None
    # Whether to raise the precision until the results stop changing.
    adaptive: bool = False
    # Poles have tests of their own.
    is_pole: Function | None = None
    # The value at floats from the grid of `tools/edges.py`, where that is not simply SciPy's.
    edge: Function | None = None

    def arity(self) -> int:
        return len(self.arguments(Points("", single=True)))

    def results(self, args: list[Any]) -> list[Any]:
        if self.slopes:
            return [self.function(*args), *self.slopes(*args)]
        partials = (
            0 if i in self.whole else exact.partial(self.function, i)(*args) for i in range(len(args))
        )
        return [self.function(*args), *partials]

    def settled_results(self, args: list[Any]) -> list[Any]:
        """A result of 0 may be digits that are still missing, so it counts only at the last precision."""
        before: list[Any] = []
        for digits in (50, 70, 140, 400, 800, 1600):
            with mp.workdps(digits):
                found = self.results(args)
            pairs = [
                pair for i, pair in enumerate(zip(before, found, strict=False)) if i - 1 not in self.whole
            ]
            if pairs and all(abs(old - new) < abs(new) * mp.mpf(10) ** -20 for old, new in pairs):
                break
            before = found
        return found

    def row(self, arguments: list[float]) -> bytes:
        args = [mp.mpf(x) for x in arguments]
        results = self.settled_results(args) if self.adaptive else self.results(args)
        floors = self.floor(*args) if self.floor else [0] * len(results)
        factor = max(1, abs(self.exponent(*args))) if self.exponent else 1
        sizes = (
            float(max(abs(result), floor) * factor) for result, floor in zip(results, floors, strict=True)
        )
        pairs = (pack_pair(float(result), size) for result, size in zip(results, sizes, strict=True))
        return struct.pack(f"<{len(args)}d", *arguments) + b"".join(pairs)

    def draw(self, points: Points) -> list[float]:
        while True:
            args = [points.rounded(x) for x in self.arguments(points)]
            in_range = all(mp.isfinite(x) and (x != 0 or i in self.whole) for i, x in enumerate(args))
            if in_range and not (self.is_pole and self.is_pole(*map(mp.mpf, args))):
                return args

    def write(self, name: str) -> None:
        halves = (Points(name, single) for single in (True, False))
        rows = [self.row(self.draw(points)) for points in halves for _ in range(self.rows // 2)]
        (FOLDER / f"{name}.bin").write_bytes(b"".join(rows))


def special(function: Function, arguments: Arguments, **options: Any) -> Table:
    """The table of a special function. The tests, and not the sizes, allow for large exponents."""
    return replace(Table(function, arguments, rows=2000, adaptive=True), **options)


def pack_pair(result: float, size: float) -> bytes:
    return struct.pack("<dH", result, struct.unpack("<Q", struct.pack("<d", size))[0] >> SIZE_SHIFT)
