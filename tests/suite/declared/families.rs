//! Written with only the crate's public items. Nothing that the macro needs is imported.

use burn_prob::{
    formula::{Operand, Real, row},
    random::Stream,
    special::Tail,
};
use std::f64::consts::{EULER_GAMMA, FRAC_PI_2, LN_2};

burn_prob::family! {
    pub struct Rayleigh(RayleighFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    pub fn new(scale: Positive);
    support = Support::Positive;
}

impl RayleighFormulas {
    fn log_prob(self, x: Real, [scale]: [Real; 1]) -> Real {
        let z = x / scale;
        (z.greater(0.0) & z.is_finite()).select(z.ln() - scale.ln() - 0.5 * z * z, f64::NEG_INFINITY)
    }

    fn draw(self, stream: Stream, [scale]: [Real; 1]) -> Real {
        (scale * (2.0 * stream.uniform().exponential()).sqrt()).clamp_positive()
    }

    fn entropy(self, [scale]: [Real; 1]) -> Real {
        scale.ln() + (1.0 + 0.5 * (EULER_GAMMA - LN_2))
    }

    fn mean(self, [scale]: [Real; 1]) -> Real {
        scale * FRAC_PI_2.sqrt()
    }

    fn variance(self, [scale]: [Real; 1]) -> Real {
        (2.0 - FRAC_PI_2) * scale * scale
    }

    fn mode(self, [scale]: [Real; 1]) -> Real {
        scale
    }

    fn tail(self, x: Real, [scale]: [Real; 1], tail: Tail) -> Real {
        let ln_above = -0.5 * (x / scale).powi(2);
        let ln = if tail.upper { ln_above } else { ln_above.log1mexp() };
        x.greater(0.0).select(if tail.log { ln } else { ln.exp() }, tail.certain(false))
    }

    fn icdf(self, p: Real, [scale]: [Real; 1]) -> Real {
        scale * (0.0 - 2.0 * (-p).ln_1p()).sqrt()
    }
}

burn_prob::kl_pair!(Rayleigh, Rayleigh, |p, q| {
    -((p.parameter("scale") / q.parameter("scale")).powi(2) - 1.0).log1pmx()
});

burn_prob::family! {
    /// A triangle on [`low`, `high`] that rises to its upper end.
    pub struct Ramp(RampFormulas): Reparameterized;
    pub fn new(low: Location, high: Location);
    support = |[low, high]| Support::Interval(low, high);
    ordered = low < high;
}

impl RampFormulas {
    fn log_prob(self, x: Real, [low, high]: [Real; 2]) -> Real {
        (x.less(low) | x.greater(high))
            .select(f64::NEG_INFINITY, (2.0 * (x - low) / (high - low).powi(2)).ln())
    }

    fn draw(self, stream: Stream, [low, high]: [Real; 2]) -> Real {
        low + (high - low) * stream.uniform().value().sqrt()
    }
}

burn_prob::family! {
    /// A normal distribution of scale 1.
    pub struct Bell(BellFormulas): Reparameterized;
    pub fn new(centre: Location);
    support = Support::Real;
}

impl BellFormulas {
    fn log_prob(self, x: Real, [centre]: [Real; 1]) -> Real {
        -0.5 * ((x - centre).powi(2) + std::f64::consts::TAU.ln())
    }

    fn draw(self, stream: Stream, [centre]: [Real; 1]) -> Real {
        centre + stream.uniform().normal()
    }
}

burn_prob::family! {
    /// A choice that follows the logits, except for a share of lapses, which pick any class.
    pub struct Lapsing(LapsingFormulas): Entropy, Mode;
    pub fn new(logits: [Logits], lapse: Probability);
    support = classes;
}

fn chance([logit, lapse]: [Real; 2]) -> Real {
    let weight = (logit - row::max(logit.detach())).exp();
    (1.0 - lapse) * weight / row::sum(weight) + lapse / row::length()
}

impl LapsingFormulas {
    fn log_prob(self, class: Real, parameters: [Real; 2]) -> Real {
        row::sum(row::position().equal(class).select(chance(parameters), 0.0)).ln()
    }

    fn draw(self, stream: Stream, parameters: [Real; 2]) -> Real {
        burn_prob::Categorical::formulas().from_probs(chance(parameters)).draw(stream)
    }

    fn entropy(self, parameters: [Real; 2]) -> Real {
        burn_prob::Categorical::formulas().from_probs(chance(parameters)).entropy()
    }

    fn mode(self, [logit, _]: [Real; 2]) -> Real {
        burn_prob::Categorical::formulas().from_logits(logit).mode()
    }
}

burn_prob::kl_pair!(Lapsing, Lapsing, |p, q| {
    let [p, q] = [p, q].map(|side| chance([side.parameter("logits"), side.parameter("lapse")]));
    row::sum(p.rel_entr(q))
});

burn_prob::family! {
    /// A Dirichlet distribution, from the logits of its mean, and its total concentration.
    pub struct Shares(SharesFormulas): Reparameterized, Entropy, Moments;
    pub fn new(logits: [Finite], total: Positive);
    support = Support::Simplex;
}

fn concentration([logit, total]: [Real; 2]) -> Real {
    total * chance([logit, 0.0.into()])
}

impl SharesFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 2]) -> Real {
        burn_prob::Dirichlet::formulas().new(concentration(parameters)).log_prob(x)
    }

    fn draw(self, stream: Stream, parameters: [Real; 2]) -> Real {
        burn_prob::Dirichlet::formulas().new(concentration(parameters)).draw(stream)
    }

    fn entropy(self, parameters: [Real; 2]) -> Real {
        burn_prob::Dirichlet::formulas().new(concentration(parameters)).entropy()
    }

    fn mean(self, [logit, _]: [Real; 2]) -> Real {
        chance([logit, 0.0.into()])
    }

    fn variance(self, parameters @ [_, total]: [Real; 2]) -> Real {
        self.mean(parameters) * (1.0 - self.mean(parameters)) / (total + 1.0)
    }
}

burn_prob::family! {
    /// A `Categorical` whose classes are counted from the end. Its methods take operands.
    pub struct Reversed(ReversedFormulas);
    pub fn new(logits: [Logits]);
    support = classes;
    log_prob = log_prob;
    draw = draw;
}

fn flipped<const E: usize>(p: &Reversed<E>) -> burn_prob::Categorical<E> {
    burn_prob::Categorical::from_logits(p.logits().flip([-1]))
}

fn log_prob<const E: usize>(p: &Reversed<E>, value: Operand<E>) -> burn::Tensor<E> {
    use burn_prob::Distribution;
    flipped(p).log_prob(value.into_tensor(&p.device()).int())
}

fn draw<const E: usize>(
    p: &Reversed<E>,
    key: burn_prob::Key,
    shape: [usize; E],
) -> burn::Tensor<E, burn::tensor::Int> {
    burn_prob::Distribution::sample_with(&flipped(p), key, shape)
}
