//! The quantile of a count: the least one whose exact distribution function reaches the probability, or whose
//! upper tail has fallen to it.
//!
//! A search compares logarithms, which keep the digits of both tails. It runs in `f64` wherever the device has
//! that. If the probability is within rounding of a step of the function, [`Masses`] decide.

use super::masses::Masses;
use crate::{
    distribution::family::{Declared, Family, HasCdf, Member},
    formula::{
        Call, Domain, Method, Operand, Placement, Real, epsilon, precision, repeat, row, storage, when,
    },
    special::Tail,
};
use burn::{Tensor, tensor::DType};

/// Enough to bracket any float, halve the bracket's logarithm down to a factor of 16, and bisect.
const LONGEST_SEARCH: u32 = 112;
/// In ε, the relative error of the logarithm of a distribution function: at worst, and near the middle.
const WORST_ERROR: f64 = 4096.0;
const USUAL_ERROR: f64 = 32.0;
/// A probability that is a multiple of 1 over this is more likely to be a step than to lie just beside one.
const SHORT: f64 = 1_048_576.0;

/// What the quantile needs of a family on a run of whole numbers. Where `upper` holds, a probability is that of
/// exceeding the count.
pub trait Counted<const N: usize>: HasCdf<N> {
    /// The most steps of a search. Each takes the loops of the family's `tail`, and their total has a limit.
    const STEPS: u32 = LONGEST_SEARCH;

    /// Near the quantile, if it is finite.
    fn guess(self, probability: Real, upper: bool, parameters: [Real; N]) -> Real;

    /// The least count that a quantile can be, which may be −∞.
    fn least(self, _: [Real; N]) -> Real {
        0.0.into()
    }

    /// The greatest count that has mass.
    fn greatest(self, parameters: [Real; N]) -> Real;

    /// Masses whose share up to `k` is the distribution function there. Without them, its computed value decides.
    fn masses(self, _k: Real, _: [Real; N]) -> Option<Masses> {
        None
    }

    /// A family with a closed form may take a probability for a step, within the `resolution` of the type that held it.
    fn quantile(self, probability: Real, upper: bool, _resolution: Real, parameters: [Real; N]) -> Real {
        searched(self, probability, upper, parameters)
    }

    fn icdf(self, probability: Real, parameters: [Real; N]) -> Real {
        self.quantile(probability, false, storage().epsilon().into(), parameters)
    }

    fn isf(self, probability: Real, parameters: [Real; N]) -> Real {
        self.quantile(probability, true, storage().epsilon().into(), parameters)
    }
}

/// The Cornish–Fisher guess at a quantile. `lean` is the third cumulant over the second.
pub fn normal_guess(probability: Real, upper: bool, mean: Real, stddev: Real, lean: Real) -> Real {
    let z = if upper { -probability.ndtri() } else { probability.ndtri() };
    mean + z * stddev + (z * z - 1.0) / 6.0 * lean
}

/// [`Counted::icdf`] in `f64`, if the device has that.
pub fn least_count<P, const E: usize, const N: usize>(p: &P, probability: Operand<E>) -> Tensor<E>
where
    P: Declared<E, N, Formulas: Counted<N>>,
{
    widened(p, probability, false)
}

/// [`Counted::isf`] in `f64`, if the device has that.
pub fn least_count_above<P, const E: usize, const N: usize>(p: &P, probability: Operand<E>) -> Tensor<E>
where
    P: Declared<E, N, Formulas: Counted<N>>,
{
    widened(p, probability, true)
}

fn widened<P, const E: usize, const N: usize>(p: &P, probability: Operand<E>, upper: bool) -> Tensor<E>
where
    P: Declared<E, N, Formulas: Counted<N>>,
{
    let (batch, family, method) = (p.batch(), p.batch().family, if upper { "isf" } else { "icdf" });
    let placement = batch.placement(method, Some(probability.named("probability")));
    // A fraction is rounded like the probabilities that it meets, so that a tie between the two stays one.
    let rounds = placement.dtype != DType::F64 && probability.number().is_none();
    let parameters = batch.operands.iter().map(|operand| match operand.number() {
        Some(number) if rounds && number.fract() != 0.0 => {
            Operand::<E>::from(number as f32).expand(operand.dims())
        }
        _ => operand.clone(),
    });
    let wide = placement.widened();
    let resolution = if rounds { placement.epsilon() } else { wide.epsilon() };
    let inputs = parameters.chain([probability]).map(|x| wide.enter_operand(&x)).chain([resolution.into()]);
    let call = Call::of(Method(<P::Formulas as Family<N>>::NAME, method)).inputs(inputs);
    let counts = call.map_slice((family, upper), |x, &(family, upper)| {
        let member = Member::first(family, x);
        let count = family.quantile(x[N], upper, x[N + 1], member.parameters);
        count.checked_result(member.is_valid() & Domain::Probability.holds(x[N]))
    });
    finish_upwards(&placement, counts)
}

