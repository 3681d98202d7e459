//! The other KL pairs. `tools/tables/kl.py` says what each error is measured against.

use super::*;
use burn_prob::{MultivariateNormal as Dense, prelude::*};

fn symmetric([a, b, c]: [&Tensor<1>; 3]) -> Tensor<3> {
    rows([a, b, b, c]).reshape([-1, 2, 2])
}

fn low_rank(factor: [&Tensor<1>; 6], diagonal: [&Tensor<1>; 3]) -> LowRankMultivariateNormal<2> {
    LowRankMultivariateNormal::new(0, rows(factor).reshape([-1, 3, 2]), rows(diagonal))
}

fn diagonal<const N: usize>(scales: [&Tensor<1>; N]) -> Independent<Normal<2>> {
    Normal::new(0, rows(scales)).to_event(1)
}

fn each(numbers: &Tensor<1>) -> Tensor<3> {
    numbers.clone().reshape([-1, 1, 1])
}

/// About a direction in the plane of the first two axes.
fn sphere(dimensions: usize, [a, b, kappa]: [&Tensor<1>; 3]) -> VonMisesFisher<2> {
    VonMisesFisher::new(
        rows([a, b]).matmul(Tensor::<2>::eye(dimensions, &a.device()).cast(a.dtype()).narrow(0, 0, 2)),
        rows([kappa]),
    )
}

fn wishart(df: &Tensor<1>, covariance: [&Tensor<1>; 3]) -> Wishart<3> {
    Wishart::from_covariance(each(df), symmetric(covariance))
}

