//! Quantiles that no inverse gives, from the two tails and the density.
//!
//! Newton's method refines a start. Whatever it has not confirmed is then found by bisection. Each element stops by
//! itself, so its result does not depend on the others.

use super::{
    Cdf, Support,
    compound::search::{complement, least},
};
use crate::{
    formula::{self, Call, Condition, Domain, Operand, Real, epsilon, storage},
    special::Tail,
    transform::beside,
};
use burn::prelude::*;

/// From a bound, a window far out in a normal tail takes five.
const ROUNDS: usize = 8;

/// A probability, as the smaller of the two tails. It has no gradient.
pub struct Target<const E: usize> {
    pub ln: Operand<E>,
    /// 1 for the tail below the quantile, and −1 for that above.
    pub sign: Operand<E>,
}

impl<const E: usize> Target<E> {
    /// For `p` below the quantile, or above it. `rounded` is `p` as a tensor.
    pub fn new(p: &Operand<E>, rounded: &Tensor<E>, upper: bool) -> Self {
        let inputs = [Operand::from(rounded).detach(), beside(&complement(p), rounded)];
        let smaller = |[p, rest]: [Real; 2], upper: &bool| {
            let (is_small, sign) = (p.less_equal(0.5), if *upper { -1.0 } else { 1.0 });
            let is_valid = Domain::Probability.holds(p);
            [is_small.select(p, rest).ln().nan_unless(is_valid), is_small.select(sign, -sign)]
        };
        let [ln, sign] = formula::map_with(smaller, inputs, upper).map(Operand::from);
        Self { ln, sign }
    }
}

/// ln cdf and ln sf of a distribution at a value, on the terms of `Cdf::side`.
pub type Tails<P, const E: usize> = fn(&P, Operand<E>, bool) -> [Tensor<E>; 2];

/// The [`Tails`] of any distribution.
pub fn tails<P: Cdf<D>, const D: usize, const E: usize>(
    p: &P,
    x: Operand<E>,
    strictly: bool,
) -> [Tensor<E>; 2] {
    [Tail::LN_LOWER, Tail::LN_UPPER].map(|tail| p.side(x.clone(), tail, strictly))
}

/// Whether any flag is not 0. This waits for the device, which a browser cannot do: there, any may be.
pub fn any<const E: usize>(flags: &Tensor<E>) -> bool {
    cfg!(target_family = "wasm") || flags.to_data().iter::<f32>().any(|flag| flag != 0.0)
}

/// Values between which the whole support lies.
pub fn outer_ends<const E: usize>(support: &Support<E>) -> [Operand<E>; 2] {
    match support {
        Support::Integers(low, high) => [low.clone(), high.clone()],
        _ => support.ends().unwrap_or([f64::NEG_INFINITY.into(), f64::INFINITY.into()]),
    }
}

/// The quantile of a `probability` below it or above it, from a `start` of its type.
#[track_caller]
pub fn quantile<P: Cdf<D>, const D: usize, const E: usize>(
    p: &P,
    tails: Tails<P, E>,
    (probability, upper): (Operand<E>, bool),
    start: impl FnOnce(&Target<E>) -> Tensor<E>,
    model: &Tensor<E>,
) -> Tensor<E> {
    let rounded = probability.cast(&model.device(), model.dtype()).tensor();
    let target = Target::new(&probability, &rounded, upper);
    let x = solve(&p.detach(), tails, &target, start(&target));
    moving(p, tails, x, &target, if upper { -rounded } else { rounded }.into())
}

/// Whether a value with these tails is at the target or past it. A step of the function counts if it is within
/// its rounding.
fn reaches([lower, upper]: [Real; 2], target: Real, sign: Real, has_atoms: bool) -> Condition {
    let slack = if has_atoms { 4.0 * epsilon() * target.abs() } else { 0.0.into() };
    let slack = target.is_finite().select(slack, 0.0);
    let from_below = lower.greater_equal(target - slack) & lower.greater(f64::NEG_INFINITY);
    sign.greater(0.0) & from_below | sign.less(0.0) & upper.less_equal(target + slack)
}

/// The next point, and 1 unless that is the quantile.
fn newton([x, lower, upper, density, target, sign, low, high]: [Real; 8]) -> [Real; 2] {
    let (tail, end) = (sign.greater(0.0).select(lower, upper), sign.greater(0.0).select(low, high));
    let (residual, gap) = (target - tail, sign * (x - end));
    let step = residual * (tail - density).exp();
    // Towards an end, the step is exact for a tail that goes as a power of the distance from there.
    let stretch = step / gap;
    let to_end =
        stretch.less(-0.5).select(end + sign * gap * stretch.exp(), x + sign * gap * stretch.exp_m1());
    let next = end.is_finite().select(to_end, x + sign * step);
    let next = tail.equal(f64::NEG_INFINITY).select(x + sign * (target - density).exp(), next);
    // The error after a step is the square of that before it.
    let is_near = residual.abs().less_equal(0.125 * storage().epsilon().sqrt());
    // Far enough out, the step is only the rounding of two logarithms.
    let is_known = tail.greater(-0.0625 / storage().epsilon()) | tail.equal(f64::NEG_INFINITY);
    let stays = (next - x).abs().less_equal(storage().epsilon() * x.abs()) & next.is_finite() & is_known;
    [next.is_finite().select(next.max(low).min(high), x), (is_near | stays).select(0.0, 1.0)]
}

