//! The dilogarithm, from one logarithm of its argument.

use crate::{
    formula::{Real, detached, precision},
    special::coefficients as table,
};
use std::f64::consts::PI;

/// In |ln x|.
const FAR: f64 = 2.0;

functions! {
    /// Spence's function ∫₁ˣ ln(t)/(1 − t) dt, for `x` ≥ 0. As in SciPy, it is the dilogarithm Li₂ of 1 − x.
    ///
    /// It is π²/6 at 0, and keeps its digits beside its root, 1.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::spence::<1>(2.0).into_scalar();
    /// assert!((y + std::f32::consts::PI.powi(2) / 12.0).abs() < 2e-7);
    /// ```
    #[doc(alias = "dilog", alias = "dilogarithm")]
    pub fn spence(x: UpToInfinity);
}

/// In u = −ln x, the function is odd but for one term, and has no singularity within 2π of 0.
fn near(u: Real) -> Real {
    u + u * u * (u * (u * u).fitted(&table::SPENCE_NEAR) - 0.25)
}

/// For a small y, Li₂(1 − y) = π²/6 − ln y ln(1 − y) − Li₂(y), and Li₂(1 − 1/y) = −½ ln² y − Li₂(1 − y)
/// (DLMF §25.12(i)).
fn far(x: Real, u: Real) -> Real {
    let y = x.less(1.0).select(x, x.recip());
    let shortfall = y.mul_or_zero(u.abs() * y.fitted(&table::SPENCE_LN) + y.fitted(&table::SPENCE_FAR));
    let of_small = PI * PI / 6.0 - shortfall;
    x.less(1.0).select(of_small, -0.5 * u * u - of_small)
}

/// ln(x)/(1 − x). Beside 1 it is Taylor's series, so that its derivatives keep their digits.
fn slope(x: Real) -> Real {
    let (gap, terms) = (1.0 - x, 1..=precision().pick(5, 10));
    let series = gap.polynomial(&Vec::from_iter(terms.map(|k| -1.0 / f64::from(k))));
    gap.abs().less(1.0 / 64.0).select(series, x.equal(f64::INFINITY).select(0.0, x.ln() / gap))
}

impl Real {
    /// See [`spence`].
    pub fn spence(self) -> Self {
        let value = detached(|| {
            let u = 0.0 - self.ln();
            u.abs().greater(FAR).select(far(self, u), near(u))
        });
        value.with_partial(self, slope)
    }
}
