"""Time burn-prob beside SciPy, torch and JAX on the CPU, in nanoseconds per element.

Usage: python tools/peers.py [--elements N] [--dtype f32|f64] [OP ...]
Needs: pip install -r tools/requirements.txt, and cargo.

Every argument is a dense tensor. `value` is the forward pass; `grad` is the forward pass, a sum and
the backward pass to every argument. JAX is compiled with jit first. A peer that lacks an operation
or one of its derivatives is left out of that row. The ratio is the fastest peer's time over ours.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.scipy.special as js
import jax.scipy.stats as jd
import numpy as np
import scipy.special as ss
import torch
import torch.distributions as td

jax.config.update("jax_enable_x64", True)
td.Distribution.set_default_validate_args(False)

Function = Callable[..., Any]
POSITIVE, UNIT = (0.1, 20.0), (0.01, 0.99)
KEY = jax.random.key(0)
MODES, PEERS = ("value", "grad"), ("scipy", "torch", "jax")


@dataclass(frozen=True)
class Op:
    """Each argument is drawn uniformly from its range, as in `benches/peers.rs`."""

    ranges: list[tuple[float, float]]
    scipy: Function | None
    torch: Function
    jax: Function


def jax_kl_gamma(a: Any, b: Any, c: Any, d: Any) -> Any:
    shape_terms = (a - c) * js.digamma(a) - js.gammaln(a) + js.gammaln(c)
    return shape_terms + c * jax.numpy.log(b / d) + a * (d - b) / b


OPS = {
    "lgamma": Op([POSITIVE], ss.gammaln, torch.lgamma, js.gammaln),
    "digamma": Op([POSITIVE], ss.digamma, torch.digamma, js.digamma),
    "igamma": Op([POSITIVE] * 2, ss.gammainc, torch.igamma, js.gammainc),
    "Gamma.log_prob": Op(
        [POSITIVE] * 3,
        None,
        lambda a, r, x: td.Gamma(a, r).log_prob(x),
        lambda a, r, x: jd.gamma.logpdf(x, a, scale=1 / r),
    ),
    "Gamma.sample": Op(
        [POSITIVE] * 2,
        None,
        lambda a, r: td.Gamma(a, r).rsample(),
        lambda a, r: jax.random.gamma(KEY, a, dtype=a.dtype) / r,
    ),
    "rel_entr": Op([UNIT] * 2, ss.rel_entr, lambda x, y: torch.xlogy(x, x / y), js.rel_entr),
    "Normal.log_prob": Op(
        [POSITIVE] * 3,
        None,
        lambda m, s, x: td.Normal(m, s).log_prob(x),
        lambda m, s, x: jd.norm.logpdf(x, m, s),
    ),
    "Normal.sample": Op(
        [POSITIVE] * 2,
        None,
        lambda m, s: td.Normal(m, s).rsample(),
        lambda m, s: m + s * jax.random.normal(KEY, m.shape, m.dtype),
    ),
    "kl.Gamma": Op(
        [POSITIVE] * 4,
        None,
        lambda a, b, c, d: td.kl_divergence(td.Gamma(a, b), td.Gamma(c, d)),
        jax_kl_gamma,
    ),
}


def best(work: Callable[[], object]) -> float:
    """Seconds for the fastest of up to 20 runs, stopping early after half a second."""
    work()
    times: list[float] = []
    while len(times) < 2 or (len(times) < 20 and sum(times) < 0.5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def runs(op: Op, args: list[np.ndarray]) -> Iterator[tuple[str, str, Callable[[], object]]]:
    if f := op.scipy:
        yield "value", "scipy", lambda: f(*args)
    plain = [torch.from_numpy(a) for a in args]
    tracked = [t.clone().requires_grad_() for t in plain]
    yield "value", "torch", lambda: op.torch(*plain)
    yield "grad", "torch", lambda: torch.autograd.grad(op.torch(*tracked).sum(), tracked)
    arrays = [jax.numpy.asarray(a) for a in args]
    value = jax.jit(op.jax)
    grad = jax.jit(jax.value_and_grad(lambda xs: op.jax(*xs).sum()))
    yield "value", "jax", lambda: jax.block_until_ready(value(*arrays))
    yield "grad", "jax", lambda: jax.block_until_ready(grad(arrays))


def time_peers(op: Op, elements: int, dtype: str) -> dict[str, dict[str, float]]:
    random = np.random.default_rng(0)
    args = [random.uniform(low, high, elements).astype(f"float{dtype[1:]}") for low, high in op.ranges]
    result: dict[str, dict[str, float]] = {mode: {} for mode in MODES}
    for mode, peer, work in runs(op, args):
        try:
            result[mode][peer] = best(work) * 1e9 / elements
        except NotImplementedError:  # how torch refuses a derivative
            if mode == "value":
                raise
    return result


def build() -> str:
    """The path of the compiled `benches/peers.rs`."""
    command = ["cargo", "bench", "--bench", "peers", "--no-run", "--message-format=json-render-diagnostics"]
    messages = subprocess.check_output(command, cwd=Path(__file__).parent.parent, text=True).splitlines()
    return next(str(path) for line in messages if (path := json.loads(line).get("executable")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ops", nargs="*", metavar="OP", help=f"any of {', '.join(OPS)}")
    parser.add_argument("--elements", type=int, default=1 << 20)
    parser.add_argument("--dtype", choices=["f32", "f64"], default="f32")
    options = parser.parse_args()
    if unknown := [name for name in options.ops if name not in OPS]:
        parser.error(f"unknown operation {unknown[0]}; choose from {', '.join(OPS)}")
    if options.elements < 1:
        parser.error("--elements must be at least 1")
    bench = build()
    print("| Operation | Work | burn-prob | SciPy | torch | JAX | Ratio |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name in options.ops or OPS:
        ours = subprocess.check_output(
            [bench, name, str(options.elements), options.dtype], text=True
        ).split()[1:]
        peers = time_peers(OPS[name], options.elements, options.dtype)
        for mode, own in zip(MODES, map(float, ours), strict=True):
            cells = " | ".join(f"{peers[mode][peer]:.2f}" if peer in peers[mode] else "" for peer in PEERS)
            print(
                f"| `{name}` | {mode} | {own:.2f} | {cells} | {min(peers[mode].values()) / own:.1f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
