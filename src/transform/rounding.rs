//! Keeps a transformed value on the right side of its interval's ends, once it is rounded.

use super::{Support, beside};
use crate::{
    formula::{self, Call, Condition, Operand, PartsOf, Real, detached, epsilon, storage},
    random::{Unrounded, rounding::spacing},
    special::Wide,
};
use burn::{Tensor, tensor::DType};

/// The least normal number and the ε of a float type. A call on tensors of the working type cannot tell them.
pub fn limits(dtype: DType) -> [f64; 2] {
    let info = dtype.finfo().expect("a float tensor has a float type");
    [info.min_positive, info.epsilon]
}

/// `clamp_positive`, for the type with these [`limits`].
pub fn positive(y: Real, least_normal: Real, epsilon: Real) -> Real {
    let (least, greatest) = (least_normal * epsilon, (2.0 - epsilon) * (2.0 / least_normal));
    y.less(least_normal)
        .select(y.less(least).select(least, y.detach()), y.greater(greatest).select(greatest, y))
        .clamp_positive()
}

/// The least float of the storage type that is above x. An infinity stays as it is.
pub fn float_above(x: Real) -> Real {
    detached(|| {
        let gap_at_one = storage().epsilon();
        // On the side of a power of two that faces 0, floats are twice as dense.
        let gap = spacing(x.less(0.0).select(x * (0.5 * gap_at_one - 1.0), x)).clamp_positive();
        // In half precision, a plain number may lie between two floats.
        let next = if gap_at_one == epsilon() { x + gap } else { ((x / gap).floor() + 1.0) * gap };
        x.is_finite().select(next, x)
    })
}

/// y, moved into the interval with its derivatives unchanged. Where `strictly` holds it also leaves
/// the finite ends, if there is a float between them.
pub fn clamp_between(y: Real, [low, high]: [Real; 2], strictly: Condition) -> Real {
    let above = float_above(low);
    let strictly = strictly & above.less(high);
    let (least, greatest) = (strictly.select(above, low), strictly.select(-float_above(-high), high));
    y.with_value(y.less(least).select(least, y.greater(greatest).select(greatest, y)))
}

/// Which way a value is carried.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Towards {
    Image,
    Domain,
}

/// `to` is a monotone function of `from`. This undoes any rounding that took it out of its interval,
/// or onto an end, where `from` is not so placed in its own. Done in both directions, it makes every
/// draw that the base can score one that the transformed distribution can.
///
/// `target` must hold the image of all of `source`, or a value that is truly outside would be moved.
pub fn carry<const E: usize>(
    (from, source): (&Tensor<E>, &Support<E>),
    (to, target): (Tensor<E>, &Support<E>),
    towards: Towards,
) -> Tensor<E> {
    let (Some(source), Some(target), true) = (source.ends(), target.ends(), target.has_end()) else {
        return to;
    };
    let [[from_low, from_high], [low, high]] =
        [source, target].map(|ends| ends.map(|end| beside(&end.detach(), &to)));
    let formula = |[from, from_low, from_high, to, low, high]: [Real; 6], towards: &Towards| {
        let strictly = from.greater(from_low) & from.less(from_high);
        let kept = clamp_between(to, [low, high], strictly);
        // Beside an end at 0, a log density has a slope c/x that overflows.
        let size = kept.less(0.0).select(-kept, kept);
        let size = match towards {
            Towards::Image => size.clamp_positive(),
            Towards::Domain => size.less(storage().least_normal).select(size.detach(), size),
        };
        let steady = kept.less(0.0).select(-size, size);
        let kept = (strictly & (low.equal(0.0) | high.equal(0.0))).select(steady, kept);
        (from.greater_equal(from_low) & from.less_equal(from_high)).select(kept, to)
    };
    let from = Operand::from(from).detach();
    formula::map_with(formula, [from, from_low, from_high, to.into(), low, high], towards)
}

/// [`carry`], for draws. One that is measured from an end of its interval is measured from the matching end of the
/// other, whatever the roundings on the way.
pub fn carry_draw<const E: usize>(
    (from, source): (&Operand<E>, &Support<E>),
    (to, target): (Operand<E>, &Support<E>),
    towards: Towards,
) -> Operand<E> {
    let stored = carry((&from.tensor(), source), (to.tensor(), target), towards);
    let (Some(source), Some(target), true) =
        (source.ends(), target.ends(), from.is_unrounded() && to.is_unrounded())
    else {
        return to.stored_as(stored);
    };
    let [[from_low, from_high], [low, high]] =
        [source, target].map(|ends| ends.map(|end| beside(&end.rounded().detach(), &stored)));
    let call =
        Call::new("Draw").inputs([from_low, from_high, low, high]).draw("", &from.detach()).draw("", &to);
    call.map_parts(stored, PartsOf::Entries, |[from_low, from_high, low, high, from, to]| {
        let (from, mut to, width) = (Unrounded::parts_of(from), Unrounded::parts_of(to), high - low);
        // The gap points inwards from its end.
        let end = to.gap.less(0.0).select(high, low);
        let moves = (from.is_anchored_at(from_low) | from.is_anchored_at(from_high))
            & end.is_finite()
            & !to.gap.equal(0.0);
        // A transform may have measured it from an end of its own.
        let reach = 0.01 * width.is_finite().select(width, end.abs().max(1.0));
        let is_same = (to.anchor.high - end).abs().less_equal(reach);
        to.anchor = Wide::select(moves & is_same, to.anchor.high.with_value(end), to.anchor);
        to
    })
}
