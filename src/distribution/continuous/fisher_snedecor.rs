use super::{
    beta::{digamma_remainder, entropy_remainder, tail_of_logit},
    sides::{both_quantiles, rise},
};
use crate::{
    distribution::{Query, family::family},
    formula::{Real, detached, when},
    random::{Drawn, Stream, Unrounded, rounding::without_overflow},
    special::{BetaDensity, LN_SQRT_TAU, Tail, UnitPoint, Wide, WithLog, digamma_minus_ln_step},
};

family! {
    /// The F distribution: the ratio of two χ² variables, each over its degrees of freedom.
    ///
    /// With a = `df1`/2 and b = `df2`/2, its density is (ax)ᵃ bᵇ/(x (ax + b)ᵃ⁺ᵇ B(a, b)) for x ≥ 0. A draw is
    /// b/a times the odds of a [`Beta`](super::Beta) draw, and `rsample` has implicit gradients likewise.
    /// The mean is ∞ for `df2` ≤ 2. The variance is NaN there, and ∞ for `df2` up to 4.
    ///
    /// A large number of degrees of freedom hardly moves the distribution. The gradient in it of the `Cdf`
    /// methods and of a draw is then a small difference, whose relative error grows in proportion to it.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let ratio = FisherSnedecor::new(2.0, 4.0);
    /// assert_eq!([ratio.df1(), ratio.df2()].map(Tensor::into_scalar::<f32>), [2.0, 4.0]);
    /// // With `df1` = 2, the p-value is (1 + x/b)⁻ᵇ.
    /// assert!((ratio.sf(18.0).into_scalar::<f32>() - 0.01).abs() < 1e-7);
    /// ```
    #[doc(alias = "F", alias = "FDistribution")]
    pub struct FisherSnedecor(FisherSnedecorFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With degrees of freedom above 0, which need not be whole.
    pub fn new(
        /// The numerator's degrees of freedom.
        df1: Positive,
        /// The denominator's degrees of freedom.
        df2: Positive,
    );
    support = Support::Positive;
}

fn shapes(freedoms: [Real; 2]) -> [Real; 2] {
    freedoms.map(|df| 0.5 * df)
}

/// The beta variable, whose odds are ax/b.
fn place_of(x: Real, [a, b]: [Real; 2]) -> UnitPoint {
    UnitPoint::from_odds(Wide::from(a) * x, b.into(), || x.ln() + (a.ln() - b.ln()))
}

/// How ln x moves with each shape when the probability is held fixed.
fn drifts(place: UnitPoint, shapes: [Real; 2]) -> [Real; 2] {
    let [a, b] = shapes.map(Real::detach);
    let [in_a, in_b] = place.drift(a, b, [true; 2]);
    [in_a - a.recip(), in_b + b.recip()]
}

fn value_at(place: UnitPoint, drifts: [Real; 2], [a, b]: [Real; 2]) -> Real {
    let x = detached(|| {
        let odds = place.odds();
        let plain = WithLog::exact(odds.value * (b / a));
        when(!(odds.is_normal() & plain.is_normal()), || (odds.ln() + (b.ln() - a.ln())).exp(), plain.value)
    });
    x.with_partials(&[a, b], |i, _| x.mul_or_zero(drifts[i]))
}

/// With its derivatives in the shapes, at a fixed value.
fn log_density(density: &BetaDensity, [a, b]: [Real; 2]) -> Real {
    let value = detached(|| density.ln_with([-1.0, 1.0], a.min(b) / (1.0 + a.min(b) / a.max(b))));
    value.with_partials(&[a, b], |i, _| {
        let (own, other, ln) = ([a, b][i], [b, a][i], density.ln_ratios()[i]);
        // The ratio itself, less 1.
        let excess = [-1.0, 1.0][i] * density.shortfall().high / own;
        excess.less(-0.7).select(ln - excess, excess.log1pmx()) + digamma_minus_ln_step(own, other)
    })
}

impl FisherSnedecorFormulas {
    fn log_prob(self, x: Real, freedoms: [Real; 2]) -> Real {
        let [a, b] = shapes(freedoms);
        let density = BetaDensity::new(a, b, place_of(x, [a, b]));
        let inside = log_density(&density, [a, b]).with_partial(x, |x| {
            a.equal(1.0).select(-(b + 1.0) / (b + x), (density.shortfall() - 1.0).value() / x)
        });
        x.less(0.0).select(f64::NEG_INFINITY, inside)
    }

    fn at_draw(self, query: Query<2>, freedoms: [Real; 2]) -> Real {
        let [a, b] = shapes(freedoms);
        let logit = |ln: Real| ln + (a.ln() - b.ln());
        let log_prob = |ln: Real| {
            let density = BetaDensity::new(a, b, UnitPoint::from_logit(logit(ln)));
            log_density(&density, [a, b]).with_partial(ln, |_| density.shortfall().high - 1.0)
        };
        query.by_log(1.0, log_prob, |ln, tail| tail_of_logit(a, b, logit(ln), tail))
    }

    fn draw(self, stream: Stream, freedoms: [Real; 2]) -> Drawn {
        let [a, b] = shapes(freedoms);
        let place = UnitPoint::from_shares(stream.beta(a, b));
        let (drifts, density) = (drifts(place, [a, b]), BetaDensity::new(a, b, place));
        let in_ln_x = density.shortfall().high - 1.0;
        let x = without_overflow([a, b], |shapes| value_at(place, drifts, shapes));
        let ln = detached(|| place.odds().ln() + (b.ln() - a.ln())).with_partials(&[a, b], |i, _| drifts[i]);
        Unrounded::positive(x, ln).beside(
            x.clamp_positive(),
            log_density(&density, [a, b]).with_partials(&[a, b], |i, _| in_ln_x.mul_or_zero(drifts[i])),
        )
    }

    /// The terms of the textbook form that grow with a or b cancel exactly, and are left out.
    fn entropy(self, freedoms: [Real; 2]) -> Real {
        let [a, b] = shapes(freedoms);
        let c = a + b;
        let ln_variance = detached(|| (a.recip() + b.recip()).ln())
            .with_partials(&[a, b], |i, _| -([b, a][i] / c) / [a, b][i]);
        let remainders = entropy_remainder(a)
            + (entropy_remainder(b) - entropy_remainder(c))
            + (digamma_remainder(c) - 2.0 * digamma_remainder(b));
        let [pole_a, pole_b] = [a, b].map(|z| z.less(1.0).select(z.recip(), 0.0));
        let poles = (a.less(1.0) & b.less(1.0)).select((a - b) / a / b, pole_b - pole_a);
        0.5 * ln_variance + (LN_SQRT_TAU + 0.5) + remainders + (pole_b - pole_a).with_value(poles)
    }

    fn mean(self, [_, df2]: [Real; 2]) -> Real {
        df2.greater(2.0).select(1.0 + 2.0 / (df2 - 2.0), f64::INFINITY)
    }

    fn variance(self, freedoms @ [df1, df2]: [Real; 2]) -> Real {
        let finite = 2.0 * self.mean(freedoms).powi(2) * (df1.recip() + (1.0 + 2.0 / df1) / (df2 - 4.0));
        df2.greater(4.0).select(finite, df2.greater(2.0).select(f64::INFINITY, f64::NAN))
    }

    fn mode(self, [df1, df2]: [Real; 2]) -> Real {
        df1.less(2.0).select(0.0, (1.0 - 2.0 / df1).with_value((df1 - 2.0) / df1) / (1.0 + 2.0 / df2))
    }

    fn tail(self, x: Real, freedoms: [Real; 2], tail: Tail) -> Real {
        let [a, b] = shapes(freedoms);
        let place = place_of(x, [a, b]);
        let inside = place.tail(a, b, tail).with_gradient([a, b, x], |[with_a, with_b, _], _| {
            let [in_a, in_b, in_logit] = place.tail_slopes(a, b, tail, [with_a, with_b]);
            [in_a + in_logit / a, in_b - in_logit / b, in_logit / x]
        });
        x.less_equal(0.0).select(tail.certain(false), x.is_finite().select(inside, tail.certain(true)))
    }

    fn quantile(self, p: Real, freedoms: [Real; 2], upper: bool) -> Real {
        let [a, b] = shapes(freedoms);
        let place =
            if upper { UnitPoint::quantile(b, a, p).mirrored() } else { UnitPoint::quantile(a, b, p) };
        let x = value_at(place, drifts(place, [a, b]), [a, b]);
        x.with_partial(p, |_| rise(upper) * (-log_density(&BetaDensity::new(a, b, place), [a, b])).exp())
    }

    both_quantiles!(2);
}
