//! Divergences between any two distributions, estimated from draws.

use super::{
    extrapolation::extrapolated,
    kl::from_fair_coin,
    setting::{RANK, Setting},
};
use crate::{
    distribution::{
        Distribution, Reparameterized, Support,
        compound::{Atom, Mask, is_float, mask::kept},
    },
    formula::{self, Call, Operand, Real, row},
    random::Key,
    transform::log_det::sum_last,
};
use burn::prelude::*;

/// A mean over draws. [`kl_monte_carlo_with`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimate<const D: usize> {
    /// In nats, with gradients.
    pub value: Tensor<D>,
    /// The standard deviation of `value` from one key to the next, as the draws' own spread gives it. It has
    /// no gradients, and is NaN for a single draw.
    pub standard_error: Tensor<D>,
}

/// What is averaged for an estimate of KL(p ‖ q), with r = ln q(x) − ln p(x). [`kl_monte_carlo_with`] has an
/// example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KlEstimator {
    /// −r. It is unbiased, and may be negative.
    #[default]
    Plain,
    /// eʳ − 1 − r, as in [`kl_from_log_probs`]. It is never negative, and has far less variance where p is near
    /// q. It is unbiased only if q has no mass outside the support of p, and noisy if q has the heavier tails.
    #[doc(alias = "k3")]
    NonNegative,
}

/// The options of [`kl_monte_carlo_with`] and [`kl_monte_carlo_scored`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MonteCarloOptions {
    /// What is averaged.
    pub estimator: KlEstimator,
}

impl MonteCarloOptions {
    /// The defaults. [`kl_monte_carlo_with`] has an example.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`estimator`](Self::estimator). [`kl_monte_carlo_with`] has an example.
    #[must_use]
    pub fn with_estimator(self, estimator: KlEstimator) -> Self {
        Self { estimator }
    }
}

/// KL(p ‖ q), as the mean of ln p(x) − ln q(x) over this many draws of `p` for each entry of the batch.
///
/// It may be negative. It and its gradient are unbiased, since each draw is scored as it was before rounding, as a
/// [`Draw`](crate::Draw) is. An entry that either side masks adds nothing. `p` has
/// at most 6 axes. If it has no `rsample`, call [`kl_monte_carlo_scored`].
///
/// A density may jump inside its support, as that of a [`Censored`](crate::Censored) or of a [`Mixture`](crate::Mixture) of
/// different supports does. The gradient is then the score function's. Neither kind has the term of a jump that moves with
/// the parameters, such as the end of one uniform component.
///
/// ```
/// use burn_prob::{kl_monte_carlo, prelude::*};
///
/// // This pair has no closed form. Quadrature gives 0.2592.
/// let kl: f32 = kl_monte_carlo(&Normal::new(0.0, 1.0), &Cauchy::new(0.0, 1.0), Key::new(0), 10_000).into_scalar();
/// assert!((kl - 0.259).abs() < 0.01);
/// ```
///
/// # Panics
/// If `draws` is 0, or the shapes, events, dtypes or devices do not match.
#[track_caller]
pub fn kl_monte_carlo<const D: usize, const E: usize>(
    p: &impl Reparameterized<D>,
    q: &impl Distribution<E, Kind = Float>,
    key: Key,
    draws: usize,
) -> Tensor<D> {
    pathwise_kl("kl_monte_carlo", p, q, key, draws, KlEstimator::Plain).value
}

/// [`kl_monte_carlo`], with a choice of estimator, and with the standard error.
///
/// ```
/// use burn_prob::{divergence::*, prelude::*};
///
/// // The exact value is 0.1²/2.
/// let (p, q) = (Normal::new(0.0, 1.0), Normal::new(0.1, 1.0));
/// let options = MonteCarloOptions::new().with_estimator(KlEstimator::NonNegative);
/// let estimate: Estimate<1> = kl_monte_carlo_with(&p, &q, Key::new(0), 1000, options);
/// let error: f32 = estimate.standard_error.into_scalar();
/// assert!(error < 3e-4 && (estimate.value.into_scalar::<f32>() - 0.005).abs() < 3.0 * error);
/// ```
#[track_caller]
pub fn kl_monte_carlo_with<const D: usize, const E: usize>(
    p: &impl Reparameterized<D>,
    q: &impl Distribution<E, Kind = Float>,
    key: Key,
    draws: usize,
    options: MonteCarloOptions,
) -> Estimate<D> {
    pathwise_kl("kl_monte_carlo_with", p, q, key, draws, options.estimator)
}

