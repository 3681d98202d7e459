//! Programs against plain scalar code: random ones, and the control flow that they rarely reach.

use super::interpreter::{Binary, Expr, INPUTS, Interpreter, POLYNOMIAL, Test, Unary, expressions};
use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{self, Condition, Real, branch, repeat};
use proptest::prelude::*;
use std::array::from_fn;

on_devices!(
    random_programs_agree_with_an_interpreter,
    loops_drop_finished_elements_and_update_all_at_once,
    branches_nest_to_any_depth,
    a_logarithm_decides_whether_its_sum_is_finite,
    branches_on_one_condition_keep_their_order,
    compilers_do_not_rewrite_algebra,
    an_exact_product_and_its_difference_round_once,
);

fn trace_test(test: &Test, variables: &[Real]) -> Condition {
    let value = |x| trace(x, variables);
    match test {
        Test::Less(a, b) => value(a).less(value(b)),
        Test::LessEqual(a, b) => value(a).less_equal(value(b)),
        Test::Equal(a, b) => value(a).equal(value(b)),
        Test::IsNan(x) => value(x).is_nan(),
        Test::Not(test) => !trace_test(test, variables),
        Test::And(tests) => trace_test(&tests[0], variables) & trace_test(&tests[1], variables),
        Test::Or(tests) => trace_test(&tests[0], variables) | trace_test(&tests[1], variables),
    }
}

fn trace(expr: &Expr, variables: &[Real]) -> Real {
    let both = |exprs: &[Expr; 2], variables: &[Real]| exprs.each_ref().map(|x| trace(x, variables));
    match expr {
        Expr::Quarters(n) => (f64::from(*n) / 4.0).into(),
        Expr::Variable(age) => variables[variables.len() - 1 - age % variables.len()],
        Expr::Unary(op, x) => {
            let x = trace(x, variables);
            match op {
                Unary::Neg => -x,
                Unary::Abs => x.abs(),
                Unary::Sqrt => x.sqrt(),
                Unary::Floor => x.floor(),
                Unary::Ln => x.ln(),
                Unary::Ln1p => x.ln_1p(),
                Unary::Exp => x.exp(),
                Unary::ExpM1 => x.exp_m1(),
                Unary::Polynomial => x.polynomial(&POLYNOMIAL),
                Unary::Detach => x.detach(),
            }
        }
        Expr::Binary(op, arguments) => {
            let [a, b] = both(arguments, variables);
            match op {
                Binary::Add => a + b,
                Binary::Sub => a - b,
                Binary::Mul => a * b,
                Binary::Div => a / b,
                Binary::Max => a.max(b),
            }
        }
        Expr::Let(parts) => trace(&parts[1], &[variables, &[trace(&parts[0], variables)]].concat()),
        Expr::Choose { lazy: true, test, arms } => {
            branch(trace_test(test, variables), || trace(&arms[0], variables), || trace(&arms[1], variables))
        }
        Expr::Choose { lazy: false, test, arms } => {
            trace_test(test, variables).select(trace(&arms[0], variables), trace(&arms[1], variables))
        }
        Expr::Loop { limit, first, next, again } => repeat(*limit, both(first, variables), |state| {
            let inner = [variables, &state].concat();
            (both(next, &inner), trace_test(again, &inner))
        })[0],
    }
}

