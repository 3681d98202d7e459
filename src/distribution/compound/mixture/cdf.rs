//! The distribution function of univariate components, its inverse, and the gradients that it gives a draw.

use super::{MixtureSameFamily, implicit::drift, term};
use crate::{
    distribution::compound::atom::has_slope_at_zero,
    distribution::{
        Cdf, Distribution,
        compound::search::{complement, least, reaches, shares},
    },
    formula::{Domain, Fold, Operand, Real, Stages, Value, check_rank, map, reduce},
    special::Tail,
};
use burn::prelude::*;

impl<P> MixtureSameFamily<P> {
    /// One side of the distribution function, or its logarithm.
    #[track_caller]
    fn tail<const D: usize, const E: usize>(
        &self,
        method: &'static str,
        x: Operand<E>,
        Tail { upper, log }: Tail,
        strictly: bool,
    ) -> Tensor<E>
    where
        P: Cdf<D, Kind = Float>,
    {
        self.check_axis::<D, E>(method, "`value` has shape", x.dims());
        // The plain side that is summed: for a logarithm, the other one, which holds its digits near 0.
        let side = self.components.side(x.clone(), Tail { upper: upper != log, log: false }, strictly);
        let inputs = [("weights", self.lined_up(false)), ("components", side.into())];
        let (stages, [weights, side]) = Stages::new(method, inputs, &[E - 1]);
        // The rounded weights need not add up to 1.
        let [sum, total] =
            stages.reduce(Fold::Sum, [&weights, &side], |[weight, side]| [term(weight, side), weight]);
        let [share] = stages.map([&sum, &total], |[sum, total]| [sum / total]);
        if !log {
            return stages.finish(share);
        }
        let ln_side = self.components.side(x.clone(), Tail { upper, log }, strictly);
        let plain = has_slope_at_zero(&self.components, &ln_side)
            .then(|| self.components.side(x, Tail { upper, log: false }, strictly));
        let (_, ln) = self.weighted(method, ln_side, plain, E - 1, true);
        let [ln] = stages.map([&ln, &share], |[ln, other]| [other.less(0.5).select((-other).ln_1p(), ln)]);
        stages.finish(ln)
    }

    /// The least float whose `cdf` reaches `p`, with no gradient. It lies among the components' quantiles.
    fn search<const D: usize, const E: usize>(&self, p: &Operand<E>) -> Tensor<E>
    where
        P: Cdf<D, Kind = Float>,
    {
        const METHOD: &str = "MixtureSameFamily::icdf";
        let (given, quantiles) = (self.lined_up::<E>(false), self.components.icdf(p.clone()));
        let (stages, [weights, quantiles]) =
            Stages::new(METHOD, [("weights", given.clone()), ("components", quantiles.into())], &[E - 1]);
        let [below, high] = stages.reduce(Fold::Max, [&weights, &quantiles], |[weight, x]| {
            [-x, x].map(|end| weight.equal(0.0).select(f64::NEG_INFINITY, end.nan_unless(!weight.is_nan())))
        });
        let rest = complement(p);
        least([-stages.finish(below), stages.finish(high)], &|x| {
            let [cdf, sf] = [self.components.cdf(x.clone()), self.components.sf(x)].map(Operand::from);
            if self.components.has_atoms() {
                let [cdf, sf, p, rest] = [&cdf, &sf, p, &rest].map(|operand| stages.prepare(operand));
                let [a, b, c, d] = stages
                    .reduce(Fold::Sum, [&weights, &cdf, &sf], |[weight, cdf, sf]| shares(weight, cdf, sf));
                let [excess] = stages.map([&a, &b, &c, &d, &p, &rest], |[a, b, c, d, p, rest]| {
                    [reaches([a, b, c, d], p, rest)]
                });
                return stages.finish(excess);
            }
            let excess = |[weight, cdf, sf, p]: [Real; 4]| {
                p.less(1.0).select(term(weight, p.greater(0.5).select((1.0 - p) - sf, cdf - p)), -1.0)
            };
            reduce(excess, [given.clone(), cdf, sf, p.clone()], E - 1, Fold::Sum)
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
    #[track_caller]
    fn cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.side(value.into_operand(), Tail::LOWER, false)
    }

    #[track_caller]
    fn log_cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.side(value.into_operand(), Tail::LN_LOWER, false)
    }

    #[track_caller]
    fn sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.side(value.into_operand(), Tail::UPPER, false)
    }

    #[track_caller]
    fn log_sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.side(value.into_operand(), Tail::LN_UPPER, false)
    }

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let method = match (tail.upper, tail.log) {
            (false, false) => "MixtureSameFamily::cdf",
            (false, true) => "MixtureSameFamily::log_cdf",
            (true, false) => "MixtureSameFamily::sf",
            (true, true) => "MixtureSameFamily::log_sf",
        };
        self.tail(method, value, tail, strictly)
    }

    #[track_caller]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let p = probability.into_operand();
        Domain::Probability.check("MixtureSameFamily::icdf", "probability", p.number());
        self.check_axis::<D, E>("MixtureSameFamily::icdf", "`probability` has shape", p.dims());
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
