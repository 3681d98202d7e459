"""Time the special functions of physics and signal processing, beside SciPy, torch and JAX.

Usage: python tools/special_speed.py [FUNCTION ...]
Needs: pip install -r tools/requirements.txt, and cargo.

Every argument is a dense `f32` tensor, and both sides get the same ones. `grad` is the value, its sum and the
gradient in every real argument; a peer that lacks one of those is left out. JAX is compiled with jit first.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch

from benches import build
from exact import Function
from peers import MODES
from report.names import TORCH_POLYNOMIALS, in_jax, in_scipy, in_torch
from rows import POSITIVE, REAL
from timing import best

PAGE = Path(__file__).parent.parent / "book" / "src" / "speed" / "special.md"
ELEMENTS = 1 << 18
PEERS = ("SciPy", "torch", "JAX")
# These take a step or two, so every library waits on memory. They are left out of the means.
TRIVIAL = ("exp2", "log1p")

# An argument is uniform between the ends of a pair, or over the whole numbers of a range.
Range = tuple[float, float] | range
ORDER, DEGREE = (0.0, 10.0), range(11)
CASES: dict[str, list[Range]] = {
    **{name: [ORDER, POSITIVE] for name in ("ive", "kve", "log_iv", "log_kv", "iv_ratio", "kv_ratio")},
    **{name: [POSITIVE] for name in ("j0", "j1", "y0", "y1")},
    **{name: [DEGREE, POSITIVE] for name in ("jv", "spherical_jn")},
    "spherical_jn(0)": [POSITIVE],
    **{name: [(-10.0, 5.0)] for name in ("airy_ai", "airy_bi")},
    "expi": [(-10.0, 20.0)],
    "exp1": [POSITIVE],
    "expn": [range(1, 11), POSITIVE],
    "sici": [POSITIVE],
    "fresnel": [REAL],
    "spence": [(0.0, 5.0)],
    "lambertw": [(-0.36, 20.0)],
    "wofz": [REAL, (0.01, 5.0)],
    "loggamma": [POSITIVE, (-10.0, 10.0)],
    "hyp1f1": [(0.1, 10.0), (0.1, 10.0), (-10.0, 10.0)],
    "hyp2f1": [(0.1, 5.0), (0.1, 5.0), (0.1, 5.0), (-2.0, 0.9)],
    **{name: [DEGREE, (0.0 if "_sh_" in name else -1.0, 1.0)] for name in TORCH_POLYNOMIALS},
    **{name: [DEGREE, REAL] for name in ("eval_hermite", "eval_hermitenorm")},
    "eval_laguerre": [DEGREE, POSITIVE],
    "sph_harm_y": [range(4, 9), range(-4, 5), (0.0, 3.14), (0.0, 6.28)],
    "factorial": [POSITIVE],
    "comb": [(10.0, 30.0), ORDER],
    "exp2": [REAL],
    "log1p": [POSITIVE],
}


@dataclass(frozen=True)
class Case:
    name: str
    arguments: list[Any]
    tracked: tuple[int, ...]

    @staticmethod
    def draw(name: str) -> "Case":
        random, ranges = np.random.default_rng(0), CASES[name]
        columns = (
            random.choice(r, ELEMENTS) if isinstance(r, range) else random.uniform(*r, ELEMENTS)
            for r in ranges
        )
        tracked = tuple(i for i, r in enumerate(ranges) if not isinstance(r, range))
        return Case(name, [column.astype("float32") for column in columns], tracked)


def total(results: Any) -> Any:
    return results[0].sum() + results[1].sum() if isinstance(results, tuple) else results.sum()


def scipy_work(case: Case) -> list[Callable[[], object]]:
    from scipy.special import ive, kve, spherical_jn

    # As its users must write them.
    composed: dict[str, Function] = {
        "log_iv": lambda v, x: np.log(ive(v, x)) + x,
        "log_kv": lambda v, x: np.log(kve(v, x)) - x,
        "iv_ratio": lambda v, x: ive(v + 1, x) / ive(v, x),
        "kv_ratio": lambda v, x: kve(v + 1, x) / kve(v, x),
        "spherical_jn(0)": lambda x: spherical_jn(0, x),
    }
    f = composed.get(case.name) or in_scipy(case.name)
    return [lambda: f(*case.arguments)] if f else []


def torch_work(case: Case) -> list[Callable[[], object]]:
    f = torch.special.spherical_bessel_j0 if case.name == "spherical_jn(0)" else in_torch(case.name)
    if not f:
        return []
    plain = [torch.from_numpy(x) for x in case.arguments]
    inputs = [x.clone().requires_grad_(i in case.tracked) for i, x in enumerate(plain)]
    work = [
        lambda: f(*plain),
        lambda: torch.autograd.grad(total(f(*inputs)), [inputs[i] for i in case.tracked]),
    ]
    return work if total(f(*inputs)).requires_grad else work[:1]


def jax_work(case: Case) -> list[Callable[[], object]]:
    if not (f := in_jax(case.name, case.arguments[0])):
        return []
    arrays = jax.device_put(case.arguments)
    value, grad = jax.jit(f), jax.jit(jax.value_and_grad(lambda *x: total(f(*x)), case.tracked))
    work = [lambda: jax.block_until_ready(value(*arrays)), lambda: jax.block_until_ready(grad(*arrays))]
    try:
        grad.trace(*arrays)
    except ValueError:  # how JAX refuses a derivative
        return work[:1]
    return work


def theirs(case: Case) -> dict[str, list[float]]:
    """Each peer's seconds, for the modes that it has."""
    works = (scipy_work(case), torch_work(case), jax_work(case))
    return {peer: [best(call) for call in work] for peer, work in zip(PEERS, works, strict=True)}


