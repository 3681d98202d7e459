"""The gamma function, and those that are made from it."""

from typing import Any

import mpmath as mp

import exact
from exact import Function, lgamma

from . import sequences
from .points import Points
from .table import special


def is_pole(*arguments: Any) -> bool:
    return any(x <= 0 and mp.isint(x) for x in arguments)


def poles(order: Any, x: Any) -> Any:
    """Left of 0, a derivative of ln Γ is a difference of terms from the poles on either side."""
    if x > 0:
        return 0
    if order < 0:
        return abs(lgamma(1 - x)) + 1
    return abs(exact.polygamma(order, 1 - x)) + mp.factorial(order) / abs(x - mp.nint(x)) ** (order + 1)


def digamma_terms(*arguments: Any) -> Any:
    """A difference of digammas crosses zero only if one of their arguments is negative."""
    return max(poles(0, x) for x in arguments)


def times(f: Function, floor: Function) -> Function:
    """The floor of f, from that of its logarithm."""
    return lambda *args: [0, *(abs(f(*args)) * size for size in floor(*args)[1:])]


def gamma_point(p: Points) -> list[float]:
    last = 35.04 if p.single else 171.62
    large = p.sign() * p.either(p.between(1, last), p.beside(last), p.whole(1, 30), p.beside(1, 14, 23))
    return [p.either(p.gamma_argument(), p.gamma_argument(), large, p.sign() * p.power(-p.decades, 0))]


def polygamma_point(p: Points) -> list[float]:
    n = p.either(p.whole(0, 4), p.whole(2, 12), p.whole(30, 35), p.whole(13, 200))
    moderate = (n + 1) / 2.718 * p.power(-0.1, 0.1)
    return [n, p.either(p.everyday(), p.power(-4, 6), p.beside(n + 11), -p.everyday(), moderate)]


def multigammaln_point(p: Points) -> list[float]:
    d = p.either(p.whole(1, 4), p.whole(1, 12), p.whole(1, 12), round(p.power(1, 2.5)))
    return [(d - 1) / 2 + p.either(p.everyday(), p.power(-4, 9), p.between(0, 2)), d]


def over_dimensions(f: Function) -> Function:
    def total(a: Any, d: Any) -> Any:
        with mp.workdps(40):
            return mp.fsum(f(a - mp.mpf(j) / 2) for j in range(int(d)))

    return total


def negative(p: Points) -> float:
    return -p.either(p.everyday(), p.power(-8, 5), p.beside(0.5, 1, 2, 7))


def beta_point(p: Points) -> list[float]:
    a = p.beta_argument()
    pairs = [[a, p.beta_argument()]] * 4 + [[a, p.beside(a)], [a, negative(p)], [negative(p), negative(p)]]
    pair = p.random.choice([*pairs, [big := p.power(1, 5), p.location() - big]])
    return pair if p.sign() > 0 else pair[::-1]


def beta_floor(a: Any, b: Any) -> list[Any]:
    return [1, digamma_terms(a, a + b), digamma_terms(b, a + b)]


def beta(a: Any, b: Any) -> Any:
    return mp.gamma(a) * mp.gamma(b) * mp.rgamma(a + b)


def lchoose_point(p: Points) -> list[float]:
    n = p.either(p.whole(2, 100), round(p.power(1, 9)), p.beta_argument())
    k = p.either(
        round(n * p.between(0, 1)), n * p.between(0, 1), min(n / 2, p.beta_argument()), p.beside(n / 2, 1)
    )
    return p.random.choice([[n, k]] * 3 + [[n, n - k], [n, negative(p)], [negative(p), p.location()]])


def lchoose_floor(n: Any, k: Any) -> list[Any]:
    """It is 0 at k = 0 and k = n, where its terms vanish too unless n is negative."""
    return [
        min(1, abs(k), abs(n - k)) if n >= 0 else 1,
        digamma_terms(n + 1, n - k + 1),
        digamma_terms(k + 1, n - k + 1),
    ]


def poch_point(p: Points) -> list[float]:
    x = p.either(p.beta_argument(), p.beta_argument(), p.beta_argument(), negative(p))
    small = p.sign() * p.power(-p.decades, 0)
    return [x, p.either(p.location(), p.between(-3, 8), p.whole(-6, 12), small, 0.5, -p.beside(x))]


def poch(x: Any, m: Any) -> Any:
    with mp.workdps(mp.mp.dps + int(abs(mp.log10(abs(x / m))))):
        return mp.gamma(x + m) * mp.rgamma(x)


