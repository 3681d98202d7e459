//! Weights of exactly 0, and infinite locations.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    divergence::{self as div, JsOptions, RowOptions},
    prelude::*,
    special,
};

/// Holds the gradient in each entry of `point` that is 0, or is 1 and a `chance`, to a one-sided difference.
/// Where that does not settle, the derivative is infinite, and the gradient must be 0.
#[derive(Default)]
struct Survey {
    faults: Vec<String>,
}

impl Survey {
    fn check(&mut self, name: &str, point: &[f64], chance: bool, f: impl Fn(Tensor<1>) -> Tensor<1>) {
        let at = |point: &[f64], dtype| vector(point, &Device::flex(), dtype);
        let values = read(f(at(point, DType::F64)));
        for (output, value) in values.iter().enumerate() {
            let [single, double] = [DType::F32, DType::F64].map(|dtype| {
                with_gradients(&[at(point, dtype)], |x| f(x[0].clone()).narrow(0, output, 1)).remove(1)
            });
            for i in (0..point.len()).filter(|i| point[*i] == 0.0 || (chance && point[*i] == 1.0)) {
                let [rough, fine] = [2f64.powi(-24), 2f64.powi(-30)].map(|step| {
                    let (mut moved, step) = (point.to_vec(), if point[i] == 0.0 { step } else { -step });
                    moved[i] += step;
                    (read(f(at(&moved, DType::F64)))[output] - value) / step
                });
                let is_near = |a: f64, b: f64| (a - b).abs() < 1e-4 * b.abs().max(1.0);
                let wanted = if is_near(rough, fine) { fine } else { 0.0 };
                if !(is_near(single[i], wanted) && is_near(double[i], wanted)) {
                    let found = [single[i], double[i]];
                    self.faults
                        .push(format!("{name}[{output}] in entry {i} of {point:?}: {found:?}, not {wanted}"));
                }
            }
        }
    }

    fn counts<P: Cdf<1, Kind = Float> + Moments<1>>(
        &mut self,
        name: &str,
        ends: &[f64],
        family: fn(Tensor<1>) -> P,
    ) {
        let counts = |x: &Tensor<1>| vector(&[0.0, 1.0, 2.0, 3.0], &x.device(), x.dtype());
        for end in ends {
            let mut check = |method: &str, f: &dyn Fn(P, Tensor<1>) -> Tensor<1>| {
                self.check(&format!("{name}::{method}"), &[*end], true, |x| f(family(x.clone()), counts(&x)));
            };
            check("log_prob", &|p, k| p.log_prob(k));
            check("prob", &|p, k| p.prob(k));
            check("cdf", &|p, k| p.cdf(k));
            check("sf", &|p, k| p.sf(k));
            check("log_cdf", &|p, k| p.log_cdf(k));
            check("log_sf", &|p, k| p.log_sf(k));
            check("moments", &|p, _| Tensor::cat(vec![p.mean(), p.variance(), p.stddev()], 0));
        }
    }

    #[track_caller]
    fn finish(self) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }
}

fn like<const D: usize>(x: &Tensor<1>, values: &[f64], shape: [usize; D]) -> Tensor<D> {
    shaped(values, shape, &x.device(), x.dtype())
}

fn halves(x: Tensor<1>) -> [Tensor<1>; 2] {
    let length = x.dims()[0] / 2;
    [0, length].map(|start| x.clone().narrow(0, start, length))
}

#[test]
fn certain_counts_have_one_sided_gradients() {
    let mut survey = Survey::default();
    survey.counts("Bernoulli", &[0.0, 1.0], Bernoulli::from_probs);
    survey.counts("Binomial of 3", &[0.0, 1.0], |p| Binomial::from_probs(3, p));
    survey.counts("Binomial of 1", &[0.0, 1.0], |p| Binomial::from_probs(1, p));
    survey.counts("Binomial of 0", &[0.0, 1.0], |p| Binomial::from_probs(0, p));
    survey.counts("Geometric", &[1.0], Geometric::from_probs);
    survey.counts("NegativeBinomial", &[0.0], |p| NegativeBinomial::from_probs(2.5, p));
    survey.counts("NegativeBinomial in r", &[0.0], |r| NegativeBinomial::from_probs(r, 0.25));
    survey.counts("NegativeBinomial of logits in r", &[0.0], |r| NegativeBinomial::from_logits(r, 1.0));
    survey.counts("NegativeBinomial in its mean", &[0.0], |mean| NegativeBinomial::from_mean(mean, 2.5));
    survey.counts("Poisson", &[0.0], Poisson::new);
    survey.check("Bernoulli::entropy", &[0.0, 1.0], true, |p| Bernoulli::from_probs(p).entropy());
    survey.check("Geometric::entropy", &[1.0], true, |p| Geometric::from_probs(p).entropy());
    survey.finish();
}

