//! Formulas over rows, against the same mathematics in Burn's own operations and `f64`.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    Key,
    formula::{self, Call, Real, branch, jvp, row},
    random::Stream,
};

on_devices!(
    passes_match_burn_in_every_layout,
    broadcast_inputs_get_their_gradients,
    positions_count_along_several_axes,
    each_result_has_its_own_backward_pass,
    a_value_has_the_same_bits_in_every_pass,
    half_floats_are_rounded_once,
    draws_agree_between_passes,
    empty_rows_and_batches,
);

fn wave<const D: usize>(shape: [usize; D], phase: f64, device: &Device) -> Tensor<D> {
    let values = (0..shape.iter().product::<usize>()).map(|i| (i as f64 * 0.37 + phase).sin() * 2.0);
    shaped(&Vec::from_iter(values), shape, device, DType::F32)
}

/// The value and each gradient, under an uneven upstream gradient. An error is measured against the greatest entry of
/// its tensor, since a gradient is a difference of terms of that size.
#[track_caller]
fn assert_agree<const D: usize>(
    inputs: &[Tensor<D>],
    ours: impl Fn(&[Tensor<D>]) -> Tensor<D>,
    burns: impl Fn(&[Tensor<D>]) -> Tensor<D>,
) {
    let weighted = |y: Tensor<D>| wave(y.dims(), 1.0, &y.device()).cast(y.dtype()).add_scalar(1.0) * y;
    let wide = inputs.iter().map(|x| Tensor::from_data(x.to_data(), (&Device::flex(), DType::F64)));
    let expected = with_gradients(&Vec::from_iter(wide), |x| weighted(burns(x)));
    for (part, (found, expected)) in
        with_gradients(inputs, |x| weighted(ours(x))).iter().zip(expected).enumerate()
    {
        let size = expected.iter().fold(0.0, |size, x| x.abs().max(size));
        let error = found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap();
        assert_eq!(found.len(), expected.len());
        assert!(error <= 2e-6 * size, "part {part} in shape {:?}: {error:e} of {size:e}", inputs[0].dims());
    }
}

/// Three passes, and a fourth for the result.
fn standardized_softmax([x, temperature]: [Real; 2]) -> Real {
    let weight = ((x - row::max(x.detach())) / temperature).exp();
    let p = weight / row::sum(weight);
    p / row::sum(p * p).sqrt() + temperature * 1e-2
}

fn burns_standardized_softmax(x: &[Tensor<3>], dim: usize) -> Tensor<3> {
    let weight = (x[0].clone() / x[1].clone()).exp();
    weight.clone() / weight.square().sum_dim(dim).sqrt() + x[1].clone() * 1e-2
}

fn passes_match_burn_in_every_layout(device: &Device) {
    // On a GPU a row then has one thread, a warp, a cube, a cube with several blocks, or a launch for each pass.
    let innermost =
        [[3, 100, 5], [3, 3, 700], [1, 3, 5000], [2, 64, 17_000], [1, 1, 70_000]].map(|shape| (shape, 2));
    for (shape, dim) in innermost.into_iter().chain([([4, 9, 40], 1), ([200, 2, 3], 0)]) {
        let mut rows = shape;
        rows[dim] = 1;
        assert_agree(
            &[wave(shape, 0.0, device), wave(rows, 2.0, device) + 3.0],
            |x| Call::new("test").inputs(x).along([dim]).map(standardized_softmax),
            |x| burns_standardized_softmax(x, dim),
        );
    }
}

fn broadcast_inputs_get_their_gradients(device: &Device) {
    // One fold reads only the weights, one only the data, and the result reads a row's number directly.
    let inputs =
        [wave([1, 1, 70], 0.0, device), wave([30, 1, 70], 1.0, device), wave([1, 4, 1], 2.0, device)];
    assert_agree(
        &inputs,
        |x| {
            Call::new("test").inputs(x).along([-1]).reduce(|[logit, x, shift]| {
                let p = (logit - row::log_sum_exp(logit)).exp();
                row::sum(p * (x - shift).powi(2)) * shift + row::sum(x * x) / row::length() + row::sum(shift)
            })
        },
        |x| {
            let ([logit, x, shift], p) = ([0, 1, 2].map(|i| x[i].clone()), x[0].clone().exp());
            let terms = p / logit.exp().sum_dim(2) * (x.clone() - shift.clone()).square();
            terms.sum_dim(2) * shift.clone() + x.square().mean_dim(2) + shift * 70.0
        },
    );
}

fn positions_count_along_several_axes(device: &Device) {
    let x = Tensor::<3>::ones([2, 2, 3], device);
    let call = || Call::new("test").input("x", &x).along([-1, 0]);
    let places = call().map(|[x]| row::position() + 10.0 * row::sum(x) + 100.0 * row::length());
    assert_same(&read(places - 660.0), &[0.0, 1.0, 2.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 3.0, 4.0, 5.0]);
    let last = call().reduce(|[_]| row::max(formula::element_index()) + row::sum(row::position()));
    assert_eq!(last.dims(), [1, 2, 1]);
    assert_same(&read(last), &[23.0, 26.0]);
}

