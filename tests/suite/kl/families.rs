//! What the tests of every pair need of each family: its constructors, and two sets of parameters.

use burn::prelude::*;
use burn_prob::{Support, prelude::*};

/// The first set has the narrower support, so that both orders of a pair are tried. Each parameter is a row.
type Sets = [&'static [&'static [f64]]; 2];

pub trait Subject: Distribution<2> + 'static {
    const NAME: &str;
    const CONSTRUCTORS: usize;
    const SETS: Sets;

    fn build(constructor: usize, parameters: &[Tensor<2>]) -> Self;
    fn score(&self, points: Tensor<3>) -> Tensor<3>;
}

/// A distribution of any family.
pub struct Member {
    pub support: Support<2>,
    pub dims: [usize; 2],
    pub log_prob: Box<dyn Fn(Tensor<3>) -> Tensor<3>>,
}

pub struct Family {
    pub name: &'static str,
    pub constructors: usize,
    pub sets: Sets,
    pub member: fn(usize, &[Tensor<2>]) -> Member,
}

impl Family {
    pub fn of<P: Subject>() -> Self {
        let member = |constructor, parameters: &[Tensor<2>]| {
            let p = P::build(constructor, parameters);
            let (support, dims) = (p.support(), p.dims());
            let log_prob = move |points| match P::NAME {
                "InverseWishart" => of_inverse(&p, points),
                _ => p.score(points),
            };
            Member { support, dims, log_prob: Box::new(log_prob) }
        };
        Self { name: P::NAME, constructors: P::CONSTRUCTORS, sets: P::SETS, member }
    }
}

/// The log density of the inverse of a 2 × 2 matrix, which has the same divergences, and tails that a grid can reach.
fn of_inverse(p: &impl Subject, points: Tensor<3>) -> Tensor<3> {
    let [a, b, d] = [[0, 0], [0, 1], [1, 1]].map(|[i, j]| points.clone().narrow(1, i, 1).narrow(2, j, 1));
    let det = a.clone() * d.clone() - b.clone().square();
    let adjugate = Tensor::cat(vec![d, -b.clone(), -b, a], 2).reshape([-1, 2, 2]);
    p.score(adjugate / det.clone()) - det.log() * 3.0
}

macro_rules! subjects {
    (|$x:ident| $($name:ident $($points:ident $arguments:tt)?: [$($build:expr),*] $first:tt $second:tt;)*) => {$(
        impl Subject for $name<2> {
            const NAME: &str = stringify!($name);
            const CONSTRUCTORS: usize = [$(stringify!($build)),*].len();
            const SETS: Sets = [subjects!(@set $first), subjects!(@set $second)];

            fn build(constructor: usize, $x: &[Tensor<2>]) -> Self {
                [$(&(|| $build) as &dyn Fn() -> Self),*][constructor]()
            }

            fn score(&self, points: Tensor<3>) -> Tensor<3> {
                self.log_prob(points$(.$points $arguments)?)
            }
        }
    )*};
    (@set [$([$($entry:expr),*]),*]) => { &[$(&[$($entry),*]),*] };
}

pub type DiagonalNormal<const D: usize> = Independent<Normal<D>>;

fn square(entries: &Tensor<2>) -> Tensor<2> {
    entries.clone().reshape([2, -1])
}

