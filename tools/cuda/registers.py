"""Assemble folders of PTX for an H100, and report registers and spills. Fails if ptxas refuses any.

Usage: python tools/cuda/registers.py PTXAS FOLDER...
"""

import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

# The other kernels in a folder are Burn's, which the tests launch to arrange their inputs.
OURS = re.compile(r"\.entry (formula|eliminate|complete|substitute|multiply|add_parts|nearest|widen|count)")
WORST_SHOWN = 3


@dataclass(frozen=True)
class Usage:
    file: Path
    registers: int
    spilled_bytes: int


def assemble(ptxas: str, file: Path) -> Usage:
    command = [ptxas, "-v", "-arch=sm_90a", str(file), "-o", os.devnull]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    registers, spills = (
        [int(number) for number in re.findall(pattern, result.stderr)]
        for pattern in (r"Used (\d+) registers", r"(\d+) bytes spill stores")
    )
    return Usage(file, max(registers), sum(spills))


def main() -> None:
    ptxas, *folders = sys.argv[1:]
    print("| Compiler | Kernels | Registers: median | 99th percentile | most | Kernels that spill |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    worst: list[Usage] = []
    for folder in map(Path, folders):
        files = [file for file in sorted(folder.glob("*.ptx")) if OURS.search(file.read_text())]
        if not files:
            sys.exit(f"{folder} has none of the crate's kernels")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            usages = sorted(pool.map(partial(assemble, ptxas), files), key=lambda it: it.registers)
        counts = [usage.registers for usage in usages]
        spilling = [usage for usage in usages if usage.spilled_bytes]
        high = counts[len(counts) * 99 // 100]
        cells = [folder.name, len(counts), statistics.median_low(counts), high, counts[-1], len(spilling)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        worst += dict.fromkeys(usages[-WORST_SHOWN:] + spilling)
    for usage in worst:
        print(f"{usage.file}: {usage.registers} registers, {usage.spilled_bytes} bytes spilled")


if __name__ == "__main__":
    main()
