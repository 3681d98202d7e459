//! Shapes, strides, kinds and dtypes.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{self, Fold, Operand, Real};
use proptest::prelude::*;
use std::array::from_fn;

on_devices!(
    views_and_broadcasts_match_burn,
    work_on_broadcast_inputs_gives_the_same_bits,
    empty_tensors_give_empty_results_and_zero_gradients,
    int_and_bool_inputs_are_converted,
    the_index_follows_the_broadcast_shape,
    half_precision_is_rounded_once,
    numbers_take_the_dtype_and_device_that_they_meet,
    inputs_and_outputs_may_outnumber_the_bindings,
    rank_eight_works,
);

/// Small whole numbers, so that every sum is exact.
pub fn counting<const D: usize>(shape: [usize; D], device: &Device) -> Tensor<D> {
    let values = Vec::from_iter((0..shape.iter().product::<usize>()).map(|i| (i * 7 % 11) as f64 - 4.0));
    shaped(&values, shape, device, DType::F32)
}

/// Some view of this shape.
fn view(kind: usize, [a, b, c]: [usize; 3], device: &Device) -> Tensor<3> {
    match kind {
        0 => counting([a, b, c], device),
        1 => counting([c, a, b], device).permute([1, 2, 0]),
        2 => counting([a + 1, b + 2, c + 3], device).slice(s![1.., 1..=b, 2..c + 2]),
        3 => counting([a, b, c], device).flip([0, 2]),
        4 => counting([a, 1, c], device).expand([a, b, c]),
        _ => counting([a, b, 2 * c], device).slice(s![.., .., ..;2]),
    }
}

fn views_and_broadcasts_match_burn(device: &Device) {
    let shape = prop::array::uniform3(prop::sample::select(&[1usize, 2, 3, 7, 40][..]));
    let operand = (0..6usize, prop::array::uniform3(prop::bool::weighted(0.7)));
    for (shape, operands) in seeded((shape, [operand.clone(), operand]), 40) {
        let inputs =
            operands.map(|(kind, full)| view(kind, from_fn(|i| if full[i] { shape[i] } else { 1 }), device));
        let found =
            with_gradients(&inputs, |x| formula::map(|[a, b]| a * b + a, [(&x[0]).into(), (&x[1]).into()]));
        let plain = inputs.map(|input| Tensor::from_data(input.into_data(), &Device::flex()));
        let expected = with_gradients::<3>(&plain, |x| x[0].clone() * x[1].clone() + x[0].clone());
        assert_eq!(found, expected, "{shape:?} {operands:?}");
    }
}

fn work_on_broadcast_inputs_gives_the_same_bits(device: &Device) {
    let shape = [300, 256];
    let positive = |shape: [usize; 2]| counting(shape, device) * 0.37 + 2.0;
    let [rows, columns, full] = [[shape[0], 1], [1, shape[1]], shape].map(positive);
    let run = |a: Tensor<2>, b: Tensor<2>| {
        let formula = |[a, b, x, n]: [Real; 4]| {
            formula::when(x.greater(a), || (a.ln() * n.exp()).max(x), a.lgamma() + b.digamma() * x)
        };
        read(formula::map(formula, [a.into(), b.into(), (&full).into(), 0.5.into()]))
    };
    let copied = |tensor: &Tensor<2>| Tensor::from_data(tensor.clone().expand(shape).into_data(), device);
    assert_same(&run(rows.clone(), columns.clone()), &run(copied(&rows), copied(&columns)));
}

fn empty_tensors_give_empty_results_and_zero_gradients(device: &Device) {
    let (empty, row) =
        (tracked(Tensor::<2>::zeros([0, 3], device)), tracked(Tensor::<2>::ones([1, 3], device)));
    let inputs = || [(&empty).into(), (&row).into()];
    assert_eq!(formula::map(|[x, y]| x * y, inputs()).dims(), [0, 3]);
    assert_eq!(formula::reduce(|[x, y]| x * y, inputs(), 1, Fold::Max).dims(), [0, 1]);
    for (fold, identity) in [(Fold::Sum, 0.0), (Fold::Max, -INF), (Fold::LogSumExp, -INF)] {
        let total = formula::reduce(|[x, y]| x * y, inputs(), 0, fold);
        assert_same(&read(row.grad(&total.backward()).unwrap()), &[0.0; 3]);
        assert_same(&read(total), &[identity; 3]);
    }
}

