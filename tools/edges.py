"""Write `tests/references/edges`: each special function at zeros, poles, infinities and subnormals.

Usage: python tools/edges.py [FAMILY ...]        Needs: scipy, mpmath

A line is a name and its values, for every choice of arguments from the grid for that many, with the
last argument changing fastest. The values are SciPy's, except where `value` or a table's `edge` gives
a reason. A table with a dot in its name is left out, unless it has an `edge`.
"""

import itertools
import math
import sys
import warnings
from typing import Any

import mpmath as mp
import numpy as np
import scipy.special as sp

from exact import Function
from references import ELEMENTWISE, FAMILIES, TABLES
from report.names import find
from tables.table import FOLDER

INF, NAN = math.inf, math.nan
SUBNORMALS = [2.0**-140, 2.0**-1060]
GRID = [-INF, -2, -1, -0.5, -0.0, 0.0, *SUBNORMALS, 0.5, 1, 2, INF, NAN]
GRIDS = {
    1: [*GRID, -(2.0**100), -3, *(-x for x in SUBNORMALS), 2.0**100],
    2: GRID,
    3: [-1, 0.0, *SUBNORMALS, 0.5, 1, 2, INF, NAN],
    4: [-1, 0.0, 0.5, 1, 2, INF, NAN],
}


def polygamma(n: float, x: float) -> Any:
    return sp.polygamma(n, x) if n >= 0 and n.is_integer() else NAN


def multigammaln(a: float, d: float) -> Any:
    return sp.multigammaln(a, int(d)) if d >= 1 and d.is_integer() and a > (d - 1) / 2 else NAN


def shape_slope(a: float, x: float) -> Any:
    """∂P/∂a, at the edges alone."""
    return NAN if np.isnan(sp.gammainc(a, x)) else -sp.exp1(x) if a == 0 else 0


def draw_slope(a: float, x: float) -> Any:
    return NAN if np.isnan(sp.gammainc(a, x)) else INF if a == 0 or x == INF else 0


# What SciPy lacks, or refuses with an exception, from what it has.
COMPOSED: dict[str, Function] = {
    # SciPy takes a power below 10⁻¹⁹ as 0.
    "boxcox": lambda x, power: -1 / power if x == 0 < power else sp.boxcox(x, power),
    "boxcox1p": lambda x, power: -1 / power if x + 1 == 0 < power else sp.boxcox1p(x, power),
    "polygamma": polygamma,
    "multigammaln": multigammaln,
    "lchoose": lambda n, k: np.log(abs(sp.binom(n, k))),
    "log_igamma": lambda a, x: np.log(sp.gammainc(a, x)),
    "log_igammac": lambda a, x: np.log(sp.gammaincc(a, x)),
    "igamma_grad_a": shape_slope,
    "random_gamma_grad": draw_slope,
    "log_betainc": lambda a, b, x: np.log(sp.betainc(a, b, x)),
    "log_betaincc": lambda a, b, x: np.log(sp.betaincc(a, b, x)),
    "log_i0": lambda x: np.log(sp.i0e(x)) + abs(x),
    "logsubexp": lambda x, y: -INF if x == y < INF else x + np.log(-np.expm1(y - x)),
    "log1mexp": lambda x: np.log(-np.expm1(-abs(x))),
    "log1pmx": lambda x: np.log1p(x) - x,
    "softplus_inv": lambda y: np.log(np.expm1(y)),
}


def box_cox_limit(x: float, power: float) -> float:
    return 0 if x == 1 else math.copysign(INF, power) if x >= 0 and math.isinf(power) else NAN


def poch_limit(x: float, m: float) -> float:
    if x == -INF:
        return math.pow(x, m) if m.is_integer() else NAN
    return NAN if m == -INF else INF if m == INF else 0


def lchoose_limit(n: float, k: float) -> Any:
    if math.isinf(k):
        return -INF if -1 < n < INF else NAN
    return k * INF if n == INF else NAN if n == -INF else mp.log(abs(mp.binomial(n, k)))


# Where SciPy gives NaN, the function may have a limit, or a value that SciPy does not reach.
LIMITS: dict[str, Function] = {
    "lbeta": lambda a, b: -INF,
    "beta": lambda a, b: 0,
    "lchoose": lchoose_limit,
    "poch": poch_limit,
    "zeta": lambda s, q: 0 if s > 1 and q > 1 else NAN,
    "betainc_inv": lambda a, b, p: a > b if min(a, b) > 0 and 0 < p < 1 and a != b else NAN,
    "i0": abs,
    "i1": lambda x: x,
    "log_i0": abs,
    "log1pmx": lambda x: -x if x > 0 else NAN,
    "kl_div": lambda x, y: NAN if x == y else INF,
    "boxcox": box_cox_limit,
    "boxcox1p": lambda x, power: box_cox_limit(1 + mp.mpf(x), power),
    "sinc": lambda x: 0,
}


def is_interior(name: str, args: tuple[float, ...]) -> bool:
    is_pole = TABLES[name].is_pole
    return all(0 < abs(x) < INF for x in args) and not (is_pole and is_pole(*map(mp.mpf, args)))


def value(name: str, args: tuple[float, ...]) -> Any:
    # SciPy lets some poles hide a NaN.
    if any(map(math.isnan, args)):
        return NAN
    if edge := TABLES[name].edge:
        return edge(*args)
    # With a shape of 0 or a subnormal one, it does not always check the probability.
    is_inverse = "amma" in name and name.endswith("_inv")
    if is_inverse and (not 0 <= args[1] <= 1 or (args[0] == 0 and 0 < args[1] < 1)):
        return NAN
    function = COMPOSED.get(name) or find(name, sp, np)
    assert function, name
    found = float(function(*map(np.float64, args)))
    # It may overflow or give up at a subnormal argument, and its rounding of π shows at the zeros of sinc.
    is_rough = name in COMPOSED or name == "sinc" or any(abs(x) in SUBNORMALS for x in args)
    gave_up = min(args) > 0 and (name == "poch" or name in FAMILIES["incomplete"])
    is_convention = name in ("entr", "rel_entr", "kl_div") and min(args) < 0
    if is_rough and is_interior(name, args) and (gave_up or not math.isnan(found)) and not is_convention:
        with mp.workdps(700):
            return TABLES[name].function(*map(mp.mpf, args))
    if math.isnan(found):
        return LIMITS[name](*args) if name in LIMITS else NAN
    # The sign of a pole depends on the side, and SciPy's is not symmetric.
    return INF if name == "beta" and found == -INF and INF not in args else found


def line(name: str, numbers: list[float]) -> str:
    return " ".join([name, *(repr(float(x)).removesuffix(".0") for x in numbers)]) + "\n"


def write(family: str) -> None:
    lines = [line(f"grid{count}", marks) for count, marks in GRIDS.items()]
    for name, table in FAMILIES[family].items():
        if table.edge or "." not in name:
            count = table.arity()
            grid = itertools.product(map(float, GRIDS[count]), repeat=count)
            lines.append(line(name, [float(f"{float(value(name, args)):.7g}") for args in grid]))
    (FOLDER / "edges" / f"{family}.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for wanted in sys.argv[1:] or ELEMENTWISE:
        write(wanted)
