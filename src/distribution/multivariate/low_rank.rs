use super::{
    factor::Factor,
    located::located,
    location::{Location, squared_length},
    woodbury::Woodbury,
};
use crate::{
    distribution::{Entropy, InvalidParameter},
    formula::{Array, Domain, Operand, Placement},
    random::Key,
};
use burn::prelude::*;

const NAME: &str = "LowRankMultivariateNormal";

/// The normal distribution of vectors whose covariance is Σ = W Wᵀ + diag(D), for a W of r columns.
///
/// The constructor takes O(k r²) work, and a value or a draw O(k r). Only the getters of k × k matrices
/// form one. `log_prob` takes Woodbury's identity as a least-squares problem, so it keeps its digits where
/// D is tiny beside W², as when a factor explains nearly all of a coordinate. The density and the shapes are as
/// for [`MultivariateNormal`](crate::MultivariateNormal).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let device = Device::flex();
/// let factor = Tensor::<2>::from_floats([[1.0], [2.0]], &device);
/// let p = LowRankMultivariateNormal::new(0.0, factor, Tensor::<1>::from_floats([3.0, 1.0], &device));
/// assert_eq!((p.loc().dims(), p.cov_factor().dims(), p.cov_diag().dims()), ([2], [2, 1], [2]));
/// assert_eq!(p.log_prob(p.sample_shaped([8, 2])).dims(), [8, 1]);
///
/// // These alone form a k × k matrix.
/// assert_eq!(p.covariance::<2>().into_data(), [[4.0f32, 2.0], [2.0, 5.0]].into());
/// assert_eq!(p.scale_tril::<2>().into_data(), [[2.0f32, 0.0], [1.0, 2.0]].into());
/// assert_eq!((p.precision::<2>() * 16.0).into_data(), [[5.0f32, -2.0], [-2.0, 4.0]].into());
/// ```
#[derive(Clone)]
#[doc(alias = "MultivariateNormalDiagPlusLowRankCovariance", alias = "FactorAnalysis")]
pub struct LowRankMultivariateNormal<const D: usize> {
    pub(crate) location: Location<D>,
    pub(crate) scale: Woodbury,
}

impl<const D: usize> LowRankMultivariateNormal<D> {
    /// With a finite `loc`, a finite `cov_factor` of shape `[.., k, r]`, and variances `cov_diag` > 0 that
    /// broadcast to `[.., k]`.
    #[track_caller]
    pub fn new<const M: usize>(
        loc: impl Into<Operand<D>>,
        cov_factor: impl Into<Operand<M>>,
        cov_diag: impl Into<Operand<D>>,
    ) -> Self {
        const { assert!(2 <= M && M <= D + 1, "a matrix has from 2 axes to one more than `loc` has") };
        let (function, loc, factor, diagonal) =
            ("LowRankMultivariateNormal::new", loc.into(), cov_factor.into(), cov_diag.into());
        Domain::Finite.check(function, "cov_factor", factor.number());
        Domain::Positive.check(function, "cov_diag", diagonal.number());
        let location = Location::new(
            (NAME, "new"),
            loc,
            ("cov_factor", &Array::from(&factor)),
            &[("cov_diag", &diagonal)],
        );
        let Placement { device, dtype } = &location.placement;
        let factor = Array::from(&factor.cast(device, *dtype));
        Self { scale: Woodbury::new(factor, Array::from(&diagonal), location.placement.clone()), location }
    }

    /// W, in the shape that [`MultivariateNormal::covariance`](crate::MultivariateNormal::covariance)
    /// describes.
    #[track_caller]
    pub fn cov_factor<const M: usize>(&self) -> Tensor<M> {
        self.location.matrices("cov_factor", &self.scale.entered()[0])
    }

    /// D.
    pub fn cov_diag(&self) -> Tensor<D> {
        self.location.placement.finish(self.location.enter(self.scale.diagonal.clone()))
    }

    /// Σ, in the shape that [`MultivariateNormal::covariance`](crate::MultivariateNormal::covariance)
    /// describes.
    #[track_caller]
    #[doc(alias = "covariance_matrix")]
    pub fn covariance<const M: usize>(&self) -> Tensor<M> {
        self.location.matrices("covariance", &self.dense("covariance"))
    }

