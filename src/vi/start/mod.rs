//! Where a fit starts: the best of several climbs, and the posterior's curvature there.

// Each uses only those before it.
mod metric;
mod surface;

mod climb;
mod mixture;
mod seeding;
mod survey;

mod polish;

mod search;

mod circles;
#[cfg(feature = "mcmc")]
mod modes;

#[cfg(feature = "mcmc")]
pub(super) use modes::high_peaks;
pub(super) use {
    metric::Metric,
    polish::{Peak, newton_step},
    search::StartSearch,
    surface::{FIRST_SCALE, Spot, rounding},
};

use super::{
    Layout, Trace,
    algebra::{self, Vector},
    model::{Density, Named, placement},
};
use crate::Key;
use burn::{prelude::*, tensor::TensorCreationOptions};
use climb::{Climb, Moving};
use surface::Surface;

/// From the origin, Adam reaches this far with ease.
const REACH: f64 = 8.0;
/// A climb that is within reach after this many tries stays so.
const FIRST_TRIES: usize = 12;
const MOST_TRIES: usize = 300;

impl Layout {
    /// Finds the latents, by running the model with two numbers of particles. As when Burn makes a tensor,
    /// `device` is `&device`, or `(&device, dtype)` if the data are not of the default float type.
    ///
    /// # Panics
    /// If the model has no latent, a repeated name, a discrete latent, a term whose axis 0 is not the
    /// particle, or a term that mixes particles, as `x - x.mean()` does. The message names it.
    #[track_caller]
    pub fn new(mut model: impl FnMut(&mut Trace), device: impl Into<TensorCreationOptions>) -> Self {
        let placement = placement(device.into());
        let (layout, intervals) = Self::find(&mut model, &placement);
        circles::with_circles(layout, &intervals, &mut model, &placement)
    }

    /// An unconstrained vector for a new guide to start at, `[size]`. It is 0, unless the model has no density
    /// there or a short climb ends more than 8 away: then it is that end. An angle starts at its peak. This waits for the device.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// let model = |t: &mut vi::Trace| drop(t.latent("year", &Normal::new(1990.0, 5.0), [t.particles(), 1]));
    /// let start = vi::Layout::new(model, &Device::flex()).start(model, &Device::flex());
    /// assert!((start.into_scalar::<f32>() - 1990.0).abs() < 0.1);
    /// ```
    #[track_caller]
    pub fn start(
        &self,
        mut model: impl FnMut(&mut Trace),
        device: impl Into<TensorCreationOptions>,
    ) -> Tensor<1> {
        let placement = placement(device.into());
        let start = short_climb(&mut Density::new(&mut model, self, placement.clone(), 2 * surface::PAIRS));
        algebra::to_tensor(start.as_slice(), [self.size()], &placement)
    }
}

#[track_caller]
fn short_climb(density: &mut Density) -> Vector {
    let (size, [surface_key, key]) = (density.layout.size(), Key::new(0).split());
    let (surface, origin) = (Surface::blurred(surface_key, size), density.layout.origin());
    let own = Spot::join(&origin, &Vector::repeat(size, FIRST_SCALE.ln()));
    let Ok((mut spots, has_own)) = seeding::first_spots(density, &surface, &own, &Named::new(), &key, 1)
    else {
        return origin;
    };
    let mut climbs = [Climb::new(spots.remove(0), Moving::All, 1e-5)];
    let is_far = |[climb]: &[Climb; 1]| !has_own || climb.spot.loc().amax() > REACH;
    for tries in 0..MOST_TRIES {
        if (tries >= FIRST_TRIES && !is_far(&climbs)) || !climb::advance(density, &surface, &mut climbs) {
            break;
        }
    }
    if is_far(&climbs) && climbs[0].spot.runaway.is_none() { climbs[0].spot.loc() } else { origin }
}
