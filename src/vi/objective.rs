//! The objectives over plain tensors, for an amortised guide or a training loop of your own.
//!
//! A *log-weight* is ln p(x, z) − ln q(z), for a draw z from the guide q. Axis 0 is the particle. Each
//! function combines that axis and keeps it with size 1, so other axes can hold a batch of separate
//! problems. Each result estimates a bound on ln p(x): maximise it.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::{prelude::*, vi::objective};
//!
//! // What an encoder would give for a batch of 32, with 4 latents each.
//! let device = Device::flex().autodiff();
//! let (x, loc) = (Tensor::<2>::ones([32, 4], &device), Tensor::<2>::zeros([32, 4], &device).require_grad());
//! let (q, prior) = (Normal::new(&loc, 1.0).to_event(1), Normal::new(0.0, 1.0).to_event(1));
//!
//! let (z, _) = q.rsample_and_log_prob_with(Key::new(0), [8, 32, 4]);
//! let bound = objective::doubly_reparameterized(z, |z| {
//!     let log_likelihood = Normal::new(&z, 1.0).to_event(1).log_prob(x.unsqueeze::<3>());
//!     log_likelihood + prior.log_prob(&z) - q.detach().log_prob(&z)
//! });
//! assert_eq!(bound.dims(), [1, 32, 1]);
//! assert!(loc.grad(&bound.mean().backward()).unwrap().sum().into_scalar::<f32>() > 0.0);
//! ```

use crate::{
    Draw, Kl,
    formula::{self, Array, Call, Fold, Operand, Placement, row},
    kl_divergence,
    special::{log_softmax, logmeanexp},
};
use burn::prelude::*;
use std::sync::{Arc, OnceLock};

#[track_caller]
fn particles<const D: usize>(function: &str, tensor: &Tensor<D>, least: usize) -> usize {
    let count = tensor.dims()[0];
    assert!(count >= least, "{function}: the number of particles must be at least {least}, found {count}");
    count
}

/// The evidence lower bound, (1/K) Σ ln wₖ.
///
/// If ln q comes from `q.detach().log_prob(z)`, the gradient is the path-only one, called "sticking the
/// landing" (Roeder, Wu and Duvenaud, 2017). It has the same mean, and no variance once q is exact.
///
/// ```
/// # use burn::prelude::*;
/// let log_weights = Tensor::<1>::from_floats([-1.0, -3.0], &Device::flex());
/// assert_eq!(burn_prob::vi::objective::elbo(log_weights).into_scalar::<f32>(), -2.0);
/// ```
///
/// # Panics
/// If there are no particles.
#[track_caller]
pub fn elbo<const D: usize>(log_weights: Tensor<D>) -> Tensor<D> {
    let count = particles("elbo", &log_weights, 1);
    formula::reduce(|[x, count]| x / count, [log_weights.into(), count.into()], 0, Fold::Sum)
}

/// The evidence lower bound as (1/K) Σ ln p(x | zₖ) − KL(q ‖ prior), with the KL in closed form.
///
/// It compiles only for a pair that implements [`Kl`]. The KL lines up with the log-likelihoods from the
/// right, so sum its latents with [`to_event`](crate::Distribution::to_event).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi::objective};
///
/// let q = Normal::new(Tensor::<2>::ones([32, 4], &Device::flex()), 1.0).to_event(1);
/// let log_likelihood = Tensor::<3>::full([8, 32, 1], -5.0, &Device::flex());
/// let bound = objective::elbo_with_kl(log_likelihood, &q, &Normal::new(0.0, 1.0).to_event(1));
/// assert_eq!(bound.mean().into_scalar::<f32>(), -7.0);
/// ```
///
/// # Panics
/// If there are no particles, or the KL does not have the shape of one particle's log-likelihood.
#[track_caller]
pub fn elbo_with_kl<Q: Kl<P, D>, P, const D: usize, const E: usize>(
    log_likelihood: Tensor<E>,
    q: &Q,
    prior: &P,
) -> Tensor<E> {
    particles("elbo_with_kl", &log_likelihood, 1);
    let (expected, kl) = (elbo(log_likelihood), Operand::<D>::from(kl_divergence(q, prior)).unsqueeze::<E>());
    assert!(
        kl.dims() == expected.dims(),
        "elbo_with_kl: the KL has shape {:?}, but a particle's log-likelihood has {:?}: sum over latents and \
         observations with `to_event`",
        kl.dims(),
        expected.dims(),
    );
    formula::map(|[expected, kl]| expected - kl, [expected.into(), kl])
}

