//! The quantile of a count: the least one whose exact distribution function reaches the probability.
//!
//! A search compares logarithms, which keep the digits of both tails. It runs in `f64` wherever the device has
//! that. If the probability is within rounding of a step of the function, [`Masses`] decide.

use super::masses::Masses;
use crate::formula::check;
use crate::{
    distribution::{Family, Univariate, univariate::Method},
    formula::{Domain, Formula, Operand, Real, Reals, Stages, epsilon, precision, repeat, when},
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
pub trait Counted<const N: usize>: Family<N> {
    /// Near the quantile, if it is finite.
    fn guess(self, probability: Real, parameters: [Real; N]) -> Real;

    /// The greatest count that has mass.
    fn greatest(self, parameters: [Real; N]) -> Real;

    fn ln_cdf(self, k: Real, parameters: [Real; N]) -> Real;

    /// Masses whose share up to `k` is the distribution function there.
    fn masses(self, k: Real, parameters: [Real; N]) -> Masses;
}

/// Implements `Cdf` for a family whose `Formulas` are [`Counted`], and have `tail`.
macro_rules! counted {
    ($name:ident) => {
        const _: () = {
            use burn::Tensor;
            use $crate::{distribution::*, formula::Value};

            impl<const D: usize> Cdf<D> for $name<D> {
                family!(@tails Formulas: cdf false false, log_cdf false true, sf true false, log_sf true true);

                #[track_caller]
                fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    self.0.least_count(probability.into_operand())
                }
            }
        };
    };
}

pub(super) use counted;

/// The Cornish–Fisher guess at a quantile. `lean` is the third cumulant over the second.
pub fn normal_guess(probability: Real, mean: Real, stddev: Real, lean: Real) -> Real {
    let z = probability.ndtri();
    mean + z * stddev + (z * z - 1.0) / 6.0 * lean
}

impl<F: Counted<N>, const D: usize, const N: usize> Univariate<F, D, N> {
    #[track_caller]
    pub(super) fn least_count<const E: usize>(&self, probability: Operand<E>) -> Tensor<E> {
        let (method, operands) = (Method(F::NAME, "icdf"), self.operands.each_ref().map(Operand::unsqueeze));
        Domain::Probability.check(&method, "probability", probability.number());
        let named = self.family.parameters().into_iter().zip(&operands).map(|((name, _), x)| x.named(name));
        let (shape, device, dtype) =
            check::call(&method, &Vec::from_iter(named.chain([probability.named("probability")])));
        let stages = Stages::along_last(F::NAME, std::array::from_fn(|i| shape[i]), device, dtype).widened();

        // A fraction is rounded like the probabilities that it meets, so that a tie between the two stays one.
        let rounds = dtype != DType::F64 && probability.number().is_none();
        let parameters = operands.map(|operand| match operand.number() {
            Some(number) if rounds && number.fract() != 0.0 => {
                Operand::<E>::from(number as f32).expand(operand.dims())
            }
            _ => operand,
        });
        let mut inputs = Vec::from_iter(parameters.iter().chain([&probability]).map(|x| stages.prepare(x)));

        let detached = Vec::from_iter(inputs.iter().map(Operand::detach));
        let searched = Formula::new(self.family, |family, x| search(*family, x[N], family.read(x).0));
        let found = stages.call(&Vec::from_iter(&detached)).map::<E>(searched);
        inputs.extend(<[Real; 3]>::from_tensors(found).map(Operand::from));

        let checked_result = Formula::new(self.family, |family, x| {
            let ((parameters, valid), p) = (family.read(x), x[N]);
            let found = [x[N + 1], x[N + 2], x[N + 3]];
            settle(*family, p.detach(), parameters.map(Real::detach), found)
                .nan_unless(valid & Domain::Probability.holds(p))
        });
        stages.finish_upwards(stages.call(&Vec::from_iter(&inputs)).map_one::<E>(checked_result).into())
    }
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
                let gap = (ln - family.ln_cdf(k, parameters)) / ln;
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

impl<const D: usize> Stages<D> {
    /// [`Self::finish`] for quantiles. One that the type does not hold becomes the next that it does, since the
    /// nearest might not reach the probability.
    pub(super) fn finish_upwards(&self, counts: Operand<D>) -> Tensor<D> {
        let nearest = self.prepare(&counts.detach().cast(&self.worker(), self.dtype()));
        // Just over half of the gap between floats, so that the product rounds to the next one.
        let step = 1.0 + 0.51 * self.dtype().finfo().expect("the results are floats").epsilon;
        let [counts] = self.map([&counts, &nearest, &step.into()], |[count, nearest, step]| {
            [nearest.less(count).select(nearest * step, count)]
        });
        self.finish(counts)
    }
}
