"""Time the work of a training run on an NVIDIA GPU, beside torch, Liger Kernel and NumPyro.

Usage: python tools/gpu.py [--bench PROGRAM] [--bandwidth GB/S] [GROUP ...]
Needs: torch with CUDA, and cargo unless --bench is given. NumPyro and Liger Kernel are optional.

The work is that of `benches/gpu.rs`, under the same names. `grad` includes a sum and the backward pass.
The ratio is the fastest peer's time over ours.
"""

import argparse
import math
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
import torch.distributions as td
from torch import Tensor, nn

from benches import build

PEERS = ("torch", "torch compiled", "Liger", "NumPyro")
# The name of each workload, and the milliseconds of each peer.
Times = Iterator[tuple[str, dict[str, float]]]


def milliseconds(
    work: Callable[[], Any], calls: int, wait: Callable[[Any], Any] = lambda _: torch.cuda.synchronize()
) -> float:
    def run() -> float:
        start = time.perf_counter()
        wait([work() for _ in range(calls)])
        return (time.perf_counter() - start) * 1e3 / calls

    return min(run() for _ in range(7))


def in_torch(calls: int, f: Callable[..., Tensor], *args: Tensor, compiles: bool = True) -> dict[str, float]:
    tracked = [arg for arg in args if arg.requires_grad]

    def work(g: Callable[..., Tensor]) -> object:
        return torch.autograd.grad(g(*args).sum(), tracked) if tracked else g(*args)

    torch.compiler.reset()
    forms = {"torch": f} | ({"torch compiled": torch.compile(f)} if compiles else {})
    return {peer: milliseconds(partial(work, g), calls) for peer, g in forms.items()}


def uniform(shape: tuple[int, ...], low: float, high: float) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def logits(label: str, dtype: torch.dtype) -> Times:
    p, q = (uniform((4096, 128_256), -5, 5).to(dtype) for _ in range(2))
    labels, own = torch.randint(128_000, (4096,)), q.clone().requires_grad_()

    def logs(x: Tensor) -> Tensor:
        return x.float().log_softmax(1)

    def log_prob(x: Tensor, y: Tensor) -> Tensor:
        return nn.functional.cross_entropy(x.float(), y, reduction="none")

    def entropy(x: Tensor) -> Tensor:
        a = logs(x)
        return -(a.exp() * a).sum(1)

    def kl(p: Tensor, q: Tensor) -> Tensor:
        a = logs(p)
        return (a.exp() * (a - logs(q))).sum(1)

    def js(p: Tensor, q: Tensor) -> Tensor:
        a, b = logs(p), logs(q)
        middle = torch.logaddexp(a, b) - math.log(2)
        return 0.5 * (a.exp() * (a - middle) + b.exp() * (b - middle)).sum(1)

    def sample(x: Tensor) -> Tensor:
        return td.Categorical(logits=x).sample()

    def top_p(x: Tensor) -> Tensor:
        ordered, places = x.sort(1)
        dropped = ordered.float().softmax(1).cumsum(1) <= 0.1
        return x.masked_fill(dropped.scatter(1, places, dropped), -math.inf)

    yield f"{label} logsumexp", in_torch(5, lambda x: x.logsumexp(1), p)
    yield f"{label} log_softmax", in_torch(5, lambda x: x.log_softmax(1), p)
    yield f"{label} log_prob", in_torch(5, log_prob, p, labels)
    yield f"{label} log_prob, grad", in_torch(5, log_prob, own, labels)
    yield f"{label} entropy, grad", in_torch(5, entropy, own)
    yield f"{label} KL, grad", in_torch(5, kl, p, own)
    yield f"{label} JS, grad", in_torch(5, js, p, own)
    yield f"{label} sample, 256 rows", in_torch(5, sample, p[:256], compiles=False)
    yield f"{label} top-p, 256 rows", in_torch(5, top_p, p[:256], compiles=False)


