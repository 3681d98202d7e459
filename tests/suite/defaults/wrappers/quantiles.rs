//! A wrapper's discrete quantile is the least point whose exact CDF reaches p.

use super::*;

#[test]
fn a_tie_goes_to_the_lesser_point() {
    for dtype in [DType::F32, DType::F64] {
        let of = |values: &[f64]| vector(values, &Device::flex(), dtype);
        // The CDF in sixty-fourths. Just past each tie, the next point is due.
        let check = |icdf: &dyn Fn(Tensor<1>) -> Vec<f64>, sums: &[f64], first: f64| {
            let points = Vec::from_iter((0..sums.len()).map(|k| first + k as f64));
            assert_same(&icdf(of(sums) / 64.0), &points);
            let past = icdf(of(sums) / 64.0 * (1.0 + epsilon(dtype)));
            assert_same(&Vec::from_iter(past.iter().map(|k| k - 1.0)), &points);
        };
        let coins = Binomial::from_probs(4, of(&[0.5]));
        check(&|p| read(coins.scaled(-1.0).icdf(p)), &[4.0, 20.0, 44.0, 60.0], -4.0);
        let gated = ZeroInflated::from_probs(coins.clone(), 0.25);
        check(&|p| read(gated.icdf(p)), &[19.0, 31.0, 49.0, 61.0], 0.0);
        check(&|p| read(gated.scaled(-1.0).icdf(p)), &[3.0, 15.0, 33.0, 45.0], -4.0);
        let mixture = mixed(of(&[0.25, 0.75]), Binomial::from_probs(of(&[2.0, 4.0]), 0.5));
        check(&|p| read(mixture.icdf(column(p))), &[7.0, 27.0, 49.0, 61.0], 0.0);
        let sixths = mixed(of(&[1.0; 6]), Delta::new(of(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])));
        assert_same(&read(sixths.icdf(0.5)), &[3.0]);
    }
}

#[test]
fn a_far_tail_counts() {
    // P(X > k) = (1 − c)ᵏ⁺¹.
    let (chance, p) = (1.0 / 1024.0, f64::from(0.999_999f32));
    let least = |tail: f64| (tail.ln() / f64::ln_1p(-chance)).ceil() - 1.0;
    let waits = Geometric::from_probs(floats(&[chance]));
    assert_same(
        &read(ZeroInflated::from_probs(waits.clone(), 0.25).icdf(floats(&[p]))),
        &[least((1.0 - p) / 0.75)],
    );
    let mixture = mixed(floats(&[0.25, 0.75]), Geometric::from_probs(floats(&[0.5, chance])));
    assert_same(&read(mixture.icdf(floats(&[p]))), &[least((1.0 - p) / 0.75)]);
    // A plain probability is not rounded.
    let gated = ZeroInflated::from_probs(waits.clone(), floats(&[0.25]));
    assert_same(
        &[gated.icdf(0.999_999), mixture.icdf(0.999_999)].map(read).concat(),
        &[least(1e-6 / 0.75); 2],
    );
    let small = [1e-6, 1e-12, 1e-30];
    assert_same(&read(waits.scaled(-1.0).icdf(floats(&small))), &small.map(|p| -least(p)));
    assert_same(&read(waits.scaled(-1.0).icdf(floats(&[0.0, 1.0, 2.0]))), &[-INF, 0.0, NAN]);
}

#[test]
fn a_quantile_follows_its_atom() {
    let found =
        with_gradients(&[double(&[1.0, 4.0])], |x| mixed(double(&[0.5; 2]), Delta::new(&x[0])).icdf(0.7));
    assert_same(&found.concat(), &[4.0, 0.0, 1.0]);
}
