"""SciPy, torch and JAX on the points of a reference table. A result that a library lacks is left out."""

import contextlib
from dataclasses import replace
from functools import partial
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
MOST_STEPS = 100_000


def bounded_loop(goes_on: Function, step: Function, first: Any) -> Any:
    """At some hard points, JAX's own loops would take years. They are stopped, and their result is scored."""
    return jax.lax.while_loop(
        lambda s: goes_on(s[1]) & (s[0] < MOST_STEPS), lambda s: (s[0] + 1, step(s[1])), (0, first)
    )[1]


def bounded_count(lower: Any, upper: Any, body_fun: Function, init_val: Any) -> Any:
    upper = upper if isinstance(upper, int) else jax.numpy.minimum(upper, MOST_STEPS)
    return jax.lax.fori_loop(lower, upper, body_fun, init_val)


jax._src.lax.while_loop, jax._src.lax.fori_loop = bounded_loop, bounded_count


def like_scipy(stack: Function, special: Any, **others: Function) -> Reductions:
    def weighted(x: Any, weights: Any) -> Any:
        return special.logsumexp(x, 1, b=weights, return_sign=True)[0]

    return Reductions(stack, special.logsumexp, special.log_softmax, special.softmax, weighted, **others)


SCIPY_ROWS = like_scipy(np.stack, scipy.special)
TORCH_ROWS = Reductions(
    torch.stack, torch.logsumexp, torch.log_softmax, torch.softmax, cumulative=torch.logcumsumexp
)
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


def within_reach(run: Function, orders: dict[str, int], name: str, points: References) -> Results:
    """Some functions take time or memory for each order. Points beyond their `orders` are masked."""
    most = next((most for start, most in orders.items() if name.startswith(start)), np.inf)
    is_tried, results = abs(points.arguments[0]) <= most, {}
    for part, found in run(name, replace(points, arguments=points.arguments[:, is_tried])).items():
        results[part] = np.ma.masked_all(len(is_tried))
        results[part][is_tried] = found
    return results


PEERS = {
    "SciPy": partial(within_reach, with_scipy, {"eval_": 10**5, "bernoulli": 300}),
    "torch": partial(within_reach, with_torch, {"eval_": 10**5}),
    "JAX": partial(within_reach, with_jax, {"bernoulli": 300, "jv": 50, "sph_harm_y": 50}),
}
VERSIONS = f"SciPy {scipy.__version__}, torch {torch.__version__.split('+')[0]} and JAX {jax.__version__}"
