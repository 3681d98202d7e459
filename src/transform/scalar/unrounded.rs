//! An elementwise bijection of a draw as it was before it was rounded.

use super::shared::{Scalar, ends, evaluate, named, operands};
use crate::{
    formula::{Call, Condition, Formula, Operand, PartsOf, Real, detached, epsilon},
    random::{Drawn, Unrounded},
    special::Wide,
    transform::rounding::kept_between,
};
use burn::Tensor;

/// The result with where it was before rounding, and the log-determinant.
#[track_caller]
pub fn run<S: Scalar, const E: usize>(
    transform: &S,
    input: Operand<E>,
    inverse: bool,
) -> (Operand<E>, Tensor<E>) {
    let (parameters, values) = (operands(transform), [input.rounded().detach()]);
    let mut call = Call::new(&S::NAME, &named::<S, E>(&parameters, &values));
    call.push_unrounded(&input);
    let (output, log_det) = call.map_unrounded(Formula::new(inverse, |inverse, inputs| {
        let (parameters, values) = inputs.split_at(S::PARAMETERS.len());
        mapped::<S>(values[0], Unrounded::read(values[0], &values[1..]), parameters, *inverse)
    }));
    match input.parts(PartsOf::Factor).and_then(|parts| transform.of_factor(parts, inverse)) {
        Some(parts) => (output.with_parts(PartsOf::Factor, parts), log_det),
        None => (output, log_det),
    }
}

fn mapped<S: Scalar>(stored: Real, x: Unrounded, parameters: &[Real], inverse: bool) -> Drawn {
    let [low, high] = ends::<S>(parameters, inverse);
    let (mut y, log_det) = S::unrounded(x, parameters, inverse);
    if !S::IS_AFFINE {
        let (is_short, along) = along_tangent::<S>(x, parameters, inverse);
        y = Unrounded::select(is_short, along, y);
    }
    // A draw may lie beyond an end by less than that end's rounding. Then its float stands for it.
    let inside = (!low.is_finite() | x.above(low, 0.0).value.greater(0.0))
        & (!high.is_finite() | x.below(high, 0.0).value.greater(0.0));
    let usable = inside & stored.is_finite() & S::are_valid(parameters) & log_det.is_finite();
    let usable = usable & y.anchor.high.is_finite() & y.ln.less(f64::INFINITY);
    let [plain, plain_log_det] = evaluate::<S>(x.value().with_value(stored), parameters, inverse);
    let kept = kept_between(y.rounded(), ends::<S>(parameters, !inverse), true.into());
    Unrounded::select(usable, y, Unrounded::plain(plain))
        .beside(usable.select(kept, plain), usable.select(log_det, plain_log_det))
}

/// The anchor's image plus the gap times the slope there, and whether the gap is so short that this is the better
/// formula. It keeps a draw beside an end of its support that is no end of the transform's.
fn along_tangent<S: Scalar>(x: Unrounded, parameters: &[Real], inverse: bool) -> (Condition, Unrounded) {
    let (anchor, [low, high]) = (x.anchor.high, ends::<S>(parameters, inverse));
    let room = (anchor - low).min(high - anchor);
    let reach = epsilon().sqrt() * room.is_finite().select(room, 1.0);
    let [image, ln_slope] = S::either_way(anchor, parameters, inverse);
    // The image's low part is what brings the other direction back to this very anchor.
    let missed = detached(|| (anchor - S::either_way(image, parameters, !inverse)[0]) + x.anchor.low());
    let slope = S::sign(parameters) * ln_slope.exp();
    let image = snapped(Wide::new(image, missed * slope), anchor * slope);
    let [first, last] = ends::<S>(parameters, !inverse);
    let has_room = (image.high - first).min(last - image.high).greater(reach * slope.abs());
    let is_short = !x.gap.equal(0.0) & x.gap.abs().less(reach) & has_room & (missed.abs()).less(reach);
    (is_short, x.stretched(image, slope, ln_slope))
}

/// Rounds to a whole number an anchor that is far nearer to it than the input, of this size, can tell. So an end of a
/// support at 0 or ±1 comes back through a chain of transforms and their inverses as it was.
pub fn snapped(anchor: Wide, size: Real) -> Wide {
    let (anchor, whole) = (anchor.normalized(), anchor.value().round());
    let is_near = (anchor - whole).value().abs().less(size.abs() * (epsilon() / 64.0));
    Wide::new(anchor.high.with_value(is_near.select(whole, anchor.high)), is_near.select(0.0, anchor.low()))
}
