//! The distribution function of univariate components, its inverse, and the gradients that it gives a draw.

use super::{MixtureSameFamily, implicit::drift, term, weighted_sum};
use crate::{
    distribution::{
        Cdf, Distribution,
        compound::{
            search::{complement, least, reaches, shares},
            zero_mass::has_slope_at_zero,
        },
    },
    formula::{Call, Domain, Operand, Real, Value, check_rank, map, row},
    special::Tail,
};
use burn::prelude::*;

/// The weighted mean of the components' probabilities. The rounded weights need not add up to 1.
fn mixed([weight, probability]: [Real; 2]) -> Real {
    row::sum(term(weight, probability)) / row::sum(weight)
}

impl<P> MixtureSameFamily<P> {
    /// The least float whose `cdf` reaches `p`, with no gradient. It lies among the components' quantiles.
    fn search<const D: usize, const E: usize>(&self, p: &Operand<E>) -> Tensor<E>
    where
        P: Cdf<D, Kind = Float>,
    {
        let (weights, rest) = (self.lined_up::<E>(false), complement(p));
        let call = || Call::new("MixtureSameFamily::icdf").input("weights", &weights).along([-1]);
        let ends = call().input("components", self.components.icdf(p.clone())).reduce(|[weight, x]| {
            let outermost = |x: Real| {
                row::max(weight.equal(0.0).select(f64::NEG_INFINITY, x.nan_unless(!weight.is_nan())))
            };
            [-outermost(-x), outermost(x)]
        });
        least(ends, &|x| {
            let call = call()
                .inputs([self.components.cdf(x.clone()), self.components.sf(x)])
                .input("probability", p);
            if self.components.has_atoms() {
                let excess = |[weight, cdf, sf, p, rest]: [Real; 5]| {
                    reaches(shares(weight, cdf, sf).map(row::sum), p, rest)
                };
                return call.input("", &rest).reduce(excess);
            }
            call.reduce(|[weight, cdf, sf, p]| {
                let excess = p.greater(0.5).select((1.0 - p) - sf, cdf - p);
                row::sum(p.less(1.0).select(term(weight, excess), -1.0))
            })
        })
    }

    /// `x`, moving so that its `cdf` stays at `p`. Each gradient is taken on the smaller side.
    fn moving<const D: usize, const E: usize>(&self, x: Tensor<E>, p: Operand<E>) -> Tensor<E>
    where
        P: Cdf<D, Kind = Float>,
    {
        if !x.device().is_autodiff() {
            return x;
        }
        let ln_density = Distribution::<D>::log_prob(&Distribution::<D>::detach(self), &x);
        let [ln_cdf, ln_sf] = [Cdf::<D>::log_cdf(self, &x), Cdf::<D>::log_sf(self, &x)];
        let formula = |[x, p, ln_cdf, ln_sf, ln_density]: [Real; 5]| {
            let (shift, resolved) = drift([ln_cdf, ln_sf, ln_density], 0.0.into());
            (x + shift).with_partial(p, |_| resolved.select((-ln_density).exp(), 0.0))
        };
        map(formula, [x.into(), p, ln_cdf.into(), ln_sf.into(), ln_density.into()])
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Cdf<D> for MixtureSameFamily<P> {
    tails_from_side!();

    #[track_caller]
    fn side<const E: usize>(&self, x: Operand<E>, Tail { upper, log }: Tail, strictly: bool) -> Tensor<E> {
        let method = match (upper, log) {
            (false, false) => "MixtureSameFamily::cdf",
            (false, true) => "MixtureSameFamily::log_cdf",
            (true, false) => "MixtureSameFamily::sf",
            (true, true) => "MixtureSameFamily::log_sf",
        };
        self.check_axis(method, "`value` has shape", x.dims());
        // The plain side that is summed: for a logarithm, the other one, which holds its digits near 0.
        let side = self.components.side(x.clone(), Tail { upper: upper != log, log: false }, strictly);
        let with_side =
            |call: Call<E>| call.input("weights", self.lined_up(false)).input("components", side).along([-1]);
        if !log {
            return with_side(Call::new(method)).reduce(mixed);
        }
        let ln_side = self.components.side(x.clone(), Tail { upper, log }, strictly);
        let plain = has_slope_at_zero(&self.components, &ln_side)
            .then(|| self.components.side(x, Tail { upper, log: false }, strictly));
        with_side(self.weighted(method, ln_side, plain)).reduce(|[terms @ .., weight, side]: [Real; 6]| {
            let other = mixed([weight, side]);
            other.less(0.5).select((-other).ln_1p(), weighted_sum(terms, true))
        })
    }

    #[track_caller]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let p = probability.into_operand();
        Domain::Probability.check("MixtureSameFamily::icdf", "probability", p.number());
        self.check_axis("MixtureSameFamily::icdf", "`probability` has shape", p.dims());
        let x = self.detach().search(&p.detach());
        if !self.components.has_atoms() {
            return self.moving(x, p);
        }
        // The CDF of a shifted atom steps up a few roundings early, and that is where the search ends.
        self.atom_near(&x).or(match self.components.support().is_discrete() {
            // A step function has gradient 0.
            true => map(|[x, _, _]| x, [(&x).into(), p, self.cdf(&x).into()]),
            false => self.moving(x, p),
        })
    }
}