/// The importance-weighted bound, ln((1/K) Σ wₖ) (Burda, Grosse and Salakhutdinov, 2016).
///
/// It nears ln p(x) as K grows. To train a guide on it, prefer [`doubly_reparameterized`].
///
/// ```
/// # use burn::prelude::*;
/// let weights = Tensor::<1>::from_floats([0.5, 1.5], &Device::flex());
/// let bound = burn_prob::vi::objective::importance_weighted(weights.log());
/// assert!(bound.into_scalar::<f32>().abs() < 1e-6);
/// ```
///
/// # Panics
/// If there are no particles.
#[track_caller]
#[doc(alias = "iwae")]
pub fn importance_weighted<const D: usize>(log_weights: Tensor<D>) -> Tensor<D> {
    particles("importance_weighted", &log_weights, 1);
    logmeanexp(log_weights, 0)
}

/// What [`doubly_reparameterized`] takes and hands back: a tensor, or a [`Draw`], which stays right where draws
/// underflow or saturate.
///
/// ```
/// use burn_prob::{prelude::*, vi::objective};
///
/// let q = Gamma::new(0.01, 1.0);
/// let (z, _) = q.rsample_and_log_prob_with(Key::new(0), [8]);
/// let bound = objective::doubly_reparameterized(z, |z| q.log_prob(&z) - q.detach().log_prob(&z));
/// assert_eq!(bound.into_scalar::<f32>(), 0.0);
/// ```
pub trait Draws<const D: usize>: Into<Operand<D>> {
    #[doc(hidden)]
    fn of(operand: Operand<D>) -> Self;
}

impl<const D: usize> Draws<D> for Tensor<D> {
    fn of(operand: Operand<D>) -> Self {
        operand.tensor()
    }
}

impl<const D: usize> Draws<D> for Draw<D> {
    fn of(operand: Operand<D>) -> Self {
        Self::of(operand)
    }
}

/// The [`importance_weighted`] bound, with doubly reparameterised gradients (Tucker, Lawson, Gu and
/// Maddison, 2019), whose signal does not fade as K grows.
///
/// `log_weights` gets the draws back, and must score them with **`q.detach()`**. The guide's gradient is
/// then Σ w̃ₖ² (∂ ln wₖ/∂zₖ)(∂zₖ/∂φ), where the w̃ are the normalised weights. The model's parameters get
/// the bound's ordinary gradient. The [module](self) has an example.
///
/// # Panics
/// If there are no particles, or the log-weights do not broadcast to the draws, particle for particle.
#[track_caller]
#[doc(alias = "dreg")]
pub fn doubly_reparameterized<const D: usize, Z: Draws<D>>(
    draws: Z,
    log_weights: impl FnOnce(Z) -> Tensor<D>,
) -> Tensor<D> {
    const NAME: &str = "doubly_reparameterized";
    let draws: Operand<D> = draws.into();
    let (count, shape) = (particles(NAME, &draws.tensor(), 1), draws.dims());
    // The bound's gradient brings one factor w̃. The other is applied on the way back through the draws,
    // by which time it is known.
    let log_shares = Arc::new(OnceLock::<Array>::new());
    let weighted = |draws: Tensor<D>| {
        let (placement, known) =
            (Placement::of(&NAME, &[Array::from(draws.clone()).named("draws")]), log_shares.clone());
        let (draws, of_shares) = (placement.enter(draws), placement.clone());
        placement.finish(draws.plain().with_pullback(&[&draws], move |upstream, _| {
            let log_shares = of_shares.enter(known.get().expect("`log_weights` must not call `backward`"));
            [Some(Array::map([&upstream, &log_shares], |[x, log_share]| x.mul_or_zero(log_share.exp())))]
        }))
    };
    let log_weights = log_weights(Z::of(draws.with_each_tensor(weighted)));
    let own = log_weights.dims();
    assert!(
        own[0] == count && own.iter().zip(shape).all(|(own, size)| *own == 1 || *own == size),
        "{NAME}: the log-weights have shape {own:?}, which does not fit the draws' shape {shape:?}",
    );
    log_shares.get_or_init(|| log_softmax(log_weights.clone().without_autodiff(), 0).into());
    logmeanexp(log_weights, 0)
}

