use super::normal::NormalFormulas as OfAtanh;
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached},
    random::{Drawn, Stream, Unrounded},
    special::{LN_SQRT_TAU, Tail, Wide},
    transform::Tanh,
};
use std::f64::consts::LN_2;

family! {
    /// The distribution of tanh Y, where Y is [`Normal`](super::Normal)(μ, σ): the squashed Gaussian
    /// policy of soft actor-critic. Its density is that of Y at atanh x, over 1 − x², for |x| < 1.
    ///
    /// In `f32`, tanh rounds to ±1 from about ±9 on. Such a draw becomes the nearest float inside, so
    /// its `log_prob` is finite, and a [`Draw`](crate::Draw) keeps where Y fell.
    /// The entropy and the moments have no closed form. The action for evaluation is the [`median`](crate::Cdf::median), tanh μ.
    /// As with a draw, one that would round to ±1 becomes the nearest float inside.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let policy = TanhNormal::new(20.0, 1.0);
    /// assert_eq!([policy.loc(), policy.scale()].map(Tensor::into_scalar::<f32>), [20.0, 1.0]);
    /// let action = policy.sample();
    /// assert!(policy.log_prob(action).into_scalar::<f32>().is_finite());
    ///
    /// let policy = TanhNormal::new(Tensor::<1>::from_floats([0.0, 20.0], &Device::flex()), 0.3);
    /// assert_eq!(policy.median().into_data(), [0.0, 1f32.next_down()].into());
    /// ```
    #[doc(alias = "SquashedNormal", alias = "SquashedGaussian")]
    pub struct TanhNormal(TanhNormalFormulas): Reparameterized, Cdf;
    /// With the finite mean `loc` and the standard deviation `scale` > 0 of its inverse tanh.
    pub fn new(
        /// The mean of the inverse tanh, μ.
        loc: Location,
        /// The standard deviation of the inverse tanh, σ.
        scale: Positive,
    );
    support = Support::Interval((-1.0).into(), 1.0.into());
}

/// tanh y, strictly between −1 and 1.
fn squashed(y: Real) -> Real {
    -(-y.tanh().clamp_below(1.0.into())).clamp_below(1.0.into())
}

/// Only a probability of 0 or 1 gives an end.
fn quantile(y: Real) -> Real {
    y.is_finite().select(squashed(y), y.tanh())
}

/// The score of atanh x, and ln(1 − x²). A small scale magnifies the rounding of the first.
fn unsquashed(x: Real, [loc, scale]: [Real; 2]) -> (Wide, Wide) {
    let [plus, minus] = [x, -x].map(|x| (Wide::from(x) + 1.0).fine_ln());
    (((plus - minus).scaled(0.5) - loc).normalized().over(scale), plus + minus)
}

/// Up to this Y, a draw is kept in two floats, and beyond it by its distance from ±1.
const INSIDE: f64 = 2.05;

/// With its slope.
fn atanh(x: Real) -> [Real; 2] {
    [Tanh::inverse_at(x), ((1.0 - x) * (1.0 + x)).recip()]
}

fn ln_cosh(y: Real) -> Real {
    detached(|| y.abs() + ((-2.0 * y.abs()).exp().ln_1p() - LN_2)).with_partial(y, Real::tanh)
}

impl TanhNormalFormulas {
    fn log_prob(self, x: Real, parameters @ [loc, scale]: [Real; 2]) -> Real {
        let (z, ln_slope) = unsquashed(x, parameters);
        let value = detached(|| (z.scaled(-0.5) * z - ln_slope - scale.ln()).value() - LN_SQRT_TAU);
        let z = z.value();
        let inside = value.with_partials(&[x, loc, scale], |i, _| match i {
            0 => (2.0 * x - z / scale) / ((1.0 - x) * (1.0 + x)),
            1 => z / scale,
            _ => (z * z - 1.0) / scale,
        });
        x.abs().less(1.0).select(inside, f64::NEG_INFINITY)
    }

    fn at_draw(self, query: Query<2>, parameters: [Real; 2]) -> Real {
        let [back, slope] = atanh(query.x.anchor.high);
        let y = query.x.preimage(back, slope);
        let inside = || OfAtanh.at_preimage(y, parameters, query.tail, 2.0 * ln_cosh(y.value()));
        branch(query.x.gap.equal(0.0) & back.abs().less(2.0 * INSIDE), inside, || {
            query.by_logit(
                -1.0,
                |logit| OfAtanh.log_prob(0.5 * logit, parameters) + 2.0 * ln_cosh(0.5 * logit),
                |logit, tail| OfAtanh.tail(0.5 * logit, parameters, tail),
            )
        })
    }

    fn draw(self, stream: Stream, parameters: [Real; 2]) -> Drawn {
        let [_, log_prob, y, low, ..] = OfAtanh.draw(stream, parameters);

        let x = parameters[0].is_finite().select(squashed(y), y.detach().tanh());
        let (image, [back, slope]) = (y.tanh(), atanh(y.tanh()));
        let inside = Unrounded::plain(Unrounded::image(Wide::new(y, low), image, back, slope));
        Unrounded::select(y.abs().less(INSIDE), inside, Unrounded::from_atanh(y))
            .beside(x, log_prob + 2.0 * ln_cosh(y))
    }

    fn tail(self, x: Real, parameters: [Real; 2], tail: Tail) -> Real {
        let inside = unsquashed(x, parameters).0.value().normal_tail(tail);
        x.abs().less(1.0).select(inside, x.less(0.0).select(tail.certain(false), tail.certain(true)))
    }

    fn icdf(self, p: Real, parameters: [Real; 2]) -> Real {
        quantile(OfAtanh.icdf(p, parameters))
    }

    fn isf(self, p: Real, parameters: [Real; 2]) -> Real {
        quantile(OfAtanh.isf(p, parameters))
    }
}
