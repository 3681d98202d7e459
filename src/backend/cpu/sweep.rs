//! Carries totals through many blocks at once, so that each step is an ordinary vector launch.

use super::{BLOCK, View, for_each, output::Output, vector::Scalar};
use crate::backend::{Argument, Keep, Launch, Sweep};
use burn::tensor::{Element, TensorData};
use std::slice;

pub fn run<F: Scalar + Element>(launch: &Launch, sweep: Sweep, views: &[View]) -> Vec<TensorData> {
    let (outer, length, inner) = (launch.shape[0], launch.shape[1], launch.shape[2]);
    let (parts, shape) = (length.div_ceil(Sweep::BLOCK), launch.output_shape());
    let (seeds, elements) = launch.arguments[1..].split_at(launch.outputs.len());
    let outputs: Vec<_> = launch.outputs.iter().map(|dtype| Output::new(*dtype, &shape)).collect();
    let (blocks, direction) = (outer * parts * inner, if sweep.reverse { -1 } else { 1 });

    for_each(blocks.div_ceil(BLOCK), |task| {
        let own = task * BLOCK..blocks.min((task + 1) * BLOCK);
        // For each block: the place of its first element, and how many it has.
        let (places, counts): (Vec<_>, Vec<_>) = (own.clone())
            .map(|block| {
                let (slice, skipped) = (block / inner, block / inner % parts * Sweep::BLOCK);
                let row = if sweep.reverse { length - 1 - skipped } else { skipped };
                ([slice / parts, row, block % inner], Sweep::BLOCK.min(length - skipped))
            })
            .unzip();
        let walk = |strides: [isize; 3]| {
            let first = places.iter().map(|place| (0..3).map(|i| place[i] as isize * strides[i]).sum());
            (first.collect::<Vec<isize>>(), direction * strides[1])
        };
        let walks =
            Vec::from_iter(views.iter().map(|view| walk([0, 1, 2].map(|i| view.strided.along(i, 3)))));
        let (targets, stride) = walk([length * inner, inner, 1].map(|stride| stride as isize));

        let column = |argument: &Argument, step: usize| {
            let values: Vec<F> = match *argument {
                Argument::Number(number) => vec![F::of(number); own.len()],
                // SAFETY: seeds are a sweep's own dense output, with one for each block.
                Argument::Entry { tensor, .. } => unsafe {
                    slice::from_raw_parts(views[tensor].first::<F>().add(own.start), own.len()).to_vec()
                },
                Argument::Tensor(tensor) => {
                    let (first, (starts, stride)) = (views[tensor].first::<F>(), &walks[tensor]);
                    // A short block repeats its last element, and what follows from that is never used.
                    (starts.iter().zip(&counts))
                        .map(|(start, count)| start + step.min(count - 1) as isize * stride)
                        // SAFETY: the offset is that of an element, in a tensor of the launch's shape.
                        .map(|offset| unsafe { *first.offset(offset) })
                        .collect()
                }
                Argument::Index(_) => unreachable!("a scan does not read the index"),
            };
            TensorData::new(values, [own.len()])
        };
        let store = |totals: &[TensorData], step: usize| {
            for (output, totals) in outputs.iter().zip(totals) {
                let first = output.in_place::<F>(0).expect("a sweep stays in the working type");
                for ((total, target), count) in values::<F>(totals).iter().zip(&targets).zip(&counts) {
                    if step < *count {
                        // SAFETY: the element exists, and belongs to this block alone.
                        unsafe { first.offset(target + step as isize * stride).write(*total) };
                    }
                }
            }
        };

        let arguments = [Argument::ELEMENT].into_iter().chain((0..2 * seeds.len()).map(Argument::Tensor));
        let advance =
            Launch { shape: vec![own.len()], arguments: arguments.collect(), sweep: None, ..launch.clone() };
        let mut totals = Vec::from_iter(seeds.iter().map(|seed| column(seed, 0)));
        for step in 0..Sweep::BLOCK.min(length) {
            let next = Vec::from_iter(elements.iter().map(|element| column(element, step)));
            let after = super::run(&advance, &Vec::from_iter(totals.iter().chain(&next).map(View::of_data)));
            match sweep.keep {
                Keep::Before => store(&totals, step),
                Keep::After => store(&after, step),
                Keep::Total => {}
            }
            totals = after;
        }
        if sweep.keep == Keep::Total {
            for (output, totals) in outputs.iter().zip(&totals) {
                // SAFETY: the output has an element for each block, and the tasks' blocks are disjoint.
                unsafe { output.write(own.start, values::<F>(totals)) };
            }
        }
    });
    // SAFETY: the blocks cover every element of every output.
    outputs.into_iter().map(|output| unsafe { output.into_data(&shape) }).collect()
}

fn values<F: Element>(data: &TensorData) -> &[F] {
    data.as_slice().expect("a sweep stays in the working type")
}
