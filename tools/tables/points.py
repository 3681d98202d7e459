"""Seeded arguments for the reference tables: everyday, extreme, and beside each switch of method."""

import math
import random
import struct


class Points:
    """`single` keeps magnitudes within the range of `f32`."""

    def __init__(self, seed: str, single: bool) -> None:
        self.random = random.Random(f"{seed} {single}")
        self.single = single
        self.decades = 36 if single else 300

    def rounded(self, x: float) -> float:
        return float(struct.unpack("f", struct.pack("f", x))[0] if self.single else x)

    def either(self, *choices: float) -> float:
        return self.random.choice(choices)

    def between(self, low: float, high: float) -> float:
        return self.random.uniform(low, high)

    def power(self, low: float, high: float) -> float:
        return math.pow(10, self.between(low, high))

    def sign(self) -> float:
        return self.either(-1, 1)

    def beside(self, *marks: float) -> float:
        return self.either(*marks) * (1 + self.sign() * self.power(-7 if self.single else -15, -1))

    def wide(self) -> float:
        return self.power(-self.decades, self.decades)

    def everyday(self) -> float:
        return self.between(0.1, 20)

    def parameter(self) -> float:
        return self.either(self.everyday(), self.power(-6, 8), self.power(-2, 2))

    def location(self) -> float:
        return self.sign() * self.either(self.everyday(), self.power(-3, 3))

    def shape(self) -> float:
        return self.either(
            self.parameter(), self.parameter(), self.beside(0.5, 1, 2, 8, 12), self.whole(1, 20)
        )

    def whole(self, low: int, high: int) -> float:
        return self.random.randint(low, high)

    def score(self) -> float:
        return self.either(self.random.gauss(0, 1), self.between(-12, 12), self.sign() * self.power(-3, 2))

    def probability(self) -> float:
        near_one = 1 - self.power(-7 if self.single else -15, -0.5)
        return self.either(
            self.between(0.01, 0.99), self.power(-self.decades, -1), near_one, self.beside(0.0625, 0.5)
        )

    def gamma_argument(self) -> float:
        marks = self.beside(0.5, 1, 1.4616321449683623, 2, 8)
        negative = self.either(-self.everyday(), -self.power(-8, 5), -self.beside(0.5, 1, 2, 3, 2.5))
        return self.either(self.everyday(), self.between(0, 3), self.wide(), marks, negative)

    def beta_argument(self) -> float:
        return self.either(
            self.everyday(),
            self.everyday(),
            self.parameter(),
            self.wide(),
            self.beside(1, 4, 5, 10),
            self.whole(1, 20),
        )

    def gamma_value(self, a: float) -> float:
        """A value for Gamma(a, 1), in its body or far out in a tail."""
        if a < 1 and self.random.random() < 0.5:
            return self.either(self.power(-30, 0), self.beside(0.75), self.between(0, 3), self.power(0, 1.8))
        spread = a + math.sqrt(a) * self.score()
        return self.either(abs(spread), abs(spread), a * self.beside(0.31, 1, 2.35), a * self.power(-2, 1))

    def nearly(self, x: float, close: bool) -> float:
        return self.beside(x) if close else self.either(self.parameter(), x * self.power(-1, 1))
