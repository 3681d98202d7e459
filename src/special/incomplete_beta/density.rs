//! The logarithm of the beta density, in a form whose terms stay small however large the shapes are.
//!
//! With c = a + b, it is made of ln(cx/a) and ln(cy/b), as in Loader (2000). They are summed in two parts,
//! since the result passes through 0 while its terms do not.

use super::{UnitPoint, args::BetaArgs, prefactor::BetaPrefactor};
use crate::{
    formula::Real,
    special::{Wide, digamma_minus_ln_step},
};

/// The pieces of the density at one place, for positive, finite shapes. They have no derivatives.
pub struct BetaDensity {
    point: BetaArgs,
    prefactor: BetaPrefactor,
}

impl BetaDensity {
    pub fn new(a: Real, b: Real, place: UnitPoint) -> Self {
        Self::at(place.whole_point(a, b))
    }

    fn at(point: BetaArgs) -> Self {
        Self { point, prefactor: BetaPrefactor::new(point) }
    }

    /// The log density of x.
    pub fn ln(&self) -> Real {
        self.ln_with([-1.0, -1.0], self.point.a + self.point.b)
    }

    /// ln(xᵃ yᵇ/B(a, b) · (cx/a)ⁱ (cy/b)ʲ · `factor` · c/(ab)), where the `powers` are i and j.
    pub fn ln_with(&self, powers: [f64; 2], factor: Real) -> Real {
        let (BetaArgs { a, b, .. }, BetaPrefactor { ln_ratios: [left, right], remainder, scale, .. }) =
            (self.point, self.prefactor);
        let varying =
            left.mul_or_zero(Wide::from(a) + powers[0]) + right.mul_or_zero(Wide::from(b) + powers[1]);
        (varying + (Wide::from(factor * scale).ln() + remainder)).value()
    }

    /// ln(cx/a) and ln(cy/b).
    pub fn ln_ratios(&self) -> [Real; 2] {
        self.prefactor.ln_ratios.map(Wide::value)
    }

    /// a − cx, which is the derivative of ln(xᵃ yᵇ) in the logit.
    pub fn shortfall(&self) -> Wide {
        self.point.shortfall
    }

    /// The derivatives of the log density in a and b.
    pub fn shape_slopes(&self) -> [Real; 2] {
        let (BetaArgs { a, b, .. }, [left, right]) = (self.point, self.ln_ratios());
        [left + digamma_minus_ln_step(a, b), right + digamma_minus_ln_step(b, a)]
    }
}

/// ln(xᵃ⁻¹ yᵇ⁻¹/B(a, b)), for positive, finite shapes and x in [0, 1], with its first derivatives.
///
/// y is 1 − x, and both are normalized. Only the lesser is read, for its value and its derivatives.
pub fn beta_log_density(a: Real, b: Real, x: Wide, y: Wide) -> Real {
    let [x, y] = UnitPoint::at(x, y).pair();
    let density = BetaDensity::at(BetaArgs::new(a.detach(), b.detach(), x.detach(), y.detach()));
    density.ln().with_partials(&[a, b, x.high], |i, _| {
        if i < 2 {
            return density.shape_slopes()[i];
        }
        let (left, right) = (Wide::from(a) - 1.0, Wide::from(b) - 1.0);
        let inside = (left * y - right * x).value() / (x.high * y.high);
        // At an end whose shape is 1, that is 0/0.
        let one_term = left.high.mul_or_zero(x.high.recip()) - right.high.mul_or_zero(y.high.recip());
        (a.equal(1.0) | b.equal(1.0)).select(one_term, inside)
    })
}
