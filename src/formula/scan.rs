//! Running totals along an axis. Each element waits for the one before it, so this is no formula over a row.

use super::{
    Operand, Real,
    advice::Closure,
    cache,
    signature::{InputTraits, Results, Signature},
    trace,
};
use crate::backend::{self, Argument, Scan};
use burn::Tensor;

/// The totals have no gradients. `combine` takes a total and the next element, must be associative, and must read all of
/// both. An element's parts have [entered](super::Placement::enter) or are numbers, and the first is a tensor.
pub fn scan<const D: usize, const M: usize, F: Fn([Real; M], [Real; M]) -> [Real; M]>(
    elements: [&Operand<D>; M],
    axis: usize,
    reverse: bool,
    identity: [f64; M],
    combine: F,
) -> [Tensor<D>; M] {
    let () = Closure::<F>::CAPTURES_NOTHING;
    let (first, dims) = (elements[0].tensor(), elements[0].dims());
    let (dtype, inputs) = (first.dtype(), std::iter::repeat_n(InputTraits::default(), 2 * M).collect());
    let signature =
        Signature { dtype, working: dtype, inputs, has_rests: false, results: Results::default() };
    let formula =
        |x: &[Real], (): &()| combine(std::array::from_fn(|i| x[i]), std::array::from_fn(|i| x[M + i]));
    let program = cache::get(formula, (), signature, &|signature, formula| {
        trace::record(signature, |inputs| {
            let totals = formula(inputs).into_iter().map(Real::id).collect();
            trace::with(|trace| trace.builder.program(totals))
        })
    });
    let shape = [&dims[..axis], &dims[axis..=axis], &dims[axis + 1..]].map(|sizes| sizes.iter().product());
    let mut tensors = Vec::new();
    let elements = elements.map(|element| {
        element.number().map(Argument::Number).unwrap_or_else(|| {
            tensors
                .push(backend::reshape(backend::without_autodiff(element.tensor().into_dispatch()), &shape));
            Argument::Tensor(tensors.len() - 1)
        })
    });
    let scan = Scan {
        program: (*program).clone(),
        identity: identity.into(),
        shape,
        elements: elements.into(),
        reverse,
    };
    let mut totals = scan.run(tensors, &first.device()).into_iter();
    std::array::from_fn(|_| {
        Tensor::from_dispatch(backend::reshape(totals.next().expect("one for each part"), &dims))
    })
}