#[test]
fn divergences_of_certain_counts_have_one_sided_gradients() {
    let mut survey = Survey::default();
    for point in combinations(&[&[0.0, 0.25, 1.0], &[0.0, 0.5, 1.0]]) {
        let mut check = |name: &str, kl: &dyn Fn(Tensor<1>, Tensor<1>) -> Tensor<1>| {
            survey.check(name, &point, true, |x| {
                let [p, q] = halves(x);
                kl(p, q)
            });
        };
        check("Bernoulli", &|p, q| kl_divergence(&Bernoulli::from_probs(p), &Bernoulli::from_probs(q)));
        check("cross-entropy", &|p, q| {
            div::cross_entropy(&Bernoulli::from_probs(p), &Bernoulli::from_probs(q))
        });
        check("to Poisson", &|p, q| div::cross_entropy(&Bernoulli::from_probs(p), &Poisson::new(q)));
        check("Poisson", &|p, q| kl_divergence(&Poisson::new(p), &Poisson::new(q)));
        check("Bernoulli, Poisson", &|p, q| kl_divergence(&Bernoulli::from_probs(p), &Poisson::new(q)));
        check("Poisson, Binomial", &|p, q| kl_divergence(&Poisson::new(p), &Binomial::from_probs(2, q)));
        for (m, n) in [(3, 3), (2, 3), (3, 2), (0, 2), (2, 0)] {
            check(&format!("Binomials of {m} and {n}"), &|p, q| {
                kl_divergence(&Binomial::from_probs(m, p), &Binomial::from_probs(n, q))
            });
        }
        if !point.contains(&0.0) {
            check("of Geometric", &|p, q| {
                div::cross_entropy(&Geometric::from_probs(p), &Geometric::from_probs(q))
            });
            check("Geometric", &|p, q| kl_divergence(&Geometric::from_probs(p), &Geometric::from_probs(q)));
        }
    }
    survey.finish();
}

#[test]
fn classes_of_weight_zero_have_one_sided_gradients() {
    let mut survey = Survey::default();
    for point in [[0.0, 0.5, 1.5], [0.0, 2.0, 0.0]] {
        let mut check = |name: &str, f: &dyn Fn(Tensor<1>) -> Tensor<1>| survey.check(name, &point, false, f);
        let classes = || Tensor::<1, Int>::arange(0..3, &Device::flex());
        let counts =
            |x: &Tensor<1>| like(x, &[0., 3., 0., 0., 1., 2., 1., 2., 0., 2., 1., 0., 1., 1., 1.], [5, 3]);
        let one_hot = |x: &Tensor<1>| like(x, &[1., 0., 0., 0., 1., 0., 0., 0., 1.], [3, 3]);
        check("Categorical::log_prob", &|w| Categorical::from_probs(w).log_prob(classes()));
        check("Categorical::prob", &|w| Categorical::from_probs(w).prob(classes()));
        check("OneHot::prob", &|w| OneHotCategorical::from_probs(&w).prob(one_hot(&w)).flatten(0, 1));
        check("Multinomial::prob", &|w| Multinomial::from_probs(3, &w).prob(counts(&w)).flatten(0, 1));
        check("Categorical::probs", &|w| Categorical::from_probs(w).probs());
        check("Categorical::logits", &|w| Categorical::from_probs(w).logits());
        check("Categorical::entropy", &|w| Categorical::from_probs(w).entropy());
        check("entropy", &|w| div::entropy(w, 0));
        check("OneHot::log_prob", &|w| OneHotCategorical::from_probs(&w).log_prob(one_hot(&w)).flatten(0, 1));
        check("Multinomial::log_prob", &|w| {
            Multinomial::from_probs(3, &w).log_prob(counts(&w)).flatten(0, 1)
        });
        check("Multinomial's moments", &|w| {
            let votes = Multinomial::from_probs(3, w);
            Tensor::cat(vec![votes.mean(), votes.variance(), votes.stddev()], 0)
        });
        check("OrderedLogistic::prob", &|w| {
            let cutpoints = Tensor::cat(vec![like(&w, &[0.0], [1]), w.narrow(0, 0, 1)], 0);
            OrderedLogistic::new(0.5, cutpoints).prob(classes())
        });
        check("logsumexp_with", &|w| {
            special::logsumexp_with(
                like(&w, &[2.0, -1.0, 0.5], [3]),
                special::LogSumExpOptions::new().with_weights(w),
            )
        });
    }
    survey.finish();
}

