//! The crate's formulas, called from a user's, give what the methods on tensors give.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Call, Real, repeat},
    prelude::*,
    random::Stream,
};

/// The last element is outside the domain.
fn parameters() -> Tensor<1> {
    vector(&[0.25, 0.75, NAN], &Device::flex(), DType::F64)
}

/// The values and the gradients of a formula, and of a method.
#[track_caller]
fn assert_agree(formula: impl Fn([Real; 1]) -> Real, method: impl Fn(&Tensor<1>) -> Tensor<1>) {
    let found = with_gradients(&[parameters()], |x| {
        Call::new("member").input("a", &x[0]).key(Key::new(5)).map(formula)
    });
    assert!(found[0][1].is_finite() && found[0][2].is_nan());
    assert_close(&found.concat(), &with_gradients(&[parameters()], |x| method(&x[0])).concat(), 1e-14);
}

macro_rules! agree {
    ($family:ident::$new:ident(|$a:ident| $($argument:expr),*): $($method:ident $arguments:tt)*) => {
        let member = |$a: Real| $family::formulas().$new($($argument),*);
        let family = |$a: &Tensor<1>| $family::$new($($argument),*);
        $(assert_agree(move |[a]| member(a).$method $arguments, |a| family(a).$method $arguments);)*
        let draws = Call::new("member").input("a", parameters()).key(Key::new(5));
        let draws = draws.map(move |[a]| member(a).draw(Stream::current()));
        assert_same(&read(draws), &read(family(&parameters()).sample_with(Key::new(5), [3])));
    };
}

#[test]
fn a_member_agrees_with_its_family() {
    agree!(Gamma::new(|a| a, 2.0): log_prob(0.5) entropy() mean() variance() stddev() mode() log_sf(0.5) icdf(0.3));
    agree!(Uniform::new(|a| a, 2.0): log_prob(1.0) cdf(1.0));
    agree!(Bernoulli::from_probs(|a| a): log_prob(1) stddev() icdf(0.5));
    agree!(Bernoulli::from_logits(|a| a): log_prob(1) entropy());
    agree!(Poisson::from_log_rate(|a| a): log_prob(2) sf(1) icdf(0.9));
    agree!(Geometric::from_probs(|a| a): icdf(0.9));
    agree!(Binomial::from_probs(|a| 10, a): log_prob(2) icdf(0.9));
    agree!(NegativeBinomial::from_mean(|a| a, 2.0): log_prob(2) log_cdf(1) icdf(0.9));
    assert_agree(
        |[a]| Gamma::formulas().new(a, 2.0).draw(Stream::current()),
        |a| Gamma::new(a, 2.0).rsample_with(Key::new(5), [3]),
    );
}

#[test]
fn a_number_outside_its_domain_gives_nan_in_a_formula() {
    let results = formula::map(
        |[a]| [Gamma::formulas().new(a, -1.0).mean(), Uniform::formulas().new(1.0, a).entropy()],
        [parameters().into()],
    );
    assert!(results.map(read).concat().iter().all(|x| x.is_nan()));
}

#[test]
fn a_member_over_classes_reads_its_row() {
    let probs = matrix(&[[1.0, 0.0, 3.0], [1.0, -1.0, 3.0]], &Device::flex());
    let call = || Call::new("member").input("probs", &probs).along([-1]);
    let [class, counts] = call().reduce(|[p]| {
        let x = p.greater(0.0).select(1.0, 0.0);
        [
            Categorical::formulas().from_probs(p).log_prob(2),
            Multinomial::formulas().from_probs(2, p).log_prob(x),
        ]
    });
    assert_close(&read(class), &[0.75f64.ln(), NAN], 1e-6);
    assert_close(&read(counts), &[0.375f64.ln(), NAN], 1e-6);

    let varying = call().map(|[p]| Categorical::formulas().from_probs(p).log_prob(formula::row::position()));
    assert_same(&read(varying), &[NAN; 6]);

    let rows = formula::Operand::from(probs.narrow(0, 0, 1)).expand([40_000, 3]);
    let call = Call::new("member").input("probs", rows).along([-1]).key(Key::new(0));
    let draws = call.map(|[p]| OneHotCategorical::formulas().from_probs(p).draw(Stream::current()));
    assert_close(&read(draws.mean_dim(0)), &[0.25, 0.0, 0.75], 0.03);
}

/// A gamma draw reads several of a stream's numbers, in a loop of its own.
#[test]
fn split_streams_and_rounds_give_unrelated_draws() {
    let shape = Tensor::<1>::full([20_000], 0.5, &Device::flex());
    let draws = Call::new("streams").input("a", shape).key(Key::new(0)).map(|[a]| {
        let (gamma, stream) = (Gamma::formulas().new(a, 1.0), Stream::current());
        let [first, second, looped] = stream.split();
        let [before, last, _] = repeat(2, [0.0; 3].map(Real::from), |[_, last, round]| {
            ([last, gamma.draw(looped.attempt(round)), round + 1.0], true.into())
        });
        let [own, first, second, nested] =
            [stream, first, second, first.split::<1>()[0]].map(|stream| gamma.draw(stream));
        [own, first, second, nested, before, last].map(|x| gamma.cdf(x) - 0.5)
    });
    let draws = draws.map(read);
    for (i, first) in draws.iter().enumerate() {
        assert!(mean(first).abs() < 4.0 * standard_error(first));
        for second in &draws[..i] {
            let products = Vec::from_iter(first.iter().zip(second).map(|(a, b)| a * b));
            assert!(mean(&products).abs() < 4.0 * standard_error(&products));
        }
    }
}
