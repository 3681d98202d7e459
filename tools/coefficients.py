"""Write the coefficient tables of `src/program` and `src/special`.

Usage: python tools/coefficients.py [FAMILY ...]        Needs: mpmath, and rustfmt on the path.
"""

import importlib
import subprocess
import sys
from pathlib import Path

import mpmath as mp

SOURCE = Path(__file__).parent.parent / "src"
FAMILIES = ["elementary", "gamma", "incomplete", "bessel", "debye", "error", "logarithms"]
FAMILIES += ["complex", "integrals", "trigonometry", "von_mises"]
FAMILIES += ["cylinder", "airy", "log_space", "sequences"]
HEADER = "//! Written by `tools/coefficients.py`.\n\nuse crate::program::Table;\n"


def write(family: str) -> None:
    file = "program/coefficients.rs" if family == "elementary" else f"special/coefficients/{family}.rs"
    items = importlib.import_module(f"fits.{family}").items
    with mp.workdps(120):
        (SOURCE / file).write_text("\n".join([HEADER, *items()]), encoding="utf-8")
    subprocess.run(["rustfmt", "--edition", "2024", SOURCE / file], check=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or FAMILIES:
        write(name)
