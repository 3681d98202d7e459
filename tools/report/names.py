"""Finds this crate's special functions in SciPy, torch and JAX, with our order of arguments."""

from functools import partial
from typing import Any

from exact import Function

# The kinds of Chebyshev's polynomials.
KINDS = "tuvw"
ALIASES = {
    "lgamma": "gammaln",
    "lbeta": "betaln",
    "igamma": "gammainc",
    "igammac": "gammaincc",
    "igamma_inv": "gammaincinv",
    "igammac_inv": "gammainccinv",
    "betainc_inv": "betaincinv",
    "erf_inv": "erfinv",
    "erfc_inv": "erfcinv",
    "zeta.negative": "zeta",
    "log_expit": "log_sigmoid",
    "k0": "modified_bessel_k0",
    "k1": "modified_bessel_k1",
    "k0e": "scaled_modified_bessel_k0",
    "k1e": "scaled_modified_bessel_k1",
    **{name: f"bessel_{name}" for name in ("j0", "j1", "y0", "y1")},
}
TORCH_POLYNOMIALS = {
    **{f"eval_cheby{kind}": f"chebyshev_polynomial_{kind}" for kind in KINDS},
    **{f"eval_sh_cheby{kind}": f"shifted_chebyshev_polynomial_{kind}" for kind in KINDS},
    "eval_hermite": "hermite_polynomial_h",
    "eval_hermitenorm": "hermite_polynomial_he",
    "eval_laguerre": "laguerre_polynomial_l",
    "eval_legendre": "legendre_polynomial_p",
}
# A function of a pair of results has a table for each, such as `sici.si`.
PAIRS = ("sici", "fresnel", "wofz", "loggamma", "sph_harm_y")
PARTS = {"si": 0, "ci": 1, "s": 0, "c": 1, "re": 0, "im": 1}


def find(name: str, *modules: Any) -> Function | None:
    """From the first module that has it."""
    names = (ALIASES.get(name, name), name)
    return next((getattr(module, n) for module in modules for n in names if hasattr(module, n)), None)


def parts(z: Any) -> tuple[Any, Any]:
    return z.real, z.imag


def spelling(name: str, own: dict[str, Function], *modules: Any) -> Function | None:
    """`own` has the functions that are called in another way."""
    function, _, part = name.partition(".")
    if function in PAIRS and part:
        pair = spelling(function, own, *modules)
        return (lambda *arguments: pair(*arguments)[PARTS[part]]) if pair else None
    return own.get(name) or find(name, *modules)


def in_scipy(name: str) -> Function | None:
    import numpy as np
    from scipy import special

    def of_complex(f: Function, x: Any, y: Any) -> tuple[Any, Any]:
        return parts(f(np.stack([x, y], -1).view(np.result_type(x, np.complex64))[..., 0]))

    def of_whole(f: Function, n: Any, x: Any) -> Any:
        return f(n.astype(int), x)

    whole = ["spherical_jn", "expn", *(known for known in TORCH_POLYNOMIALS if hasattr(special, known))]
    own: dict[str, Function] = {
        **{known: partial(of_whole, getattr(special, known)) for known in whole},
        **{known: partial(of_complex, getattr(special, known)) for known in ("wofz", "loggamma")},
        "sph_harm_y": lambda n, m, *angles: parts(special.sph_harm_y(n.astype(int), m.astype(int), *angles)),
        "airy_ai": lambda x: special.airy(x)[0],
        "airy_bi": lambda x: special.airy(x)[2],
        "lambertw": lambda x: special.lambertw(x).real,
        "lambertw_with": lambda x, k: special.lambertw(x, k.astype(int)).real,
        "bernoulli": lambda n: special.bernoulli(int(n.max()))[n.astype(int)],
    }
    return spelling(name, own, special, np)


def in_torch(name: str) -> Function | None:
    import torch

    def swapped(f: Function, n: Any, x: Any) -> Any:
        return f(x, n)

    own: dict[str, Function] = {
        **{ours: partial(swapped, getattr(torch.special, its)) for ours, its in TORCH_POLYNOMIALS.items()},
        "softplus": torch.nn.functional.softplus,
        "log_expit": torch.nn.functional.logsigmoid,
        "logaddexp": torch.logaddexp,
        "logaddexp2": torch.logaddexp2,
    }
    return spelling(name, own, torch.special)


def in_jax(name: str, first: Any) -> Function | None:
    """`first` has the values of the first argument. If it is an order, JAX must know the greatest."""
    import jax
    import jax.numpy as jnp
    from jax.scipy import special

    def degree() -> int:
        return int(abs(first).max())

    def one_by_one(f: Function, *arguments: Any) -> Any:
        """On an array, each element takes every method, and the call may never end."""
        return jax.lax.map(lambda element: f(*element), arguments)

    def jv(n: Any, x: Any) -> Any:
        every = special.bessel_jn(x, v=degree(), n_iter=degree() + 50)
        return jnp.take_along_axis(every, abs(n).astype(int)[None], 0)[0] * jnp.where(n < 0, 1 - n % 2 * 2, 1)

    def sph_harm_y(n: Any, m: Any, *angles: Any) -> tuple[Any, Any]:
        return parts(special.sph_harm_y(n.astype(int), m.astype(int), *angles, n_max=degree()))

    own: dict[str, Function] = {
        "wofz": lambda x, y: parts(special.wofz(jax.lax.complex(x, y))),
        "loggamma": lambda x, y: parts(special.loggamma(jax.lax.complex(x, y))),
        **{known: partial(one_by_one, getattr(special, known)) for known in ("expi", "exp1")},
        "jv": jv,
        "sph_harm_y": sph_harm_y,
        "bernoulli": lambda n: special.bernoulli(degree())[n.astype(int)],
        "polygamma": lambda n, x: special.polygamma(n.astype("int32"), x),
        # It takes only the positive sign.
        "log1mexp": lambda x: jax.nn.log1mexp(abs(x)),
    }
    return spelling(name, own, special, jax.nn, jnp, jax.lax)
