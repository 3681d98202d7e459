// Every pair of families that has a closed form. Each line joins all of the first list to all of the second.
//
// - `formula`: one fused formula. It gets each family's parameters in the form that `pairs.rs` gives them.
// - `infinite`: +∞ for all valid parameters, because p has mass where q has none.
// - `function`: a function of the two distributions.
//
// The tests include this file, to integrate each pair and to write the book's matrix.

pairs! {
    formula [Normal] [Normal] normal::normal;
    formula [LogNormal] [LogNormal] normal::normal;
    formula [TanhNormal] [TanhNormal] normal::normal;
    formula [HalfNormal] [HalfNormal] normal::normal;
    formula [Beta] [Normal] normal::from_beta;
    formula [ContinuousBernoulli] [Normal] normal::from_continuous_bernoulli;
    formula [Chi2 Exponential Gamma] [Normal] normal::from_gamma;
    formula [Gumbel] [Normal] normal::from_gumbel;
    formula [Laplace] [Normal] normal::from_laplace;
    formula [Pareto] [Normal] normal::from_pareto;
    formula [Uniform] [Normal] normal::from_uniform;
    formula [TruncatedNormal] [Normal] truncated::truncated_whole;
    formula [TruncatedNormal] [TruncatedNormal] truncated::truncated;

    formula [Exponential] [Exponential] gamma::exponential;
    formula [Exponential] [Chi2 Gamma] gamma::gamma;
    formula [Chi2 Gamma] [Chi2 Exponential Gamma] gamma::gamma;
    formula [InverseGamma] [InverseGamma] gamma::gamma;
    formula [InverseGaussian] [InverseGaussian] gamma::inverse_gaussian;
    formula [Beta] [Chi2 Exponential Gamma] to_gamma::from_beta;
    formula [ContinuousBernoulli] [Exponential] to_gamma::from_continuous_bernoulli;
    formula [Pareto] [Chi2 Exponential Gamma] to_gamma::from_pareto;
    formula [Uniform] [Chi2 Exponential Gamma] to_gamma::from_uniform;
    formula [Weibull] [Chi2 Exponential Gamma] to_gamma::from_weibull;

    formula [Gumbel] [Gumbel] extreme::gumbel;
    formula [Chi2 Exponential Gamma] [Gumbel] extreme::from_gamma;
    formula [Normal] [Gumbel] extreme::from_normal;
    formula [Uniform] [Gumbel] extreme::from_uniform;
    formula [Weibull] [Weibull] extreme::weibull;

    formula [Beta] [Beta] dirichlet::beta;
    formula [Beta] [ContinuousBernoulli] unit::beta_continuous_bernoulli;
    formula [Beta] [Uniform] unit::beta_uniform;
    formula [ContinuousBernoulli] [ContinuousBernoulli] unit::continuous_bernoulli;
    formula [ContinuousBernoulli] [Uniform] unit::continuous_bernoulli_uniform;
    formula [Uniform] [Beta] unit::uniform_beta;
    formula [Uniform] [ContinuousBernoulli] unit::uniform_continuous_bernoulli;
    formula [Uniform] [Uniform] unit::uniform;

    formula [Cauchy] [Cauchy] heavy::cauchy;
    formula [HalfCauchy] [HalfCauchy] heavy::cauchy;
    formula [Laplace] [Laplace] heavy::laplace;
    formula [AsymmetricLaplace] [AsymmetricLaplace] asymmetric::laplace;
    formula [Normal] [Laplace] heavy::normal_laplace;
    formula [Pareto] [Pareto] heavy::pareto;
    formula [Uniform] [Pareto] heavy::uniform_pareto;

    formula [VonMises] [VonMises] von_mises::von_mises;
    formula [VonMisesFisher] [VonMisesFisher] sphere::von_mises_fisher;

    formula [Bernoulli] [Bernoulli] trials::bernoulli;
    formula [Binomial] [Binomial] trials::binomial;
    formula [DiscreteUniform] [DiscreteUniform] unit::discrete_uniform;
    formula [Geometric] [Geometric] trials::geometric;
    formula [Poisson] [Poisson] poisson::poisson;
    formula [Bernoulli] [Poisson] poisson::from_bernoulli;
    formula [Poisson] [Bernoulli] poisson::to_bernoulli;
    formula [Poisson] [Binomial] poisson::to_binomial;

    infinite [Beta ContinuousBernoulli] [Pareto];
    infinite [Chi2 Exponential Gamma] [Beta ContinuousBernoulli Pareto Uniform];
    infinite [Gumbel Laplace Normal] [Beta Chi2 ContinuousBernoulli Exponential Gamma LogNormal Pareto Uniform];
    infinite [Pareto] [Beta ContinuousBernoulli Uniform];

    function [Categorical] [Categorical] classes::of_weights;
    function [OneHotCategorical OneHotCategoricalStraightThrough] [OneHotCategorical OneHotCategoricalStraightThrough] classes::of_weights;
    function [Dirichlet] [Dirichlet] classes::dirichlet;
    function [Beta] [Dirichlet] classes::beta_dirichlet;
    function [Dirichlet] [Beta] classes::dirichlet_beta;
    function [LogisticNormal] [LogisticNormal] compound::logistic_normal;
    function [MultivariateNormal] [MultivariateNormal] matrices::normal;
    function [MultivariateNormal] [LowRankMultivariateNormal] low_rank::from_dense;
    function [LowRankMultivariateNormal] [MultivariateNormal] low_rank::to_dense;
    function [LowRankMultivariateNormal] [LowRankMultivariateNormal] low_rank::low_rank;
    function [Wishart] [Wishart] matrices::wishart;
    function [InverseWishart] [InverseWishart] matrices::inverse_wishart;
    function [MatrixNormal] [MatrixNormal] kronecker::matrix_normal;
    function [LKJ] [LKJ] correlation::matrices;
    function [LKJCholesky] [LKJCholesky] correlation::factors;
}
