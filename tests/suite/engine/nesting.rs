//! A second derivative is right, NaN or refused.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::formula::{self, Operand, Real, branch, jvp, repeat};
use std::cell::OnceCell;

fn slope<const N: usize>(f: impl FnOnce([Real; N]) -> Real, x: [Real; N], i: usize) -> Real {
    jvp(f, x, std::array::from_fn(|j| u32::from(i == j).into())).1
}

fn operands<const N: usize>(rows: &[impl AsRef<[f64]>]) -> [Operand<1>; N] {
    let columns = columns(rows, N, &Device::flex(), DType::F64);
    std::array::from_fn(|i| (&columns[i]).into())
}

/// The derivative in argument `j` of that in argument `i`, at one point.
macro_rules! second {
    ($f:expr, [$i:expr, $j:expr], $point:expr) => {
        read(formula::map(|x| slope(|x| slope($f, x, $i), x, $j), operands(&[$point])))[0]
    };
}

/// Each entry of the Hessian, in both orders, against a difference of first derivatives.
macro_rules! hessians {
    ($($name:ident($($argument:ident in $values:expr),*))*) => {$({
        const N: usize = [$(stringify!($argument)),*].len();
        let along = |x: [Real; N], i: Real| {
            let unit = std::array::from_fn(|j| i.equal(j).select(1.0, 0.0));
            jvp(|[$($argument),*]| Real::$name($($argument),*), x, unit).1
        };
        let positions = Vec::from_iter((0..N).map(|i| i as f64));
        let rows = combinations(&[$(&$values,)* &positions, &positions]);
        let found = read(formula::map(
            move |[$($argument,)* i, j]| {
                let unit = std::array::from_fn(|k| j.equal(k).select(1.0, 0.0));
                jvp(|x| along(x, i), [$($argument),*], unit).1
            },
            operands(&rows),
        ));
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut rows = rows.clone();
            for row in &mut rows {
                let j = row[N + 1] as usize;
                row[j] += step;
            }
            read(formula::map(move |[$($argument,)* i]| along([$($argument),*], i), operands(&rows)))
        });
        for (row, found) in found.into_iter().enumerate() {
            let difference = (above[row] - below[row]) / (2.0 * STEP);
            let error = (found - difference).abs() / found.abs().max(above[row].abs()).max(1e-2);
            assert!(error < 1e-7, "{}{:?}: {found:e}, not {difference:e}", stringify!($name), rows[row]);
        }
    })*};
}

#[test]
fn mixed_derivatives_are_right_in_both_orders() {
    const STEP: f64 = 1.0 / 4_194_304.0;
    let (any, positive, unit) = ([-2.3, -0.4, 0.0, 1.0, 2.0], [0.3, 1.0, 2.0, 10.0], [0.1, 0.5, 0.8]);
    hessians! {
        sin(x in any) cos(x in any) atan2(y in any, x in [0.3, 1.0]) owens_t(h in any, a in any)
        zeta(s in [1.5, 2.0, 5.0], q in positive) lbeta(a in positive, b in positive) beta(a in [-2.4, 1.0], b in positive)
        lchoose(n in positive, k in [0.0, 0.3, 1.0]) poch(x in positive, m in [-0.4, 0.0, 1.0, 2.0])
        igamma(a in positive, x in positive) log_igammac(a in positive, x in positive)
        igamma_grad_a(a in positive, x in positive) random_gamma_grad(a in positive, x in positive)
        igamma_inv(a in positive, p in unit) betainc(a in positive, b in positive, x in unit)
        betainc_inv(a in positive, b in positive, p in unit) boxcox(x in positive, lambda in any)
        xlogy(x in any, y in positive) rel_entr(x in positive, y in positive) kl_div(x in positive, y in positive)
        logaddexp(x in any, y in any) logsubexp(x in [2.5, 9.0], y in any)
    }
}

