//! The approximations to a posterior. The names and shapes of their fields are the format of a saved guide.

mod delta;
mod flow;
mod low_rank;
mod multivariate;
mod normal;
mod parts;

pub use {
    delta::AutoDelta, flow::AutoFlow, low_rank::AutoLowRankMultivariateNormal,
    multivariate::AutoMultivariateNormal, normal::AutoNormal,
};

pub(super) use parts::product;

use super::{Layout, gaussian::Gaussian};
use crate::{Key, Normal, Reparameterized};
use burn::prelude::*;

/// A distribution over a model's unconstrained vector, with parameters to learn.
///
/// ```
/// # use burn::{module::Param, prelude::*};
/// use burn_prob::{prelude::*, vi::{self, Guide}};
///
/// /// Heavy tails, which the built-in guides lack.
/// #[derive(Module, Debug)]
/// struct Robust {
///     loc: Param<Tensor<1>>,
///     log_scale: Param<Tensor<1>>,
///     layout: vi::Layout,
/// }
///
/// impl Guide for Robust {
///     fn layout(&self) -> &vi::Layout {
///         &self.layout
///     }
///     fn distribution(&self) -> impl Reparameterized<1> {
///         StudentT::new(5.0, &self.loc, self.log_scale.val().exp()).to_event(1)
///     }
/// }
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &StudentT::new(5.0, 0.0, 1.0), [t.particles(), 2]));
/// let layout = vi::Layout::new(model, &Device::flex());
/// let zeros = || Param::from_tensor(Tensor::zeros([layout.size()], &Device::flex().autodiff()));
/// let guide = Robust { loc: zeros(), log_scale: zeros(), layout };
/// assert!(!guide.is_point() && guide.independent_normals().is_none());
/// assert_eq!(guide.draw(Key::new(0), 16).0.dims(), [16, 2]);
/// // It equals the prior, and there are no data, so the bound is ln 1.
/// assert!(vi::elbo(model, &guide, Key::new(0), 16).into_scalar::<f32>().abs() < 1e-5);
/// ```
pub trait Guide: Module {
    /// The latents of the model that it was made for.
    fn layout(&self) -> &Layout;

    /// Over the unconstrained vector: draws are `[size]`, with one event axis.
    fn distribution(&self) -> impl Reparameterized<1>;

    /// Differentiable draws `[particles, size]` from the [`distribution`](Self::distribution), and terms
    /// `[particles, _]` that add up to each one's log density. Override it only to be faster.
    #[track_caller]
    fn draw(&self, key: Key, particles: usize) -> (Tensor<2>, Tensor<2>) {
        let (free, log_q) =
            self.distribution().rsample_and_log_prob_with(key, [particles, self.layout().size()]);
        (free.value(), log_q)
    }

    /// The [`distribution`](Self::distribution) of each coordinate, if they are independent normals. It lets
    /// [`Objective::AnalyticKl`](super::Objective::AnalyticKl) use closed forms.
    fn independent_normals(&self) -> Option<Normal<1>> {
        None
    }

    /// Whether all of its probability is at one point. Every objective is then the log joint, with no
    /// Jacobians.
    fn is_point(&self) -> bool {
        false
    }

    /// A built-in guide's normal distribution, or a flow's last affine map. It lets a fit choose its own units.
    #[doc(hidden)]
    fn gaussian(&self) -> Option<Gaussian> {
        None
    }

    #[doc(hidden)]
    #[must_use]
    fn with_gaussian(self, _: &Gaussian) -> Self {
        self
    }

    /// If it is more than its Gaussian, the guide with the rest made the identity.
    #[doc(hidden)]
    fn straightened(&self) -> Option<Self> {
        None
    }
}
