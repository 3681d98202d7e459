"""Sums in log space, the logistic function, products with logarithms, and Lambert's function."""

import math
from fractions import Fraction
from typing import Any

import mpmath as mp

from exact import Function

from .points import Points
from .table import Table, special

# Beyond this, an exponential need only overflow or underflow.
REACH = 10**4


def exp(x: Any) -> Any:
    return mp.exp(max(-REACH, min(REACH, x)))


def expit(x: Any) -> Any:
    return 1 / (1 + exp(-x))


def softplus(x: Any) -> Any:
    return x if x > REACH else mp.log1p(exp(x))


def log1mexp(x: Any) -> Any:
    return mp.log(-mp.expm1(x)) if x > -1 else mp.log1p(-exp(x))


def size(p: Points) -> float:
    underflow = 104 if p.single else 746
    return p.either(
        p.between(0, 3), p.everyday(), p.between(0, underflow), p.wide(), p.beside(math.log(2), 1)
    )


def real(p: Points) -> list[float]:
    return [p.sign() * size(p)]


def two_logs(p: Points) -> list[float]:
    x = p.either(p.location(), p.location(), *real(p))
    complement = float(log1mexp(mp.mpf(x))) if x < 0 else p.location()
    return [x, p.either(p.location(), x + real(p)[0], x + p.location(), p.beside(x), *real(p), complement)]


def log_sum(base: Any) -> Table:
    def parts(x: Any, y: Any) -> list[Any]:
        return [max(x, y), softplus(-abs(x - y) * mp.log(base)) / mp.log(base)]

    return special(
        lambda x, y: mp.fsum(parts(x, y)),
        two_logs,
        slopes=lambda x, y: [expit(sign * (x - y) * mp.log(base)) for sign in (1, -1)],
        floor=lambda x, y: [max(map(abs, parts(x, y))), 0, 0],
        adaptive=False,
    )


def ratio_point(p: Points) -> list[float]:
    x = p.either(p.between(0, 1), p.wide())
    return [x, p.either(p.between(0, 1), p.wide(), p.beside(x), x * p.beside(3, 1 / 3))]


def above_minus_one(p: Points) -> float:
    small = p.sign() * p.power(-p.decades, 0)
    return p.either(p.between(-1, 3), small, p.wide(), p.probability() - 1, p.beside(2, -2 / 3))


def box_cox(ln: Function, shift: int) -> Table:
    def point(p: Points) -> list[float]:
        x = p.rounded(
            above_minus_one(p) if shift else p.either(p.everyday(), p.everyday(), p.wide(), p.beside(1))
        )
        scale = abs(float(ln(mp.mpf(x)))) if x > -shift else 1
        switch = p.beside(1.5, 88 if p.single else 709) / max(scale, 1e-30)
        return [x, p.sign() * p.either(p.between(0, 3), p.between(0, 3), 1, p.power(-p.decades, 2), switch)]

    return special(
        lambda x, power: mp.expm1(power * ln(x)) / power, point, is_pole=lambda x, _: x + shift in (0, 1)
    )


def sinc_point(p: Points) -> list[float]:
    return [
        p.sign()
        * p.either(p.between(0, 2), p.everyday(), p.wide(), p.power(1, 7), p.beside(0.5, 1, 1.4303, 9))
    ]


def sinc_slope(x: Any) -> Any:
    with mp.workdps(700):
        return (mp.cospi(x) - mp.sincpi(x)) / x


def factor(p: Points) -> float:
    return p.either(p.location(), p.location(), p.sign() * p.wide())


def exp2(x: Any) -> Any:
    return mp.power(2, max(-REACH, min(REACH, x)))


def exp2_point(p: Points) -> list[float]:
    top, bottom = (128, 150) if p.single else (1024, 1075)
    ends = p.either(p.beside(top, -bottom, 2 - top), top + p.between(-1, 1))
    return [
        p.either(
            *real(p), p.location(), p.between(-bottom, top), p.whole(-bottom, top) / p.either(1, 2), ends
        )
    ]


def round_point(p: Points) -> list[float]:
    whole = math.floor(2 ** p.between(-1, 26 if p.single else 55))
    below_half = 0.5 - 2.0 ** -p.whole(20, 25 if p.single else 54)
    return [
        p.sign() * p.either(p.everyday(), p.wide(), whole, whole + 0.5, p.beside(whole + 0.5), below_half)
    ]


def lambertw(x: Any, k: Any = 0) -> Any:
    with mp.workdps(60):
        return mp.re(mp.lambertw(x, int(k)))


def lambertw_slope(x: Any, k: Any = 0) -> Any:
    w = lambertw(x, k)
    return 1 / (mp.exp(w) * (1 + w))


