//! Latents on an interval whose ends the model joins, such as angles.
//!
//! Mapped onto an interval, a posterior that lies across the join would fall in two, at either end of the real line. So
//! the line is wound round the circle, with 2π to a turn. The density is then periodic, and a window of about one turn
//! makes it proper. The window's copies, a turn apart, add up to 1. So wherever it is centred, the latent's posterior and
//! the evidence are exact.

use super::{Latent, Layout};
use crate::{
    formula::{self, Operand, Placement, Real},
    transform::rounding::clamp_between,
    vi::algebra::{self, Vector},
};
use burn::prelude::*;
use std::{
    f64::consts::{PI, TAU},
    sync::Arc,
};

/// The scale of the window's logistic edges, in radians. All but 0.4% of a narrow posterior is in the turn at its centre.
const EDGE: f64 = 0.5;
/// The bounded latents from this one on share a flag.
const LAST_FLAG: usize = 29;

#[derive(Clone, Default)]
pub struct Circles {
    /// A bit for each latent of the kind "bounded", in order. A saved guide holds them.
    pub flags: u32,
    /// Of the windows, over the whole unconstrained vector. With none, they are 0. No draw depends on them.
    pub centres: Option<Arc<Vector>>,
}

impl Circles {
    /// The flag of the last of these latents, or 0 if it is not bounded.
    pub fn flag_of(latents: &[Latent]) -> u32 {
        match latents.split_last() {
            Some((last, earlier)) if last.kind == "bounded" => {
                1 << earlier.iter().filter(|latent| latent.kind == "bounded").count().min(LAST_FLAG)
            }
            _ => 0,
        }
    }

    pub fn holds_last(&self, latents: &[Latent]) -> bool {
        self.flags != 0 && self.flags & Self::flag_of(latents) != 0
    }
}

impl Layout {
    /// The places that are wound round a circle, in order.
    pub(in crate::vi) fn angles(&self) -> Vec<usize> {
        let wound = (0..self.latents.len()).filter(|last| self.circles.holds_last(&self.latents[..=*last]));
        wound.flat_map(|index| self.latents[index].range.clone()).collect()
    }

    /// The vector that is 0 but for the centres of the windows.
    pub(in crate::vi) fn origin(&self) -> Vector {
        self.circles.centres.as_deref().cloned().unwrap_or_else(|| Vector::zeros(self.size()))
    }

    pub(in crate::vi) fn centre_windows(&mut self, point: &Vector) {
        if self.circles.flags != 0 {
            let mut centres = Vector::zeros(self.size());
            self.angles().into_iter().for_each(|place| centres[place] = point[place]);
            self.circles.centres = Some(centres.into());
        }
    }

    /// `[1, size]`.
    pub(in crate::vi) fn centres(&self, placement: &Placement) -> Option<Tensor<2>> {
        Some(algebra::to_tensor(self.circles.centres.as_ref()?.as_slice(), [1, self.size()], placement))
    }

    /// The centres, each moved by whole turns to lie nearest to the mean of `draws`. A loaded guide may have
    /// been fitted in another turn.
    pub(in crate::vi) fn centres_near(&self, draws: Tensor<2>) -> Tensor<2> {
        let centres = self.centres(&algebra::placement(&draws)).map_or(0.into(), Operand::from);
        let mean = draws.detach().mean_dim(0);
        formula::map(|[mean, centre]| nearest(centre, mean), [mean.into(), centres])
    }
}

/// `angle`, moved by whole turns to within π of `other`.
fn nearest(angle: Real, other: Real) -> Real {
    angle - TAU * ((angle - other) / TAU).round().detach()
}

/// An interval's middle, and its length for one radian.
fn frame<const E: usize>([low, high]: [f64; 2]) -> [Operand<E>; 2] {
    [(low / 2.0 + high / 2.0).into(), ((high - low) / TAU).into()]
}

/// The latent's value, and the logarithm of the Jacobian times the window.
pub fn wind<const E: usize>(free: Tensor<E>, centre: Operand<E>, ends: [f64; 2]) -> [Tensor<E>; 2] {
    let ([middle, radius], [low, high]) = (frame(ends), ends.map(Operand::from));
    formula::map(
        |[free, centre, middle, radius, low, high]| {
            let (value, offset) = (middle + radius * nearest(free, 0.0.into()), free - centre);
            // expit((π + d)/s) − expit((d − π)/s), as a product.
            let window = ((PI + offset) / EDGE).log_expit() + ((PI - offset) / EDGE).log_expit();
            let constant = radius.ln() + (-(-TAU / EDGE).exp()).ln_1p();
            [clamp_between(value, [low, high], true.into()), window + constant]
        },
        [free.into(), centre, middle, radius, low, high],
    )
}

/// The unconstrained value in the window's own turn. It is NaN outside the interval.
pub fn unwind<const E: usize>(value: Tensor<E>, centre: Operand<E>, ends: [f64; 2]) -> Tensor<E> {
    let ([middle, radius], [low, high]) = (frame(ends), ends.map(Operand::from));
    formula::map(
        |[value, centre, middle, radius, low, high]| {
            nearest((value - middle) / radius, centre)
                .nan_unless(value.greater_equal(low) & value.less_equal(high))
        },
        [value.into(), centre, middle, radius, low, high],
    )
}
