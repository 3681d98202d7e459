//! The distribution function of univariate components.

use super::{
    Mixed,
    components::AllCdf,
    each::{Each, term},
    score::weighted_sum,
};
use crate::{
    distribution::{Cdf, interval::Interval},
    formula::{Operand, Real, Value, check_rank},
    special::Tail,
};
use burn::prelude::*;

/// The weighted mean of the components' probabilities. The rounded weights need not add up to 1.
fn mixed(each: &Each<2>) -> Real {
    each.sum(|[weight, probability]| term(weight, probability)) / each.sum(|[weight, _]| weight)
}

impl<T> Mixed<T> {
    #[track_caller]
    pub(super) fn side_of<const D: usize, const E: usize>(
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
}

impl<T: AllCdf<D, Kind = Float>, const D: usize> Cdf<D> for Mixed<T> {
    tails_from_side!();
    quantiles_from_quantile!();

    #[track_caller]
    fn side<const E: usize>(
        &self,
        x: Operand<E>,
        tail @ Tail { upper, log }: Tail,
        strictly: bool,
    ) -> Tensor<E> {
        let method = [["cdf", "log_cdf"], ["sf", "log_sf"]][usize::from(upper)][usize::from(log)];
        self.check_axis(self.method(method), "`value` has shape", x.dims());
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
    fn log_mass<const E: usize>(&self, interval: Interval<E>) -> Tensor<E> {
        const METHOD: &str = "log_prob_between";
        self.check_axis(self.method(METHOD), "`low` has shape", interval.ends[0].dims());
        self.check_axis(self.method(METHOD), "`high` has shape", interval.ends[1].dims());
        let mut members = Vec::new();
        for (i, [ln_weight, weight]) in self.in_both_forms().into_iter().enumerate() {
            members.push([
                ln_weight,
                self.fitted(self.components.log_mass(i, interval.clone()).into()),
                weight,
                0.into(),
            ]);
        }
        self.across(METHOD, members).run([], (), |each, [], ()| {
            // The rounded weights need not add up to 1.
            let total = weighted_sum(&each, true);
            total.with_value(total.min(0.0))
        })
    }
}
