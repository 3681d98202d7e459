"""Write the book's table of families, and the plot of each univariate one.

Usage: python tools/families.py        Needs: matplotlib, and cargo.

The facts come from `tests/suite/catalogue.rs`, which fails when the page is out of date.
"""

import json
import math
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

from report.png import save

ROOT = Path(__file__).parent.parent
BOOK = ROOT / "book" / "src"
COLUMNS = 4
COLOURS = ("#0050a0", "#e69f00")
HEADER = (
    "| Family | Constructors | `rsample` | `entropy` | Moments | `mode` | CDF |\n"
    "| --- | --- | --- | --- | --- | --- | --- |\n"
)
PAGE = """# Families

<!-- Written by tools/families.py. -->

Every family has `log_prob`, `prob` and `sample`. *Moments* are `mean`, `variance` and `stddev`. *CDF* is
`cdf`, `log_cdf`, `sf`, `log_sf`, `icdf`, `isf`, `median` and `log_prob_between`.
An empty cell is a compile error.

## On the line

{}
![The density or mass of each family, for two sets of arguments to its first constructor](families.png)

## Classes, vectors and matrices

{}
## Built from others

A wrapper has a method only if its base has it. `Transformed` has a CDF only for a monotone transform.
`Truncated`, `Censored`, `Discretized` and `Folded` need a base with a CDF.

{}"""


def plot(curves: str) -> None:
    by_family = defaultdict(list)
    for line in curves.splitlines():
        family, *curve = line.replace("inf", "Infinity").split("\t")
        by_family[family].append(curve)
    rows = math.ceil(len(by_family) / COLUMNS)
    with plt.rc_context({"font.size": 7.5, "axes.spines.top": False, "axes.spines.right": False}):
        figure, grid = plt.subplots(rows, COLUMNS, figsize=(9, 1.45 * rows), layout="constrained")
        for axes, (family, lines) in zip(grid.flat, by_family.items(), strict=False):
            for (label, *parts), colour in zip(lines, COLOURS, strict=True):
                is_discrete, values, densities = map(json.loads, parts)
                style = {"marker": "o", "markersize": 3, "linestyle": ":"} if is_discrete else {}
                axes.plot(values, densities, color=colour, linewidth=1, label=label, **style)
            axes.set(title=family, ylim=(0, 1.35 * min(3, axes.get_ylim()[1])))
            axes.legend(frameon=False, fontsize=6.5, ncols=2, loc="upper center", handlelength=1, borderpad=0)
        for axes in grid.flat[len(by_family) :]:
            axes.set_axis_off()
        save(figure, BOOK / "families.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["cargo", "test", "--test", "suite", "--", "catalogue::", "--quiet"]
        subprocess.run(command, cwd=ROOT, env=os.environ | {"CATALOGUE": folder}, check=True)
        tables, curves = (Path(folder, name).read_text(encoding="utf-8") for name in ("tables", "curves"))
    sections = (f"{HEADER}{table.strip()}\n" for table in tables.split("\n\n"))
    (BOOK / "families.md").write_text(PAGE.format(*sections), encoding="utf-8")
    plot(curves)


if __name__ == "__main__":
    main()
