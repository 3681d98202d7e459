"""Print the book's table of errors, from a run of the accuracy tests.

Usage: python tools/accuracy.py [CARGO ARGUMENT ...]        For example: --features wgpu
"""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path

COLUMNS = [(dtype, result) for result in ("value", "gradient") for dtype in ("F32", "F64")]


def main() -> None:
    command = ["cargo", "test", "--test", "suite", *sys.argv[1:], "--", "accuracy::", "--show-output"]
    lines = subprocess.check_output(command, cwd=Path(__file__).parent.parent, text=True).splitlines()
    errors: dict[str, dict[tuple[str, str], list[tuple[float, float]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for line in lines:
        if line.startswith("accuracy\t"):
            _, name, dtype, part, median, worst = line.split("\t")
            errors[name][dtype, "value" if part == "0" else "gradient"].append((float(median), float(worst)))
    print("| Function |", " | ".join(f"{result}, `{dtype.lower()}`" for dtype, result in COLUMNS), "|")
    print("| --- |" + " ---: |" * len(COLUMNS))
    for name, found in sorted(errors.items()):
        cells = ("{:.2f} / {:.1f}".format(*map(max, zip(*found[column], strict=True))) for column in COLUMNS)
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
