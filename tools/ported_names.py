"""Write `tests/references/ported_names.json`: each special function of torch and JAX, called by its own name.

Usage: python tools/ported_names.py        Needs: torch, jax, mpmath

An entry has the arguments, in that library's order, and the results. A complex number is two of either. The
names are read from the libraries, so one that they add is an error here until it has a point.
"""

import json
from typing import Any

import jax
import mpmath as mp
import numpy as np
import torch
from jax.scipy import special

from report.names import TORCH_POLYNOMIALS
from tables.table import FOLDER

jax.config.update("jax_enable_x64", True)

OF_LAX = ["bessel_i0e", "bessel_i1e", "erf_inv", "igamma", "igammac", "lgamma"]
OF_LAX += ["igamma_grad_a", "random_gamma_grad"]
ROW = [0.5, -1.0, 2.0]
# The rest take 0.625. An `int` is passed as one.
POINTS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(["gammainc", "gammaincc", "beta", "betaln", "poch", "xlogy", "xlog1py"], (2.5, 1.75)),
    **dict.fromkeys(["igamma", "igammac", "igamma_grad_a", "random_gamma_grad", "zeta"], (2.5, 1.75)),
    **dict.fromkeys(["boxcox", "boxcox1p", "kl_div", "rel_entr", "owens_t"], (2.5, 1.75)),
    **dict.fromkeys(TORCH_POLYNOMIALS.values(), (0.625, 5)),
    **dict.fromkeys(["softmax", "log_softmax", "logsumexp"], (ROW,)),
    **dict.fromkeys(["wofz", "loggamma"], (1.5 + 0.75j,)),
    **dict.fromkeys(["polygamma", "expn"], (2, 1.75)),
    "bernoulli": (6,),
    "bessel_jn": (2.5, 3),
    "betainc": (2.5, 1.75, 0.625),
    "comb": (9.0, 4.0),
    "gammasgn": (-0.5,),
    "hyp1f1": (2.5, 1.75, -0.625),
    "hyp2f1": (2.5, 1.75, 0.5, -0.625),
    "multigammaln": (2.5, 3),
    "round": (2.5,),
    "sph_harm_y": (3, 1, 0.625, 2.5),
}


def in_torch(name: str, arguments: tuple[Any, ...]) -> Any:
    tensors = [x if isinstance(x, int) else torch.tensor(x, dtype=torch.float64) for x in arguments]
    return getattr(torch.special, name)(*tensors, *([0] if arguments[0] == ROW else []))


def in_jax(name: str, arguments: tuple[Any, ...]) -> Any:
    # JAX's B₄ has only five digits.
    if name == "bernoulli":
        return [float(mp.bernoulli(n)) for n in range(arguments[0] + 1)]
    if name == "bessel_jn":
        return special.bessel_jn(arguments[0], v=arguments[1])
    if name == "sph_harm_y":
        return special.sph_harm_y(*(np.array([x]) for x in arguments))
    arrays = (x if isinstance(x, int) else np.array(x) for x in arguments)
    return getattr(jax.lax if name in OF_LAX else special, name)(*arrays)


def columns(x: Any) -> list[list[float]]:
    x = np.ravel(x)
    return [part.astype(float).tolist() for part in ([x.real, x.imag] if np.iscomplexobj(x) else [x])]


if __name__ == "__main__":
    of_jax = [name for name in dir(special) if not name.startswith("_")]
    calls = dict.fromkeys(torch.special.__all__, in_torch) | dict.fromkeys([*of_jax, *OF_LAX], in_jax)
    lines = []
    for name, call in sorted(calls.items()):
        point = POINTS.get(name, (0.625,))
        results = np.concatenate(columns(call(name, point))).tolist()
        lines.append(f'"{name}": {json.dumps([[c for x in point for c in columns(x)], results])}')
    (FOLDER / "ported_names.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
