"""The KL pairs, beyond those of the gamma, normal and Poisson families among themselves.

Within a family, half of the points have a q that is nearly p, and the value's error is relative. A partial
is a sum of terms of either sign, whose size is √(KL · H), where H is the second derivative in that argument.

Between two families, the value is measured against at least 1, and a result may also be off by what one
rounding of each argument does to it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import mpmath as mp

from exact import Function, kl_finite, logistic_sides

from . import kl_forms as forms
from .divergences import pair
from .families import gaussians, truncated
from .points import Points
from .table import Arguments, Table

DIGITS = 130


def table(
    exact_form: Function,
    arguments: Arguments,
    rows: int = 200,
    across: bool = False,
    is_pole: Function | None = None,
    exponent: Function | None = None,
    least: Function | None = None,
) -> Table:
    def function(*args: Any) -> Any:
        with mp.workdps(DIGITS):
            return exact_form(*args)

    def floor(*args: Any) -> list[Any]:
        value, slopes, bends = function(*args), [], []
        for i, x in enumerate(args):
            step = mp.ldexp(abs(x), -70)
            above, below = (function(*args[:i], x + h, *args[i + 1 :]) for h in (step, -step))
            slopes.append(abs(above - below) / (2 * step))
            bends.append(abs(above + below - 2 * value) / step**2)
        if not across:
            sizes = [0, *(mp.sqrt(value * bend) for bend in bends)]
            return list(map(max, sizes, least(value, *args))) if least else sizes
        size = 1 + value + mp.fsum(abs(x) * slope for x, slope in zip(args, slopes, strict=True))
        return [size, *(mp.sqrt(size * bend) + abs(x) * bend for x, bend in zip(args, bends, strict=True))]

    def is_left_out(*args: Any) -> bool:
        """Equal arguments have a test of their own."""
        return args[: len(args) // 2] == args[len(args) // 2 :] or bool(is_pole and is_pole(*args))

    return Table(function, arguments, rows, floor, exponent=exponent, is_pole=is_left_out)


def across(p: Callable[..., forms.Moments], count: int, to: Function, arguments: Arguments) -> Table:
    """`count` of the arguments are p's."""
    return table(lambda *args: to(p(*args[:count]), *args[count:]), arguments, 100, across=True)


def near(p: Points, values: Sequence[float]) -> list[float]:
    """The values, then as many that are all nearly the same, or some exactly, or within a factor of 10."""
    kind = p.whole(0, 2)
    moved = p.whole(0, len(values) - 1)
    choices = (
        [p.beside(x), p.beside(x) if i == moved else x, x * p.power(-1, 1)] for i, x in enumerate(values)
    )
    return [*values, *(choice[int(kind)] for choice in choices)]


def logit(p: Points) -> float:
    return p.sign() * p.either(p.between(0, 8), p.power(-6, 0), p.between(8, 60))


def slope(p: Points) -> float:
    return p.sign() * p.either(p.between(0, 8), p.power(-6, 0), p.power(0, 6))


def two(draw: Callable[[Points], float]) -> Arguments:
    return lambda p: [x := draw(p), p.either(p.beside(x), draw(p))]


def is_improbable(*chances: Any) -> bool:
    return bool(max(chances) >= 1)


def located(p: Points) -> list[float]:
    loc, scale = p.location(), p.parameter()
    if p.sign() > 0:
        return near(p, [scale * p.between(-3, 3), scale])
    return [loc, scale, loc + scale * p.between(-5, 5), scale * p.power(-1, 1)]


def interval(p: Points) -> list[float]:
    low = p.parameter()
    return [low, low * (1 + p.power(-5, 3))]


def unit_interval(p: Points) -> list[float]:
    low = p.either(p.between(0.01, 0.9), p.power(-8, -1))
    return [low, low + (1 - low) * p.either(p.between(0.01, 0.99), p.power(-5, -1), 1 - p.power(-5, -1))]


def beside_normal(moments: Callable[..., forms.Moments], draw: Arguments) -> Arguments:
    def point(p: Points) -> list[float]:
        given = draw(p)
        own = moments(*map(mp.mpf, given))
        stddev = float(mp.sqrt(own.variance))
        return [*given, float(own.mean) + stddev * p.score(), stddev * p.power(-1, 1)]

    return point


def beside_gamma(moments: Callable[..., forms.Moments], draw: Arguments) -> Arguments:
    def point(p: Points) -> list[float]:
        given, c = draw(p), p.shape()
        return [
            *given,
            c,
            c / float(moments(*map(mp.mpf, given)).mean) * p.either(p.beside(1), p.power(-1, 1)),
        ]

    return point


def shapes(p: Points) -> list[float]:
    return [p.shape(), p.shape()]


