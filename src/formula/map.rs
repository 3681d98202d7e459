//! A formula on every element. Its partials are computed beside its values, and kept for the
//! backward pass.

use super::{
    Formula, OldCall, Operand, Real, Reals, advice::Closure, cache, call::Traced, trace, working_dtype,
};
use crate::{
    backend::{Argument, Launch},
    program::{Builder, Id, Op, Program},
};
use burn::Tensor;
use std::{hash::Hash, sync::Arc};

/// Applies `formula` to each element of `inputs`, in one pass over memory.
///
/// Axes of size 1 broadcast. The result has the tensors' device and float type; with numbers alone,
/// the default ones. A formula that returns an array gives an array of tensors.
///
/// ```
/// # use burn::prelude::*;
/// let device = Device::flex();
/// let x = Tensor::<2>::from_floats([[1.0], [2.0]], &device);
/// let y = Tensor::<2>::from_floats([[10.0, 20.0]], &device);
/// let [sum, product] = burn_prob::formula::map(|[x, y]| [x + y, x * y], [x.into(), y.into()]);
/// assert_eq!(sum.into_data(), [[11.0f32, 21.0], [12.0, 22.0]].into());
/// assert_eq!(product.into_data(), [[10.0f32, 20.0], [20.0, 40.0]].into());
/// ```
///
/// # Panics
/// If the shapes, float types or devices do not match, or the call passes a limit: rank 8,
/// 2³¹ − 1 elements, 20,000 steps, or 30,000 loop iterations for one element.
#[track_caller]
pub fn map<const D: usize, const N: usize, R: Reals, F: Fn([Real; N]) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
) -> R::Tensors<D> {
    let () = Closure::<F>::CAPTURES_NOTHING;
    run(move |inputs, ()| formula(inputs), inputs, ())
}

/// [`map`], for a formula whose structure depends on `options`.
///
/// Each distinct value is traced and compiled once, and kept for good. So a number that changes
/// belongs among the inputs.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([2.0], &Device::flex());
/// let cube = burn_prob::formula::map_with(|[x], power| x.powi(*power), [x.into()], 3);
/// assert_eq!(cube.into_scalar::<f32>(), 8.0);
/// ```
#[track_caller]
pub fn map_with<const D: usize, const N: usize, O, R: Reals, F: Fn([Real; N], &O) -> R>(
    formula: F,
    inputs: [Operand<D>; N],
    options: O,
) -> R::Tensors<D>
where
    O: Hash + Eq + Send + Sync + 'static,
{
    let () = Closure::<F>::CAPTURES_NOTHING;
    run(formula, inputs, options)
}

#[track_caller]
fn run<const D: usize, const N: usize, O: Hash + Eq + Send + Sync + 'static, R: Reals>(
    formula: impl Fn([Real; N], &O) -> R,
    inputs: [Operand<D>; N],
    options: O,
) -> R::Tensors<D> {
    let call = OldCall::of_user(&"formula::map", &inputs);
    R::from_tensors(call.map(Formula::known_to_capture_nothing(options, move |options, inputs| {
        formula(Reals::from_reals(inputs.to_vec()), options)
    })))
}

struct Compiled {
    /// Gives the values, then the partials that are not constant.
    forward: Arc<Program>,
    outputs: Vec<Output>,
    /// For each of the formula's outputs, its value if it is left out of the program for being constant.
    constants: Vec<Option<f64>>,
}

struct Output {
    /// The forward outputs that `backward` reads, before the upstream gradient.
    saved: Vec<usize>,
    backward: Arc<Program>,
    gradients: Vec<(usize, usize)>,
}

fn constant(id: Id) -> Option<f64> {
    trace::with(|trace| trace.builder.as_float(id))
}

impl Output {
    /// Adds the partials that must be saved to `forward`, whose first `values` are the values.
    fn new(traced: &Traced, forward: &mut Vec<Id>, values: usize) -> Self {
        let mut saved = Vec::new();
        for (_, partial) in traced.partials.iter().filter(|(_, partial)| constant(*partial).is_none()) {
            if !forward[values..].contains(partial) {
                forward.push(*partial);
            }
            saved.extend(forward.iter().rposition(|id| id == partial));
        }
        let mut builder = Builder::new(trace::precision(), saved.len() + 1);
        let mut inputs = builder.float_inputs();
        let upstream = inputs.next_back().expect("added just above");
        let mut gradients = Vec::new();
        for (_, partial) in &traced.partials {
            let partial = constant(*partial).map(|value| builder.float(value)).or_else(|| inputs.next());
            gradients.extend(partial.map(|partial| builder.apply(Op::Chain, &[upstream, partial])));
        }
        let backward = builder.program(gradients);
        Self {
            saved,
            backward,
            gradients: traced.partials.iter().map(|(input, _)| *input).zip(0..).collect(),
        }
    }
}

impl OldCall<'_> {
    /// A tensor for each of the formula's outputs.
    pub fn map<const D: usize>(self, formula: Formula) -> Vec<Tensor<D>> {
        self.launch_map(formula, usize::MAX).0
    }

    /// The first `stored` outputs are tensors of the call's dtype. The others are of the working type, or numbers if
    /// they are constant. A formula is always called with the same `stored`.
    pub fn map_wide<const D: usize>(self, formula: Formula, stored: usize) -> Vec<Operand<D>> {
        let (tensors, compiled) = self.launch_map::<D>(formula, stored);
        let mut tensors = tensors.into_iter().map(Operand::from);
        let each = compiled.constants.iter();
        each.filter_map(|constant| constant.map(Operand::from).or_else(|| tensors.next())).collect()
    }

    fn launch_map<const D: usize>(self, formula: Formula, stored: usize) -> (Vec<Tensor<D>>, Arc<Compiled>) {
        let compiled = cache::get(&formula, None, self.dtype, self.tracked(), |tracked| {
            self.trace(&formula, tracked, 0, |traced, _| {
                let constants = Vec::from_iter(traced.iter().enumerate().map(|(position, output)| {
                    let is_flat = output.partials.iter().all(|(_, partial)| constant(*partial) == Some(0.0));
                    constant(output.value).filter(|_| is_flat && position >= stored)
                }));
                let varying = traced.iter().zip(&constants).filter(|(_, constant)| constant.is_none());
                let traced = Vec::from_iter(varying.map(|(output, _)| output));
                let mut forward = traced.iter().map(|output| output.value).collect();
                let outputs =
                    traced.iter().map(|output| Output::new(output, &mut forward, traced.len())).collect();
                Compiled { forward: self.program(forward), outputs, constants }
            })
        });
        let mut outputs = vec![working_dtype(self.dtype); compiled.forward.output_count()];
        outputs[..compiled.outputs.len().min(stored)].fill(self.dtype);
        let (program, shape, arguments) =
            (compiled.forward.clone(), self.shape.clone(), self.arguments.clone());
        let results = self.launch(
            Launch { program, shape, arguments, outputs, fold: None, sweep: None },
            self.plain_tensors(),
        );

        let finish = |(output, value): (&Output, _)| {
            self.finish(value, &output.gradients, || {
                let arguments =
                    [Argument::Index].into_iter().chain((0..=output.saved.len()).map(Argument::Tensor));
                let saved = output.saved.iter().map(|saved| results[*saved].clone());
                (output.backward.clone(), arguments.collect(), saved.collect())
            })
        };
        (compiled.outputs.iter().zip(results.iter().cloned()).map(finish).collect(), compiled)
    }

    /// The formula's only output.
    pub fn map_one<const D: usize>(self, formula: Formula) -> Tensor<D> {
        self.map(formula).remove(0)
    }
}
