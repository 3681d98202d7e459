//! The mixing distribution with its rank forgotten, so that a mixture's type need not name it.

use super::Mixed;
use crate::{
    backend,
    distribution::{Categorical, Distribution, InvalidParameter, classes::weight_form, family::ending},
    formula::{Array, Operand},
    special::WeightForm,
};
use burn::prelude::*;
use std::{any::Any, fmt::Debug, sync::Arc};

pub trait AnyCategorical: Any + Debug + Send + Sync {
    /// The probabilities or their logarithms, with a column for each class.
    fn table(&self, log: bool) -> Tensor<2>;
    fn classes(&self) -> usize;
    fn is_tracked(&self) -> bool;
    /// Whether a weight of 0 may want a gradient. A logit of −∞ has none.
    fn can_leave_zero(&self) -> bool;
    fn detached(&self) -> Arc<dyn AnyCategorical>;
    fn moved(&self, device: &Device) -> Arc<dyn AnyCategorical>;
    fn widened(&self) -> Arc<dyn AnyCategorical>;
    fn checked(&self) -> Result<(), InvalidParameter>;
}

/// The shape of the probabilities.
pub fn class_dims<const C: usize>(weights: &Categorical<C>) -> [usize; C] {
    ending(weights.dims(), weights.classes())
}

impl<const C: usize> AnyCategorical for Categorical<C> {
    fn table(&self, log: bool) -> Tensor<2> {
        let weights = if log { self.logits() } else { self.probs() };
        backend::reshaped(weights, [self.dims()[..C - 1].iter().product(), self.classes()])
    }

    fn classes(&self) -> usize {
        self.0.length()
    }

    fn is_tracked(&self) -> bool {
        Array::from(&self.0.operands[0]).is_tracked()
    }

    fn can_leave_zero(&self) -> bool {
        weight_form(self.0.family) == WeightForm::Probs && self.is_tracked()
    }

    fn detached(&self) -> Arc<dyn AnyCategorical> {
        Arc::new(self.detach())
    }

    fn moved(&self, device: &Device) -> Arc<dyn AnyCategorical> {
        Arc::new(self.to_device(device))
    }

    fn widened(&self) -> Arc<dyn AnyCategorical> {
        Arc::new(Self(self.0.upcast()))
    }

    fn checked(&self) -> Result<(), InvalidParameter> {
        self.validate()
    }
}

impl<T> Mixed<T> {
    #[track_caller]
    pub(super) fn categorical<const C: usize>(&self) -> &Categorical<C> {
        let Some(weights) = (&*self.weights as &dyn Any).downcast_ref() else {
            panic!("{}::weights: the weights do not have rank {C}", self.name())
        };
        weights
    }

    pub(super) fn weight_shape<const E: usize>(&self) -> [usize; E] {
        std::array::from_fn(|axis| {
            (axis + self.weight_dims.len()).checked_sub(E).map_or(1, |own| self.weight_dims[own])
        })
    }

    /// For each member, its weights or their logarithms, lined up with its results.
    pub(super) fn lined_up<const E: usize>(&self, log: bool) -> Vec<Operand<E>> {
        self.split(&*self.weights, log)
    }

    /// The logarithms, with no gradient.
    pub(super) fn fixed_ln_weights<const E: usize>(&self) -> Vec<Operand<E>> {
        self.split(&*self.weights.detached(), true)
    }

    /// For each member, the logarithms of its weights, and the weights themselves if one of 0 may want a gradient.
    pub(super) fn in_both_forms<const E: usize>(&self) -> Vec<[Operand<E>; 2]> {
        let plain = self.weights.can_leave_zero().then(|| self.lined_up(false));
        let both = |(i, ln)| {
            [ln, plain.as_ref().map_or(0.into(), |plain: &Vec<Operand<E>>| Operand::clone(&plain[i]))]
        };
        self.lined_up(true).into_iter().enumerate().map(both).collect()
    }

    fn split<const E: usize>(&self, weights: &dyn AnyCategorical, log: bool) -> Vec<Operand<E>> {
        let (table, shape) = (weights.table(log), self.weight_shape::<E>());
        let of_member = |class: usize| match self.has_axis || shape.contains(&0) {
            true => backend::reshaped(table.clone(), shape).into(),
            false => backend::reshaped(table.clone().narrow(1, class, 1), shape).into(),
        };
        (0..if self.has_axis { 1 } else { weights.classes() }).map(of_member).collect()
    }
}
