//! Integers that the float type cannot hold.

use crate::support::*;
use burn::{
    prelude::*,
    tensor::{DType, IntDType},
};
use burn_prob::{divergence, formula::Operand, numeric, prelude::*, special};

on_devices!(integers_of_32_bits_are_exact);

/// The least positive integer that `f32` does not hold.
const ODD: i64 = (1 << 24) + 1;

fn typed(values: &[i64], device: &Device, dtype: DType) -> Tensor<1, Int> {
    Tensor::from_data(TensorData::new(values.to_vec(), [values.len()]), (device, dtype))
}

fn ints(values: &[i64]) -> Operand<1> {
    typed(values, &Device::flex(), DType::I64).into()
}

/// Integers in `f64`, which holds those here.
fn doubles(values: &[i64]) -> Operand<1> {
    vector(&Vec::from_iter(values.iter().map(|x| *x as f64)), &Device::flex(), DType::F64).into()
}

fn floored(x: i128, y: i128) -> [f64; 2] {
    let remainder = (x % y + y) % y;
    [((x - remainder) / y) as f64, remainder as f64]
}

fn integers_of_32_bits_are_exact(device: &Device) {
    let values = [ODD, -ODD, i32::MAX.into(), i32::MIN.into(), 1_700_000_003, 7];
    let (_, remainder) = numeric::divmod(typed(&values, device, DType::I32), 10);
    assert_same(&read(remainder), &values.map(|x| floored(x.into(), 10)[1]));
    let [n, k] = [50_000_001, 50_000_000].map(|count| typed(&[count], device, DType::I32));
    assert_close(&read(special::lchoose(n, k)), &[50_000_001f64.ln()], 5e-7);
}

#[test]
fn remainders_are_exact_for_any_integer() {
    let spread = seeded((proptest::num::i64::ANY, 0..60u32), 300).into_iter().map(|(x, shift)| x >> shift);
    let values = Vec::from_iter(spread.chain([ODD, -ODD, i64::MAX, i64::MIN, (1 << 53) + 1, 1 << 40, 0]));
    for dtype in [DType::F32, DType::F64] {
        for y in [2, 10, -7, 1000, 86_400, 1_000_000_000] {
            let divisor = vector(&[y as f64], &Device::flex(), dtype);
            let (quotient, remainder) = numeric::divmod(ints(&values), &divisor);
            let exact = |part: usize| Vec::from_iter(values.iter().map(|x| floored((*x).into(), y)[part]));
            assert_close(&read(quotient), &exact(0), 2.0 * epsilon(dtype));
            assert_same(&read(remainder), &Vec::from_iter(exact(1).iter().map(|x| rounded(*x, dtype))));

            let wrapped = values.iter().map(|x| {
                let size = i128::from(*x).abs() % (2 * y.abs());
                let centred = if size > y.abs() { size - 2 * y.abs() } else { size };
                rounded((i128::from(x.signum()) * centred) as f64, dtype)
            });
            assert_same(&read(numeric::wrap_between(ints(&values), divisor.abs())), &Vec::from_iter(wrapped));
        }
    }
    let greatest = Tensor::<1, Int>::from_data([u64::MAX], (&Device::flex(), DType::U64));
    assert_same(&read(numeric::divmod(greatest, 1000).1), &[615.0]);
    assert_same(&read(numeric::divmod(typed(&[u32::MAX.into()], &Device::flex(), DType::U32), 10).1), &[5.0]);
    assert_same(&read(numeric::divmod::<1>(ODD, 10).1), &[7.0]);
    assert_same(&read(numeric::divmod::<1>(u64::MAX, 1000).1), &[615.0]);
    assert_same(&read(numeric::divmod(1_700_000_000_123_456_789i64, doubles(&[1000])).1), &[789.0]);
}

#[test]
fn a_divisor_that_is_rounded_gives_its_own_remainder_or_nan() {
    const PRIME: i64 = 1_000_000_007;
    let values = [5, -5, PRIME, PRIME - 1, PRIME + 1, -PRIME, 1000 * PRIME + 3, -77 * PRIME + 2];
    let (quotient, remainder) = numeric::divmod(ints(&values), PRIME);
    let exact = values.map(|x| floored(x.into(), PRIME.into()));
    assert_same(&read(quotient), &exact.map(|pair| pair[0]));
    assert_same(&read(remainder), &exact.map(|pair| rounded(pair[1], DType::F32)));
    assert_same(&read(numeric::wrap_between(ints(&[2 * PRIME + 3, -4 * PRIME - 1]), PRIME)), &[3.0, -1.0]);
    assert_same(&read(numeric::divmod(ints(&[i64::MAX]), PRIME).1), &[NAN]);
}

