"""LKJ with 3 rows, and InverseWishart and MatrixNormal with 2. Matrices are flattened by rows."""

import math
from collections.abc import Callable
from typing import Any

import mpmath as mp

from tables.points import Points
from tables.table import Table

from .matrices import determinant, inverse, lkj_ln_total, ln_multigamma, sizes, squared, symmetric

Entries = list[Any]


def times(a: Entries, b: Entries) -> Entries:
    return [a[i] * b[j] + a[i + 1] * b[j + 2] for i in (0, 2) for j in (0, 1)]


def lower_factor(p: Points) -> list[float]:
    first, second = (math.sqrt(p.parameter()) for _ in range(2))
    return [first, 0, second * p.between(-1.5, 1.5), second]


def lkj_determinant(*x: Any) -> Any:
    a, b, c = ((x[i] + x[j]) / 2 for i, j in ((1, 3), (2, 6), (5, 7)))
    return x[0] * x[4] * x[8] + 2 * a * b * c - x[8] * a * a - x[4] * b * b - x[0] * c * c


def lkj_log_prob(eta: Any, *x: Any) -> Any:
    return (eta - 1) * mp.log(lkj_determinant(*x)) - lkj_ln_total(eta)


def lkj_entropy(eta: Any) -> Any:
    """The mean of ln det is the slope of the total."""
    mean_ln_det = mp.fsum(
        m * 2 * (mp.log(2) + mp.digamma(b) - mp.digamma(2 * b)) for m, b in ((2, eta + 0.5), (1, eta))
    )
    return lkj_ln_total(eta) - (eta - 1) * mean_ln_det


def lkj_point(p: Points) -> list[float]:
    """From two correlations and a partial one."""
    eta = p.shape()
    a, b, partial = (math.tanh(min(2, max(-2, p.score() / math.sqrt(2 * eta + 1)))) for _ in range(3))
    c = a * b + partial * math.sqrt((1 - a * a) * (1 - b * b))
    return [eta, 1, a, b, a, 1, c, b, c, 1]


def lkj_floor(eta: Any, *x: Any) -> Entries:
    """Rounding the correlations moves ln det by about 1/det − 1, and the inverse by a like share."""
    det = lkj_determinant(*x)
    size = abs(eta - 1) / det**2
    in_value = (size * (1 if i % 4 == 0 else mp.sqrt(1 - det)) for i in range(9))
    return [1 + abs(eta - 1) * (1 / det - 1), min(1, 1 / eta) + 1 / det - 1, *in_value]


def inverse_wishart_log_prob(df: Any, scale: Entries, x: Entries) -> Any:
    power = -(df + 3) / 2 * mp.log(determinant(x)) - mp.fdot(scale, inverse(x)) / 2
    return power - df * mp.log(2) + df / 2 * mp.log(determinant(scale)) - ln_multigamma(df)


def inverse_wishart_entropy(df: Any, scale: Entries) -> Any:
    digammas = mp.digamma(df / 2) + mp.digamma((df - 1) / 2)
    return 1.5 * mp.log(determinant(scale) / 4) + ln_multigamma(df) - (df + 3) / 2 * digammas + df


def inverse_wishart(
    name: str,
    given: Callable[[list[float]], list[float]],
    scale: Callable[..., Entries],
    slope_sizes: Callable[[Entries], Entries],
    whole: tuple[int, ...] = (),
) -> dict[str, Table]:
    """`given` takes the scale's Cholesky factor to the parameter, and `scale` takes that to the scale."""

    def degrees(p: Points) -> float:
        return 1 + max(p.shape(), 1e-6)

    def point(p: Points) -> list[float]:
        df, lower = degrees(p), lower_factor(p)
        first, second = (math.exp(p.score() / math.sqrt(df + 400)) / math.sqrt(df) for _ in range(2))
        root = times(lower, [first, 0, second * p.between(-1, 1) / math.sqrt(df), second])
        return [df, *given(lower), *squared(*root)]

    def log_prob(df: Any, *rest: Any) -> Any:
        return inverse_wishart_log_prob(df, scale(*rest[:4]), symmetric(*rest[4:]))

    def floor(df: Any, *rest: Any) -> Entries:
        """The effect of rounding the value once. Each slope is a difference that crosses zero."""
        psi, x = scale(*rest[:4]), symmetric(*rest[4:])
        pull = times(inverse(x), times(psi, inverse(x)))
        slopes = [other / 2 - (df + 3) / 2 * own for own, other in zip(inverse(x), pull, strict=True)]
        weight = df + mp.fdot(psi, inverse(x))
        value = 1 + mp.fsum(abs(slope * entry) for slope, entry in zip(slopes, x, strict=True))
        condition = x[0] * x[3] / determinant(x)
        in_value = (weight * condition * size for size in sizes(inverse(x)))
        return [value, condition, *(weight * condition * size for size in slope_sizes(psi)), *in_value]

    return {
        f"{name}.log_prob": Table(log_prob, point, 200, floor, whole),
        f"{name}.entropy": Table(
            lambda df, *rest: inverse_wishart_entropy(df, scale(*rest)),
            lambda p: [degrees(p), *given(lower_factor(p))],
            100,
            # The logarithms of the scale and of df may cancel.
            lambda df, *rest: [1 + 4.5 * mp.log(df), 1 / df, *slope_sizes(scale(*rest))],
            whole,
        ),
    }


