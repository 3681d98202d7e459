//! What is refused, and the words in which.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{self, Fold, Operand, Real, repeat, when};

on_devices!(mismatches_and_limits_panic_at_the_call, a_second_device_is_refused);

fn mismatches_and_limits_panic_at_the_call(device: &Device) {
    let ones = |shape: [usize; 2]| Operand::from(Tensor::<2>::ones(shape, device));
    let add = |a, b| formula::map(|[a, b]| a + b, [a, b]);
    assert_panics(
        "formula::map: input 1 has shape [3, 2], which does not broadcast with the shape [2, 2] of input 0",
        || add(ones([2, 2]), ones([3, 2])),
    );
    if device.supports_dtype(DType::F64) {
        let wide = shaped(&[1.0], [1, 1], device, DType::F64);
        assert_panics("input 1 has dtype F64, but input 0 has F32", || add(ones([1, 1]), wide.into()));
    }
    assert_panics("the shape [65536, 65536] has more than the limit of 2147483647 elements", || {
        add(ones([65536, 1]), ones([1, 65536]))
    });
    assert_panics("the rank is 9, and the limit is 8", || {
        formula::map(|[x]| x, [ones([1, 1]).unsqueeze::<9>()])
    });
    assert_panics("formula::reduce: `dim` is -3, but the rank is 2", || {
        formula::reduce(|[x]| x, [ones([1, 1])], -3, Fold::Sum)
    });
    assert_panics("the formula has 20001 steps, and the limit is 20000", || {
        formula::map(|[x]| (0..20_001).fold(x, |x, _| x.sqrt()), [ones([1, 1])])
    });
    assert_panics("loops may run 40200 times in all, and the limit is 30000", || {
        formula::map(
            |[x]| repeat(200, x, |x| (repeat(200, x, |x| (x * x, x.less(2.0))), x.less(2.0))),
            [ones([1, 1])],
        )
    });
    assert_same(&read(add(ones([1, 1]), ones([1, 1]))), &[2.0]);
}

fn a_second_device_is_refused(device: &Device) {
    let add = || {
        formula::map(|[a, b]| a + b, [single(&[1.0], &Device::flex()).into(), single(&[1.0], device).into()])
    };
    if *device == Device::flex() {
        assert_same(&read(add()), &[2.0]);
    } else {
        assert_panics(&format!("input 1 is on {device:?}, but input 0 is on {:?}", Device::flex()), add);
    }
}

#[test]
fn values_cannot_escape_where_they_were_made() {
    let x = || [single(&[1.0], &Device::flex()).into()];
    assert_panics("only inside a formula", || Real::from(1.0));
    assert_panics("was used outside it", || {
        let leaky = |[x]: [Real; 1]| {
            let mut leaked = x;
            let inner = || {
                leaked = x.exp();
                x
            };
            when(x.less(0.0), inner, x) + leaked
        };
        formula::map(leaky, x())
    });
    thread_local!(static KEPT: std::cell::Cell<Option<Real>> = const { std::cell::Cell::new(None) });
    formula::map(|[x]| KEPT.replace(Some(x)).unwrap_or(x), x());
    assert_panics("kept from one formula and used in another", || {
        formula::map(|[x]| x + KEPT.get().unwrap(), x())
    });
}
