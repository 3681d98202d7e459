//! What the sums over the number of amounts share: where their nodes lie, and how their terms are added.
//!
//! As a function of that number n, a term goes as exp(−(n ln(n/m) − n + m)/r), which is a Poisson mass at n/r with the rate
//! M = m/r. If that bell is wide, the sum over whole numbers is its integral, and so is a sum over far fewer nodes. By Poisson's
//! summation formula, nodes h apart err by exp(−M (1 − cos(2πr/h))).

use crate::formula::{Condition, Real, precision};
use std::f64::consts::TAU;

/// The sums leave out what is below exp(−`depth`) of the total.
pub fn depth() -> f64 {
    precision().pick(18.0, 38.0)
}

/// The h at which that error is exp(−`depth`), for M above `depth`.
pub fn longest_stride(peak: Real, r: Real) -> Real {
    let share = depth() * r / peak;
    TAU * r / ((2.0 * share).sqrt() * (1.0 + share / 9.0))
}

/// Whether nodes this far apart can stand for the whole numbers. `clearance` is −ln of the bell's height at 0.
///
/// The margin is for the derivatives, in which the ripples of the true sum are magnified.
pub fn is_smooth(stride: Real, clearance: Real) -> Condition {
    stride.greater(1.15) & clearance.greater(depth() + 18.0)
}

/// A sum of exponentials, and `N` sums that are weighted by them, all over the greatest term so far.
#[derive(Clone, Copy)]
pub struct Weighted<const N: usize> {
    pub ln_greatest: Real,
    pub total: Real,
    pub sums: [Real; N],
}

impl<const N: usize> Weighted<N> {
    /// With the term exp(`ln`) · `width` too. The condition is that its exponential is large enough to matter.
    pub fn with(self, ln: Real, width: Real, values: [Real; N]) -> (Self, Condition) {
        let (leads, gap) = (ln.greater(self.ln_greatest), (ln - self.ln_greatest).abs());
        let fall = ln.equal(f64::NEG_INFINITY).select(0.0, (-gap).exp());
        let (kept, weight) = (leads.select(fall, 1.0), leads.select(1.0, fall) * width);
        let sum = Self {
            ln_greatest: leads.select(ln, self.ln_greatest),
            total: self.total * kept + weight,
            sums: std::array::from_fn(|i| self.sums[i].mul_or_zero(kept) + values[i].mul_or_zero(weight)),
        };
        (sum, leads | gap.less(depth()))
    }

    pub fn means(self) -> [Real; N] {
        self.sums.map(|sum| sum / self.total)
    }
}
