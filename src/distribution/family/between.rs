//! A family's mass between two values.

use super::{Batch, Member, formulas::*};
use crate::{
    distribution::{
        Cdf, Support,
        compound::atom::just_below,
        interval::{self, Interval, Refinement, Span},
    },
    formula::{Method, Operand, Placement},
    random::Unrounded,
    special::{Tail, Wide},
};
use burn::prelude::*;

const METHOD: &str = "log_prob_between";
const TAILS: [Tail; 2] = [Tail::LN_LOWER, Tail::LN_UPPER];

impl<F: HasCdf<N> + HasLogProb<N>, const D: usize, const N: usize> Batch<F, D, N> {
    /// `p` is the distribution that holds this batch.
    #[track_caller]
    pub fn log_mass<const E: usize>(&self, p: &impl Cdf<D>, interval: Interval<E>) -> Tensor<E> {
        if F::VALUES.has_classes() {
            return interval::log_mass(p, interval);
        }
        let refinement = match p.support() {
            Support::Integers(..) => Refinement::Sum,
            support if support.is_discrete() => Refinement::None,
            _ => Refinement::Quadrature,
        };
        let (own, [low, high]) = (self.unsqueeze::<E>(), &interval.ends);
        let inputs = Vec::from_iter(own.named().into_iter().chain([low.named("low"), high.named("high")]));
        // The tails cancel, so they stay in the working type.
        let (_, placement) = Placement::of_call(&Method(F::NAME, METHOD), &inputs);
        let enter = |x: &Operand<E>| placement.enter_draw(x);
        let own = own.with_each(|x| if x.number().is_some() { x.clone() } else { enter(x) });
        let ends = [0, 1].map(|i| match interval.strictly[i] && p.has_atoms() {
            true => just_below(enter(&interval.ends[i])),
            false => enter(&interval.ends[i]),
        });
        let width = interval.known_width().map(|width| enter(&width));

        // The tails of a bounded density are short formulas. Four of any other might pass the limits of one.
        let is_fused = F::BOUNDED && !p.has_atoms() && !ends.iter().any(Operand::is_unrounded);
        let mut call = own.call(METHOD).input("low", ends[0].rounded()).input("high", ends[1].rounded());
        if !is_fused {
            call = call
                .inputs(ends.iter().flat_map(|end| TAILS.map(|tail| own.side(METHOD, end.clone(), tail))));
        }
        let options = (self.family, refinement, is_fused, width.is_some());
        placement.finish(call.inputs(width).map_slice(
            options,
            |x, &(family, refinement, is_fused, has_width)| {
                let (member, ends) = (Member::first(family, x), [x[N], x[N + 1]]);
                let tail = |i: usize| {
                    if is_fused { member.side((ends[i / 2], None), TAILS[i % 2]) } else { x[N + 2 + i] }
                };
                let width = if has_width { x[x.len() - 1] } else { ends[1] - ends[0] };
                let extent = (ends[1] - ends[0]).is_finite().select(width, ends[1] - ends[0]);
                if let Some(ln) =
                    is_fused.then(|| family.log_mass_formula(ends, extent, member.parameters)).flatten()
                {
                    let is_valid = member.is_valid() & !(ends[0].is_nan() | ends[1].is_nan());
                    return extent.greater(0.0).select(ln, f64::NEG_INFINITY).checked_result(is_valid);
                }
                // A density with a corner most often has it at its location.
                let location = family.locations().first().map(|i| member.parameters[*i]);
                let span = Span {
                    ends,
                    width,
                    tails: std::array::from_fn(tail),
                    kink: family.kink_formula(member.parameters).or(location),
                };
                span.log_mass(refinement, &|x: Wide, _| {
                    // Far from 0, a node's float is a poor measure of its distance from a location.
                    let is_located = location.is_some() && refinement == Refinement::Quadrature;
                    member.unchecked_log_prob((x.high, is_located.then(|| Unrounded::plain(x))))
                })
            },
        ))
    }
}