fn int_and_bool_inputs_are_converted(device: &Device) {
    let counts = Tensor::<2, Int>::from_data([[-3, 4], [5, 6]], device).transpose();
    let mask = Tensor::<2, Bool>::from_data([[true, false]], device);
    let x = shaped(&[0.5, 2.0], [2, 1], device, DType::F32);
    let results = with_gradients(&[x], |x| {
        formula::map(
            |[x, n, keep]| keep.greater(0.0).select(x * n, n),
            [(&x[0]).into(), (&counts).into(), (&mask).into()],
        )
    });
    assert_eq!(results, [vec![-1.5, 5.0, 8.0, 6.0], vec![-3.0, 4.0]]);
    assert_same(&read(formula::map(|[n]| n / 2.0, [counts.into()])), &[-1.5, 2.5, 2.0, 3.0]);
}

fn the_index_follows_the_broadcast_shape(device: &Device) {
    let zeros = || [Tensor::<2>::zeros([3, 700], device).transpose().into()];
    let index = |[x]: [Real; 1]| x + formula::element_index();
    assert_same(&read(formula::map(index, zeros())), &Vec::from_iter((0..2100).map(f64::from)));
    assert_same(&read(formula::reduce(index, zeros(), 0, Fold::Max)), &[2097.0, 2098.0, 2099.0]);
}

fn half_precision_is_rounded_once(device: &Device) {
    let xs = Vec::from_iter((1..200).map(|i| f64::from(i) / 16.0));
    // Neither the intermediate values nor the partial fit in `f16`.
    let steep = |x: &[Tensor<1>]| formula::map(|[x]| ((x * 1e6) + 1.0).ln() - 13.0, [(&x[0]).into()]);
    let total = |x: &[Tensor<1>]| formula::reduce(|[x]| x, [(&x[0]).into()], 0, Fold::LogSumExp);
    for dtype in half_precisions(device) {
        for f in [steep, total] {
            let wide = with_gradients(&[single(&xs, device)], f);
            for (found, wide) in with_gradients(&[vector(&xs, device, dtype)], f).iter().zip(wide) {
                assert_same(found, &read(single(&wide, device).cast(dtype)));
            }
            assert_eq!(f(&[vector(&xs, device, dtype)]).dtype(), dtype);
        }
    }
}

fn numbers_take_the_dtype_and_device_that_they_meet(device: &Device) {
    for dtype in precisions(device) {
        for number in [0.1, 0.3, INF] {
            let sum = formula::map(|[x, n]| x + n, [vector(&[0.0], device, dtype).into(), number.into()]);
            assert_eq!((sum.dtype(), &sum.device()), (dtype, device));
            assert_same(&read(sum), &read(vector(&[number], device, dtype)));
        }
    }
    let alone = formula::map(|[n]| n * n, [Operand::<1>::from(3).to_device(&device.clone().autodiff())]);
    assert!(alone.device() == *device && alone.is_autodiff());
    assert_same(&read(alone), &[9.0]);
}

fn inputs_and_outputs_may_outnumber_the_bindings(device: &Device) {
    const COUNT: usize = 70;
    let inputs = Vec::from_iter((0..COUNT).map(|i| single(&[i as f64, 1.0][..1 + i % 2], device)));
    let results = with_gradients(&inputs, |inputs| {
        formula::map(
            |x: [Real; COUNT]| x.into_iter().fold(Real::from(0.0), |sum, x| sum + x * x),
            from_fn(|i| (&inputs[i]).into()),
        )
    });
    let squares = |step| (0..COUNT).step_by(step).map(|i| (i * i) as f64).sum::<f64>();
    assert_same(&results[0], &[squares(1), squares(2) + (COUNT / 2) as f64]);
    for (i, gradient) in results[1..].iter().enumerate() {
        assert_same(gradient, &if i % 2 == 0 { vec![4.0 * i as f64] } else { vec![2.0 * i as f64, 2.0] });
    }
}

fn rank_eight_works(device: &Device) {
    let (a, b) = (counting([2, 1, 2, 1, 2, 1, 2, 1], device), counting([1, 2, 1, 2, 1, 2, 1, 2], device));
    let found = with_gradients(&[a.clone(), b.clone()], |x| {
        formula::map(|[a, b]| a * b, [(&x[0]).into(), (&x[1]).into()])
    });
    let plain = [a, b].map(|input| Tensor::from_data(input.into_data(), &Device::flex()));
    assert_eq!(found, with_gradients::<8>(&plain, |x| x[0].clone() * x[1].clone()));
}
