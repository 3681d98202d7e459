//! Sums and differences of numbers that are held as logarithms.

use crate::{
    formula::{Domain, Real, branch, detached, precision},
    special::{Ratio, Wide, WithLog, coefficients as table},
};
use std::f64::consts::{LN_2, LOG2_E};

functions! {
    /// ln(eˣ + eʸ), for any real `x` and `y`, without overflow. Where both are −∞ it is −∞, with gradient 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::logaddexp::<1>(1000.0, 1000.0).into_scalar();
    /// assert_eq!(y, 1000.0 + std::f32::consts::LN_2);
    /// ```
    pub fn logaddexp(x: Anything, y: Anything);

    /// log₂(2ˣ + 2ʸ), for any real `x` and `y`. Its edges are those of [`logaddexp`].
    ///
    /// ```
    /// assert_eq!(burn_prob::special::logaddexp2::<1>(1000.0, 1000.0).into_scalar::<f32>(), 1001.0);
    /// ```
    pub fn logaddexp2(x: Anything, y: Anything);

    /// ln(eˣ − eʸ), for `x` ≥ `y`, and NaN for `x` < `y`.
    ///
    /// Where they are equal it is −∞, with gradient 0, or NaN if both are +∞.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::logsubexp::<1>(3f32.ln(), 0.0).into_scalar();
    /// assert!((y - std::f32::consts::LN_2).abs() < 2e-7);
    /// ```
    #[doc(alias = "logdiffexp", alias = "log_diff_exp", alias = "log_sub_exp")]
    pub fn logsubexp(x: Anything, y: Anything);

    /// ln(1 − exp(−|x|)), for any real `x`: the logarithm of the complement of a probability that is held as
    /// a logarithm.
    ///
    /// Libraries differ on the sign of the argument. Either gives the same result here. At 0 it is −∞,
    /// with gradient 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::log1mexp::<1>(-1e-20).into_scalar();
    /// assert!((y - 1e-20f32.ln()).abs() < 1e-5);
    /// ```
    #[doc(alias = "log1m_exp")]
    pub fn log1mexp(x: Anything);

    /// ln(1 + x) − x, for `x` ≥ −1, accurate beside 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::log1pmx::<1>(1e-10).into_scalar();
    /// assert!((y / -5e-21 - 1.0).abs() < 1e-6);
    /// ```
    pub fn log1pmx(x: FromMinusOne);

    /// eˣ − 1, for any real `x`. It is accurate beside 0.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::expm1::<1>(1e-20).into_scalar::<f32>(), 1e-20);
    /// ```
    #[doc(alias = "exp_m1")]
    pub fn expm1(x: Anything);
}

/// The logarithm of a sum of two exponentials, in base 2 or e.
fn add_logs(x: Real, y: Real, binary: bool) -> Real {
    let exact = x.rests().or(y.rests()).map(|_| y.exactly().minus(x));
    let x_leads = exact.map_or(!x.less(y), |gap| !gap.high.greater(0.0));
    let (greater, lesser) = (x_leads.select(x, y), x_leads.select(y, x));
    let gap = exact.map_or(Wide::from(lesser) - greater, |gap| gap.scaled(x_leads.select(1.0, -1.0)));
    // Equal infinities are no distance apart.
    let are_equal = exact.map_or(x.equal(y), |gap| x.equal(y) & !gap.high.abs().greater(0.0));
    let gap = Wide::new(are_equal.select(gap.high.with_value(0.0.into()), gap.high), gap.low());
    let ratio = if binary { gap * Wide::constant(&table::LN_2) } else { gap }.exp();
    let value = detached(|| {
        greater + if binary { are_equal.select(1.0, LOG2_E * ratio.ln_1p()) } else { ratio.ln_1p() }
    });
    value.with_partials(&[x, y], |i, _| {
        let leads = if i == 0 { x_leads } else { !x_leads };
        value.equal(f64::NEG_INFINITY).select(0.0, leads.select(1.0, ratio) / (1.0 + ratio))
    })
}

/// ln(1 − eˣ), for x ≤ 0 (Mächler, 2012).
fn ln_complement(x: Wide) -> Real {
    detached(|| branch(x.high.greater(-LN_2), || (-x.high.exp_m1()).ln(), || (-x.exp()).ln_1p()))
}

/// eˣ/(1 − eˣ), for x ≤ 0.
fn odds(x: Wide) -> Real {
    x.exp() / (0.0 - x.high.exp_m1())
}

impl Real {
    /// ln(exp `self` + exp `y`). See [`logaddexp`].
    pub fn logaddexp(self, y: impl Into<Real>) -> Self {
        add_logs(self, y.into(), false)
    }

    /// The same in base 2. See [`logaddexp2`].
    pub fn logaddexp2(self, y: impl Into<Real>) -> Self {
        add_logs(self, y.into(), true)
    }

    /// ln(exp `self` − exp `y`). See [`logsubexp`].
    pub fn logsubexp(self, y: impl Into<Real>) -> Self {
        let y = y.into();
        let gap = y.exactly().minus(self);
        let apart = (self.detach() + ln_complement(gap))
            .with_partials(&[self, y], |i, _| if i == 0 { 1.0 + odds(gap) } else { -odds(gap) });
        // Both may be −∞, where the gap is NaN.
        let are_equal = self.equal(y) & !gap.high.abs().greater(0.0);
        are_equal
            .select(f64::NEG_INFINITY, apart)
            .nan_unless((are_equal | gap.high.less(0.0)) & y.less(f64::INFINITY))
    }

    /// See [`log1mexp`].
    pub fn log1mexp(self) -> Self {
        let ln = self.greater(0.0).select(-self, self);
        ln_complement(ln.into()).with_partial(ln, |ln| ln.equal(0.0).select(0.0, -odds(ln.into())))
    }

    /// See [`log1pmx`].
    pub fn log1pmx(self) -> Self {
        detached(|| -Ratio::new(WithLog::exact(1.0 + self), 1.0.into(), self).deviance)
            .with_partial(self, |x| x.equal(f64::INFINITY).select(-1.0, -x / (1.0 + x)))
            .nan_unless(Domain::FromMinusOne.holds(self))
    }

    /// [`exp_m1`](Self::exp_m1), under the name of [`expm1`].
    pub fn expm1(self) -> Self {
        self.exp_m1()
    }

    /// x ± ln 2, which keeps its digits however much cancels.
    pub(crate) fn plus_ln_2(self, sign: f64) -> Self {
        let parts = table::LN_2.of(precision());
        (self + sign * parts[0]) + sign * parts[1]
    }
}
