//! Runs a spline: one call for the value and its log-determinant, and one backward pass that serves both.
//!
//! Every array here has the bins' axis last, with size 1 unless it is a parameter of the bins.

use super::{
    bin::{Bin, Bins},
    piece::{Gradients, Point},
};
use crate::{
    backend::{self, portable},
    formula::{Array, Call, Real, row},
    transform::positions,
};
use burn::prelude::*;
use std::sync::{Arc, OnceLock};

/// On the CPU, up to this many bins are read as columns, so that a vector holds one bin of several splines. A fold
/// along so short a row would take a pass of its own and use one lane. A GPU keeps the row in a thread.
const MOST_COLUMNS: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Form {
    count: usize,
    forward: bool,
}

/// The value and its log-determinant, of this `shape`. The arguments have entered their placement. They are the
/// input, the bound, the widths, the heights and the derivatives.
pub fn apply(arguments: [Array; 5], shape: &[usize], forward: bool) -> [Array; 2] {
    if shape.contains(&0) {
        return [(); 2].map(|()| Array::map([&arguments[0].expand(shape)], |[x]| x));
    }
    let [input, bound, widths, heights, derivatives] = arguments.each_ref().map(Array::plain);
    let [input, bound] = [input, bound].map(|array| with_bins_axis(&array));
    let (form, parameters) = (Form { count: widths.length(), forward }, [widths, heights, derivatives]);
    let call = call(&input, &bound, &parameters);
    let mut results = if arguments.iter().any(Array::is_tracked) {
        let all = |inputs: &[Real], form: &Form| -> [Real; 2 + Bin::REALS] {
            let (results, bin) = evaluate(inputs, *form);
            std::array::from_fn(|i| if i < 2 { results[i] } else { bin.reals()[i - 2] })
        };
        Vec::from(call.map_slice(form, all).map(Array::from))
    } else {
        Vec::from(call.map_slice(form, |inputs, form| evaluate(inputs, *form).0).map(Array::from))
    };
    let shapes = [0, 1].map(|i| arguments[i].dims().to_vec());
    let saved = Saved { form, input, bound, shapes, parameters, bin: results.split_off(2) };
    let results = [0, 1].map(|i| results[i].reshape(shape));
    with_one_pullback(results, &arguments.each_ref(), move |upstream, wanted| {
        saved.backward(upstream, wanted)
    })
}

fn with_bins_axis(array: &Array) -> Array {
    array.reshape(&[array.dims(), &[1]].concat())
}

fn call(input: &Array, bound: &Array, parameters @ [widths, heights, derivatives]: &[Array; 3]) -> Call<1> {
    let (count, device) = (widths.length(), backend::device_of(&widths.tensor()));
    if count <= MOST_COLUMNS && !portable::is_asynchronous(&device) {
        let columns = |array: &Array| {
            let whole = array.tensor();
            Vec::from_iter((0..array.length()).map(|bin| Array::from(backend::column(whole.clone(), bin))))
        };
        let columns = Vec::from_iter(parameters.iter().flat_map(columns));
        return Array::call(&Vec::from_iter([input, bound].into_iter().chain(&columns)));
    }
    let rows = derivatives.dims().iter().product::<usize>() / (count - 1);
    let inner = Tensor::<2>::from_dispatch(derivatives.reshape(&[rows, count - 1]).tensor());
    let last = Tensor::zeros([rows, 1], (&device, inner.dtype()));
    let dims = [&derivatives.dims()[..derivatives.dims().len() - 1], &[count]].concat();
    let padded = Array::from(Tensor::cat(vec![inner, last], 1)).reshape(&dims);
    Array::call(&[input, bound, widths, heights, &padded]).along([-1]).per_row(true)
}

fn evaluate(inputs: &[Real], Form { count, forward }: Form) -> ([Real; 2], Bin) {
    let (input, bound) = (inputs[0], inputs[1]);
    let bin = Bins::new(count, &inputs[2..]).find(input / bound, usize::from(!forward));
    (Point::new(input, bound, bin, count, forward).results(), bin)
}