/// [`kl_monte_carlo_with`], for a `p` that has no `rsample`, such as a discrete one.
///
/// The gradient that would pass through the draws is the score function's, with the mean of the other draws as
/// each one's baseline. It is unbiased if the support of `p` does not move with its parameters.
///
/// ```
/// use burn_prob::{divergence::*, prelude::*};
///
/// // The exact value is 3 ln 2, less the entropy of p, which is 1.705.
/// let (p, q) = (Poisson::new(2.0), Geometric::from_probs(0.5));
/// let estimate = kl_monte_carlo_scored(&p, &q, Key::new(0), 10_000, MonteCarloOptions::new());
/// assert!((estimate.value.into_scalar::<f32>() - 0.375).abs() < 0.02);
/// ```
#[track_caller]
pub fn kl_monte_carlo_scored<P: Distribution<D>, const D: usize, const E: usize>(
    p: &P,
    q: &impl Distribution<E, Kind = P::Kind>,
    key: Key,
    draws: usize,
    options: MonteCarloOptions,
) -> Estimate<D> {
    const NAME: &str = "kl_monte_carlo_scored";
    let (p, q, setting) = Setting::new(NAME, p, q, draws);
    let logs =
        scores(&p, &q, p.sample_unrounded(key, setting.shape), &setting, Summand::Kl(options.estimator));
    average(&setting, &[logs], Summand::Kl(options.estimator), true)
}

/// The Jensen–Shannon divergence of two distributions, from this many draws of each.
///
/// A draw adds ln 2 less the entropy of the guess as to which of the two it came from. So the estimate is unbiased,
/// lies in [0, ln 2], and is exactly 0 for equal arguments. For finite supports there is the exact
/// [`jensen_shannon`](super::jensen_shannon()). The rules of [`kl_monte_carlo`] apply.
///
/// ```
/// use burn_prob::{divergence::js_monte_carlo, prelude::*};
///
/// let apart = js_monte_carlo(&Uniform::new(0.0, 1.0), &Uniform::new(2.0, 3.0), Key::new(0), 8);
/// assert_eq!(apart.value.into_scalar::<f32>(), std::f32::consts::LN_2);
/// ```
#[track_caller]
pub fn js_monte_carlo<const D: usize, const E: usize>(
    p: &impl Reparameterized<D>,
    q: &impl Reparameterized<E>,
    key: Key,
    draws: usize,
) -> Estimate<D> {
    const NAME: &str = "js_monte_carlo";
    let is_scored = needs_score(p, q) || needs_score(q, p);
    let ((p, q, setting), [first, second]) = (Setting::new(NAME, p, q, draws), key.split());
    let logs = [
        scores(&p, &q, drawn(&p, first, &setting, is_scored), &setting, Summand::Js),
        scores(&q, &p, drawn(&q, second, &setting, is_scored), &setting, Summand::Js),
    ];
    average(&setting, &logs, Summand::Js, is_scored)
}

/// [`js_monte_carlo`], with the gradients of [`kl_monte_carlo_scored`], for distributions that have no `rsample`.
///
/// ```
/// use burn_prob::{divergence::js_monte_carlo_scored, prelude::*};
///
/// let estimate = js_monte_carlo_scored(&Poisson::new(3.0), &Poisson::new(3.0), Key::new(0), 100);
/// assert_eq!(estimate.value.into_scalar::<f32>(), 0.0);
/// ```
#[track_caller]
pub fn js_monte_carlo_scored<P: Distribution<D>, const D: usize, const E: usize>(
    p: &P,
    q: &impl Distribution<E, Kind = P::Kind>,
    key: Key,
    draws: usize,
) -> Estimate<D> {
    const NAME: &str = "js_monte_carlo_scored";
    let ((p, q, setting), [first, second]) = (Setting::new(NAME, p, q, draws), key.split());
    let logs = [
        scores(&p, &q, p.sample_unrounded(first, setting.shape), &setting, Summand::Js),
        scores(&q, &p, q.sample_unrounded(second, setting.shape), &setting, Summand::Js),
    ];
    average(&setting, &logs, Summand::Js, true)
}