def rows() -> Times:
    for classes in [10, 100, 1000, 4096, 50_257, 1 << 26]:
        x = uniform(((1 << 28) // classes, classes), -5, 5)
        yield f"logsumexp, {classes} classes", in_torch(5, lambda x: x.logsumexp(1), x)


def head() -> Times:
    def plain(hidden: Tensor, weight: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy((hidden @ weight.T).float(), targets)

    def liger(hidden: Tensor, weight: Tensor, targets: Tensor) -> Any:
        from liger_kernel.ops.fused_linear_cross_entropy import LigerFusedLinearCrossEntropyFunction

        return LigerFusedLinearCrossEntropyFunction.apply(hidden, weight, targets)[0]

    # Burn's `matmul` takes TF32 where it can.
    torch.set_float32_matmul_precision("high")
    for label, dtype in [("f32", torch.float32), ("bf16", torch.bfloat16)]:
        hidden, weight = uniform((4096, 512), -1, 1), uniform((128_000, 512), -0.1, 0.1)
        args = (
            hidden.to(dtype).requires_grad_(),
            weight.to(dtype).requires_grad_(),
            torch.randint(128_000, (4096,)),
        )
        name = f"{label} cross-entropy from hidden states"
        if find_spec("liger_kernel"):
            yield f"{name}, grad", {"Liger": in_torch(2, liger, *args, compiles=False)["torch"]}
        yield f"{name}, whole logits, grad", in_torch(2, plain, *args)
    torch.set_float32_matmul_precision("highest")


def broadcast() -> Times:
    x, small = uniform((4096, 4096), 0.1, 20), uniform((64,), 0.1, 20)
    a, b = (uniform((1, 1), 2, 3).requires_grad_() for _ in range(2))
    loc, scale = (uniform((1, 4096), 2, 3).requires_grad_() for _ in range(2))
    few, labels = uniform((1 << 20, 10), -5, 5).requires_grad_(), torch.randint(10, (1 << 20,))

    def gamma(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
        return td.Gamma(a, b).log_prob(x)

    def normal(loc: Tensor, scale: Tensor, x: Tensor) -> Tensor:
        return td.Normal(loc, scale).log_prob(x)

    def both(logits: Tensor, labels: Tensor) -> Tensor:
        p = td.Categorical(logits=logits)
        return p.log_prob(labels) + p.entropy()

    yield "gamma, scalar parameters, grad", in_torch(20, gamma, a, b, x)
    yield "normal, row parameters, grad", in_torch(20, normal, loc, scale, x)
    yield "10 classes, log_prob and entropy, grad", in_torch(20, both, few, labels)
    yield "64 elements, log_prob", in_torch(100, lambda x: gamma(x, x, x), small)
    yield "64 elements, log_prob, grad", in_torch(100, lambda x: gamma(x, x, x), small.requires_grad_())


def covariance(batch: int, size: int) -> Tensor:
    root = uniform((batch, size, size), -1, 1)
    return root @ root.mT + torch.eye(size) * size


def matrices() -> Times:
    for batch, size in [(4096, 32), (1, 2048)]:
        matrix = covariance(batch, size)
        yield f"cholesky, {batch} of {size}", in_torch(5, torch.linalg.cholesky, matrix, compiles=False)

    def normal(loc: Tensor, matrix: Tensor, x: Tensor) -> Tensor:
        return td.MultivariateNormal(loc, matrix).log_prob(x)

    matrix, loc = covariance(1, 256)[0].requires_grad_(), uniform((256,), -1, 1).requires_grad_()
    x = uniform((16_384, 256), -1, 1)
    yield "normal, 16384 x 256, log_prob, grad", in_torch(5, normal, loc, matrix, x, compiles=False)


def vae() -> Times:
    layers = nn.ModuleList(nn.Linear(*size) for size in [(784, 400), (400, 40), (20, 400), (400, 784)])
    images, adam = torch.rand(128, 784).round(), torch.optim.Adam(layers.parameters())
    prior = td.Normal(torch.zeros(()), torch.ones(()))

    def step() -> None:
        code = layers[1](layers[0](images).relu())
        q = td.Normal(code[:, :20], nn.functional.softplus(code[:, 20:]))
        fit = td.Bernoulli(logits=layers[3](layers[2](q.rsample()).relu())).log_prob(images).sum()
        adam.zero_grad()
        (td.kl_divergence(q, prior).sum() - fit).backward()
        adam.step()

    yield "VAE step", {"torch": milliseconds(step, 50)}


def inference() -> Times:
    if not find_spec("numpyro"):
        return

    import jax
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as nd
    from numpyro.infer import SVI, Trace_ELBO, autoguide

    failures = jnp.array([5.0, 1, 5, 14, 3, 19, 1, 1, 4, 22])
    hours = jnp.array([94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])
    x = jax.random.uniform(jax.random.key(0), (50, 500_000), minval=-1)
    y = jax.random.uniform(jax.random.key(1), (500_000,)).round()

    def pumps() -> None:
        alpha = numpyro.sample("alpha", nd.Exponential(1.0))
        beta = numpyro.sample("beta", nd.Gamma(0.1, 1.0))
        theta = numpyro.sample("theta", nd.Gamma(alpha, beta).expand([10]).to_event(1))
        numpyro.sample("y", nd.Poisson(theta * hours).to_event(1), obs=failures)

    def logistic(x: Any, y: Any) -> None:
        weights = numpyro.sample("weights", nd.Normal().expand([50]).to_event(1))
        numpyro.sample("y", nd.Bernoulli(logits=weights @ x).to_event(1), obs=y)

    def step(model: Callable[..., None], *data: Any) -> dict[str, float]:
        svi = SVI(model, autoguide.AutoNormal(model), numpyro.optim.Adam(0.01), Trace_ELBO(16))
        steps = jax.jit(lambda s, d: jax.lax.scan(lambda s, _: svi.update(s, *d), s, length=200))
        work = partial(steps, svi.init(jax.random.key(0), *data), data)
        return {"NumPyro": milliseconds(work, 1, jax.block_until_ready) / 200}

    yield "VI step, pumps", step(pumps)
    yield "VI step, logistic 500000 x 50", step(logistic, x, y)


GROUPS: dict[str, Callable[[], Times]] = {
    "f32": partial(logits, "f32", torch.float32),
    "bf16": partial(logits, "bf16", torch.bfloat16),
    "rows": rows,
    "head": head,
    "broadcast": broadcast,
    "matrices": matrices,
    "vae": vae,
    "inference": inference,
    "ksg": lambda: iter([]),
}


def table(bench: str, groups: list[str], bandwidth: float) -> Iterator[str]:
    """Lines of Markdown."""
    yield f"| Workload | burn-prob | {' | '.join(PEERS)} | Ratio | Bandwidth |"
    yield "| --- |" + " ---: |" * (len(PEERS) + 3)
    for group in groups:
        printed = subprocess.check_output(
            [bench, group], text=True, env={**os.environ, "BURN_DEVICE": "cuda"}
        )
        theirs = dict(GROUPS[group]())
        torch.cuda.empty_cache()
        for name, ours, _, moved in (line.split("\t") for line in printed.splitlines()):
            own, peers = float(ours), theirs.get(name, {})
            cells = [f"{own:.3f}", *(f"{peers[peer]:.3f}" if peer in peers else "" for peer in PEERS)]
            cells.append(f"{min(peers.values()) / own:.2f}×" if peers else "")
            cells.append(f"{int(moved) / own / 1e6 / bandwidth:.0%}" if int(moved) else "")
            yield f"| {name.replace(' x ', ' × ')} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--bench", help="the compiled benches/gpu.rs, if it is already built")
    parser.add_argument("--bandwidth", type=float, default=3350, help="of the device's memory, in GB/s")
    options = parser.parse_args()
    if unknown := [name for name in options.groups if name not in GROUPS]:
        parser.error(f"unknown group {unknown[0]}; choose from {', '.join(GROUPS)}")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    td.Distribution.set_default_validate_args(False)
    torch.set_default_device("cuda")
    bench = options.bench or build("gpu", "cuda")
    for line in table(bench, options.groups or list(GROUPS), options.bandwidth):
        print(line, flush=True)


if __name__ == "__main__":
    main()
