use super::{
    Guide,
    parts::{
        begin, filled, first_log_scale, log_density, noise, product, read_affine, row, set_affine, unit_upper,
    },
};
use crate::{
    Key, MultivariateNormal, Reparameterized, formula,
    vi::{Layout, Trace, gaussian::Gaussian},
};
use burn::{module::Param, prelude::*, tensor::TensorCreationOptions};

/// A normal with any covariance over the unconstrained vector: the full-rank guide.
///
/// Its memory and the work for a draw grow as the square of the vector's size. Beyond a few hundred, prefer
/// [`AutoLowRankMultivariateNormal`](super::AutoLowRankMultivariateNormal).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi::{self, Guide}};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Gamma::new(9.0, 2.0), [t.particles(), 10]));
/// let guide = vi::AutoMultivariateNormal::new(model, &Device::flex());
/// assert_eq!(guide.distribution().sample().dims(), [10]);
/// ```
#[derive(Module, Debug)]
#[doc(alias = "FullRank")]
pub struct AutoMultivariateNormal {
    loc: Param<Tensor<1>>,
    log_scale: Param<Tensor<1>>,
    // A draw is loc + scale · (ε U), where U is unit upper triangular with these entries. They have no
    // units, so one learning rate suits latents of any spread.
    mixing: Param<Tensor<2>>,
    layout: Layout,
}

impl AutoMultivariateNormal {
    /// For this model. [`Layout::new`] describes the arguments.
    ///
    /// # Panics
    /// As that does, or if the unconstrained vector has more than 16,384 entries.
    #[track_caller]
    pub fn new(model: impl FnMut(&mut Trace), device: impl Into<TensorCreationOptions>) -> Self {
        let (layout, loc) = begin("AutoMultivariateNormal", model, device.into(), |size| size);
        Self { log_scale: first_log_scale(&loc), mixing: filled(&loc, [layout.size(); 2], 0.0), loc, layout }
    }
}

impl Guide for AutoMultivariateNormal {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        let upper = unit_upper(&self.mixing, &self.loc) * self.log_scale.val().exp().unsqueeze();
        MultivariateNormal::<1>::from_scale_tril::<2>(&self.loc, upper.transpose())
    }

    fn draw(&self, key: Key, particles: usize) -> (Tensor<2>, Tensor<2>) {
        let noise = noise(key, &self.loc, [particles, self.layout.size()]);
        let mixed = product(noise.clone(), unit_upper(&self.mixing, &self.loc));
        formula::map(
            |[loc, log_scale, noise, mixed]| [loc + log_scale.exp() * mixed, log_density(noise, log_scale)],
            [row(&self.loc), row(&self.log_scale), noise.into(), mixed.into()],
        )
        .into()
    }

    fn gaussian(&self) -> Option<Gaussian> {
        Some(read_affine(&self.loc, &self.log_scale, &self.mixing))
    }

    fn with_gaussian(self, gaussian: &Gaussian) -> Self {
        let (loc, log_scale, mixing) = set_affine((self.loc, self.log_scale, self.mixing), gaussian);
        Self { loc, log_scale, mixing, ..self }
    }
}