/// The search and its settling are two passes, since together their loops are past the limit.
fn searched<F: Counted<N>, const N: usize>(
    family: F,
    probability: Real,
    upper: bool,
    parameters: [Real; N],
) -> Real {
    let (p, parameters) = (probability.detach(), parameters.map(Real::detach));
    let [count, step, gap] = search(family, p, upper, parameters).map(row::stored);
    let decided = || {
        let is_short = Domain::Count.holds(p * SHORT);
        let likely = gap.greater_equal(is_short.select(-USUAL_ERROR * epsilon(), 0.0));
        let masses = family.masses(step, parameters);
        masses.map_or(likely, |masses| masses.reach(step, p, upper, likely)).select(step, step + 1.0)
    };
    when(gap.abs().less(WORST_ERROR * epsilon()), decided, count)
}

/// The least count whose computed function reaches `probability`; the nearer of the two steps about that; and
/// how far the step is past it, as a share of the logarithm.
///
/// It steps away from the guess by ever longer strides until it has a bracket, then bisects. The count is NaN if
/// the function is, or if the steps run out.
fn search<F: Counted<N>, const N: usize>(
    family: F,
    probability: Real,
    upper: bool,
    parameters: [Real; N],
) -> [Real; 3] {
    let (least, greatest) = (family.least(parameters), family.greatest(parameters));
    let (tail, far) = (Tail { upper, log: true }, Real::from(f64::INFINITY));
    let inside = || {
        let (guess, ln) = (family.guess(probability, upper, parameters), probability.ln());
        let guess = guess.is_finite().select((guess + 0.5).floor(), 0.0).max(least).min(greatest);
        let stride = (guess.abs() * epsilon()).floor() + 1.0;
        let first = [least - 1.0, greatest, -far, far, guess, stride, 2.0.into()];
        let is_between = |low: Real, k: Real, high: Real| k.greater(low) & k.less(high);
        let [low, high, below, above, next, ..] =
            repeat(F::STEPS, first, |[low, high, below, above, k, stride, growth]| {
                let gap = tail.sign() * (ln - family.tail_formula(k, parameters, tail)) / ln;
                let reaches = gap.greater_equal(0.0);
                let (low, high) = (reaches.select(low, k), reaches.select(k, high).nan_unless(!gap.is_nan()));
                let (below, above) = (reaches.select(below, gap), reaches.select(gap, above));
                let (middle, last) = (middle(low, high), precision().pick(f32::MAX.into(), f64::MAX));
                let next =
                    reaches.select((k - stride).max(-last).max(middle), (k + stride).min(last).min(middle));
                ([low, high, below, above, next, growth * stride, 2.0 * growth], is_between(low, next, high))
            });
        let low_is_nearer = above.greater(-below);
        let gap = (high - low).equal(1.0).select(low_is_nearer.select(below, above), far);
        [high.nan_unless(!is_between(low, next, high)), low_is_nearer.select(low, high), gap]
    };
    let end = probability.equal(f64::from(u8::from(upper))).select(least, greatest);
    when(probability.greater(0.0) & probability.less(1.0), inside, [end, end, far])
}

/// Where to cut a bracket: at 0 if it spans that, and by its logarithm if it is wide.
fn middle(low: Real, high: Real) -> Real {
    let is_negative = high.less_equal(0.0);
    let (near, far) = (is_negative.select(-high, low), is_negative.select(-low, high));
    let geometric = (near + 2.0).sqrt() * far.sqrt() * is_negative.select(-1.0, 1.0);
    let cut = far.greater(16.0 * (near + 2.0)).select(geometric, 0.5 * low + 0.5 * high);
    near.less(-1.0).select(0.0, cut.floor())
}

/// [`Placement::finish`] for quantiles. One that the type does not hold becomes the next that it does, since the
/// nearest might not reach the probability.
pub fn finish_upwards<const D: usize>(placement: &Placement, counts: Tensor<D>) -> Tensor<D> {
    let (worker, working) = (counts.device(), counts.dtype());
    let nearest = Operand::from(&counts).detach().cast(&worker, placement.dtype).cast(&worker, working);
    let call = Call::new("icdf").inputs([counts.into(), nearest, placement.epsilon().into()]);
    placement.finish(call.map(|[count, nearest, gap]| {
        // Just over half of the gap between floats, so that the sum rounds to the next one.
        let next = nearest + nearest.abs() * (0.51 * gap);
        (nearest.less(count) & nearest.is_finite()).select(next, count)
    }))
}
