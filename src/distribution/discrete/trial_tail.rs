//! The tails of the binomial and negative binomial distributions.

use crate::{
    distribution::chance::Trial,
    formula::{Condition, Real, precision, when},
    special::{Tail, UnitPoint, Wide, beta_tail_at, for_rounded_shapes},
};

/// 2⁶⁴, which leaves any product of a shape and an underflowed chance below ε.
const MOVED: f64 = 65536.0 * 65536.0 * 65536.0 * 65536.0;

/// A tail at the count k, where P(X > k) = Iₚ(k + 1, b), for b > 0.
pub fn trial_tail(trial: Trial, k: Wide, b: Wide, tail: Tail) -> Real {
    let (a, side) = (k + 1.0, Tail { upper: !tail.upper, ..tail });
    let [p, q] = for_rounded_shapes([a, b], trial.wide(a.high.greater(4.0) & b.high.greater(4.0)));
    let (a, b) = (a.high, b.high);
    if !trial.may_underflow() {
        return beta_tail_at(a, b, p, q, side);
    }
    let uncertain = || {
        // A place whose chance has underflowed takes that chance times the other side's shape for nothing.
        // If that shape is near overflow, only the product matters, so a factor moves from one to the other.
        let (logit, p_is_rare) = (trial.logit.detach(), trial.logit.less(0.0));
        let is_remote = logit.abs().greater(precision().pick(85.0, 706.0))
            & p_is_rare.select(b, a).greater(precision().pick(1e29, 1e280));
        let shrink = |applies: Condition| (is_remote & applies).select(MOVED.recip(), 1.0);
        let (a, b) = (a * shrink(!p_is_rare), b * shrink(p_is_rare));
        let logit = logit + is_remote.select(p_is_rare.select(MOVED.ln(), -MOVED.ln()), 0.0);
        let [p, q] = [p, q].map(|chance| Wide::select(is_remote, 0.0, chance));
        let place = UnitPoint::from_odds(p, q, || logit);
        place.tail(a, b, side).with_gradient([b, trial.logit], |[in_b, _], _| {
            let [_, slopes @ ..] = place.tail_slopes(a, b, side, [false, in_b]);
            slopes
        })
    };
    // Beside p = 0, P(X > 0) is bp.
    let certain = trial.logit.less(0.0).select(tail.certain(true), tail.certain(false));
    let certain = certain.with_partial(trial.p, |_| k.high.equal(0.0).select(-tail.sign() * b, 0.0));
    when(trial.logit.is_finite(), uncertain, certain)
}
