use crate::{
    distribution::{
        Query,
        classes::{
            Total,
            concentration::{rough_total, scaled_ln},
            pick::{concatenated, filling},
            step, sums,
        },
        family::{HasLogProb, family},
    },
    formula::{Operand, Real, branch, precision, row, when},
    random::{Drawn, Stream, Unrounded},
    special::{GammaArgs, WeightForm, Weights, Wide, WithLog, digamma_step, gamma_log_density},
};
use burn::Tensor;

family! {
    /// The Dirichlet distribution on the last axis, with density Γ(A) ∏ xᵢ^(aᵢ − 1)/Γ(aᵢ), where A = Σ aᵢ.
    ///
    /// A value has k entries, or omits the last, which is then 1 minus the others. Off the simplex
    /// `log_prob` is −∞, but the sum may miss 1 by k ε, or about 8 ε in half precision. Such a value is
    /// scored as if it were divided by its sum, and its gradient is (aᵢ − 1)/xᵢ.
    /// `Dirichlet::new(a).expand([k])` is the symmetric distribution.
    ///
    /// A draw is the softmax of the logarithms of gamma draws, with their implicit gradients. With
    /// concentrations far below 1, most entries underflow and become the least positive float, with
    /// gradient 0. A [`Draw`](crate::Draw) keeps their logarithms.
    ///
    /// The mode gives 0 to each class with aᵢ ≤ 1. If that is all of them, it is the vertex of the greatest
    /// concentration, or NaN for the flat density.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let sharp = Dirichlet::new(1e8).to_device(&Device::flex()).expand([2]);
    /// assert_eq!(sharp.concentration().into_data(), [1e8f32, 1e8].into());
    /// // The peak is near 2 √(a/π). The textbook formula has no correct digit here in `f32`.
    /// let log_prob: f32 = sharp.log_prob(sharp.mean()).into_scalar();
    /// assert!((log_prob - 0.5 * (4e8 / std::f32::consts::PI).ln()).abs() < 1e-5);
    /// ```
    pub struct Dirichlet(DirichletFormulas): Reparameterized, Entropy, Moments, Mode;
    /// With `concentration` > 0 along the last axis. Each row's sum must be finite.
    pub fn new(
        /// The concentrations, a.
        #[doc(alias = "alpha")]
        concentration: [Positive],
    );
    support = Support::Simplex;
    log_prob = log_prob;
}

impl HasLogProb<1> for DirichletFormulas {
    fn log_prob_formula(self, x: Real, [a]: [Real; 1]) -> Real {
        log_density(a, x, KnownEntries::Floats, sums::surplus(x), sums::value_epsilon())
    }
}

impl DirichletFormulas {
    fn at_draw(self, query: Query<1>, [a]: [Real; 1]) -> Real {
        let (x, ln) = (query.x.value(), query.x.above(0.0, 1.0).ln);
        log_density(a, x, KnownEntries::Logs(ln), sums::surplus(x), sums::value_epsilon())
    }

    fn may_omit_last(self) -> bool {
        true
    }

    /// With G the sum of the gamma draws, the density is theirs over that of G, times Gᵏ⁻¹.
    fn draw(self, stream: Stream, [a]: [Real; 1]) -> Drawn {
        let (total, point) = (rough_total(a), GammaArgs::new(a.detach(), stream.gamma(a)));
        let [density, shape_slope] = gamma_log_density(point.a, point.x, point.excess);
        // All three wait for the total, so that one pass makes the gamma draws.
        let [ln, density, excess] =
            [scaled_ln(point, a), density.with_partial(a, |_| shape_slope), point.excess.detach()]
                .map(|x| row::stored(x.nan_unless(total.is_finite())));
        let ln = ln.shared();
        let joint = row::sum(density.with_partial(ln, |_| -(excess + 1.0)));

        let (scaled_ln, excess, unit) = (row::log_sum_exp(ln), row::sum(excess), total.detach().max(1.0));
        let ln_sum = scaled_ln + unit.ln();
        let sum = WithLog::with_ln(unit * scaled_ln.detach().exp(), ln_sum.detach());
        let [density, shape_slope] = gamma_log_density(total.detach(), sum, excess);
        let density = density.with_partial(total, |_| shape_slope).with_partial(ln_sum, |_| -(excess + 1.0));
        let log_prob = ((joint - density) + (row::length() - 1.0) * ln_sum).checked_result(total.is_finite());

        let shares = Weights::new(WeightForm::Logits, ln);
        Unrounded::positive(shares.prob(), shares.log_prob()).beside(shares.prob().clamp_positive(), log_prob)
    }

    /// Σ h(aᵢ) − h(A) − (k − 1) ψ(A), where h is the entropy of a gamma. It grows only as ln a.
    fn entropy(self, [a]: [Real; 1]) -> Real {
        let (total, classes) = (rough_total(a.detach()), row::length());
        let sum = row::sum(a.detach().gamma_entropy().with_partial(a, |a| {
            let shared = gamma_entropy_slope(total) + (classes - 1.0) * total.trigamma_positive();
            let slope = gamma_entropy_slope(a) - shared;
            // Where both double poles overflow, nothing else matters.
            slope.is_finite().select(slope, (1.0 - classes * (a / total).powi(2)) / a / a)
        }));
        let entropy = (sum - total.gamma_entropy()) - (classes - 1.0) * total.digamma_positive();
        sum.equal(f64::NEG_INFINITY).select(sum, entropy).nan_unless(total.is_finite())
    }

    fn mean(self, [a]: [Real; 1]) -> Real {
        Weights::new(WeightForm::Probs, a).prob()
    }

    fn variance(self, [a]: [Real; 1]) -> Real {
        Weights::new(WeightForm::Probs, a).variance() / (rough_total(a) + 1.0)
    }

