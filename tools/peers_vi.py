"""Fit the pumps and wdbc models with burn-prob's defaults and with NumPyro, on the CPU.

Usage: python tools/peers_vi.py [--steps N] [--particles N] [--bench FILE]
Needs: pip install -r tools/requirements.txt, and cargo.

NumPyro takes its steps by Adam, at a rate that falls from 0.05 to 0.0005, in one compiled loop. A fit's time
runs from making the guide, and so has NumPyro's compilation and our tracing in it: each of our fits has a
process of its own. Each ELBO is from 20,000 draws.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import numpyro
from numpyro import distributions, infer
from numpyro.infer import autoguide

from benches import build

Model = Callable[[], None]
GUIDES = {"mean-field": autoguide.AutoNormal, "full-rank": autoguide.AutoMultivariateNormal}
OUR_GUIDES = [*GUIDES, "low-rank", "flow"]
DRAWS = 20_000


def pumps() -> Model:
    failures = np.array([5, 1, 5, 14, 3, 19, 1, 1, 4, 22])
    hours = np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])

    def model() -> None:
        alpha = numpyro.sample("alpha", distributions.Exponential(1.0))
        beta = numpyro.sample("beta", distributions.Gamma(0.1, 1.0))
        with numpyro.plate("pumps", len(hours)):
            theta = numpyro.sample("theta", distributions.Gamma(alpha, beta))
            numpyro.sample("failures", distributions.Poisson(theta * hours), obs=failures)

    return model


def wdbc() -> Model:
    table = np.loadtxt(Path(__file__).parent.parent / "examples/data/wdbc.csv", delimiter=",", skiprows=1)
    features, labels = table[:, :-1], table[:, -1]
    standardized = (features - features.mean(axis=0)) / features.std(axis=0)
    design = np.insert(standardized, 0, 1.0, axis=1).astype(np.float32)

    def model() -> None:
        with numpyro.plate("columns", design.shape[1]):
            weights = numpyro.sample("weights", distributions.Normal(0.0, 1.0))
        with numpyro.plate("rows", len(labels)):
            numpyro.sample("labels", distributions.Bernoulli(logits=design @ weights), obs=labels)

    return model


def fit_with_numpyro(model: Model, family: Any, steps: int, particles: int) -> tuple[float, float]:
    """Seconds for a fit, and the ELBO."""
    fit_key, elbo_key = jax.random.split(jax.random.key(0))
    began = time.perf_counter()
    guide = family(model)
    optimizer = numpyro.optim.Adam(lambda step: 0.05 * (0.0005 / 0.05) ** (step / steps))
    svi = infer.SVI(model, guide, optimizer, infer.Trace_ELBO(num_particles=particles))
    loop = jax.jit(lambda state: jax.lax.fori_loop(0, steps, lambda _, state: svi.update(state)[0], state))
    initial = svi.init(fit_key)
    final = jax.block_until_ready(loop(initial))
    whole = time.perf_counter() - began
    loss = infer.Trace_ELBO(num_particles=DRAWS).loss(elbo_key, svi.get_params(final), model, guide)
    return whole, -float(loss)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=5000, help="NumPyro's")
    parser.add_argument("--particles", type=int, default=16, help="NumPyro's")
    parser.add_argument("--bench", metavar="FILE", help="benches/vi.rs, if it is built already")
    options = parser.parse_args()
    if min(options.steps, options.particles) < 1:
        parser.error("--steps and --particles must be at least 1")
    bench, variables = options.bench or build("vi"), {**os.environ, "BURN_DEVICE": "flex"}
    print("| Model | Guide | Steps | ELBO | NumPyro | Fit, s | NumPyro | Ratio |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for name, model in {"pumps": pumps(), "wdbc": wdbc()}.items():
        for guide in OUR_GUIDES:
            printed = subprocess.check_output([bench, name, guide], text=True, env=variables)
            seconds, steps, elbo = map(float, printed.split()[2:5])
            theirs = ["", "", ""]
            if guide in GUIDES:
                whole, their_elbo = fit_with_numpyro(model, GUIDES[guide], options.steps, options.particles)
                theirs = [f"{their_elbo:.2f}", f"{whole:.2f}", f"{whole / seconds:.0f}×"]
            cells = [name, guide, f"{steps:.0f}", f"{elbo:.2f}", theirs[0], f"{seconds:.3f}", *theirs[1:]]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
