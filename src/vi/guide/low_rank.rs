use super::{
    Guide,
    parts::{begin, filled, first_log_scale, set, to_vector},
};
use crate::{
    LowRankMultivariateNormal, Reparameterized,
    vi::{
        Layout, Trace, algebra,
        gaussian::{CovarianceFactor, Gaussian, Spread},
    },
};
use burn::{module::Param, prelude::*, tensor::TensorCreationOptions};

const NAME: &str = "AutoLowRankMultivariateNormal";

/// A normal over the unconstrained vector, whose covariance is diagonal but for a few directions.
///
/// Its memory grows as the vector's size times the number of those directions, its *rank*.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Gamma::new(9.0, 2.0), [t.particles(), 1000]));
/// let guide = vi::AutoLowRankMultivariateNormal::with_rank(model, &Device::flex(), 3);
/// assert_eq!(guide.num_params(), 5000);
/// ```
#[derive(Module, Debug)]
#[doc(alias = "LowRank")]
pub struct AutoLowRankMultivariateNormal {
    loc: Param<Tensor<1>>,
    log_scale: Param<Tensor<1>>,
    // In units of each coordinate's scale.
    factor: Param<Tensor<2>>,
    layout: Layout,
}

impl AutoLowRankMultivariateNormal {
    /// For this model, with the square root of its size, rounded up, as the rank. [`Layout::new`] describes
    /// the arguments and the panics.
    #[track_caller]
    pub fn new(model: impl FnMut(&mut Trace), device: impl Into<TensorCreationOptions>) -> Self {
        Self::sized(model, device.into(), |size| (size - 1).isqrt() + 1)
    }

    /// [`new`](Self::new), with this rank.
    ///
    /// # Panics
    /// Also if `rank` is 0, or its product with the size is above 2²⁸.
    #[track_caller]
    pub fn with_rank(
        model: impl FnMut(&mut Trace),
        device: impl Into<TensorCreationOptions>,
        rank: usize,
    ) -> Self {
        assert!(rank > 0, "{NAME}: `rank` must be at least 1; `AutoNormal` has none");
        Self::sized(model, device.into(), |_| rank)
    }

    #[track_caller]
    fn sized(
        model: impl FnMut(&mut Trace),
        device: TensorCreationOptions,
        rank: impl Fn(usize) -> usize,
    ) -> Self {
        let (layout, loc) = begin(NAME, model, device, &rank);
        let factor = filled(&loc, [layout.size(), rank(layout.size())], 0.0);
        Self { log_scale: first_log_scale(&loc), factor, loc, layout }
    }
}

impl Guide for AutoLowRankMultivariateNormal {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        let scale = self.log_scale.val().exp();
        let factor = self.factor.val() * scale.clone().unsqueeze_dim(1);
        LowRankMultivariateNormal::<1>::new::<2>(&self.loc, factor, scale.square())
    }

    fn gaussian(&self) -> Option<Gaussian> {
        let (log_scale, relative) = (to_vector(&self.log_scale), algebra::to_columns(self.factor.val()));
        let factor = algebra::scale_rows(relative.transpose(), &log_scale.map(f64::exp));
        Some(Gaussian {
            loc: to_vector(&self.loc),
            spread: Spread::Factor(CovarianceFactor { log_scale, factor }),
        })
    }

    fn with_gaussian(self, Gaussian { loc, spread }: &Gaussian) -> Self {
        let Spread::Factor(factor) = spread else { unreachable!("a fit keeps the family") };
        Self {
            loc: set(self.loc, loc.as_slice()),
            log_scale: set(self.log_scale, factor.log_scale.as_slice()),
            factor: set(self.factor, factor.relative().transpose().as_slice()),
            ..self
        }
    }
}
