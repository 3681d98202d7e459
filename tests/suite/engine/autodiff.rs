//! Derivatives inside a formula, and its place in Burn's graph.

use crate::support::*;
use burn::prelude::*;
use burn_prob::formula::{self, Fold, Operand, Real, jvp, repeat};

on_devices!(
    graphs_work_with_and_without_checkpointing,
    each_output_has_its_own_gradient,
    zero_times_infinity_is_zero,
    derivatives_nest_and_rules_may_name_each_other,
    a_series_waits_for_its_derivative,
    broadcast_gradients_keep_their_digits,
    threads_share_formulas,
    a_detached_leaf_gets_no_gradient,
);

fn graphs_work_with_and_without_checkpointing(device: &Device) {
    for graph in [device.clone().autodiff(), device.clone().autodiff().gradient_checkpointing()] {
        let x = single(&[1.0, 2.0], &graph).require_grad();
        let (untracked, plain) = (single(&[3.0, 4.0], &graph), single(&[5.0, 6.0], device));
        let y = x.clone() * 2.0 + 1.0;
        let z = formula::map(
            |[a, b, c, d]| a * b * c + d,
            [(&y).into(), (&y).into(), untracked.into(), plain.into()],
        );
        assert_eq!(z.device().gradient_checkpointing_strategy(), graph.gradient_checkpointing_strategy());
        let total = formula::reduce(|[z]| z, [(z.clone() * z * y).into()], 0, Fold::Sum);
        // z = c y² + d is 32 and 106, and the gradient is 2 (z² + 4 z c y²).
        assert_same(&read(x.grad(&total.backward()).unwrap()), &[8960.0, 107_272.0]);
    }
}

fn each_output_has_its_own_gradient(device: &Device) {
    let inputs = [single(&[2.0], device), single(&[3.0], device), single(&[4.0], device)];
    let results = with_gradients(&inputs, |x| {
        let operands = [0, 1, 2].map(|i| (&x[i]).into());
        let [product, _unused, square, constant] =
            formula::map(|[a, b, _]| [a * b, b.exp(), a * a, 7.0.into()], operands);
        product * 10.0 + square + constant
    });
    assert_eq!(results, [[71.0], [34.0], [20.0], [0.0]]);
}

fn zero_times_infinity_is_zero(device: &Device) {
    let x = [single(&[0.0, 4.0], device)];
    let masked = with_gradients(&x, |x| {
        formula::map(|[x]| x.sqrt(), [(&x[0]).into()]) * single(&[0.0, 1.0], device).autodiff()
    });
    assert_same(&masked[1], &[0.0, 0.25]);
    let inside =
        with_gradients(&x, |x| formula::map(|[x]| x.less(1.0).select(0.0, x).ln(), [(&x[0]).into()]));
    assert_same(&inside[1], &[0.0, 0.25]);
}

fn derivatives_nest_and_rules_may_name_each_other(device: &Device) {
    fn cosh(x: Real) -> Real {
        (0.5 * (x.exp() + (-x).exp())).detach().with_partial(x, sinh)
    }
    fn sinh(x: Real) -> Real {
        (0.5 * (x.exp() - (-x).exp())).detach().with_partial(x, cosh)
    }
    fn derivative(f: impl FnOnce(Real) -> Real, x: Real) -> Real {
        jvp(|[x]| f(x), [x], [1.0.into()]).1
    }
    let inputs = [single(&[0.5], device), single(&[1.5], device)];
    let results = with_gradients(&inputs, |x| {
        formula::map(
            |[a, x]| derivative(|x| derivative(|x| cosh(a * x), x), x),
            [(&x[0]).into(), (&x[1]).into()],
        )
    });
    let (cosh, sinh) = (0.75f64.cosh(), 0.75f64.sinh());
    assert_close(&results.concat(), &[0.25 * cosh, cosh + 0.375 * sinh, 0.125 * sinh], 3e-7);

    // The levels must not be confused: d/dx (x · d/dy (x + y)) is 1, not 2.
    let nested = formula::map(|[x]| derivative(|x| x * derivative(|y| x + y, x), x), [(&inputs[0]).into()]);
    assert_same(&read(nested), &[1.0]);
}

fn a_series_waits_for_its_derivative(device: &Device) {
    // At x = 0 every term is 0, but its derivative is not.
    let geometric = |[x]: [Real; 1]| {
        repeat(60, [0.0.into(), x], |[sum, term]| ([sum + term, term * 0.5], term.still_changes(sum)))[0]
    };
    let results = with_gradients(&[single(&[0.0], device)], |x| formula::map(geometric, [(&x[0]).into()]));
    assert_close(&results.concat(), &[0.0, 2.0], 2e-7);
}

fn broadcast_gradients_keep_their_digits(device: &Device) {
    const ROWS: usize = 1 << 21;
    let tenths = Operand::<1>::from(0.1).expand([ROWS, 2]);
    let weights = Tensor::<2>::ones([1, 2], device);
    let weights = tracked(weights);
    let product = formula::map(|[w, x]| w * x, [(&weights).into(), tenths]);
    assert_close(&read(weights.grad(&product.backward()).unwrap()), &[0.1 * ROWS as f64; 2], 2e-6);
}

fn threads_share_formulas(device: &Device) {
    std::thread::scope(|scope| {
        for thread in 1..5 {
            scope.spawn(move || {
                for round in 0..10 {
                    let x = f64::from(thread * round);
                    let results = with_gradients(&[single(&[x; 3], device)], |x| {
                        formula::map(|[x]| x * x, [(&x[0]).into()])
                    });
                    assert_eq!(results, [[x * x; 3], [2.0 * x; 3]]);
                }
            });
        }
    });
}

fn a_detached_leaf_gets_no_gradient(device: &Device) {
    let results = with_gradients(&[single(&[3.0], device)], |x| {
        formula::map(|[a, b]| a * b, [(&x[0]).into(), Operand::from(&x[0]).detach()])
    });
    assert_eq!(results, [[9.0], [3.0]]);
}
