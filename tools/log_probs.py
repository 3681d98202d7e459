"""Time `log_prob` with its gradients, for the families that torch lacks, beside the peers that have them.

Usage: python tools/log_probs.py [CASE ...]
Needs: pip install -r tools/requirements.txt, and cargo.

Every argument is a dense `f32` tensor, and both sides get the same ones. A run is `log_prob`, its sum and the
gradient in every real parameter. NumPyro and TensorFlow Probability run on JAX, compiled with jit. SciPy has
no gradients, so its time is that of the value alone. A peer whose mean `log_prob` is not ours is an error.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as nd
from scipy import stats
from tensorflow_probability.substrates import jax as tfp

from benches import build
from timing import best

# On two cores, XLA deadlocks on a batch of matrices that is large enough to share between them.
MATRICES = 256

ELEMENTS, ROWS, SIZE = 1 << 18, 1 << 12, 8
PEERS = ("NumPyro", "TFP", "SciPy")
td = tfp.distributions
nd.Distribution.set_default_validate_args(False)
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Case:
    # The parameters, then the value.
    arguments: list[Any]
    peers: dict[str, Callable[..., Any]]
    # The positions of the parameters that are whole numbers.
    whole: set[int] = field(default_factory=set)

    def tracked(self) -> list[int]:
        return [i for i in range(len(self.arguments) - 1) if i not in self.whole]


def between(low: float, high: float, *shape: int) -> Any:
    return random.uniform(low, high, shape or ELEMENTS)


def whole(low: int, high: int) -> Any:
    return np.floor(between(low, high + 1))


def factors() -> Any:
    return np.tril(between(-0.3, 0.3, MATRICES, SIZE, SIZE), -1) + np.eye(SIZE) * between(
        1, 2, MATRICES, SIZE, 1
    )


def unit(rows: Any) -> Any:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def squared(lower: Any) -> Any:
    return lower @ lower.swapaxes(-1, -2)


def on_the_line() -> dict[str, Case]:
    loc, scale, shape, x = between(-2, 2), between(0.5, 5), between(0.5, 5), between(0.1, 10)
    return {
        "AsymmetricLaplace": Case(
            [loc, scale, shape, between(-5, 5)],
            {"NumPyro": lambda m, s, k, x: nd.AsymmetricLaplace(m, s, k).log_prob(x)},
        ),
        "GeneralizedExtremeValue": Case(
            [loc, scale, between(-0.2, 0.3), loc + scale * between(-1.5, 4)],
            {
                "TFP": lambda m, s, c, x: td.GeneralizedExtremeValue(m, s, c).log_prob(x),
                "SciPy": lambda m, s, c, x: stats.genextreme.logpdf(x, -c, m, s),
            },
        ),
        "InverseGaussian": Case(
            [scale, shape, x],
            {
                "TFP": lambda m, c, x: td.InverseGaussian(m, c).log_prob(x),
                "SciPy": lambda m, c, x: stats.invgauss.logpdf(x, m / c, scale=c),
            },
        ),
        "SkewNormal": Case(
            [loc, scale, between(-5, 5), between(-5, 5)],
            {"SciPy": lambda m, s, a, x: stats.skewnorm.logpdf(x, a, m, s)},
        ),
        "Triangular": Case(
            [between(-3, -2), between(2, 3), loc, between(-1.9, 1.9)],
            {
                "TFP": lambda a, b, c, x: td.Triangular(a, b, c).log_prob(x),
                "SciPy": lambda a, b, c, x: stats.triang.logpdf(x, (c - a) / (b - a), a, b - a),
            },
        ),
        "Tweedie": Case([scale, shape, between(1.1, 1.9), x * whole(0, 1)], {}),
        "DiscreteUniform": Case(
            [whole(-9, 0), whole(10, 99), whole(0, 10)],
            {
                "NumPyro": lambda a, b, x: nd.DiscreteUniform(a, b).log_prob(x),
                "SciPy": lambda a, b, x: stats.randint.logpmf(x, a, b + 1),
            },
            whole={0, 1},
        ),
        "Hypergeometric": Case(
            [whole(100, 200), whole(20, 50), whole(20, 50), whole(0, 20)],
            {"SciPy": lambda m, n, k, x: stats.hypergeom.logpmf(x, m, n, k)},
            whole={0, 1, 2},
        ),
        "Skellam": Case(
            [x, between(0.1, 10), whole(-10, 10)],
            {
                "TFP": lambda a, b, x: td.Skellam(a, b).log_prob(x),
                "SciPy": lambda a, b, x: stats.skellam.logpmf(x, a, b),
            },
        ),
        "Zipf": Case(
            [between(1.1, 5), whole(1, 100)],
            {"TFP": lambda a, x: td.Zipf(a).log_prob(x), "SciPy": lambda a, x: stats.zipf.logpmf(x, a)},
        ),
    }


def with_events() -> dict[str, Case]:
    matrices, per_matrix = between(-2, 2, MATRICES, SIZE, SIZE), between(1, 5, MATRICES, 1, 1)
    directions = [unit(random.normal(size=(ROWS, 64))) for _ in range(2)]
    return {
        "VonMisesFisher": Case(
            [directions[0], between(1, 100, ROWS, 1), directions[1]],
            {"TFP": lambda m, k, x: td.VonMisesFisher(m, k[:, 0]).log_prob(x)},
        ),
        "PlackettLuce": Case(
            [between(0.1, 10, ROWS, 64), np.argsort(between(0, 1, ROWS, 64))],
            {"TFP": lambda w, x: td.PlackettLuce(w).log_prob(x.astype(jnp.int32))},
        ),
        "LKJ": Case(
            [per_matrix, squared(unit(factors()))],
            {
                "NumPyro": lambda c, x: nd.LKJ(SIZE, c[:, 0, 0]).log_prob(x),
                "TFP": lambda c, x: td.LKJ(SIZE, c[:, 0, 0]).log_prob(x),
            },
        ),
        "MatrixNormal": Case(
            [matrices, factors(), factors(), between(-2, 2, MATRICES, SIZE, SIZE)],
            {"NumPyro": lambda m, row, column, x: nd.MatrixNormal(m, row, column).log_prob(x)},
        ),
        "InverseWishart": Case(
            [per_matrix + SIZE, factors(), squared(factors())],
            {"NumPyro": lambda df, root, x: nd.InverseWishart(df[:, 0, 0], scale_tril=root).log_prob(x)},
        ),
    }


def wrappers() -> dict[str, Case]:
    loc, scale, shape, x = between(-2, 2), between(0.5, 5), between(0.5, 5), between(0.1, 10)

    def pixels(family: Any, m: Any, s: Any, x: Any) -> Any:
        return td.QuantizedDistribution(family(m - 0.5, s), low=0.0, high=255.0).log_prob(x)

    def mixture(w: Any, m: Any, s: Any, df: Any, x: Any) -> Any:
        return nd.MixtureGeneral(nd.Categorical(logits=w), [nd.Normal(m, s), nd.StudentT(df, m, s)]).log_prob(
            x
        )

    levels = whole(0, 255)
    return {
        "Truncated": Case(
            [loc, scale, between(-5, -1), between(1, 5), between(-1, 1)],
            {"NumPyro": lambda m, s, a, b, x: nd.TruncatedDistribution(nd.Logistic(m, s), a, b).log_prob(x)},
        ),
        "Censored": Case(
            [between(6, 12), between(0.5, 2), x],
            {"NumPyro": lambda s, k, x: nd.RightCensoredDistribution(nd.Weibull(s, k), x > 5).log_prob(x)},
        ),
        "Discretized": Case(
            [levels + between(-10, 10), between(1, 20), levels], {"TFP": partial(pixels, td.Logistic)}
        ),
        "Discretized normal": Case(
            [levels + between(-10, 10), between(3, 20), levels], {"TFP": partial(pixels, td.Normal)}
        ),
        "Folded": Case(
            [shape, loc, scale, x],
            {"NumPyro": lambda n, m, s, x: nd.FoldedDistribution(nd.StudentT(n, m, s)).log_prob(x)},
        ),
        "Mixture": Case([between(-1, 1, 2), loc, scale, shape, x], {"NumPyro": mixture}),
    }


def ours(bench: str, name: str, case: Case) -> tuple[float, float]:
    tensors = [
        ([1] * (3 - x.ndim) + list(x.shape), x.ravel().tolist(), i in case.tracked())
        for i, x in enumerate(case.arguments)
    ]
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(json.dumps(tensors))
        file.flush()
        seconds, mean = map(float, subprocess.check_output([bench, name, file.name], text=True).split())
    return seconds, mean


def theirs(peer: str, case: Case) -> tuple[float, float]:
    log_prob, arguments = case.peers[peer], [x.astype("float32") for x in case.arguments]
    if peer == "SciPy":
        return best(partial(log_prob, *arguments)), float(log_prob(*arguments).mean())
    arrays, tracked = jax.device_put(arguments), tuple(case.tracked())

    def total(*arrays: Any) -> Any:
        return log_prob(*arrays).sum()

    compiled = jax.jit(jax.value_and_grad(total, tracked) if tracked else total)
    return best(lambda: jax.block_until_ready(compiled(*arrays))), float(jax.jit(log_prob)(*arrays).mean())


def main() -> None:
    bench, cases, ratios = build("log_probs"), on_the_line() | with_events() | wrappers(), []
    print(
        f"| Milliseconds | burn-prob | {' | '.join(PEERS)} | Ratio |\n| --- |" + " ---: |" * (len(PEERS) + 2)
    )
    for name in sys.argv[1:] or cases:
        (seconds, mean), times = ours(bench, name, cases[name]), {}
        for peer in cases[name].peers:
            times[peer], their_mean = theirs(peer, cases[name])
            if not abs(their_mean - mean) < 1e-3 * abs(mean):
                sys.exit(f"{name}: the mean is {mean}, and {their_mean} in {peer}")
        ratios += [min(times.values()) / seconds] if times else []
        cells = [f"{1e3 * time:.2f}" if time else "" for time in [seconds, *map(times.get, PEERS)]]
        print(f"| `{name}` | {' | '.join(cells)} | {f'{ratios[-1]:.1f}×' if times else ''} |", flush=True)
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.1f}.")


if __name__ == "__main__":
    main()
