pub(crate) mod piece;
mod quantile;
pub(crate) mod window;

use crate::{
    distribution::continuous::sides::{both_quantiles, rise},
    distribution::{Query, chance::wide_expit, family::family},
    formula::{Real, branch},
    random::{Drawn, Stream, Unrounded},
    special::{Tail, Wide},
};
use quantile::TruncatedQuantile;
use window::{Window, fall};

family! {
    /// A normal distribution, given that its value lies from `low` to `high`. Its density there is
    /// φ(z(x))/(σ (Φ(z(`high`)) − Φ(z(`low`)))), where z(x) = (x − μ)/σ.
    ///
    /// The bounds are values of the variable, and not SciPy's standard scores. Either may be infinite. `loc`
    /// and `scale` are those of the normal before it is cut, so `loc` may lie outside the bounds.
    ///
    /// Every integral is taken from the mode outwards, so a window keeps its digits however narrow it is, and
    /// however far out, until its distance over `scale`² overflows. A draw is the quantile of one uniform
    /// number, found in a few steps with no rejection. It may round to a bound, and `rsample` has gradients
    /// in all four parameters.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let cut = TruncatedNormal::new(-2.0, 0.25, 3.0, 4.0);
    /// let parameters = [cut.loc(), cut.scale(), cut.low(), cut.high()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [-2.0, 0.25, 3.0, 4.0]);
    /// // Twenty standard deviations out, where the normal's own CDF has long rounded to 1.
    /// // There, φ(z)/(1 − Φ(z)) ≈ z + 1/z − 2/z³.
    /// assert!((cut.prob(3.0).into_scalar::<f32>() - 20.049_75 / 0.25).abs() < 1e-3);
    /// ```
    #[doc(alias = "truncnorm")]
    pub struct TruncatedNormal(TruncatedNormalFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite `loc`, `scale` > 0, and `low` < `high`.
    pub fn new(
        /// The mean of the whole normal, μ.
        loc: Location,
        /// The standard deviation of the whole normal, σ.
        scale: Positive,
        /// The least value, or −∞.
        low: BelowInfinity,
        /// The greatest value, or ∞.
        high: AboveMinusInfinity,
    );
    support = |[_, _, low, high]| Support::Interval(low, high);
    ordered = low < high;
}

impl TruncatedNormalFormulas {
    fn log_prob(self, x: Real, parameters @ [loc, scale, low, high]: [Real; 4]) -> Real {
        let window = Window::new(parameters);
        let inside = -(fall(window.anchor, x, loc, scale) + Wide::from(window.length()).ln()).value();
        (x.less(low) | x.greater(high)).select(f64::NEG_INFINITY, inside)
    }

    fn at_draw(self, query: Query<4>, [_, _, low, high]: [Real; 4]) -> Real {
        // The draw may lie beyond a bound by less than that bound's rounding.
        let outside = query.x.minus(low).less(0.0) | query.x.minus(high).greater(0.0);
        branch(outside, || query.rounded(), || query.centred(&[0, 2, 3]))
    }

    fn draw(self, stream: Stream, parameters @ [loc, _, low, high]: [Real; 4]) -> Drawn {
        let u = stream.uniform();
        let quantile = TruncatedQuantile::new(parameters, u.value(), u.upper.select(u.tail, 1.0 - u.tail));
        let x = Wide::select(loc.is_finite(), quantile.wide(), loc.detach().max(low).min(high));
        let kept = x.high.clamp_finite().clamp_at_least(low).clamp_at_most(high);
        Unrounded::plain(x).beside(loc.is_finite().select(kept, x.high), quantile.log_density())
    }

    fn entropy(self, parameters: [Real; 4]) -> Real {
        Window::new(parameters).entropy()
    }

    fn mean(self, parameters: [Real; 4]) -> Real {
        Window::new(parameters).mean(parameters)
    }

    fn variance(self, parameters: [Real; 4]) -> Real {
        let window = Window::new(parameters);
        window.unit * (window.unit * window.variance())
    }

    fn stddev(self, parameters: [Real; 4]) -> Real {
        let window = Window::new(parameters);
        window.unit * window.variance().sqrt()
    }

    fn mode(self, [loc, _, low, high]: [Real; 4]) -> Real {
        loc.max(low).min(high)
    }

    /// From the odds of the two windows into which x cuts this one.
    fn tail(self, x: Real, [loc, scale, low, high]: [Real; 4], tail: Tail) -> Real {
        let [below, above] = [[low, x], [x, high]].map(|[low, high]| Window::new([loc, scale, low, high]));
        let lengths = Wide::from(below.length()).ln_over(above.length().into(), None);
        let logit = (lengths + fall(below.anchor, above.anchor, loc, scale)).scaled(tail.sign()).normalized();
        let inside = wide_expit(logit, tail.log);
        x.less_equal(low)
            .select(tail.certain(false), x.greater_equal(high).select(tail.certain(true), inside))
    }

    fn quantile(self, p: Real, parameters: [Real; 4], upper: bool) -> Real {
        let [below, above] = if upper { [1.0 - p, p] } else { [p, 1.0 - p] };
        let quantile = TruncatedQuantile::new(parameters, below, above);
        quantile.wide().high.with_partial(p, |_| rise(upper) * quantile.spread())
    }

    both_quantiles!(4);
}
