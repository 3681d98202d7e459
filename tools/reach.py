"""Draw where the hypergeometric functions give NaN, as `book/src/reach.png`.

Usage: python tools/reach.py        Needs: numpy, matplotlib, and cargo.

Each cell has random parameters, of which the greatest has the size of its row.
"""

import itertools
import subprocess
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle

from benches import build
from report.png import save

PICTURE = Path(__file__).parent.parent / "book" / "src" / "reach.png"
DRAWS, BOX = 16, 50
# The edges of the cells, as powers of 10.
ROWS, COLUMNS = np.linspace(0, 4, 33), np.linspace(-6, 6, 49)
MARKS = [-6, -3, 0, 3]
# The number of parameters, x as a function of the column, its marks, and the columns of the promised box.
FUNCTIONS: dict[str, tuple[int, Any, list[str], list[float]]] = {
    "hyp1f1": (
        2,
        lambda u: np.sign(u) * (10 ** abs(u) - 1),
        ["−10⁶", "−10³", "0", "10³"],
        [-np.log10(BOX + 1), np.log10(BOX + 1)],
    ),
    "hyp2f1": (3, lambda u: 1 - 10**-u, ["−10⁶", "−10³", "0", "0.999"], [-np.log10(BOX + 1), 6]),
}


def share_of_nan(bench: str, name: str, dtype: str, signs: list[int]) -> Any:
    count, x_of, *_ = FUNCTIONS[name]
    random, shape = np.random.default_rng(0), (len(ROWS) - 1, len(COLUMNS) - 1, DRAWS)
    size = 10 ** random.uniform(ROWS[:-1, None, None], ROWS[1:, None, None], shape)
    x = x_of(random.uniform(COLUMNS[:-1, None], COLUMNS[1:, None], shape))
    shares = random.uniform(size=(count, *shape))
    parameters = size * shares / shares.max(0) * random.choice(signs, shares.shape)
    command = [bench, "values", name, "r" * (count + 1), dtype]
    printed = subprocess.check_output(command, input=np.array([*parameters, x], "<f8").tobytes())
    return np.isnan(np.array(printed.split(), float)).reshape(shape).mean(-1)


def main() -> None:
    bench = build("special")
    plt.rcParams.update({"font.size": 8, "axes.titlesize": 8.5})
    figure, grid = plt.subplots(2, 4, figsize=(9.5, 4.6), sharey=True, layout="constrained")
    kinds = {"all positive": [1], "any signs": [-1, 1]}
    for axes, (name, kind, dtype) in zip(
        grid.flat, itertools.product(FUNCTIONS, kinds, ["f32", "f64"]), strict=True
    ):
        *_, marks, (left, right) = FUNCTIONS[name]
        shares = share_of_nan(bench, name, dtype, kinds[kind])
        cells = axes.pcolormesh(COLUMNS, ROWS, shares, cmap="Oranges", vmin=0, vmax=1)
        axes.add_patch(Rectangle((left, 0), right - left, np.log10(BOX), fill=False, edgecolor="#0050a0"))
        axes.set(title=f"{name}, {dtype}, {kind}", xlabel="x")
        axes.set_xticks(MARKS, marks)
        axes.set_yticks(range(5), ["1", "10", "10²", "10³", "10⁴"])
    figure.supylabel("size of the greatest parameter", fontsize=8.5)
    figure.colorbar(cells, ax=grid, label="share of the results that are NaN", shrink=0.7)
    save(figure, PICTURE)


if __name__ == "__main__":
    main()
