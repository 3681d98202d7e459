use crate::{
    distribution::{
        Reparameterized,
        classes::{Form, Rows, Weights, classes},
    },
    formula::{Condition, Domain, Fold, Operand, Parameters, PartsOf, Real, check_rank, detached},
    random::{Draw, Key},
    special::Ratio,
};
use burn::Tensor;

classes! {
    /// The softmax of (logits + Gumbel noise)/τ: a point of the simplex that nears a one-hot draw as the
    /// temperature τ falls (Maddison, Mnih and Teh, 2017; Jang, Gu and Poole, 2017).
    ///
    /// Its density is (k − 1)! τᵏ⁻¹ ∏ (pᵢ xᵢ^(−τ − 1))/(Σ pⱼ xⱼ^−τ)ᵏ. `temperature` is a number, or a tensor
    /// with size 1 on the last axis. A masked class draws exactly 0, and the density is that of the others,
    /// which k then counts. `log_prob` is −∞ unless the value is 0 at the masked classes alone, and its sum
    /// is within ε of 1 for each entry.
    ///
    /// At a cold temperature most entries underflow and become the least positive float, with gradient 0.
    /// A [`Draw`] keeps their logarithms.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let logits = Tensor::<1>::from_floats([0.5, f32::NEG_INFINITY, -1.0], &Device::flex());
    /// let cold = RelaxedOneHotCategorical::from_logits(0.001, logits);
    /// let (draw, log_prob) = cold.rsample_and_log_prob();
    /// assert_eq!(draw.value().narrow(0, 1, 1).into_scalar::<f32>(), 0.0);
    /// assert!(log_prob.into_scalar::<f32>().is_finite());
    ///
    /// let warmer = RelaxedOneHotCategorical::from_probs(cold.temperature() * 500.0, cold.probs());
    /// assert!((warmer.temperature().into_scalar::<f32>() - 0.5).abs() < 1e-6);
    /// ```
    #[doc(alias = "Concrete", alias = "GumbelSoftmax")]
    pub struct RelaxedOneHotCategorical(Float, temperature = Positive): ;
    support = |_| Support::Simplex;
    unrounded = draw_unrounded;
}

impl<const D: usize> RelaxedOneHotCategorical<D> {
    /// With `temperature` > 0, and weights `probs` ≥ 0, which are divided by their sum.
    #[track_caller]
    pub fn from_probs<A, B>(temperature: A, probs: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        Self::of("from_probs", Form::Probs, (temperature, probs).into_operands())
    }

    /// With `temperature` > 0, and probabilities that are the softmax of `logits` < ∞.
    #[track_caller]
    pub fn from_logits<A, B>(temperature: A, logits: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        Self::of("from_logits", Form::Logits, (temperature, logits).into_operands())
    }

    /// The temperature, τ.
    pub fn temperature(&self) -> Tensor<D> {
        let rows = self.0.rows("temperature");
        rows.table(rows.per_row.clone())
    }

    classes!(@getters);
}

impl<const D: usize> Reparameterized<D> for RelaxedOneHotCategorical<D> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        let rows = self.0.rows_to_draw("rsample", shape);
        rows.result(draw(&rows, key))
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let rows = self.0.rows_to_draw("rsample_and_log_prob", shape);
        let (weights, residuals) = perturbed(&rows, key);
        let log_prob = density(&rows, residuals, &weights.log_probs(), &0.into());
        (Draw::of(unrounded(&rows, &weights)), rows.result(log_prob))
    }
}

fn is_masked(ln_p: Real) -> Condition {
    ln_p.equal(f64::NEG_INFINITY)
}

/// The weights whose probabilities are a draw, and the residuals of that draw: minus its noise.
fn perturbed<const D: usize>(rows: &Rows<D>, key: Key) -> (Weights<'_, D>, Operand<D>) {
    let [noisy, residuals] =
        rows.draw(key, [&rows.weights().log_probs().expand(rows.shape)], |stream, [ln_p]| {
            let residual = stream.uniform().exponential().ln();
            [ln_p - residual, is_masked(ln_p).select(f64::NEG_INFINITY, residual)]
        });
    // With the peak taken out first, no temperature can overflow the greatest logit.
    let [peak] = rows.reduce(Fold::Max, [&noisy.detach()], |x| x);
    let [logits] = rows.map([&noisy, &peak, &rows.per_row], |[noisy, peak, temperature]| {
        let logit = is_masked(noisy).select(f64::NEG_INFINITY, ((noisy - peak) / temperature).clamp_finite());
        [logit.nan_unless(Domain::Positive.holds(temperature))]
    });
    (Weights::new(rows, Form::Logits, logits), residuals.detach())
}