def windows(p: Points) -> list[float]:
    loc, scale, low, high = truncated.window(p)
    unit, close = min(scale, high - low), p.sign() > 0
    margins = [unit * (p.power(-6, -1) if close else p.power(-2, 1)) for _ in range(2)]
    step = p.power(-6, -1) if close else p.between(0.1, 0.9)
    moved = [loc + p.sign() * step * scale, scale * (1 + p.sign() * step)]
    return [loc, scale, low, high, *moved, low - margins[0], high + margins[1]]


def is_not_nested(*args: Any) -> bool:
    return not args[6] < args[2] < args[3] < args[7]


def tril(p: Points) -> list[float]:
    """The lower triangle of a well conditioned 2 × 2 matrix, of whichever kind."""
    first, second = p.power(-2, 2), p.power(-2, 2)
    return [first, min(first, second) * p.sign() * p.between(0.05, 0.6), second]


def symmetric(a: Sequence[Any]) -> Any:
    return mp.matrix([[a[0], a[1]], [a[1], a[2]]])


def is_indefinite(*args: Any) -> bool:
    return bool(args[-3] * args[-1] < 1.5 * args[-2] ** 2)


def totals_floor(_: Any, *args: Any) -> list[Any]:
    """Where one class holds nearly everything, its term cancels that of the totals."""
    half = len(args) // 2
    a, c = mp.fsum(args[:half]), mp.fsum(args[half:])
    return [mp.log(c / a) ** 2 / 4, *(abs(mp.log(c / a)) / total for total in [a] * half + [c] * half)]


def bounds_floor(value: Any, *args: Any) -> list[Any]:
    """A bound that lies beyond all of the mass is not felt."""
    return [0, *[0, 0, mp.sqrt(value) / args[1], mp.sqrt(value) / args[1]] * 2]


def low_rank_floor(_: Any, *args: Any) -> list[Any]:
    """The gradients do not have the value's relative accuracy."""
    return [0, *(1 / abs(x) for x in args)]


def trace_floor(value: Any, *args: Any) -> list[Any]:
    """The same, where the trace may be huge."""
    return [0, *((1 + value) / abs(x) for x in args)]


def low_rank(a: Sequence[Any]) -> Any:
    factor = gaussians.matrix(a[:6], 3)
    return factor * factor.T + mp.diag(a[6:])


def low_rank_point(p: Points) -> list[float]:
    size = p.power(-1, 1.5)
    return near(
        p, [size * p.sign() * p.between(0.1, 1) for _ in range(6)] + [p.power(-0.5, 0.5) for _ in range(3)]
    )


def of_matrices(covariance: Callable[[Sequence[Any]], Any]) -> Table:
    def form(*a: Any) -> Any:
        return forms.covariances(covariance(a[:3]), covariance(a[3:]))

    return table(form, lambda p: near(p, tril(p)), 100, is_pole=is_indefinite)


def asymmetric(p: Points) -> list[float]:
    scale, kappa = p.parameter(), p.either(p.power(-1, 1), p.power(-4, 4))
    return near(p, [scale * p.between(-3, 3), scale, kappa])


def beside_diagonal(
    name: str, covariance: Callable[[Sequence[Any]], Any], draw: Arguments, **options: Any
) -> dict[str, Table]:
    """Both orders. The arguments are the diagonal's scales, and then those of the matrix."""
    size = covariance(draw(Points("", single=True))).rows

    def point(p: Points) -> list[float]:
        given, close = draw(p), p.sign() > 0
        matrix = covariance(given)
        return [*(p.nearly(float(mp.sqrt(matrix[i, i])), close) for i in range(size)), *given]

    def form(order: int) -> Function:
        return lambda *a: forms.covariances(
            *[mp.diag([x * x for x in a[:size]]), covariance(a[size:])][::order]
        )

    return {
        f"kl.Diagonal.{name}": table(form(1), point, 60, **options),
        f"kl.{name}.Diagonal": table(form(-1), point, 60, **options),
    }


def nearly_diagonal(p: Points) -> list[float]:
    first, between, second = tril(p)
    return [first, between * p.either(1, p.power(-6, 0)), second]


def faint_low_rank(p: Points) -> list[float]:
    unit, size = p.power(-6, 8), p.power(-4, 1.5)
    factor = [unit * size * p.sign() * p.between(0.1, 1) for _ in range(6)]
    return factor + [unit**2 * p.power(-0.5, 0.5) for _ in range(3)]


def from_tril(a: Sequence[Any]) -> Any:
    return gaussians.from_tril(mp.matrix([[a[0], 0], [a[1], a[2]]]))


def any_two(p: Points, values: Sequence[float], last: float) -> list[float]:
    """As `near`, but q's `last` argument may have any size."""
    *others, usual = near(p, values)
    return [*others, p.either(usual, usual, last)]


