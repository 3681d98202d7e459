//! Keeps one component's draw: the one whose log weight is greatest once Gumbel noise is added.

use super::MixtureSameFamily;
use crate::formula::check;
use crate::{
    distribution::{Distribution, compound::is_float},
    formula::{Fold, Formula, OldCall, Operand, Real, reduce, working_dtype},
    random::Key,
};
use burn::{
    prelude::*,
    tensor::{DType, IntDType, kind::Basic},
};

const METHOD: &str = "MixtureSameFamily::sample";

impl<P> MixtureSameFamily<P> {
    /// The keys of the choice and of the components, and the shape of the components' draws.
    #[track_caller]
    pub(super) fn to_draw<const D: usize, const E: usize>(
        &self,
        key: Key,
        mut shape: [usize; E],
    ) -> (Key, Key, [usize; E])
    where
        P: Distribution<D>,
    {
        Operand::<D>::from(0).expand(self.dims()).expand_in(METHOD, "a draw", shape);
        self.check_axis::<D, E>(METHOD, "the shape is", shape);
        let ([choice_key, draw_key], axis) = (key.split(), self.axis::<D, E>());
        shape[axis] = self.weight_shape::<E>()[axis];
        (choice_key, draw_key, shape)
    }

    pub(super) fn chosen<const D: usize, const E: usize>(
        &self,
        key: Key,
        draws: Operand<E, P::Kind>,
    ) -> Operand<E, P::Kind>
    where
        P: Distribution<D>,
    {
        choose(key, self.lined_up::<E>(true).detach(), draws, self.axis::<D, E>())
    }
}

/// The components lie along `axis`, and an event on the axes after it. Invalid weights give NaN, in a float.
fn choose<const E: usize, K: Basic>(
    key: Key,
    ln_weights: Operand<E>,
    draws: Operand<E, K>,
    axis: usize,
) -> Operand<E, K> {
    let tensor = draws.clone().into_tensor(&draws.device().unwrap_or_default());
    let [mut shape, mut choices] = [draws.dims(); 2];
    shape[axis] = 1;
    choices[axis + 1..].fill(1);
    if shape.contains(&0) {
        return Operand::from(Tensor::<E, K>::empty(shape, (&tensor.device(), tensor.dtype()))).with_kind();
    }
    // Scores in half precision would often tie.
    let (device, dtype) = check::placement(&METHOD, &[ln_weights.named("weights")]);
    let each = ln_weights.cast(&device, working_dtype(dtype)).expand(choices);
    let mut call = OldCall::new(&METHOD, &[each.named("weights")]);
    key.pass_to(&mut call);
    let scores = call.map_one::<E>(Formula::new((), |(), inputs| {
        let score = inputs[0] - Key::stream(&inputs[1..]).uniform().exponential().ln();
        score.is_nan().select(0.0, score)
    }));
    // Burn's `argmax` gives the device's own integers, which may be too narrow.
    let along: [usize; E] = std::array::from_fn(|i| if i == axis { choices[axis] } else { 1 });
    let places =
        Tensor::<1, Int>::arange(0..choices[axis] as i64, (&device, DType::I32)).reshape(along).into();
    let peak = reduce(|[score]| score, [(&scores).into()], axis, Fold::Max);
    let at_peak = |[score, peak, place]: [Real; 3]| score.equal(peak).select(place, 0.0);
    let chosen = reduce(at_peak, [scores.into(), peak.into(), places], axis, Fold::Max);
    let choices = chosen.cast(IntDType::I32).expand(shape);
    if !is_float::<K>() {
        return Operand::from(tensor.gather(axis, choices)).with_kind();
    }
    let draw = draws.with_kind::<Float>().with_each_tensor(|each| each.gather(axis, choices.clone()));
    let greatest = Operand::from(reduce(|[ln]| ln, [ln_weights], axis, Fold::Max));
    let checked = OldCall::new(&METHOD, &[draw.named("components"), greatest.named("weights")])
        .map_one::<E>(Formula::new((), |(), inputs| inputs[0].nan_unless(inputs[1].is_finite())));
    draw.stored_as(checked).with_kind()
}
