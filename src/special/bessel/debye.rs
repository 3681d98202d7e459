//! Debye's expansion of Iᵥ(x) (DLMF 10.41.3), in powers of 1/s for s = √(v² + x²), so that it holds down to v = 0:
//!
//! ln Iᵥ(x) = s − v asinh(v/x) − ln √(2πs) + Σ Eₖ(v²/s²)/sᵏ.
//!
//! That of Kᵥ(x)/π (DLMF 10.41.4) has the opposite sign in the first two terms, and for each odd k.
//! All of it is in terms of v/s, x/s and 1/s, which cannot overflow.

use super::{root::Root, second_kind::SecondKind};
use crate::{
    formula::{Condition, Real, detached, jvp, precision, when},
    special::{LN_SQRT_TAU, Wide, coefficients as table, series::surface},
};
use std::f64::consts::{LN_2, PI, TAU};

/// The expansion at one point, where it [`holds`](Self::holds).
#[derive(Clone, Copy)]
pub struct Debye {
    v: Real,
    x: Real,
    is_second_kind: bool,
}

fn ln_1p(rise: Wide) -> Wide {
    (rise + 1.0).normalized().ln_over(1.0.into(), Some(rise))
}

impl Debye {
    pub fn new(v: Real, x: Real) -> Self {
        Self { v, x, is_second_kind: false }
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

    /// Σ Pₖ(v²/s²)/(±s)ᵏ over k ≥ 1.
    fn series(self, polynomials: [&[&[f64]]; 2]) -> Real {
        let (square, inverse) = (self.share(0).powi(2), self.inverse());
        let inverse = if self.is_second_kind { -inverse } else { inverse };
        surface(precision().pick(polynomials[0], polynomials[1]), inverse, square) * inverse
    }

    /// ln Iᵥ(x) − s + v asinh(v/x): what is left without the terms that grow with the arguments.
    fn ln_amplitude(self) -> Real {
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
    fn angle(self) -> Real {
        (self.v / self.x * (1.0 + self.excess())).ln_1p()
    }

    /// The same for any x.
    fn any_angle(self) -> Real {
        let angle = self.angle();
        when(!angle.is_finite(), || self.v.ln() - self.x.ln() + LN_2, angle)
    }

    /// The derivative of the amplitude's logarithm in v.
    fn amplitude_order_slope(self) -> Real {
        jvp(|[v]| Self { v, ..self }.ln_amplitude(), [self.v], [1.0.into()]).1
    }

    /// The derivative of ln Iᵥ(x) in v. The expansion is even in v, and lacks the term −K₀(x)/I₀(x), which is all that is
    /// left at v = 0. That term is lost in rounding long before it changes with v.
    pub fn order_slope(self) -> Real {
        let terms = precision().pick(table::DEBYE[0], table::DEBYE[1]).iter().zip(1..);
        let odd = Vec::from_iter(terms.map(|(term, k)| if k % 2 == 1 { term[0] } else { 0.0 }));
        let at_zero = || PI * (-2.0 * (self.x + self.x.recip().polynomial(&odd) / self.x)).exp();
        self.amplitude_order_slope() - self.any_angle() - when(self.v.less(0.5), at_zero, 0.0.into())
    }

    /// s − v asinh(v/x), from that `angle`. It has no derivatives.
    fn plain_exponent(self, angle: Real) -> Real {
        let elsewhere = self.x + self.v * (self.excess() - angle);
        Root::PLAIN.exponent(self.v, self.x, elsewhere.into()).value()
    }

    /// ln Iᵥ(x), for a finite x ≥ 1. It has no derivatives.
    pub fn ln(self) -> Real {
        detached(|| self.plain_exponent(self.angle()) + self.ln_amplitude())
    }

    /// ln Iᵥ(x) − x, for x ≥ 1.
    pub fn ln_scaled(self) -> Real {
        self.v * (self.excess() - self.angle()) + self.ln_amplitude()
    }

    /// The derivative of that in x.
    pub fn ln_scaled_slope(self) -> Real {
        self.v / self.x * self.excess() - self.share(1) * self.inverse() * self.decay()
    }

    /// s − x − v asinh(v/x). `angle` takes the logarithm of 1 plus its argument.
    fn exponent(self, angle: impl Fn(Wide) -> Wide) -> Wide {
        let tangent = Wide::from(self.v).over(self.x);
        let secant = (tangent * tangent + 1.0).normalized().sqrt();
        let excess = tangent.divided_by((secant + 1.0).normalized());
        (excess - angle((tangent + tangent * excess).normalized())).normalized() * self.v
    }

    /// 1/√(2πs).
    fn factor(self) -> Real {
        let [long, _, most] = self.legs();
        (most / TAU).sqrt() / long.sqrt()
    }

    /// e⁻ˣ Iᵥ(x), for x ≥ 1, where it does not vanish. It has no derivatives.
    pub fn scaled(self) -> Real {
        detached(|| (self.exponent(ln_1p) + self.series(table::DEBYE)).exp_times(self.factor()))
    }

    /// Two factors of Kᵥ(x) exp(`power` · x). They have no derivatives.
    fn second_kind_factors(self, power: i32) -> [Real; 2] {
        let plain = Self { v: self.v.steady(), x: self.x.steady(), ..self };
        // Against a multiple of x the exponent may cancel, so its logarithm must be finer.
        let own =
            plain.exponent(if power == 1 { ln_1p } else { |rise: Wide| (rise + 1.0).normalized().fine_ln() });
        let exponent = match power {
            1 => own,
            0 => Root::PLAIN.exponent(plain.v, plain.x, own + plain.x),
            _ => Root::SCALED.exponent(plain.v, plain.x, own + plain.x + plain.x),
        };
        let exponent = -exponent.normalized() + plain.series(table::DEBYE);
        // The square of v/x would overflow, as the function long since has.
        let is_endless = (plain.v / plain.x).greater(1e18);
        let [near, far] = exponent.exp_in_parts();
        [near * (PI * plain.factor()), far].map(|factor| is_endless.select(f64::INFINITY, factor))
    }

    /// For x > 0. See [`SecondKind::new`].
    pub fn second_kind(self, power: i32) -> SecondKind {
        let own = Self { is_second_kind: true, ..self };
        let (Self { v, x, .. }, angle) = (own, own.any_angle());
        // What the amplitude adds to the fall, and its derivatives in v and in ln x.
        let rest = |v, x| Self { v, x, ..own }.share(1).powi(2) * Self { v, x, ..own }.decay();
        let (value, in_order) = jvp(|[v]| rest(v, x), [v], [1.0.into()]);
        let in_ln_x = jvp(|[x]| rest(v, x), [x], [x]).1;
        let (fall, fall_slope) = (v * own.excess() + value, own.share(0) + in_order);
        SecondKind {
            factors: own.second_kind_factors(power),
            ln: own.ln_amplitude() + PI.ln() - own.plain_exponent(angle),
            order_slope: angle + own.amplitude_order_slope(),
            fall,
            fall_slope,
            gap: fall + v,
            gap_slope: fall_slope + 1.0,
            bend: v + v * own.share(0) + (value - in_ln_x),
        }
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
