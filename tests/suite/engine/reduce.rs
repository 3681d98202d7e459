//! Folds along an axis.

use super::tensors::counting;
use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{self, Fold, Operand, repeat};

on_devices!(
    folds_match_burn_along_every_axis,
    masked_tied_and_nan_rows,
    long_sums_keep_their_digits,
    long_loops_are_not_cut_short_in_a_fold,
);

fn folds_match_burn_along_every_axis(device: &Device) {
    // Between them: short and long rows, few and many kept elements inside, and several tasks.
    for [a, b, c] in [[3, 5, 2], [2, 70, 33], [2, 130, 600], [1, 40_000, 3], [3000, 2, 32]] {
        let ramp = Vec::from_iter((0..a * b * c).map(|i| (i * 7919 % 200_003) as f64 / 65536.0));
        let inputs = [shaped(&ramp, [a, b, c], device, DType::F32), counting([1, 1, c], device) / 16.0 + 1.0];
        let wide =
            inputs.clone().map(|x| Tensor::<3>::from_data(x.into_data(), (&Device::flex(), DType::F64)));
        for (dim, fold) in
            (0..3).flat_map(|dim| [Fold::Sum, Fold::Max, Fold::LogSumExp].map(|fold| (dim, fold)))
        {
            let found = with_gradients(&inputs, |x| {
                formula::reduce(|[x, w]| x * w, [(&x[0]).into(), (&x[1]).into()], dim as isize - 3, fold)
            });
            let expected = with_gradients(&wide, |x| {
                let y = x[0].clone() * x[1].clone();
                match fold {
                    Fold::Sum => y.sum_dim(dim),
                    Fold::LogSumExp => y.exp().sum_dim(dim).log(),
                    _ => {
                        let peaks = y
                            .clone()
                            .equal(y.clone().max_dim(dim).expand(y.shape()))
                            .float()
                            .cast(DType::F64);
                        (y * peaks.clone()).sum_dim(dim) / peaks.sum_dim(dim)
                    }
                }
            });
            found.iter().zip(&expected).for_each(|(found, expected)| assert_close(found, expected, 1e-6));
        }
    }
}

fn masked_tied_and_nan_rows(device: &Device) {
    let rows =
        [[-INF, -INF], [-INF, 3.0], [2.0, 2.0], [0.0, -20.0], [1000.0, -1000.0], [INF, 1.0], [NAN, 1.0]];
    let x = [matrix(&rows, device)];
    let run = |fold| with_gradients(&x, |x| formula::reduce(|[x]| x, [(&x[0]).into()], 1, fold));
    let (max, soft, tiny) = (run(Fold::Max), run(Fold::LogSumExp), (-20f64).exp());
    assert_same(&max[0], &[-INF, 3.0, 2.0, 0.0, 1000.0, INF, NAN]);
    assert_same(&max[1], &[0.0, 0.0, 0.0, 1.0, 0.5, 0.5, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, NAN, NAN]);
    assert_close(&soft[0], &[-INF, 3.0, 2.0 + 2f64.ln(), tiny, 1000.0, INF, NAN], 2e-7);
    assert_close(&soft[1], &[0.0, 0.0, 0.0, 1.0, 0.5, 0.5, 1.0, tiny, 1.0, 0.0, 1.0, 0.0, NAN, NAN], 2e-7);
}

fn long_sums_keep_their_digits(device: &Device) {
    let tenths = Operand::<1>::from(0.1).to_device(device).expand([10_000_000, 1]);
    assert_close(&read(formula::reduce(|[x]| x, [tenths], 0, Fold::Sum)), &[1e6], 2e-6);
}

fn long_loops_are_not_cut_short_in_a_fold(device: &Device) {
    let count_up = |[x]: [formula::Real; 1]| repeat(30_000, x, |x| (x + 1.0, x.less(1e6)));
    assert_same(
        &read(formula::reduce(count_up, [Tensor::<1>::zeros([9], device).into()], 0, Fold::Sum)),
        &[270_000.0],
    );
}

/// The CPU takes many short rows side by side, and reads a long row in groups.
#[test]
fn every_element_reaches_its_own_total() {
    for [a, b, c] in [[5, 1025, 2], [3, 1500, 7], [2, 30_000, 31], [1003, 15, 1], [9, 1100, 1]] {
        let mut numbers = Vec::from_iter(seeded(-9999..9999, a * b * c).into_iter().map(f64::from));
        numbers[(b + b / 2) * c] = NAN;
        let x = shaped(&numbers, [a, b, c], &Device::flex(), DType::F64);
        let greater = |a: f64, b: f64| if a.is_nan() || a > b { a } else { b };
        for (fold, combine) in [(Fold::Sum, (|a, b| a + b) as fn(f64, f64) -> f64), (Fold::Max, greater)] {
            let total = |at: usize| (0..b).map(|j| numbers[(at / c * b + j) * c + at % c]).reduce(combine);
            let expected = Vec::from_iter((0..a * c).filter_map(total));
            assert_same(&read(formula::reduce(|[x]| x, [(&x).into()], 1, fold)), &expected);
        }
    }
}
