use super::{
    Draws, draw,
    pareto::{EVEN, reliable_shape},
    pareto_k,
    reweighting::{Correction, effective_size, weights},
};
use crate::{
    Key,
    vi::{
        Guide, Layout, Trace, algebra,
        model::{Model, TermRole},
    },
};
use burn::prelude::*;
use std::ops::Deref;

/// With fewer draws, k̂ says little.
const LEAST_DRAWS: usize = 100;
/// A guide is poor if its KL divergence from the posterior is above both of these, in nats: the first in all, and the
/// second for each latent. A spread that is a fifth too small costs about the second.
const MOST_DIVERGENCE: [f64; 2] = [0.5, 0.05];

/// Draws from a guide by name, with their importance weights. [`posterior`] makes one.
///
/// It dereferences to [`Draws`], and so has [`get`](Draws::get), [`predictive`](Draws::predictive), [`loo`](Draws::loo) and the
/// exports.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// // A new guide is Normal(0, 0.1), which is this model's posterior. So every weight is the evidence, e⁻².
/// let model = |t: &mut vi::Trace| {
///     let x = t.latent("x", &Normal::new(0.0, 0.1), [t.particles(), 1]);
///     t.factor(x.full_like(-2.0));
/// };
/// let guide = vi::AutoNormal::new(model, &Device::flex());
/// let posterior = vi::posterior(model, &guide, Key::new(0), 200);
/// assert!(posterior.names().eq(["x"]));
/// assert_eq!((posterior.get::<2>("x").dims(), posterior.log_weights().len()), ([200, 1], 200));
/// assert!((posterior.elbo() + 2.0).abs() < 1e-5 && (posterior.log_evidence() + 2.0).abs() < 1e-5);
/// assert_eq!(posterior.warning(), None);
/// ```
#[derive(Clone, Debug)]
pub struct Posterior {
    draws: Draws,
    correction: Option<Correction>,
}

impl Deref for Posterior {
    type Target = Draws;

    fn deref(&self) -> &Draws {
        &self.draws
    }
}

/// Draws of every latent and [recorded](Trace::record) quantity, without gradients. The
/// [module](crate::vi) has an example.
///
/// The model sees all of its data, so that the weights can tell how good the guide is. A few thousand draws
/// suit that. This waits for the device.
///
/// # Panics
/// If `draws` is 0, or the guide was made for other latents.
#[track_caller]
pub fn posterior(mut model: impl FnMut(&mut Trace), guide: &impl Guide, key: Key, draws: usize) -> Posterior {
    let mut posterior = Posterior::new(&mut model, guide.layout(), draw(guide, key, draws));
    if guide.is_point() {
        (posterior.draws.log_weights, posterior.draws.is_point) = (Vec::new(), true);
    }
    posterior
}

impl Posterior {
    #[track_caller]
    fn new(model: Model, layout: &Layout, (vectors, log_q, key): (Tensor<2>, Tensor<2>, Key)) -> Self {
        let (mut layout, mut log_weights) = (layout.clone(), Vec::new());
        if layout.circles.flags != 0 {
            layout.centre_windows(&algebra::read(vectors.clone().mean_dim(0)).into());
        }
        let mut draws = Draws::new(model, layout, vectors.clone(), key, |rows, mut run| {
            run.joint.add(TermRole::Guide, log_q.clone().slice_dim(0, rows), -1.0);
            log_weights.extend(run.joint.total().into_data().iter::<f64>());
        });
        let correction = Correction::greatest(&draws.layout, vectors, &log_weights);
        (draws.log_weights, draws.warning) = (log_weights, draws.layout.warning());
        Self { draws, correction }
    }

    /// ln p(data, z) − ln q(z), for each draw z. A point estimate has none.
    pub fn log_weights(&self) -> &[f64] {
        &self.log_weights
    }

    /// The evidence lower bound: the mean of the log-weights. It is NaN for a point estimate.
    pub fn elbo(&self) -> f64 {
        self.log_weights.iter().sum::<f64>() / self.log_weights.len() as f64
    }

    /// ln p(data) by importance sampling: the logarithm of the mean weight. It is unreliable if there
    /// is a [`warning`](Self::warning), and is NaN for a point estimate.
    #[doc(alias = "marginal_likelihood")]
    pub fn log_evidence(&self) -> f64 {
        let peak = self.log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let shift = if peak.is_finite() { peak } else { 0.0 };
        let sum: f64 = self.log_weights.iter().map(|x| (x - shift).exp()).sum();
        shift + (sum / self.log_weights.len() as f64).ln()
    }

    /// The [`pareto_k`] of the weights. It is NaN for a point estimate.
    pub fn pareto_k(&self) -> f64 {
        if self.log_weights.is_empty() { f64::NAN } else { pareto_k(&self.log_weights) }
    }

    /// Why these draws should not be trusted and what to do, in plain words, if there is a sign of that.
    ///
    /// It repeats the [warning](crate::vi::Fit::warning) of a fit that did not converge. A guide is called poor
    /// if k̂ is above min(0.7, 1 − 1/log₁₀ draws) and the weights are uneven, if weighting the draws clearly
    /// moves a mean or widens a spread, or if k̂ is positive and the ELBO is well below the log evidence. No
    /// diagnostic can see a mode that the guide never draws from.
    pub fn warning(&self) -> Option<String> {
        let (k, count) = (self.pareto_k(), self.log_weights.len());
        let limit = reliable_shape(count);
        let faulty = self.log_weights.iter().filter(|x| !x.is_finite()).count();
        // k̂ ignores scale, so it can be anything for weights that hardly vary.
        let are_even = || effective_size(&weights(&self.log_weights)) > EVEN * count as f64;
        let divergence = self.log_evidence() - self.elbo();
        // Bounded weights have a negative k, and come from a guide that covers the posterior.
        let is_far =
            k > 0.0 && divergence > MOST_DIVERGENCE[0].max(MOST_DIVERGENCE[1] * self.layout.size() as f64);
        const RICHER: &str = "Try a richer guide: `AutoMultivariateNormal` for correlated latents, or `AutoFlow` \
                              for skewed ones. Write a hierarchy with little data in its non-centred form. For the \
                              exact posterior, call `mcmc::nuts`.";
        self.draws.warning.clone().or_else(|| {
            Some(match count {
                0 => "this is a point estimate, which says nothing of uncertainty. For that, fit a guide with \
                      a spread, or call `infer`."
                    .into(),
                _ if faulty > 0 => format!(
                    "the model's density is 0 or not finite at {faulty} of the {count} draws. If a latent has a \
                     bound there, give it a prior with that support."
                ),
                1..LEAST_DRAWS => format!("{count} draws are too few to check the fit. Take a few thousand."),
                _ if k > limit && !are_even() => format!(
                    "the guide fits the posterior poorly (Pareto k is {k:.2}, above {limit:.2}). The spreads are \
                     probably too small, and the log evidence is unreliable. {RICHER}"
                ),
                _ if is_far && self.correction.is_none() => format!(
                    "the guide fits the posterior poorly (its ELBO is {divergence:.1} nats below the log evidence). \
                     The spreads are probably too small. {RICHER}"
                ),
                _ => format!("the guide fits the posterior poorly ({}). {RICHER}", self.correction.as_ref()?),
            })
        })
    }
}
