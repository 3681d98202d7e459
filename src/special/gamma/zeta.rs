//! The Hurwitz zeta function.

use super::is_pole;
use crate::{
    formula::{Real, branch, detached, jvp, precision, repeat, when},
    special::{
        Wide,
        coefficients::{BERNOULLI, LN_2},
        sinc::Turns,
    },
};

functions! {
    /// The Hurwitz zeta function ζ(s, q) = Σ (q + k)⁻ˢ over k ≥ 0, for `s` ≥ 1.
    ///
    /// It is +∞ at `s` = 1 and where `q` is 0 or a negative whole number. Any other negative `q` needs a
    /// whole `s`, whose gradient is then 0, and gives NaN without one.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::zeta::<1>(2.0, 1.0).into_scalar();
    /// assert!((y - std::f32::consts::PI.powi(2) / 6.0).abs() < 1e-6);
    /// ```
    #[doc(alias = "hurwitz_zeta")]
    pub fn zeta(s: FromOne, q: Anything);
}

impl Real {
    /// ζ(`self`, `q`). See [`zeta`].
    pub fn zeta(self, q: impl Into<Real>) -> Self {
        let (s, q) = (self, q.into());
        let is_pole = s.equal(1.0) | is_pole(q);
        let limit = q.greater(1.0).select(0.0, q.equal(1.0).select(1.0, f64::INFINITY));
        let regular =
            s.equal(f64::INFINITY).select(limit, hurwitz((s.exactly().wide() - 1.0).normalized(), q));
        let is_real = q.greater(0.0) | is_pole | s.equal(s.floor());
        is_pole.select(f64::INFINITY, regular).nan_unless(s.greater_equal(1.0) & q.equal(q) & is_real)
    }
}

/// ζ(n + 1, q).
fn hurwitz(n: Wide, q: Real) -> Real {
    let power = |q: Real| -(n * Wide::from(q).ln());
    let in_order = |_| {
        let positive = || {
            let (sum, slope) = jvp(|[n]| scaled_sum(n, q), [n.high], [1.0.into()]);
            power(q).exp_times(slope - q.ln() * sum)
        };
        branch(q.greater(0.0), positive, || 0.0.into())
    };
    detached(|| across_poles(-Turns::of(n).sign, q, |q| power(q).exp_times(scaled_sum(n.high, q))))
        .with_partial(n.high, in_order)
        .with_partial(q, |q| -(n + 1.0).value() * hurwitz((n + 1.0).normalized(), q))
}

/// Extends Z, a positive multiple of ζ(n + 1, ·), to negative x for a whole n. There its terms fall on
/// both sides of the poles: with `sign` = (−1)ⁿ⁺¹, Z(x) = Z(x − ⌊x⌋) + sign · (Z(⌈x⌉ − x) − Z(1 − x)).
pub(super) fn across_poles(sign: Real, x: Real, positive: impl Fn(Real) -> Real) -> Real {
    let (negative, above, below) = (x.less(0.0), x - x.floor(), (x.floor() + 1.0) - x);
    // Midway between poles, two of the three terms cancel exactly, even if they overflow.
    let cancels = negative & sign.less(0.0) & above.equal(below);
    // A loop, so that the program holds the sum once.
    let [sum, _] = repeat(3, [0.0.into(), cancels.select(2.0, 0.0)], |[sum, term]| {
        let (first, second) = (term.equal(0.0), term.equal(1.0));
        let at = first.select(above, second.select(below, 1.0 - x));
        let weight = first.select(1.0, second.select(sign, -sign));
        let next = sum + negative.select(weight, 1.0) * positive(negative.select(at, x));
        // If the terms overflow, the nearer pole decides.
        let nearer = below.less(above).select(sign, 1.0) * f64::INFINITY;
        ([(negative & next.is_nan()).select(nearer, next), term + 1.0], negative & term.less(2.0))
    });
    is_pole(x).select(f64::INFINITY, sum)
}

