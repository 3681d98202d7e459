"""SciPy, torch and JAX on the points of a reference table. A result that a library lacks is left out."""

import contextlib
from typing import Any

import jax
import jax.scipy.special
import numpy as np
import scipy.special
import torch

from exact import Function

from .errors import References
from .names import in_jax, in_scipy, in_torch
from .rows import Reductions

jax.config.update("jax_enable_x64", True)
Results = dict[int, Any]


def like_scipy(stack: Function, special: Any, **others: Function) -> Reductions:
    def weighted(x: Any, weights: Any) -> Any:
        return special.logsumexp(x, 1, b=weights, return_sign=True)[0]

    return Reductions(stack, special.logsumexp, special.log_softmax, weighted, **others)


SCIPY_ROWS = like_scipy(np.stack, scipy.special)
TORCH_ROWS = Reductions(torch.stack, torch.logsumexp, torch.log_softmax, cumulative=torch.logcumsumexp)
JAX_ROWS = like_scipy(
    jax.numpy.stack, jax.scipy.special, cumulative=jax.lax.cumlogsumexp, mean=jax.nn.logmeanexp
)


def in_groups(position: int | None, points: References, evaluate: Function) -> Results:
    """Calls `evaluate` once, or once for each value of an argument that must be a Python integer."""
    if position is None:
        return dict(evaluate(list(points.arguments)))
    results: Results = {}
    for whole in np.unique(points.arguments[position]):
        chosen = points.arguments[position] == whole
        arguments = [int(whole) if i == position else x[chosen] for i, x in enumerate(points.arguments)]
        for part, found in evaluate(arguments).items():
            if part not in results:
                results[part] = np.zeros(len(chosen))
            results[part][chosen] = found
    return results


def with_scipy(name: str, points: References) -> Results:
    f = SCIPY_ROWS.find(name) or in_scipy(name)
    return in_groups({"multigammaln": 1}.get(name), points, lambda arguments: {0: f(*arguments)}) if f else {}


def with_torch(name: str, points: References) -> Results:
    def evaluate(arguments: list[Any]) -> Results:
        assert f
        tensors: list[Any] = [x if isinstance(x, int) else torch.tensor(x) for x in arguments]
        results = {0: f(*tensors).numpy()}
        for i in points.real:
            tracked = tensors[i].clone().requires_grad_()
            # This is how torch refuses a derivative.
            with contextlib.suppress(RuntimeError):
                results[i + 1] = torch.autograd.grad(
                    f(*tensors[:i], tracked, *tensors[i + 1 :]).sum(), tracked
                )[0].numpy()
        return results

    f = TORCH_ROWS.find(name) or in_torch(name)
    return in_groups({"polygamma": 0, "multigammaln": 1}.get(name), points, evaluate) if f else {}


def with_jax(name: str, points: References) -> Results:
    def evaluate(arguments: list[Any]) -> Results:
        assert f
        results = {0: np.asarray(jax.jit(f, static_argnums=static)(*arguments))}
        for i in points.real:
            # These are how JAX refuses a derivative.
            with contextlib.suppress(NotImplementedError, ValueError):
                slope = jax.grad(lambda *args, f=f: f(*args).sum(), argnums=i)
                results[i + 1] = np.asarray(jax.jit(slope, static_argnums=static)(*arguments))
        return results

    static = {"multigammaln": 1}.get(name)
    f = JAX_ROWS.find(name) or in_jax(name, points.arguments[0])
    return in_groups(static, points, evaluate) if f else {}


PEERS = {"SciPy": with_scipy, "torch": with_torch, "JAX": with_jax}
VERSIONS = f"SciPy {scipy.__version__}, torch {torch.__version__.split('+')[0]} and JAX {jax.__version__}"