/// The least value that reaches the target, for a distribution with no gradients.
#[track_caller]
pub fn solve<P: Cdf<D>, const D: usize, const E: usize>(
    p: &P,
    tails: Tails<P, E>,
    Target { ln, sign }: &Target<E>,
    start: Tensor<E>,
) -> Tensor<E> {
    let (support, has_atoms) = (p.support().unsqueeze::<E>(), p.has_atoms());
    let ends = outer_ends(&support).map(|end| beside(&end.detach(), &start));
    let with_target = |call: Call<E>| call.inputs([ln, sign]).inputs(&ends);
    let first = |[start, target, sign, low, high]: [Real; 5], has_atoms: &bool| {
        let end = sign.greater(0.0).select(low, high);
        let is_end = target.equal(f64::NEG_INFINITY) & (!end.is_finite() | Condition::from(!has_atoms));
        let x = is_end.select(end, start.max(low).min(high)).nan_unless(!(start.is_nan() | target.is_nan()));
        [x, (is_end | x.is_nan()).select(0.0, 1.0)]
    };
    let call = with_target(Call::new("icdf").input("", Operand::from(start).detach()));
    let [mut x, mut open] = call.map_with(has_atoms, first);

    for _ in 0..if support.is_discrete() { 1 } else { ROUNDS } {
        let density = p.log_prob::<E>(Operand::<E>::from(&x).with_kind::<P::Kind>());
        let call = Call::new("icdf").input("", &x).inputs(tails(p, (&x).into(), false)).input("", density);
        let before = has_atoms.then(|| tails(p, (&x).into(), true));
        let call = with_target(call).input("", open).inputs(before.into_iter().flatten());
        [x, open] = call.map_slice(support.is_discrete(), |v, is_discrete| {
            let inputs @ [x, lower, upper, _, target, sign, ..]: [Real; 8] = std::array::from_fn(|i| v[i]);
            let [next, open] = if *is_discrete { [x, 1.0.into()] } else { newton(inputs) };
            let is_step = match v[9..] {
                [below, above] => {
                    reaches([lower, upper], target, sign, true) & !reaches([below, above], target, sign, true)
                }
                _ => false.into(),
            };
            let is_done = v[8].equal(0.0) | is_step | lower.is_nan();
            [is_done.select(x.nan_unless(!lower.is_nan()), next), is_done.select(0.0, open)]
        });
        if !any(&open) {
            return x;
        }
    }
    let bracket = ends.clone().map(|end| formula::map(|[end, _]| end, [end, (&x).into()]));
    let found = least(bracket, &|x| {
        let call = Call::new("icdf").inputs(tails(p, x, false)).inputs([ln, sign]);
        call.map_with(has_atoms, |[lower, upper, target, sign], has_atoms| {
            reaches([lower, upper], target, sign, *has_atoms).select(1.0, -1.0)
        })
    });
    formula::map(|[open, found, x]| open.equal(0.0).select(x, found), [open.into(), found.into(), x.into()])
}

/// `x`, moving so that its tail stays at the target. `below` moves as the probability below it does.
#[track_caller]
pub fn moving<P: Cdf<D>, const D: usize, const E: usize>(
    p: &P,
    tails: Tails<P, E>,
    x: Tensor<E>,
    target: &Target<E>,
    below: Operand<E>,
) -> Tensor<E> {
    let atom = p.has_atoms().then(|| p.nearest_atom(&x));
    let mut moving = x.clone();
    if x.device().is_autodiff() {
        let ends = outer_ends(&p.support().unsqueeze::<E>()).map(|end| beside(&end, &x));
        let density = p.detach().log_prob::<E>(Operand::<E>::from(&x).with_kind::<P::Kind>());
        let call = Call::new("icdf").input("", &x).inputs(tails(p, (&x).into(), false)).input("", density);
        let call = call.inputs([&target.sign, &below]).inputs(ends);
        moving = call.map_with(
            p.support().is_discrete(),
            |[x, lower, upper, density, sign, below, low, high], is_flat| {
                let tail = sign.greater(0.0).select(lower, upper);
                let slope =
                    |ln: Real| (ln.exp().is_finite() & Condition::from(!is_flat)).select(ln.exp(), 0.0);
                let inner = x.with_partial(tail, |_| -sign * slope(tail.detach() - density));
                let x = (x.equal(low) & x.is_finite())
                    .select(low, (x.equal(high) & x.is_finite()).select(high, inner));
                x.with_partial(below, |_| slope(-density))
            },
        );
    }
    atom.map_or_else(|| moving.clone(), |atom| atom.or(moving.clone()))
}

/// `isf` for any distribution, from its `icdf` as far as that resolves the tail.
#[track_caller]
pub fn upper_quantile<P: Cdf<D>, const D: usize, const E: usize>(
    p: &P,
    probability: Operand<E>,
) -> Tensor<E> {
    Domain::Probability.check("isf", "probability", probability.number());
    let rest = match probability.number() {
        Some(number) => Operand::from(1.0 - number.max(f32::EPSILON.into())),
        None => formula::map(
            |[p]| 1.0 - (p.greater(0.0) & p.less(storage().epsilon())).select(storage().epsilon(), p),
            [probability.detach()],
        )
        .into(),
    };
    let start = p.detach().icdf::<E>(rest);
    quantile(p, tails::<P, D, E>, (probability, true), |_| start.clone(), &start)
}