def ours(bench: str, case: Case) -> list[float]:
    kinds = "".join("r" if i in case.tracked else "w" for i in range(len(case.arguments)))
    arguments = np.array(case.arguments, "<f8").tobytes()
    printed = subprocess.check_output([bench, "time", case.name, kinds, "f32"], input=arguments)
    return [float(word) for word in printed.split()]


def nanoseconds(seconds: float) -> str:
    time = 1e9 * seconds / ELEMENTS
    return f"{time:.2f}" if time < 10 else f"{time:.1f}" if time < 100 else f"{time:,.0f}"


def main() -> None:
    bench, ratios = build("special"), {mode: dict[str, float]() for mode in MODES}
    heads = [head for mode in MODES for head in (f"Our {mode}", "Fastest peer", "Ratio")]
    lines = [f"| Nanoseconds | {' | '.join(heads)} |", "| --- |" + " ---: |" * len(heads)]
    for name in sys.argv[1:] or CASES:
        case, cells = Case.draw(name), []
        own, peers = ours(bench, case), theirs(case)
        for i, mode in enumerate(MODES):
            cells.append(nanoseconds(own[i]))
            if found := [(times[i], peer) for peer, times in peers.items() if i < len(times)]:
                time, peer = min(found)
                cells += [f"{peer} {nanoseconds(time)}", f"{time / own[i]:.1f}×"]
                ratios[mode] |= {} if name in TRIVIAL else {name: time / own[i]}
            else:
                cells += ["", ""]
        lines.append(f"| `{name}` | {' | '.join(cells)} |")
        print(lines[-1], flush=True)
    summary = ["| Work | Rows | Geometric mean | Lowest |", "| --- | ---: | ---: | --- |"]
    for mode, of in ratios.items():
        if of:
            mean, lowest = statistics.geometric_mean(of.values()), min(of, key=of.__getitem__)
            summary.append(f"| {mode} | {len(of)} | {mean:.1f}× | {of[lowest]:.1f}×, `{lowest}` |")
    print("\n".join(summary))
    if not sys.argv[1:]:
        blocks = ["<!-- Written by tools/special_speed.py. -->", "\n".join(summary), "\n".join(lines)]
        PAGE.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
