use super::{
    Guide,
    parts::{begin, first_log_scale, log_density, row, set, to_vector},
};
use crate::{
    Distribution, Key, Normal, Reparameterized,
    formula::Call,
    random::Stream,
    vi::{
        Layout, Trace,
        algebra::Matrix,
        gaussian::{CovarianceFactor, Gaussian, Spread},
    },
};
use burn::{module::Param, prelude::*, tensor::TensorCreationOptions};

/// Independent normals over the unconstrained vector: the mean-field guide.
///
/// It is the cheapest, and it understates the spread of latents that are correlated.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Gamma::new(9.0, 2.0), [t.particles(), 10]));
/// assert_eq!(vi::AutoNormal::new(model, &Device::flex()).num_params(), 20);
/// ```
#[derive(Module, Debug)]
#[doc(alias = "MeanField", alias = "AutoDiagonalNormal", alias = "ADVI")]
pub struct AutoNormal {
    loc: Param<Tensor<1>>,
    log_scale: Param<Tensor<1>>,
    layout: Layout,
}

impl AutoNormal {
    /// For this model. [`Layout::new`] describes the arguments and the panics.
    #[track_caller]
    pub fn new(model: impl FnMut(&mut Trace), device: impl Into<TensorCreationOptions>) -> Self {
        let (layout, loc) = begin("AutoNormal", model, device.into(), |_| 1);
        Self { log_scale: first_log_scale(&loc), loc, layout }
    }

    fn normals(&self) -> Normal<1> {
        Normal::new(&self.loc, self.log_scale.val().exp())
    }
}

impl Guide for AutoNormal {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        self.normals().to_event(1)
    }

    fn draw(&self, key: Key, particles: usize) -> (Tensor<2>, Tensor<2>) {
        let shape = [particles, self.layout.size()];
        let [loc, log_scale] = [&self.loc, &self.log_scale].map(|vector| row(vector).expand(shape));
        let call = Call::new("AutoNormal").input("loc", loc).input("log_scale", log_scale).key(key);
        call.map(|[loc, log_scale]| {
            let noise = Stream::current().uniform().normal();
            [loc + log_scale.exp() * noise, log_density(noise, log_scale)]
        })
        .into()
    }

    fn independent_normals(&self) -> Option<Normal<1>> {
        Some(self.normals())
    }

    fn gaussian(&self) -> Option<Gaussian> {
        let factor = CovarianceFactor {
            log_scale: to_vector(&self.log_scale),
            factor: Matrix::zeros(self.layout.size(), 0),
        };
        Some(Gaussian { loc: to_vector(&self.loc), spread: Spread::Factor(factor) })
    }

    fn with_gaussian(self, Gaussian { loc, spread }: &Gaussian) -> Self {
        let Spread::Factor(CovarianceFactor { log_scale, .. }) = spread else {
            unreachable!("a fit keeps the family")
        };
        Self {
            loc: set(self.loc, loc.as_slice()),
            log_scale: set(self.log_scale, log_scale.as_slice()),
            ..self
        }
    }
}
