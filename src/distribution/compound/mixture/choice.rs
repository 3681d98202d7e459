//! Keeps one component's draw: the one whose log weight is greatest once Gumbel noise is added.

use super::{
    Mixed,
    components::{Components, MOST},
    each::Each,
};
use crate::{
    distribution::compound::{Mask, is_float},
    formula::{self, Operand, PartsOf, Real, row, working_dtype},
    random::{Key, Stream},
    transform::{beside, rounding::clamp_between},
};
use burn::{
    prelude::*,
    tensor::{IntDType, kind::Basic},
};

/// The position of the chosen component.
fn choice(each: &Each<1>) -> Real {
    let noisy = |ln_weight: Real, stream: Stream| {
        let score = ln_weight - stream.uniform().exponential().ln();
        score.is_nan().select(0.0, score)
    };
    let members = if each.in_row {
        vec![[row::stored(noisy(each.members[0][0], Stream::current())), row::position()]]
    } else {
        let streams = each.members.iter().zip(Stream::current().split::<MOST>()).zip(0u32..);
        streams.map(|(([ln_weight], stream), i)| [noisy(*ln_weight, stream), f64::from(i).into()]).collect()
    };
    let scores = Each { members, in_row: each.in_row };
    let best = scores.max(|[score, _]| score);
    scores.max(|[score, position]| score.equal(best).select(position, 0.0))
}

impl<T> Mixed<T> {
    /// [`fitted`](Self::fitted), where a draw that was inside its component's support stays there.
    fn fitted_draw<const D: usize, const E: usize>(
        &self,
        position: usize,
        draw: Operand<E, T::Kind>,
    ) -> Operand<E, T::Kind>
    where
        T: Components<D>,
    {
        let fitted = self.fitted(draw.clone());
        if !is_float::<T::Kind>()
            || self.dtype == working_dtype(self.dtype)
            || self.components.has_atoms(position)
        {
            return fitted;
        }
        let (fitted, support) =
            (fitted.with_kind::<Float>(), self.components.support(position).unsqueeze::<E>());
        let stored = fitted.tensor();
        if draw.with_kind::<Float>().tensor().dtype() == self.dtype {
            return fitted.with_kind();
        }
        let inside = match support.ends() {
            Some(ends) => {
                let [low, high] = ends.map(|end| beside(&end.detach(), &stored));
                let clamped =
                    |[x, low, high]: [Real; 3]| clamp_between(x, [low, high], true.into()).clamp_finite();
                formula::map(clamped, [stored.into(), low, high])
            }
            None => stored,
        };
        fitted.stored_as(inside).with_kind()
    }

    /// Draws, which keep where they were before rounding if that is asked. Invalid weights give NaN, in a float.
    #[track_caller]
    pub(super) fn drawn<const D: usize, const E: usize>(
        &self,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> Operand<E, T::Kind>
    where
        T: Components<D>,
    {
        let (all, [choice_key, draw_key]) = (self.of_components("sample", shape), key.split());
        let mut draws = Vec::new();
        for i in 0..T::COUNT {
            let key = if self.has_axis { draw_key.clone() } else { draw_key.fold_in(i as u64) };
            // A point is known by its float, though it be a plain number beside half precision.
            draws.push(self.fitted_draw(
                i,
                match is_unrounded && (self.has_axis || !self.has_masses_alone(i)) {
                    true => self.components.sample_unrounded(i, key, all),
                    false => Operand::from(self.components.sample_with(i, key, all)).with_kind(),
                },
            ));
        }
        let device = self.components.device(0);
        if shape.contains(&0) {
            let dtype = draws.remove(0).into_tensor(&device).dtype();
            return Operand::from(Tensor::<E, T::Kind>::empty(shape, (&device, dtype))).with_kind();
        }

        let (ln_weights, mut events) = (self.fixed_ln_weights::<E>(), all);
        events[E - self.event_rank..].fill(1);
        // Scores in half precision would often tie.
        let wide = ln_weights.iter().map(|own| [own.cast(&device, working_dtype(self.dtype)).expand(events)]);
        let chosen =
            self.across("sample", wide.collect()).key(choice_key).run([], (), |each, [], ()| choice(&each));
        let draw = match self.axis::<E>() {
            Some(axis) => gathered(draws.remove(0), axis, chosen.cast(IntDType::I32).expand(shape)),
            None => picked(draws, &chosen, shape),
        };
        if !is_float::<T::Kind>() {
            return draw;
        }
        let draw = draw.with_kind::<Float>();
        let call = self.across("sample", ln_weights.into_iter().map(|own| [own]).collect());
        let checked = call.run([draw.rounded()], (), |each, [draw], ()| {
            draw.nan_unless(each.max(|[ln_weight]| ln_weight).is_finite())
        });
        draw.stored_as(checked).with_kind()
    }
}

fn gathered<const E: usize, K: Basic>(
    draws: Operand<E, K>,
    axis: usize,
    choices: Tensor<E, Int>,
) -> Operand<E, K> {
    if !is_float::<K>() {
        return Operand::from(draws.into_tensor(&choices.device()).gather(axis, choices)).with_kind();
    }
    draws.with_kind::<Float>().with_each_tensor(|each| each.gather(axis, choices.clone())).with_kind()
}

/// For each event, the one of `draws` whose position was `chosen`.
fn picked<const E: usize, K: Basic>(
    draws: Vec<Operand<E, K>>,
    chosen: &Tensor<E>,
    shape: [usize; E],
) -> Operand<E, K> {
    let flags = Vec::from_iter((1..draws.len() as u32).map(|i| chosen.clone().equal_elem(i)));
    if !is_float::<K>() {
        let mut draws = draws.into_iter().map(|draw| draw.into_tensor(&chosen.device()));
        let first = draws.next().expect("a tuple has members");
        let kept =
            draws.zip(flags).fold(first, |kept, (draw, flags)| kept.mask_where(flags.expand(shape), draw));
        return Operand::from(kept).with_kind();
    }
    let draws = Vec::from_iter(draws.into_iter().map(Operand::with_kind::<Float>));
    let pick = |mut all: Vec<Tensor<E>>| {
        let first = Operand::from(all.remove(0)).expand(shape);
        let each = all.into_iter().zip(&flags);
        each.fold(first, |kept, (own, flags)| {
            Mask(flags.into()).filled("Mixture::sample", own.into(), kept).into()
        })
        .tensor()
    };
    let draw = Operand::rearranged(&draws, pick);
    let Some(factors) = draws.iter().map(|own| own.parts(PartsOf::Factor)).collect::<Option<Vec<_>>>() else {
        return draw.with_kind();
    };
    // The choices have the working type, as parts do.
    let part =
        |i: usize| factors.iter().map(|own| own[i].cast(&chosen.device(), chosen.dtype()).tensor()).collect();
    draw.with_parts(PartsOf::Factor, std::array::from_fn(|i| pick(part(i)).into())).with_kind()
}
