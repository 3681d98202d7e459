//! `expand` on the wrappers.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{prelude::*, transform};

fn double(values: &[f64]) -> Tensor<1> {
    vector(values, &Device::flex(), DType::F64)
}

/// At the same rank and at a higher one, it draws and scores as the original does in that shape, and says that it has it.
#[track_caller]
fn check<P: Expand<1, Kind = Float>>(p: &P, size: usize)
where
    P::Expanded<1>: Distribution<1>,
    P::Expanded<2>: Expand<2, Expanded<3>: Distribution<3, Kind = Float>>,
{
    let (same, higher) = (p.expand([size]), p.expand([5, size]).expand([4, 5, size]));
    assert_eq!((same.dims(), higher.dims(), higher.event_rank()), ([size], [4, 5, size], p.event_rank()));
    let draws = higher.sample_with(Key::new(0), higher.dims());
    assert_same(&read(draws.clone()), &read(p.sample_with(Key::new(0), [4, 5, size])));
    assert_same(&read(higher.log_prob(&draws)), &read(p.log_prob(&draws)));

    let first = draws.clone().narrow(0, 0, 1).narrow(1, 0, 1);
    assert_same(&read(higher.log_prob(&first)), &read(p.log_prob(&first)).repeat(20));
    assert!(read(draws).chunks(size).any(|row| row != read(first.clone())), "the draws are copies");
}

#[test]
fn every_wrapper_expands() {
    let (pair, mask) = (double(&[0.25, 0.75]), Tensor::<1, Bool>::from_bool([true, false], &Device::flex()));
    let (unit, weights) = (Normal::new(0.0, 1.0), || Categorical::from_probs(&pair));
    check(&unit.scaled(2.0), 3);
    check(&unit.shifted(&pair), 2);
    check(&unit.shifted(&pair).to_event(1), 2);
    check(&unit.transformed(transform::Exp), 3);
    check(&unit.shifted(&pair).transformed(transform::StickBreaking), 3);
    check(&Masked::new(unit.clone(), &mask), 2);
    check(&ZeroInflated::from_probs(Poisson::new(4.0), &pair), 2);
    check(&MixtureSameFamily::new(weights(), unit.shifted(&pair)), 1);
    check(&Mixture::new(weights(), (Delta::new(0.0), unit.scaled(3.0))), 3);
    let rain = ZeroInflated::from_logits(Gamma::new(2.0, &pair), 0.0).shifted(1.0);
    check(&Masked::new(Mixture::new(weights(), (rain, unit)), &mask).to_event(1), 2);
}

#[test]
fn the_elements_share_their_parameters() {
    let results = with_gradients(&[double(&[2.0]), double(&[0.25])], |p| {
        let wide = ZeroInflated::from_probs(Poisson::new(&p[0]), &p[1]).scaled(2.0).expand([2, 3]);
        wide.mean().reshape([6])
    });
    assert_eq!(results, [vec![3.0; 6], vec![9.0], vec![-24.0]]);
}

#[test]
fn an_expanded_wrapper_meets_a_divergence_of_its_rank() {
    let prior = Normal::new(0.0, 1.0).to_event(1).expand([2, 3]);
    let q = Normal::new(Tensor::<2>::ones([2, 3], &Device::flex()), 1.0).to_event(1);
    assert_close(&read(kl_divergence(&prior, &q)), &[1.5, 1.5], 1e-6);
}

#[test]
fn nothing_is_copied() {
    let huge =
        ZeroInflated::from_probs(Poisson::new(double(&[1.0])), 0.5).shifted(1.0).expand([1 << 20, 1 << 20]);
    assert_eq!(huge.dims(), [1 << 20; 2]);
}

#[test]
fn a_shape_that_does_not_fit_is_named() {
    let pair = double(&[0.25, 0.75]);
    assert_panics("Affine::expand: a draw has shape [2], which does not broadcast to [4, 3]", || {
        Normal::new(0.0, 1.0).shifted(&pair).expand([4, 3])
    });
    assert_panics("MixtureSameFamily::expand: the shape is [4, 2], but needs size 1 on axis 1", || {
        MixtureSameFamily::new(Categorical::from_probs(&pair), Normal::new(&pair, 1.0)).expand([4, 2])
    });
}
