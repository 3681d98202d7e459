use super::{
    sides::both_quantiles,
    symmetric::{self, Symmetric},
};
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached, jvp, precision, when},
    random::{Drawn, Stream},
    special::{
        LN_SQRT_TAU, Tail, UnitPoint, Wide, WithLog, digamma_minus_ln_step, student_constant,
        student_constant_slope,
    },
};

family! {
    /// Student's t, with density (1 + z²/ν)^(−(ν + 1)/2)/(σ √ν B(ν/2, 1/2)), where z = (x − μ)/σ.
    ///
    /// It keeps its digits as ν grows and it nears the normal, and so do its gradients in ν. The mean is NaN
    /// for ν ≤ 1. The variance is NaN there, and ∞ for ν up to 2.
    ///
    /// A draw is a normal over the root of a gamma draw, and one that overflows becomes the greatest float
    /// of its sign. `rsample` has implicit gradients in ν (Figurnov, Mohamed and Mnih, 2018).
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let t = StudentT::new(10.0, 0.0, 1.0);
    /// assert_eq!([t.df(), t.loc(), t.scale()].map(Tensor::into_scalar::<f32>), [10.0, 0.0, 1.0]);
    /// let critical: f32 = t.icdf(0.975).into_scalar();
    /// assert!((critical - 2.228_139).abs() < 1e-5);
    /// ```
    #[doc(alias = "StudentsT")]
    pub struct StudentT(StudentTFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With finite degrees of freedom `df` > 0, a finite `loc`, and `scale` > 0.
    pub fn new(
        /// The degrees of freedom, ν.
        df: Positive,
        /// The centre, μ.
        loc: Location,
        /// The scale, σ.
        scale: Positive,
    );
    support = Support::Real;
}

#[derive(Clone, Copy)]
struct StudentScore {
    df: Real,
    z: Wide,
    /// For where z or its square overflows or underflows.
    ln_z: Real,
}

/// Beyond this ν, probabilities that do not underflow are those of the normal.
fn limited(df: Real) -> Real {
    df.min(precision().pick(1e12, 1e23))
}

/// The Taylor series of √(s/(1 − e⁻ˢ)), by Miller's recurrence for a power of a series.
fn jacobian_series(terms: usize) -> Vec<f64> {
    let (mut base, mut power) = (vec![1.0], vec![1.0]);
    for n in 1..terms {
        base.push(-base[n - 1] / (n + 1) as f64);
        let sum: f64 = (1..=n).map(|k| (0.5 * k as f64 - n as f64) * base[k] * power[n - k]).sum();
        power.push(sum / n as f64);
    }
    power
}

impl StudentScore {
    /// z²/ν.
    fn ratio(self) -> Real {
        self.z.high * (self.z.high / self.df)
    }

    /// s = ln(1 + z²/ν).
    fn depth(self) -> Real {
        when(!self.ratio().is_finite(), || 2.0 * self.ln_z - self.df.ln(), self.ratio().ln_1p())
    }

    /// w = z²/(ν + z²), and s − w.
    fn share_and_gap(self) -> [Real; 2] {
        let share = self.ratio().is_finite().select(self.ratio() / (1.0 + self.ratio()), 1.0);
        [share, share.less(0.7).select(-(-share).log1pmx(), self.depth() - share)]
    }

    /// The variable 1 − w of Beta(ν/2, 1/2), and that first shape.
    fn place(self) -> (UnitPoint, Real) {
        // For the hugest ν, w would underflow while the mass is still there.
        let df = self.z.high.less(8.0).select(limited(self.df), self.df);
        (UnitPoint::from_odds(df.into(), self.z * self.z, || df.ln() - 2.0 * self.ln_z), 0.5 * df)
    }

    /// For large ν and s ≤ 1, where the beta function's slopes would cancel. With ξ² = νs, Temme's uniform
    /// expansion of one tail is Φ(−ξ) + φ(ξ) ξ Σ βⱼ sʲ/(ν + β₀), where βⱼ = cⱼ₊₁ + (2j + 3) βⱼ₊₁/ν and c is the
    /// Jacobian's series.
    fn drift_near_normal(self) -> Real {
        let (df, depth, [share, gap]) = (self.df, self.depth(), self.share_and_gap());
        let correction = |[df, depth]: [Real; 2]| {
            let (mut beta, mut sum, r) = (Real::from(0.0), Real::from(0.0), df.recip());
            for (k, c) in jacobian_series(precision().pick(13, 28)).into_iter().enumerate().skip(1).rev() {
                beta = c + beta * (2 * k + 1) * r;
                sum = sum * depth + beta;
            }
            [sum / (df + beta), 1.0 + beta * r]
        };
        let ([_, norm], [slope, _]) = jvp(correction, [df, depth], [1.0.into(), -depth / df]);
        let excess = gap.mul_or_zero(share.recip());
        (1.0 + excess).sqrt() * norm * slope - 0.5 * excess / df
    }
}

impl Symmetric for StudentScore {
    fn at(df: Real, distance: Wide, scale: Real) -> Self {
        Self { df, z: distance.over(scale), ln_z: distance.high.ln() - scale.ln() }
    }

    fn with_outside(df: Real, probability: Real) -> Self {
        let odds = UnitPoint::quantile(0.5 * limited(df), 0.5.into(), probability).odds();
        let ln_z = 0.5 * (limited(df).ln() - odds.ln());
        Self {
            df,
            z: when(!odds.is_normal(), || ln_z.exp(), limited(df).sqrt() / odds.value.sqrt()).into(),
            ln_z,
        }
    }

    fn at_ln(df: Real, z: Real, ln_z: Real) -> Self {
        Self { df, z: z.into(), ln_z }
    }

    fn z(self) -> Real {
        self.z.high
    }

    fn ln_z(self) -> Real {
        self.ln_z
    }

    fn log_density(self, scale: Real) -> Real {
        let constant = student_constant(self.df, 1.0.into()) - LN_SQRT_TAU;
        let plain = (constant - scale.ln()) - (0.5 * self.df + 0.5) * self.depth();
        // With a small scale, the result passes through 0 while its terms are large.
        let in_two_parts = || {
            let square = self.z * self.z;
            let depth = (square + self.df).normalized().ln_over(self.df.into(), Some(square));
            -(depth * (Wide::from(0.5 * self.df) + 0.5) + Wide::from(scale).ln() - constant).value()
        };
        let cancels = (-scale.ln()).greater(3.0 * plain.abs().max(1.0)) & self.z.high.less(1e18);
        when(cancels, in_two_parts, plain)
    }

    fn scores(self) -> [Real; 3] {
        let (df, z, [share, gap], rest) =
            (self.df, self.z.high, self.share_and_gap(), (1.0 + self.ratio()).recip());
        [
            student_constant_slope(df, 1.0.into()) + 0.5 * (share / df - gap),
            -share.less(0.5).select(z * ((df + 1.0) / df * rest), (df + 1.0) * share / z),
            df * share - rest,
        ]
    }

    fn outside(self) -> WithLog {
        let (place, shape) = self.place();
        place.lower_side(shape, 0.5.into())
    }

    fn rate(self) -> Real {
        let (place, shape) = self.place();
        2.0 * place.tail_slopes(shape, 0.5.into(), Tail::LN_LOWER, [false; 2])[2]
    }

    fn drift(self) -> Real {
        let by_beta = || {
            let (place, shape) = self.place();
            0.5 / self.df - 0.25 * place.drift(shape, 0.5.into(), [true, false])[0]
        };
        // The expansion diverges, and its least term grows with s.
        let least_df = self.depth().polynomial(precision().pick(&[6.0, 3.0], &[14.0, 8.0]));
        let is_near_normal = self.df.greater_equal(least_df) & self.depth().less_equal(1.0);
        branch(is_near_normal, || self.drift_near_normal(), by_beta)
    }
}

impl StudentTFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 3]) -> Real {
        symmetric::log_prob::<StudentScore>(x, parameters)
    }

    fn at_draw(self, query: Query<3>, parameters: [Real; 3]) -> Real {
        symmetric::at_draw::<StudentScore>(query, 1, parameters)
    }

    fn draw(self, stream: Stream, parameters: [Real; 3]) -> Drawn {
        let df = parameters[0].detach();
        let (gamma, normal) = (stream.gamma(0.5 * df), stream.next().next().uniform().normal());
        let ln_z = normal.abs().ln() + 0.5 * ((0.5 * df).ln() - gamma.ln());
        let z = when(!gamma.is_normal(), || ln_z.exp(), normal.abs() * (0.5 * df / gamma.value).sqrt());
        symmetric::draw(StudentScore { df, z: z.into(), ln_z }, normal.less(0.0), parameters)
    }

    /// With K the logarithm of the constant, it is (ν + 1) (K′ + 1/(2ν)) − K + ln(σ √(2π)).
    fn entropy(self, [df, _, scale]: [Real; 3]) -> Real {
        let slope = |[df]: [Real; 1]| student_constant_slope(df, 1.0.into());
        // 2 K′ + 1/ν, as two positive terms.
        let rise = || df.recip().ln_1p() + digamma_minus_ln_step(0.5 * df, 0.5.into());
        let value = detached(|| (0.5 * df + 0.5) * rise() - student_constant(df, 1.0.into()));
        let standard = value.with_partial(df, |df| {
            let step = || (0.5 * df + 0.5).trigamma_positive() - (0.5 * df).trigamma_positive();
            let small = || 0.25 * (df + 1.0) * step() + 0.5 / df;
            branch(df.less(2.0), small, || (df + 1.0) * jvp(slope, [df], [1.0.into()]).1 - 0.5 / df / df)
        });
        (Wide::from(scale).ln() + standard + LN_SQRT_TAU).value()
    }

    fn mean(self, [df, loc, _]: [Real; 3]) -> Real {
        df.greater(1.0).select(loc, f64::NAN)
    }

    fn variance(self, [df, _, scale]: [Real; 3]) -> Real {
        scale * (scale * standard_variance(df))
    }

    fn stddev(self, [df, _, scale]: [Real; 3]) -> Real {
        scale * standard_variance(df).sqrt()
    }

    fn mode(self, [_, loc, _]: [Real; 3]) -> Real {
        loc
    }

    fn tail(self, x: Real, parameters: [Real; 3], tail: Tail) -> Real {
        symmetric::tail::<StudentScore>(x, parameters, tail)
    }

    fn quantile(self, p: Real, parameters: [Real; 3], upper: bool) -> Real {
        symmetric::quantile::<StudentScore>(p, parameters, upper)
    }

    both_quantiles!(3);
}

fn standard_variance(df: Real) -> Real {
    df.greater(2.0).select(1.0 + 2.0 / (df - 2.0), df.greater(1.0).select(f64::INFINITY, f64::NAN))
}
