//! The mixing distribution with its rank forgotten, so that a mixture's type need not name it.

use super::MixtureSameFamily;
use crate::{
    distribution::{Categorical, Distribution, InvalidParameter, classes::weight_form},
    formula::{Array, Operand},
    special::WeightForm,
};
use burn::prelude::*;
use std::{any::Any, fmt::Debug, sync::Arc};

pub trait AnyCategorical: Any + Debug + Send + Sync {
    /// The probabilities or their logarithms, in row-major order.
    fn flat(&self, log: bool) -> Tensor<1>;
    /// Whether a weight of 0 may want a gradient. A logit of −∞ has none.
    fn can_leave_zero(&self) -> bool;
    fn detached(&self) -> Arc<dyn AnyCategorical>;
    fn moved(&self, device: &Device) -> Arc<dyn AnyCategorical>;
    fn checked(&self) -> Result<(), InvalidParameter>;
}

impl<const C: usize> AnyCategorical for Categorical<C> {
    fn flat(&self, log: bool) -> Tensor<1> {
        let weights = if log { self.logits() } else { self.probs() };
        let count = weights.shape().num_elements();
        crate::backend::reshaped(weights, [count])
    }

    fn can_leave_zero(&self) -> bool {
        weight_form(self.0.family) == WeightForm::Probs && Array::from(&self.0.operands[0]).is_tracked()
    }

    fn detached(&self) -> Arc<dyn AnyCategorical> {
        Arc::new(self.detach())
    }

    fn moved(&self, device: &Device) -> Arc<dyn AnyCategorical> {
        Arc::new(self.to_device(device))
    }

    fn checked(&self) -> Result<(), InvalidParameter> {
        self.validate()
    }
}

impl<P> MixtureSameFamily<P> {
    /// The weights, lined up with the components, and the axis of those. It checks that a value of shape `dims` has size
    /// 1 there.
    #[track_caller]
    pub(crate) fn weights_beside<const E: usize>(
        &self,
        method: &str,
        name: &str,
        dims: [usize; E],
    ) -> (Operand<E>, usize) {
        self.check_axis(method, name, dims);
        (self.lined_up(false), self.axis::<E>())
    }
}
