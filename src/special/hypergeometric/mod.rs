//! Gauss's hypergeometric function.
//!
//! The power series gives most everyday values, and bounds its own error. Everything else, and every derivative, comes
//! from following the differential equation in pairs of floats, on a route that `route.rs` chooses.

mod careful;
mod dual;
mod equation;
mod gammas;
mod quick;
pub(super) mod results;
mod route;
mod small;
mod small_pair;
mod split;
pub(super) mod state;
mod total;
mod walk;

use super::gamma::is_pole;
use crate::formula::{Real, partials, precision, scattered};
use quick::Transformed;
use results::{complete, lacks, wanted_for};
use std::array;

/// The value, and its partials in a, b, c and x.
type Results = [Real; 5];
/// Which of the [`Results`] are needed.
type Wanted = [bool; 5];

/// The most steps of 1 that a parameter may take, in a recurrence.
const MOST_SHIFTS: u32 = 300;

functions! {
    /// Gauss's function F(a, b; c; x) = ₂F₁(a, b; c; x) = Σ (a)ₙ (b)ₙ xⁿ/((c)ₙ n!), continued to every real `x` up to 1.
    ///
    /// It is accurate wherever |a|, |b| and |c| are at most 50 and −50 ≤ x < 1, and far beyond that for most arguments. Where
    /// it cannot be, it is NaN.
    ///
    /// At x = 1 it is Gauss's sum if c > a + b, and otherwise +∞, as in SciPy. Above 1 it is NaN. At c = 0, −1, −2, … it is
    /// +∞ unless x is 0.
    ///
    /// A whole a or b that is at most 0 makes it a polynomial, with its true derivatives. That is also the value at a pole of
    /// c that it ends before, at 1, and above 1 unless its terms cancel too far there. Where only a polynomial is finite, the
    /// derivative in the parameter that ends it first is 0.
    ///
    /// ```
    /// use burn_prob::special::hyp2f1;
    ///
    /// // F(1, 1; 2; x) = −ln(1 − x)/x.
    /// assert!((hyp2f1::<1>(1.0, 1.0, 2.0, -1.0).into_scalar::<f32>() - 2f32.ln()).abs() < 1e-6);
    /// // The Chebyshev polynomial of degree 48 at cos(π/3), whose terms reach 10¹⁹.
    /// assert!((hyp2f1::<1>(-48.0, 48.0, 0.5, 0.25).into_scalar::<f32>() - 1.0).abs() < 1e-6);
    /// ```
    #[doc(alias = "2f1", alias = "gauss_hypergeometric")]
    pub fn hyp2f1(a: Anything, b: Anything, c: Anything, x: Anything);
}

impl Real {
    /// F(`self`, `b`; `c`; `x`). See [`hyp2f1`].
    ///
    /// Its loops take nearly all the iterations that a formula may have, so a formula can call it once. Second derivatives
    /// come from the power series alone, and are NaN where that is slow or cancels.
    pub fn hyp2f1(self, b: impl Into<Real>, c: impl Into<Real>, x: impl Into<Real>) -> Self {
        let arguments = [self, b.into(), c.into(), x.into()];
        // One pass gives the value and the partials.
        let wanted = wanted_for(&arguments);
        let found = evaluate(arguments.map(Real::steady), wanted);
        found[0].with_gradient(arguments, |wanted, _| {
            let (_, rough) = partials(|moving| Transformed::new(moving).differentiable(), arguments, wanted);
            array::from_fn(|i| rough[i].with_value(found[i + 1]))
        })
    }
}

fn evaluate(arguments: [Real; 4], wanted: Wanted) -> Results {
    if wanted[1..].contains(&true) {
        return anywhere(arguments, wanted);
    }
    let series = Transformed::new(arguments);
    let value = complete([series.in_floats()], [true], series.is_promising(), || [series.in_pairs()]);
    let [value] = complete(value, [true], true.into(), || [anywhere(arguments, wanted)[0]]);
    [value; 5]
}

fn anywhere(arguments @ [a, b, c, x]: [Real; 4], wanted: Wanted) -> Results {
    let is_pole = |x: Real| is_pole(x) & x.is_finite();
    let ends_before =
        |limit: Real| (is_pole(a) & a.greater_equal(limit)) | (is_pole(b) & b.greater_equal(limit));
    let is_polynomial = ends_before(f64::NEG_INFINITY.into());
    let [excess, over_one] = careful::excess_over_zero_and_one([a, b, c]);
    let diverges = x.equal(1.0) & !is_polynomial;
    let is_infinite = (is_pole(c) & !ends_before(c)) | (diverges & excess.less_equal(0.0));
    // Beyond these sizes, the low parts of products would underflow.
    let [most, farthest] = precision().pick([30, 100], [300, 960]).map(|power| 2f64.powi(power));
    let is_moderate = [a, b, c].into_iter().fold(x.abs().less(farthest), |all, p| all & p.abs().less(most));
    let is_real = x.less_equal(1.0) | is_polynomial;
    let nothing = [Real::from(f64::NAN); 5];
    let mut found =
        scattered(is_moderate & is_real & !is_infinite, || careful::evaluate(arguments, wanted), || nothing);

    // The term in (1 − x)^excess has an infinite slope.
    let steep = a.gammasgn() * b.gammasgn() * c.gammasgn() * f64::INFINITY;
    found[4] = (diverges & over_one.less_equal(0.0)).select(steep, found[4]);
    let lacks = lacks(found, wanted);

    let is_bounded = a.is_finite() & b.is_finite() & x.is_finite() & is_real;
    let is_constant =
        (a.equal(0.0) | b.equal(0.0)) & !(a.is_finite() & b.is_finite() & c.is_finite() & x.is_finite());
    let is_one = is_constant | x.equal(0.0) | (is_bounded & c.equal(f64::INFINITY));
    let is_zero = x.equal(f64::NEG_INFINITY) & a.greater(0.0) & b.greater(0.0) & (a + b + c).is_finite();
    let limit =
        is_one.select(1.0, (is_infinite & is_real).select(f64::INFINITY, is_zero.select(0.0, f64::NAN)));
    let limit = limit.nan_unless(!(a.is_nan() | b.is_nan() | c.is_nan() | x.is_nan()));
    let level = limit.is_nan().select(f64::NAN, 0.0);
    let slope = (x.equal(0.0) & !is_infinite & !(a / c * b).is_nan()).select(a / c * b, level);
    let limits = [limit, level, level, level, slope];
    array::from_fn(|i| lacks.select(limits[i], found[i]))
}
