//! The power series of the value, after the transformation that suits it, with a bound on its error.

use super::{
    dual::{greater, lesser, settled},
    state::State,
};
use crate::{
    formula::{Condition, Real, epsilon, precision, repeat},
    special::{Wide, gamma::is_pole},
};

/// Terms in one turn of the plain loop, which itself costs as much as a term or two.
const UNROLLED: usize = 4;
const MOST_TURNS: u32 = 200;
/// The error allowed, in ε, for each unit of the result's logarithm. The bound is about twice the worst error.
const ALLOWED: f64 = 14.0;

/// exp(`exponent`) F(a, b; c; z), which is the function itself (DLMF 15.8.1).
pub struct Transformed {
    a: Wide,
    b: Wide,
    c: Real,
    z: Wide,
    exponent: Wide,
    /// A bound on its error, in ε.
    exponent_error: Real,
}

/// A series up to its kth term. `error` bounds the rounding, in ε.
struct Partial {
    k: Real,
    term: Real,
    sum: Real,
    error: Real,
}

impl Transformed {
    pub fn new([a, b, c, x]: [Real; 4]) -> Self {
        let [low, high] = [b, a].unless(a.less(b), [a, b]);
        let [above_low, above_high] = [low, high].map(|x| Wide::from(c) - x);
        // Keeping the lesser parameter gives the shorter series, and keeping the greater gives fewer signs.
        let (is_mapped, keeps_low) = (x.less(0.0), c.greater_equal(high) | low.less(0.0));
        let [kept, other] = [high.into(), above_low].unless(keeps_low, [low.into(), above_high]);
        // Euler's transformation turns terms that grow into terms that fall.
        let is_turned = x.greater(0.25) & low.greater(0.0) & c.less(low);
        let w = Wide::from(1.0) - x;
        let [a, b, order, z] = [low, high, 0.0.into(), x]
            .map(Wide::from)
            .unless(is_turned, [above_low, above_high, settled(above_low - high), x.into()])
            .unless(is_mapped, [kept, other, -kept, (-Wide::from(x)).divided_by(w)]);
        let exponent_error = order.high.abs() * lesser(x.abs(), 1.0.into()) / 100.0;
        Self { a, b, c, z, exponent: order * w.ln(), exponent_error }
    }

    /// For c < 0 the terms may rise again, after they have underflowed.
    pub fn is_promising(&self) -> Condition {
        self.z.high.less(0.96) & self.c.greater(0.0)
    }

    fn is_open(&self, k: Real, term: Real, sum: Real) -> Condition {
        term.still_changes(sum * (0.5 - 0.5 * self.z.high)) | k.less(-self.c)
    }

    fn plain_series(&self, is_wanted: Condition) -> Partial {
        let Self { a, b, c, z, .. } = *self;
        let start = [0.0, 1.0, 1.0, 0.0, 0.0, 0.0].map(Real::from);
        let [k, term, sum, lost, weighted, error] = repeat(MOST_TURNS, start, |state| {
            let [mut k, mut term, sum, lost, mut weighted, mut error] = state;
            let mut terms = Real::from(-0.0);
            for _ in 0..UNROLLED {
                let next = k + 1.0;
                term *= ((a.high + k) + a.low()) * z.high * ((b.high + k) + b.low()) / ((c + k) * next);
                (k, terms) = (next, terms + term);
                (weighted, error) = (weighted + term * k, error + term.abs() * (k + 1.0));
            }
            let sum = Wide::new(sum, lost) + terms;
            ([k, term, sum.high, sum.low(), weighted, error], self.is_open(k, term, sum.high) & is_wanted)
        });
        // The rounding of z acts on every term alike.
        let sum = sum + (lost + weighted.mul_or_zero(z.low()).mul_or_zero(z.high.recip()));
        Partial { k, term, sum, error: error.nan_unless(is_wanted) }
    }

    /// The value, its logarithm, and a bound on its relative error in ε.
    fn finish(&self, Partial { k, term, sum, error }: Partial) -> [Real; 3] {
        let (a, b, c) = (self.a.high, self.b.high, self.c);
        // No later ratio of terms is above this.
        let rise = |x: Real, below: Real| greater((x + k).abs() / (below + k), 1.0.into());
        let ratio = self.z.high
            * rise(lesser(a, b), lesser(c, 1.0.into()))
            * rise(greater(a, b), greater(c, 1.0.into()));
        let later = (ratio.less(1.0) & k.greater(-c)).select(ratio / (1.0 - ratio), f64::INFINITY);
        // A term of 0 may have underflowed, unless the series has ended.
        let last = term.abs() + (is_pole(a) | is_pole(b)).select(0.0, precision().min_positive());
        // The bound on the tail is a close one, so it counts more.
        let error = (error + last.mul_or_zero(later) * (3.0 / epsilon())) / sum.abs() + self.exponent_error;
        [self.exponent.exp_times(sum), self.exponent.high + sum.abs().ln(), error]
    }

    fn checked(&self, partial: Partial) -> Real {
        let [value, ln, error] = self.finish(partial);
        value.nan_unless(
            error.less(ALLOWED * greater(ln.abs(), 1.0.into())) & error.less(200.0) & ln.is_finite(),
        )
    }

    /// The value, or NaN where it may have lost too much.
    pub fn in_floats(&self) -> Real {
        self.checked(self.plain_series(self.is_promising()))
    }

    /// The same, for a series that cancels.
    pub fn in_pairs(&self) -> Real {
        let Self { a, b, c, z, .. } = *self;
        let start = ([Wide::from(1.0); 2], [Real::from(0.0); 2]);
        let ([term, sum], [k, error]) = start.repeat(MOST_TURNS, |([term, sum], [k, error])| {
            let above = settled(a + k) * z.over(k + 1.0) * settled(b + k);
            let (k, term) = (k + 1.0, settled(term * above.divided_by(Wide::from(c) + k)));
            let sum = sum + term;
            (
                ([term, sum], [k, error + term.high.abs() * k]),
                self.is_open(k, term.high, sum.high + sum.low()),
            )
        });
        self.checked(Partial { k, term: term.high, sum: sum.value(), error: 32.0 * epsilon() * error })
    }

    /// A value that can be differentiated to any order, or NaN where a third of the digits may be lost.
    pub fn differentiable(&self) -> Real {
        let [value, _, error] = self.finish(self.plain_series(self.z.high.less(1.0)));
        value.nan_unless(error.less(epsilon().powf(-1.0 / 3.0)))
    }
}
