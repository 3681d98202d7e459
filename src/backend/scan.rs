//! Running totals under an associative program, in O(n) work and O(log n) launches.
//!
//! Rows are cut into blocks. One sweep gives each block's total, a scan of those gives what comes
//! before each block, and a second sweep starts from there.

use super::{AnyTensor, Argument, Keep, Launch, Sweep};
use crate::program::Program;
use burn::{backend::TensorMetadata, tensor::Device};
use std::sync::Arc;

/// A scan along the middle axis of plain tensors of the working type.
#[derive(Clone)]
pub struct Scan {
    /// From a total and then an element, the next total. It reads every input but the index.
    pub program: Arc<Program>,
    /// The total of no elements.
    pub identity: Vec<f64>,
    pub shape: [usize; 3],
    /// A number, or a tensor of that shape, for each part of an element.
    pub elements: Vec<Argument>,
    pub reverse: bool,
}

impl Scan {
    /// For each element, the total up to it, itself included.
    pub fn run(&self, tensors: Vec<AnyTensor>, device: &Device) -> Vec<AnyTensor> {
        self.keeping(Keep::After, tensors, device)
    }

    fn keeping(&self, keep: Keep, mut tensors: Vec<AnyTensor>, device: &Device) -> Vec<AnyTensor> {
        let ([outer, length, inner], width) = (self.shape, self.identity.len());
        let mut seeds = Vec::from_iter(self.identity.iter().map(|number| Argument::Number(*number)));
        if length > Sweep::BLOCK {
            let totals = self.sweep(Keep::Total, &seeds, tensors.clone(), device);
            let blocks = Self {
                shape: [outer, length.div_ceil(Sweep::BLOCK), inner],
                elements: (0..width).map(Argument::Tensor).collect(),
                reverse: false,
                ..self.clone()
            };
            seeds =
                (tensors.len()..).take(width).map(|tensor| Argument::Entry { tensor, entry: 0 }).collect();
            tensors.extend(blocks.keeping(Keep::Before, totals, device));
        }
        self.sweep(keep, &seeds, tensors, device)
    }

    fn sweep(
        &self,
        keep: Keep,
        seeds: &[Argument],
        tensors: Vec<AnyTensor>,
        device: &Device,
    ) -> Vec<AnyTensor> {
        let launch = Launch {
            program: self.program.clone(),
            shape: self.shape.into(),
            arguments: [&[Argument::ELEMENT], seeds, &self.elements].concat(),
            outputs: vec![tensors[0].dtype(); seeds.len()],
            fold: None,
            exponentials: Vec::new(),
            sweep: Some(Sweep { keep, reverse: self.reverse }),
        };
        super::launch(vec![launch], tensors.into_iter(), device)
    }
}
