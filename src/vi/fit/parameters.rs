//! What a fit asks of any guide's parameters.

use crate::{formula::Placement, vi::algebra};
use burn::{
    module::{ModuleMapper, ModuleVisitor, Param},
    prelude::*,
    tensor::Gradients,
};

#[derive(Default)]
pub struct GuideParameters {
    /// That of the first.
    pub placement: Option<Placement>,
    /// Whether any is.
    pub are_frozen: bool,
}

impl GuideParameters {
    pub fn of(guide: &impl Module) -> Self {
        let mut parameters = Self::default();
        guide.visit(&mut parameters);
        parameters
    }
}

impl ModuleVisitor for GuideParameters {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.placement.get_or_insert_with(|| algebra::placement(&param.val()));
        self.are_frozen |= !param.is_require_grad();
    }
}

pub struct Unchanged;

impl ModuleMapper for Unchanged {}

/// The gradient in every number of a guide that has one. This waits for the device.
pub fn read_gradients(guide: &impl Module, gradients: &Gradients) -> Vec<f64> {
    struct Gather<'a>(&'a Gradients, Vec<Tensor<1>>);

    impl ModuleVisitor for Gather<'_> {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.1.extend(param.grad(self.0).map(|gradient| gradient.reshape([-1])));
        }
    }

    let mut gather = Gather(gradients, Vec::new());
    guide.visit(&mut gather);
    if gather.1.is_empty() { Vec::new() } else { algebra::read(Tensor::cat(gather.1, 0)) }
}