def lambertw_argument(p: Points, k: float = 0) -> float:
    meeting = -(1 - p.power(-7.2 if p.single else -15.9, -0.5)) / math.e
    shared = [meeting, p.beside(-0.3), p.between(-1 / math.e, 0), -p.power(-p.decades, -0.5)]
    if k:
        return p.either(*shared, p.between(-1 / math.e, 0), -p.power(-6, -0.5))
    tiny = p.sign() * p.beside(2.0 ** (-25 if p.single else -54))
    return p.either(
        *shared, p.between(-0.36, 20), p.between(-0.36, 3), p.wide(), p.either(tiny, p.power(0, 6))
    )


def lambertw_edge(x: float, k: float = 0) -> Any:
    """SciPy's where that is real, on the two branches that are served."""
    is_real = x > -1 / math.e and (k == 0 or (k == -1 and x <= 0))
    return lambertw(mp.mpf(x), k) if is_real else mp.nan


TABLES = {
    "logaddexp": log_sum(mp.e),
    "logaddexp2": log_sum(2),
    "logsubexp": special(
        lambda x, y: x + log1mexp(y - x),
        lambda p: sorted(two_logs(p), reverse=True),
        slopes=lambda x, y: [-1 / mp.expm1(max(y - x, -REACH)), -1 / mp.expm1(min(x - y, REACH))],
        floor=lambda x, y: [max(abs(x), -log1mexp(y - x)), 0, 0],
        adaptive=False,
        is_pole=lambda x, y: x == y,
    ),
    "log1mexp": special(
        lambda x: log1mexp(-abs(x)), real, slopes=lambda x: [mp.sign(x) / mp.expm1(min(abs(x), REACH))]
    ),
    "log1pmx": special(lambda x: mp.log1p(x) - x, lambda p: [above_minus_one(p)], is_pole=lambda x: x <= -1),
    "expm1": special(lambda x: mp.expm1(max(-REACH, min(REACH, x))), real, slopes=lambda x: [exp(x)]),
    "softplus": special(softplus, real, slopes=lambda x: [expit(x)]),
    "softplus_inv": special(lambda y: y + log1mexp(-y), lambda p: [size(p)]),
    "expit": special(expit, real, slopes=lambda x: [expit(x) * expit(-x)]),
    "log_expit": special(lambda x: -softplus(-x), real, slopes=lambda x: [expit(-x)]),
    "logit": special(
        lambda p: mp.log(p / (1 - p)),
        lambda p: [p.either(p.probability(), p.probability(), p.beside(0.25))],
        is_pole=lambda p: p in (0.5, 1),
    ),
    "xlogy": special(
        lambda x, y: x * mp.log(y),
        lambda p: [factor(p), p.either(p.everyday(), p.wide(), p.beside(1))],
        is_pole=lambda _, y: y == 1,
    ),
    "xlog1py": special(
        lambda x, y: x * mp.log1p(y), lambda p: [factor(p), above_minus_one(p)], is_pole=lambda _, y: y <= -1
    ),
    "entr": special(
        lambda x: -x * mp.log(x),
        lambda p: [p.either(p.probability(), p.wide(), p.beside(1, 1 / math.e))],
        floor=lambda _: [0, 1],
        is_pole=lambda x: x == 1,
    ),
    "rel_entr": special(
        lambda x, y: x * mp.log(x / y), ratio_point, floor=lambda x, y: [0, 1, 0], is_pole=lambda x, y: x == y
    ),
    "kl_div": special(lambda x, y: x * mp.log(x / y) - x + y, ratio_point, is_pole=lambda x, y: x == y),
    "boxcox": box_cox(mp.log, 0),
    "boxcox1p": box_cox(mp.log1p, 1),
    "sinc": special(
        mp.sincpi,
        sinc_point,
        slopes=lambda x: [sinc_slope(x)],
        floor=lambda x: [0, abs(mp.sincpi(x) / x) if abs(x) > 1 else 0],
        adaptive=False,
    ),
    "exp2": special(exp2, exp2_point, slopes=lambda x: [exp2(x) * mp.ln2], adaptive=False),
    "log1p": special(
        mp.log1p, lambda p: [above_minus_one(p)], slopes=lambda x: [1 / (1 + x)], is_pole=lambda x: x <= -1
    ),
    "round": special(lambda x: mp.mpf(round(Fraction(float(x)))), round_point, whole=(0,), adaptive=False),
    "lambertw": special(
        lambertw,
        lambda p: [lambertw_argument(p)],
        slopes=lambda x: [lambertw_slope(x)],
        adaptive=False,
        is_pole=lambda x: x < -1 / mp.e,
        edge=lambertw_edge,
    ),
    "lambertw_with": special(
        lambertw,
        lambda p: [lambertw_argument(p, k := p.either(0, -1, -1, -1)), k],
        slopes=lambda x, k: [lambertw_slope(x, k), 0],
        whole=(1,),
        adaptive=False,
        is_pole=lambda x, _: x < -1 / mp.e,
        edge=lambertw_edge,
    ),
}
