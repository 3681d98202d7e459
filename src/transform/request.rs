//! One way to ask a transform for anything, so that each wrapper passes on one method.

use crate::formula::Operand;
use burn::Tensor;

/// What is wanted of a transform.
#[derive(Clone, Copy)]
pub struct Request {
    pub forward: bool,
    pub log_det: bool,
    /// Whether the input and the result may know where they were before they were rounded. If not, both are plain.
    pub unrounded: bool,
}

impl Request {
    pub const FORWARD: Self = Self { forward: true, log_det: false, unrounded: false };
    pub const INVERSE: Self = Self { forward: false, ..Self::FORWARD };

    pub fn with_log_det(self) -> Self {
        Self { log_det: true, ..self }
    }

    pub fn of_draw(self) -> Self {
        Self { unrounded: true, ..self }
    }
}

/// A transform's result. It has a log-determinant just if that was requested.
pub struct Applied<const E: usize> {
    pub value: Operand<E>,
    pub log_det: Option<Tensor<E>>,
}

impl<const E: usize> Applied<E> {
    pub fn both(self) -> (Operand<E>, Tensor<E>) {
        (self.value, self.log_det.expect("it was requested"))
    }

    pub fn tensors(self) -> (Tensor<E>, Tensor<E>) {
        let (value, log_det) = self.both();
        (value.tensor(), log_det)
    }
}

impl<const E: usize> From<(Tensor<E>, Tensor<E>)> for Applied<E> {
    fn from((value, log_det): (Tensor<E>, Tensor<E>)) -> Self {
        Self { value: value.into(), log_det: Some(log_det) }
    }
}

/// The four public directions of a `Transform`, from its `apply_to`.
macro_rules! directions {
    () => {
        #[track_caller]
        fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
            self.apply_to(x.into(), Request::FORWARD.with_log_det()).tensors()
        }

        #[track_caller]
        fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
            self.apply_to(y.into(), Request::INVERSE.with_log_det()).tensors()
        }

        #[track_caller]
        fn forward<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
            self.apply_to(x.into(), Request::FORWARD).value.tensor()
        }

        #[track_caller]
        fn inverse<const E: usize>(&self, y: Tensor<E>) -> Tensor<E> {
            self.apply_to(y.into(), Request::INVERSE).value.tensor()
        }
    };
}

pub(crate) use directions;