#[test]
fn products_with_logarithms_have_one_sided_gradients() {
    type Function = fn(Tensor<1>, Tensor<1>) -> Tensor<1>;
    let functions: [(&str, Function); 5] = [
        ("xlogy", |x, y| special::xlogy(x, y)),
        ("xlog1py", |x, y| special::xlog1py(x, y)),
        ("rel_entr", |x, y| special::rel_entr(x, y)),
        ("kl_div", |x, y| special::kl_div(x, y)),
        ("entr", |x, y| special::entr(x) + y),
    ];
    let mut survey = Survey::default();
    for (name, function) in functions {
        for point in [[0.0, 0.0], [0.0, 0.5]] {
            survey.check(name, &point, false, |x| {
                let [x, y] = halves(x);
                function(x, y)
            });
        }
    }
    survey.finish();
}

#[test]
fn rows_with_zeros_have_one_sided_gradients() {
    let mut survey = Survey::default();
    let pairs = [
        [0.0, 1.0, 2.0, 0.5, 0.0, 3.0, 1.0, 0.5],
        [0.0, 1.0, 2.0, 0.0, 0.0, 3.0, 1.0, 0.5],
        [0.0, 1.0, 2.0, 0.5, 0.0, 3.0, 0.0, 0.75],
        [0.0, 1.0, 2.0, 1.0, 0.0, 2.0, 4.0, 2.0],
        [0.0, 1.0, 2.0, 1.0, 1.0, 1.0, 1.0, 1.0],
        [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 2.0, 1.0],
    ];
    for point in pairs {
        let mut check = |name: &str, f: &dyn Fn(Tensor<1>, Tensor<1>) -> Tensor<1>| {
            survey.check(name, &point, false, |x| {
                let [p, q] = halves(x);
                f(p, q)
            });
        };
        check("kl", &|p, q| div::kl(p, q, 0));
        check("Categorical", &|p, q| kl_divergence(&Categorical::from_probs(p), &Categorical::from_probs(q)));
        check("cross_entropy", &|p, q| {
            div::cross_entropy(&Categorical::from_probs(p), &Categorical::from_probs(q))
        });
        check("js_distance", &|p, q| div::js_distance(p, q, 0));
        check("hellinger_distance", &|p, q| div::hellinger_distance(p, q, 0));
        check("total_variation", &|p, q| div::total_variation(p, q, 0));
        check("js_divergence_among", &|p, q| {
            div::js_divergence_among(Tensor::stack::<2>(vec![p, q], 0), 0, 1).flatten(0, 1)
        });
        for weight in [0.5, 0.2, 0.0, 1.0] {
            let options = JsOptions::new().with_weight(weight);
            check(&format!("js at {weight}"), &|p, q| div::js_divergence_with(p, q, 0, options));
        }
        for order in [0.0, 0.2, 0.5, 0.7, 2.0, 7.0, INF] {
            check(&format!("renyi at {order}"), &|p, q| div::renyi_divergence(p, q, order, 0));
        }
    }
    // The third row has a class that the others lack.
    let rows = [1.0, 2.0, 0.0, 4.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0, 1.0, 0.0];
    for point in [[0.0, 2.0, 0.0, 1.0], [0.0, 1.0, 2.0, 0.0], [3.0, 0.0, 0.0, 0.0]] {
        survey.check("the weights of rows", &point, false, |w| {
            div::js_divergence_among_with(like(&w, &rows, [4, 3]), w.reshape([4, 1]), 0, 1, RowOptions::new())
                .flatten(0, 1)
        });
    }
    survey.finish();
}

/// Four coordinates and two factors, as W, then D, then the location.
fn low_rank(x: &Tensor<1>) -> LowRankMultivariateNormal<1> {
    let part = |start, length| x.clone().narrow(0, start, length);
    LowRankMultivariateNormal::new(part(12, 4), part(0, 8).reshape([4, 2]), part(8, 4))
}