#[test]
fn at_an_end_or_a_zero_it_is_right_or_nan() {
    assert!(second!(|[a, x]| a.igamma(x), [1, 1], [2.0, 0.0]).is_nan());
    assert!(second!(|[a, p]| a.igamma_inv(p), [1, 1], [1.0, 0.0]).is_nan());
    assert!(second!(|[a, b, x]| a.betainc(b, x), [0, 2], [3.0, 1.0, 1.0]).is_nan());
    assert!(second!(|[a, b, p]| a.betainc_inv(b, p), [2, 2], [1.0, 2.0, 0.0]).is_nan());
    assert!(second!(|[x, lambda]| x.boxcox(lambda), [0, 0], [0.0, 2.0]).is_nan());
    assert!(second!(|[x, m]| x.poch(m), [1, 0], [0.0, 0.3]).is_nan());
    assert!(second!(|[a, b]| a.beta(b), [0, 0], [-2.5, 0.5]).is_nan());

    assert_eq!(second!(|[a, x]| a.igamma(x), [1, 1], [3.0, 0.0]), 0.0);
    assert_eq!(second!(|[a, x]| a.igamma(x), [0, 0], [2.0, 0.0]), 0.0);
    assert_eq!(second!(|[x, y]| x.kl_div(y), [1, 0], [0.0, 4.0]), -0.25);
    assert_eq!(second!(|[x, y]| x.kl_div(y), [1, 1], [0.0, 4.0]), 0.0);
}

/// −(x − loc)²/2, as a family might state it. Each has the right first derivatives.
const LOG_DENSITIES: [fn([Real; 2]) -> Real; 5] = [
    |[x, loc]| {
        let z = x.detach() - loc.detach();
        (-0.5 * z * z).with_partials(&[x, loc], |i, _| [-z, z][i])
    },
    |[x, loc]| {
        let (z, shared) = (x - loc, OnceCell::new());
        (-0.5 * z * z)
            .detach()
            .with_partials(&[x, loc], |i, _| [-1.0, 1.0][i] * *shared.get_or_init(|| x - loc))
    },
    |[x, loc]| {
        let value = (-0.5 * (x - loc).powi(2)).detach();
        value.with_partial(x, |x| loc.detach() - x).with_partial(loc, |loc| x - loc)
    },
    |[x, loc]| (-0.5 * (x - loc.detach()).powi(2)).with_partial(loc, |loc| x - loc),
    |[x, loc]| {
        let [z] = repeat(1, [x - loc], |[z]| ([branch(z.less(0.0), || z.detach(), || z)], false.into()));
        (-0.5 * z * z).detach().with_partials(&[x, loc], |i, _| [-z, z][i])
    },
];

#[test]
fn a_partial_that_reads_a_detached_value_is_not_differentiated() {
    let point = || operands::<2>(&[[1.0, 3.0]]);
    for which in 0..LOG_DENSITIES.len() {
        let first = |x, which: &usize| slope(LOG_DENSITIES[*which], x, 0);
        assert_same(&read(formula::map_with(first, point(), which)), &[2.0]);
        assert_panics("reads a detached value", || {
            formula::map_with(move |x, which| slope(|x| first(x, which), x, 1), point(), which)
        });
        assert_panics("reads a detached value", || {
            formula::map_with(first, [1.0.into(), tracked(single(&[3.0], &Device::flex())).into()], which)
        });
    }
    // Only the third derivative needs the slope of the innermost partial.
    fn cubic([x]: [Real; 1]) -> Real {
        let square = |x: Real| x.powi(2).detach().with_partial(x, |x| 2.0 * x.detach());
        x.powi(3).detach().with_partial(x, |x| 3.0 * square(x))
    }
    assert_eq!(second!(cubic, [0, 0], [2.0]), 12.0);
    assert_panics("reads a detached value", || second!(|x| slope(cubic, x, 0), [0, 0], [2.0]));
}

#[test]
fn a_detached_argument_is_a_constant() {
    assert_eq!(second!(|[x]| x * x * x.detach(), [0, 0], [3.0]), 6.0);
    assert_eq!(second!(|[a, b]| a.lbeta(b.detach()) + b, [0, 1], [3.0, 2.0]), 0.0);
    assert_eq!(second!(|[x, y]| (x * y.detach()).lgamma() + y, [0, 1], [3.0, 2.0]), 0.0);
    // ψ′(3) − ψ′(6).
    let own = second!(|[a]| a.lbeta(a.detach()), [0, 0], [3.0]);
    assert_close(&[own], &[1.0 / 9.0 + 1.0 / 16.0 + 1.0 / 25.0], 1e-14);
}