def on_sphere(dimensions: int) -> Table:
    def concentration(p: Points) -> float:
        # The series is slow between the order and its square.
        kappa = p.either(p.parameter(), dimensions * p.power(-1, 1))
        return kappa * 100 if dimensions > 100 and 1e4 < kappa < 1e6 else kappa

    def point(p: Points) -> list[float]:
        # Beside an axis, one rounding turns a vector by far less than ε, and such an angle is not resolved.
        size = p.power(-6, 8)
        loc = [size * p.sign() * p.between(0.2, 1) for _ in range(2)]
        return any_two(p, [*loc, concentration(p)], concentration(p))

    return table(partial(forms.von_mises_fisher, dimensions), point, 100)


def matrix_normal(*a: Any) -> Any:
    return forms.covariances(
        *(forms.kronecker(symmetric(a[i : i + 3]), symmetric(a[i + 3 : i + 6])) for i in (0, 6))
    )


def chances(form: Callable[[Sequence[Any], Sequence[Any]], Any], name: str) -> dict[str, Table]:
    def of_probs(p: Any, q: Any) -> Any:
        with mp.workdps(400):
            return form([p, 1 - p], [q, 1 - q])

    return {
        f"kl.{name}": table(of_probs, two(Points.probability), is_pole=is_improbable),
        f"kl.{name}Logits": table(lambda p, q: form(logistic_sides(p), logistic_sides(q)), two(logit)),
    }


def gumbel_beside(draw: Arguments, spread: Function, centre: Function) -> Arguments:
    def point(p: Points) -> list[float]:
        given = draw(p)
        scale = spread(*given) * p.power(-0.7, 2)
        return [*given, centre(*given) + scale * p.between(-8, 8), scale]

    return point


def one_location(p: Points) -> list[float]:
    return [p.location(), p.parameter()]


def pareto_with(least_alpha: float) -> Arguments:
    return lambda p: [p.parameter(), least_alpha + p.power(-4, 6)]