subjects! { |x|
    AsymmetricLaplace: [Self::new(&x[0], &x[1], &x[2])] [[0.4], [1.3], [0.7]] [[-0.9], [0.6], [1.8]];
    Bernoulli: [Self::from_probs(&x[0]), Self::from_logits(&x[0])] [[0.3]] [[0.85]];
    Beta narrow(2, 0, 1): [Self::new(&x[0], &x[1])] [[0.8], [2.5]] [[6.0], [1.7]];
    Binomial: [Self::from_probs(6, &x[0]), Self::from_logits(6, &x[0]), Self::from_probs(9, &x[0])] [[0.3]] [[0.85]];
    Categorical int(): [Self::from_probs(&x[0]), Self::from_logits(&x[0])] [[0.3, 2.0, 0.9]] [[1.1, 0.2, 0.6]];
    Cauchy: [Self::new(&x[0], &x[1])] [[0.4], [1.3]] [[-0.9], [0.6]];
    Chi2: [Self::new(&x[0])] [[1.7]] [[5.2]];
    ContinuousBernoulli: [Self::from_probs(&x[0]), Self::from_logits(&x[0])] [[0.004]] [[0.85]];
    DiagonalNormal: [Normal::new(&x[0], &x[1]).to_event(1)] [[0.3, 0.5], [1.3, 0.7]] [[-0.6, 0.2], [0.6, 0.9]];
    Dirichlet: [Self::new(&x[0])] [[1.4, 2.5, 3.1]] [[4.0, 1.7, 2.2]];
    DiscreteUniform: [Self::new(&x[0], &x[1])] [[3.0], [7.0]] [[1.0], [12.0]];
    Exponential: [Self::new(&x[0])] [[1.6]] [[0.7]];
    Gamma: [Self::new(&x[0], &x[1])] [[0.8], [1.5]] [[3.5], [2.2]];
    Geometric: [Self::from_probs(&x[0]), Self::from_logits(&x[0])] [[0.3]] [[0.85]];
    Gumbel: [Self::new(&x[0], &x[1])] [[0.4], [1.3]] [[-0.9], [0.6]];
    HalfCauchy: [Self::new(&x[0])] [[1.6]] [[0.7]];
    HalfNormal: [Self::new(&x[0])] [[1.6]] [[0.7]];
    InverseGamma: [Self::new(&x[0], &x[1])] [[0.8], [1.5]] [[3.5], [2.2]];
    InverseGaussian: [Self::new(&x[0], &x[1])] [[0.8], [1.5]] [[2.5], [2.2]];
    InverseWishart: [
        Self::from_scale_tril(&x[0], square(&x[1])),
        Self::from_covariance(&x[0], square(&x[1])),
        Self::from_precision(&x[0], square(&x[1]))
    ] [[4.5], [1.2, 0.3, 0.3, 0.8]] [[6.0], [0.7, -0.4, -0.4, 1.5]];
    LKJ: [Self::new(2, &x[0])] [[1.6]] [[5.2]];
    LKJCholesky: [Self::new(2, &x[0])] [[1.6]] [[5.2]];
    Laplace: [Self::new(&x[0], &x[1])] [[0.4], [1.3]] [[-0.9], [0.6]];
    LogNormal: [Self::new(&x[0], &x[1])] [[0.4], [1.3]] [[-0.9], [0.6]];
    LogisticNormal: [Self::new(&x[0], &x[1])] [[0.4, -0.2], [1.3, 0.7]] [[-0.9, 0.1], [0.6, 0.9]];
    LowRankMultivariateNormal: [Self::new(&x[0], square(&x[1]), &x[2])]
        [[0.4, -0.2], [0.9, -0.5], [0.7, 0.4]] [[-0.9, 0.1], [0.3, 1.1], [1.2, 0.6]];
    MatrixNormal: [Self::new(&x[0], &x[1], square(&x[2])), Self::from_covariance(&x[0], &x[1], square(&x[2]))]
        [[0.4, -0.2], [1.4], [1.2, 0.3, 0.3, 0.8]] [[-0.9, 0.1], [0.9], [0.7, -0.4, -0.4, 1.5]];
    MultivariateNormal: [
        Self::from_scale_tril(&x[0], square(&x[1])),
        Self::from_covariance(&x[0], square(&x[1])),
        Self::from_precision(&x[0], square(&x[1]))
    ] [[0.4, -0.2], [1.2, 0.3, 0.3, 0.8]] [[-0.9, 0.1], [0.7, -0.4, -0.4, 1.5]];
    Normal: [Self::new(&x[0], &x[1])] [[0.4], [1.3]] [[-0.9], [0.6]];
    OneHotCategorical: [Self::from_probs(&x[0]), Self::from_logits(&x[0])] [[0.3, 2.0, 0.9]] [[1.1, 0.2, 0.6]];
    OneHotCategoricalStraightThrough: [Self::from_logits(&x[0])] [[0.3, 2.0, 0.9]] [[1.1, 0.2, 0.6]];
    Pareto: [Self::new(&x[0], &x[1])] [[0.6], [5.0]] [[0.2], [3.5]];
    Poisson: [Self::new(&x[0]), Self::from_log_rate(&x[0])] [[0.4]] [[2.3]];
    TanhNormal: [Self::new(&x[0], &x[1])] [[0.4], [1.3]] [[-0.9], [0.6]];
    TruncatedNormal: [Self::new(&x[0], &x[1], &x[2], &x[3])] [[0.3], [1.2], [-0.5], [2.0]] [[-0.2], [0.8], [-1.0], [3.0]];
    Uniform: [Self::new(&x[0], &x[1])] [[0.3], [0.8]] [[-0.5], [1.5]];
    VonMises: [Self::new(&x[0], &x[1])] [[0.4], [1.3]] [[-2.9], [9.0]];
    VonMisesFisher: [Self::new(&x[0], &x[1])] [[0.4, -1.1, 0.7], [1.3]] [[-0.9, 0.2, 2.0], [9.0]];
    Weibull: [Self::new(&x[0], &x[1])] [[1.3], [0.9]] [[0.6], [2.4]];
    Wishart: [
        Self::from_scale_tril(&x[0], square(&x[1])),
        Self::from_covariance(&x[0], square(&x[1])),
        Self::from_precision(&x[0], square(&x[1]))
    ] [[4.5], [1.2, 0.3, 0.3, 0.8]] [[6.0], [0.7, -0.4, -0.4, 1.5]];
}
