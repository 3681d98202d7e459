//! y = sinh(power · asinh x + tilt), which gives each coordinate its own skew and weight of tails.

use super::Flowing;
use crate::{
    formula::{self, Real, detached},
    vi::guide::parts::{filled, row, zeroed},
};
use burn::{module::Param, prelude::*};
use std::f64::consts::LN_2;

#[derive(Module, Debug)]
pub struct Skew {
    tilt: Param<Tensor<1>>,
    // The power is exp(tanh(tail)/2). It stays below 2, beyond which a positive latent would have no mean.
    tail: Param<Tensor<1>>,
}

fn asinh(x: Real) -> Real {
    let value = detached(|| {
        let size = x.abs();
        let size = (size + size / (size.recip() + (1.0 + size.powi(-2)).sqrt())).ln_1p();
        x.less(0.0).select(-size, size)
    });
    value.with_partial(x, |x| (1.0 + x * x).sqrt().recip())
}

fn sinh(x: Real) -> Real {
    0.5 * (x.exp_m1() - (-x).exp_m1())
}

fn log_cosh(x: Real) -> Real {
    detached(|| x.abs() + ((-2.0 * x.abs()).exp().ln_1p() - LN_2)).with_partial(x, Real::tanh)
}

impl Skew {
    /// It starts as the identity.
    pub fn new(loc: &Tensor<1>) -> Self {
        Self { tilt: filled(loc, loc.dims(), 0.0), tail: filled(loc, loc.dims(), 0.0) }
    }

    pub fn straightened(self) -> Self {
        Self { tilt: zeroed(self.tilt), tail: zeroed(self.tail) }
    }

    pub fn apply(&self, (x, log_det): Flowing, inverse: bool) -> Flowing {
        let [y, log_det] = formula::map_with(
            |[x, log_det, tilt, tail], inverse| {
                let (before, log_power) = (asinh(x), 0.5 * tail.tanh());
                let (after, log_slope) = match inverse {
                    false => (before * log_power.exp() + tilt, log_power),
                    true => ((before - tilt) / log_power.exp(), -log_power),
                };
                [sinh(after), log_det + (log_slope + (log_cosh(after) - log_cosh(before)))]
            },
            [x.into(), log_det, row(&self.tilt), row(&self.tail)],
            inverse,
        );
        (y, log_det.into())
    }
}