/// The same from its covariance, which is well conditioned while at most two of D are tiny.
fn dense(x: &Tensor<1>) -> MultivariateNormal<1> {
    let part = |start, length| x.clone().narrow(0, start, length);
    let (w, identity) = (part(0, 8).reshape([4, 2]), Tensor::<2>::eye(4, &x.device()).cast(x.dtype()));
    MultivariateNormal::from_covariance(
        part(12, 4),
        w.clone().matmul(w.transpose()) + identity * part(8, 4).unsqueeze(),
    )
}

#[test]
fn low_rank_is_right_at_a_tiny_diagonal() {
    type Method = fn(&[Tensor<1>]) -> Tensor<1>;
    fn weighted(matrix: Tensor<2>) -> Tensor<1> {
        let weights = Vec::from_iter((1..17).map(|i| f64::from(i % 5)));
        (shaped(&weights, [4, 4], &matrix.device(), matrix.dtype()) * matrix).sum()
    }
    let methods: [(&str, Method, Method); 6] = [
        (
            "log_prob",
            |x| low_rank(&x[0]).log_prob(x[1].clone().narrow(0, 0, 4)),
            |x| dense(&x[0]).log_prob(x[1].clone().narrow(0, 0, 4)),
        ),
        ("entropy", |x| low_rank(&x[0]).entropy(), |x| dense(&x[0]).entropy()),
        ("precision", |x| weighted(low_rank(&x[0]).precision()), |x| weighted(dense(&x[0]).precision())),
        (
            "KL",
            |x| kl_divergence(&low_rank(&x[1]), &low_rank(&x[0])),
            |x| kl_divergence(&dense(&x[1]), &dense(&x[0])),
        ),
        (
            "KL from dense",
            |x| kl_divergence(&dense(&x[1]), &low_rank(&x[0])),
            |x| kl_divergence(&dense(&x[1]), &dense(&x[0])),
        ),
        (
            "KL to dense",
            |x| kl_divergence(&low_rank(&x[0]), &dense(&x[1])),
            |x| kl_divergence(&dense(&x[0]), &dense(&x[1])),
        ),
    ];
    let w = [1.5, -0.75, 0.5, 2.0, -1.0, 0.25, 0.0, 1.25];
    let other = [1.0, -0.5, 0.75, 1.5, -2.0, 0.5, 0.5, 1.0, 0.5, 1e-30, 1.5, 0.25, 1.0, 0.0, -1.0, 0.5];
    let diagonals =
        [[1e-30, 1.0, 0.5, 2.0], [1.0, 1e-30, 1e-30, 2.0], [1e-12, 1.0, 0.5, 1e-36], [1e-4, 1.0, 1e-8, 1.0]];
    for (diagonal, (name, found, exact)) in
        diagonals.into_iter().flat_map(|d| methods.map(|method| (d, method)))
    {
        for dtype in [DType::F32, DType::F64] {
            let own = [&w[..], &diagonal, &[0.5, -1.0, 2.0, 0.25]].concat();
            let inputs = |dtype| [&own[..], &other].map(|x| vector(x, &Device::flex(), dtype));
            let [found, exact] = [(found, dtype), (exact, DType::F64)]
                .map(|(f, dtype)| with_gradients(&inputs(dtype), f).concat());
            let size = exact.iter().fold(1.0, |size, x| x.abs().max(size));
            // In `f64`, the error is mostly the dense form's.
            let margin = (32.0 * epsilon(dtype)).max(2e-13) * size;
            let agree = found.iter().zip(&exact).all(|(a, b)| (a - b).abs() < margin);
            assert!(agree, "{name} at {diagonal:?} in {dtype:?}: found {found:?}, expected {exact:?}");
        }
    }
}