    fn mode(self, [a]: [Real; 1]) -> Real {
        let (above, apart) = (row::sum((a - 1.0).max(0.0)), row::sum((a.detach() - 1.0).abs()));
        let vertex = row::position().equal(Weights::new(WeightForm::Probs, a).mode()).select(1.0, 0.0);
        let mode = above.greater(0.0).select((a - 1.0).max(0.0) / above, vertex);
        mode.nan_unless(apart.greater(0.0) | row::length().equal(1.0))
    }
}

/// A value that omits its last entry is completed first, with what rounding leaves out of that entry.
fn log_prob<const E: usize>(Dirichlet(batch): &Dirichlet<E>, value: Operand<E>) -> Tensor<E> {
    if value.dims()[E - 1] == batch.length() {
        return batch.density(value, true);
    }
    let placement = batch.placement("log_prob", Some(value.named("value")));
    let ([a], given) = (batch.entered(&placement), placement.enter_operand(&value.widened()));
    let ends = step([&given]).reduce(|[x]| {
        let [coarse, fine] = sums::sum_of_shares(x);
        let last = (Wide::from(1.0 - coarse) - fine).normalized();
        let over = last.high.less(0.0);
        [over.select(0.0, last.high), over.select(0.0, last.low()), (-last.high).max(0.0)]
    });
    let [last, low, surplus] = ends.map(Operand::from);
    let lows = concatenated([&filling(&given, 0.0, batch.length() - 1), &low.detach()]);
    let epsilon = placement.epsilon();
    let call = step([&a, &concatenated([&given, &last]), &lows, &surplus.detach(), &epsilon.into()]);
    placement.finish(call.reduce(|[a, x, low, surplus, epsilon]| {
        log_density(a, x, KnownEntries::AllButLast(low), surplus, epsilon).checked_result(!surplus.is_nan())
    }))
}

/// What is known of a value's entries.
#[derive(Clone, Copy)]
enum KnownEntries {
    Floats,
    /// The last was computed, and this is what its rounding left out.
    AllButLast(Real),
    /// Also their logarithms from before they were rounded, which have the derivatives.
    Logs(Real),
}

/// With yᵢ = A xᵢ and R(a) = ln Γ(a + 1) − a ln a + a, the log density is
/// Σ [(aᵢ − 1) ln(yᵢ/aᵢ) − (yᵢ − aᵢ) − R(aᵢ)] + R(A) + (k − 1) ln A. No term is much above ln A unless the
/// result is (Loader, 2000), and even those are carried in two floats. `surplus` is the value's sum minus 1.
fn log_density(a: Real, x: Real, given: KnownEntries, surplus: Real, epsilon: Real) -> Real {
    let total @ Total { sum, .. } = Total::of(a);
    let last = sums::ln_factorial_rest(sum.high) + sum.ln() * (row::length() - 1.0);
    let inside = sums::plus_term(term(a, x, given, surplus, total).map(row::sum), last);
    surplus
        .abs()
        .less_equal(sums::slack(epsilon))
        .select(inside, f64::NEG_INFINITY)
        .nan_unless(sum.high.is_finite())
}

fn term(tracked_a: Real, tracked_x: Real, given: KnownEntries, surplus: Real, total: Total) -> [Real; 2] {
    let (a, x) = (tracked_a.detach(), tracked_x.detach().abs());
    let x_low = if let KnownEntries::AllButLast(low) = given { low } else { 0.0.into() };
    let sum = total.sum.high;
    let y = ((total.sum - sum * (surplus / (1.0 + surplus))).normalized() * Wide::new(x, x_low)).normalized();
    let excess = (y - a).normalized();
    let ln = y.ln_over(a.into(), Some(excess));
    let ln_x = || if let KnownEntries::Logs(ln) = given { ln.detach() } else { x.ln() };
    let by_logs = || [ln_x() + (sum.ln() - a.ln()), 0.0.into()];
    let mut is_lost = y.high.less(precision().min_positive());
    if let KnownEntries::Logs(ln) = given {
        is_lost = is_lost | ln.is_extreme_ln();
    }
    let [ln_high, ln_low] = when(is_lost, by_logs, [ln.high, ln.low()]);
    let power = (Wide::from(a) - 1.0).normalized();
    let [coarse, fine] =
        sums::parts(Wide::new(ln_high, ln_low).mul_or_zero(power) - excess - sums::ln_factorial_rest(a));

    let coarse = coarse.with_partial(tracked_a, |_| {
        // For a small total, the poles of ψ(A) and ψ(a) may cancel.
        let small = || digamma_step(a, sum, total.without(a)) + ln_x();
        branch(sum.less(2.0), small, || ln_high + (sum.digamma_minus_ln() - a.digamma_minus_ln()))
    });
    let coarse = match given {
        // Beside the last entry's slope, a constant cancels. Taking out A leaves what is small near the mean.
        KnownEntries::AllButLast(_) => {
            coarse.with_partial(tracked_x, |_| a.equal(1.0).select(-sum, -(y - power).value() / x))
        }
        KnownEntries::Floats => coarse.with_partial(tracked_x, |_| a.equal(1.0).select(0.0, power.high / x)),
        KnownEntries::Logs(ln) => coarse.with_partial(ln, |_| power.high),
    };
    [coarse, fine]
}

/// The derivative of the entropy of Gamma(a, 1), which is 1 − (a − 1) ψ′(a).
fn gamma_entropy_slope(a: Real) -> Real {
    let large = || (0.5 + 0.5 / a) / a - (a - 1.0) * a.stirling(2);
    branch(a.less(1.0), || 1.0 + (1.0 - a) * a.trigamma_positive(), large)
}
