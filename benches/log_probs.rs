//! Our side of `tools/log_probs.py`.
//!
//! Arguments: a case, and a file of its tensors in JSON, of which the last is the value. It prints the seconds for
//! `log_prob`, its sum and the gradient in every parameter, and then the mean of `log_prob`.

mod timing;

use burn::prelude::*;
use burn_prob::prelude::*;

fn log_prob(case: &str, tensors: &[Tensor<3>], ranking: &Tensor<3, Int>) -> Tensor<3> {
    match (case, tensors) {
        ("AsymmetricLaplace", [m, s, k, x]) => AsymmetricLaplace::new(m, s, k).log_prob(x),
        ("GeneralizedExtremeValue", [m, s, c, x]) => GeneralizedExtremeValue::new(m, s, c).log_prob(x),
        ("InverseGaussian", [m, c, x]) => InverseGaussian::new(m, c).log_prob(x),
        ("SkewNormal", [m, s, a, x]) => SkewNormal::new(m, s, a).log_prob(x),
        ("Triangular", [low, high, peak, x]) => Triangular::new(low, high, peak).log_prob(x),
        ("Tweedie", [m, d, p, x]) => Tweedie::new(m, d, p).log_prob(x),
        ("DiscreteUniform", [low, high, x]) => DiscreteUniform::new(low, high).log_prob(x),
        ("Hypergeometric", [all, some, n, x]) => Hypergeometric::new(all, some, n).log_prob(x),
        ("Skellam", [a, b, x]) => Skellam::new(a, b).log_prob(x),
        ("Zipf", [a, x]) => Zipf::new(a).log_prob(x),
        ("VonMisesFisher", [m, k, x]) => VonMisesFisher::new(m, k).log_prob(x),
        ("PlackettLuce", [w, _]) => PlackettLuce::from_probs(w).log_prob(ranking),
        ("LKJ", [c, x]) => LKJ::new(x.dims()[2], c).log_prob(x),
        ("MatrixNormal", [m, row, column, x]) => MatrixNormal::new(m, row, column).log_prob(x),
        ("InverseWishart", [df, l, x]) => InverseWishart::from_scale_tril(df, l).log_prob(x),
        ("Truncated", [m, s, low, high, x]) => Truncated::new(Logistic::new(m, s), low, high).log_prob(x),
        ("Censored", [s, k, x]) => {
            Censored::right(Weibull::new(s, k), x, x.clone().greater_elem(5)).log_prob(x)
        }
        ("Discretized", [m, s, x]) => Discretized::new(Logistic::new(m, s), 0, 255).log_prob(x),
        ("Discretized normal", [m, s, x]) => Discretized::new(Normal::new(m, s), 0, 255).log_prob(x),
        ("Folded", [df, m, s, x]) => Folded::new(StudentT::new(df, m, s)).log_prob(x),
        ("Mixture", [w, m, s, df, x]) => {
            let weights = Categorical::from_logits(w.clone().reshape([2]));
            Mixture::new(weights, (Normal::new(m, s), StudentT::new(df, m, s))).log_prob(x)
        }
        _ => panic!("there is no case {case} of {} tensors", tensors.len()),
    }
}

fn main() {
    let [case, file] = &timing::arguments()[..] else { return println!("run `python tools/log_probs.py`") };
    let text = std::fs::read_to_string(file).expect("the file can be read");
    let given: Vec<([usize; 3], Vec<f32>, bool)> = serde_json::from_str(&text).expect("a list of tensors");
    let device = Device::default().autodiff();
    let tensors = Vec::from_iter(given.into_iter().map(|(shape, values, is_tracked)| {
        Tensor::from_data(TensorData::new(values, shape), &device).set_require_grad(is_tracked)
    }));
    let ranking = tensors[tensors.len() - 1].clone().int();
    let is_tracked = tensors.iter().any(Tensor::is_require_grad);
    let seconds = timing::best(|| {
        let total = log_prob(case, &tensors, &ranking).sum();
        (is_tracked.then(|| total.backward()), device.sync())
    });
    println!("{seconds} {}", log_prob(case, &tensors, &ranking).mean().into_scalar::<f32>());
}
