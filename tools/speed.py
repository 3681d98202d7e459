"""Measure the CPU's speed beside the peers, and write the book's tables and chart.

Usage: python tools/speed.py
Needs: pip install -r tools/requirements.txt, and cargo. It takes about ten minutes, on an idle machine.
"""

import os
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt

import peers
import rows
import workloads
from benches import build
from peers import MODES, Row, Setting
from report.png import save

BOOK = Path(__file__).parent.parent / "book" / "src" / "speed"
# A shared machine has slow spells, so each side keeps its best of this many passes through the table.
PASSES = 2
COLOURS = {"value": "#0050a0", "grad": "#e69f00"}


def fastest(copies: tuple[Row, ...]) -> Row:
    times = {peer: min(row.peers[peer] for row in copies) for peer in copies[0].peers}
    return replace(copies[0], ours=min(row.ours for row in copies), peers=times)


def measure(setting: Setting) -> list[Row]:
    passes = [[row for name in rows.RANGES for row in peers.measure(name, setting)] for _ in range(PASSES)]
    return [fastest(copies) for copies in zip(*passes, strict=True)]


def ratios(measured: list[Row], mode: str) -> dict[str, float]:
    return {row.name: ratio for row in measured if row.mode == mode and (ratio := row.ratio())}


def summary(tables: dict[str, list[Row]]) -> Iterator[str]:
    yield "| Elements | Work | Geometric mean | Lowest | Highest |"
    yield "| --- | --- | ---: | --- | --- |"
    for title, measured in tables.items():
        for mode in MODES:
            found = ratios(measured, mode)
            lowest, *_, highest = (
                f"{found[name]:.1f}×, `{name}`" for name in sorted(found, key=found.__getitem__)
            )
            mean = statistics.geometric_mean(found.values())
            yield f"| {title} | {mode} | {mean:.1f}× | {lowest} | {highest} |"


def chart(tables: dict[str, list[Row]]) -> None:
    names = list(rows.RANGES)
    figure, panels = plt.subplots(
        1, len(tables), sharey=True, sharex=True, figsize=(10, 4.6), layout="constrained"
    )
    for axes, (title, measured) in zip(panels, tables.items(), strict=True):
        for mode, shift in zip(MODES, (-0.2, 0.2), strict=True):
            found = ratios(measured, mode)
            places, lengths = [names.index(name) + shift for name in found], [x - 1 for x in found.values()]
            axes.barh(places, lengths, 0.38, left=1, color=COLOURS[mode], label=mode)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(title=title.replace("`", ""), xscale="log", xlim=(0.5, 200), axisbelow=True)
        axes.set_xticks([1, 3, 10, 30, 100], ["1×", "3×", "10×", "30×", "100×"])
        axes.grid(axis="x", color="#dddddd")
    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    panels[-1].legend(loc="lower right")
    figure.supxlabel("Time of the fastest of SciPy, torch and JAX, over ours")
    save(figure, BOOK / "ratios.png", dpi=90)


def run_alone(setting: Setting, name: str, threads: int) -> tuple[float, float, float]:
    """Our nanoseconds for each mode, and the peak memory in MB."""
    command = [setting.bench, name, str(setting.elements)]
    variables = {**os.environ, "BURN_DEVICE": "flex", "RAYON_NUM_THREADS": str(threads)}
    runs = [subprocess.check_output(command, text=True, env=variables).split() for _ in range(2 * PASSES)]
    value, grad, memory = (min(float(run[column]) for run in runs) for column in (1, 2, 4))
    return value * setting.elements, grad * setting.elements, memory


def scaling(setting: Setting) -> Iterator[str]:
    yield "| Operation | Change | Time of value | Time of grad | Peak memory |"
    yield "| --- | --- | ---: | ---: | ---: |"
    larger = replace(setting, elements=10 * setting.elements)
    changes = [("igamma", "one core in place of two", setting, 1)]
    changes += [
        (name, "ten times the elements", larger, 2) for name in ("igamma", "lgamma", "Normal.log_prob")
    ]
    for name, change, changed, threads in changes:
        pairs = zip(run_alone(changed, name, threads), run_alone(setting, name, 2), strict=True)
        yield f"| `{name}` | {change} | {' | '.join(f'{new / old:.1f}×' for new, old in pairs)} |"


def main() -> None:
    large, workloads_bench = Setting(build("peers")), build("workloads")
    settings = {
        "2²⁰ `f32`": large,
        "2²⁰ `f64`": replace(large, dtype="f64"),
        "64 `f32`": replace(large, elements=64),
    }
    tables = {title: measure(setting) for title, setting in settings.items()}
    sections = {
        "summary": summary(tables),
        "workloads": workloads.table(workloads_bench),
        "scaling": scaling(large),
    }
    for name, title in zip(("single", "double", "small"), tables, strict=True):
        sections[name] = peers.table(iter(tables[title]), settings[title])
    BOOK.mkdir(exist_ok=True)
    text = "".join(
        f"<!-- ANCHOR: {name} -->\n" + "\n".join(lines) + f"\n<!-- ANCHOR_END: {name} -->\n\n"
        for name, lines in sections.items()
    )
    (BOOK / "tables.md").write_text("<!-- Written by tools/speed.py. -->\n\n" + text.rstrip() + "\n")
    chart(tables)


if __name__ == "__main__":
    main()
