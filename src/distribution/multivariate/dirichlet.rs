use crate::{
    distribution::{
        Reparameterized,
        classes::{Form, Gammas, Rows, Total, Weights, classes, sums},
    },
    formula::{
        Domain, Fold, Operand, Parameters, PartsOf, Real, branch, check_rank, detached, precision, when,
    },
    random::{Draw, Key},
    special::{Wide, WithLog, digamma_step, gamma_log_density},
};
use burn::Tensor;

classes! {
    /// The Dirichlet distribution on the last axis, with density Γ(A) ∏ xᵢ^(aᵢ − 1)/Γ(aᵢ), where A = Σ aᵢ.
    ///
    /// A value has k entries, or omits the last, which is then 1 minus the others. Off the simplex
    /// `log_prob` is −∞, but the sum may miss 1 by k ε, or about 8 ε in half precision. Such a value is
    /// scored as if it were divided by its sum, and its gradient is (aᵢ − 1)/xᵢ.
    /// `Dirichlet::new(a).expand([k])` is the symmetric distribution.
    ///
    /// A draw is the softmax of the logarithms of gamma draws, with their implicit gradients. With
    /// concentrations far below 1, most entries underflow and become the least positive float, with
    /// gradient 0. A [`Draw`] keeps their logarithms.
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
    pub struct Dirichlet(Float): Entropy, Moments, Mode;
    support = |_| Support::Simplex;
    unrounded = draw_unrounded;
}

impl<const D: usize> Dirichlet<D> {
    /// With `concentration` > 0 along the last axis. Each row's sum must be finite.
    #[track_caller]
    pub fn new<A>(concentration: A) -> Self
    where
        (A,): Parameters<D, 1>,
    {
        let [concentration] = (concentration,).into_operands();
        Self::of("new", Form::Concentration, [1.into(), concentration])
    }

    /// The concentrations, a.
    #[doc(alias = "alpha")]
    pub fn concentration(&self) -> Tensor<D> {
        let rows = self.0.rows("concentration");
        rows.table(rows.entries.clone())
    }
}

impl<const D: usize> Reparameterized<D> for Dirichlet<D> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        let rows = self.0.rows_to_draw("rsample", shape);
        rows.result(draw(&rows, key))
    }

    /// With G the sum of the gamma draws, the density is theirs over that of G, times Gᵏ⁻¹.
    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let rows = self.0.rows_to_draw("rsample_and_log_prob", shape);
        let total = rows.rough_total();
        let Gammas { logs, log_densities, excesses } = rows.gammas(key, &total);
        let [joint, excess] =
            rows.reduce(Fold::Sum, [&logs, &log_densities, &excesses], |[ln, density, excess]| {
                [density.with_partial(ln, |_| -(excess + 1.0)), excess]
            });
        let [ln_sum] = rows.reduce(Fold::LogSumExp, [&logs], |x| x);
        let inputs = [&joint, &excess.detach(), &ln_sum, &total, &rows.count().into()];
        let [log_prob] = rows.map(inputs, |[joint, excess, scaled_ln, total, classes]| {
            let unit = total.detach().max(1.0);
            let ln = scaled_ln + unit.ln();
            let sum = WithLog::with_ln(unit * scaled_ln.detach().exp(), ln.detach());
            let [density, shape_slope] = gamma_log_density(total.detach(), sum, excess);
            let density = density.with_partial(total, |_| shape_slope).with_partial(ln, |_| -(excess + 1.0));
            [((joint - density) + (classes - 1.0) * ln).checked_result(total.is_finite())]
        });
        (Draw::of(unrounded(&rows, logs)), rows.result(log_prob))
    }
}

fn normalized<const D: usize>(rows: &Rows<D>, logs: Operand<D>) -> Operand<D> {
    rows.clamp_inside(&Weights::new(rows, Form::Logits, logs).probs(), &1.into())
}

fn unrounded<const D: usize>(rows: &Rows<D>, logs: Operand<D>) -> Operand<D> {
    let weights = Weights::new(rows, Form::Logits, logs);
    let shares = weights.probs();
    Operand::from_logs(rows.result(rows.clamp_inside(&shares, &1.into())), [&shares, &weights.log_probs()])
}

fn draw_unrounded<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    unrounded(rows, rows.gamma_logs(key))
}

fn draw<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    normalized(rows, rows.gamma_logs(key))
}

/// All k entries of a value, what rounding has left out of each, and their sum minus 1.
fn completed<const D: usize>(rows: &Rows<D>, value: &Operand<D>) -> [Operand<D>; 3] {
    let [coarse, fine] = rows.sum_of_shares(value);
    if value.dims()[D - 1] == rows.count() {
        let [surplus] = rows.map([&coarse.detach(), &fine], |[coarse, fine]| [(coarse - 1.0) + fine]);
        return [value.clone(), 0.into(), surplus];
    }
    let [last, low, surplus] = rows.map([&coarse, &fine], |[coarse, fine]| {
        let last = (Wide::from(1.0 - coarse) - fine).normalized();
        let over = last.high.less(0.0);
        [over.select(0.0, last.high), over.select(0.0, last.low()), (-last.high).max(0.0)]
    });
    let lows = rows.concatenated([&rows.filling(value, 0.0, rows.count() - 1), &low.detach()]);
    [rows.concatenated([value, &last]), lows, surplus.detach()]
}

