"""Gauss's hypergeometric function."""

import math
from functools import cache
from typing import Any

import mpmath as mp
import scipy.special as sp

from .points import Points
from .table import Table, special

BOX = 50
STEP_BITS = 90


def is_pole(x: Any) -> bool:
    return bool(-math.inf < x <= 0 and x == mp.floor(x))


def gauss(a: Any, b: Any, c: Any, x: Any) -> Any:
    """mpmath raises its own precision until the terms' cancellation is covered."""
    return mp.hyp2f1(a, b, c, x, maxprec=40_000, maxterms=10**6).real


@cache
def results(a: Any, b: Any, c: Any, x: Any) -> list[Any]:
    """The value and the four partials. Those in the parameters are differences, with more bits for
    each factor that can make one far smaller than the value. A large parameter gets more too: mpmath
    ends a series at its first negligible term, and near a pole of the later ones they rise again."""
    small = sum(max(0, -mp.mag(factor)) for factor in (a, b, x))
    large = min(2 * int(abs(a) + abs(b) + 2 * abs(c)), 2000)
    with mp.workprec(2 * STEP_BITS + 40 + small + large):
        step = mp.ldexp(1, -STEP_BITS)
        from_pole = abs(c - min(0, mp.nint(c)))
        steps = (step * min(1, abs(a)), step * min(1, abs(b)), mp.ldexp(step, min(0, mp.mag(from_pole))))
        value = gauss(a, b, c, x)
        moved = [gauss(mp.fadd(a, steps[0], exact=True), b, c, x)]
        moved += [gauss(a, mp.fadd(b, steps[1], exact=True), c, x)]
        moved += [gauss(a, b, mp.fadd(c, steps[2], exact=True), x)]
        next_a, next_b, next_c = (mp.fadd(p, 1, exact=True) for p in (a, b, c))
        in_x = a * b / c * gauss(next_a, next_b, next_c, x)
        return [value, *((other - value) / h for other, h in zip(moved, steps, strict=True)), in_x]


def envelopes(a: Any, b: Any, c: Any, x: Any) -> list[Any]:
    """For F and F′, which cross zero: the slope of each, over the fastest rate at which a solution of
    the equation can change. Away from a zero that is below the result itself. The others have none."""
    value, *_, slope = results(a, b, c, x)
    span, drag = x * (1 - x), c - (a + b + 1) * x
    rate = 1 + abs(drag) + abs(x) + mp.sqrt((abs(a) + 1) * (abs(b) + 1) * abs(span))
    return [abs(span * slope) / rate, 0, 0, 0, abs(a * b * value - drag * slope) / rate]


def nearly_whole(p: Points, low: int, high: int) -> float:
    gap = p.sign() * p.either(0, p.power(-7 if p.single else -15, -1), p.beside(1 / 32))
    return p.whole(low, high) + gap


def parameter(p: Points) -> float:
    sized = p.sign() * p.either(p.power(-1, 1.69), p.power(-3, 1))
    anywhere = p.between(-BOX, BOX)
    return p.rounded(p.either(anywhere, anywhere, sized, nearly_whole(p, -49, 49), p.whole(-99, 99) / 2))


def place(p: Points) -> float:
    near_one = 1 - p.either(p.power(-7.2 if p.single else -15.9, -1), p.power(-3, -0.5))
    last = 1 - 2.0 ** (-24 if p.single else -53) * p.whole(1, 3)
    switch = p.beside(-0.4, -0.25, 0.25, 0.5, 0.85)
    rare = p.either(last, switch, p.sign() * p.power(-20, -1), p.sign() * p.power(-3, -1))
    return p.either(p.between(0, 1), p.between(-1, 1), p.between(-BOX, 0), -p.power(-1, 1.69), near_one, rare)


def beside_a_zero(a: float, b: float, c: float, x: float) -> float:
    """Newton's method, as long as it stays in the box."""
    with mp.workprec(70):
        for _ in range(8):
            slope = a * b / c * gauss(a + 1, b + 1, c + 1, x)
            closer = float(x - gauss(a, b, c, x) / slope) if slope else x
            x = closer if -BOX < closer < 0.99 else x
    return x


def small_pair(p: Points, deepest: int) -> list[float]:
    """F is nearly 1, and a pole of c magnifies what is left. The product of a and b may underflow."""
    a, b = (p.sign() * p.either(p.power(-12, -5), p.power(-25, -2), p.beside(1 / 128)) for _ in range(2))
    gap = p.either(p.power(-6 if p.single else -14, -3), p.power(-6, -3), p.beside(128**-0.5))
    return [a, b, p.sign() * gap - p.whole(1, deepest)]


