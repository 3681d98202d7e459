use crate::{
    distribution::{
        Query,
        classes::{finite_logit, sums, weight_getters, weights},
        family::family,
    },
    formula::{Condition, Domain, Real, detached, row},
    random::{Drawn, Stream, Unrounded},
    special::{Ratio, WeightForm, Weights},
};

family! {
    /// The softmax of (logits + Gumbel noise)/τ: a point of the simplex that nears a one-hot draw as the
    /// temperature τ falls (Maddison, Mnih and Teh, 2017; Jang, Gu and Poole, 2017).
    ///
    /// Its density is (k − 1)! τᵏ⁻¹ ∏ (pᵢ xᵢ^(−τ − 1))/(Σ pⱼ xⱼ^−τ)ᵏ. `temperature` is a number, or a tensor
    /// with size 1 on the last axis. A masked class draws exactly 0, and the density is that of the others,
    /// which k then counts. `log_prob` is −∞ unless the value is 0 at the masked classes alone, and its sum
    /// is within ε of 1 for each entry.
    ///
    /// At a cold temperature most entries underflow and become the least positive float, with gradient 0.
    /// A [`Draw`](crate::Draw) keeps their logarithms.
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
    pub struct RelaxedOneHotCategorical(RelaxedOneHotFormulas): Reparameterized;
    /// With `temperature` > 0, and weights `probs` ≥ 0, which are divided by their sum.
    pub fn from_probs(temperature: Positive, probs: [Probs]) -> Probs;
    /// With `temperature` > 0, and probabilities that are the softmax of `logits` < ∞.
    pub fn from_logits(temperature: Positive, logits: [Logits]) -> Logits;
    support = Support::Simplex;
    /// The temperature, τ.
    get temperature;
}

weight_getters!(RelaxedOneHotCategorical);

fn is_masked(ln_p: Real) -> Condition {
    ln_p.equal(f64::NEG_INFINITY)
}

/// ln (k − 1)! + (k − 1) ln τ + Σ (log_softmax(r)ᵢ − ln xᵢ), over the live classes. The residuals r are
/// ln pᵢ − τ ln xᵢ up to a constant, or −∞ where masked.
fn density(residual: Real, ln_x: Real, temperature: Real) -> Real {
    let terms = [Weights::new(WeightForm::Logits, residual).log_prob() - ln_x, 1.0.into()];
    let [sum, live] = terms.map(|term| row::sum(is_masked(residual).select(0.0, term)));
    sum + (live.lgamma_positive() + (live - 1.0) * temperature.ln())
}

impl RelaxedOneHotFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 2]) -> Real {
        self.at(x, None, parameters)
    }

    fn at_draw(self, query: Query<2>, parameters: [Real; 2]) -> Real {
        self.at(query.x.value().detach(), Some(query.x.above(0.0, 1.0).ln), parameters)
    }

    /// `given` is the logarithm of x from before it was rounded, which then has the derivatives.
    fn at(self, x: Real, given: Option<Real>, parameters @ [temperature, _]: [Real; 2]) -> Real {
        let ln_p = row::stored(weights(self, parameters).log_prob());
        // A hot draw lies near the centre, where τ ln x would round away the differences between its entries.
        let peak = row::max(x.detach());
        let ln = detached(|| Ratio::of(x, peak).ln);
        let ln = match given {
            Some(given) => given
                .with_value(row::stored(detached(|| given.is_extreme_ln().select(given - peak.ln(), ln)))),
            None => row::stored(ln).with_partial(x, Real::recip),
        };
        let ln = (x.greater(0.0) & peak.is_finite()).select(ln, 0.0);
        // Its gradients are added up before they meet its own derivatives, which may be infinite.
        let ln = ln.with_pullback([ln], |upstream| [upstream]);
        let residual = is_masked(ln_p).select(f64::NEG_INFINITY, finite_logit(ln_p - temperature * ln));
        let density =
            density(residual, ln + Domain::Positive.holds(peak).select(peak.ln(), 0.0), temperature);

        let is_positive = x.greater(0.0).select(1.0, 0.0);
        let misplaced = row::sum(is_masked(ln_p).select(is_positive, 1.0 - is_positive));
        let inside =
            sums::surplus(x).abs().less_equal(sums::slack(sums::value_epsilon())) & misplaced.equal(0.0);
        inside.select(density, f64::NEG_INFINITY)
    }

    /// The residuals of a draw are minus its noise.
    fn draw(self, stream: Stream, parameters @ [temperature, _]: [Real; 2]) -> Drawn {
        let given = weights(self, parameters);
        let (ln_p, residual) =
            (row::stored(given.log_prob()), row::stored(stream.uniform().exponential().ln()));
        // With the peak taken out first, no temperature can overflow the greatest logit.
        let noisy = ln_p - residual;
        let logit = finite_logit((noisy - row::max(noisy.detach())) / temperature);
        let shares = Weights::new(WeightForm::Logits, is_masked(noisy).select(f64::NEG_INFINITY, logit));
        let (x, ln) = (shares.prob(), shares.log_prob());
        let log_prob = density(is_masked(ln_p).select(f64::NEG_INFINITY, residual), ln, temperature);
        let stored = given.form.is_live(given.entry).select(x.clamp_positive(), x);
        Unrounded::positive(x, ln).beside(stored, log_prob.checked_result(true.into()))
    }
}
