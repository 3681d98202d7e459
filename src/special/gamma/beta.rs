//! The beta function, and the binomial coefficient.

use super::{
    argument::ReducedArgument,
    difference::{digamma_difference, lgamma_step},
    product::Product,
};
use crate::{
    formula::{Real, branch, detached, precision, when},
    special::LN_SQRT_TAU,
};

functions! {
    /// ln |B(a, b)| = ln |Γ(a) Γ(b)/Γ(a + b)|, for any real `a` and `b`. It keeps its digits when one is far
    /// larger than the other.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::lbeta::<1>(1.0, 1e20).into_scalar();
    /// assert!((y + 1e20f32.ln()).abs() < 1e-5);
    /// ```
    #[doc(alias = "betaln")]
    pub fn lbeta(a: Anything, b: Anything);

    /// B(a, b) = Γ(a) Γ(b)/Γ(a + b), for any real `a` and `b`.
    ///
    /// It is +∞ where the numerator has more poles than the denominator, and 0 where it has fewer.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::beta::<1>(0.5, 0.5).into_scalar();
    /// assert!((y - std::f32::consts::PI).abs() < 1e-6);
    /// ```
    pub fn beta(a: Anything, b: Anything);

    /// ln |Γ(n + 1)/(Γ(k + 1) Γ(n − k + 1))|, the logarithm of "`n` choose `k`", for any real arguments.
    ///
    /// For a whole `n` ≥ 0 it is exactly 0 at `k` = 0 and `k` = `n`, and −∞ at the whole numbers beyond.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::lchoose::<1>(5, 2).into_scalar();
    /// assert!((y - 10f32.ln()).abs() < 1e-6);
    /// ```
    #[doc(alias = "log_binom", alias = "log_comb", alias = "ln_binomial")]
    pub fn lchoose(n: Anything, k: Anything);
}

/// For 0 < a ≤ b. It is cheaper than a [`Product`], since no exponential will magnify its error.
fn lbeta_ordered(a: Real, b: Real) -> Real {
    const FAR: f64 = 4.0;
    let (c, ln_growth) = (a + b, (a / b).ln_1p());
    let far = || {
        let ln_c = b.ln() + ln_growth;
        let both = || (a - 0.5) * ((a / b).ln() - ln_growth) - 0.5 * ln_c + (a.stirling(0) + LN_SQRT_TAU);
        let head = branch(a.less(FAR), || a.lgamma_positive() + a * (1.0 - ln_c), both);
        head - (b - 0.5) * ln_growth + (b.stirling(0) - c.stirling(0))
    };
    branch(b.less(FAR), || a.lgamma_positive() + (b.lgamma_positive() - c.lgamma_positive()), far)
}

fn beta_product(a: Real, b: Real) -> Product {
    let [a, b] = [a, b].map(|x| x.exactly().wide());
    Product::new(&[ReducedArgument::new(a), ReducedArgument::new(b)], &[ReducedArgument::new(a + b)], 0.0)
}

/// ∂ ln B/∂`own`.
fn lbeta_slope(own: Real, other: Real) -> Real {
    let [own, other] = [own, other].map(|x| x.exactly().wide());
    -digamma_difference(own, own + other, other)
}

/// B, where a + b is infinite.
fn beta_limit(a: Real, b: Real) -> Real {
    let least = a.detach().min(b.detach());
    least.greater(0.0).select(0.0, least.equal(least.floor()).select(1.0, least.gammasgn()) * f64::INFINITY)
}

impl Real {
    /// ln |B(`self`, `b`)|. See [`lbeta`].
    pub fn lbeta(self, b: impl Into<Real>) -> Self {
        let (a, b) = (self, b.into());
        let (least, greatest) = (a.detach().min(b.detach()), a.detach().max(b.detach()));
        let value = detached(|| {
            branch(least.greater(0.0), || lbeta_ordered(least, greatest), || beta_product(a, b).ln())
        });
        let finite = value.with_partial(a, |a| lbeta_slope(a, b)).with_partial(b, |b| lbeta_slope(b, a));
        let is_limit =
            least.equal(f64::NEG_INFINITY) | greatest.equal(f64::INFINITY) | (a + b).equal(f64::NEG_INFINITY);
        let limit = least.greater(0.0).select(f64::NEG_INFINITY, f64::INFINITY);
        is_limit.select(limit, finite).checked_result(least.equal(least))
    }

    /// B(`self`, `b`). See [`beta`].
    pub fn beta(self, b: impl Into<Real>) -> Self {
        let (a, b) = (self, b.into());
        let product = beta_product(a, b);
        let finite = product.value().with_partials(&[a, b], |i, value| {
            let (own, other) = ([a, b][i], [b, a][i]);
            let ln_slope = lbeta_slope(own, other);
            // It is then −other · ψ′(own), and B holds a 1/other.
            let underflows =
                ln_slope.abs().less(precision().min_positive()) & own.greater(1.0) & other.abs().less(1.0);
            let by_trigamma = || product.times(-other.detach()) * own.trigamma_positive();
            let slope = product.slope(value, ln_slope, true);
            slope.with_value(when(underflows & product.is_regular(), by_trigamma, slope))
        });
        let finite = finite.first_order_where(product.has_zero(), &[a, b]);
        (a + b).is_finite().select(finite, beta_limit(a, b)).nan_unless(a.equal(a) & b.equal(b))
    }

    /// The logarithm of "`self` choose `k`". See [`lchoose`].
    pub fn lchoose(self, k: impl Into<Real>) -> Self {
        let (n, k) = (self, k.into());
        let rest = n.exactly().minus(k).normalized();
        let [all, chosen, left] = [n.exactly().wide(), k.exactly().wide(), rest].map(|count| count + 1.0);
        let value = detached(|| {
            let few = k.min(rest.high);
            // The result vanishes with `few`, and so does each of these terms.
            let near_edge = || lgamma_step(n - few + 1.0, few) + few * n.ln_1p() - few.lgamma_1p();
            let anywhere = || {
                Product::new(&[ReducedArgument::new(all)], &[chosen, left].map(ReducedArgument::new), -1.0)
                    .ln()
            };
            let inside = branch(few.abs().less(0.5) & n.greater_equal(0.0), near_edge, anywhere);
            (k.equal(0.0) | rest.high.equal(0.0)).select(0.0, inside)
        });
        let finite = value
            .with_partial(n, |_| digamma_difference(left, all, k.into()))
            .with_partial(k, |k| digamma_difference(chosen, left, rest - k.exactly().wide()));
        // As n grows it is k ln n − ln Γ(k + 1), and as |k| grows, −(n + 1) ln |k|.
        let limit = (k.less(0.0) | n.is_finite())
            .select(f64::NEG_INFINITY, k.greater(0.0).select(f64::INFINITY, 0.0));
        let has_limit = n.greater(-1.0) & (k.less(n) | (n.is_finite() & k.equal(k)));
        rest.high.is_finite().select(finite, limit).checked_result(rest.high.is_finite() | has_limit)
    }
}
