//! A draw that is not scored asks for no log-determinant.

use burn::prelude::*;
use burn_prob::{
    prelude::*,
    transform::{Exp, Independent, Transform},
};

#[derive(Clone, Debug)]
struct Double;

impl Transform for Double {
    fn forward<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
        x * 2.0
    }

    fn forward_and_log_det<const E: usize>(&self, _: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        panic!("no log-determinant is needed")
    }

    fn inverse_and_log_det<const E: usize>(&self, _: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        panic!("no inverse is needed")
    }
}

#[test]
fn a_plain_draw_takes_the_value_alone_through_wrappers() {
    let base = Normal::new(Tensor::<1>::zeros([4], &Device::flex()), 1.0);
    let doubled = base.transformed(Exp.then(Independent::new(Double, 1)));
    let expected = (base.transformed(Exp).sample_with(Key::new(0), [3, 4]) * 2.0).into_data();
    assert_eq!(doubled.sample_with(Key::new(0), [3, 4]).into_data(), expected);
    assert_eq!(doubled.rsample_with(Key::new(0), [3, 4]).into_data(), expected);
}
