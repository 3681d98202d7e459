//! Plans a small launch ahead of a large one, for the work that depends only on broadcast inputs.

use super::{Argument, Launch, geometry::Strided, spanning};

/// A prelude must have this many times fewer elements than the launch that it serves.
const LEAST_SAVING: usize = 4;

/// The prelude, and the launch that takes its outputs as further tensors.
pub fn plan(launch: &Launch, tensors: &[Strided]) -> Option<(Launch, Launch)> {
    let rank = launch.shape.len();
    // For each input, a bit for each axis along which it changes.
    let varying: Vec<u32> = (launch.arguments.iter().enumerate())
        .map(|(input, argument)| match argument {
            _ if !launch.program.reads_input(input) => 0,
            Argument::Index(axes) => *axes,
            Argument::Number(_) | Argument::Entry { .. } => 0,
            Argument::Tensor(tensor) => {
                (0..rank).filter(|axis| tensors[*tensor].along(*axis, rank) != 0).map(|axis| 1 << axis).sum()
            }
        })
        .collect();

    let is_small = |axes: &u32| {
        spanning(&launch.shape, *axes).iter().product::<usize>() <= launch.elements() / LEAST_SAVING
    };

    let each = launch.program.inputs_read().map(|input| varying[input]).filter(is_small);
    let together = each.clone().reduce(|a, b| a | b).filter(is_small);
    together.into_iter().chain(each).find_map(|axes| {
        let chosen: Vec<bool> = varying.iter().map(|own| own & !axes == 0).collect();
        let split = launch.program.split(&chosen)?;
        let count = split.prelude.output_count();
        let prelude = Launch {
            program: split.prelude,
            shape: spanning(&launch.shape, axes),
            arguments: launch.arguments.clone(),
            outputs: vec![launch.working_dtype(); count],
            fold: None,
            exponentials: Vec::new(),
            sweep: None,
        };
        let mut rest = Launch { program: split.rest, ..launch.clone() };
        rest.arguments.extend((tensors.len()..).take(count).map(Argument::Tensor));
        Some((prelude, rest))
    })
}
