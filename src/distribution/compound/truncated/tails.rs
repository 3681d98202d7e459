//! The distribution function, from the odds of the two windows into which a value cuts this one.

use super::{Truncated, has_mass};
use crate::{
    distribution::{
        Cdf, Distribution,
        interval::{self, Interval},
        inversion::{self, Target},
    },
    formula::{Domain, Method, Operand, Real, Value, check_rank, precision},
    special::Tail,
};
use burn::prelude::*;

impl<P: Cdf<D, Kind = Float>, const D: usize> Truncated<P, D> {
    /// For a value of its own type.
    fn log_odds<const E: usize>(&self, x: Operand<E>, strictly: bool) -> Operand<E> {
        let ([low, high], x) = (self.0.bounds::<E>().map(|end| self.0.float(&end)), self.0.float(&x));
        let below = self.0.base.log_mass(Interval::new([low, x.clone()], [true, strictly]));
        let above = self.0.base.log_mass(Interval::new([x, high], [strictly, false]));
        // Beyond a bound, the window on the other side is empty.
        self.0
            .apply("cdf", [below.into(), above.into()], (), |_, [below, above], ()| {
                (below - above).nan_unless(has_mass(below) | has_mass(above))
            })
            .into()
    }

    /// For [`inversion`].
    pub(super) fn tails<const E: usize>(&self, x: Operand<E>, strictly: bool) -> [Tensor<E>; 2] {
        let both = |_, [odds]: [Real; 1], ()| [odds.log_expit(), (-odds).log_expit()];
        self.0.apply("icdf", [self.log_odds(x, strictly)], (), both)
    }

    /// The base's quantile on the side where its tail is the smaller, or the nearer bound if that tail underflows.
    pub(super) fn start<const E: usize>(&self, Target { ln, sign }: &Target<E>) -> Tensor<E> {
        let (plain, base) = (self.0.detach(), self.0.base.detach());
        let [low, high] = plain.bounds::<E>().map(|end| plain.float(&end));
        let outside = [base.side(low, Tail::LN_LOWER, true), base.side(high, Tail::LN_UPPER, false)];
        let [below, above] = outside.map(Operand::from);
        let inputs = [ln.clone(), sign.clone(), below, above, Self(plain.clone()).log_total()];
        let [lower, upper] = plain.apply("icdf", inputs, (), |_, [ln, sign, below, above, total], ()| {
            [(below, 1.0), (above, -1.0)].map(|(outside, side)| {
                let share = sign.equal(side).select(ln, ln.log1mexp());
                outside.logaddexp(share + total).exp().min(1.0).nan_unless(has_mass(total))
            })
        });
        let inputs = [base.icdf(&lower), base.isf(&upper), lower, upper].map(Operand::from);
        plain.apply("icdf", inputs, (), |[low, high], [from_below, from_above, lower, upper], ()| {
            let (x, bound) =
                (lower.less(upper).select(from_below, from_above), lower.less(upper).select(high, low));
            (lower.min(upper).less(precision().min_positive()) & bound.is_finite()).select(bound, x)
        })
    }

    #[track_caller]
    fn quantile<const E: usize>(&self, probability: Operand<E>, upper: bool) -> Tensor<E> {
        let method = if upper { "isf" } else { "icdf" };
        Domain::Probability.check(Method("Truncated", method), "probability", probability.number());
        let stored = self.0.beside(method, std::slice::from_ref(&probability));
        let wide = Self(stored.wide());
        let model = wide.0.float(&probability).tensor();
        let probability = if probability.number().is_some() { probability } else { (&model).into() };
        let start = |target: &Target<E>| wide.0.finish(wide.start(target));
        stored.finish(inversion::quantile(&wide, Self::tails, (probability, upper), start, &model))
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Cdf<D> for Truncated<P, D> {
    tails_from_side!();
    quantiles_from_quantile!();

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let (wide, x, stored) = self.at("cdf", &value);
        stored.finish(wide.0.apply("cdf", [wide.log_odds(x, strictly)], tail, |_, [odds], tail| {
            if tail.log { (tail.sign() * odds).log_expit() } else { (tail.sign() * odds).expit() }
        }))
    }

    #[track_caller]
    fn log_mass<const E: usize>(&self, given: Interval<E>) -> Tensor<E> {
        let stored = self.0.beside("log_prob_between", &given.ends);
        let wide = Self(stored.wide());
        let ends = given.ends.each_ref().map(|end| wide.0.float(&stored.snapped(&wide.0, end)));
        // An end that is moved to a bound would also have to be included there, and one call cannot do that for some.
        if self.has_atoms() {
            let given = Interval { ends: ends.clone(), ..given };
            let masses =
                [wide.0.base.log_mass(given.clone()), interval::log_mass(&wide, given)].map(Operand::from);
            let ([first, last], [of_base, of_tails]) = (ends, masses);
            let inputs = [first, last, of_base, of_tails, wide.log_total()];
            return stored.finish(wide.0.apply(
                "log_prob_between",
                inputs,
                (),
                |[low, high], [first, last, of_base, of_tails, total], ()| {
                    (first.greater_equal(low) & last.less_equal(high) & of_base.less(total) & has_mass(total))
                        .select(of_base - total, of_tails)
                },
            ));
        }
        let width = given.known_width().unwrap_or(f64::NAN.into());
        let inputs = [ends[0].clone(), ends[1].clone(), width];
        let [first, last, width] =
            wide.0.apply("log_prob_between", inputs, (), |[low, high], [first, last, width], ()| {
                let is_whole = first.greater_equal(low) & last.less_equal(high) & !width.is_nan();
                let [first, last] =
                    [first.less(low).select(low, first), last.greater(high).select(high, last)];
                [first, last, is_whole.select(width, last - first)]
            });
        let inside = Interval { ends: [first.into(), last.into()], width: Some(width.into()), ..given };
        let inputs = [wide.0.base.log_mass(inside).into(), wide.log_total()];
        stored.finish(wide.0.apply("log_prob_between", inputs, (), |_, [ln, total], ()| {
            let share = ln - total;
            share.with_value(share.min(0.0)).nan_unless(has_mass(total) & !ln.is_nan())
        }))
    }
}