fn random_programs_agree_with_an_interpreter(device: &Device) {
    // Over two blocks and a ragged end, and enough for work on the broadcast input to be hoisted.
    const LENGTH: usize = 1111;
    let programs = if format!("{device:?}").contains("Cube") { 40 } else { 300 };
    let number = prop_oneof![
        20 => (-3.0f32..3.0).prop_map(f64::from),
        3 => (-8..9).prop_map(|n| f64::from(n) / 4.0),
        1 => prop::sample::select(&[INF, -INF, NAN][..]),
    ];
    let numbers = seeded(number, INPUTS * LENGTH);
    let (mut answered, mut asked) = (0, 0);
    let long_enough = |expr: &Expr| (200..6000).contains(&format!("{expr:?}").len());
    for (case, expr) in
        seeded(expressions().prop_filter("a modest size", long_enough), programs).into_iter().enumerate()
    {
        let dtypes = precisions(device);
        let dtype = dtypes[case % dtypes.len()];
        let mut columns: Vec<&[f64]> = numbers.chunks(LENGTH).collect();
        if case % 3 == 0 {
            columns[0] = &columns[0][case..=case];
        }
        let inputs: Vec<_> =
            columns.iter().map(|column| vector(column, device, dtype).expand([LENGTH])).collect();
        let results = with_gradients(&inputs, |inputs| {
            formula::map_with(
                |x: [Real; INPUTS], expr| trace(expr, &x),
                from_fn(|i| (&inputs[i]).into()),
                expr.clone(),
            )
        });
        for element in 0..LENGTH {
            let at = from_fn(|i| columns[i][element % columns[i].len()]);
            asked += 1;
            let Some(expected) = Interpreter::run(&expr, at, epsilon(dtype)) else { continue };
            answered += 1;
            for (part, (column, expected)) in results.iter().zip(expected).enumerate() {
                let found = column[element];
                assert!(
                    is_close(found, expected.value, 0.0)
                        || (found - expected.value).abs() <= 2.0 * expected.error,
                    "part {part} at {at:?} in {dtype:?}: found {found:e}, expected {expected:?}\n{expr:?}",
                );
            }
        }
    }
    assert!(answered > asked * 6 / 10, "the interpreter answered only {answered} of {asked}");
}

fn loops_drop_finished_elements_and_update_all_at_once(device: &Device) {
    const LIMIT: u32 = 100;
    let starts = Vec::from_iter((1..1300).map(f64::from));
    let expected = starts.iter().map(|start| {
        let (mut n, mut previous, mut rounds) = (*start, 0.0, 0);
        while rounds < LIMIT && (rounds == 0 || n != 1.0) {
            (n, previous, rounds) = (if n % 2.0 == 0.0 { n / 2.0 } else { 3.0 * n + 1.0 }, n, rounds + 1);
        }
        previous + start * f64::from(rounds)
    });
    let collatz = |[start]: [Real; 1]| {
        let [_, previous, total] = repeat(LIMIT, [start, 0.0.into(), 0.0.into()], |[n, _, total]| {
            let next = branch((n / 2.0).floor().equal(n / 2.0), || n / 2.0, || 3.0 * n + 1.0);
            ([next, n, total + start], !next.equal(1.0))
        });
        previous + total
    };
    for dtype in precisions(device) {
        let found = formula::map(collatz, [vector(&starts, device, dtype).into()]);
        assert_same(&read(found), &Vec::from_iter(expected.clone()));
    }
}

fn branches_nest_to_any_depth(device: &Device) {
    fn nested(x: Real, depth: i32) -> Real {
        if depth == 24 { x } else { branch(x.greater(depth), || nested(x, depth + 1) + 1.0, || x * depth) }
    }
    let xs = Vec::from_iter((0..700).map(|i| f64::from(i % 30)));
    let results =
        with_gradients(&[single(&xs, device)], |x| formula::map(|[x]| nested(x, 0), [(&x[0]).into()]));
    assert_same(
        &results[0],
        &Vec::from_iter(xs.iter().map(|x| if *x < 24.0 { x * x + x } else { x + 24.0 })),
    );
    assert_same(&results[1], &Vec::from_iter(xs.iter().map(|x| if *x < 24.0 { *x } else { 1.0 })));
}

