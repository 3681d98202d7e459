use super::normal::NormalFormulas as OfLn;
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, epsilon, jvp},
    random::{Drawn, Stream, Unrounded},
    special::{Tail, Wide},
};

family! {
    /// The distribution of exp(Y), where Y is [`Normal`](super::Normal)(μ, σ). Its density is
    /// exp(−z²/2)/(xσ √(2π)) for x > 0, where z = (ln x − μ)/σ.
    ///
    /// As with [`Gamma`](super::Gamma), a draw near underflow has gradient 0.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let size = LogNormal::new(1.0, 0.5);
    /// assert_eq!([size.loc(), size.scale()].map(Tensor::into_scalar::<f32>), [1.0, 0.5]);
    /// let median: f32 = size.icdf(0.5).into_scalar();
    /// assert!((median - std::f32::consts::E).abs() < 1e-6);
    /// ```
    pub struct LogNormal(LogNormalFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With the finite mean `loc` and the standard deviation `scale` > 0 of its logarithm.
    pub fn new(
        /// The mean of the logarithm, μ.
        loc: Location,
        /// The standard deviation of the logarithm, σ.
        scale: Positive,
    );
    support = Support::Positive;
}

impl LogNormalFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 2]) -> Real {
        // One chain through ln x, so that two terms in 1/x cannot overflow against each other.
        let ln = x.detach().ln();
        let [loc, scale] = parameters;
        let slope = |x: Real| -((ln - loc) / scale / scale + 1.0) / x;
        x.greater(0.0).select((OfLn.log_prob(ln, parameters) - ln).with_partial(x, slope), f64::NEG_INFINITY)
    }

    fn at_draw(self, query: Query<2>, parameters: [Real; 2]) -> Real {
        let anchor = query.x.anchor.high;
        let ln = query.x.preimage(anchor.ln(), anchor.recip());
        let inside = || OfLn.at_preimage(ln, parameters, query.tail, -ln.value());
        branch(query.x.gap.equal(0.0) & ln.high.abs().less(64.0), inside, || {
            query.by_log(
                parameters[0].exp(),
                |ln| OfLn.log_prob(ln, parameters) - ln,
                |ln, tail| OfLn.tail(ln, parameters, tail),
            )
        })
    }

    fn draw(self, stream: Stream, parameters: [Real; 2]) -> Drawn {
        let [_, log_prob, ln, low, ..] = OfLn.draw(stream, parameters);
        let x = parameters[0].is_finite().select(ln.exp().clamp_positive(), ln.detach().exp());
        let inside =
            Unrounded::plain(Unrounded::image(Wide::new(ln, low), ln.exp(), ln.exp().ln(), ln.exp().recip()));
        Unrounded::select(ln.greater(-8.0) & ln.less(60.0), inside, Unrounded::positive(ln.exp(), ln))
            .beside(x, log_prob - ln)
    }

    fn entropy(self, parameters @ [loc, _]: [Real; 2]) -> Real {
        OfLn.entropy(parameters) + loc
    }

    fn mean(self, [loc, scale]: [Real; 2]) -> Real {
        (loc + 0.5 * scale * scale).exp()
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.stddev(parameters).powi(2)
    }

    /// exp(μ + σ²) √(1 − exp(−σ²)), in an order that does not overflow before the result.
    fn stddev(self, [loc, scale]: [Real; 2]) -> Real {
        let square = scale * scale;
        let root = (0.5 * (loc + square)).exp();
        root * square.less(epsilon()).select(scale, (-(-square).exp_m1()).sqrt()) * root
    }

    fn mode(self, [loc, scale]: [Real; 2]) -> Real {
        (loc - scale * scale).exp()
    }

    fn tail(self, x: Real, parameters: [Real; 2], tail: Tail) -> Real {
        // Dividing by x comes last, since 1/x alone may overflow.
        let (inside, slope) = jvp(|[ln]| OfLn.tail(ln, parameters, tail), [x.detach().ln()], [1.0.into()]);
        x.greater(0.0).select(inside.with_partial(x, |x| slope / x), tail.certain(false))
    }

    fn icdf(self, p: Real, parameters: [Real; 2]) -> Real {
        OfLn.icdf(p, parameters).exp()
    }

    fn isf(self, p: Real, parameters: [Real; 2]) -> Real {
        OfLn.isf(p, parameters).exp()
    }
}