/// With many factors, and a batch in which only some entries have a tiny variance.
#[test]
fn low_rank_is_right_in_each_entry_of_a_batch() {
    const SIZE: usize = 24;
    let noise = |seed, shape| {
        Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with::<3>(Key::new(seed), shape)
    };
    let (w, x) = (noise(0, [3, SIZE, 6]), noise(1, [3, SIZE, 1]).squeeze_dim::<2>(2));
    let mut variances = [[0.5; SIZE]; 3];
    variances[1][7] = 1e-30;
    variances[2][3..8].copy_from_slice(&[1e-30, 1e-6, 1e-20, 1e-37, 1e-30]);
    let d = matrix(&variances, &Device::flex());
    let found = with_gradients(std::slice::from_ref(&d), |d| {
        LowRankMultivariateNormal::new(0.0, &w, &d[0]).log_prob(&x)
    });
    let (w, identity) = (w.cast(DType::F64), Tensor::<2>::eye(SIZE, &Device::flex()).cast(DType::F64));
    let exact = with_gradients(&[d.cast(DType::F64)], |d| {
        let diagonal = identity.autodiff().unsqueeze::<3>() * d[0].clone().unsqueeze_dim(1);
        let covariance = diagonal + w.clone().matmul(w.transpose()).autodiff();
        MultivariateNormal::<2>::from_covariance(0.0, covariance).log_prob(x.cast(DType::F64))
    });
    assert_close(&found[0], &exact[0], 2e-6);
    for (found, exact) in found[1].iter().zip(&exact[1]) {
        assert!((found - exact).abs() < 2e-5 * exact.abs().max(1.0), "{found}, not {exact}");
    }
}

/// Σ = w wᵀ + d I has the eigenvalue |w|² + d once, and d twice.
#[test]
fn low_rank_is_right_where_its_covariance_rounds_to_a_singular_matrix() {
    let (w, d, device) = ([1e6, 2e6, -2e6], 1e-30f64, Device::flex());
    let family = |d: f64| LowRankMultivariateNormal::<1>::new(0.0, matrix(&w.map(|x| [x]), &device), d);
    let ln_root = 0.5 * (9e12 * d * d).ln() + 1.5 * std::f64::consts::TAU.ln();
    assert_close(&read(family(d).entropy()), &[ln_root + 1.5], 3e-7);
    assert_close(&read(family(d).log_prob(single(&w, &device))), &[-0.5 - ln_root], 3e-7);
    let precision = (0..9).map(|i| (f64::from(i / 3 == i % 3) - w[i / 3] * w[i % 3] / 9e12) / d);
    assert_close(&read(family(d).precision::<2>()), &Vec::from_iter(precision), 5e-7);
    assert_close(&read(kl_divergence(&family(d), &family(4.0 * d))), &[4f64.ln() - 0.75], 2e-5);
    let scores = read(family(d).rsample_and_log_prob_with(Key::new(0), [2000, 3]).1);
    assert!((mean(&scores) + ln_root + 1.5).abs() < 4.0 * standard_error(&scores));
}

#[test]
fn a_probability_of_zero_keeps_its_slope_inside_a_wrapper() {
    let flex = Device::flex();
    let slope = |at: &[f64], f: &dyn Fn(&Tensor<1>) -> Tensor<1>| {
        with_gradients(&[single(at, &flex)], |x| f(&x[0]))[1][0]
    };
    let halves = || Categorical::from_probs(single(&[0.5, 0.5], &flex));
    let rain = |gate: &Tensor<1>| ZeroInflated::from_probs(LogNormal::new(0.0, 1.0), gate);
    let kept = Tensor::<1, Bool>::from_data([true], &flex);
    let found = [
        slope(&[0.0, 0.5], &|p| MixtureSameFamily::new(halves(), Bernoulli::from_probs(p)).log_prob(1.0)),
        slope(&[0.0, 0.5], &|p| MixtureSameFamily::new(halves(), Bernoulli::from_probs(p)).log_sf(0.0)),
        slope(&[0.0, 0.5], &|gate| MixtureSameFamily::new(halves(), rain(gate)).log_prob(0.0)),
        slope(&[0.0], &|gate| ZeroInflated::from_probs(rain(gate), 0.5).log_prob(0.0)),
        slope(&[0.0], &|gate| rain(gate).scaled(3.0).prob(0.0)),
        slope(&[0.0], &|p| Bernoulli::from_probs(p).shifted(2.0).prob(3.0)),
        slope(&[0.0], &|p| Masked::new(Bernoulli::from_probs(p), &kept).prob(1.0)),
        slope(&[1.0], &|p| ZeroInflated::from_probs(Bernoulli::from_probs(p), 0.5).log_prob(0.0)),
    ];
    assert_close(&found, &[2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 1.0, -1.0], 1e-6);
}