    /// The Cholesky factor of [`covariance`](Self::covariance), which is NaN if that rounds to a singular
    /// matrix.
    #[track_caller]
    pub fn scale_tril<const M: usize>(&self) -> Tensor<M> {
        self.location.matrices("scale_tril", &self.dense("scale_tril").cholesky())
    }

    /// Σ⁻¹, which is right even where Σ rounds to a singular matrix.
    #[track_caller]
    #[doc(alias = "precision_matrix")]
    pub fn precision<const M: usize>(&self) -> Tensor<M> {
        let dense = self.dense("precision");
        let (plain, log_det) = (dense.detach(), self.scale.detach().log_det().to_column());
        let lower = plain.cholesky();
        // Σ's own factor takes the fewest roundings, unless it finds a variance by cancellation.
        let cancelled = Array::sum(2, [&lower, &plain, &plain.identity()], |[l, x, identity]| {
            (identity.equal(0.0) | (8.0 * l * l).greater(x)).select(0.0, 1.0)
        });
        let inputs = [&Factor::new(lower).precision(), &self.scale.precision(), &cancelled, &log_det];
        let mut inverse = Array::map(inputs, |[direct, by_basis, cancelled, log_det]| {
            cancelled.equal(0.0).select(direct, by_basis).nan_unless(log_det.is_finite())
        });
        if dense.is_tracked() {
            // dΣ⁻¹ = −Σ⁻¹ dΣ Σ⁻¹.
            let change = inverse.times(&Array::map([&dense], |[x]| x.with_value(0.0.into()))).times(&inverse);
            inverse = inverse.minus(&change);
        }
        self.location.matrices("precision", &inverse)
    }

    #[track_caller]
    fn dense(&self, method: &str) -> Array {
        let ([w, d], log_det, size) =
            (self.scale.entered(), self.scale.detach().log_det(), self.location.size());
        let shape = [log_det.to_column().batch(), &[size, size]].concat();
        self.location.placement.check(&format_args!("{NAME}::{method}"), &shape);
        let inputs = [&w.times(&w.transposed()), &d.to_column(), &d.identity(), &log_det.to_column()];
        Array::map(inputs, |[outer, d, identity, log_det]| {
            (outer + identity * d).nan_unless(log_det.is_finite())
        })
    }

    fn log_det(&self) -> Array {
        self.location.checked(&self.scale.log_det())
    }

    fn means(&self) -> Array {
        self.location.enter(&self.location.loc)
    }

    fn variances(&self) -> Array {
        let [w, d] = self.scale.entered();
        squared_length(&w).to_vector().plus(&d)
    }

    fn validate_the_rest(&self) -> Result<(), InvalidParameter> {
        self.location.validate("cov_factor", Domain::Finite, self.scale.factor.clone())?;
        self.location.validate("cov_diag", Domain::Positive, self.scale.diagonal.clone())
    }

    #[track_caller]
    fn log_density<const E: usize>(&self, method: &str, value: Operand<E>) -> Array {
        let [x, offset] = self.location.offset(method, self.scale.named(), value);

        let latent = self.location.placement.enter(0.0).expand(&[self.scale.factor.length()]);
        self.location.normal_log_density(&self.scale.distance(&offset, &latent, &x), &self.log_det())
    }

    /// The draws, and what finds their log density. That keeps the two terms of a draw apart, since the
    /// smaller may be lost in their sum.
    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        let (location, [latent_key, own_key], [w, d]) =
            (self.location.expand(method, shape), key.split(), self.scale.entered());
        let latent = location.noise(latent_key, w.length());
        let own = Array::map([&location.noise(own_key, location.size()), &d], |[noise, d]| noise * d.sqrt());
        let offset = w.times(&latent.to_column()).to_vector().plus(&own);
        (location.draw(offset, None, &self.scale.detach().log_det(), is_unrounded), move || {
            let distance = self.scale.distance(&own, &latent, &location.placement.enter(0.0).expand(&[1]));
            location.placement.finish(location.normal_log_density(&distance, &self.log_det()))
        })
    }
}

debug_parameters!(LowRankMultivariateNormal, |self|
    "loc" => self.location.loc, "cov_factor" => self.scale.factor, "cov_diag" => self.scale.diagonal);

located!(LowRankMultivariateNormal: scale);

impl<const D: usize> Entropy<D> for LowRankMultivariateNormal<D> {
    fn entropy(&self) -> Tensor<D> {
        self.location.normal_entropy(&self.log_det())
    }
}