tables! {
    (unless brief)
    bernoulli "kl.Bernoulli" [3, 3], |a, b| Bernoulli::from_probs(a).kl(&Bernoulli::from_probs(b));
    bernoulli_logits "kl.BernoulliLogits" [6, 4], |a, b| Bernoulli::from_logits(a).kl(&Bernoulli::from_logits(b));
    geometric "kl.Geometric" [4, 4], |a, b| Geometric::from_probs(a).kl(&Geometric::from_probs(b));
    geometric_logits "kl.GeometricLogits" [5, 3], |a, b| Geometric::from_logits(a).kl(&Geometric::from_logits(b));
    beta "kl.Beta" [9, 9], |a, b, c, d| Beta::new(a, b).kl(&Beta::new(c, d));
    cauchy "kl.Cauchy" [3, 3], |a, b, c, d| Cauchy::new(a, b).kl(&Cauchy::new(c, d));
    gumbel "kl.Gumbel" [6, 3], |a, b, c, d| Gumbel::new(a, b).kl(&Gumbel::new(c, d));
    laplace "kl.Laplace" [4, 3], |a, b, c, d| Laplace::new(a, b).kl(&Laplace::new(c, d));
    pareto "kl.Pareto" [3, 3], |a, b, c, d| Pareto::new(a, b).kl(&Pareto::new(c, d));
    von_mises "kl.VonMises" [33, 30], |a, b, c, d| VonMises::new(a, b).kl(&VonMises::new(c, d));
    weibull "kl.Weibull" [5, 4], |a, b, c, d| Weibull::new(a, b).kl(&Weibull::new(c, d));
    truncated_normal "kl.TruncatedNormal" [66, 57], |a, b, c, d, e, f, g, h| TruncatedNormal::new(a, b, c, d).kl(&TruncatedNormal::new(e, f, g, h));
    continuous_bernoulli "kl.ContinuousBernoulli" [24, 5], |a, b| ContinuousBernoulli::from_logits(a).kl(&ContinuousBernoulli::from_logits(b));
    dirichlet "kl.Dirichlet" [6, 199], |a, b, c, d, e, f| Dirichlet::new(rows([a, b, c])).kl(&Dirichlet::new(rows([d, e, f]))).squeeze_dim(1);
    scale_tril "kl.MultivariateNormal.scale_tril" [3, 3], |a, b, c, d, e, f| Dense::<2>::from_scale_tril(0, symmetric([a, b, c])).kl(&Dense::<2>::from_scale_tril(0, symmetric([d, e, f]))).squeeze_dim(1);
    covariance "kl.MultivariateNormal.covariance" [5, 6], |a, b, c, d, e, f| Dense::<2>::from_covariance(0, symmetric([a, b, c])).kl(&Dense::<2>::from_covariance(0, symmetric([d, e, f]))).squeeze_dim(1);
    precision "kl.MultivariateNormal.precision" [6, 5], |a, b, c, d, e, f| Dense::<2>::from_precision(0, symmetric([a, b, c])).kl(&Dense::<2>::from_precision(0, symmetric([d, e, f]))).squeeze_dim(1);
    low_rank_normal "kl.LowRankMultivariateNormal" [37, 92], |a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r| low_rank([a, b, c, d, e, f], [g, h, i]).kl(&low_rank([j, k, l, m, n, o], [p, q, r])).squeeze_dim(1);
    to_scale_tril "kl.Diagonal.scale_tril" [3, 3], |s, t, a, b, c| diagonal([s, t]).kl(&Dense::<2>::from_scale_tril(0, symmetric([a, b, c]))).squeeze_dim(1);
    from_scale_tril "kl.scale_tril.Diagonal" [4, 3], |s, t, a, b, c| Dense::<2>::from_scale_tril(0, symmetric([a, b, c])).kl(&diagonal([s, t])).squeeze_dim(1);
    to_covariance "kl.Diagonal.covariance" [4, 4], |s, t, a, b, c| diagonal([s, t]).kl(&Dense::<2>::from_covariance(0, symmetric([a, b, c]))).squeeze_dim(1);
    from_covariance "kl.covariance.Diagonal" [3, 3], |s, t, a, b, c| Dense::<2>::from_covariance(0, symmetric([a, b, c])).kl(&diagonal([s, t])).squeeze_dim(1);
    to_precision "kl.Diagonal.precision" [4, 3], |s, t, a, b, c| diagonal([s, t]).kl(&Dense::<2>::from_precision(0, symmetric([a, b, c]))).squeeze_dim(1);
    from_precision "kl.precision.Diagonal" [5, 4], |s, t, a, b, c| Dense::<2>::from_precision(0, symmetric([a, b, c])).kl(&diagonal([s, t])).squeeze_dim(1);
    to_low_rank "kl.Diagonal.LowRank" [34, 56], |s, t, u, a, b, c, d, e, f, g, h, i| diagonal([s, t, u]).kl(&low_rank([a, b, c, d, e, f], [g, h, i])).squeeze_dim(1);
    from_low_rank "kl.LowRank.Diagonal" [13, 2], |s, t, u, a, b, c, d, e, f, g, h, i| low_rank([a, b, c, d, e, f], [g, h, i]).kl(&diagonal([s, t, u])).squeeze_dim(1);
    asymmetric_laplace "kl.AsymmetricLaplace" [3, 6], |a, b, c, d, e, f| AsymmetricLaplace::new(a, b, c).kl(&AsymmetricLaplace::new(d, e, f));
    wisharts "kl.Wishart" [5, 5], |m, a, b, c, n, d, e, f| wishart(m, [a, b, c]).kl(&wishart(n, [d, e, f])).reshape([-1]);
    sphere_2 "kl.VonMisesFisher.2" [4, 7], |a, b, c, d, e, f| sphere(2, [a, b, c]).kl(&sphere(2, [d, e, f])).squeeze_dim(1);
    sphere_3 "kl.VonMisesFisher.3" [4, 5], |a, b, c, d, e, f| sphere(3, [a, b, c]).kl(&sphere(3, [d, e, f])).squeeze_dim(1);
    sphere_64 "kl.VonMisesFisher.64" [5, 5], |a, b, c, d, e, f| sphere(64, [a, b, c]).kl(&sphere(64, [d, e, f])).squeeze_dim(1);
    sphere_1000 "kl.VonMisesFisher.1000" [5, 5], |a, b, c, d, e, f| sphere(1000, [a, b, c]).kl(&sphere(1000, [d, e, f])).squeeze_dim(1);
    lkj_2 "kl.LKJ.2" [4, 3], |a, b| LKJCholesky::new(2, each(a)).kl(&LKJCholesky::new(2, each(b))).reshape([-1]);
    lkj_5 "kl.LKJ.5" [4, 3], |a, b| LKJ::new(5, each(a)).kl(&LKJ::new(5, each(b))).reshape([-1]);
    lkj_60 "kl.LKJ.60" [3, 2], |a, b| LKJCholesky::new(60, each(a)).kl(&LKJCholesky::new(60, each(b))).reshape([-1]);
    inverse_wishart "kl.InverseWishart" [6, 5], |m, a, b, c, n, d, e, f| InverseWishart::from_covariance(each(m), symmetric([a, b, c])).kl(&InverseWishart::from_covariance(each(n), symmetric([d, e, f]))).reshape([-1]);
    matrix_normal "kl.MatrixNormal" [5, 8], |a, b, c, d, e, f, g, h, i, j, k, l| MatrixNormal::from_covariance(0, symmetric([a, b, c]), symmetric([d, e, f])).kl(&MatrixNormal::from_covariance(0, symmetric([g, h, i]), symmetric([j, k, l]))).reshape([-1]);
    inverse_gaussian "kl.InverseGaussian" [4, 3], |a, b, c, d| InverseGaussian::new(a, b).kl(&InverseGaussian::new(c, d));
    bernoulli_poisson "kl.Bernoulli.Poisson" [2, 2], |a, b| Bernoulli::from_probs(a).kl(&Poisson::new(b));
    beta_normal "kl.Beta.Normal" [2, 3], |a, b, c, d| Beta::new(a, b).kl(&Normal::new(c, d));
    beta_gamma "kl.Beta.Gamma" [4, 4], |a, b, c, d| Beta::new(a, b).kl(&Gamma::new(c, d));
    beta_continuous_bernoulli "kl.Beta.ContinuousBernoulli" [3, 4], |a, b, c| Beta::new(a, b).kl(&ContinuousBernoulli::from_logits(c));
    continuous_bernoulli_normal "kl.ContinuousBernoulli.Normal" [4, 5], |a, b, c| ContinuousBernoulli::from_logits(a).kl(&Normal::new(b, c));
    continuous_bernoulli_exponential "kl.ContinuousBernoulli.Exponential" [2, 4], |a, b| ContinuousBernoulli::from_logits(a).kl(&Exponential::new(b));
    gumbel_normal "kl.Gumbel.Normal" [2, 2], |a, b, c, d| Gumbel::new(a, b).kl(&Normal::new(c, d));
    laplace_normal "kl.Laplace.Normal" [2, 2], |a, b, c, d| Laplace::new(a, b).kl(&Normal::new(c, d));
    pareto_normal "kl.Pareto.Normal" [2, 2], |a, b, c, d| Pareto::new(a, b).kl(&Normal::new(c, d));
    pareto_gamma "kl.Pareto.Gamma" [4, 58], |a, b, c, d| Pareto::new(a, b).kl(&Gamma::new(c, d));
    uniform_normal "kl.Uniform.Normal" [2, 2], |a, b, c, d| Uniform::new(a, b).kl(&Normal::new(c, d));
    uniform_gamma "kl.Uniform.Gamma" [14, 4], |a, b, c, d| Uniform::new(a, b).kl(&Gamma::new(c, d));
    uniform_beta "kl.Uniform.Beta" [2, 7], |a, b, c, d| Uniform::new(a, b).kl(&Beta::new(c, d));
    uniform_continuous_bernoulli "kl.Uniform.ContinuousBernoulli" [2, 2], |a, b, c| Uniform::new(a, b).kl(&ContinuousBernoulli::from_logits(c));
    uniform_pareto "kl.Uniform.Pareto" [2, 2], |a, b, c, d| Uniform::new(a, b).kl(&Pareto::new(c, d));
    weibull_gamma "kl.Weibull.Gamma" [4, 21], |a, b, c, d| Weibull::new(a, b).kl(&Gamma::new(c, d));
    normal_laplace "kl.Normal.Laplace" [2, 3], |a, b, c, d| Normal::new(a, b).kl(&Laplace::new(c, d));
    normal_gumbel "kl.Normal.Gumbel" [2, 2], |a, b, c, d| Normal::new(a, b).kl(&Gumbel::new(c, d));
    gamma_gumbel "kl.Gamma.Gumbel" [2, 8], |a, b, c, d| Gamma::new(a, b).kl(&Gumbel::new(c, d));
    uniform_gumbel "kl.Uniform.Gumbel" [2, 2], |a, b, c, d| Uniform::new(a, b).kl(&Gumbel::new(c, d));
}
