//! The log-likelihood of each datum, at each draw.

use super::{Draws, Observation, sites};
use crate::{
    Key,
    backend::MAX_ELEMENTS,
    formula::Array,
    vi::{
        Trace,
        model::{Purpose, Site},
    },
};
use burn::prelude::*;

/// The terms of each of a model's likelihoods, at each draw. [`Draws::log_likelihood`] makes one, and has an example.
#[derive(Clone, Debug)]
pub struct LogLikelihood(pub(super) Vec<Site>);

impl Draws {
    /// The pointwise log-likelihood of all that the model [observes](Trace::observe). A [`factor`](Trace::factor) is no
    /// observation. The model may have other data than these draws came from, such as held-out ones.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// let counts = Tensor::<1>::from_floats([0.0, 7.0, 4.0], &Device::flex());
    /// let model = |t: &mut vi::Trace| {
    ///     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
    ///     t.observe_as("counts", &Poisson::new(rate), &counts);
    /// };
    /// let posterior = vi::infer(model, &Device::flex())?;
    /// let pointwise: vi::LogLikelihood = posterior.log_likelihood(model);
    /// let terms = pointwise.get::<2>("counts");
    /// assert_eq!(terms.dims(), [4000, 3]);
    /// // A count of 0 has the log-likelihood −rate.
    /// assert!((terms.narrow(1, 0, 1) + posterior.get("rate")).abs().max().into_scalar::<f32>() < 1e-5);
    /// # Ok::<(), vi::FitError>(())
    /// ```
    ///
    /// # Panics
    /// If the model has other latents than these draws, or the table would be past the limit on a tensor's elements.
    #[track_caller]
    #[doc(alias = "log_lik", alias = "compute_log_likelihood")]
    pub fn log_likelihood(&self, mut model: impl FnMut(&mut Trace)) -> LogLikelihood {
        let mut calls = Vec::new();
        self.in_calls(&mut model, Key::new(0), Purpose::Pointwise, |_, run| {
            let widest = run.sites.iter().map(|site| site.values.dims()[1..].iter().product()).fold(0, usize::max);
            assert!(
                widest.saturating_mul(self.count()) <= MAX_ELEMENTS,
                "log_likelihood: {} draws of {widest} terms are past the limit of {MAX_ELEMENTS} elements: call `thinned` first",
                self.count()
            );
            calls.push(run.sites);
        });
        let joined = |(position, first): (usize, &Site)| {
            let dims = [&[self.count()], &first.values.dims()[1..]].concat();
            let flat = |call: &Vec<Site>| {
                let values = &call[position].values;
                Tensor::<1>::from_dispatch(values.reshape(&[values.dims().iter().product()]).tensor())
            };
            let all = if dims.contains(&0) {
                flat(&calls[0])
            } else {
                Tensor::cat(calls.iter().map(flat).collect(), 0)
            };
            Site { values: Array::from(all).reshape(&dims), ..first.clone() }
        };
        LogLikelihood(calls[0].iter().enumerate().map(joined).collect())
    }
}

impl LogLikelihood {
    /// Those of one observation, by its name or its position, as `[draws, ..]`. An event's axes have size 1.
    /// [`Draws::log_likelihood`] has an example.
    ///
    /// # Panics
    /// If there is no such observation, or its likelihood's rank is not `D`.
    #[track_caller]
    pub fn get<'a, const D: usize>(&self, observation: impl Into<Observation<'a>>) -> Tensor<D> {
        sites::find("LogLikelihood::get", &self.0, observation.into(), &[])
    }
}
