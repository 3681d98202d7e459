//! What a model calls.

use super::{ModelRun, Purpose, Site, TermRole, closed_form::kl_to, observed::Observed};
use crate::{
    Distribution, Support,
    formula::{Array, Operand, Placement, Value, check_rank},
};
use burn::prelude::*;
use std::panic::Location;

/// The user's closure, behind a pointer so that little code is generic.
pub type Model<'a, 'b> = &'a mut (dyn FnMut(&mut Trace) + 'b);

/// The kind of tensor that a latent can be.
#[diagnostic::on_unimplemented(
    message = "a latent cannot be a class",
    note = "sum it out, as `MixtureSameFamily` does, or draw it yourself and use `vi::objective::score_function`"
)]
pub trait Continuous {}

#[diagnostic::do_not_recommend]
impl Continuous for Float {}

/// Hands a model its latents, and adds up its log joint.
///
/// A model must ask for the same latents, in the same order, each time that it is called.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{Support, prelude::*, vi};
///
/// let device = Device::flex();
/// let (x, y) = (Tensor::<2>::ones([50, 3], &device), Tensor::<1>::zeros([50], &device));
/// let regression = |t: &mut vi::Trace| {
///     let p = t.particles();
///     let slopes = t.latent("slopes", &Normal::new(0.0, 1.0), [p, 3]);
///     let noise = t.flat("noise", Support::Positive, [p, 1]);
///     t.factor(-noise.clone());
///     t.record("variance", noise.clone().square());
///     t.observe(&Normal::new(slopes.matmul(x.clone().transpose()), noise), &y);
/// };
/// assert_eq!(vi::Layout::new(regression, &device).size(), 4);
/// ```
pub struct Trace(pub(in crate::vi) ModelRun);

impl Trace {
    /// The size of axis 0, in every latent and every term.
    pub fn particles(&self) -> usize {
        self.0.joint.particles
    }

