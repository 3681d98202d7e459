//! KL by its definition, from the densities alone.

use super::families::Member;
use crate::{
    conformance::space::{nodes, product},
    support::*,
};
use burn::{
    prelude::*,
    tensor::{DType, activation::softmax},
};
use burn_prob::{
    Support, formula,
    transform::{Bijection, Transform, biject_to},
};
use std::f64::consts::TAU;

/// Points `[n, ..]`, and the logarithms of their weights.
type Rule = (Tensor<3>, Tensor<3>);

/// The image under `map` of u = `centre` + `unit` sinh t, for `count` values of t on each axis. There the
/// trapezoidal rule converges faster than any power. It also gives u.
fn grid(map: &Bijection, [centre, unit]: [Tensor<3>; 2], count: usize, reach: f64) -> (Rule, Tensor<3>) {
    let axes = centre.dims()[2];
    let (step, total) = (2.0 * reach / (count - 1) as f64, count.pow(axes as u32));
    let node = |i: usize| (i / axes / count.pow((i % axes) as u32) % count) as f64 * step - reach;
    let t =
        shaped(&Vec::from_iter((0..total * axes).map(node)), [total, 1, axes], &Device::flex(), DType::F64);
    let u = t.clone().sinh() * unit.clone() + centre;
    let (points, log_det) = map.forward_and_log_det(u.clone());
    ((points, log_det.sum_dim(2) + (t.cosh() * unit * step).log().sum_dim(2)), u)
}

/// The points move with the ends of the support and with any `corner` of the density, so gradients pass through.
fn rule(p: &Member, corner: Option<&Tensor<2>>) -> Rule {
    let ([rows, columns], device) = (p.dims, &Device::flex());
    let filled = |size: usize, x: f64| Tensor::<3>::full([1, 1, size], x, (device, DType::F64));
    let map = match &p.support {
        Support::Integers(..) => {
            let counts = Vec::from_iter((0..120).map(f64::from));
            return (shaped(&counts, [120, 1, 1], device, DType::F64), filled(1, 0.0));
        }
        Support::Counts(_) => {
            return (Tensor::<2>::eye(columns, device).cast(DType::F64).unsqueeze_dim(1), filled(1, 0.0));
        }
        Support::Sphere => {
            // In three dimensions, the height and the longitude are uniform.
            let turns = Vec::from_iter((0..48).map(|k| (f64::from(k) * TAU / 48.0, TAU / 48.0)));
            let rule = product(&[nodes([-1.0, 1.0], 1.0, 0.1, 3.0), turns], |u| {
                let radius = (1.0 - u[0] * u[0]).sqrt();
                (vec![radius * u[1].cos(), radius * u[1].sin(), u[0]], 1.0)
            });
            let (points, weights): (Vec<_>, Vec<_>) = rule.into_iter().unzip();
            let column = |values: &[f64], size| shaped(values, [weights.len(), 1, size], device, DType::F64);
            return (column(&points.concat(), 3), column(&weights, 1).log());
        }
        support => biject_to(support.clone()).expect("the support is continuous"),
    };
    let axes = map.inverse_dims([1, rows, columns])[2];
    let standard = [filled(axes, 0.0), filled(axes, 1.0)];
    match (axes, corner) {
        (1, Some(corner)) => grid(&map, [corner.clone().unsqueeze(), filled(1, 1.0)], 40_000, 4.5).0,
        (1, None) => grid(&map, standard, 900, if matches!(p.support, Support::Real) { 24.0 } else { 4.5 }).0,
        _ => {
            // A rough first pass finds where the mass lies.
            let ((points, ln_weights), u) = grid(&map, standard, 13, 2.0);
            let mass = softmax(((p.log_prob)(points) + ln_weights).detach(), 0);
            let centre = (u.clone() * mass.clone()).sum_dim(0);
            let stddev = ((u - centre.clone()).square() * mass).sum_dim(0).sqrt();
            let (count, reach) = if axes == 2 { (45, 3.0) } else { (31, 2.3) };
            grid(&map, [centre, stddev * 2.5], count, reach).0
        }
    }
}

/// If either density has a corner, give the centre of `p`.
pub fn kl(p: &Member, q: &Member, corner: Option<&Tensor<2>>) -> Tensor<2> {
    let (points, ln_weights) = rule(p, corner);
    let terms = formula::map(
        |[own, other, ln_weight]| {
            // Points of less mass than this may have been rounded onto an end of q's support.
            let mass = (own + ln_weight).exp();
            mass.greater(1e-22).select(mass * (own - other), 0.0)
        },
        [(p.log_prob)(points.clone()).into(), (q.log_prob)(points).into(), ln_weights.into()],
    );
    terms.sum().unsqueeze()
}
