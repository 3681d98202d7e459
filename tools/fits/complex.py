"""The Faddeeva function, and ln Γ of a complex argument."""

from typing import Any

import mpmath as mp

from .fitting import Function, horner
from .rust import EPSILONS, constant

# The spacing of the trapezoidal rule and its number of positive nodes, in `f32` and in `f64`.
STEPS, NODES = (mp.mpf(5) / 8, mp.mpf(7) / 16), (8, 16)
# ln Γ(1 + u) is fitted for Re u ≥ LEFT and |u| ≤ RADIUS.
LEFT, RADIUS = -0.5, 8


def trapezoid_weights(step: Any, nodes: int) -> list[Any]:
    return [(2 if k else 1) * step / mp.pi * mp.exp(-((k * step / 2) ** 2)) for k in range(2 * nodes)]


def boundary() -> list[Any]:
    """The upper half of the region's edge. Its points crowd towards the singularities."""
    top = mp.sqrt(RADIUS**2 - LEFT**2)
    corner = mp.atan2(top, LEFT)
    side = [mp.mpc(LEFT, mp.sinh(mp.asinh(2 * top) * (k + 0.25) / 44) / 2) for k in range(44)]
    return side + [RADIUS * mp.expj(corner * (k + 0.25) / 19.25) for k in range(20)]


def fit_poles(f: Function, count: int) -> tuple[list[tuple[Any, Any]], Any]:
    """The pairs (t, c) of Σ c/(u + t), and the worst relative error of either part of that sum.

    Both parts of the error are harmonic, so it is enough to fit them on the edge. The method is that of
    `fit_degree`, with a row for each part.
    """
    us = boundary()
    ys = [f(u) for u in us]
    denominators, weights = [(u + 4) ** count for u in us], [mp.mpf(1)] * len(us)
    fits = []
    for sweep in range(8):
        rows = []
        for u, y, denominator, weight in zip(us, ys, denominators, weights, strict=True):
            powers = [mp.sqrt(weight) / denominator * u**k for k in range(count + 1)]
            row = powers[:count] + [-y * power for power in powers[1:]] + [y * powers[0]]
            rows += [[entry.real / y.real for entry in row], [entry.imag / y.imag for entry in row]]
        *columns, target = zip(*rows, strict=True)
        normal = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
        solution = list(mp.lu_solve(normal, mp.matrix([mp.fdot(a, target) for a in columns])))
        top, bottom = solution[:count], [mp.mpf(1), *solution[count:]]
        denominators = [horner(bottom, u) for u in us]
        gaps = [horner(top, u) / q - y for u, q, y in zip(us, denominators, ys, strict=True)]
        errors = [
            max(abs(gap.real / y.real), abs(gap.imag / y.imag)) for gap, y in zip(gaps, ys, strict=True)
        ]
        fits.append((max(errors), top, bottom))
        if sweep >= 2:
            weights = [w * (e / max(errors) + 1e-3) for w, e in zip(weights, errors, strict=True)]
    error, top, bottom = min(fits)
    slope = [k * c for k, c in enumerate(bottom)][1:]
    roots = mp.polyroots(bottom[::-1], maxsteps=200, extraprec=200)
    poles = [(-root, horner(top, root) / horner(slope, root)) for root in roots]
    # Then no term of either part can cancel another.
    assert all(t > -LEFT and c > 0 for t, c in poles)
    return sorted(poles, reverse=True), error


def pole_table(name: str, doc: str, f: Function, counts: tuple[int, int], row: Function) -> str:
    fits = [fit_poles(f, count) for count in counts]
    errors = [float(error / eps) for (_, error), eps in zip(fits, EPSILONS, strict=True)]
    assert max(errors) < 0.3, (name, errors)
    doc = f"{doc}\n/// Error of the fit: {errors[0]:.2f} ε in `f32`, {errors[1]:.2f} ε in `f64`."
    return constant(name, doc, *([v for pole in poles for v in row(pole)] for poles, _ in fits))


def items() -> list[str]:
    least = mp.findroot(mp.digamma, 1.46) - 1

    def lgamma_row(pole: tuple[Any, Any]) -> list[Any]:
        t, c = pole
        moved = c * t * (t + 1) / (t + least) ** 2
        return [t, c, c * (t + LEFT), moved, moved * (t + least)]

    return [
        constant("FADDEEVA_STEP", "The spacing h of the trapezoidal rule.", [STEPS[0]], [STEPS[1]]),
        constant(
            "FADDEEVA_WEIGHTS",
            "(2h/π) exp(−t²) at t = 0, h/2, h, …, with the first one halved.",
            *map(trapezoid_weights, STEPS, NODES),
        ),
        pole_table(
            "LGAMMA_POLES",
            "ln Γ(1 + u) = u (u − 1) Σ c/(u + t), for Re u ≥ −1/2 and |u| ≤ 8. "
            "About the root 1 + m of ψ, that is a\n"
            "/// constant plus (u − m)² Σ e/(u + t). Each row is t, c, c (t − 1/2), e and e (t + m).",
            lambda u: mp.loggamma(1 + u) / (u * (u - 1)),
            (10, 21),
            lgamma_row,
        ),
        pole_table(
            "DIGAMMA_POLES",
            "ψ(1 + u) = (u − m) Σ c/(u + t), in the same region. Each row is t, c and c (t + m).",
            lambda u: mp.digamma(1 + u) / (u - least),
            (8, 15),
            lambda pole: [pole[0], pole[1], pole[1] * (pole[0] + least)],
        ),
    ]
