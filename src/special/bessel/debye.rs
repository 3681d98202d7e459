//! Debye's expansion of Iᵥ(x) (DLMF 10.41.3), in powers of 1/s for s = √(v² + x²), so that it holds down to v = 0:
//!
//! ln Iᵥ(x) = s − v asinh(v/x) − ln √(2πs) + Σ Eₖ(v²/s²)/sᵏ.
//!
//! All of it is in terms of v/s, x/s and 1/s, which cannot overflow.

use crate::{
    formula::{Condition, Real, detached, precision},
    special::{LN_SQRT_TAU, Wide, coefficients as table},
};
use std::f64::consts::TAU;

/// The expansion at one point, where it [`holds`](Self::holds).
#[derive(Clone, Copy)]
pub struct Debye {
    v: Real,
    x: Real,
}

impl Debye {
    pub fn new(v: Real, x: Real) -> Self {
        Self { v, x }
    }

    pub fn holds(self) -> Condition {
        let least = table::DEBYE_FROM.of(precision())[0];
        (self.v * self.v + self.x * self.x).greater_equal(least * least)
    }

    /// The greater argument, the lesser over it, and the greater over s. They have no derivatives.
    fn legs(self) -> [Real; 3] {
        let (v, x) = (self.v.detach(), self.x.detach());
        let long = v.less(x).select(x, v);
        let slope = v.less(x).select(v, x) / long;
        [long, slope, (1.0 + slope * slope).sqrt().recip()]
    }

    /// v/s for argument 0, and x/s for argument 1. The quotient rule would cancel beside 1.
    fn share(self, argument: usize) -> Real {
        let [_, slope, most] = self.legs();
        let shares = [slope * most, most];
        let value = self.v.less(self.x).select(shares[argument], shares[1 - argument]);
        value.with_partials(&[self.v, self.x], |i, own| {
            let other = self.share(1 - argument);
            other * self.inverse() * if i == argument { other } else { -own }
        })
    }

    /// 1/s.
    fn inverse(self) -> Real {
        let [long, _, most] = self.legs();
        (most / long).with_partials(&[self.v, self.x], |i, inverse| -self.share(i) * inverse * inverse)
    }

    /// Σ Pₖ(v²/s²)/sᵏ over k ≥ 1.
    fn series(self, polynomials: [&[&[f64]]; 2]) -> Real {
        let (square, inverse) = (self.share(0).powi(2), self.inverse());
        let terms = precision().pick(polynomials[0], polynomials[1]).iter().rev();
        let sum = terms.map(|term| square.polynomial(term)).reduce(|sum, term| sum * inverse + term);
        sum.expect("the series has terms") * inverse
    }

    /// ln Iᵥ(x) − s + v asinh(v/x): what is left without the terms that grow with the arguments.
    pub fn ln_amplitude(self) -> Real {
        let [long, _, most] = self.legs();
        let ln_s = (long / most).ln().with_partials(&[self.v, self.x], |i, _| self.share(i) * self.inverse());
        self.series(table::DEBYE) - (0.5 * ln_s + LN_SQRT_TAU)
    }

    /// The derivative of the amplitude's logarithm in x, over −x/s².
    fn decay(self) -> Real {
        0.5 - self.series(table::DEBYE_SLOPE)
    }

    /// (s − x)/v.
    fn excess(self) -> Real {
        self.share(0) / (1.0 + self.share(1))
    }

    /// asinh(v/x), for x ≥ 1.
    pub fn angle(self) -> Real {
        (self.v / self.x * (1.0 + self.excess())).ln_1p()
    }

    /// ln Iᵥ(x) − x, for x ≥ 1.
    pub fn ln_scaled(self) -> Real {
        self.v * (self.excess() - self.angle()) + self.ln_amplitude()
    }

    /// The derivative of that in x.
    pub fn ln_scaled_slope(self) -> Real {
        self.v / self.x * self.excess() - self.share(1) * self.inverse() * self.decay()
    }

    /// e⁻ˣ Iᵥ(x), for x ≥ 1, where it does not vanish. It has no derivatives.
    pub fn scaled(self) -> Real {
        detached(|| {
            let tangent = Wide::from(self.v).over(self.x);
            let square = (tangent * tangent + 1.0).normalized();
            let root = square.high.sqrt();
            let secant = Wide::new(root, 0.5 * (square.low() - root.mul_sub_exact(root, square.high)) / root);
            let excess = tangent.divided_by((secant + 1.0).normalized());
            let rise = (tangent + tangent * excess).normalized();
            let angle = (rise + 1.0).normalized().ln_over(1.0.into(), Some(rise));
            let exponent = (excess - angle).normalized() * self.v + self.series(table::DEBYE);
            let [long, _, most] = self.legs();
            exponent.exp_times((most / TAU).sqrt() / long.sqrt())
        })
    }

    /// ln(Γ(v + 1) (2/x)ᵛ Iᵥ(x)) − x, for v ≥ 1 and x ≥ 1. Stirling's form of Γ takes away
    /// the terms that would cancel.
    pub fn ln_normalized_scaled(self) -> Real {
        let (v, [p, c]) = (self.v, [0, 1].map(|i| self.share(i)));
        // s/v − 1.
        let rise = self.x * (c / (1.0 + p)) / v;
        let rest = (self.series(table::DEBYE) + v.stirling(0)) - 0.5 * rise.ln_1p();
        rest - v * (2.0 * c / (1.0 + p + c) + (0.5 * rise).ln_1p())
    }

    /// Iᵥ₊₁(x)/Iᵥ(x), 1 less that, and the same ratio over x.
    pub fn ratios(self) -> [Real; 3] {
        let ([p, c], inverse) = ([0, 1].map(|i| self.share(i)), self.inverse());
        let (first, rest) = ((1.0 + p).recip(), inverse * self.decay());
        [c * (first - rest), p * (1.0 + self.excess()) * first + c * rest, inverse * (first - rest)]
    }
}
