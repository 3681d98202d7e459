//! The KL registry. `table.rs` lists the pairs, and the other files hold their formulas.
//!
//! Each formula is arranged as a sum of terms that cannot be negative, and that vanish with the differences
//! of the parameters. So nothing cancels when p is near q.

mod asymmetric;
mod classes;
mod compound;
mod convex;
mod correlation;
mod decoy;
mod delta;
mod diagonal;
mod dirichlet;
mod extreme;
mod gamma;
mod heavy;
mod kronecker;
mod low_rank;
mod matrices;
mod normal;
#[doc(hidden)]
pub mod pair_formula;
mod pairs;
mod poisson;
mod sphere;
mod to_gamma;
mod trials;
mod truncated;
mod unit;
mod von_mises;

pub(crate) use convex::integrals;
pub(super) use trials::from_fair_coin;

use crate::{
    distribution::{Distribution, Entropy, compound::Mask},
    formula::{self, Array, Condition, Operand, Real, check},
};
use burn::Tensor;

const NAME: &str = "kl_divergence";

/// A closed form for KL(`Self` ‖ `Q`). `D` is the rank of `Self`; `Q` may have fewer axes.
///
/// Call it through [`kl_divergence`]. To pair a family of your own with any other, in either order, use
/// [`kl_pair!`](crate::kl_pair!) or implement it.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// /// A prior with no parameters to learn.
/// struct Standard;
///
/// impl<const D: usize> Kl<Standard, D> for Normal<D> {
///     fn kl(&self, _: &Standard) -> Tensor<D> {
///         self.kl(&Normal::new(0.0, 1.0))
///     }
/// }
/// assert_eq!(kl_divergence(&Normal::new(2.0, 1.0), &Standard).into_scalar::<f32>(), 2.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "no closed form for KL(`{Self}` || `{Q}`)",
    note = "estimate it with `kl_monte_carlo`, or implement `Kl` if one of the types is yours",
    note = "if only one of the two has `to_event`, give it to both"
)]
pub trait Kl<Q, const D: usize>: Distribution<D> {
    /// Fails to compile if `q` has more axes than `self`.
    #[doc(hidden)]
    const RANKS_FIT: () = ();

    /// KL(`self` ‖ `q`), in nats.
    fn kl(&self, q: &Q) -> Tensor<D>;

    /// `self` as [`kl`](Self::kl) reads it: broadcast with `q`.
    #[doc(hidden)]
    #[must_use]
    fn beside(&self, _q: &Q) -> Self {
        self.clone()
    }

    /// The entries of `q` that count, if it leaves any out.
    #[doc(hidden)]
    fn mask_of(_q: &Q) -> Option<Mask<D>> {
        None
    }

    /// Zeros, with the gradient that the cross-entropy has in a probability of 0 or 1. Those of the divergence and of
    /// the entropy are infinite there, and count as 0.
    #[doc(hidden)]
    fn at_certainty(&self, _q: &Q) -> Option<Tensor<D>> {
        None
    }
}

/// KL(p ‖ q) = E[ln p(X) − ln q(X)] for X drawn from `p`, in nats and in closed form.
///
/// Where `p` has mass that `q` lacks it is +∞, with gradient 0. The implementors of [`Kl`] are the
/// known pairs.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let q = Normal::new(Tensor::<2>::from_floats([[0.0, 2.0]], &Device::flex()), 1.0);
/// assert_eq!(kl_divergence(&q, &Normal::new(0.0, 1.0)).into_data(), [[0.0f32, 2.0]].into());
/// ```
///
/// Any other pair is a compile error:
///
/// ```compile_fail,E0277
/// # use burn_prob::prelude::*;
/// kl_divergence(&Poisson::new(1.0), &Normal::new(0.0, 1.0));
/// ```
#[track_caller]
pub fn kl_divergence<P: Kl<Q, D>, Q, const D: usize>(p: &P, q: &Q) -> Tensor<D> {
    let () = P::RANKS_FIT;
    p.kl(q)
}

/// −E[ln q(X)] for X drawn from `p`, in nats: the entropy of `p` plus [`kl_divergence`].
///
/// Its error is that of those two terms, which can be far larger than their sum.
///
/// ```
/// use burn_prob::{divergence::cross_entropy, prelude::*};
///
/// // The mean of p is 1/2, and −ln q(x) = x.
/// let nats: f32 = cross_entropy(&Exponential::new(2.0), &Exponential::new(1.0)).into_scalar();
/// assert!((nats - 0.5).abs() < 1e-7);
/// ```
#[track_caller]
pub fn cross_entropy<P: Kl<Q, D> + Entropy<D>, Q, const D: usize>(p: &P, q: &Q) -> Tensor<D> {
    let () = P::RANKS_FIT;
    let kl = p.at_certainty(q).into_iter().fold(p.kl(q), Tensor::add);
    let entropy = p.beside(q).meeting(&kl.device(), kl.dtype()).masked_entropy(P::mask_of(q).as_ref());
    let entropy = Array::from(entropy.cast(kl.dtype()));
    // The events of `q` may be wider than those of a `Delta`.
    let dims = Vec::from_iter(entropy.dims().iter().zip(kl.dims()).map(|(own, other)| other.min(*own)));
    let sum = Array::map([&kl.into(), &entropy.sum_to(&dims)], |[kl, entropy]| {
        kl.equal(f64::INFINITY).select(kl, kl + entropy).checked_result(true.into())
    });
    Tensor::from_dispatch(sum.tensor())
}

/// What every closed form ends with. Rounding may have left it just below 0. With valid parameters it is NaN
/// only where terms have overflowed both ways, and the positive one is the greater.
fn clamp_kl(kl: Real, valid: Condition) -> Real {
    let value = kl.detach();
    kl.with_value(value.is_nan().select(f64::INFINITY, value.greater(0.0).select(value, 0.0)))
        .checked_result(valid)
}

/// The shape that draws of these shapes have together.
#[track_caller]
pub(super) fn joint<const D: usize, const E: usize>(
    function: &str,
    p: [usize; D],
    q: [usize; E],
) -> [usize; D] {
    let q = Operand::<E>::from(0).expand(q).unsqueeze().dims();
    check::joint_shape(&function, &[("p", p), ("q", q)])
}

/// The same, broadcast to these shapes. A distribution may have more draws than parameters.
#[track_caller]
fn widened<const D: usize, const E: usize>(kl: Tensor<D>, p: [usize; D], q: [usize; E]) -> Tensor<D> {
    let shape = joint(NAME, joint(NAME, p, q), kl.dims());
    if shape == kl.dims() { kl } else { formula::map(|[kl]| kl, [Operand::<D>::from(kl).expand(shape)]) }
}
