"""Write the book's tables and plots of errors, in `book/src/accuracy`.

Usage: python tools/accuracy.py [special|distributions]
Needs: pip install -r tools/requirements.txt, and cargo.

It runs the accuracy tests on the CPU, and SciPy, torch and JAX on the same points.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

from references import FAMILIES
from report.errors import DTYPES, TARGET, Errors, References
from report.libraries import PEERS, VERSIONS
from report.plots import plot

ROOT = Path(__file__).parent.parent
PAGES = ROOT / "book" / "src" / "accuracy"
TITLES = {
    "gamma": "Gamma functions",
    "incomplete": "Incomplete gamma and beta",
    "bessel": "Modified Bessel functions",
    "cylinder": "Bessel functions",
    "airy": "Airy functions",
    "error": "Error functions",
    "integrals": "Integrals",
    "confluent": "Kummer's function",
    "hypergeometric": "Gauss's function",
    "polynomials": "Polynomials and harmonics",
    "complex": "Complex arguments",
    "log_space": "Log space",
    "reductions": "Reductions",
}
OTHERS = ["distributions", "divergences", "kl", "losses", "weights"]
WORK = ("value", "derivatives")
OURS = "burn-prob"
NOTICE = "<!-- Written by tools/accuracy.py. -->"
# By table, dtype, work and library.
Measured = dict[tuple[str, str, str, str], Errors | None]
# The `outside` tables may be NaN, so they have no place beside the peers.
SHOWN = {
    family: {name: table for name, table in tables.items() if not name.endswith(".outside")}
    for family, tables in FAMILIES.items()
}


def measure(folder: Path, families: list[str]) -> Measured:
    measured: Measured = {}
    for name, table in (item for family in families for item in SHOWN[family].items()):
        for dtype in DTYPES:
            points = References.load(name, table, dtype)
            ours = np.fromfile(folder / f"{name}.{dtype.upper()}", dtype="<f8").reshape(points.exact.shape)
            results = {OURS: {part: ours[part] for part in [0, *(i + 1 for i in points.real)]}}
            if any(name in SHOWN[family] for family in TITLES):
                results |= {peer: run(name, points) for peer, run in PEERS.items()}
            for library, found in results.items():
                for work in WORK:
                    parts = {part: x for part, x in found.items() if (part == 0) == (work == "value")}
                    measured[name, dtype, work, library] = points.errors(parts)
    return measured


def number(x: float) -> str:
    return (
        "∞" if np.isinf(x) else f"{x:.1f}" if x < 100 else f"{x:.0e}".replace("e+0", "e").replace("e+", "e")
    )


def cell(errors: Errors | None, ours: Errors | None, scaled: bool = True) -> str:
    if not errors or not ours:
        return "–"
    worst = np.nanmax(errors.scaled if scaled else errors.plain)
    text = f"{number(np.nanquantile(errors.plain, 0.5, axis=1, method='higher').max())} / {number(worst)}"
    text += "†" if len(errors.plain) < len(ours.plain) else ""
    return (
        f"{text} ({100 * errors.misses():.2g}%)".replace("1e+02", "100")
        if scaled and errors.misses()
        else text
    )


def markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def comparison(measured: Measured, family: str, work: str) -> str:
    libraries = [OURS, *(peer for peer in PEERS if work == "value" or peer != "SciPy")]
    rows = [
        [f"`{name}`, `{dtype}`", *(cell(measured[name, dtype, work, library], ours) for library in libraries)]
        for name in SHOWN[family]
        for dtype in DTYPES
        if (ours := measured[name, dtype, work, OURS])
    ]
    return markdown([work.capitalize(), *libraries], rows)


def summary(measured: Measured) -> str:
    """Over each library's own functions and derivatives."""

    def of(library: str, work: str) -> list[str]:
        tables = [(name, dtype) for family in TITLES for name in SHOWN[family] for dtype in DTYPES]
        found = {key: errors for key in tables if (errors := measured[*key, work, library])}
        if not found:
            return ["–", "–"]
        misses = np.concatenate([errors.is_miss() for errors in found.values()])
        return [str(len({name.split(".")[0] for name, _ in found})), f"{100 * misses.mean():.2g}%"]

    header = ["Library", "Functions", "Values that miss", "With a derivative", "Derivatives that miss"]
    return markdown(
        header, [[library, *of(library, WORK[0]), *of(library, WORK[1])] for library in [OURS, *PEERS]]
    )


def special_page(measured: Measured) -> list[str]:
    blocks = [
        f"# Special functions\n\n{NOTICE}",
        f"Beside {VERSIONS}. [Accuracy](../accuracy.md) gives the method.\n"
        f"A result *misses* if its error is above {TARGET} ε × max(1, |ln result|).",
        summary(measured),
        "Each cell below is the median error in ε, then the worst in ε × max(1, |ln result|), then the\n"
        "share that misses, if any does. ∞ is a NaN or a wrong infinity, – something that the library\n"
        "lacks, and † a cell without some of the partials. The plots put\n"
        "larger errors at 10⁶, and dash the target.",
    ]
    for family, title in TITLES.items():
        panels = [
            (
                f"{name}, {work}",
                References.load(name, table, "f32").arguments[-1],
                {library: measured[name, "f32", work, library] for library in [OURS, *PEERS]},
            )
            for name, table in SHOWN[family].items()
            for work in WORK
            if measured[name, "f32", work, OURS]
        ]
        plot(panels, PAGES / f"{family}.png")
        tables = (comparison(measured, family, work) for work in WORK)
        blocks += [
            f"## {title}",
            f"![The error at each point, for each function and library]({family}.png)",
            *tables,
        ]
    return blocks


def other_page(measured: Measured) -> list[str]:
    columns = [(work, dtype) for work in WORK for dtype in DTYPES]
    rows = [
        [
            f"`{name}`",
            *(cell(errors := measured[name, dtype, work, OURS], errors, False) for work, dtype in columns),
        ]
        for name in sorted(name for family in OTHERS for name in SHOWN[family])
    ]
    return [
        f"# Distributions and divergences\n\n{NOTICE}",
        "Each cell is the median and the worst error, in ε. [Accuracy](../accuracy.md) gives the method.",
        markdown(["Method", *(f"{work}, `{dtype}`" for work, dtype in columns)], rows),
    ]


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        command = [
            "cargo",
            "test",
            "--test",
            "suite",
            "--",
            "accuracy::",
            "matches_its_references",
            "omitted_entry",
            "families::sphere::",
            "_table::flex",
            "--quiet",
        ]
        subprocess.run(command, cwd=ROOT, env=os.environ | {"ACCURACY_RESULTS": folder}, check=True)
        pages = {
            "special": (special_page, list(TITLES)),
            "distributions": (other_page, OTHERS),
        }
        for page in sys.argv[1:] or pages:
            write, families = pages[page]
            blocks = write(measure(Path(folder), families))
            (PAGES / f"{page}.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
