//! Distributions of vectors and of matrices.

mod dirichlet;
mod dirichlet_multinomial;
pub(crate) mod factor;
pub(crate) mod inverse_wishart;
pub(crate) mod lkj;
mod lkj_cholesky;
mod located;
pub(crate) mod location;
mod logistic_normal;
mod low_rank;
pub(crate) mod matrix;
pub(crate) mod matrix_normal;
mod multinomial;
mod normal;
mod one_hot_categorical;
mod pivots;
pub(crate) mod plackett_luce;
mod relaxed_one_hot_categorical;
mod square;
mod student_formulas;
mod student_t;
pub(crate) mod von_mises_fisher;
mod wishart;
pub(crate) mod woodbury;

pub use inverse_wishart::*;
pub use lkj::*;
pub use matrix_normal::*;
pub use plackett_luce::*;
pub use von_mises_fisher::*;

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