def in_covariance(sigma: Entries) -> Entries:
    return sizes(inverse(sigma))


def in_factor(sigma: Entries) -> Entries:
    return [mp.sqrt(inverse(sigma)[i]) for i in (0, 0, 3, 3)]


def matrix_normal(
    name: str,
    given: Callable[[list[float]], list[float]],
    scale: Callable[..., Entries],
    slope_sizes: Callable[[Entries], Entries],
    whole: tuple[int, ...] = (),
) -> dict[str, Table]:
    """The normal whose covariance is the Kronecker product. The arguments are as for `inverse_wishart`."""

    def point(p: Points) -> list[float]:
        rows, columns = lower_factor(p), lower_factor(p)
        offset = times(times(rows, [p.score() for _ in range(4)]), [columns[i] for i in (0, 2, 1, 3)])
        loc = [entry * p.location() for entry in offset]
        return [*loc, *given(rows), *given(columns), *(m + x for m, x in zip(loc, offset, strict=True))]

    def ln_dets(*a: Any) -> Entries:
        return [mp.log(determinant(scale(*a[i : i + 4]))) for i in (4, 8)]

    def distance(*a: Any) -> Any:
        u, v = (inverse(scale(*a[i : i + 4])) for i in (4, 8))
        offset = [a[12 + i] - a[i] for i in range(4)]
        pairs = ((i, j) for i in range(4) for j in range(4))
        return mp.fsum(
            offset[i] * u[i // 2 * 2 + j // 2] * v[i % 2 * 2 + j % 2] * offset[j] for i, j in pairs
        )

    def in_scales(weight: Any, *a: Any) -> Entries:
        return [weight * size for i in (4, 8) for size in slope_sizes(scale(*a[i : i + 4]))]

    def terms(*a: Any) -> Any:
        """The four logarithms of the factors' diagonals may cancel."""
        matrices = [scale(*a[i : i + 4]) for i in (4, 8)]
        return 4 + mp.fsum(abs(mp.log(m[0])) + abs(mp.log(determinant(m) / m[0])) for m in matrices)

    def floor(*a: Any) -> Entries:
        u, v = (inverse(scale(*a[i : i + 4])) for i in (4, 8))
        in_loc = [mp.sqrt(distance(*a) * u[i] * v[j]) for i in (0, 3) for j in (0, 3)]
        return [terms(*a) + distance(*a) / 2, *in_loc, *in_scales(2 + distance(*a), *a), *in_loc]

    return {
        f"{name}.log_prob": Table(
            lambda *a: -distance(*a) / 2 - mp.fsum(ln_dets(*a)) - 2 * mp.log(2 * mp.pi),
            point,
            200,
            floor,
            whole,
        ),
        f"{name}.entropy": Table(
            lambda *a: mp.fsum(ln_dets(*a)) + 2 * mp.log(2 * mp.pi * mp.e),
            lambda p: point(p)[:12],
            100,
            lambda *a: [terms(*a), 0, 0, 0, 0, *in_scales(2, *a)],
            whole,
        ),
    }


TABLES = {
    "LKJ.log_prob": Table(lkj_log_prob, lkj_point, 200, lkj_floor),
    "LKJ.entropy": Table(lkj_entropy, lambda p: [p.shape()], 200, lambda eta: [1, min(1, 1 / eta)]),
    **inverse_wishart("InverseWishart", lambda lower: squared(*lower), symmetric, in_covariance),
    **inverse_wishart("InverseWishartScaleTril", lambda lower: lower, squared, in_factor, whole=(2,)),
    **inverse_wishart(
        "InverseWishartPrecision",
        lambda lower: inverse(squared(*lower)),
        lambda *m: inverse(symmetric(*m)),
        sizes,
    ),
    **matrix_normal("MatrixNormal", lambda lower: lower, squared, in_factor, whole=(5, 9)),
    **matrix_normal("MatrixNormalCovariance", lambda lower: squared(*lower), symmetric, in_covariance),
}
