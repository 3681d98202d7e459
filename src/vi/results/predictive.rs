use super::{Draws, Observation, draw, sites};
use crate::{
    Key,
    vi::{
        Guide, Trace,
        model::{ModelRun, Purpose, Site, Values, placement},
    },
};
use burn::{prelude::*, tensor::TensorCreationOptions};

/// Data simulated from a model, with the latents that gave them. [`predictive`] makes one, and has an example. So do
/// [`prior_predictive`] and [`Draws::predictive`].
#[derive(Clone, Debug)]
pub struct Predictive {
    pub(super) sites: Vec<Site>,
    pub(super) values: Vec<Values>,
}

/// Posterior predictive draws: for each draw of the latents, one from each likelihood that the model
/// [observes](Trace::observe), in the shape of its data.
///
/// The model may have other data than it was fitted to, if its latents are the same. With the same key, the
/// latents are those of [`posterior`](super::posterior()).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let counts = Tensor::<1>::from_floats([3.0, 7.0, 4.0, 6.0], &Device::flex());
/// let model = |t: &mut vi::Trace| {
///     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
///     t.observe(&Poisson::new(rate), &counts);
/// };
/// let guide = vi::AutoNormal::new(model, &Device::flex());
/// let simulated: vi::Predictive = vi::predictive(model, &guide, Key::new(0), 100);
/// assert_eq!(simulated.get(0).dims(), [100, 4]);
/// ```
///
/// # Panics
/// If `draws` is 0, or the guide was made for other latents.
#[track_caller]
pub fn predictive(
    mut model: impl FnMut(&mut Trace),
    guide: &impl Guide,
    key: Key,
    draws: usize,
) -> Predictive {
    let (vectors, _, key) = draw(guide, key, draws);
    Predictive::of(ModelRun::at(guide.layout(), vectors, key, Purpose::Predictive).through(&mut model))
}

/// Prior predictive draws: each latent from its prior, and then data from each likelihood. They show what a model
/// believes before it has seen any data. Its [factors](Trace::factor) play no part.
///
/// `device` is `&device`, or `(&device, dtype)` if the data are not of the default float type.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let counts = Tensor::<1>::from_floats([3.0, 7.0, 4.0, 6.0], &Device::flex());
/// let model = |t: &mut vi::Trace| {
///     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
///     t.observe_as("counts", &Poisson::new(rate), &counts);
/// };
/// let prior = vi::prior_predictive(model, &Device::flex(), Key::new(0), 4000);
/// assert_eq!([prior.get::<2>("rate").dims(), prior.get("counts").dims()], [[4000, 1], [4000, 4]]);
/// assert!((prior.get::<2>("counts").mean().into_scalar::<f32>() - 2.0).abs() < 0.1);
/// ```
///
/// # Panics
/// If `draws` is 0, or a latent is [flat](Trace::flat).
#[track_caller]
#[doc(alias = "sample_prior_predictive")]
pub fn prior_predictive(
    mut model: impl FnMut(&mut Trace),
    device: impl Into<TensorCreationOptions>,
    key: Key,
    draws: usize,
) -> Predictive {
    assert!(draws > 0, "vi: the number of draws must be at least 1");
    Predictive::of(ModelRun::of_priors(draws, placement(device.into()), key).through(&mut model))
}

impl Draws {
    /// Posterior predictive draws, one for each of these. The model may have other data than they came from, if its
    /// latents are the same. [`Draws`] has an example.
    ///
    /// # Panics
    /// If the model has other latents.
    #[track_caller]
    #[doc(alias = "sample_posterior_predictive")]
    pub fn predictive(&self, mut model: impl FnMut(&mut Trace), key: Key) -> Predictive {
        Predictive::of(
            ModelRun::at(&self.layout, self.vectors.clone(), key, Purpose::Predictive).through(&mut model),
        )
    }
}

impl Predictive {
    fn of(ModelRun { sites, values, .. }: ModelRun) -> Self {
        Self { sites, values }
    }

    /// The draws for an observation, by its name or by its position from 0, as `[draws, ..]`. Classes are given as floats.
    /// The name may also be that of a latent or a recorded quantity. [`predictive`] has an example.
    ///
    /// # Panics
    /// If there is no such observation, or its rank is not `D`.
    #[track_caller]
    pub fn get<'a, const D: usize>(&self, observation: impl Into<Observation<'a>>) -> Tensor<D> {
        let (wanted, function) = (observation.into(), "Predictive::get");
        match self.values.iter().find(|values| wanted == Observation::Named(&values.name)) {
            Some(values) => values.tensor(function),
            None => {
                let others = Vec::from_iter(self.values.iter().map(|values| values.name.as_str()));
                sites::find(function, &self.sites, wanted, &others)
            }
        }
    }
}