/// eʳ − 1 − r with r = `log_q` − `log_p`, for each element: the estimate of KL(p ‖ q) from one draw of p that is
/// used to keep a policy near a reference (Schulman, 2020).
///
/// It is never negative, and keeps its digits for small r. Where both are −∞, as in padding, it is 0. Its gradient
/// is that of this expression, which leaves out how the draws depend on p.
///
/// ```
/// # use burn::prelude::*;
/// let log_p = Tensor::<1>::from_floats([-1.0, -2.0], &Device::flex());
/// let kl = burn_prob::divergence::kl_from_log_probs(log_p, -1.0);
/// assert!((kl.sum().into_scalar::<f32>() - (1f32.exp() - 2.0)).abs() < 1e-6);
/// ```
#[doc(alias = "k3", alias = "approx_kl")]
#[track_caller]
pub fn kl_from_log_probs<const D: usize>(
    log_p: impl Into<Operand<D>>,
    log_q: impl Into<Operand<D>>,
) -> Tensor<D> {
    let call = Call::new("kl_from_log_probs").input("log_p", log_p).input("log_q", log_q);
    call.map(|logs| Summand::Kl(KlEstimator::NonNegative).of(logs))
}

#[track_caller]
fn pathwise_kl<const D: usize, const E: usize>(
    function: &'static str,
    p: &impl Reparameterized<D>,
    q: &impl Distribution<E, Kind = Float>,
    key: Key,
    draws: usize,
    estimator: KlEstimator,
) -> Estimate<D> {
    let is_scored = needs_score(p, q);
    let (p, q, setting) = Setting::new(function, p, q, draws);
    let logs = scores(&p, &q, drawn(&p, key, &setting, is_scored), &setting, Summand::Kl(estimator));
    average(&setting, &[logs], Summand::Kl(estimator), is_scored)
}

/// Whether the summand jumps where draws of `p` may cross, so that only the score function has its gradient.
fn needs_score<const D: usize, const E: usize>(p: &impl Distribution<D>, q: &impl Distribution<E>) -> bool {
    p.has_jumps() || (q.has_jumps() && matches!(p.support(), Support::Real | Support::Positive))
}

#[track_caller]
fn drawn<const D: usize>(
    p: &impl Reparameterized<D>,
    key: Key,
    setting: &Setting,
    is_scored: bool,
) -> Operand<RANK> {
    if is_scored { p.sample_unrounded(key, setting.shape) } else { p.rsample_unrounded(key, setting.shape) }
}

