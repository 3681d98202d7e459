"""The peers' reductions, as functions of the columns of a reference table."""

from dataclasses import dataclass
from typing import Any

from exact import Function


@dataclass(frozen=True)
class Reductions:
    """A library's functions along axis 1. `weighted` gives the logarithm of the sum's magnitude."""

    stack: Function
    logsumexp: Function
    log_softmax: Function
    softmax: Function
    weighted: Function | None = None
    cumulative: Function | None = None
    mean: Function | None = None

    def find(self, table: str) -> Function | None:
        def halves(columns: tuple[Any, ...]) -> list[Any]:
            middle = len(columns) // 2
            return [self.stack(columns[:middle], 1), self.stack(columns[middle:], 1)]

        def of_complex(*columns: Any) -> Any:
            sizes, phases = halves(columns)
            total = self.logsumexp(sizes + 1j * phases, 1)
            return total.real if table.endswith(".re") else total.imag

        if "_complex" in table:
            return of_complex
        if total := {"logsumexp": self.logsumexp, "logmeanexp": self.mean}.get(table):
            return lambda *columns: total(self.stack(columns, 1), axis=1)
        if each := {"log_softmax": self.log_softmax, "softmax": self.softmax}.get(table):
            return lambda *columns: each(self.stack(columns, 1), axis=1)[:, 0]
        if table.startswith("logsumexp.") and (weighted := self.weighted):
            return lambda *columns: weighted(*halves(columns))
        if table == "logcumsumexp" and (cumulative := self.cumulative):
            return lambda *columns: cumulative(self.stack(columns, 1), 1)[:, -1]
        return None
