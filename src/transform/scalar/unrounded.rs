//! An elementwise bijection of a draw as it was before it was rounded.

use super::shared::{ScalarBijection, call, ends, evaluate};
use crate::{
    formula::{Condition, Operand, PartsOf, Real, epsilon},
    random::{Drawn, Unrounded},
    transform::{Applied, Request, rounding::clamp_between},
};

/// Either direction. The result knows where it was before it was rounded.
#[track_caller]
pub fn apply<S: ScalarBijection, const E: usize>(
    transform: &S,
    input: Operand<E>,
    request: Request,
) -> Applied<E> {
    let (call, inverse) = (call(transform).draw("value", &input), !request.forward);
    let (value, log_det) = if request.log_det {
        let (value, log_det) = call.map_unrounded(inverse, mapped::<S>);
        (value, Some(log_det))
    } else {
        let [value, parts @ ..] = call.map_wide(1, inverse, |inputs, inverse| {
            let [value, _, anchor, low, gap, ln] = mapped::<S>(inputs, inverse);
            [value, anchor, low, gap, ln]
        });
        (value.with_parts(PartsOf::Entries, parts), None)
    };
    match input.parts(PartsOf::Factor).and_then(|parts| transform.of_factor(parts, inverse)) {
        Some(parts) => Applied { value: value.with_parts(PartsOf::Factor, parts), log_det },
        None => Applied { value, log_det },
    }
}

fn mapped<S: ScalarBijection>(inputs: &[Real], &inverse: &bool) -> Drawn {
    let (parameters, stored) = (&inputs[..S::PARAMETERS.len()], inputs[S::PARAMETERS.len()]);
    let x = Unrounded::of(stored);
    let [low, high] = ends::<S>(parameters, inverse);
    let (mut y, log_det) = S::unrounded(x, parameters, inverse);
    let kept = clamp_between(y.rounded(), ends::<S>(parameters, !inverse), true.into());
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
    Unrounded::select(usable, y, Unrounded::plain(plain))
        .beside(usable.select(kept, plain), usable.select(log_det, plain_log_det))
}

/// The anchor's image plus the gap times the slope there, and whether that is the better formula. It keeps a draw
/// beside an end of its support that is no end of the transform's, and one that is narrower than its floats.
fn along_tangent<S: ScalarBijection>(
    x: Unrounded,
    parameters: &[Real],
    inverse: bool,
) -> (Condition, Unrounded) {
    let anchor = x.anchor.high;
    let [image, ln_slope] = S::either_way(anchor, parameters, inverse);
    // Both directions take the inverse's slope at the same float, so that each undoes the other.
    let [preimage, ln_inverse_slope] =
        if inverse { [image, ln_slope] } else { S::inverse(image.detach(), parameters) };
    let (sign, slope) = (S::sign(parameters), S::sign(parameters) * ln_inverse_slope.exp());
    let wide = if inverse {
        x.preimage(preimage, slope)
    } else {
        Unrounded::image(x.anchor, image, preimage, slope)
    };

    let room = |x: Real, inverse| {
        let [low, high] = ends::<S>(parameters, inverse);
        (x - low).min(high - x)
    };
    let (before, after, root) = (room(anchor, inverse), room(image, !inverse), epsilon().sqrt());
    let reach = root * before.is_finite().select(before, 1.0);
    // Nearer to an end, a float holds its distance from there poorly.
    let least = |float: Real| x.gap.equal(0.0).select(float.abs().max(1.0) / 32.0, root);
    let has_room = before.greater(least(anchor))
        & after.greater(least(image))
        & image.abs().max(anchor.abs()).less(1e30);
    // In half precision, `forward` may have moved the image inside what that can store.
    let is_kept = wide.low().abs().less_equal(root * image.abs().max(1.0));
    (x.gap.abs().less(reach) & has_room & is_kept, x.stretched(wide, sign * ln_slope.exp(), ln_slope))
}
