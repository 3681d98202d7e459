//! The rival: a mixture of normals with full covariances, fitted by expectation–maximization.

use burn::prelude::*;
use burn_prob::{prelude::*, special::log_softmax};

/// Each component counts one more point, with this share of the data's variance, so that none can collapse.
const PRIOR_SPREAD: f64 = 0.05;

/// From points `[n, d]` in random order. The result takes values `[.., 1, d]`.
pub fn fit(points: &Tensor<2>, components: usize, rounds: u64) -> MixtureSameFamily<MultivariateNormal<2>> {
    let ([_, size], device) = (points.dims(), points.device());
    let prior = (Tensor::<2>::eye(size, &device) * points.clone().var(0) * PRIOR_SPREAD).unsqueeze::<3>();
    let mut normals = MultivariateNormal::from_covariance(points.clone().narrow(0, 0, components), &prior);
    let mut counts = Tensor::<2>::ones([components, 1], &device);
    for _ in 0..rounds {
        let log_joint =
            normals.log_prob(points.clone().unsqueeze_dim::<3>(1)).squeeze_dim::<2>(2).transpose();
        // `[components, n]`.
        let shares = log_softmax(log_joint + counts.log(), 0).exp();
        counts = shares.clone().sum_dim(1);
        let means = shares.clone().matmul(points.clone()) / counts.clone();
        let gaps = points.clone().unsqueeze::<3>() - means.clone().unsqueeze_dim(1);
        let scatter = (gaps.clone() * shares.unsqueeze_dim(2)).swap_dims(1, 2).matmul(gaps);
        let covariances = (scatter + prior.clone()) / (counts.clone() + 1).unsqueeze_dim(2);
        normals = MultivariateNormal::from_covariance(means, covariances);
    }
    MixtureSameFamily::new(Categorical::from_probs(counts.squeeze_dim::<1>(1)), normals)
}