fn each_result_has_its_own_backward_pass(device: &Device) {
    let moments = |x: &[Tensor<2>]| {
        Call::new("test").inputs(x).along([1]).reduce(|[x]| {
            let mean = row::sum(x) / row::length();
            [mean, row::sum(row::stored((x - mean).powi(2)) * x)]
        })
    };
    let burns = |x: &Tensor<2>| ((x.clone() - x.clone().mean_dim(1)).square() * x.clone()).sum_dim(1);
    let inputs = [wave([5, 9], 0.0, device)];
    assert_agree(&inputs, |x| moments(x)[1].clone(), |x| burns(&x[0]));
    assert_agree(
        &inputs,
        |x| moments(x).into_iter().reduce(Tensor::mul).unwrap(),
        |x| x[0].clone().mean_dim(1) * burns(&x[0]),
    );
}

fn a_value_has_the_same_bits_in_every_pass(device: &Device) {
    // The product has one reader in the first pass, where it could be fused into the sum, and two in the second.
    let inputs = [0.0, 1.0, 2.0].map(|phase| wave([400, 7], phase, device));
    let ties = Call::new("test").inputs(inputs).along([1]).reduce(|[a, b, c]| {
        let term = a * b + c;
        row::sum(term.equal(row::max(term)).select(1.0, (a * b).is_nan().select(9.0, 0.0)))
    });
    assert_same(&read(ties), &[1.0; 400]);
}

fn half_floats_are_rounded_once(device: &Device) {
    for dtype in half_precisions(device) {
        let inputs = [wave([3, 300], 0.0, device), wave([3, 1], 2.0, device) + 3.0].map(|x| x.cast(dtype));
        let softmax = |x: &[Tensor<2>]| Call::new("test").inputs(x).along([1]).map(standardized_softmax);
        let single = with_gradients(&inputs.clone().map(|x| x.cast(DType::F32)), softmax);
        for (found, expected) in with_gradients(&inputs, softmax).iter().zip(single) {
            assert_same(found, &read(vector(&expected, device, DType::F32).cast(dtype)));
        }
    }
}

fn draws_agree_between_passes(device: &Device) {
    let call =
        || Call::new("test").input("x", Tensor::<2>::ones([6, 50], device)).along([1]).key(Key::new(3));
    let draws = call().map(|[x]| x * Stream::current().uniform().exponential());
    let shares = call().map(|[x]| {
        let draw = x * Stream::current().uniform().exponential();
        draw / row::sum(draw)
    });
    assert_close(&read(shares), &read(draws.clone() / draws.sum_dim(1)), 1e-6);
}

fn empty_rows_and_batches(device: &Device) {
    let results = |shape: [usize; 2]| {
        with_gradients(&[shaped(&[], shape, device, DType::F32), matrix(&[[1.0]], device)], |x| {
            Call::new("test").inputs(x).along([1]).reduce(|[x, c]| c * (row::sum(x - row::max(x)) + 3.0))
        })
    };
    assert_eq!(results([2, 0]), [vec![3.0; 2], vec![], vec![6.0]]);
    assert_eq!(results([0, 2]), [vec![], vec![], vec![0.0]]);
}

#[test]
fn a_stated_partial_may_read_its_own_fold() {
    let norm = |x: &[Tensor<1>]| {
        Call::new("norm").inputs(x).along([0]).reduce(|[x]| {
            let square = (x * x).detach();
            // The derivative of the sum is stated as 1, so the root gives 1/(2 norm).
            row::sum(square.with_partial(x, |_| 25.0 / row::sum(square))).sqrt()
        })
    };
    let results = with_gradients(&[single(&[3.0, 4.0], &Device::flex())], norm);
    assert_close(&results.concat(), &[5.0, 0.1, 0.1], 1e-7);
}

#[test]
fn a_misuse_is_named() {
    let x = tracked(Tensor::<2>::ones([2, 3], &Device::flex()));
    let call = || Call::new("mine").input("x", &x);
    assert_panics("mine: the formula takes 2 inputs, but the call has 1", || call().map(|[x, y]| x + y));
    assert_panics("mine: a formula needs at least one input", || {
        Call::<1>::new("mine").map(|[]| Real::from(1.0))
    });
    assert_panics("mine: the formula reads its row, so it needs a `Call` with `along`", || {
        call().map(|[x]| row::sum(x))
    });
    assert_panics("needs a `Call` with `along`", || formula::map(|[x]| x + row::position(), [(&x).into()]));
    assert_panics("mine: the formula draws random numbers, so it needs a `Call` with a `key`", || {
        call().map(|[x]| x + Stream::current().uniform().normal())
    });
    assert_panics("mine: `dims` names axis 1 twice", || call().along([1, -1]).map(|[x]| x));
    assert_panics("mine: `y` has shape [2, 2]", || {
        call().input("y", x.clone().narrow(1, 0, 2)).map(|[x, y]| x + y)
    });

    let rows = || call().along([1]);
    assert_panics("this one varies along the row", || rows().reduce(|[x]| x / row::sum(x)));
    assert_panics("this one varies along the row", || rows().reduce(|[x]| row::sum(x) + row::position()));
    assert_panics("a fold cannot be inside", || rows().map(|[x]| branch(x.less(0.0), || row::sum(x), || x)));
    assert_panics("a fold cannot be inside", || {
        rows().map(|[x]| jvp(|[x]| row::max(x), [x], [1.0.into()]).1)
    });
    assert_panics("call it on a fold's term", || {
        rows().reduce(|[x]| row::sum(x).with_pullback([x], |g| [g]))
    });
}