/// The second joins the first, around a step that needs the first. The third needs that step, and cannot.
fn branches_on_one_condition_keep_their_order(device: &Device) {
    let xs = Vec::from_iter((-40..40).map(|i| f64::from(i) / 4.0));
    let results = formula::map(
        |[x]| {
            let left = x.less(0.0);
            let first = branch(left, || x * x, || x + 1.0);
            let (after, beside) = (first * 3.0, x - 2.0);
            let [second, again] =
                branch(left, || [first * 3.0 + beside, x * x], || [first * beside, x + 1.0]);
            [second, again, branch(left, || after - second, || after * again)]
        },
        [single(&xs, device).into()],
    );
    let expected = |x: f64| match x < 0.0 {
        true => [3.0 * x * x + x - 2.0, x * x, 2.0 - x],
        false => [(x + 1.0) * (x - 2.0), x + 1.0, 3.0 * (x + 1.0) * (x + 1.0)],
    };
    for (position, found) in results.into_iter().enumerate() {
        assert_same(&read(found), &Vec::from_iter(xs.iter().map(|x| expected(*x)[position])));
    }
}

#[allow(clippy::eq_op)]
fn compilers_do_not_rewrite_algebra(device: &Device) {
    for dtype in precisions(device) {
        let (tiny, near_one) = (epsilon(dtype) / 8.0, 1.0 + epsilon(dtype));
        let [absorbed, times_zero, minus_itself, round_trip, not_less, product_error] = formula::map(
            |[x]| {
                let not_less = branch(x.less(1.0), || 0.0.into(), || x.is_nan().select(2.0, 1.0));
                [(1.0 + x) - 1.0, x * 0.0, x - x, x.exp().ln(), not_less, x.mul_sub_exact(x, x * x)]
            },
            [vector(&[tiny, INF, NAN, near_one], device, dtype).into()],
        )
        .map(read);
        assert_same(&absorbed, &[0.0, INF, NAN, 1.0]);
        assert_same(&times_zero, &[0.0, NAN, NAN, 0.0]);
        assert_same(&minus_itself, &[0.0, NAN, NAN, 0.0]);
        assert_same(&round_trip[..3], &[0.0, INF, NAN]);
        assert_same(&not_less, &[0.0, 1.0, 2.0, 1.0]);
        assert_same(&product_error[3..], &[epsilon(dtype).powi(2)]);
    }
}

fn an_exact_product_and_its_difference_round_once(device: &Device) {
    for dtype in precisions(device) {
        let point = |i: u16| [f32::from(i).sqrt(), f32::from(i).ln(), f32::from(i).recip()].map(f64::from);
        // In `f64`, a third fills every bit.
        let (divisor, fused): (f64, fn([f64; 3]) -> f64) = match dtype {
            DType::F32 => (1.0, |[a, b, c]| f64::from((a as f32).mul_add(b as f32, -c as f32))),
            _ => (3.0, |[a, b, c]| a.mul_add(b, -c)),
        };
        let points = Vec::from_iter((2..200).map(|i| point(i).map(|x| x / divisor)));
        let inputs =
            [0, 1, 2].map(|k| vector(&Vec::from_iter(points.iter().map(|p| p[k])), device, dtype).into());
        let found = formula::map(|[a, b, c]| a.mul_sub_exact(b, c), inputs);
        assert_same(&read(found), &Vec::from_iter(points.into_iter().map(fused)));
    }
}

/// No digit of the logarithm is read, so the program drops it.
fn a_logarithm_decides_whether_its_sum_is_finite(device: &Device) {
    let numbers = [-INF, -1.0, 0.0, 1e-30, 2.0, f32::MAX.into(), INF, NAN];
    let rows = combinations(&[&numbers, &numbers]);
    let inputs = columns(&rows, 2, device, DType::F32);
    let kind = |[x, y]: [Real; 2]| {
        let sum = y - x.ln();
        sum.is_finite().select(0.0, sum.is_nan().select(1.0, sum.less(INF).select(2.0, 3.0)))
    };
    let expected = rows.iter().map(|row| match row[1] - row[0].ln() {
        sum if sum.is_finite() => 0.0,
        sum if sum.is_nan() => 1.0,
        sum => 2.0 + f64::from(sum > 0.0),
    });
    assert_same(
        &read(formula::map(kind, [(&inputs[0]).into(), (&inputs[1]).into()])),
        &Vec::from_iter(expected),
    );
}