#[test]
fn rows_keep_the_differences_of_their_integers() {
    let ln_total = (1.0 + 3f64.exp()).ln();
    let (p, q) = (1.0 / (1.0 + 3f64.exp()), 1.0 / (1.0 + (-3f64).exp()));
    let entropy = -p * p.ln() - q * q.ln();
    for base in [ODD, 1_700_000_000_123_456_789, -(1 << 62) - 1] {
        let row = ints(&[base, base + 3]);
        assert_same(&read(numeric::ptp(&row, 0)), &[3.0]);
        assert_close(&read(special::log_softmax(&row, 0)), &[-ln_total, 3.0 - ln_total], 2e-7);
        assert_close(&read(divergence::entropy_from_logits(&row, 0)), &[entropy], 2e-7);
        assert_close(&read(divergence::kl_from_logits(&row, 0.0, 0)), &[2f64.ln() - entropy], 2e-7);
    }
    assert_close(
        &read(divergence::total_variation(ints(&[ODD, ODD - 1]), 1, 0)),
        &[0.5 / (2 * ODD - 1) as f64],
        2e-7,
    );
    let options = special::LogSumExpOptions::new().with_weights(ints(&[ODD + 2, -ODD]));
    assert_close(&read(special::logsumexp_with(0.0, options)), &[2f64.ln()], 2e-7);
}

#[test]
fn coefficients_count_the_last_digit() {
    for n in [ODD, 50_000_001, (1 << 53) + 1, i64::MAX] {
        let (ln, found) = ((n as f64).ln(), special::lchoose(ints(&[n]), ints(&[n, n - 1, n - 2, 1])));
        assert_close(&read(found), &[0.0, ln, 2.0 * ln - 2f64.ln(), ln], 3e-7);
        assert_same(&read(special::lchoose(ints(&[n - 1]), ints(&[n]))), &[-INF]);
        assert_close(&read(special::poch(ints(&[-n]), 1)), &[-n as f64], 1e-6);
    }
    assert_close(&read(special::lchoose::<1>(50_000_001, 50_000_000)), &[50_000_001f64.ln()], 3e-7);
    assert_same(&read(special::polygamma(ints(&[ODD]), 1.0)), &[NAN]);
    assert_same(&read(special::logaddexp_complex((0.0, ints(&[ODD])), (0.0, 0.0)).1), &[NAN]);
}

#[test]
fn well_conditioned_functions_keep_their_values() {
    for n in [1_000_000_001, i64::MAX] {
        let (x, ln) = (n as f64, (n as f64).ln());
        assert_close(&read(special::lgamma(ints(&[n]))), &[x * (ln - 1.0)], 3e-7);
        assert_close(&read(special::polygamma(1, ints(&[n]))), &[1.0 / x], 3e-7);
        assert_close(&read(special::lbeta(ints(&[n]), 1)), &[-ln], 3e-7);
        assert_close(&read(special::logsumexp(ints(&[n, 0]), 0)), &[x], 2e-7);
        assert_close(&read(divergence::entropy(ints(&[n, n]), 0)), &[2f64.ln()], 2e-7);
        assert_close(&read(Normal::new(n, 1.0).mean()), &[x], 2e-7);
        assert_close(&read(Binomial::from_probs(n, 0.5).mean()), &[x / 2.0], 2e-7);
    }
}

