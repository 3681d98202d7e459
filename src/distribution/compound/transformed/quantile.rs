//! Quantiles under a monotone transform. Where it falls, they come from the base's other side.

use super::Transformed;
use crate::{
    distribution::{
        Cdf,
        compound::search::{complement, least, tied},
        inversion::{self, Target},
    },
    formula::{self, Domain, Operand, Real, storage},
    transform::{Monotone, beside},
};
use burn::prelude::*;

impl<P, T: Monotone> Transformed<P, T> {
    /// `isf` if it is the `upper` one, and else `icdf`.
    #[track_caller]
    pub(super) fn quantile<const D: usize, const E: usize>(&self, p: Operand<E>, upper: bool) -> Tensor<E>
    where
        P: Cdf<D, Kind = Float>,
    {
        Domain::Probability.check(if upper { "isf" } else { "icdf" }, "probability", p.number());
        let direction = self.transform.direction::<E>().detach();
        let mut sides = Vec::new();
        for falls in [false, true] {
            if direction.number().is_some_and(|direction| falls != (direction < 0.0)) {
                continue;
            }
            sides.push(self.adopted(if falls && self.base.has_atoms() {
                among_atoms(&self.base, (&p, &self.tensor(p.clone())), upper)
            } else if upper != falls {
                self.base.isf(p.clone())
            } else {
                self.base.icdf(p.clone())
            }));
        }
        self.push_forward(match &sides[..] {
            [rising, falling] => formula::map(
                |[direction, rising, falling]| direction.less(0.0).select(falling, rising),
                [beside(&direction, rising), rising.into(), falling.into()],
            ),
            _ => sides.remove(0),
        })
    }
}

/// The x of a base with atoms that a falling transform takes to its quantile. `given` is `p`, or the plain number that it
/// was rounded from.
///
/// Let r be the probability below that quantile. The greatest x with P(X ≥ x) ≥ r is the least with P(X > x) < r. It lies
/// between the base's quantiles about 1 − r.
#[track_caller]
fn among_atoms<P: Cdf<D, Kind = Float>, const D: usize, const E: usize>(
    base: &P,
    (given, p): (&Operand<E>, &Tensor<E>),
    upper: bool,
) -> Tensor<E> {
    let (plain, rounded) = (base.detach(), Operand::<E>::from(p).detach());
    let mut sides = [given.number().map_or_else(|| rounded.clone(), Operand::from), complement(given)];
    if upper {
        sides.reverse();
    }
    let [above, below] = sides;
    let about = |[p, above, below]: [Real; 3]| {
        let margin = (above.greater(0.0) & below.greater(0.0)).select(storage().epsilon(), 0.0);
        [(below - margin).max(0.0), (below + margin).min(1.0)]
            .map(|end| end.nan_unless(Domain::Probability.holds(p)))
    };
    let x = least(
        formula::map(about, [rounded, above.clone(), below.clone()]).map(|end| plain.icdf(end)),
        &|x| {
            let is_past = |[cdf, sf, above, below]: [Real; 4]| {
                above.greater(0.5).select(tied(cdf) - below, above - tied(sf)).greater(0.0).select(1.0, -1.0)
            };
            formula::map(
                is_past,
                [plain.cdf(x.clone()).into(), plain.sf(x).into(), above.clone(), below.clone()],
            )
        },
    );
    let below = if upper { p.clone() } else { -p.clone() };
    inversion::moving(base, inversion::tails::<P, D, E>, x, &Target::new(given, p, !upper), below.into())
}