/// With yᵢ = A xᵢ and R(a) = ln Γ(a + 1) − a ln a + a, the log density is
/// Σ [(aᵢ − 1) ln(yᵢ/aᵢ) − (yᵢ − aᵢ) − R(aᵢ)] + R(A) + (k − 1) ln A. No term is much above ln A unless the
/// result is (Loader, 2000), and even those are carried in two floats.
fn log_prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    let ([x, x_low, surplus], [high, low, rest]) = (completed(rows, &value), rows.total());
    let omitted = value.dims() != x.dims();
    let (given, ln_x) = match (omitted, value.logs(PartsOf::Entries)) {
        (true, _) => (KnownEntries::AllButLast, 0.into()),
        (false, None) => (KnownEntries::Floats, 0.into()),
        (false, Some([_, logs])) => (KnownEntries::Logs, logs.into()),
    };
    let inputs = [&rows.entries, &x, &ln_x, &x_low, &surplus, &high, &low, &rest];
    let [coarse, fine] = rows.reduce_with(Fold::Sum, given, inputs, term);
    let inputs = [&coarse, &fine.detach(), &surplus, &high, &low, &rows.count().into(), &rows.slack()];
    let [log_prob] = rows.map(inputs, |[coarse, fine, surplus, high, low, classes, slack]| {
        let last = sums::ln_factorial_rest(high) + Wide::new(high, low).ln() * (classes - 1.0);
        let inside = sums::plus_term([coarse, fine], last);
        [surplus
            .abs()
            .less_equal(slack)
            .select(inside, f64::NEG_INFINITY)
            .checked_result(high.is_finite() & !surplus.is_nan())]
    });
    log_prob
}

/// What is known of a value's entries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum KnownEntries {
    Floats,
    AllButLast,
    /// Also their logarithms from before they were rounded, which have the derivatives.
    Logs,
}

fn term(
    given: KnownEntries,
    [tracked_a, tracked_x, tracked_ln, x_low, surplus, total @ ..]: [Real; 8],
) -> [Real; 2] {
    let (a, x, total) = (tracked_a.detach(), tracked_x.detach().abs(), Total::new(total));
    let sum = total.sum.high;
    let y = ((total.sum - sum * (surplus / (1.0 + surplus))).normalized() * Wide::new(x, x_low)).normalized();
    let excess = (y - a).normalized();
    let ln = y.ln_over(a.into(), Some(excess));
    let ln_x = || if given == KnownEntries::Logs { tracked_ln.detach() } else { x.ln() };
    let by_logs = || [ln_x() + (sum.ln() - a.ln()), 0.0.into()];
    let mut is_lost = y.high.less(precision().min_positive());
    if given == KnownEntries::Logs {
        is_lost = is_lost | tracked_ln.is_extreme_ln();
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
        KnownEntries::AllButLast => {
            coarse.with_partial(tracked_x, |_| a.equal(1.0).select(-sum, -(y - power).value() / x))
        }
        KnownEntries::Floats => coarse.with_partial(tracked_x, |_| a.equal(1.0).select(0.0, power.high / x)),
        KnownEntries::Logs => coarse.with_partial(tracked_ln, |_| power.high),
    };
    [coarse, fine]
}

/// The entropy of Gamma(a, 1), with no derivatives.
fn gamma_entropy(a: Real) -> Real {
    detached(|| a.gamma_entropy())
}

/// Its derivative, 1 − (a − 1) ψ′(a).
fn gamma_entropy_slope(a: Real) -> Real {
    let large = || (0.5 + 0.5 / a) / a - (a - 1.0) * a.stirling(2);
    branch(a.less(1.0), || 1.0 + (1.0 - a) * a.trigamma_positive(), large)
}

/// Σ h(aᵢ) − h(A) − (k − 1) ψ(A), where h is the entropy of a gamma. It grows only as ln a.
fn entropy<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    let (total, classes) = (rows.rough_total().detach(), rows.count().into());
    let [sum] = rows.reduce(Fold::Sum, [&rows.entries, &total, &classes], |[a, total, classes]| {
        [gamma_entropy(a).with_partial(a, |a| {
            let shared = gamma_entropy_slope(total) + (classes - 1.0) * total.trigamma_positive();
            let slope = gamma_entropy_slope(a) - shared;
            // Where both double poles overflow, nothing else matters.
            slope.is_finite().select(slope, (1.0 - classes * (a / total).powi(2)) / a / a)
        })]
    });
    let [entropy] = rows.map([&sum, &total, &classes], |[sum, total, classes]| {
        let entropy = (sum - gamma_entropy(total)) - (classes - 1.0) * total.digamma_positive();
        [sum.equal(f64::NEG_INFINITY).select(sum, entropy).checked_result(total.is_finite())]
    });
    entropy
}

fn mean<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    rows.weights().probs()
}

fn variance<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    let [variance] = rows
        .map([&rows.weights().variances(), &rows.rough_total()], |[spread, total]| [spread / (total + 1.0)]);
    variance
}

fn mode<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    let [above, apart] = rows.reduce(Fold::Sum, [&rows.entries], |[a]| {
        [(a - 1.0).max(0.0), (a - 1.0).abs().nan_unless(Domain::Positive.holds(a))]
    });
    let vertex = rows.weights().one_hot(rows.weights().mode());
    let inputs = [&rows.entries, &above, &apart.detach(), &vertex, &rows.count().into()];
    let [mode] = rows.map(inputs, |[a, above, apart, vertex, classes]| {
        let mode = above.greater(0.0).select((a - 1.0).max(0.0) / above, vertex);
        [mode.nan_unless(apart.greater(0.0) | (apart.equal(0.0) & classes.equal(1.0)))]
    });
    mode
}
