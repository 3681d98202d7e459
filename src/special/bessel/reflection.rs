//! Iᵥ(x) for a negative order v = −a: it is Iₐ(x) + c Kₐ(x), where c = (2/π) sin aπ (DLMF 10.27.2).

use super::second_kind::{SecondKind, times_over};
use crate::{
    formula::{Condition, Real},
    special::sinc::Turns,
};

/// c and its derivative in a.
fn coefficient(v: Real) -> [Real; 2] {
    let turns = Turns::of(v.exactly().wide());
    [-2.0 * turns.sin_over_pi(), 2.0 * turns.cos()]
}

/// The sum, or the second term if they are opposite infinities.
fn with_greater(lesser: Real, greater: Real) -> Real {
    (lesser + greater).is_nan().select(greater, lesser + greater)
}

/// c e⁻ˣ Kₐ(x), from the factors of e⁻ˣ Kₐ(x).
pub fn scaled_term(v: Real, x: Real, k: SecondKind) -> Real {
    let [c, c_slope] = coefficient(v);
    let times = |factor: Real| factor.mul_or_zero(k.factors[0]).mul_or_zero(k.factors[1]);
    times(c).detach().with_partials(&[v, x], |i, term| match i {
        0 => -times(c_slope + c.mul_or_zero(k.order_slope)),
        _ => -times_over(term, k.fall, x) - 2.0 * term,
    })
}

/// How Iₐ(x) and c Kₐ(x) compare, at an order a ≥ 0 that differs from −v by a whole number.
#[derive(Clone, Copy)]
pub struct Mixture {
    x: Real,
    k: SecondKind,
    c: Real,
    /// Iₐ₊₁(x)/Iₐ(x).
    ratio: Real,
    is_mostly_first: Condition,
    /// The two terms over the greater one.
    shares: [Real; 2],
    /// Kₐ(x) times the derivative of c, over the greater term.
    rate: Real,
}

impl Mixture {
    /// `k` has the factors of Kₐ(x) itself.
    pub fn new(v: Real, x: Real, k: SecondKind, ratio: Real) -> Self {
        let [c, c_slope] = coefficient(v);
        // Kₐ/Iₐ, by the Wronskian (DLMF 10.28.2). The difference of their logarithms would lose the digits of x.
        let balance = k.value().mul_or_zero(k.value().mul_or_zero(x * ratio + (x + k.gap)));
        let second = c.mul_or_zero(balance);
        let is_mostly_first = second.abs().less_equal(1.0);
        let shares = [is_mostly_first.select(1.0, second.recip()), is_mostly_first.select(second, 1.0)];
        let rate = c_slope.mul_or_zero(is_mostly_first.select(balance, c.recip()));
        Self { x, k, c, ratio, is_mostly_first, shares, rate }
    }

    /// ln I₋ₐ(x) and its derivatives in a and x, from ln Iₐ(x) and its derivative in a.
    pub fn ln(self, a: Real, ln: Real, order_slope: Real) -> [Real; 3] {
        let (Self { x, k, c, ratio, .. }, [first, second]) = (self, self.shares);
        let value = self.is_mostly_first.select(ln + second.ln_1p(), k.ln + (c * (1.0 + first)).ln());
        let in_order = first.mul_or_zero(order_slope) + second.mul_or_zero(k.order_slope);
        let in_x = (first * a - second.mul_or_zero(k.fall)) / x + (first * ratio - second);
        [value, with_greater(in_order, self.rate) / (first + second), in_x / (first + second)]
    }

    /// I₋ₐ(x)/I₋ₐ₋₁(x) = (Iₐ − c Kₐ)/(Iₐ₊₁ + c Kₐ₊₁), and its derivatives in a and x. It takes the derivative of ln Iₐ(x)
    /// in a, and those of the ratio.
    pub fn ratio(self, order_slope: Real, ratio_slopes: [Real; 2]) -> [Real; 3] {
        let (Self { x, k, ratio, .. }, [first, second]) = (self, self.shares);
        let (top, pole) = (first - second, x + k.gap);
        // One over the denominator, and that over x. Either may overflow where the other does not.
        let inverse = (first * ratio + times_over(second, pole, x)).recip();
        let over_x = (first * ratio * x + second.mul_or_zero(pole)).recip();
        let both = (x * ratio + pole).mul_or_zero(over_x);
        let product = |factors: [Real; 3]| factors[0].mul_or_zero(factors[1]).mul_or_zero(factors[2]);
        let own = ratio_slopes.map(|slope| product([first * slope, inverse, inverse]));

        let shift = first.mul_or_zero(self.rate + second.mul_or_zero(k.order_slope - order_slope));
        let in_order = own[0] + product([second.mul_or_zero(k.gap_slope), over_x, inverse]);
        let in_x = own[1] - product([second.mul_or_zero(k.bend), over_x, over_x]);
        [
            top * inverse,
            -with_greater(top * in_order, product([shift, both, inverse])),
            with_greater(-(top * in_x), product([first * second, both, both])),
        ]
    }
}
