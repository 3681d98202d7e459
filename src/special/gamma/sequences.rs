//! The factorials, also between the whole numbers, and the Bernoulli numbers.
//!
//! Both overflow so soon that a table holds every term, correctly rounded.

use crate::{
    formula::{Domain, Real, branch, detached, precision},
    special::{Wide, coefficients as table},
};
use std::f64::consts::TAU;

/// A longer table is halved by a branch.
const LONGEST_SEARCH: usize = 40;

functions! {
    /// n! = Γ(n + 1), for any real `n` ≥ 0. As in SciPy, it is 0 for `n` < 0.
    ///
    /// At a whole number it is correctly rounded, and so exact up to 13! in `f32` and 22! in `f64`. Elsewhere it is
    /// closer than [`gamma`](crate::special::gamma()) of a rounded n + 1. The gradient is that of Γ(n + 1), even for a
    /// whole `n`.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::factorial::<1>(10).into_scalar::<f32>(), 3_628_800.0);
    /// ```
    pub fn factorial(n: Anything);

    /// The Bernoulli number Bₙ, for whole `n` ≥ 0: the coefficient of tⁿ/n! in t/(eᵗ − 1), so that B₁ = −1/2.
    ///
    /// It is correctly rounded, and 0 for any other odd `n`. The even ones overflow after B₆₄ in `f32` and B₂₅₈ in `f64`. The
    /// gradient is 0. SciPy and JAX return the whole table up to n, which is this function of an `arange`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let table = burn_prob::special::bernoulli(Tensor::<1, Int>::arange(0..5, &Device::flex()));
    /// assert_eq!(table.into_data(), [1.0f32, -0.5, 1.0 / 6.0, 0.0, -1.0 / 30.0].into());
    /// ```
    pub fn bernoulli(n: Count);
}

/// The term at `place`, where `terms` are numbered from `first`. It is +∞ past their end.
fn look_up(place: Real, terms: &[f64], first: usize) -> Real {
    if terms.len() > LONGEST_SEARCH {
        let (early, late) = terms.split_at(terms.len() / 2);
        let middle = first + early.len();
        return branch(place.less(middle), || look_up(place, early, first), || look_up(place, late, middle));
    }
    (first..).zip(terms).fold(f64::INFINITY.into(), |found, (at, term)| place.equal(at).select(*term, found))
}

/// n!, for n ≥ 0. From 1 on it is Stirling's √(2πn) (n/e)ⁿ exp δ(n), which has no n + 1 to round.
fn smooth_factorial(n: Real) -> Real {
    // It has overflowed by then.
    let n = n.greater(200.0).select(200.0, n);
    let (is_small, stirling) = (n.less(1.0), (Wide::from(n).ln() - 1.0) * n + n.stirling(0));
    let exponent = Wide::select(is_small, n.fitted(&table::LGAMMA_UNIT) - n, stirling);
    exponent.exp() * is_small.select(1.0, (TAU * n).sqrt())
}

impl Real {
    /// See [`factorial`].
    pub fn factorial(self) -> Self {
        let whole = || look_up(self, table::FACTORIALS.of(precision()), 0);
        let value = detached(|| branch(self.equal(self.floor()), whole, || smooth_factorial(self.abs())));
        self.less(0.0).select(0.0, value.with_partials(&[self], |_, value| value * self.digamma_1p()))
    }

    /// See [`bernoulli`].
    pub fn bernoulli(self) -> Self {
        let n = self.steady();
        // The last digits of an integer decide between 0, +∞ and −∞.
        let residue = n.rests().map_or(n.modulo_four(), |[rest, last]| {
            (n.modulo_four() + rest.modulo_four() + last.modulo_four()).modulo_four()
        });
        let size = look_up(0.5 * n, table::EVEN_BERNOULLI.of(precision()), 0);
        let later = residue.equal(2.0).select(size, residue.equal(0.0).select(-size, 0.0));
        n.less(2.0).select(1.0 - 1.5 * n, later).nan_unless(Domain::Count.holds(n))
    }
}
