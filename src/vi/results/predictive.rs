use super::draw;
use crate::{
    Key,
    formula::Array,
    vi::{
        Guide, Trace,
        model::{ModelRun, Purpose},
    },
};
use burn::prelude::*;

/// Data simulated from a fitted model. [`predictive`] makes one, and has an example.
#[derive(Clone, Debug)]
pub struct Predictive(Vec<Array>);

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
    Predictive(ModelRun::at(guide.layout(), vectors, key, Purpose::Predictive).through(&mut model).predicted)
}

impl Predictive {
    /// The draws for the model's call of `observe` at this position, counted from 0, as `[draws, ..]`.
    /// Classes are given as floats. [`predictive`] has an example.
    ///
    /// # Panics
    /// If there is no such call, or its likelihood's rank is not `D`.
    #[track_caller]
    pub fn get<const D: usize>(&self, position: usize) -> Tensor<D> {
        let Some(draws) = self.0.get(position) else {
            panic!(
                "Predictive::get: `position` is {position}, but the model calls `observe` {} times",
                self.0.len()
            );
        };
        let shape = draws.dims();
        assert!(shape.len() == D, "Predictive::get: the draws have shape {shape:?}, whose rank is not {D}");
        Tensor::from_dispatch(draws.tensor())
    }
}
