//! The quantile of a count: the least one whose exact distribution function reaches the probability.
//!
//! A search compares logarithms, which keep the digits of both tails. It runs in `f64` wherever the device has
//! that. If the probability is within rounding of a step of the function, [`Masses`] decide.

use super::masses::Masses;
use crate::{
    distribution::family::{Declared, Family, HasCdf, Member},
    formula::{Call, Domain, Method, Operand, Placement, Real, epsilon, precision, repeat, row, when},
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

/// What the quantile needs of a family on 0, 1, 2, …
pub trait Counted<const N: usize>: HasCdf<N> {
    /// Near the quantile, if it is finite.
    fn guess(self, probability: Real, parameters: [Real; N]) -> Real;

    /// The greatest count that has mass.
    fn greatest(self, parameters: [Real; N]) -> Real;

    /// Masses whose share up to `k` is the distribution function there.
    fn masses(self, k: Real, parameters: [Real; N]) -> Masses;

    /// The search and its settling are two passes, since together their loops are past the limit.
    fn icdf(self, probability: Real, parameters: [Real; N]) -> Real {
        let (p, parameters) = (probability.detach(), parameters.map(Real::detach));
        settle(self, p, parameters, search(self, p, parameters).map(row::stored))
    }
}

/// The Cornish–Fisher guess at a quantile. `lean` is the third cumulant over the second.
pub fn normal_guess(probability: Real, mean: Real, stddev: Real, lean: Real) -> Real {
    let z = probability.ndtri();
    mean + z * stddev + (z * z - 1.0) / 6.0 * lean
}

/// [`Counted::icdf`] in `f64`, if the device has that.
pub fn least_count<P, const E: usize, const N: usize>(p: &P, probability: Operand<E>) -> Tensor<E>
where
    P: Declared<E, N, Formulas: Counted<N>>,
{
    let (batch, family) = (p.batch(), p.batch().family);
    let placement = batch.placement("icdf", Some(probability.named("probability")));
    // A fraction is rounded like the probabilities that it meets, so that a tie between the two stays one.
    let rounds = placement.dtype != DType::F64 && probability.number().is_none();
    let parameters = batch.operands.iter().map(|operand| match operand.number() {
        Some(number) if rounds && number.fract() != 0.0 => {
            Operand::<E>::from(number as f32).expand(operand.dims())
        }
        _ => operand.clone(),
    });
    let wide = placement.widened();
    let inputs = parameters.chain([probability]).map(|x| wide.enter_operand(&x));
    let call = Call::of(Method(<P::Formulas as Family<N>>::NAME, "icdf")).inputs(inputs);
    let counts = call.map_slice(family, |x, family| Member::first(*family, x).icdf(x[N]));
    finish_upwards(&placement, counts)
}

/// The least count whose computed function reaches `probability`; the nearer of the two steps about that; and
/// how far the step is above it, as a share of the logarithm.
///
/// It steps away from the guess by ever longer strides until it has a bracket, then bisects.
fn search<F: Counted<N>, const N: usize>(family: F, probability: Real, parameters: [Real; N]) -> [Real; 3] {
    let (greatest, far) = (family.greatest(parameters), Real::from(f64::INFINITY));
    let inside = || {
        let (guess, ln) = (family.guess(probability, parameters), probability.ln());
        let guess = guess.is_finite().select((guess + 0.5).floor().max(0.0).min(greatest), 0.0);
        let stride = (guess * epsilon()).floor() + 1.0;
        let first = [(-1.0).into(), greatest, -far, far, guess, stride, 2.0.into()];
        let [low, high, below, above, ..] =
            repeat(LONGEST_SEARCH, first, |[low, high, below, above, k, stride, growth]| {
                let gap = (ln - family.tail_formula(k, parameters, Tail::LN_LOWER)) / ln;
                let reaches = gap.greater_equal(0.0);
                let (low, high) = (reaches.select(low, k), reaches.select(k, high));
                let (below, above) = (reaches.select(below, gap), reaches.select(gap, above));
                let is_wide = high.greater(16.0 * (low + 2.0));
                let middle = is_wide.select((low + 2.0).sqrt() * high.sqrt(), 0.5 * low + 0.5 * high).floor();
                let ahead = (k + stride).min(precision().pick(f32::MAX.into(), f64::MAX));
                let next = reaches.select((k - stride).max(middle), ahead.min(middle));
                let state = [low, high, below, above, next, growth * stride, 2.0 * growth];
                (state, next.greater(low) & next.less(high))
            });
        let low_is_nearer = above.greater(-below);
        let gap = (high - low).equal(1.0).select(low_is_nearer.select(below, above), far);
        [high, low_is_nearer.select(low, high), gap]
    };
    let end = probability.equal(0.0).select(0.0, greatest);
    when(probability.greater(0.0) & probability.less(1.0), inside, [end, end, far])
}

/// The quantile, from what [`search`] found.
fn settle<F: Counted<N>, const N: usize>(
    family: F,
    probability: Real,
    parameters: [Real; N],
    [count, step, gap]: [Real; 3],
) -> Real {
    let decided = || {
        let is_short = Domain::Count.holds(probability * SHORT);
        let likely = gap.greater_equal(is_short.select(-USUAL_ERROR * epsilon(), 0.0));
        family.masses(step, parameters).reach(step, probability, likely).select(step, step + 1.0)
    };
    when(gap.abs().less(WORST_ERROR * epsilon()), decided, count)
}

/// [`Placement::finish`] for quantiles. One that the type does not hold becomes the next that it does, since the
/// nearest might not reach the probability.
pub fn finish_upwards<const D: usize>(placement: &Placement, counts: Tensor<D>) -> Tensor<D> {
    let (worker, working) = (counts.device(), counts.dtype());
    let nearest = Operand::from(&counts).detach().cast(&worker, placement.dtype).cast(&worker, working);
    // Just over half of the gap between floats, so that the product rounds to the next one.
    let step = 1.0 + 0.51 * placement.epsilon();
    let call = Call::new("icdf").inputs([counts.into(), nearest, step.into()]);
    placement.finish(call.map(|[count, nearest, step]| nearest.less(count).select(nearest * step, count)))
}