/// `f64` holds these integers, and its results are tested against mpmath elsewhere.
#[test]
fn results_are_those_of_the_unrounded_integers() {
    type Function = fn(Operand<1>, Operand<1>) -> Tensor<1>;
    const RARE: f64 = 1.0 / 16_777_216.0;
    let near: &[(&str, Function)] = &[
        ("lchoose", |n, k| special::lchoose(n, k)),
        ("logsubexp", |x, y| special::logsubexp(x, y)),
        ("rel_entr", |x, y| special::rel_entr(x, y)),
        ("kl_div", |x, y| special::kl_div(x, y)),
        ("igamma", |a, x| special::igamma(a, x)),
        ("log_igammac", |a, x| special::log_igammac(a, x)),
        ("igamma_grad_a", |a, x| special::igamma_grad_a(a, x)),
        ("betainc", |a, b| special::betainc(a, b, 0.5)),
        ("Poisson::log_prob", |rate, k| Poisson::new(rate).log_prob(k)),
        ("Poisson::cdf", |rate, k| Poisson::new(rate).cdf(k)),
        ("Poisson KL", |p, q| kl_divergence(&Poisson::new(p), &Poisson::new(q))),
        ("Binomial::log_prob", |n, k| Binomial::from_probs(n, 1.0 - RARE).log_prob(k)),
        ("Binomial::log_prob of logits", |n, k| Binomial::from_logits(n, 17.0).log_prob(k)),
        ("Binomial::log_sf", |n, k| Binomial::from_probs(n, 1.0 - RARE).log_sf(k)),
        ("Binomial KL", |n, m| {
            kl_divergence(&Binomial::from_probs(m, 1.0 - RARE), &Binomial::from_probs(n, 1.0 - RARE))
        }),
        ("BetaBinomial::log_prob", |n, k| BetaBinomial::new(3.0, 0.5, n).log_prob(k)),
        ("NegativeBinomial::log_prob", |r, k| NegativeBinomial::from_probs(r, 0.5).log_prob(k)),
        ("NegativeBinomial::cdf", |r, k| NegativeBinomial::from_probs(r, 0.5).cdf(k)),
        ("NegativeBinomial::from_mean", |mean, k| NegativeBinomial::from_mean(mean, 1e9).log_prob(k)),
        ("NegativeBinomial::from_mean cdf", |mean, k| NegativeBinomial::from_mean(mean, 1e9).cdf(k)),
    ];
    let first = [ODD, 50_000_001, 50_000_001, 50_000_002, 50_000_003, 50_000_001, 100_020_005];
    let second = [ODD - 1, 50_000_000, 50_000_001, 50_000_003, 49_999_997, 49_990_003, 100_000_003];
    for (name, function) in near {
        let (found, exact) =
            (read(function(ints(&first), ints(&second))), read(function(doubles(&first), doubles(&second))));
        let agree = found.iter().zip(&exact).all(|(a, b)| is_close(*a, *b, 2e-6));
        assert!(agree, "{name}: found {found:?}, expected {exact:?}");
        let plain = read(function(first[1].into(), second[1].into()));
        assert!(is_close(plain[0], exact[1], 2e-6), "{name} of numbers: found {plain:?}, expected {exact:?}");
    }
}

#[test]
fn vectors_of_counts_are_not_rounded() {
    let weights = single(&[1.0, 1.0], &Device::flex());
    let votes = Multinomial::from_probs(50_000_002, &weights);
    let exact = Binomial::from_probs(50_000_002, 0.5).log_prob(doubles(&[25_010_001]));
    assert_close(&read(votes.log_prob(ints(&[25_010_001, 24_990_001]))), &read(exact), 2e-7);
    assert_same(&read(votes.log_prob(ints(&[25_010_001, 24_990_002]))), &[-INF]);
    let flat = DirichletMultinomial::new(weights.cast(DType::F16), 5001);
    assert_close(&read(flat.log_prob(ints(&[4099, 902]))), &[-5002f64.ln()], 1e-3);
    assert_same(&read(flat.log_prob(ints(&[4099, 903]))), &[-INF]);
}

#[test]
fn a_draw_never_passes_a_total_that_rounds_up() {
    let draws = Binomial::from_probs(ODD + 2, 1.0).sample_with(Key::new(0), [1]);
    assert_same(&read(draws), &[(ODD + 1) as f64]);
}

#[test]
fn integers_are_not_rounded_to_half_precision() {
    for dtype in [DType::F16, DType::BF16] {
        let half = |values: &[f64]| vector(values, &Device::flex(), dtype);
        assert_same(&read(numeric::divmod(ints(&[4099, ODD]), half(&[10.0])).1), &[9.0, 7.0]);
        let all_but_one = Binomial::from_logits(ints(&[4099]), half(&[20.0])).log_prob(ints(&[4098, 4100]));
        assert_close(&read(all_but_one), &[4099f64.ln() - 20.0, -INF], epsilon(dtype));

        let mut weights = [0.0; 5000];
        weights[4099] = 1.0;
        let classes = Categorical::from_probs(half(&weights));
        let found = [classes.sample_with(Key::new(0), [1]), classes.mode()];
        assert_eq!(found.map(Tensor::into_scalar::<i64>), [4099; 2]);
        assert_same(&read(classes.log_prob(typed(&[4099, 4100], &Device::flex(), DType::I32))), &[0.0, -INF]);
        assert_same(&read(OneHotCategorical::from_probs(half(&weights)).mode()), &weights);
    }
}

