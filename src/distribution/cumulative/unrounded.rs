//! A distribution function and its inverse, for draws that keep their distance from 0 or 1 as a logarithm.

use crate::{
    distribution::Cdf,
    formula::{self, Formula, OldCall, Operand, Real, detached, working_dtype},
    random::{Distance, Drawn, Unrounded},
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
    let [lower, upper] = [p.log_cdf::<E>(x.clone()), p.log_sf::<E>(x.clone())].map(Operand::from);
    let formula = |[stored, lower, upper]: [Real; 3]| {
        let ln = lower.less(upper).select(lower, upper);
        let near = Unrounded::in_unit(upper.less_equal(lower), Distance { value: ln.exp(), ln });
        Unrounded::select(ln.is_finite(), near, Unrounded::plain(stored)).beside(stored, ln)
    };
    drawn([stored.into(), lower, upper], formula)
}

/// The quantile of `y`, by Newton's method from `start`, which is that of its float.
///
/// The unknown is the logarithm of the quantile's distance from the nearer end of the support, or else from the
/// median. In that, ln(−ln tail) is linear for a light tail and concave for a power law, so no step overshoots far.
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
    let [anchor, has_end, sign, first] =
        formula::map(place, [start_at.detach(), low, high, median]).map(Operand::from);
    let mut call = OldCall::new(&NAME, &[start_at.detach().named("value")]);
    call.push_unrounded(y);
    let [side, target] = <[_; 2]>::try_from(call.map::<E>(Formula::new((), |(), inputs| {
        let y = Unrounded::from_reals(&inputs[1..]);
        let (lower, upper) = (y.above(0.0, 1.0).ln, y.below(1.0, 1.0).ln);
        [lower.less(upper).select(1.0, -1.0), lower.less(upper).select(lower, upper)]
    })))
    .expect("the formula has two outputs")
    .map(Operand::from);

    let at = |anchor: &Operand<E>, ln: &Operand<E>| {
        let formula = |[anchor, sign, ln]: [Real; 3]| {
            let x = Unrounded::new(anchor, sign.less(0.0), Distance { value: ln.exp(), ln });
            x.beside(x.rounded(), ln)
        };
        drawn([anchor.clone(), sign.clone(), ln.clone()], formula).cast(&device, dtype)
    };
    // The logarithm of the smaller tail, and its derivative in the unknown.
    let tail = |p: &P, x: Operand<E>, ln: &Operand<E>| {
        let logs = [p.log_cdf::<E>(x.clone()), p.log_sf::<E>(x.clone()), plain.log_prob::<E>(x.detach())];
        let [lower, upper, density] = logs.map(|log| wide(log.into()));
        let formula = |[lower, upper, density, ln, side, sign]: [Real; 6]| {
            let tail = side.less(0.0).select(upper, lower);
            [tail, side * sign * (density + ln - tail.detach()).exp()]
        };
        formula::map(formula, [lower, upper, density, ln.clone(), side.clone(), sign.clone()])
            .map(Operand::from)
    };
    let mut ln = first;
    for _ in 0..STEPS {
        let [found, slope] = tail(&plain, at(&anchor.detach(), &ln), &ln);
        let step = |[ln, found, slope, target]: [Real; 4]| {
            let next = ln + (target / found).ln() * found / slope;
            next.is_finite().select(next, ln)
        };
        ln = formula::map(step, [ln, found, slope, target.detach()]).into();
    }
    // The derivatives follow from the tail's being the target.
    let [found, slope] = tail(p, at(&anchor, &ln), &ln);
    let implicit = |[ln, found, slope, target, start, anchor, sign, has_end]: [Real; 8]| {
        let ln = ln.with_partial(target - found, |_| slope.recip());
        let refined = Unrounded::new(anchor, sign.less(0.0), Distance { value: ln.exp(), ln });
        // Beside the median, the float is better.
        let usable = ln.is_finite()
            & target.is_finite()
            & !start.is_nan()
            & (has_end.greater(0.0) | target.less(-2.0));
        let x = Unrounded::select(usable, refined, Unrounded::plain(start));
        x.beside(usable.select(x.rounded(), start), ln)
    };
    drawn([ln, found, slope.detach(), target, start_at, anchor, sign, has_end], implicit).cast(&device, dtype)
}

/// What to measure from, whether that is an end, to which side, and the logarithm of the start's distance.
fn place([start, low, high, median]: [Real; 4]) -> [Real; 4] {
    let end = (high - start).less(start - low).select(high, low);
    let anchor = end.is_finite().select(end, median);
    let is_below = end.is_finite() & end.equal(high) | !end.is_finite() & start.less(median);
    let size = detached(|| (start - anchor).abs().clamp_positive());
    [anchor, end.is_finite().select(1.0, 0.0), is_below.select(-1.0, 1.0), size.ln()]
}

fn drawn<const E: usize, const N: usize>(
    inputs: [Operand<E>; N],
    formula: impl Fn([Real; N]) -> Drawn,
) -> Operand<E> {
    let call = OldCall::new(&NAME, &inputs.each_ref().map(|input| input.named("value")));
    call.map_unrounded(Formula::new((), move |(), inputs| formula(std::array::from_fn(|i| inputs[i])))).0
}