fn normalized<const D: usize>(rows: &Rows<D>, weights: &Weights<D>) -> Operand<D> {
    let [live] =
        rows.map_with(rows.form, [&rows.entries.detach()], |form, [x]| [form.is_live(x).select(1.0, 0.0)]);
    rows.clamp_inside(&weights.probs(), &live)
}

fn unrounded<const D: usize>(rows: &Rows<D>, weights: &Weights<D>) -> Operand<D> {
    Operand::from_logs(rows.result(normalized(rows, weights)), [&weights.probs(), &weights.log_probs()])
}

fn draw_unrounded<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    unrounded(rows, &perturbed(rows, key).0)
}

fn draw<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    normalized(rows, &perturbed(rows, key).0)
}

/// ln (k − 1)! + (k − 1) ln τ + Σ (log_softmax(r)ᵢ − ln xᵢ), over the live classes. The residuals r are
/// ln pᵢ − τ ln xᵢ up to a constant, or −∞ where masked. `shift` is to be added to each of `logs` for ln xᵢ.
fn density<const D: usize>(
    rows: &Rows<D>,
    residuals: Operand<D>,
    logs: &Operand<D>,
    shift: &Operand<D>,
) -> Operand<D> {
    let inputs = [&residuals.detach(), &Weights::new(rows, Form::Logits, residuals).log_probs(), logs, shift];
    let [sum, live] = rows.reduce(Fold::Sum, inputs, |[residual, ln_share, ln, shift]| {
        [ln_share - (ln + shift), 1.0.into()].map(|term| is_masked(residual).select(0.0, term))
    });
    let [density] = rows.map([&sum, &live.detach(), &rows.per_row], |[sum, live, temperature]| {
        let density = sum + (live.lgamma_positive() + (live - 1.0) * temperature.ln());
        [density.checked_result(Domain::Positive.holds(temperature) & live.greater(0.0))]
    });
    density
}

fn log_prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    let ln_p = rows.weights().log_probs();
    // A hot draw lies near the centre, where τ ln x would round away the differences between its entries.
    let [peak] = rows.reduce(Fold::Max, [&value.detach()], |x| x);
    let [shift] = rows.map([&peak], |[peak]| [Domain::Positive.holds(peak).select(peak.ln(), 0.0)]);
    // The gradient in x is divided by x only here, so that two infinite parts of it never meet.
    let given = value.logs(PartsOf::Entries).map(|[_, logs]| Operand::from(logs));
    let inputs = [&value, &peak, given.as_ref().unwrap_or(&shift)];
    let [logs] = rows.map_with(given.is_some(), inputs, |is_given, [x, peak, given]| {
        let ln = detached(|| Ratio::of(x, peak).ln);
        let ln = match is_given {
            true => given.with_value(given.is_extreme_ln().select(given - peak.ln(), ln)),
            false => ln.with_partial(x, Real::recip),
        };
        [(x.greater(0.0) & peak.is_finite()).select(ln, 0.0)]
    });
    let [residuals] = rows.map([&ln_p, &logs, &rows.per_row], |[ln_p, ln, temperature]| {
        [is_masked(ln_p).select(f64::NEG_INFINITY, (ln_p - temperature * ln).clamp_finite())]
    });
    let [coarse, fine] = rows.sum_of_shares(&value.detach());
    let [misplaced] = rows.reduce(Fold::Sum, [&ln_p.detach(), &value.detach()], |[ln_p, x]| {
        [is_masked(ln_p).select(x.greater(0.0).select(1.0, 0.0), x.greater(0.0).select(0.0, 1.0))]
    });
    let inputs = [&density(rows, residuals, &logs, &shift), &coarse, &fine, &misplaced, &rows.slack()];
    let [log_prob] = rows.map(inputs, |[density, coarse, fine, misplaced, slack]| {
        let inside = ((coarse - 1.0) + fine).abs().less_equal(slack) & misplaced.equal(0.0);
        [inside.select(density, f64::NEG_INFINITY).checked_result(!density.is_nan() & !coarse.is_nan())]
    });
    log_prob
}
