//! Keeps one component's draw: the one whose log weight is greatest once Gumbel noise is added.

use super::MixtureSameFamily;
use crate::{
    distribution::{Distribution, compound::is_float},
    formula::{Call, Operand, Placement, row, working_dtype},
    random::{Key, Stream},
};
use burn::{
    prelude::*,
    tensor::{IntDType, kind::Basic},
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
        self.check_axis(METHOD, "the shape is", shape);
        let ([choice_key, draw_key], axis) = (key.split(), self.axis::<E>());
        shape[axis] = self.weight_shape::<E>()[axis];
        (choice_key, draw_key, shape)
    }

    /// One of the components' `draws` for each event. Invalid weights give NaN, in a float.
    pub(super) fn choose<const E: usize, K: Basic>(&self, key: Key, draws: Operand<E, K>) -> Operand<E, K> {
        let (ln_weights, axis) = (self.lined_up::<E>(true).detach(), self.axis::<E>());
        let tensor = draws.clone().into_tensor(&draws.device().unwrap_or_default());
        let [mut shape, mut choices] = [draws.dims(); 2];
        shape[axis] = 1;
        choices[axis + 1..].fill(1);
        if shape.contains(&0) {
            return Operand::from(Tensor::<E, K>::empty(shape, (&tensor.device(), tensor.dtype())))
                .with_kind();
        }
        // Scores in half precision would often tie.
        let Placement { device, dtype } = Placement::shared(&METHOD, &[ln_weights.named("weights")]);
        let each = ln_weights.cast(&device, working_dtype(dtype)).expand(choices);
        let chosen = Call::new(METHOD).input("weights", each).along([axis]).key(key).reduce(|[ln_weight]| {
            let score = ln_weight - Stream::current().uniform().exponential().ln();
            let score = row::stored(score.is_nan().select(0.0, score));
            row::max(score.equal(row::max(score)).select(row::position(), 0.0))
        });
        let choices = chosen.cast(IntDType::I32).expand(shape);
        if !is_float::<K>() {
            return Operand::from(tensor.gather(axis, choices)).with_kind();
        }
        let draw = draws.with_kind::<Float>().with_each_tensor(|each| each.gather(axis, choices.clone()));
        let call = Call::new(METHOD).input("components", &draw).input("weights", ln_weights).along([axis]);
        draw.stored_as(call.reduce(|[draw, ln_weight]| draw.nan_unless(row::max(ln_weight).is_finite())))
            .with_kind()
    }
}
