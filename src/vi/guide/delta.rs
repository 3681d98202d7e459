use super::{
    Guide,
    parts::{begin, noise, set, to_vector},
};
use crate::{
    Delta, Distribution, Key, Reparameterized,
    vi::{
        Layout, Trace, algebra,
        gaussian::{Gaussian, Spread},
    },
};
use burn::{module::Param, prelude::*, tensor::TensorCreationOptions};

const NUDGE: f64 = 0.01;

/// A point estimate: the mode of the posterior density of the constrained latents (MAP).
///
/// It says nothing of uncertainty, and a hierarchical model may have no mode.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Gamma::new(9.0, 2.0), [t.particles(), 1]));
/// let fit = vi::fit(model, vi::AutoDelta::new(model, &Device::flex()), &vi::FitConfig::new())?;
/// let mode = vi::posterior(model, &fit.guide, Key::new(0), 1).get::<2>("x");
/// assert!((mode.into_scalar::<f32>() - 4.0).abs() < 1e-3);
/// # Ok::<(), vi::FitError>(())
/// ```
#[derive(Module, Debug)]
#[doc(alias = "MAP")]
pub struct AutoDelta {
    loc: Param<Tensor<1>>,
    layout: Layout,
}

impl AutoDelta {
    /// For this model. [`Layout::new`] describes the arguments and the panics.
    #[track_caller]
    pub fn new(model: impl FnMut(&mut Trace), device: impl Into<TensorCreationOptions>) -> Self {
        let (layout, loc) = begin("AutoDelta", model, device.into(), |_| 1);
        // With no noise of its own, it would never leave a start at which the slopes vanish by symmetry.
        let nudge = algebra::to_columns(noise(Key::new(0), &loc, [1, layout.size()])) * NUDGE;
        let start = to_vector(&loc) + nudge;
        Self { loc: set(loc, start.as_slice()), layout }
    }
}

impl Guide for AutoDelta {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        Delta::new(&self.loc).to_event(1)
    }

    fn is_point(&self) -> bool {
        true
    }

    fn gaussian(&self) -> Option<Gaussian> {
        Some(Gaussian { loc: to_vector(&self.loc), spread: Spread::Point })
    }

    fn with_gaussian(self, gaussian: &Gaussian) -> Self {
        Self { loc: set(self.loc, gaussian.loc.as_slice()), ..self }
    }
}
