//! A distribution function and its inverse, for draws that keep their distance from 0 or 1 as a logarithm.

use crate::{
    distribution::{Cdf, compound::search::newton_step},
    formula::{self, Call, Operand, Real, detached, working_dtype},
    random::{Distance, Unrounded},
    transform::beside,
};
use burn::prelude::*;

const NAME: &str = "CumulativeDistribution";

/// From the least probability of a float, a power tail needs nine steps to reach one of exp(−10⁶).
const STEPS: usize = 10;

/// `stored` is the CDF of `x`, rounded into (0, 1).
pub fn forward<P: Cdf<D, Kind = Float>, const D: usize, const E: usize>(
    p: &P,
    x: &Operand<E>,
    stored: Tensor<E>,
) -> Operand<E> {
    let call = Call::new(NAME).inputs([stored, p.log_cdf::<E>(x.clone()), p.log_sf::<E>(x.clone())]);
    call.map_draw(|[stored, lower, upper]| {
        let ln = lower.less(upper).select(lower, upper);
        let near = Unrounded::in_unit(upper.less_equal(lower), Distance { value: ln.exp(), ln });
        (Unrounded::select(ln.is_finite(), near, Unrounded::plain(stored)), stored)
    })
}

/// The quantile of `y`, by Newton's method from `start`, which is that of its float.
///
/// The unknown is the logarithm of the quantile's distance from the nearer end of the support, or else from the
/// median.
pub fn inverse<P: Cdf<D, Kind = Float>, const D: usize, const E: usize>(
    p: &P,
    y: &Operand<E>,
    start: Tensor<E>,
) -> Operand<E> {
    let (device, dtype, plain) = (start.device(), start.dtype(), p.detach());
    let wide = |x: Operand<E>| beside(&x, &start).rounded().cast(&device, working_dtype(dtype));
    let Some([low, high]) = p.support().unsqueeze::<E>().ends() else { return start.into() };
    let median = plain.icdf(Operand::<E>::from(0.5).cast(&device, dtype));
    let [start_at, low, high, median] = [(&start).into(), low, high, median.into()].map(wide);
    let [anchor, rest @ ..] = formula::map(place, [start_at.detach(), low, high, median]).map(Operand::from);
    let [has_end, sign, mut ln] = rest.map(|operand| operand.detach());
    // Which tail is the smaller, as the sign of its slope, and its logarithm.
    let [side, target] = Call::new(NAME).draw("value", y).map_wide(0, (), |y, ()| {
        let y = Unrounded::parts_of(y[0]);
        let (lower, upper) = (y.above(0.0, 1.0).ln, y.below(1.0, 1.0).ln);
        [lower.less(upper).select(1.0, -1.0), lower.less(upper).select(lower, upper)]
    });

    // A call whose first inputs are ln cdf, ln sf and the log density at that distance, then `ln`, `side` and `sign`.
    let at = |p: &P, anchor: &Operand<E>, ln: &Operand<E>| {
        let x = Call::new(NAME).inputs([anchor, &sign, ln]).map_draw(|[anchor, sign, ln]| {
            let x = measured(anchor, sign, ln);
            (x, x.rounded())
        });
        let x = x.cast(&device, dtype);
        let logs = [p.log_cdf::<E>(x.clone()), p.log_sf::<E>(x.clone()), plain.log_prob::<E>(x.detach())];
        Call::new(NAME).inputs(logs.map(|log| wide(log.into()))).inputs([ln, &side.detach(), &sign])
    };
    for _ in 0..STEPS {
        let step = |[lower, upper, density, ln, side, sign, target]: [Real; 7]| {
            let tail = side.less(0.0).select(upper, lower);
            let next = ln + side * sign * newton_step((target / tail).ln(), tail, density, ln);
            next.is_finite().select(next, ln)
        };
        ln = at(&plain, &anchor.detach(), &ln).input("", target.detach()).map(step).into();
    }
    // The derivatives follow from the tail's being the target.
    let implicit = |[lower, upper, density, ln, side, sign, target, start, anchor, has_end]: [Real; 10]| {
        let tail = side.less(0.0).select(upper, lower);
        let slope = side * sign * (density + ln - tail.detach()).exp();
        let ln = ln.with_partial(target - tail, |_| slope.recip());
        // Beside the median, the float is better.
        let usable = ln.is_finite()
            & target.is_finite()
            & !start.is_nan()
            & (has_end.greater(0.0) | target.less(-2.0));
        let x = Unrounded::select(usable, measured(anchor, sign, ln), Unrounded::plain(start));
        (x, usable.select(x.rounded(), start))
    };
    at(p, &anchor, &ln)
        .inputs([&target, &start_at, &anchor, &has_end])
        .map_draw(implicit)
        .cast(&device, dtype)
}

/// `anchor` + `sign` exp(`ln`).
fn measured(anchor: Real, sign: Real, ln: Real) -> Unrounded {
    Unrounded::new(anchor, sign.less(0.0), Distance { value: ln.exp(), ln })
}

/// What to measure from, whether that is an end, to which side, and the logarithm of the start's distance.
fn place([start, low, high, median]: [Real; 4]) -> [Real; 4] {
    let end = (high - start).less(start - low).select(high, low);
    let anchor = end.is_finite().select(end, median);
    let is_below = end.is_finite() & end.equal(high) | !end.is_finite() & start.less(median);
    let size = detached(|| (start - anchor).abs().clamp_positive());
    [anchor, end.is_finite().select(1.0, 0.0), is_below.select(-1.0, 1.0), size.ln()]
}
