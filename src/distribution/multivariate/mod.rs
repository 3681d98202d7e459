//! Distributions of vectors and of matrices.

mod dirichlet;
mod dirichlet_multinomial;
pub(crate) mod factor;
mod lkj_cholesky;
mod located;
pub(crate) mod location;
mod logistic_normal;
mod low_rank;
pub(crate) mod matrix;
mod multinomial;
mod normal;
mod one_hot_categorical;
mod pivots;
mod relaxed_one_hot_categorical;
mod square;
mod student_formulas;
mod student_t;
mod wishart;
pub(crate) mod woodbury;

pub use dirichlet::Dirichlet;
pub use dirichlet_multinomial::DirichletMultinomial;
pub use lkj_cholesky::LKJCholesky;
pub use logistic_normal::LogisticNormal;
pub use low_rank::LowRankMultivariateNormal;
pub use multinomial::Multinomial;
pub use normal::MultivariateNormal;
pub use one_hot_categorical::{OneHotCategorical, OneHotCategoricalStraightThrough};
pub use relaxed_one_hot_categorical::RelaxedOneHotCategorical;
pub use student_t::MultivariateStudentT;
pub use wishart::Wishart;