    /// A latent, constrained to the prior's support. It adds the prior, and the Jacobian of the constraint.
    ///
    /// `shape[0]` is [`particles`](Self::particles), and the prior must broadcast to `shape`. Its support may
    /// depend on earlier latents.
    ///
    /// # Panics
    /// If the shape does not fit, the name is taken, the prior is discrete or has a point with a mass, or the guide was made for other
    /// latents.
    #[track_caller]
    #[doc(alias = "sample")]
    pub fn latent<const D: usize, const E: usize>(
        &mut self,
        name: &str,
        prior: &impl Distribution<D, Kind: Continuous>,
        shape: [usize; E],
    ) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.check_fits(name, "prior", &prior.dims(), &shape);
        let (support, family) = (prior.support().unsqueeze(), prior.element_family());
        assert!(
            support.is_discrete() || !prior.has_atoms(),
            "vi: the prior of `{name}` has a point with a mass, which no guide can draw: draw the latent from its \
             continuous part, and sum the point out in the likelihood"
        );
        let Placement { device, dtype } = self.0.joint.placement.clone();
        let draw = |key| {
            let draws = Operand::<E>::from(prior.meeting(&device, dtype).sample_with(key, shape));
            Some(draws.into_tensor(&device))
        };
        let closed_form = |marginal: &_| kl_to::<D, E>(family, marginal);
        let (value, role) = self.0.take(name, support, shape, &closed_form, &draw);
        if let Some(role) = role {
            self.0.joint.add(role, prior.log_prob(value.clone().with_kind()), 1.0);
        }
        value.tensor()
    }

    /// A [`latent`](Self::latent) with no prior term, so that its prior is flat on `support`.
    #[track_caller]
    pub fn flat<const E: usize>(&mut self, name: &str, support: Support<E>, shape: [usize; E]) -> Tensor<E> {
        self.0.take(name, support, shape, &|_| None, &|_| None).0.tensor()
    }

    /// Adds the log-likelihood of `data`, which has no particle axis and lines up from the right.
    ///
    /// # Panics
    /// If the likelihood's axis 0 is not the particle, or the data lie along that axis.
    #[track_caller]
    pub fn observe<P: Distribution<D>, const D: usize, const E: usize>(
        &mut self,
        likelihood: &P,
        data: impl Value<D, E, P::Kind>,
    ) {
        self.see(None, likelihood, data);
    }

    /// [`observe`](Self::observe), under a name by which predictions, log-likelihoods and exports know these data.
    /// [`prior_predictive`](crate::vi::prior_predictive) has an example.
    ///
    /// # Panics
    /// As that does, or if the name is taken.
    #[track_caller]
    pub fn observe_as<P: Distribution<D>, const D: usize, const E: usize>(
        &mut self,
        name: &str,
        likelihood: &P,
        data: impl Value<D, E, P::Kind>,
    ) {
        self.0.claim(name);
        self.see(Some(name), likelihood, data);
    }

    #[track_caller]
    fn see<P: Distribution<D>, const D: usize, const E: usize>(
        &mut self,
        name: Option<&str>,
        likelihood: &P,
        data: impl Value<D, E, P::Kind>,
    ) {
        const {
            assert!(
                E <= D,
                "the data have more axes than the likelihood, whose axis 0 is the particle: `unsqueeze_dim` its latents"
            )
        };
        let (role, data) = (TermRole::Observe(Location::caller()), data.into_operand());
        let (own, data_dims) = (likelihood.dims(), data.dims());
        let shape = Array::broadcast(&own, &data_dims).filter(|_| E < D || data_dims[0] == 1);
        let Some(shape) = shape else {
            panic!(
                "vi: {role} has shape {own:?}, which does not fit data of shape {data_dims:?}: axis 0 is the \
                 particle, which the data must leave free. Give the likelihood the shape [particles, ..data]"
            );
        };
        let data: Operand<D, P::Kind> = data.with_rank();
        let values: Array = if matches!(self.0.purpose, Purpose::Predictive | Purpose::Prior) {
            let shape: [usize; D] = std::array::from_fn(|axis| shape[axis]);
            let draws = Operand::<D>::from(likelihood.sample_with(self.0.next_key(), shape));
            draws.into_tensor(&likelihood.device()).into()
        } else {
            if self.0.purpose == Purpose::Diagnosis {
                let term = self.0.joint.terms.len();
                self.0.observed.push(Observed::new(term, &data.clone().with_kind(), &likelihood.support()));
            }
            let terms = Array::from(likelihood.log_prob::<D>(data.clone()));
            self.add(role, terms.clone());
            terms
        };
        if matches!(self.0.purpose, Purpose::Predictive | Purpose::Prior | Purpose::Pointwise) {
            let data = self.0.joint.placement.widened().enter(&data.with_kind::<Float>().detach());
            let data = data.expand(&[&[1], &shape[1..]].concat());
            self.0.sites.push(Site { name: name.map(String::from), values: values.plain(), data });
        }
    }

    /// Adds any term, summed over all axes but the first.
    ///
    /// # Panics
    /// If axis 0 is not the particle.
    #[track_caller]
    pub fn factor<const D: usize>(&mut self, log_density: impl Into<Operand<D>>) {
        self.add(TermRole::Factor(Location::caller()), self.tensor(log_density.into()).into());
    }

    /// Names a function of the latents, which the [`Posterior`](crate::vi::Posterior) then holds beside them.
    ///
    /// # Panics
    /// If axis 0 is not the particle, or the name is taken.
    #[track_caller]
    #[doc(alias = "deterministic")]
    pub fn record<const D: usize>(&mut self, name: &str, value: impl Into<Operand<D>>) {
        let value = self.tensor(value.into());
        self.0.check_particles(name, &value.dims());
        self.0.keep(name, &value, None);
    }

    fn tensor<const D: usize>(&self, operand: Operand<D>) -> Tensor<D> {
        operand.into_tensor(&self.0.joint.placement.device)
    }

    #[track_caller]
    fn add(&mut self, role: TermRole, term: Array) {
        self.0.joint.add(role, term, self.0.batch_weight.unwrap_or(1.0));
    }
}

impl ModelRun {
    #[track_caller]
    pub fn through(self, model: Model) -> Self {
        let mut trace = Trace(self);
        model(&mut trace);
        trace.0.finished()
    }

    /// Each particle's log joint and its gradient, without autodiff.
    #[track_caller]
    pub fn differentiated(mut self, model: Model) -> [Tensor<2>; 2] {
        let draws = self.draws().clone().require_grad();
        *self.draws() = draws.clone();
        let total = self.through(model).joint.total();
        let gradient = total.is_tracked().then(|| draws.grad(&total.backward())).flatten();
        [total.without_autodiff(), gradient.unwrap_or_else(|| draws.without_autodiff().zeros_like())]
    }
}