def in_the_box(p: Points) -> list[float]:
    while True:
        a, b, c, x = parameter(p), parameter(p), parameter(p), place(p)
        whole = nearly_whole(p, -50, 50)
        match p.whole(0, 18):
            case 0 | 1:
                return [p.between(0.1, 5), p.between(0.1, 5), p.between(0.1, 5), p.between(-2, 0.9)]
            case 2:
                a, b, c = (p.between(-6, 6) for _ in range(3))
            case 3:
                b = c - a - whole
            case 4:
                b = a + whole
            case 5:
                a = c - whole
            case 6:
                a = nearly_whole(p, -49, -1)
            case 7:
                c = nearly_whole(p, -49, 0)
            case 8:
                a, b, c = (nearly_whole(p, -49, 49) for _ in range(3))
            case 9:
                a, b = nearly_whole(p, -49, -1), c - whole
            case 10:
                tiny = p.sign() * p.power(-20, -2)
                a, c = p.random.choice([(tiny, c), (a, tiny), (tiny, nearly_whole(p, -49, 0))])
            case 11 if p.whole(0, 1):
                a, b, c = p.between(-BOX, -10), p.between(10, BOX), p.rounded(p.between(-10, 10))
                x = beside_a_zero(p.rounded(a), p.rounded(b), c, p.between(0.1, 0.9))
            case 16 | 17:
                a, b, c = small_pair(p, 49)
                x = p.either(-p.power(-0.6, 0.3), -p.power(-0.6, 1.69), x)
            case 18 if p.whole(0, 1):
                a = p.sign() * p.power(-33, -20)
                c = a * p.either(1, p.sign() * p.power(-3, 3))
        if max(abs(a), abs(b), abs(c)) <= BOX:
            return [a, b, c, x] if p.whole(0, 1) else [b, a, c, x]


def outside(p: Points) -> list[float]:
    a, b, c = parameter(p), parameter(p), parameter(p)
    match p.whole(0, 5):
        case 0:
            return [*(p.between(-5, 5) for _ in range(3)), -p.power(1.7, 25)]
        case 1:
            return [a, b, c, -p.power(1.7, 7)]
        case 2:
            return [p.power(0, 3), p.power(0, 3), p.power(1.7, 3.5), p.between(-1, 0.9)]
        case 3:
            a, b = p.sign() * p.power(2, 7), p.sign() * p.power(0, 2)
            return [a, b, c, p.sign() * p.power(-2, 1.5) / abs(a)]
        case 4:
            if p.whole(0, 1):
                return [*small_pair(p, 200), -p.power(-0.6, 2)]
            return [*small_pair(p, 20), -p.power(1.7, 17)]
    return [*(p.between(-300, 300) for _ in range(3)), p.between(-3, 0.95)]


def edge(a: float, b: float, c: float, x: float) -> Any:
    """SciPy's values, but for three things. A polynomial is always its own finite sum, where SciPy's
    depends on the order of a and b. Above 1, where the function is complex, it is NaN. And an infinite
    argument has a value only if the series has a single term."""
    degree = min((int(-p) for p in (a, b) if is_pole(p)), default=math.inf)
    if degree == 0 or x == 0:
        return 1
    if x > 1 and degree == math.inf:
        return math.nan
    if is_pole(c) and degree > -c:
        return math.inf
    if c == math.inf and math.isfinite(a + b + x):
        return 1
    if x == 1 and degree == math.inf and c - a - b <= 0:
        return math.inf
    if not math.isfinite(a + b + c + x):
        return math.nan
    if degree == math.inf:
        return sp.hyp2f1(a, b, c, x)
    return sum(
        mp.rf(a, k) * mp.rf(b, k) / mp.rf(c, k) * x**k / mp.factorial(k) for k in range(int(degree) + 1)
    )


def table(arguments: Any, **options: Any) -> Table:
    return special(
        lambda *args: results(*args)[0],
        arguments,
        slopes=lambda *args: results(*args)[1:],
        floor=envelopes,
        adaptive=False,
        is_pole=lambda a, b, c, x: is_pole(c) or x >= 1,
        **options,
    )


TABLES = {"hyp2f1": table(in_the_box, edge=edge), "hyp2f1.outside": table(outside, rows=400)}
