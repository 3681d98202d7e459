//! The base's quantile from either side. 1 − p loses a small p, so the upper one is then refined.

use crate::{
    distribution::{
        Cdf, Distribution,
        compound::search::{complement, least, newton_step, tied},
    },
    formula::{self, Condition, Domain, Operand, Real, storage},
    transform::beside,
};
use burn::prelude::*;

/// A power tail is the slowest. From p = ε to the least `f64`, it takes seven.
const STEPS: usize = 8;

fn is_refined(p: Real, direction: Real) -> Condition {
    direction.less(0.0) & p.greater(0.0) & p.less(0.125)
}

/// The x with probability `p` below it, or above it where `direction` is negative.
#[track_caller]
pub fn quantile<P, const D: usize, const E: usize>(
    base: &P,
    p: &Tensor<E>,
    direction: &Operand<E>,
) -> Tensor<E>
where
    P: Cdf<D> + Distribution<D, Kind = Float>,
{
    let mirrored = |[p, direction]: [Real; 2]| {
        let rest = 1.0 - p.greater(0.0).select(p.max(4.0 * storage().epsilon()), p);
        direction.less(0.0).select(rest, p).nan_unless(Domain::Probability.holds(p))
    };
    let start = base.icdf(formula::map(mirrored, [p.into(), direction.clone()]));
    let Some([_, high]) = base.support().unsqueeze::<E>().ends() else { return start };

    let (plain, high) = (base.detach(), beside(&high.detach(), p));
    let median = plain.icdf(Operand::<E>::from(0.5).cast(&p.device(), p.dtype()));
    let (mut x, target) = (Operand::<E>::from(&start).detach(), Operand::<E>::from(p).detach());
    for _ in 0..STEPS {
        let [log_sf, log_prob] =
            [plain.log_sf::<E>(x.clone()), plain.log_prob::<E>(x.clone())].map(Operand::from);
        let inputs = [x, log_sf, log_prob, target.clone(), direction.clone(), (&median).into(), high.clone()];
        x = formula::map(step, inputs).into();
    }

    formula::map(
        |[start, refined, p, direction]| is_refined(p, direction).select(refined, start),
        [start.into(), moving(base, x, p).into(), target, direction.clone()],
    )
}

/// `x`, with the derivatives that follow from ln sf(x) = ln p.
fn moving<P: Cdf<D, Kind = Float>, const D: usize, const E: usize>(
    base: &P,
    x: Operand<E>,
    p: &Tensor<E>,
) -> Tensor<E> {
    let implicit = |[x, log_sf, log_prob, p]: [Real; 4]| {
        let run = (log_sf.detach() - log_prob).exp();
        let moving = x.with_partial(log_sf, |_| run).with_partial(p, |p| -(run / p));
        (run.is_finite() & p.greater(0.0)).select(moving, x)
    };
    let [log_sf, log_prob] = [base.log_sf::<E>(x.clone()), base.detach().log_prob::<E>(x.clone())];
    formula::map(implicit, [x, log_sf.into(), log_prob.into(), p.into()])
}

/// [`quantile`], for a base with atoms. `given` is `p`, or the plain number that it was rounded from.
///
/// The greatest x with P(X ≥ x) ≥ p is the least with P(X > x) < p. It lies between the quantiles about 1 − p.
#[track_caller]
pub fn among_atoms<P: Cdf<D, Kind = Float>, const D: usize, const E: usize>(
    base: &P,
    (given, p): (&Operand<E>, &Tensor<E>),
    direction: &Operand<E>,
) -> Tensor<E> {
    let (plain, target, rest) = (base.detach(), Operand::<E>::from(p).detach(), complement(given));
    let exact = given.number().map_or_else(|| target.clone(), Operand::from);
    let about = |[p, rest]: [Real; 2]| {
        let margin = (p.greater(0.0) & rest.greater(0.0)).select(storage().epsilon(), 0.0);
        [(rest - margin).max(0.0), (rest + margin).min(1.0)]
            .map(|end| end.nan_unless(Domain::Probability.holds(p)))
    };
    let x = least(formula::map(about, [target, rest.clone()]).map(|end| plain.icdf(end)), &|x| {
        let is_past = |[cdf, sf, p, rest]: [Real; 4]| {
            p.greater(0.5).select(tied(cdf) - rest, p - tied(sf)).greater(0.0).select(1.0, -1.0)
        };
        formula::map(is_past, [plain.cdf(x.clone()).into(), plain.sf(x).into(), exact.clone(), rest.clone()])
    });
    // Off its atoms a discrete base has no density, so `moving` gives it no slope.
    let falling = base.nearest_atom(&x).or(moving(base, x.into(), p));
    if direction.number().is_some() {
        return falling;
    }
    formula::map(
        |[direction, falling, rising]| direction.less(0.0).select(falling, rising),
        [direction.clone(), falling.into(), base.icdf(p).into()],
    )
}

/// The distance is from the upper end, or else from the median.
fn step([x, log_sf, log_prob, p, direction, median, high]: [Real; 7]) -> Real {
    let anchor = high.is_finite().select(high, median);
    let (distance, gap) = (x - anchor, ((p.ln() - log_sf) / log_sf).ln_1p());
    let stretch =
        distance.less(0.0).select(1.0, -1.0) * newton_step(gap, log_sf, log_prob, distance.abs().ln());
    let next =
        stretch.abs().less(0.5).select(x + distance * stretch.exp_m1(), anchor + distance * stretch.exp());
    (is_refined(p, direction) & stretch.is_finite()).select(next.clamp_finite(), x)
}
