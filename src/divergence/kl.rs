//! The KL registry.

use crate::{
    distribution::{Distribution, Family, Independent, Univariate},
    formula::{Call, Formula, Operand, Real},
};
use burn::Tensor;

/// A closed form for KL(`Self` ‖ `Q`). `D` is the rank of `Self`; `Q` may have fewer axes.
///
/// Call it through [`kl_divergence`]. Implement it to pair a family of your own with any other, in
/// either order.
#[diagnostic::on_unimplemented(
    message = "no closed form for KL(`{Self}` || `{Q}`)",
    note = "estimate it from draws of the first, or implement `Kl` if one of the types is yours"
)]
pub trait Kl<Q, const D: usize>: Distribution<D> {
    /// KL(`self` ‖ `q`), in nats.
    fn kl(&self, q: &Q) -> Tensor<D>;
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
    p.kl(q)
}

impl<P: Kl<Q, D>, Q, const D: usize> Kl<Independent<Q>, D> for Independent<P> {
    #[track_caller]
    fn kl(&self, q: &Independent<Q>) -> Tensor<D> {
        let (own, other) = (self.axes(), q.axes());
        assert!(own == other, "kl_divergence: `p` has {own} event axes, but `q` has {other}");
        self.sum_event(self.base().kl(q.base()))
    }
}

/// Runs a pair's formula, which may assume that the parameters are valid.
#[track_caller]
pub(super) fn between<P, Q, const D: usize, const E: usize, const M: usize, const N: usize>(
    p: &Univariate<P, D, M>,
    q: &Univariate<Q, E, N>,
    formula: impl Fn((P, Q), [Real; M], [Real; N]) -> Real,
) -> Tensor<D>
where
    P: Family<M>,
    Q: Family<N>,
{
    let others = q.operands.each_ref().map(Operand::unsqueeze::<D>);
    let names = (p.family.parameters().map(|(name, _)| ["p.", name].concat()).into_iter())
        .chain(q.family.parameters().map(|(name, _)| ["q.", name].concat()))
        .collect::<Vec<_>>();
    let inputs: Vec<_> =
        p.operands.iter().chain(&others).zip(&names).map(|(operand, name)| operand.named(name)).collect();
    Call::new(&"kl_divergence", &inputs).map_one(Formula::new(
        (p.family, q.family),
        move |&(p, q), inputs| {
            let ((own, own_valid), (other, other_valid)) = (p.read(inputs), q.read(&inputs[M..]));
            formula((p, q), own, other).settled(own_valid & other_valid)
        },
    ))
}
