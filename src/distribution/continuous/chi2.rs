use super::gamma::GammaFormulas as OfGamma;
use crate::{
    distribution::{Query, family::family},
    formula::Real,
    random::{Drawn, Stream},
    special::Tail,
};

family! {
    /// The chi-squared distribution with ν degrees of freedom, which is
    /// [`Gamma`](super::Gamma)(ν/2, 1/2), with the same draws and limits. Its density is
    /// x^(ν/2 − 1) exp(−x/2)/(2^(ν/2) Γ(ν/2)) for x ≥ 0.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let chi2 = Chi2::new(1.0);
    /// assert_eq!(chi2.mean().into_data(), chi2.df().into_data());
    /// let critical: f32 = chi2.icdf(0.95).into_scalar();
    /// assert!((critical - 3.841_459).abs() < 1e-4);
    /// ```
    #[doc(alias = "ChiSquared", alias = "ChiSquare")]
    pub struct Chi2(Chi2Formulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `df` > 0, which need not be whole.
    pub fn new(
        /// The degrees of freedom, ν.
        df: Positive,
    );
    support = Support::Positive;
}

fn as_gamma([df]: [Real; 1]) -> [Real; 2] {
    [0.5 * df, 0.5.into()]
}

impl Chi2Formulas {
    fn log_prob(self, x: Real, df: [Real; 1]) -> Real {
        OfGamma.log_prob(x, as_gamma(df))
    }

    fn at_draw(self, query: Query<1>, df: [Real; 1]) -> Real {
        let (Query { x, tail, at_float, .. }, parameters) = (query, as_gamma(df));
        OfGamma.at_draw(Query { x, parameters, tail, at_float: &|x, _| at_float(x, df) }, parameters)
    }

    fn draw(self, stream: Stream, df: [Real; 1]) -> Drawn {
        OfGamma.draw(stream, as_gamma(df))
    }

    fn entropy(self, df: [Real; 1]) -> Real {
        OfGamma.entropy(as_gamma(df))
    }

    fn mean(self, [df]: [Real; 1]) -> Real {
        df
    }

    fn variance(self, [df]: [Real; 1]) -> Real {
        2.0 * df
    }

    fn stddev(self, [df]: [Real; 1]) -> Real {
        std::f64::consts::SQRT_2 * df.sqrt()
    }

    fn mode(self, [df]: [Real; 1]) -> Real {
        df.less(2.0).select(0.0, df - 2.0)
    }

    fn tail(self, x: Real, df: [Real; 1], tail: Tail) -> Real {
        OfGamma.tail(x, as_gamma(df), tail)
    }

    fn icdf(self, p: Real, df: [Real; 1]) -> Real {
        OfGamma.icdf(p, as_gamma(df))
    }

    fn isf(self, p: Real, df: [Real; 1]) -> Real {
        OfGamma.isf(p, as_gamma(df))
    }
}