def poch_slopes(x: Any, m: Any) -> list[Any]:
    with mp.workdps(mp.mp.dps + int(abs(mp.log10(abs(x / m))))):
        return [poch(x, m) * (mp.digamma(x + m) - mp.digamma(x)), poch(x, m) * mp.digamma(x + m)]


def poch_floor(x: Any, m: Any) -> list[Any]:
    beside_root = 1 < x + m < 2
    in_x = digamma_terms(x, x + m)
    if mp.isint(m) and abs(m) <= 20:
        # It is a product of |m| factors, and has no other poles.
        in_x = min(in_x, mp.fsum(1 / abs(x + k) for k in range(int(min(0, m)), int(max(0, m)))))
    return [0, in_x, max(digamma_terms(x + m), beside_root)]


def zeta_point(p: Points) -> list[float]:
    s = p.either(1 + p.power(-6, 0), p.between(1, 6), p.between(1, 6), p.whole(2, 12), p.power(1, 3))
    reach = p.decades / max(1, s - 1)
    return [s, p.either(p.everyday(), p.between(0, 2), 1, p.power(-reach, reach), p.beside(1, s + 10))]


def zeta_floor(s: Any, q: Any) -> list[Any]:
    """For q < 1, the first term's slope in s is opposite to the others'."""
    return [0, -mp.log(q) * q**-s, 0]


def negative_zeta_floor(s: Any, q: Any) -> list[Any]:
    nearest = abs(q - mp.nint(q))
    return [nearest**-s, 0, s * nearest ** (-s - 1)]


TABLES = {
    "lgamma": special(
        lgamma, lambda p: [p.gamma_argument()], floor=lambda x: [poles(-1, x), poles(0, x)], is_pole=is_pole
    ),
    "gamma": special(
        mp.gamma,
        gamma_point,
        slopes=lambda x: [mp.gamma(x) * mp.digamma(x)],
        floor=times(mp.gamma, lambda x: [0, poles(0, x)]),
        is_pole=is_pole,
    ),
    "gammasgn": special(lambda x: mp.sign(mp.gamma(x)), gamma_point, whole=(0,), is_pole=is_pole),
    "digamma": special(
        mp.digamma, lambda p: [p.gamma_argument()], floor=lambda x: [poles(0, x), 0], is_pole=is_pole
    ),
    "polygamma": special(
        exact.polygamma,
        polygamma_point,
        floor=lambda n, x: [poles(n, x), 0, poles(n + 1, x)],
        whole=(0,),
        adaptive=False,
        is_pole=lambda _, x: is_pole(x),
    ),
    "multigammaln": special(
        lambda a, d: d * (d - 1) / 4 * mp.log(mp.pi) + over_dimensions(lgamma)(a, d),
        multigammaln_point,
        slopes=lambda a, d: [over_dimensions(mp.digamma)(a, d), 0],
        floor=lambda a, d: [0, over_dimensions(lambda x: abs(mp.digamma(x)))(a, d), 0],
        whole=(1,),
        adaptive=False,
        is_pole=lambda a, d: a <= (d - 1) / 2,
    ),
    "lbeta": special(exact.lbeta, beta_point, floor=beta_floor, is_pole=lambda a, b: is_pole(a, b, a + b)),
    "beta": special(
        beta, beta_point, floor=times(beta, beta_floor), is_pole=lambda a, b: is_pole(a, b, a + b)
    ),
    "lchoose": special(
        lambda n, k: lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1),
        lchoose_point,
        floor=lchoose_floor,
        is_pole=lambda n, k: n in (k, 2 * k) or is_pole(n + 1, k + 1, n - k + 1),
    ),
    "poch": special(
        poch,
        poch_point,
        slopes=poch_slopes,
        floor=times(poch, poch_floor),
        is_pole=lambda x, m: is_pole(x, x + m),
    ),
    "zeta": special(exact.zeta, zeta_point, floor=zeta_floor, is_pole=lambda s, _: s <= 1),
    "zeta.negative": special(
        exact.zeta,
        lambda p: [p.whole(2, 24), -p.either(p.everyday(), p.power(-4, 2), p.beside(0.5, 1, 2.5))],
        rows=600,
        floor=negative_zeta_floor,
        whole=(0,),
        is_pole=lambda _, q: is_pole(q),
    ),
    **sequences.TABLES,
}
