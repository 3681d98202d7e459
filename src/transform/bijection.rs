//! A bijection onto each continuous support.

use super::{
    Compose, CorrCholesky, Correlation, Exp, LowerCholesky, Ordered, PositiveDefinite, PositiveOrdered,
    StickBreaking, Support, scalar::Interval,
};

/// A bijection from unconstrained values onto `support`.
///
/// | Support | Map | Unconstrained shape |
/// | --- | --- | --- |
/// | `Real` | x | the same |
/// | `Positive`, `GreaterThan(a)` | a + eˣ | the same |
/// | `LessThan(b)` | b − e⁻ˣ | the same |
/// | `Interval(a, b)` | a + (b − a) expit x, or one of the above where an end is infinite | the same |
/// | `Simplex` | [`StickBreaking`] | `[.., k − 1]` |
/// | `Ordered`, `PositiveOrdered` | [`Ordered`], [`PositiveOrdered`] | the same |
/// | `LowerCholesky` | [`LowerCholesky`] | `[.., 1, k(k + 1)/2]` |
/// | `PositiveDefinite` | [`PositiveDefinite`] | `[.., 1, k(k + 1)/2]` |
/// | `CorrCholesky` | [`CorrCholesky`] | `[.., 1, k(k − 1)/2]` |
/// | `Correlation` | [`Correlation`] | `[.., 1, k(k − 1)/2]` |
///
/// [`inverse_dims`](super::Transform::inverse_dims) gives the unconstrained shape. Every finite input
/// gives a value strictly inside the support, unless an ordered vector or a positive definite matrix overflows. Gradients
/// reach the ends of an interval.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, transform::{Transform, biject_to}};
///
/// let prior = Gamma::new(0.5, 1.0).shifted(3.0);
/// let x = Tensor::<1>::from_floats([-1000.0], &Device::flex());
/// let value = biject_to(prior.support()).unwrap().forward(x);
/// assert!(prior.log_prob(value).into_scalar::<f32>().is_finite());
/// ```
///
/// # Errors
/// If the support is discrete, a [`Sphere`](Support::Sphere), or an [`Image`](Support::Image).
///
/// # Panics
/// If an interval's ends are plain numbers that are not in order.
#[track_caller]
pub fn biject_to<const D: usize>(support: Support<D>) -> Result<Bijection, NoBijection> {
    Ok(Bijection(match (&support, support.ends()) {
        (Support::Real, _) => ForSupport::Identity(Compose::new(Vec::new())),
        (Support::Positive, _) => ForSupport::Exp(Exp),
        (_, Some(ends)) => ForSupport::Interval(Interval::new(ends)),
        (Support::Simplex, _) => ForSupport::StickBreaking(StickBreaking),
        (Support::Ordered, _) => ForSupport::Ordered(Ordered),
        (Support::PositiveOrdered, _) => ForSupport::PositiveOrdered(PositiveOrdered),
        (Support::LowerCholesky, _) => ForSupport::LowerCholesky(LowerCholesky),
        (Support::PositiveDefinite, _) => ForSupport::PositiveDefinite(PositiveDefinite),
        (Support::CorrCholesky, _) => ForSupport::CorrCholesky(CorrCholesky),
        (Support::Correlation, _) => ForSupport::Correlation(Correlation),
        _ => return Err(NoBijection { support: format!("{support:?}"), is_discrete: support.is_discrete() }),
    }))
}

/// The transform that [`biject_to`] chose.
///
/// ```
/// use burn_prob::{Support, transform::{Transform, biject_to}};
/// assert_eq!(biject_to(Support::<2>::Simplex).unwrap().inverse_dims([8, 5]), [8, 4]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Bijection(ForSupport);

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant)]
enum ForSupport {
    Identity(Compose<Exp>),
    Exp(Exp),
    Interval(Interval),
    StickBreaking(StickBreaking),
    Ordered(Ordered),
    PositiveOrdered(PositiveOrdered),
    LowerCholesky(LowerCholesky),
    PositiveDefinite(PositiveDefinite),
    CorrCholesky(CorrCholesky),
    Correlation(Correlation),
}

delegate!([] Bijection: Bijection);
delegate!(
    [] ForSupport: ForSupport::Identity, ForSupport::Exp, ForSupport::Interval, ForSupport::StickBreaking, ForSupport::LowerCholesky,
    ForSupport::PositiveDefinite, ForSupport::CorrCholesky, ForSupport::Correlation, ForSupport::Ordered, ForSupport::PositiveOrdered
);

/// The error of [`biject_to`].
///
/// ```
/// use burn_prob::{prelude::*, transform::biject_to};
/// assert_eq!(
///     biject_to(Poisson::new(3.0).support()).unwrap_err().to_string(),
///     "biject_to: Integers(0.0, inf) is discrete, so no bijection maps the real numbers onto it",
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("biject_to: {support} {}", self.reason())]
#[non_exhaustive]
pub struct NoBijection {
    /// The support, as `Debug` writes it.
    pub support: String,
    /// Whether the support is discrete. If not, it is a sphere, or is known only as the image of another.
    pub is_discrete: bool,
}

impl NoBijection {
    fn reason(&self) -> &'static str {
        if self.is_discrete {
            "is discrete, so no bijection maps the real numbers onto it"
        } else if self.support == "Sphere" {
            "has no bijection that covers it: take a standard normal vector, whose direction is uniform, and divide it by \
             its length. In a model, give that direction's prior to `factor`"
        } else {
            "is not a known set: map onto the base's support, and then apply the transform"
        }
    }
}
