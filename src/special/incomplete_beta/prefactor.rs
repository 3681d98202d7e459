//! xᵃ yᵇ/B(a, b), over ab/(a + b).
//!
//! With c = a + b and G(z) = zᶻ⁻¹ e⁻ᶻ/Γ(z), it is (cx/a)ᵃ (cy/b)ᵇ G(a) G(b)/G(c). G goes to 1 with z and
//! falls as 1/√(2πz), so this form serves shapes of every size.

use super::BetaArgs;
use crate::{
    formula::{Real, precision, when},
    special::Wide,
};
use std::f64::consts::TAU;

/// The factor is `scale · exp(exponent)`.
#[derive(Clone, Copy)]
pub struct BetaPrefactor {
    pub exponent: Wide,
    pub scale: Real,
    /// ln(cx/a) and ln(cy/b).
    pub ln_ratios: [Wide; 2],
    /// What the exponent has besides their multiples.
    pub remainder: Real,
}

impl BetaPrefactor {
    pub fn new(BetaArgs { a, b, x, y, shortfall, beyond }: BetaArgs) -> Self {
        let total = Wide::from(a) + b;
        let ln_ratio = |x: Wide, shape: Real, excess: Wide| {
            let (product, c) = (total * x, total.high);
            let ln = product.ln_over(shape.into(), Some(excess));
            let by_logs = || [x.high.ln() + (c.ln() - shape.ln()), 0.0.into()];
            let [high, low] =
                when(product.high.less(precision().min_positive()), by_logs, [ln.high, ln.low()]);
            let ln = Wide::new(high, low);
            beyond.map_or(ln, |beyond| ln + x.high.less(0.5).select(beyond, 0.0))
        };
        let (left, right) = (ln_ratio(x, a, -shortfall), ln_ratio(y, b, shortfall));
        // G(z) = exp(−remainder)/√(2π size).
        let remainder = |z: Real| z.less(1.0).select(z.lgamma_reduced(), z.stirling(0));
        let size = |z: Real| z.less(1.0).select(1.0 / TAU, z);
        let (greatest, least) = (a.less(b).select(b, a), a.less(b).select(a, b));
        let remainder = (remainder(total.high) - remainder(greatest)) - remainder(least);
        Self {
            exponent: left * a + right * b + remainder,
            scale: (size(total.high) / size(greatest) * (1.0 / TAU) / size(least)).sqrt(),
            ln_ratios: [left, right],
            remainder,
        }
    }
}