/// Both score the draw in the same way, so that equal distributions agree exactly.
#[track_caller]
fn scores<P: Distribution<D>, const D: usize, const E: usize>(
    drawn: &P,
    other: &impl Distribution<E, Kind = P::Kind>,
    draws: Operand<RANK, P::Kind>,
    setting: &Setting,
    term: Summand,
) -> [Operand<RANK>; 2] {
    let dtype = setting.placement.dtype;
    // Beside half precision, plain numbers stay numbers, and alone they give `f32`.
    let (device, draws) = (draws.device().unwrap_or_default(), draws.with_kind::<Float>());
    let draws = if is_float::<P::Kind>() { draws.cast(&device, dtype) } else { draws };
    let masks =
        [drawn.entry_mask().map(|own| own.unsqueeze()), other.entry_mask().map(|own| own.unsqueeze())];
    let own_score =
        |x: &Operand<RANK>| drawn.masked_log_prob(x.clone().with_kind(), masks[1].as_ref()).cast(dtype);
    let both = |x: Operand<RANK>| {
        [own_score(&x), other.masked_log_prob(x.with_kind(), masks[0].as_ref()).cast(dtype)]
    };
    let [own, mut others] = match (drawn.reads_unrounded(), other.reads_unrounded()) {
        (true, true) => both(draws.clone()),
        (true, false) if draws.is_unrounded() => extrapolated(&draws, own_score(&draws), both),
        _ => both(draws.rounded()),
    };
    // Against a point, KL is −ln q by convention.
    let is_point = || term != Summand::Js && matches!(drawn.support(), Support::Point(_));
    if is_float::<P::Kind>() && drawn.has_atoms() && !other.support().is_discrete() && !is_point() {
        let ([first, second], floats) = (masks, draws.clone().into_tensor(&device));
        let hits = |atom: Atom<RANK>| {
            Operand::from(if drawn.support().is_discrete() { atom } else { atom.of_draw(&draws) }.hit)
        };
        let shared = if other.has_atoms() { hits(other.nearest_atom(&floats)) } else { 0.into() };
        let lacking =
            formula::map(|[own, shared]| own * (1.0 - shared), [hits(drawn.nearest_atom(&floats)), shared]);
        let lacking = kept(Mask::both(first, second).as_ref(), setting.function, lacking, 0);
        // A density gives no mass to an atom.
        others = formula::map(
            |[log_prob, lacking]| {
                (lacking.greater(0.0) & !log_prob.is_nan()).select(f64::NEG_INFINITY, log_prob)
            },
            [others.into(), sum_last(lacking.into(), drawn.event_rank()).into()],
        );
    }
    [own.into(), others.into()]
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Summand {
    Kl(KlEstimator),
    Js,
}

impl Summand {
    /// From the log densities under the distribution that was drawn from, and under the other.
    fn of(self, [own, other]: [Real; 2]) -> Real {
        let r = own.equal(other).select((other - own).with_value(0.0.into()), other - own);
        let term = match self {
            Self::Kl(KlEstimator::Plain) => 0.0 - r,
            Self::Kl(KlEstimator::NonNegative) => r.exp_rest(),
            Self::Js => 0.5 * from_fair_coin(r),
        };
        term.checked_result(!r.is_nan())
    }
}

/// The sum over these independent sets of draws of each one's mean term.
#[track_caller]
fn average<const D: usize>(
    setting: &Setting,
    sets: &[[Operand<RANK>; 2]],
    term: Summand,
    scored: bool,
) -> Estimate<D> {
    let call = Call::new(setting.function).along([RANK - D - 1]);
    let call = sets.iter().fold(call, |call, [own, other]| call.input("p", own).input("q", other));
    let [value, error] = call.per_row(true).map_slice((term, scored), |logs, &(term, scored)| {
        let each =
            logs.chunks(2).map(|set| mean_and_variance(term.of([set[0], set[1]]), scored.then_some(set[0])));
        let [mean, variance] = each.reduce(|[a, b], [c, d]| [a + c, b + d]).expect("there is a set of draws");
        [mean, variance.detach().sqrt()]
    });
    Estimate {
        value: setting.placement.finish(value),
        standard_error: setting.placement.finish(error.detach()),
    }
}

/// The mean of a row's terms, and the variance of that mean. With the draws' `log_prob`, the mean also has the score
/// function's gradient.
fn mean_and_variance(term: Real, log_prob: Option<Real>) -> [Real; 2] {
    let (term, count) = (row::stored(term), row::length());
    let mean = row::sum(term / count);
    let deviation = (term - mean).detach();
    let variance =
        row::sum(mean.equal(f64::INFINITY).select(f64::INFINITY, deviation.powi(2) / count / (count - 1.0)));
    // Less the mean of the other draws, a term is n/(n − 1) times its distance from the mean of all.
    let weight = || [mean.is_finite().select(count.equal(1.0).select(term, deviation / (count - 1.0)), 0.0)];
    let score = log_prob.map_or(0.0.into(), |log_prob| row::with_slopes(0.0.into(), [log_prob], weight));
    [(mean + score).checked_result(true.into()), variance]
}
