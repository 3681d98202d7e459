"""Time KL and JS from logits, with gradients, beside torch and jitted JAX, and measure their memory.

Usage: python tools/logits.py [kl|js] [q|both] [far|near]
Needs: Linux, pip install -r tools/requirements.txt, and cargo.

The logits are [512, 50000] `f32`, normal with scale 2. For `near`, q is p plus noise of scale 0.001.
A run is the value, its sum, and the gradient in q or in both. Each library has a process of its own for
each case, and a peer one for each way of writing the formula, of which the fastest counts. Memory is the
peak resident size beyond the inputs and the gradients, in units of one input.
"""

import argparse
import itertools
import multiprocessing
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benches import build

SHAPE, RUNS = (512, 50_000), 5
INPUT_BYTES = 4 * SHAPE[0] * SHAPE[1]
CHOICES = [("kl", "js"), ("q", "both"), ("far", "near")]
Formula = Callable[[Any, Any, Any, Any], Any]
Run = Callable[[], Any]


class Result(NamedTuple):
    seconds: float
    memory: float
    mean: float


def kl_plain(xp: Any, log_softmax: Any, x: Any, y: Any) -> Any:
    ln_p = log_softmax(x, -1)
    return (xp.exp(ln_p) * (ln_p - log_softmax(y, -1))).sum()


def kl_from_totals(xp: Any, _: Any, x: Any, y: Any) -> Any:
    ln_x, ln_y = xp.logsumexp(x, -1), xp.logsumexp(y, -1)
    return (xp.exp(x - ln_x[:, None]) * (x - y)).sum() + (ln_y - ln_x).sum()


def js_plain(xp: Any, log_softmax: Any, x: Any, y: Any) -> Any:
    """With `logaddexp` for the mixture it is safer, and slower."""
    ln_p, ln_q = log_softmax(x, -1), log_softmax(y, -1)
    p, q = xp.exp(ln_p), xp.exp(ln_q)
    ln_m = xp.log(0.5 * (p + q))
    return 0.5 * (p * (ln_p - ln_m) + q * (ln_q - ln_m)).sum()


FORMULAS: dict[str, list[Formula]] = {"kl": [kl_plain, kl_from_totals], "js": [js_plain]}


def in_torch(formula: Formula, logits: list[np.ndarray], tracked: tuple[int, ...]) -> Run:
    import torch

    x = [torch.from_numpy(array).requires_grad_(i in tracked) for i, array in enumerate(logits)]

    def run() -> Any:
        value = formula(torch, torch.log_softmax, x[0], x[1])
        torch.autograd.grad(value, [x[i] for i in tracked])
        return value.detach()

    return run


def in_jax(formula: Formula, logits: list[np.ndarray], tracked: tuple[int, ...]) -> Run:
    import jax

    xp = argparse.Namespace(exp=jax.numpy.exp, log=jax.numpy.log, logsumexp=jax.nn.logsumexp)
    x = jax.block_until_ready([jax.numpy.asarray(array) for array in logits])
    both = jax.value_and_grad(lambda p, q: formula(xp, jax.nn.log_softmax, p, q), tracked)
    compiled = jax.jit(both).lower(*x).compile()
    return lambda: jax.block_until_ready(compiled(*x))[0]


def resident(field: str) -> int:
    """In bytes."""
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def reset_peak() -> int:
    """Sets the peak to what is resident now, and returns that."""
    Path("/proc/self/clear_refs").write_text("5")
    return resident("VmRSS:")


def measure(library: Callable[..., Run], formula: Formula, gradients: str, rows: str) -> Result:
    p, noise = np.random.default_rng(0).standard_normal((2, *SHAPE), dtype=np.float32)
    logits = [2 * p, 2 * p + 1e-3 * noise if rows == "near" else 2 * noise]
    tracked = (0, 1) if gradients == "both" else (1,)
    run = library(formula, logits, tracked)
    before, times = reset_peak(), []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        value = run()
        times.append(time.perf_counter() - start)
    return Result(
        min(times), (resident("VmHWM:") - before) / INPUT_BYTES - len(tracked), float(value) / SHAPE[0]
    )


def peer(library: Callable[..., Run], divergence: str, gradients: str, rows: str) -> Result:
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        return min(pool.apply(measure, (library, f, gradients, rows)) for f in FORMULAS[divergence])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD", help="keeps the cases that have all of these")
    parser.add_argument("--bench", help="benches/logits.rs, if it is already built")
    options = parser.parse_args()
    cases = [case for case in itertools.product(*CHOICES) if set(options.words) <= set(case)]
    if not cases:
        parser.error(f"no case has all of {options.words}; choose at most one from each of {CHOICES}")
    bench = options.bench or build("logits")
    print("| Divergence | Gradients | Rows | burn-prob | torch | JAX | Ratio | Memory | Mean value |")
    print("| --- | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for case in cases:
        output = subprocess.check_output([bench, *case], text=True)
        results = [Result(*map(float, output.split()[3:])), peer(in_torch, *case), peer(in_jax, *case)]
        cells = [
            *case,
            *(f"{1e3 * result.seconds:.0f} ms" for result in results),
            f"{min(result.seconds for result in results[1:]) / results[0].seconds:.1f}×",
            " / ".join(f"{result.memory:.2f}" for result in results),
            " / ".join(f"{result.mean:.3g}" for result in results),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
