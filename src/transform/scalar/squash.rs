//! From the line onto a fixed interval.

use super::shared::ScalarBijection;
use crate::{
    formula::{Real, detached, storage},
    random::Unrounded,
    transform::Monotone,
};
use std::f64::consts::LN_2;

/// y = 1/(1 + e⁻ˣ), onto (0, 1).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Sigmoid, Transform};
///
/// let (y, log_det) = Sigmoid.forward_and_log_det(Tensor::<1>::from_floats([100.0], &Device::flex()));
/// assert_eq!(y.into_scalar::<f32>(), 1f32.next_down());
/// assert_eq!(log_det.into_scalar::<f32>(), -100.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "SigmoidTransform")]
pub struct Sigmoid;

/// y = tanh x, onto (−1, 1).
///
/// In `f32`, every x above 9 gives the last float below 1, so the inverse cannot recover it. A
/// [`Draw`](crate::Draw) of a transformed distribution keeps it.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Tanh, Transform};
///
/// let (_, log_det) = Tanh.forward_and_log_det(Tensor::<1>::from_floats([50.0], &Device::flex()));
/// assert!((log_det.into_scalar::<f32>() - (4f32.ln() - 100.0)).abs() < 1e-5);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "TanhTransform")]
pub struct Tanh;

impl Monotone for Sigmoid {}
impl Monotone for Tanh {}

/// Moves the image of a finite x off ±1, and keeps its derivatives.
fn short_of_one(y: Real, x: Real) -> Real {
    let last = 1.0 - 0.5 * storage().epsilon();
    y.with_value((x.is_finite() & y.abs().greater(last)).select(y.less(0.0).select(-last, last), y))
}

impl ScalarBijection for Sigmoid {
    const NAME: &str = "Sigmoid";
    const IMAGE: [f64; 2] = [0.0, 1.0];
    const STEEP: bool = true;

    fn forward(x: Real, _: &[Real]) -> [Real; 2] {
        // As in `tanh`, every float beside 1 is reached.
        let y = x.greater(0.0).select(1.0 - (-x).expit(), x.expit());
        let log_det = detached(|| -x.abs() - 2.0 * (-x.abs()).exp().ln_1p());
        [
            short_of_one(x.is_finite().select(y.clamp_positive(), y), x),
            log_det.with_partial(x, |x| -(0.5 * x).tanh()),
        ]
    }

    fn inverse(y: Real, _: &[Real]) -> [Real; 2] {
        let log_det = detached(|| -y.ln() - (-y).ln_1p());
        [y.logit(), log_det.with_partial(y, |y| (2.0 * y - 1.0) / (y * (1.0 - y)))]
    }

    fn unrounded(x: Unrounded, _: &[Real], inverse: bool) -> (Unrounded, Real) {
        if inverse {
            let logit = x.logit(0.0, 1.0);
            (Unrounded::plain(logit), -Self::forward(logit, &[])[1])
        } else {
            (Unrounded::from_logit(x.value()), Self::forward(x.value(), &[])[1])
        }
    }
}

impl Tanh {
    /// ln(1 − tanh² x).
    pub(in crate::transform) fn log_slope(x: Real) -> Real {
        let value = detached(|| {
            let far = 2.0 * ((LN_2 - x.abs()) - (-2.0 * x.abs()).exp().ln_1p());
            x.abs().less(1.0).select((-x.tanh().powi(2)).ln_1p(), far)
        });
        value.with_partial(x, |x| -2.0 * x.tanh())
    }

    pub(crate) fn inverse_at(y: Real) -> Real {
        let size = detached(|| 0.5 * (2.0 * y.abs() / (1.0 - y.abs())).ln_1p());
        y.less(0.0).select(-size, size).with_partial(y, |y| ((1.0 - y) * (1.0 + y)).recip())
    }
}

impl ScalarBijection for Tanh {
    const NAME: &str = "Tanh";
    const IMAGE: [f64; 2] = [-1.0, 1.0];

    fn forward(x: Real, _: &[Real]) -> [Real; 2] {
        [short_of_one(x.tanh(), x), Self::log_slope(x)]
    }

    fn inverse(y: Real, _: &[Real]) -> [Real; 2] {
        let room = |y: Real| (1.0 - y) * (1.0 + y);
        let log_det = detached(|| (y * y / room(y)).ln_1p());
        [Self::inverse_at(y), log_det.with_partial(y, |y| 2.0 * y / room(y))]
    }

    fn unrounded(x: Unrounded, _: &[Real], inverse: bool) -> (Unrounded, Real) {
        if inverse {
            let y = x.value();
            let x = y.abs().less(0.5).select(Self::inverse_at(y), 0.5 * x.logit(-1.0, 1.0));
            (Unrounded::plain(x), -Self::log_slope(x))
        } else {
            (Unrounded::from_atanh(x.value()), Self::log_slope(x.value()))
        }
    }
}
