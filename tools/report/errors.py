"""Errors against a reference table, by the rules of `tests/suite/table.rs`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tables.table import FOLDER, SIZE_SHIFT, Table

DTYPES = {"f32": np.float32, "f64": np.float64}
TARGET = 16


@dataclass(frozen=True)
class Errors:
    """In ε, with a row for each result and a column for each point. A point that was not tried is NaN."""

    plain: Any
    # Over max(1, |ln result|).
    scaled: Any

    def is_miss(self) -> Any:
        return self.scaled[~np.isnan(self.scaled)] > TARGET

    def misses(self) -> float:
        return float(np.mean(self.is_miss()))


@dataclass(frozen=True)
class References:
    """The points that one dtype is tested on. Each array has a column for each point."""

    arguments: Any
    exact: Any
    sizes: Any
    # The arguments that have a derivative.
    real: list[int]

    @staticmethod
    def load(name: str, table: Table, dtype: str) -> "References":
        count = table.arity()
        layout = [
            ("arguments", "<f8", (count,)),
            ("results", [("exact", "<f8"), ("size", "<u2")], (count + 1,)),
        ]
        rows = np.fromfile(FOLDER / f"{name}.bin", dtype=layout)
        rows = rows[: len(rows) // 2] if dtype == "f32" else rows
        sizes = (rows["results"]["size"].astype(np.uint64) << np.uint64(SIZE_SHIFT)).view(np.float64)
        real = [i for i in range(count) if i not in table.whole]
        return References(
            rows["arguments"].T.astype(DTYPES[dtype]), rows["results"]["exact"].T, sizes.T, real
        )

    def errors(self, found: dict[int, Any]) -> Errors | None:
        """`found` has the value at 0, and the partial in argument i at i + 1."""
        if not found:
            return None
        limits, parts = np.finfo(self.arguments.dtype), list(found)
        exact, sizes = self.exact[parts], self.sizes[parts]
        with np.errstate(all="ignore"):
            results = np.array(list(found.values())).astype(self.arguments.dtype).astype(np.float64)
            plain = abs(results - exact) / np.maximum(float(limits.eps) * sizes, float(limits.tiny))
            overflowed = np.where(results == np.copysign(np.inf, exact), 0, np.inf)
            plain = np.where(
                abs(exact) > float(limits.max), overflowed, np.where(np.isnan(plain), np.inf, plain)
            )
            plain[np.array([np.ma.getmaskarray(x) for x in found.values()])] = np.nan
            is_normal = (sizes >= np.finfo(np.float64).tiny) & np.isfinite(sizes)
            return Errors(plain, plain / np.where(is_normal, np.maximum(1, abs(np.log(sizes))), 1))
