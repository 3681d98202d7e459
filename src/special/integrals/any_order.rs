//! The exponential integral of any whole order.

use super::exponential::e0;
use crate::formula::{Domain, Real, branch, detached, precision, repeat};

/// Below this the fraction is slow, and above it the terms of the sum cancel.
const FAR: f64 = 1.5;
/// A round of the loop takes this many levels of the fraction, since on the CPU a round costs more than its arithmetic.
const LEVELS: u32 = 8;

functions! {
    /// The exponential integral Eₙ(x) = ∫ exp(−xt)/tⁿ dt over t ≥ 1, for whole `n` ≥ 0 of any size, and `x` ≥ 0.
    ///
    /// At 0 it is 1/(n − 1), or +∞ for `n` ≤ 1. `n` may be a tensor, and has gradient 0. An order that is not whole
    /// gives NaN, where SciPy truncates it.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::expn::<1>(2, 1.0).into_scalar();
    /// assert!((y - 0.148_495_5).abs() < 1e-7);
    /// ```
    pub fn expn(n: Count, x: UpToInfinity);
}

/// For n ≥ 1. Each use of (n − 1) Eₙ = e⁻ˣ − x Eₙ₋₁ gives a term, until they no longer count or E₁ is reached
/// (DLMF 8.19.7).
fn by_recurrence(n: Real, x: Real) -> Real {
    // Eₙ = e⁻ˣ sum + weight · E(order).
    let first = [0.0.into(), 1.0.into(), n];
    let [sum, weight, order] = repeat(precision().pick(16, 26), first, |[sum, weight, order]| {
        let term = weight / (order - 1.0);
        ([sum + term, -x * term, order - 1.0], order.greater(2.0) & term.still_changes(sum))
    });
    let last = order.equal(1.0).select(weight, 0.0).mul_or_zero(x.exp1());
    n.equal(1.0).select(x.exp1(), (-x).exp() * sum + last)
}

/// eˣ Eₙ(x) = 1/(x + n − 1·n/(x + n + 2 − 2(n + 1)/(x + n + 4 − …))), the even part of the fraction in DLMF §8.19.
/// Taken from its far end, it damps its own rounding.
fn by_fraction(n: Real, x: Real) -> Real {
    // This depth leaves less than ε/6, whatever the order.
    let depth = x.recip().sqrt().polynomial(&precision().pick([3.0, 6.0, 20.0], [6.0, 20.0, 80.0])).floor();
    let (rounds, base) = (((depth + (LEVELS - 1)) / LEVELS).floor(), x + n);
    let [tail, _] = repeat(precision().pick(3, 10), [0.0.into(), rounds * LEVELS], |mut state| {
        for _ in 0..LEVELS {
            let [tail, k] = state;
            state = [k * ((n - 1.0 + k) / (base + 2.0 * k - tail)), k - 1.0];
        }
        (state, state[1].greater(0.0))
    });
    (-x).exp() / (base - tail)
}

impl Real {
    /// Eₙ(`x`), where `self` is the order n. See [`expn`].
    pub fn expn(self, x: Real) -> Self {
        let n = self.detach();
        let positive = || {
            let size = x.detach();
            detached(|| branch(size.less(FAR), || by_recurrence(n, size), || by_fraction(n, size)))
                .with_partial(x, |x| -(n - 1.0).expn(x))
        };
        branch(n.less(1.0), || e0(x), positive).nan_unless(Domain::Count.holds(n) & x.greater_equal(0.0))
    }
}
