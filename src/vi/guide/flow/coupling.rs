//! A layer that keeps half of the coordinates, and shifts and stretches the rest by a function of them.

use super::Flowing;
use crate::{
    Key,
    formula::{self, Condition, Operand, Real},
    vi::algebra,
    vi::guide::parts::{filled, noise, places, product, set, zeroed},
};
use burn::{module::Param, prelude::*};

/// Each product is divided by a power of its length, so that the learning rate that suits `loc` suits the
/// weights too. The stretch is bounded, so no step can overflow it.
#[derive(Module, Debug)]
pub struct Coupling {
    hidden: Param<Tensor<2>>,
    bias: Param<Tensor<2>>,
    shift: Param<Tensor<2>>,
    stretch: Param<Tensor<2>>,
}

/// Whether a place's binary digit of this `value` is `digit`.
fn is_kept([place, value, digit]: [Real; 3]) -> Condition {
    let above = (place / value).floor();
    (above - 2.0 * (above / 2.0).floor()).equal(digit)
}

impl Coupling {
    /// It starts as the identity.
    pub fn new(key: Key, loc: &Tensor<1>, width: usize) -> Self {
        let ([size], [hidden_key, bias_key]) = (loc.dims(), key.split());
        let random = |key, shape| set(filled(loc, shape, 0.0), &algebra::read(noise(key, loc, shape)));
        let zeros = || filled(loc, [width, size], 0.0);
        let (hidden, bias) = (random(hidden_key, [size, width]), random(bias_key, [1, width]));
        Self { hidden, bias, shift: zeros(), stretch: zeros() }
    }

    pub fn straightened(self) -> Self {
        Self { shift: zeroed(self.shift), stretch: zeroed(self.stretch), ..self }
    }

    /// Each pair of layers splits the coordinates by the next binary digit of their places.
    pub fn apply(&self, layer: usize, loc: &Tensor<1>, (x, log_det): Flowing, inverse: bool) -> Flowing {
        let [size, width] = self.hidden.dims();
        let digits = size.next_power_of_two().ilog2().max(1) as usize;
        let split: [Operand<2>; 3] = [
            places(loc).unsqueeze::<2>().into(),
            (1usize << (layer / 2 % digits)).into(),
            (layer % 2).into(),
        ];
        let [place, value, digit] = split.clone();
        let kept = formula::map(
            |[x, size, place, value, digit]| is_kept([place, value, digit]).select(x / size.sqrt(), 0.0),
            [(&x).into(), size.into(), place, value, digit],
        );
        let hidden = formula::map(
            |[sum, bias, width]| (sum + bias).tanh() / width,
            [product(kept, self.hidden.val()).into(), (&self.bias).into(), width.into()],
        );
        let [shift, stretch] =
            [&self.shift, &self.stretch].map(|weights| product(hidden.clone(), weights.val()));
        let [place, value, digit] = split;
        let [y, log_det] = formula::map_with(
            |[x, log_det, shift, stretch, place, value, digit], inverse| {
                let is_kept = is_kept([place, value, digit]);
                let (shift, stretch) = (is_kept.select(0.0, shift), is_kept.select(0.0, stretch.tanh()));
                match inverse {
                    false => [x * stretch.exp() + shift, log_det + stretch],
                    true => [(x - shift) / stretch.exp(), log_det - stretch],
                }
            },
            [x.into(), log_det, shift.into(), stretch.into(), place, value, digit],
            inverse,
        );
        (y, log_det.into())
    }
}
