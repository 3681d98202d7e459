//! A regression on raw columns, in one call and beside its exact posterior.
//!
//! A nucleus's area is in the hundreds, its fractal dimension is 0.063 ± 0.007, and its radius and perimeter
//! have a correlation of 0.998. Nothing is centred or scaled.
//!
//! Run it with `cargo run --release --example regression`.

#[path = "../common/mod.rs"]
mod common;

use burn::{prelude::*, tensor::DType};
use burn_prob::{Support, linalg, prelude::*, vi};
use common::{Result, args::Args, data, plot, plot::Chart, values};

/// The columns of `wdbc.csv`.
const AREA: usize = 3;
const PREDICTORS: [(&str, usize); 5] =
    [("radius", 0), ("texture", 1), ("perimeter", 2), ("smoothness", 4), ("fractal dimension", 9)];

fn main() -> Result {
    let args = Args::read();
    let device = args.device();
    let table = data::wdbc(&device).features.transpose();
    let column = |place: usize| table.clone().narrow(0, place, 1);
    let (area, predictors) = (column(AREA), PREDICTORS.map(|(_, place)| column(place)));
    let design = Tensor::cat([area.ones_like()].into_iter().chain(predictors).collect(), 0);

    let model = |t: &mut vi::Trace| {
        let weights = t.flat("weights", Support::Real, [t.particles(), design.dims()[0]]);
        let log_noise = t.flat("log noise", Support::Real, [t.particles(), 1]);
        t.observe(&Normal::new(weights.matmul(design.clone()), log_noise.exp()), &area);
    };
    let summary = vi::infer_with(model, &device, &vi::FitConfig::new().with_seed(args.seed))?.summary();
    println!("{summary}\n\n{:18}{:>10}{:>10}{:>10}{:>10}", "", "mean", "exact", "sd", "exact");

    let (names, mut errors) = (["intercept"].into_iter().chain(PREDICTORS.map(|(name, _)| name)), Vec::new());
    for ((name, row), (mean, sd)) in names.zip(summary.rows()).zip(exact(&design, &area)) {
        println!("{name:18}{:10.2}{mean:10.2}{:10.2}{sd:10.2}", row.mean, row.sd);
        errors.push((errors.len() as f64, row.quantiles.map(|quantile| (quantile - mean) / sd)));
    }
    let chart = Chart::new("Weights", "intercept (0), and each predictor", "exact sds from the exact mean")
        .level("exact 5 and 95%", 1.645)
        .level("", -1.645)
        .bars("90% interval", errors.iter().map(|(x, [low, _, high])| (*x, *low, *high)))
        .dots("median", errors.iter().map(|(x, [_, median, _])| (*x, *median)));
    plot::save(&args.plot, &[&chart])
}

/// Each weight's mean and standard deviation. With flat priors on the weights and on the noise's logarithm,
/// they are Student's t around the least-squares solution.
fn exact(design: &Tensor<2>, area: &Tensor<2>) -> Vec<(f64, f64)> {
    let host = Device::flex();
    let [x, y] = [design, area].map(|table| Tensor::<2>::from_data(table.to_data(), (&host, DType::F64)));
    let [weights, rows] = x.dims();
    let lower = linalg::cholesky(x.clone().matmul(x.clone().transpose()));
    let root = linalg::solve_triangular(lower, Tensor::<2>::eye(weights, &host).cast(DType::F64));
    let inverse = root.clone().transpose().matmul(root.clone());
    let means = y.clone().matmul(x.clone().transpose()).matmul(inverse);
    let squares: f64 = (y - means.clone().matmul(x)).square().sum().into_scalar();
    let variances = root.square().sum_dim(0) * (squares / (rows - weights - 2) as f64);
    values(means).into_iter().zip(values(variances.sqrt())).collect()
}
