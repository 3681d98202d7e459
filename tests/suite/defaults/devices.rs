//! Masks, seeds and defaults that depend on the device.

use crate::support::*;
use burn::{
    backend::{Dispatch, ops::BoolTensorOps},
    nn::loss::Reduction,
    prelude::*,
    tensor::{BoolStore, DType},
};
use burn_prob::{
    formula::{self, Operand},
    loss::DistillationLossConfig,
    prelude::*,
};

on_devices!(a_mask_moves_to_and_from_the_host, integers_move_in_every_type, every_nan_is_seen);

const KEPT: [bool; 6] = [true, false, true, true, false, true];

/// As Burn's `to_device` delivers it from wgpu.
fn wide_mask() -> Tensor<1, Bool> {
    let data = TensorData::from(KEPT.map(u32::from)).convert_dtype(DType::Bool(BoolStore::U32));
    Tensor::from_dispatch(Dispatch::bool_from_data(data, Device::flex().as_dispatch()))
}

#[test]
fn a_mask_of_32_bit_flags_gives_the_right_loss() {
    let (device, gaps) = (Device::flex(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let (student, teacher) = (matrix(&gaps.map(|gap| [0.0, gap]), &device), matrix(&[[0.0; 2]; 6], &device));
    let loss = DistillationLossConfig::new().with_temperature(1.0).init();
    // From a fair coin to one with these log odds, the divergence is ln cosh(gap/2).
    let kept = gaps.iter().zip(KEPT).filter(|(_, kept)| *kept).map(|(gap, _)| (gap / 2.0).cosh().ln());
    let found = loss.forward_masked(student, teacher, wide_mask(), Reduction::Mean);
    assert_close(&read(found), &[mean(&Vec::from_iter(kept))], 3e-7);
    assert_same(&read(Operand::<1>::from(wide_mask()).into_tensor(&device)), &KEPT.map(f64::from));
}

fn a_mask_moves_to_and_from_the_host(device: &Device) {
    let (host, expected) = (Device::flex(), KEPT.map(|kept| if kept { -2.0 } else { 0.0 }));
    let masks = [Tensor::from_data(KEPT, device), Tensor::from_data(KEPT, &host), wide_mask()];
    for (mask, target) in masks.into_iter().zip([&host, device, device]) {
        let is_moved = mask.device() != *target;
        let masked = Masked::new(Exponential::new(1.0), mask).to_device(target);
        assert_same(&read(masked.log_prob(single(&[2.0; 6], target))), &expected);
        if is_moved {
            assert_same(&read(masked.mask().float()), &KEPT.map(f64::from));
        }
    }
}

fn integers_move_in_every_type(device: &Device) {
    use DType::*;
    let host = Device::flex();
    for dtype in [I64, I32, I16, I8, U64, U32, U16, U8] {
        let there =
            Operand::<1>::from(Tensor::<1, Int>::from_data([0, 1, 127], (&host, dtype))).to_device(device);
        for operand in [there.to_device(&host), there] {
            assert_same(&read(formula::map(|[x]| x + 0.5, [operand])), &[0.5, 1.5, 127.5]);
        }
    }
}

fn every_nan_is_seen(device: &Device) {
    for dtype in precisions(device) {
        let greatest = dtype.finfo().expect("a float type").max;
        let x = vector(&[NAN, -NAN, INF, -INF, greatest, -1.0, -0.0], device, dtype);
        let flags = formula::map(
            |[x]| {
                [x.is_nan(), !x.equal(x), x.is_finite(), (x + -x).is_nan()].map(|flag| flag.select(1.0, 0.0))
            },
            [x.into()],
        );
        let expected =
            [[1, 1, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1], [1, 1, 1, 1, 0, 0, 0]];
        assert_eq!(flags.map(read), expected.map(|row| row.map(f64::from)));
    }
}
