use super::{
    sides::both_quantiles,
    symmetric::{self, Symmetric},
};
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached, jvp, repeat, storage},
    random::{Drawn, Stream},
    special::{self, GammaQuantile, Tail, Wide, WithLog},
};
use std::f64::consts::LN_2;

family! {
    /// The generalized normal distribution, with density exp(−|z|ᵝ)/(2σ Γ(1 + 1/β)), where z = (x − μ)/σ.
    ///
    /// β = 1 gives the Laplace distribution, and β = 2 a normal with standard deviation σ/√2. As β grows it
    /// nears the uniform on μ ± σ. For β ≤ 1 the density has a corner at μ, where its gradient in x is 0.
    ///
    /// |z|ᵝ is drawn from Gamma(1/β, 1), by its logarithm. A draw that overflows becomes the greatest float
    /// of its sign. `rsample` has implicit gradients in β (Figurnov, Mohamed and Mnih, 2018). Those of its
    /// log density are NaN once 1/β² overflows.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let bell = GeneralizedNormal::new(0.0, 3.0, 2.0);
    /// assert_eq!([bell.loc(), bell.scale(), bell.power()].map(Tensor::into_scalar::<f32>), [0.0, 3.0, 2.0]);
    /// assert!((bell.variance().into_scalar::<f32>() - 4.5).abs() < 1e-4);
    /// ```
    #[doc(alias = "gennorm", alias = "ExponentialPower", alias = "Subbotin")]
    pub struct GeneralizedNormal(GeneralizedNormalFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite `loc`, `scale` > 0 and `power` > 0.
    pub fn new(
        /// The centre, μ.
        loc: Location,
        /// The scale, σ.
        scale: Positive,
        /// The power, β.
        power: Positive,
    );
    support = Support::Real;
}

#[derive(Clone, Copy)]
struct PowerScore {
    power: Real,
    /// In two parts, since a large power magnifies its error.
    ln_z: Wide,
}

/// ln Γ(1 + a), which keeps its digits for small a.
fn ln_factorial(a: Real) -> Real {
    branch(a.less(7.0), || a.lgamma_1p(), || (a + 1.0).lgamma_positive())
}

/// ln(Γ(3/β)/Γ(1/β)) + ln 3.
fn ln_spread(power: Real) -> Real {
    ln_factorial(3.0 / power) - ln_factorial(power.recip())
}

/// With a huge power, rounding could carry a draw over the edge beyond which zᵝ overflows.
fn clamp_within_reach(x: Real, [loc, scale, power]: [Real; 3]) -> Real {
    let (limits, distance) = (storage(), (x - loc).abs());
    let rounding = limits.epsilon() * (0.5 * loc.abs() + 2.0 * distance);
    let reach = (scale * ((0.25 * limits.greatest).ln() / power).exp() - rounding).max(0.0);
    distance.greater(reach).select(x.less(loc).select(loc - reach, loc + reach), x)
}

impl PowerScore {
    fn from_gamma(power: Real, y: WithLog) -> Self {
        Self { power, ln_z: Wide::from(y.ln()).over(power) }
    }

    /// y = zᵝ, which follows Gamma(1/β, 1).
    fn y(self) -> WithLog {
        let ln = self.ln_z * self.power;
        WithLog::with_ln(ln.exp(), ln.value())
    }

    fn gamma(self) -> special::GammaArgs {
        special::GammaArgs::new(self.power.recip(), self.y())
    }
}

impl Symmetric for PowerScore {
    fn at(power: Real, distance: Wide, scale: Real) -> Self {
        Self { power, ln_z: distance.ln_over(scale.into(), None) }
    }

    fn with_outside(power: Real, probability: Real) -> Self {
        Self::from_gamma(power, GammaQuantile::new(power.recip(), probability, true).x)
    }

    fn at_ln(power: Real, _: Real, ln_z: Real) -> Self {
        Self { power, ln_z: ln_z.into() }
    }

    fn z(self) -> Real {
        self.ln_z.exp()
    }

    fn ln_z(self) -> Real {
        self.ln_z.value()
    }

    fn log_density(self, scale: Real) -> Real {
        -(Wide::from(scale).ln() + (ln_factorial(self.power.recip()) + LN_2) + self.y().value).value()
    }

    fn scores(self) -> [Real; 3] {
        let (a, y) = (self.power.recip(), self.y().value);
        let steepness = (self.ln_z * (Wide::from(self.power) - 1.0)).exp_times(self.power);
        [
            a * (a * (a + 1.0).digamma_positive()) - y.mul_or_zero(self.ln_z.high),
            self.ln_z.high.is_finite().select(-steepness, 0.0),
            self.power * y - 1.0,
        ]
    }

    fn outside(self) -> WithLog {
        let (side, is_finite) = (self.gamma().side(true.into()).probability, self.y().value.is_finite());
        WithLog::with_ln(is_finite.select(side.value, 0.0), is_finite.select(side.ln(), f64::NEG_INFINITY))
    }

    fn rate(self) -> Real {
        -self.power * self.gamma().side(true.into()).rate
    }

    fn drift(self) -> Real {
        let (a, y, ln_z) = (self.power.recip(), self.y().value, self.ln_z.high);
        // The probability within z is z e⁻ʸ (1 + m)/Γ(1 + a), where m = Σ yᵏ/((a + 1)…(a + k)) (DLMF 8.7.1).
        // In this form, the two terms in ln z have already cancelled.
        let small = || {
            let series = |[a]: [Real; 1]| {
                let [sum, ..] = repeat(24, [0.0, 1.0, 1.0].map(Real::from), |[sum, term, k]| {
                    let term = term * y / (a + k);
                    ([sum + term, term, k + 1.0], term.still_changes(sum))
                });
                sum
            };
            let (m, slope) = jvp(series, [a], [1.0.into()]);
            a * (m.mul_or_zero(ln_z) - a * ((1.0 + m) * (a + 1.0).digamma_positive() - slope))
        };
        branch(y.less(1.0), small, || -a * (ln_z + a * (a * self.gamma().ln_draw_slope())))
    }
}

impl GeneralizedNormalFormulas {
    fn log_prob(self, x: Real, [loc, scale, power]: [Real; 3]) -> Real {
        symmetric::log_prob::<PowerScore>(x, [power, loc, scale])
    }

    fn at_draw(self, query: Query<3>, [loc, scale, power]: [Real; 3]) -> Real {
        symmetric::at_draw::<PowerScore>(query, 0, [power, loc, scale])
    }

    fn draw(self, stream: Stream, [loc, scale, power]: [Real; 3]) -> Drawn {
        let point = PowerScore::from_gamma(power.detach(), stream.gamma(power.recip()));
        let mut drawn = symmetric::draw(point, stream.next().next().uniform().upper, [power, loc, scale]);
        drawn[0] = drawn[0].with_value(detached(|| clamp_within_reach(drawn[0], [loc, scale, power])));
        drawn
    }

    fn entropy(self, [_, scale, power]: [Real; 3]) -> Real {
        (Wide::from(scale).ln() + LN_2 + power.recip() + ln_factorial(power.recip())).value()
    }

    fn mean(self, [loc, ..]: [Real; 3]) -> Real {
        loc
    }

    fn variance(self, parameters: [Real; 3]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, [_, scale, power]: [Real; 3]) -> Real {
        Wide::from(0.5 * ln_spread(power)).exp_times(scale / 3f64.sqrt())
    }

    fn mode(self, [loc, ..]: [Real; 3]) -> Real {
        loc
    }

    fn tail(self, x: Real, [loc, scale, power]: [Real; 3], tail: Tail) -> Real {
        symmetric::tail::<PowerScore>(x, [power, loc, scale], tail)
    }

    fn quantile(self, p: Real, [loc, scale, power]: [Real; 3], upper: bool) -> Real {
        symmetric::quantile::<PowerScore>(p, [power, loc, scale], upper)
    }

    both_quantiles!(3);
}
