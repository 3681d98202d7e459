//! Quantiles, by bisection among those of the components.

use super::{Mixed, components::AllCdf, each::term, implicit::drift};
use crate::{
    distribution::{
        Cdf, Distribution,
        compound::search::{complement, least, reaches, shares},
    },
    formula::{self, Domain, Operand, Real},
    special::Tail,
};
use burn::prelude::*;

impl<T> Mixed<T> {
    /// `isf` if it is the `upper` one, and else `icdf`.
    #[track_caller]
    pub(super) fn quantile<const D: usize, const E: usize>(&self, p: Operand<E>, upper: bool) -> Tensor<E>
    where
        T: AllCdf<D, Kind = Float>,
    {
        let method = if upper { "isf" } else { "icdf" };
        Domain::Probability.check(self.method(method), "probability", p.number());
        self.check_axis(self.method(method), "`probability` has shape", p.dims());
        let x = self.detach().search(method, &p.detach(), upper);
        if !self.has_atoms() {
            return self.moving(x, p, upper);
        }
        // The CDF of a shifted atom steps up a few roundings early, and that is where the search ends.
        self.atom_near(&x).or(match self.is_discrete() {
            // A step function has gradient 0.
            true => formula::map(|[x, _, _]| x, [(&x).into(), p, self.cdf(&x).into()]),
            false => self.moving(x, p, upper),
        })
    }

    /// The least float whose side reaches `p`, with no gradient.
    fn search<const D: usize, const E: usize>(
        &self,
        method: &'static str,
        p: &Operand<E>,
        upper: bool,
    ) -> Tensor<E>
    where
        T: AllCdf<D, Kind = Float>,
    {
        let weights = self.lined_up::<E>(false);
        let weights = || weights.iter().cloned().enumerate();
        let quantiles = weights().map(|(i, weight)| {
            let x =
                if upper { self.components.isf(i, p.clone()) } else { self.components.icdf(i, p.clone()) };
            [weight, self.fitted(x.into())]
        });
        let ends = self.across(method, quantiles.collect()).run([], (), |each, [], ()| {
            [-1.0, 1.0].map(|side| {
                side * each.max(|[weight, x]| {
                    weight.equal(0.0).select(f64::NEG_INFINITY, (side * x).nan_unless(!weight.is_nan()))
                })
            })
        });
        let targets = if upper { [complement(p), p.clone()] } else { [p.clone(), complement(p)] };
        least(ends, &|x| {
            let sides = weights().map(|(i, weight)| {
                [weight, self.side_of(i, &x, Tail::LOWER, false), self.side_of(i, &x, Tail::UPPER, false)]
            });
            let call = self.across(method, sides.collect());
            call.run(targets.clone(), self.has_atoms(), |each, [below, above], has_atoms| {
                if *has_atoms {
                    let each = each.map(|[weight, cdf, sf]| shares(weight, cdf, sf));
                    return reaches(std::array::from_fn(|i| each.sum(|shares| shares[i])), below, above);
                }
                each.sum(|[weight, cdf, sf]| {
                    above
                        .greater(0.0)
                        .select(term(weight, below.greater(0.5).select(above - sf, cdf - below)), -1.0)
                })
            })
        })
    }

    /// `x`, moving so that its side stays at `p`. Each gradient is taken on the smaller side.
    fn moving<const D: usize, const E: usize>(&self, x: Tensor<E>, p: Operand<E>, upper: bool) -> Tensor<E>
    where
        T: AllCdf<D, Kind = Float>,
    {
        if !x.device().is_autodiff() {
            return x;
        }
        let ln_density = Distribution::<D>::log_prob(&Distribution::<D>::detach(self), &x);
        let [ln_cdf, ln_sf] = [Cdf::<D>::log_cdf(self, &x), Cdf::<D>::log_sf(self, &x)];
        let formula = |[x, p, ln_cdf, ln_sf, ln_density]: [Real; 5], upper: &bool| {
            let (shift, resolved) = drift([ln_cdf, ln_sf, ln_density], 0.0.into());
            let sign = if *upper { -1.0 } else { 1.0 };
            (x + shift).with_partial(p, |_| resolved.select(sign * (-ln_density).exp(), 0.0))
        };
        formula::map_with(formula, [x.into(), p, ln_cdf.into(), ln_sf.into(), ln_density.into()], upper)
    }
}