/// The Rényi bound, ln((1/K) Σ wₖ^(1 − α))/(1 − α) (Li and Turner, 2016).
///
/// It is [`importance_weighted`] at α = 0 and [`elbo`] at α = 1, and falls as α rises. A smaller α favours a
/// wider guide. Below 0 it is not a lower bound.
///
/// ```
/// # use burn::prelude::*;
/// let weights = Tensor::<1>::from_floats([1.0, 9.0], &Device::flex());
/// let bound = burn_prob::vi::objective::renyi(weights.log(), 0.5);
/// assert!((bound.into_scalar::<f32>() - 4f32.ln()).abs() < 1e-6);
/// ```
///
/// # Panics
/// If there are no particles, or `alpha` is not finite.
#[track_caller]
pub fn renyi<const D: usize>(log_weights: Tensor<D>, alpha: f64) -> Tensor<D> {
    particles("renyi", &log_weights, 1);
    assert!(alpha.is_finite(), "renyi: `alpha` must be finite, found {alpha}");
    if alpha == 1.0 {
        return elbo(log_weights);
    }
    let call = Call::new("renyi").input("log_weights", log_weights).input("", 1.0 - alpha).along([0]);
    call.reduce(|[x, power]| (x * power).rounded().log_mean_exp() / power)
}

/// The evidence lower bound for draws that have no gradient, such as discrete ones.
///
/// Its value is the mean of fₖ = `log_joint` − `log_q`. The gradient through `log_q` is the score-function
/// estimate (1/K) Σ (fₖ − bₖ) ∇ ln q(zₖ), where the baseline bₖ is the mean of the other particles' f. If
/// some latents are reparameterised, subtract their ln q from `log_joint`. An infinite bound gives `log_q`
/// no gradient.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi::objective};
///
/// let logit = Tensor::<1>::zeros([1], &Device::flex().autodiff()).require_grad();
/// let q = Bernoulli::from_logits(&logit);
/// let z = q.sample_with(Key::new(0), [64]);
/// let bound = objective::score_function(Bernoulli::from_probs(0.9).log_prob(&z), q.log_prob(&z));
/// assert!(logit.grad(&bound.backward()).unwrap().into_scalar::<f32>() > 0.0);
/// ```
///
/// # Panics
/// If there are fewer than two particles, or the shapes differ.
#[track_caller]
#[doc(alias = "reinforce", alias = "rloo")]
pub fn score_function<const D: usize>(log_joint: Tensor<D>, log_q: Tensor<D>) -> Tensor<D> {
    const NAME: &str = "score_function";
    particles(NAME, &log_q, 2);
    let (joint_dims, q_dims) = (log_joint.dims(), log_q.dims());
    assert!(joint_dims == q_dims, "{NAME}: `log_joint` has shape {joint_dims:?}, but `log_q` has {q_dims:?}");
    Call::new(NAME).input("log_joint", log_joint).input("log_q", log_q).along([0]).reduce(|[p, q]| {
        let (f, n) = (p - q.detach(), row::length());
        let mean = row::sum(f.detach() / n);
        // (fₖ − bₖ)/K is (fₖ − mean)/(K − 1).
        row::sum((f / n).with_partial(q, |_| mean.is_finite().select((f - mean) / (n - 1.0), 0.0)))
    })
}