#[test]
fn classes_do_not_saturate_in_a_narrow_type() {
    for name in ["i8", "u8", "i16"] {
        if in_own_process(&[("NARROW", name)]).is_none() {
            return with_narrow_integers(&std::env::var("NARROW").unwrap());
        }
    }
}

fn with_narrow_integers(name: &str) {
    let narrow = match name {
        "i8" => IntDType::I8,
        "u8" => IntDType::U8,
        _ => IntDType::I16,
    };
    let mut device = Device::flex();
    device.configure(narrow).unwrap();
    let mut weights = vec![0.0; 40_000];
    (weights[39_999], weights[100]) = (1.0, 1e-30);
    let probs = tracked(single(&weights, &device));
    let classes = Categorical::from_probs(&probs);
    let draw = classes.sample_with(Key::new(0), [1]);
    assert_eq!([draw.clone(), classes.mode()].map(Tensor::into_scalar::<i64>), [39_999; 2]);
    assert_same(&read(probs.clone().gather(0, draw.clone())), &[1.0]);
    assert_close(&read(classes.log_prob(draw)), &[-1e-30], 2e-7);
    let score = classes.log_prob(typed(&[100], &device, narrow.into()));
    assert_close(&read(probs.grad(&score.backward()).unwrap())[100..101], &[1e30], 2e-7);
    weights[100] = 0.0;
    assert_same(&read(OneHotCategorical::from_probs(&probs).sample_with(Key::new(0), [40_000])), &weights);

    let grades = OrderedLogistic::new(1e6, single(&Vec::from_iter((0..40_000).map(f64::from)), &device));
    assert_eq!(grades.sample_with(Key::new(0), [1]).into_scalar::<i64>(), 40_000);
    assert_close(&read(kl_divergence(&Delta::new(39_999.0), &classes)), &[1e-30], 2e-7);
    let [all, none] = [1.0, 0.0].map(|p| Binomial::from_probs(300, p));
    assert_close(&read(divergence::jensen_shannon(&all, &none)), &[2f64.ln()], 2e-7);
    let picks = MixtureSameFamily::new(classes, Delta::new(single(&weights, &device)));
    assert_same(&read(picks.sample_with(Key::new(0), [1])), &[1.0]);
    assert_same(&read(grades.icdf(0.5)), &[40_000.0]);
    assert_eq!(Categorical::from_probs(single(&[1.0; 128], &device)).mode().dtype(), narrow.into());

    let mut last = 0;
    let model = |t: &mut burn_prob::vi::Trace| {
        t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.minibatch(40_000, 40_000, |_, rows| last = rows.max().into_scalar::<i64>());
    };
    burn_prob::vi::Layout::new(model, &device);
    assert_eq!(last, 39_999);
}

#[test]
fn a_location_or_a_shift_counts_every_digit() {
    let int = |x: i64| Tensor::<1, Int>::from_data([x], (&Device::flex(), DType::I64));
    let (time, at_one) = (1_700_000_001, -0.5 - 0.5 * std::f64::consts::TAU.ln());
    let found = [
        Normal::new(time, 1.0).log_prob(time + 1),
        Normal::new(burn_prob::formula::Operand::<1>::from(int(time)), 1.0).log_prob(time + 1),
        Normal::new(0.0, 1.0).shifted(time).log_prob(time + 1),
        Laplace::new(time, 1.0).cdf(time + 1),
        Uniform::new(time, time + 1000).cdf(time + 10),
        Poisson::new(1.0).shifted(16_777_217).log_prob(16_777_218),
        Delta::new(16_777_216).log_prob(16_777_217),
        Binomial::from_logits(50_000_001, 18.0).shifted(0.0).log_prob(50_000_001),
    ];
    let expected = [at_one, at_one, at_one, 1.0 - 0.5 / 1f64.exp(), 0.01, -1.0, -INF, NAN];
    assert_close(&found.map(read).concat(), &expected, 1e-6);
}