/// xⁿ ζ(n + 1, x), for n > 0 and x > 0. Terms are added until they vanish, or until the Euler–Maclaurin
/// formula can finish the sum (DLMF 25.11.5).
pub(super) fn scaled_sum(n: Real, x: Real) -> Real {
    let s = n + 1.0;
    let far_enough = |z: Real| z.greater_equal(s + 10.0);
    let first = [0.0, 1.0, 0.0].map(Real::from);
    let summed = || {
        repeat(64, first, |[sum, term, k]| {
            let (sum, k) = (sum + term, k + 1.0);
            let term = (-s * (k / x).ln_1p()).exp();
            // All that is left is at most this many times the term.
            let rest = detached(|| 1.0 + (x + k) / n);
            ([sum, term, k], (2.0 * rest * term).still_changes(sum) & !far_enough(x + k))
        })
    };
    let [sum, term, k] = when(!far_enough(x), summed, first);
    let tail = term * (1.0 + k / x) * (n.recip() + (x + k).recip() * end_correction(s, x + k));
    sum / x + far_enough(x + k).select(tail, 0.0)
}

/// The Euler–Maclaurin formula's Σ (x + k)⁻ˢ over k ≥ 0, less its integral and over x⁻ˢ.
fn end_correction(s: Real, x: Real) -> Real {
    let r = x.recip();
    let corrections =
        BERNOULLI.of(precision()).iter().enumerate().rev().fold(Real::from(0.0), |sum, (j, b)| {
            *b + sum * ((s + (2 * j + 1)) * r) * ((s + (2 * j + 2)) * r)
        });
    0.5 + s * r * corrections
}

/// Where the sums from 1 or 2 turn to the Euler–Maclaurin formula. Its error is below rounding for every s, since the terms
/// that it stands for fall as fast as that error grows.
const FIRST_FAR: f64 = 10.0;

impl Real {
    /// 2⁻ˢ, with all of its digits.
    pub(crate) fn halved_times(self) -> Self {
        (-(Wide::constant(&LN_2) * self)).exp()
    }

    /// 2ˢ (ζ(s) − 1), for s > 1. It has no loop and four exponentials, so it is far quicker than [`Self::zeta`].
    pub(crate) fn zeta_from_two(self) -> Self {
        // From here on, the other terms have underflowed.
        let s = self.min(precision().pick(300.0, 2000.0));
        let [three, four, five, seven] = [1.5, 2.0, 2.5, 3.5].map(|half: f64| (-half.ln() * s).exp());
        let ten = four * five;
        // Past this, the correction could overflow, and what it multiplies cannot matter.
        let far = ten * (FIRST_FAR / (s - 1.0) + end_correction(s.min(64.0), FIRST_FAR.into()));
        1.0 + (three + (four + (five + (seven + (four * (three + four + three * three) + far)))))
    }

    /// xˢ⁻¹ ζ(s, x), for s > 1 and x > 0.
    pub(crate) fn scaled_zeta(self, x: Real) -> Self {
        scaled_sum(self - 1.0, x)
    }

    /// Σ j⁻ˢ for j from 1 to the whole number `last` ≥ 1, for s in (1, 2].
    pub(crate) fn harmonic(self, last: Real) -> Self {
        let term = |j: u32| last.greater_equal(j).select((-f64::from(j).ln() * self).exp(), 0.0);
        let far = || {
            let (next, from) = (last + 1.0, (-FIRST_FAR.ln() * self).exp());
            let integral = FIRST_FAR * (next / FIRST_FAR).boxcox(1.0 - self);
            from * (integral + end_correction(self, FIRST_FAR.into()))
                - (-self * next.ln()).exp() * end_correction(self, next)
        };
        let far = when(last.greater_equal(FIRST_FAR), far, 0.0.into());
        1.0 + (2..FIRST_FAR as u32).rev().map(term).fold(far, |sum, term| sum + term)
    }
}
