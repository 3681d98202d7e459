use super::{
    draw, pareto_k,
    reweighting::{Correction, effective_size, weights},
};
use crate::{
    Key, backend,
    vi::{
        Guide, Layout, Trace,
        model::{Model, ModelRun, Purpose, TermRole, Values},
    },
};
use burn::prelude::*;

/// The model is called with this many draws first, and then with as many as give its terms about
/// `ELEMENTS_PER_CALL` elements. So much data and many draws need not be in memory together.
const FIRST_DRAWS: usize = 16;
const ELEMENTS_PER_CALL: usize = 1 << 22;

/// With fewer draws, k̂ says little.
const LEAST_DRAWS: usize = 100;
/// Weights whose effective sample is more than this share of the draws are even, whatever their k̂.
const EVEN: f64 = 0.7;
/// A guide is poor if its KL divergence from the posterior is above both of these, in nats: the first in all, and the
/// second for each latent. A spread that is a fifth too small costs about the second.
const MOST_DIVERGENCE: [f64; 2] = [0.5, 0.05];

/// Draws from a guide by name, with their importance weights. [`posterior`] makes one.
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
    pub(super) values: Vec<Values>,
    pub(super) draws: usize,
    log_weights: Vec<f64>,
    /// Of the fit that gave the guide.
    fit_warning: Option<String>,
    correction: Option<Correction>,
    /// The length of the unconstrained vector.
    size: usize,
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
        posterior.log_weights.clear();
    }
    posterior
}

impl Posterior {
    #[track_caller]
    fn new(model: Model, layout: &Layout, (vectors, log_q, key): (Tensor<2>, Tensor<2>, Key)) -> Self {
        let draws = vectors.dims()[0];
        let (mut calls, mut log_weights, mut count) = (Vec::new(), Vec::new(), FIRST_DRAWS);
        while log_weights.len() < draws {
            let rows = log_weights.len()..draws.min(log_weights.len() + count);
            let run = ModelRun::at(
                layout,
                vectors.clone().slice_dim(0, rows.clone()),
                key.clone(),
                Purpose::Posterior,
            );
            let ModelRun { mut joint, values, .. } = run.through(model);
            joint.add(TermRole::Guide, log_q.clone().slice_dim(0, rows), -1.0);
            log_weights.extend(joint.total().into_data().iter::<f64>());
            count = (ELEMENTS_PER_CALL / joint.width()).max(FIRST_DRAWS);
            calls.push(values);
        }
        let joined = |(position, first): (usize, &Values)| Values {
            rows: Tensor::cat(calls.iter().map(|call| call[position].rows.clone()).collect(), 0),
            ..first.clone()
        };
        let (values, fit_warning) = (calls[0].iter().enumerate().map(joined).collect(), layout.warning());
        let correction = Correction::greatest(layout, vectors, &log_weights);
        Self { values, draws, log_weights, fit_warning, correction, size: layout.size() }
    }

    /// The names of the latents and the recorded quantities, in the model's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|values| values.name.as_str())
    }

    /// The draws of this name, `[draws, ..]`, in the shape that the model gave it.
    ///
    /// # Panics
    /// If there is no such name, or its rank is not `D`.
    #[track_caller]
    pub fn get<const D: usize>(&self, name: &str) -> Tensor<D> {
        let Some(values) = self.values.iter().find(|values| values.name == name) else {
            panic!("Posterior::get: there is no `{name}` among {:?}", Vec::from_iter(self.names()));
        };
        let shape = [&[self.draws], &values.shape[..]].concat();
        assert!(shape.len() == D, "Posterior::get: `{name}` has shape {shape:?}, whose rank is not {D}");
        Tensor::from_dispatch(backend::reshape(values.rows.clone().into_dispatch(), &shape))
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
        let limit = (1.0 - 1.0 / (count as f64).log10()).min(0.7);
        let faulty = self.log_weights.iter().filter(|x| !x.is_finite()).count();
        // k̂ ignores scale, so it can be anything for weights that hardly vary.
        let are_even = || effective_size(&weights(&self.log_weights)) > EVEN * count as f64;
        let divergence = self.log_evidence() - self.elbo();
        // Bounded weights have a negative k, and come from a guide that covers the posterior.
        let is_far = k > 0.0 && divergence > MOST_DIVERGENCE[0].max(MOST_DIVERGENCE[1] * self.size as f64);
        const RICHER: &str = "Try a richer guide: `AutoMultivariateNormal` for correlated latents, or `AutoFlow` \
                              for skewed ones. Write a hierarchy with little data in its non-centred form.";
        self.fit_warning.clone().or_else(|| {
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

impl Values {
    /// A name for each element, in row-major order: `x` if there is one, else `x[0]` or `x[0,1]`.
    pub(super) fn labels(&self) -> impl Iterator<Item = String> {
        let count = self.shape.iter().product();
        (0..count).map(move |mut element: usize| {
            let mut index = Vec::new();
            for size in self.shape.iter().rev() {
                index.insert(0, (element % size).to_string());
                element /= size;
            }
            if count == 1 { self.name.clone() } else { format!("{}[{}]", self.name, index.join(",")) }
        })
    }

    pub(super) fn read(&self) -> Vec<f64> {
        self.rows.to_data().iter().collect()
    }
}
