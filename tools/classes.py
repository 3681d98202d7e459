"""Time a categorical `log_prob` with its gradient beside torch, and measure its peak memory.

Usage: python tools/classes.py
Needs: Linux, pip install -r tools/requirements.txt, and cargo.

The logits are [2048, 50000]. Memory is in units of their size, and counts them and their gradient. torch runs
`cross_entropy`, which is its leanest form. Each case has a process of its own.
"""

import multiprocessing
import subprocess
import time

from benches import build
from logits import reset_peak, resident

SHAPE, RUNS = (2048, 50_000), 5
DTYPES = {"bf16": "bfloat16", "f32": "float32"}


def in_torch(dtype: str) -> tuple[float, float]:
    import torch

    logits = torch.empty(SHAPE, dtype=getattr(torch, DTYPES[dtype])).normal_(0, 2).requires_grad_()
    labels, times = torch.arange(SHAPE[0]), []
    before = reset_peak()
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        torch.autograd.grad(torch.nn.functional.cross_entropy(logits, labels, reduction="sum"), logits)
        times.append(time.perf_counter() - start)
    return min(times), 1 + (resident("VmHWM:") - before) / logits.nbytes


def main() -> None:
    bench = build("classes")
    print("| Logits | burn-prob | torch | Memory: ours / torch |")
    print("| --- | ---: | ---: | ---: |")
    for dtype in DTYPES:
        seconds, memory = map(float, subprocess.check_output([bench, dtype], text=True).split())
        with multiprocessing.Pool(1) as pool:
            theirs, their_memory = pool.apply(in_torch, (dtype,))
        times = f"{1e3 * seconds:.0f} ms | {1e3 * theirs:.0f} ms"
        print(f"| `{dtype}` | {times} | {memory:.2f} / {their_memory:.2f} |")


if __name__ == "__main__":
    main()
