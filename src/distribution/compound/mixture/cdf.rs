//! The distribution function of univariate components, its inverse, and the gradients that it gives a draw.

use super::{
    Mixed,
    components::AllCdf,
    each::{Each, term},
    implicit::drift,
    score::weighted_sum,
};
use crate::{
    distribution::{
        Cdf, Distribution,
        compound::search::{complement, least, reaches, shares},
    },
    formula::{Domain, Method, Operand, Real, Value, check_rank, map},
    special::Tail,
};
use burn::prelude::*;

/// The weighted mean of the components' probabilities. The rounded weights need not add up to 1.
fn mixed(each: &Each<2>) -> Real {
    each.sum(|[weight, probability]| term(weight, probability)) / each.sum(|[weight, _]| weight)
}

impl<T> Mixed<T> {
    #[track_caller]
    fn side_of<const D: usize, const E: usize>(
        &self,
        position: usize,
        x: &Operand<E>,
        tail: Tail,
        strictly: bool,
    ) -> Operand<E>
    where
        T: AllCdf<D>,
    {
        self.fitted(self.components.side(position, x.clone(), tail, strictly).into())
    }

    /// The least float whose `cdf` reaches `p`, with no gradient. It lies among the components' quantiles.
    fn search<const D: usize, const E: usize>(&self, p: &Operand<E>) -> Tensor<E>
    where
        T: AllCdf<D, Kind = Float>,
    {
        let (weights, rest) = (self.lined_up::<E>(false), complement(p));
        let weights = || weights.iter().cloned().enumerate();
        let quantiles =
            weights().map(|(i, weight)| [weight, self.fitted(self.components.icdf(i, p.clone()).into())]);
        let ends = self.across("icdf", quantiles.collect()).run([], (), |each, [], ()| {
            [-1.0, 1.0].map(|side| {
                side * each.max(|[weight, x]| {
                    weight.equal(0.0).select(f64::NEG_INFINITY, (side * x).nan_unless(!weight.is_nan()))
                })
            })
        });
        least(ends, &|x| {
            let sides = weights().map(|(i, weight)| {
                [weight, self.side_of(i, &x, Tail::LOWER, false), self.side_of(i, &x, Tail::UPPER, false)]
            });
            let call = self.across("icdf", sides.collect());
            call.run([p.clone(), rest.clone()], self.has_atoms(), |each, [p, rest], has_atoms| {
                if *has_atoms {
                    let each = each.map(|[weight, cdf, sf]| shares(weight, cdf, sf));
                    return reaches(std::array::from_fn(|i| each.sum(|shares| shares[i])), p, rest);
                }
                each.sum(|[weight, cdf, sf]| {
                    rest.greater(0.0).select(term(weight, p.greater(0.5).select(rest - sf, cdf - p)), -1.0)
                })
            })
        })
    }

    /// `x`, moving so that its `cdf` stays at `p`. Each gradient is taken on the smaller side.
    fn moving<const D: usize, const E: usize>(&self, x: Tensor<E>, p: Operand<E>) -> Tensor<E>
    where
        T: AllCdf<D, Kind = Float>,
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

impl<T: AllCdf<D, Kind = Float>, const D: usize> Cdf<D> for Mixed<T> {
    tails_from_side!();

    #[track_caller]
    fn side<const E: usize>(
        &self,
        x: Operand<E>,
        tail @ Tail { upper, log }: Tail,
        strictly: bool,
    ) -> Tensor<E> {
        let method = [["cdf", "log_cdf"], ["sf", "log_sf"]][usize::from(upper)][usize::from(log)];
        self.check_axis(method, "`value` has shape", x.dims());
        let mut summed = Vec::new();
        for (i, weight) in self.lined_up(false).into_iter().enumerate() {
            // For a logarithm it is the other side, which holds its digits near 0.
            summed.push([weight, self.side_of(i, &x, Tail { upper: upper != log, log: false }, strictly)]);
        }
        if !log {
            return self.across(method, summed).run([], (), |each, [], ()| mixed(&each));
        }
        let member =
            |(i, ([ln_weight, at_zero], [weight, other])): (usize, ([Operand<E>; 2], [Operand<E>; 2]))| {
                let ln = self.side_of(i, &x, tail, strictly);
                let plain = self
                    .has_slope_at_zero(i, &ln)
                    .then(|| self.side_of(i, &x, Tail { upper, log: false }, strictly));
                [ln_weight, ln, at_zero, plain.unwrap_or(0.into()), weight, other]
            };
        let members = self.in_both_forms().into_iter().zip(summed).enumerate().map(member);
        self.across(method, members.collect()).run([], (), |each, [], ()| {
            let other = mixed(&each.map(|[.., weight, other]| [weight, other]));
            other
                .less(0.5)
                .select((-other).ln_1p(), weighted_sum(&each.map(|[terms @ .., _, _]| terms), true))
        })
    }

    #[track_caller]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        let p = probability.into_operand();
        Domain::Probability.check(Method(self.name(), "icdf"), "probability", p.number());
        self.check_axis("icdf", "`probability` has shape", p.dims());
        let x = self.detach().search(&p.detach());
        if !self.has_atoms() {
            return self.moving(x, p);
        }
        // The CDF of a shifted atom steps up a few roundings early, and that is where the search ends.
        self.atom_near(&x).or(match self.is_discrete() {
            // A step function has gradient 0.
            true => map(|[x, _, _]| x, [(&x).into(), p, self.cdf(&x).into()]),
            false => self.moving(x, p),
        })
    }
}
