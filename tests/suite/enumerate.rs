//! Listing a finite support.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{NotEnumerable, formula::Operand, prelude::*, transform};

fn double(values: &[f64]) -> Tensor<1> {
    vector(values, &Device::flex(), DType::F64)
}

/// The list, once it is known that each element's probabilities add up to 1.
#[track_caller]
fn listed<P: Enumerate<D>, const D: usize, const E: usize>(p: &P) -> Vec<f64> {
    let values = p.enumerate_support::<E>().unwrap();
    assert_eq!(values.dims()[1..], p.dims());
    let masses = p.prob(&values);
    let (tolerance, totals) = (8.0 * epsilon(masses.dtype()), read(masses.sum_dim(0)));
    assert_close(&totals, &vec![1.0; totals.len()], tolerance);
    read(Operand::<E>::from(values).into_tensor(&p.device()))
}

#[track_caller]
fn list<P: Enumerate<1>>(p: &P) -> Vec<f64> {
    listed::<P, 1, 2>(p)
}

#[test]
fn families_list_their_values() {
    assert_eq!(list(&Bernoulli::from_probs(double(&[0.0, 0.3]))), [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(list(&Binomial::from_probs(3, 0.25)), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(list(&BetaBinomial::new(2.0, 3.0, 2)), [0.0, 1.0, 2.0]);
    assert_eq!(list(&Delta::new(double(&[0.1, -7.0]))), [0.1, -7.0]);
    assert_eq!(
        list(&DiscreteUniform::new(double(&[-1.0, 1e12]), double(&[0.0, 1e12]))),
        [-1.0, 1e12, 0.0, 1e12 + 1.0]
    );
    assert_eq!(list(&Hypergeometric::new(10, double(&[8.0, 1.0]), 4)), [2.0, 0.0, 3.0, 1.0, 4.0, 2.0]);
    assert_eq!(list(&OrderedLogistic::new(double(&[0.5]), double(&[-1.0, 1.0]))), [0.0, 1.0, 2.0]);

    let rows = matrix(&[[1.0, 2.0, 1.0], [0.0, 0.0, 1.0]], &Device::flex());
    assert_eq!(listed::<_, 2, 3>(&Categorical::from_probs(&rows)), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
    let identity = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    assert_eq!(
        listed::<_, 2, 3>(&OneHotCategorical::from_probs(&rows)),
        identity.map(|row| row.repeat(2)).concat()
    );
    assert_eq!(list(&Multinomial::from_probs(2, double(&[0.25, 0.75]))), [2.0, 0.0, 1.0, 1.0, 0.0, 2.0]);
    let totals = matrix(&[[3.0], [1.0]], &Device::flex());
    assert_eq!(listed::<_, 2, 3>(&Multinomial::from_probs(totals, &rows)).len(), 10 * 6);
    let orders = [
        [0.0, 1.0, 2.0],
        [0.0, 2.0, 1.0],
        [1.0, 0.0, 2.0],
        [1.0, 2.0, 0.0],
        [2.0, 0.0, 1.0],
        [2.0, 1.0, 0.0],
    ];
    assert_eq!(list(&PlackettLuce::from_probs(double(&[1.0, 2.0, 3.0]))), orders.concat());
}

fn ranges_that_differ_are_padded(device: &Device) {
    let heads = Binomial::from_probs(single(&[0.0, 2.0], device), 0.5);
    assert_eq!(list(&heads), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
    assert_eq!(
        list(&heads.scaled(-2.0).shifted(single(&[7.0, 0.5], device))),
        [7.0, -3.5, 8.0, -1.5, 9.0, 0.5]
    );
    assert_eq!(list(&heads.to_event(1)), [0.0, 0.0, 0.0, 1.0, 0.0, 2.0]);
}

on_devices!(ranges_that_differ_are_padded);

#[test]
fn wrappers_list_each_value_once() {
    let (coin, even) = (Bernoulli::from_probs(0.25), || Categorical::from_probs(double(&[0.5, 0.5])));
    assert_eq!(list(&ZeroInflated::from_probs(coin.clone(), 0.5)), [0.0, 1.0]);
    let apart = ZeroInflated::from_probs(coin.shifted(double(&[-1.0, 2.5])), 0.5);
    assert_eq!(list(&apart), [-1.0, 0.0, 0.0, 2.5, 1.0, 3.5]);
    assert_eq!(
        list(&MixtureSameFamily::new(even(), coin.shifted(double(&[1e8, 0.0])))),
        [0.0, 1.0, 1e8, 1e8 + 1.0]
    );
    assert_eq!(list(&Mixture::new(even(), (Delta::new(1.0), Binomial::from_probs(2, 0.5)))), [0.0, 1.0, 2.0]);
    assert_close(&list(&coin.transformed(transform::Exp)), &[1.0, 1f64.exp()], 1e-6);
    let classes = (Categorical::from_probs(double(&[1.0, 2.0, 3.0])), even());
    assert_eq!(list(&Mixture::new(even(), classes)), [0.0, 1.0, 2.0]);

    let points = Delta::new(double(&[3.0, 1.0, 2.0, 2.0]).reshape([2, 2]));
    assert_eq!(listed::<_, 2, 3>(&MixtureSameFamily::new(even(), points)), [1.0, 2.0, 3.0, 3.0]);
}

#[test]
fn bounds_make_a_support_finite() {
    let (counts, ends) = (Poisson::new(3.0), double(&[2.0, 3.5]));
    assert_eq!(list(&Truncated::new(counts.clone(), 0.5, &ends)), [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    assert_eq!(list(&Truncated::new(counts.scaled(-0.5), -1.2, double(&[-0.1]))), [-1.0, -0.5]);
    assert_eq!(list(&Censored::new(counts, -INF, &ends)), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 3.5]);
    let points = ZeroInflated::from_probs(Binomial::from_probs(2, 0.5).shifted(0.5), 0.5);
    assert_eq!(list(&Truncated::new(points, -1.0, double(&[2.0]))), [0.0, 0.5, 1.5]);

    let unit = Normal::new(double(&[0.0]), 1.0);
    assert_eq!(list(&Discretized::new(unit.clone(), -1, 1)), [-1.0, 0.0, 1.0]);
    assert_eq!(list(&Discretized::with_levels(unit.clone(), -1.0, 1.0, 5)), [-1.0, -0.5, 0.0, 0.5, 1.0]);
    assert_eq!(list(&Folded::new(Binomial::from_probs(3, double(&[0.25])).shifted(-1.0))), [0.0, 1.0, 2.0]);
    assert!(matches!(
        Censored::new(unit, -1.0, 1.0).enumerate_support::<2>(),
        Err(NotEnumerable::Infinite { .. })
    ));
}

#[test]
fn events_are_listed_whole() {
    let coins = Bernoulli::from_probs(double(&[0.25, 0.5]));
    assert_eq!(list(&coins.to_event(1)), [0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0]);
    let picks = OneHotCategorical::from_probs(double(&[1.0, 2.0, 3.0])).expand([4, 2, 3]).to_event(2);
    assert_eq!(listed::<_, 3, 4>(&picks).len(), 9 * 24);
    let even = Categorical::from_probs(double(&[0.5, 0.5]));
    assert_eq!(
        list(&Mixture::new(even, (Delta::new(1.0).expand([2]).to_event(1), coins.to_event(1)))).len(),
        8
    );

    let kept = Tensor::<1, Bool>::from_bool([true, false], &Device::flex());
    let padded = Masked::new(Binomial::from_probs(double(&[2.0, NAN]), 0.5), kept).to_event(1);
    assert_eq!(list(&padded), [0.0, 0.0, 1.0, 0.0, 2.0, 0.0]);
}

#[test]
fn points_that_differ_by_a_rounding_are_one() {
    let even = || Categorical::from_probs(double(&[0.5, 0.5]));
    // 3 × 0.1 is the float above 0.3.
    let tenths = Mixture::new(even(), (Binomial::from_probs(4, 0.5).scaled(0.1), Delta::new(0.3)));
    assert_eq!(list(&tenths), [0.0, 0.1, 0.2, 0.3, 0.4]);
    let neighbours = [0.3, 0.3f64.next_up()];
    assert_eq!(list(&MixtureSameFamily::new(even(), Delta::new(double(&neighbours)))), neighbours);
}

#[test]
fn an_expectation_has_its_gradients() {
    let results = with_gradients(&[double(&[0.25]), double(&[2.0])], |x| {
        let p = ZeroInflated::from_probs(Binomial::from_probs(3, &x[0]).shifted(&x[1]), 0.5);
        let values = p.enumerate_support::<2>().unwrap();
        (p.prob(&values) * values).sum()
    });
    assert_close(&results.concat(), &[1.375, 1.5, 0.5], 1e-14);
}

#[test]
fn each_dtype_and_an_invalid_or_empty_batch_is_listed() {
    let device = Device::flex();
    for dtype in [DType::F16, DType::BF16, DType::F64] {
        let p = ZeroInflated::from_probs(
            Binomial::from_probs(2, 0.5).shifted(1.0),
            vector(&[0.5], &device, dtype),
        );
        assert_eq!(
            (list(&p), p.enumerate_support::<2>().unwrap().dtype()),
            (vec![0.0, 1.0, 2.0, 3.0], dtype)
        );
    }
    let values = Binomial::from_probs(double(&[1.0, NAN]), 0.5).enumerate_support::<2>().unwrap();
    assert_same(&read(values), &[0.0, NAN, 1.0, NAN]);
    assert_eq!(
        Bernoulli::from_probs(double(&[])).shifted(1.0).enumerate_support::<2>().unwrap().dims(),
        [2, 0]
    );
}

#[test]
fn what_cannot_be_listed_is_named() {
    fn error<P: Enumerate<1>>(p: P) -> NotEnumerable {
        p.enumerate_support::<2>().map(|values| values.dims()).unwrap_err()
    }
    assert_eq!(error(Normal::new(0.0, 1.0)).to_string(), "enumerate_support: the support Real is not finite");
    let inflated = ZeroInflated::from_probs(Poisson::new(3.0), 0.5);
    assert!(matches!(error(inflated), NotEnumerable::Infinite { .. }));
    assert_eq!(
        error(Binomial::from_probs(double(&[1e12 - 1.0]), 0.5)).to_string(),
        "enumerate_support: there are 1e12 values of shape [1], and the limits are 16777216 values and 268435456 entries in all",
    );
    assert!(matches!(error(Binomial::from_probs(1e6, 0.5).expand([1000])), NotEnumerable::TooLarge { .. }));
    assert_eq!(
        error(Binomial::from_probs(300, vector(&[0.5], &Device::flex(), DType::BF16))).to_string(),
        "enumerate_support: BF16 does not hold each whole number as far as 300: use a wider dtype",
    );
}