/// Two results with one backward pass, since each would otherwise write a gradient for every parameter. A node has
/// one output. So the second is a child of the first, and leaves its upstream gradient for that to find.
fn with_one_pullback(
    [first, second]: [Array; 2],
    parents: &[&Array],
    pullback: impl FnOnce([Array; 2], &[bool]) -> [Option<Array>; 5] + Send + 'static,
) -> [Array; 2] {
    let left = Arc::new(OnceLock::<Array>::new());
    let found = left.clone();
    let first = first.with_pullback(parents, move |upstream, wanted| {
        pullback([upstream, found.get().cloned().unwrap_or(0.0.into())], wanted)
    });
    let second = second.with_pullback(&[&first], move |upstream, _| {
        [Some(Array::map([left.get_or_init(|| upstream)], |_| 0.0.into()))]
    });
    [first, second]
}

/// What the backward pass reads.
struct Saved {
    form: Form,
    input: Array,
    bound: Array,
    /// Those of the input and the bound, as they were given.
    shapes: [Vec<usize>; 2],
    parameters: [Array; 3],
    bin: Vec<Array>,
}

impl Saved {
    fn backward(self, upstream: [Array; 2], wanted: &[bool]) -> [Option<Array>; 5] {
        let upstream =
            upstream.map(|array| if array.dims().is_empty() { array } else { with_bins_axis(&array) });
        let inputs = Vec::from_iter([&self.input, &self.bound].into_iter().chain(&upstream).chain(&self.bin));
        let terms = Array::call(&inputs).map_slice(self.form, |inputs, form| {
            let point =
                Point::new(inputs[0], inputs[1], Bin::from_reals(&inputs[4..]), form.count, form.forward);
            let Gradients { input, bound, sizes: [x, y], derivatives: [low, high] } =
                point.gradients([inputs[2], inputs[3]]);
            [input, bound, x[0], x[1], x[2], y[0], y[1], y[2], low, high]
        });
        let terms = terms.map(Array::from);
        let gradient = |argument: usize| match argument {
            0 | 1 => {
                let own = [&self.input, &self.bound][argument];
                terms[argument].sum_to(own.dims()).reshape(&self.shapes[argument])
            }
            2 | 3 => self.of_sizes(argument - 2, &terms[3 * argument - 4..]),
            _ => self.of_derivatives(&terms[8..]),
        };
        std::array::from_fn(|argument| wanted[argument].then(|| gradient(argument)))
    }

    fn of_sizes(&self, axis: usize, terms: &[Array]) -> Array {
        let (sizes, peak) = (&self.parameters[axis], &self.bin[Bin::PEAKS[axis]]);
        self.over_bins(sizes, &[sizes, peak, &terms[0], &terms[1], &terms[2]], |position, index, inputs| {
            let &[size, peak, below, own, above] = inputs else { unreachable!("these are the inputs") };
            position
                .less(index)
                .select(below, position.equal(index).select(own, above))
                .mul_or_zero((size - peak).exp())
        })
    }

    fn of_derivatives(&self, terms: &[Array]) -> Array {
        self.over_bins(&self.parameters[2], &[&terms[0], &terms[1]], |position, index, terms| {
            position.equal(index).select(terms[1], position.equal(index - 1.0).select(terms[0], 0.0))
        })
    }

    /// The gradient of a `parameter`: a `term` for each of its entries, added up over the values that share it.
    fn over_bins(
        &self,
        parameter: &Array,
        inputs: &[&Array],
        term: impl Fn(Real, Real, &[Real]) -> Real,
    ) -> Array {
        let (index, dims) = (&self.bin[Bin::INDEX], parameter.dims());
        let places =
            Array::from(&positions::<1>(parameter.length(), 0, &backend::device_of(&index.tensor())));
        let (rank, added) = (index.dims().len(), index.dims().len() - dims.len());
        let is_shared = |axis: &usize| index.dims()[*axis] != 1 && (*axis < added || dims[axis - added] == 1);
        let shared = Vec::from_iter((0..rank - 1).filter(is_shared));
        let (call, sums) = (Array::call(&[&[&places, index], inputs].concat()), !shared.is_empty());
        let call = if sums { call.along(shared).per_row(true) } else { call };
        let gradient = call.map_slice(sums, move |inputs, sums| {
            let term = term(inputs[0], inputs[1], &inputs[2..]);
            if *sums { row::sum(term) } else { term }
        });
        Array::from(gradient).reshape(dims)
    }
}
