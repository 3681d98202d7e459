"""The factorials and the Bernoulli numbers, as far as each float type reaches."""

from itertools import count, takewhile
from typing import Any

import mpmath as mp

from .fitting import Function
from .rust import constant, split


def finite_terms(term: Function, bits: int, exponent: int) -> list[Any]:
    """Each is rounded once, to so many bits."""
    rounded = (split(term(n), bits)[0] for n in count())
    return list(takewhile(lambda value: abs(value) < mp.ldexp(1, exponent), rounded))


def sequence(name: str, doc: str, term: Function) -> str:
    return constant(name, doc, finite_terms(term, 24, 128), finite_terms(term, 53, 1024))


def items() -> list[str]:
    return [
        sequence("FACTORIALS", "n!, from n = 0 until it overflows.", mp.factorial),
        sequence(
            "EVEN_BERNOULLI", "|B₂ⱼ|, from j = 0 until it overflows.", lambda j: abs(mp.bernoulli(2 * j))
        ),
    ]
