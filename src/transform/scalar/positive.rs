//! From the line onto the positive numbers.

use super::shared::{HALF_LINE, ScalarBijection};
use crate::{formula::Real, random::Unrounded, transform::Monotone};

/// y = eˣ, onto the positive numbers.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Exp, Transform};
///
/// let (y, log_det) = Exp.forward_and_log_det(Tensor::<1>::from_floats([-200.0], &Device::flex()));
/// assert!(y.into_scalar::<f32>() > 0.0);
/// assert_eq!(log_det.into_scalar::<f32>(), -200.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "ExpTransform")]
pub struct Exp;

/// y = ln(1 + eˣ), onto the positive numbers.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Softplus, Transform};
///
/// let x = Softplus.inverse(Tensor::<1>::from_floats([1000.0], &Device::flex()));
/// assert_eq!(x.into_scalar::<f32>(), 1000.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "SoftplusTransform")]
pub struct Softplus;

impl Monotone for Exp {}
impl Monotone for Softplus {}

impl ScalarBijection for Exp {
    const NAME: &str = "Exp";
    const IMAGE: [f64; 2] = HALF_LINE;
    const STEEP: bool = true;

    fn forward(x: Real, _: &[Real]) -> [Real; 2] {
        [x.is_finite().select(x.exp().clamp_positive(), x.detach().exp()), x]
    }

    fn inverse(y: Real, _: &[Real]) -> [Real; 2] {
        [y.ln(), -y.ln()]
    }

    fn unrounded(x: Unrounded, _: &[Real], inverse: bool) -> (Unrounded, Real) {
        if inverse {
            let ln = x.above(0.0, 1.0).ln;
            (Unrounded::plain(ln), -ln)
        } else {
            let x = x.value();
            (Unrounded::positive(x.exp(), x), x)
        }
    }
}

impl ScalarBijection for Softplus {
    const NAME: &str = "Softplus";
    const IMAGE: [f64; 2] = HALF_LINE;
    const STEEP: bool = true;

    fn forward(x: Real, _: &[Real]) -> [Real; 2] {
        let y = x.softplus();
        [x.is_finite().select(y.clamp_positive(), y), x.log_expit()]
    }

    fn inverse(y: Real, _: &[Real]) -> [Real; 2] {
        [y.softplus_inv(), -y.log1mexp()]
    }

    fn unrounded(x: Unrounded, _: &[Real], inverse: bool) -> (Unrounded, Real) {
        // Far below 0, it is the exponential.
        if inverse {
            let y = x.above(0.0, 1.0);
            let x = y.ln.less(-50.0).select(y.ln, y.value.softplus_inv());
            (Unrounded::plain(x), -x.log_expit())
        } else {
            let (x, y) = (x.value(), x.value().softplus());
            (Unrounded::positive(y, x.less(-50.0).select(x, y.ln())), x.log_expit())
        }
    }
}