TABLES = {
    **chances(kl_finite, "Bernoulli"),
    **chances(lambda p, q: kl_finite(p, q) / p[0], "Geometric"),
    "kl.Beta": table(forms.dirichlet, lambda p: near(p, shapes(p)), 400, least=totals_floor),
    "kl.Dirichlet": table(forms.dirichlet, lambda p: near(p, [*shapes(p), p.shape()]), least=totals_floor),
    "kl.Cauchy": table(forms.cauchy, located),
    "kl.ContinuousBernoulli": table(
        lambda p, q: forms.to_continuous_bernoulli(forms.continuous_bernoulli(p), q), two(slope)
    ),
    "kl.Gumbel": table(forms.gumbel_gumbel, located, exponent=lambda a, b, c, d: abs(c - a) / d + b / d),
    "kl.Laplace": table(forms.laplace_laplace, located),
    "kl.Pareto": table(
        lambda a, b, c, d: d * mp.log(a / c) + mp.log(b / d) + d / b - 1,
        pair(Points.parameter, Points.parameter),
        is_pole=lambda a, _, c, __: a <= c,
    ),
    "kl.TruncatedNormal": table(forms.truncated_normal, windows, is_pole=is_not_nested, least=bounds_floor),
    "kl.VonMises": table(
        forms.von_mises, lambda p: near(p, [p.between(-7, 7), p.either(p.between(0, 12), p.parameter())])
    ),
    "kl.Weibull": table(
        forms.weibull_weibull,
        lambda p: near(p, [p.parameter(), p.power(-1, 0.5)]),
        exponent=lambda a, b, c, d: d * abs(mp.log(a / c)) + d / b,
    ),
    "kl.MultivariateNormal.scale_tril": of_matrices(from_tril),
    "kl.MultivariateNormal.covariance": of_matrices(symmetric),
    "kl.MultivariateNormal.precision": of_matrices(lambda a: symmetric(a) ** -1),
    "kl.LowRankMultivariateNormal": table(
        lambda *a: forms.covariances(low_rank(a[:9]), low_rank(a[9:])),
        low_rank_point,
        60,
        least=low_rank_floor,
    ),
    **beside_diagonal("scale_tril", from_tril, nearly_diagonal),
    **beside_diagonal("covariance", symmetric, nearly_diagonal),
    **beside_diagonal("precision", lambda a: symmetric(a) ** -1, nearly_diagonal),
    **beside_diagonal("LowRank", low_rank, faint_low_rank, least=trace_floor),
    "kl.AsymmetricLaplace": table(forms.asymmetric_laplace, asymmetric),
    "kl.Wishart": table(
        lambda *a: forms.wishart(a[0], symmetric(a[1:4]), a[4], symmetric(a[5:])),
        lambda p: near(p, [1 + p.parameter(), *tril(p)]),
        100,
        is_pole=lambda *a: min(a[0], a[4]) <= 1 or is_indefinite(*a),
    ),
    "kl.InverseWishart": table(
        lambda *a: forms.inverse_wishart(a[0], symmetric(a[1:4]), a[4], symmetric(a[5:])),
        lambda p: near(p, [1 + p.parameter(), *tril(p)]),
        100,
        is_pole=lambda *a: min(a[0], a[4]) <= 1 or is_indefinite(*a),
    ),
    "kl.MatrixNormal": table(
        matrix_normal,
        lambda p: near(p, [*tril(p), *tril(p)]),
        60,
        is_pole=lambda *a: is_indefinite(*a) or is_indefinite(*a[:9]),
    ),
    **{
        f"kl.LKJ.{size}": table(partial(forms.lkj, size), lambda p: any_two(p, [p.shape()], p.shape()), 60)
        for size in (2, 5, 60)
    },
    **{f"kl.VonMisesFisher.{dimensions}": on_sphere(dimensions) for dimensions in (2, 3, 64, 1000)},
    "kl.InverseGaussian": table(forms.inverse_gaussian, pair(Points.parameter, Points.parameter)),
    "kl.Bernoulli.Poisson": table(
        lambda p, rate: kl_finite([p, 1 - p], [rate * mp.exp(-rate), mp.exp(-rate)]),
        lambda p: [
            x := p.either(p.between(0.01, 0.99), p.power(-12, -1)),
            p.either(p.beside(x), p.parameter()),
        ],
    ),
    "kl.Beta.Normal": across(forms.beta, 2, forms.to_normal, beside_normal(forms.beta, shapes)),
    "kl.Beta.Gamma": across(forms.beta, 2, forms.to_gamma, beside_gamma(forms.beta, shapes)),
    "kl.Beta.ContinuousBernoulli": across(
        forms.beta, 2, forms.to_continuous_bernoulli, lambda p: [*shapes(p), slope(p)]
    ),
    "kl.ContinuousBernoulli.Normal": across(
        forms.continuous_bernoulli,
        1,
        forms.to_normal,
        beside_normal(forms.continuous_bernoulli, lambda p: [slope(p)]),
    ),
    "kl.ContinuousBernoulli.Exponential": across(
        forms.continuous_bernoulli,
        1,
        forms.to_exponential,
        lambda p: [x := slope(p), p.either(p.beside(abs(x)), p.parameter())],
    ),
    "kl.Gumbel.Normal": across(forms.gumbel, 2, forms.to_normal, beside_normal(forms.gumbel, one_location)),
    "kl.Laplace.Normal": across(
        forms.laplace, 2, forms.to_normal, beside_normal(forms.laplace, one_location)
    ),
    "kl.Pareto.Normal": across(forms.pareto, 2, forms.to_normal, beside_normal(forms.pareto, pareto_with(2))),
    "kl.Pareto.Gamma": across(forms.pareto, 2, forms.to_gamma, beside_gamma(forms.pareto, pareto_with(1))),
    "kl.Uniform.Normal": across(forms.uniform, 2, forms.to_normal, beside_normal(forms.uniform, interval)),
    "kl.Uniform.Gamma": across(forms.uniform, 2, forms.to_gamma, beside_gamma(forms.uniform, interval)),
    "kl.Uniform.Beta": across(forms.uniform, 2, forms.to_beta, lambda p: [*unit_interval(p), *shapes(p)]),
    "kl.Uniform.ContinuousBernoulli": across(
        forms.uniform, 2, forms.to_continuous_bernoulli, lambda p: [*unit_interval(p), slope(p)]
    ),
    "kl.Uniform.Pareto": across(
        forms.uniform,
        2,
        forms.to_pareto,
        lambda p: [*(ends := interval(p)), ends[0] / (1 + p.power(-5, 2)), p.parameter()],
    ),
    "kl.Weibull.Gamma": across(
        forms.weibull,
        2,
        forms.to_gamma,
        beside_gamma(forms.weibull, lambda p: [p.parameter(), p.either(p.beside(1), p.power(-1, 3))]),
    ),
    "kl.Normal.Laplace": table(forms.normal_laplace, located, 100, across=True),
    "kl.Normal.Gumbel": table(
        forms.normal_gumbel, gumbel_beside(one_location, lambda _, b: b, lambda a, _: a), 100, across=True
    ),
    "kl.Gamma.Gumbel": table(
        forms.gamma_gumbel,
        gumbel_beside(shapes, lambda a, b: a**0.5 / b, lambda a, b: a / b),
        100,
        across=True,
    ),
    "kl.Uniform.Gumbel": table(
        forms.uniform_gumbel,
        gumbel_beside(interval, lambda a, b: (b - a) / 5, lambda a, _: a),
        100,
        across=True,
    ),
}
