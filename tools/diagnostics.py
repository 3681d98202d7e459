"""Write ArviZ's diagnostics of some tables of draws to `tests/references`: `pareto_k`, `chains` and `loo`.

Usage: python tools/diagnostics.py        Needs: ArviZ 1, and so Python 3.12

Each `.bin` file holds little-endian doubles, one case after another, as the function of its name says.
"""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arviz
import numpy as np
from arviz_stats.base import array_stats
from scipy import signal, stats


def log_weights() -> list[Any]:
    random = np.random.default_rng(0)
    # Pareto weights. The sizes lie about the least that can be fitted, and the change in the tail's rule.
    shapes_and_sizes = [(0.5, 20), (0.5, 26), (0.1, 95), (0.7, 225), (1.5, 226), (0.4, 1000)]
    pareto = [shape * random.exponential(size=size) for shape, size in shapes_and_sizes]
    squares = random.normal(size=300) ** 2
    return [
        *pareto,
        0.45 * squares,  # a normal guide that is too narrow
        -1.5 * squares,  # one that is too wide
        0.3 * squares - 1e5,
        np.round(0.4 * squares, 1),  # ties
        np.where(squares < 0.5, -np.inf, squares),
        300 * squares,  # most of the tail underflows
        np.zeros(50),
        random.normal(size=100) * 3,
    ]


def pareto_k() -> Iterator[Any]:
    """The size, k, and the log-weights. The tail is that of the paper, which rounds its length up."""
    for x in log_weights():
        ordered = np.sort(x - x.max())
        length = math.ceil(min(len(x) / 5, 3 * math.sqrt(len(x))))
        cutoff = max(ordered[-length - 1], math.log(np.finfo(float).tiny))
        excesses = np.exp(ordered[ordered > cutoff]) - math.exp(cutoff)
        yield np.r_[len(x), array_stats._gpdfit(excesses)[0] if len(excesses) > 4 else np.inf, x]


def chains() -> Iterator[Any]:
    """The chains and their length; R-hat, the bulk, tail and mean ESS, both errors; and the draws."""
    random = np.random.default_rng(1)

    def walk(gain: float, shape: tuple[int, int]) -> Any:
        return signal.lfilter([1], [1, -gain], random.normal(size=shape))

    for x in [
        walk(0, (4, 100)),
        walk(0.9, (4, 301)),
        walk(-0.8, (2, 200)),  # better than independent
        walk(1, (3, 100)),
        walk(0.3, (4, 100)) + np.arange(4)[:, None],
        walk(0, (4, 100)) * np.array([1, 1, 1, 5])[:, None],  # only the spreads differ
        random.standard_cauchy((4, 100)),
        np.round(walk(0.5, (4, 100))),  # ties
        1e6 + 1e-3 * walk(0.5, (8, 50)),
        walk(0, (2, 4)),
        walk(0.2, (2, 11)),
    ]:
        data = arviz.from_dict({"posterior": {"x": x}})
        found = [
            arviz.rhat(data),
            arviz.ess(data, method="bulk"),
            arviz.ess(data, method="tail", prob=(0.05, 0.95)),
            arviz.ess(data, method="mean"),
            arviz.mcse(data, method="mean"),
            arviz.mcse(data, method="sd"),
        ]
        yield np.r_[x.shape, [float(each["x"]) for each in found], x.ravel()]


def loo() -> Iterator[Any]:
    """The draws, the points and the efficiency; elpd, its error and p_loo; the difference from the best
    case and its error; each point's elpd; each point's k; and the log-likelihoods.
    """
    random = np.random.default_rng(2)
    y = np.r_[random.normal(size=9), 6]  # the last is an outlier
    cases = []
    for draws, efficiency, scale in [(1000, 1.0, 1.0), (600, 0.45, 2.0), (100, 1.0, 3.0), (400, 1.6, 0.7)]:
        mean = random.normal(y.mean(), scale / math.sqrt(len(y)), (1, draws, 1))
        terms = stats.norm.logpdf(y, mean, scale)
        data = arviz.from_dict({"posterior": {"mean": mean}, "log_likelihood": {"y": terms}})
        cases.append((terms, efficiency, arviz.loo(data, pointwise=True, reff=efficiency)))
    table = arviz.compare({str(i): case[2] for i, case in enumerate(cases)}, round_to="none")
    for i, (terms, efficiency, found) in enumerate(cases):
        difference = [-abs(table["elpd_diff"][str(i)]), table["dse"][str(i)]]
        totals = [*terms.shape[1:], efficiency, found.elpd, found.se, found.p, *difference]
        yield np.r_[totals, found.elpd_i, found.pareto_k, terms.ravel()]


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # some cases are meant to be poor
    for table in [pareto_k, chains, loo]:
        path = Path(__file__).parent.parent / f"tests/references/{table.__name__}.bin"
        np.concatenate(list(table())).astype("<f8").tofile(path)
