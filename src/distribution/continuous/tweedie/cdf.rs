//! The distribution function of tensors. One side takes nearly all the loops that a formula may have, so a quantile
//! takes a call for each step of its search.

use super::{Tweedie, TweedieFormulas, place::Process, tail::Side};
use crate::{
    distribution::{Batch, Cdf, Member, compound::search::least, continuous::sides::Smaller},
    formula::{Call, Domain, Method, Operand, Placement, Real, Value, check_rank, when},
    random::Unrounded,
    special::{Tail, WithLog},
};
use burn::Tensor;

type Parameters<const E: usize> = Batch<TweedieFormulas, E, 3>;

fn call<const E: usize>(method: &'static str, batch: &Parameters<E>) -> Call<E> {
    Call::of(Method("Tweedie", method)).inputs(batch.operands.clone())
}

fn member(inputs: &[Real]) -> Member<TweedieFormulas, 3> {
    Member::first(TweedieFormulas::Mean, inputs)
}

/// A draw that no float holds is read from its logarithm.
fn tail(inputs: &[Real], &(tail, is_draw): &(Tail, bool)) -> Real {
    let (member, mut x) = (member(inputs), inputs[3]);
    let (mut y, mut moving, mut stretch) = (WithLog::exact(x.detach()), x, x.detach());
    if is_draw {
        let draw = Unrounded::of(x).above(0.0, 1.0);
        x = draw.value;
        let value = draw.is_extreme().select(draw.ln.exp(), x).detach();
        (y, moving, stretch) = (WithLog::with_ln(value, draw.ln.detach()), draw.ln, 1.0.into());
    }
    let (process, [mean, dispersion, power]) = (Process::new(member.parameters), member.parameters);
    let Side { upper, ln, slopes } = Side::new(process, y);
    let stretch = x.equal(0.0).select(1.0, stretch);
    let ln =
        ln.with_gradient([mean, dispersion, power, moving], |_, _| slopes.in_parameters(process, stretch));
    let inside = Smaller { upper, probability: ln.exp(), ln }.tail(tail);
    let value =
        x.less(0.0).select(tail.certain(false), x.equal(f64::INFINITY).select(tail.certain(true), inside));
    value.checked_result(member.is_valid() & !x.is_nan())
}

/// 1 if x is at least the quantile, and else −1. The smaller probability is compared, by its logarithm.
fn reaches(inputs: &[Real], given_upper: &bool) -> Real {
    let (x, given) = (inputs[4], inputs[3]);
    let Side { upper, ln, .. } = Side::new(Process::new(member(inputs).parameters), WithLog::exact(x));
    let side = |tail| Smaller { upper, probability: ln.exp(), ln }.tail(tail);
    let tail = Tail { upper: *given_upper, log: true };
    let other = side(Tail { upper: !tail.upper, ..tail });
    let lead = given.greater(0.5).select((-given).ln_1p() - other, side(tail) - given.ln());
    // The atom's own probability, as it is computed, has the atom as its quantile.
    let is_atom = x.equal(0.0) & side(Tail { log: false, ..tail }).equal(given);
    let is_last = given.equal(if tail.upper { 0.0 } else { 1.0 });
    (((tail.sign() * lead).greater_equal(0.0) | is_atom) & !is_last).select(1.0, -1.0)
}

/// The quantile that was found, moving so that its probability stays as it was given.
fn moving(inputs: &[Real], given_upper: &bool) -> Real {
    let (member, given, x) = (member(inputs), inputs[3], inputs[4].detach());
    let (process, [mean, dispersion, power]) = (Process::new(member.parameters), member.parameters);
    let inside = || {
        let Side { upper, ln, slopes } = Side::new(process, WithLog::exact(x));
        let [a, b, c, in_value] = slopes.in_parameters(process, 1.0.into());
        let in_given = upper.select(-1.0, 1.0) * if *given_upper { -1.0 } else { 1.0 } * (-ln).exp();
        let slopes = [-a, -b, -c, in_given].map(|slope| x.mul_or_zero(slope / in_value));
        let [a, b, c, d] = slopes.map(|slope| slope.is_nan().select(0.0, slope));
        [a, b, c, d, x.nan_unless(!ln.is_nan())]
    };
    let zero = Real::from(0.0);
    let [slopes @ .., x] = when(x.greater(0.0) & x.is_finite(), inside, [zero, zero, zero, zero, x]);
    x.with_gradient([mean, dispersion, power, given], |_, _| slopes)
        .checked_result(member.is_valid() & Domain::Probability.holds(given))
}

impl<const D: usize> Tweedie<D> {
    #[track_caller]
    fn at<const E: usize>(&self, method: &'static str, value: impl Value<D, E>, wanted: Tail) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.at_operands(method, value.into_operand(), |batch, value| {
            let (call, is_draw) = (call(method, &batch), value.is_unrounded());
            let call = if is_draw { call.draw("value", &value) } else { call.input("value", value) };
            call.map_slice((wanted, is_draw), tail)
        })
    }

    #[track_caller]
    fn quantile<const E: usize>(&self, probability: impl Value<D, E>, upper: bool) -> Tensor<E> {
        check_rank!(E >= D);
        let method = if upper { "isf" } else { "icdf" };
        self.0.at_operands(method, probability.into_operand(), |batch, given| {
            let Placement { device, dtype } = batch.placement(method, Some(given.named("probability")));
            let ends = [0.0, f64::INFINITY]
                .map(|end| Operand::<E>::from(end).cast(&device, dtype).into_tensor(&device));
            let fixed = batch.with_each(Operand::detach);
            let x = least(ends, &|x| {
                call(method, &fixed).inputs([given.detach(), x.detach()]).map_slice(upper, reaches)
            });
            call(method, &batch).inputs([given, Operand::from(x).detach()]).map_slice(upper, moving)
        })
    }
}

impl<const D: usize> Cdf<D> for Tweedie<D> {
    #[track_caller]
    fn cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        self.at("cdf", value, Tail::LOWER)
    }

    #[track_caller]
    fn log_cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        self.at("log_cdf", value, Tail::LN_LOWER)
    }

    #[track_caller]
    fn sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        self.at("sf", value, Tail::UPPER)
    }

    #[track_caller]
    fn log_sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        self.at("log_sf", value, Tail::LN_UPPER)
    }

    #[track_caller]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        self.quantile(probability, false)
    }

    #[track_caller]
    fn isf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        self.quantile(probability, true)
    }
}
