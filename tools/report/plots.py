"""The error plot of one family."""

import math
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.lines import Line2D

from .errors import TARGET, Errors
from .png import save

# From the bottom layer up. These colours stay apart for colour-blind readers (Okabe and Ito).
COLOURS = {"SciPy": "#009e73", "JAX": "#cc79a7", "torch": "#e69f00", "burn-prob": "#0050a0"}
LOWEST, HIGHEST = 1e-2, 1e6
COLUMNS = 4
Panel = tuple[str, Any, dict[str, Errors | None]]


def draw_panel(axes: Any, title: str, argument: Any, errors: dict[str, Errors | None]) -> None:
    """The points are spaced by rank, since the arguments span hundreds of orders of magnitude."""
    order = np.argsort(argument)
    for library, colour in COLOURS.items():
        if found := errors.get(library):
            worst = np.clip(found.scaled.max(axis=0)[order], LOWEST, HIGHEST)
            axes.plot(worst, ".", markersize=2, color=colour, markeredgewidth=0)
    marks = [len(order) * k // 8 for k in (1, 4, 7)]
    axes.set_xticks(marks, [f"{argument[order[mark]]:.2g}" for mark in marks])
    axes.axhline(TARGET, color="#555555", linewidth=0.7, linestyle="--")
    axes.set(yscale="log", ylim=(LOWEST / 2, HIGHEST * 2), yticks=[1e-2, 1, 1e2, 1e4, 1e6], title=title)


def plot(panels: list[Panel], path: Path) -> None:
    rows = math.ceil(len(panels) / COLUMNS)
    with plt.rc_context(
        {"font.size": 8, "axes.titlesize": 8.5, "axes.spines.top": False, "axes.spines.right": False}
    ):
        figure, grid = plt.subplots(
            rows, COLUMNS, figsize=(9, 0.6 + 1.4 * rows), sharey=True, layout="constrained"
        )
        for axes, panel in zip(grid.flat, panels, strict=False):
            draw_panel(axes, *panel)
        for axes in grid.flat[len(panels) :]:
            axes.set_axis_off()
        keys = [Line2D([], [], marker="o", linestyle="", color=c, label=name) for name, c in COLOURS.items()]
        figure.legend(handles=keys[::-1], loc="outside upper center", ncols=len(keys), frameon=False)
        figure.supylabel("error in f32, in\nε × max(1, |ln result|)", fontsize=8.5, multialignment="center")
        figure.supxlabel("last argument, spaced by rank", fontsize=8.5)
        save(figure, path)
        plt.close(figure)
