//! A ratio of gamma functions, with its derivatives, in pairs of floats.

use super::{
    MOST_SHIFTS,
    dual::{Dual, Scaled},
    state::{State, state},
};
use crate::{formula::Real, special::Wide};

/// From here on, Stirling's remainder is so small that a plain float holds it well enough.
const FAR: f64 = 24.0;
/// Beyond this, the error of the logarithm would show.
const TOO_FAR: f64 = 4000.0;

state! {
    /// `factor` · exp(`exponent`).
    pub struct Gammas {
        pub factor: Scaled,
        pub exponent: Dual,
    }
}

/// ln Γ(x) − ln √(2π), for x ≥ [`FAR`].
fn stirling(x: Dual) -> Dual {
    let (y, ln) = (x.value, x.value.fine_ln());
    let inverse = Wide::from(1.0).divided_by(y);
    let digamma = (ln - inverse.scaled(0.5) + y.high.stirling(1)).normalized();
    x.through((y - 0.5) * ln - y + y.high.stirling(0), |slope| slope * digamma)
}

/// Γ(p)Γ(q)/(Γ(r)Γ(s)). Each argument is raised by Γ(x) = Γ(x + 1)/x, so a pole below the line is a factor of exactly 0,
/// whose slope is not.
pub fn gammas([p, q]: [Dual; 2], [r, s]: [Dual; 2]) -> Gammas {
    let one = Scaled { mantissa: p.constant(1.0), power: 0.0.into() };
    let start = ([one; 2], (p.constant(0.0), Real::from(0.0)));
    // Where r or s is p plus a whole number and moves with it in c, their factors nearest 0 cancel. The slopes of those
    // would swamp the rest, so they are left out.
    let [with_r, with_s] = [r, s].map(|x| {
        let gap = (x - p).parameter();
        let is_fixed = gap.slopes[2].map_or(false.into(), |slope| slope.high.equal(0.0));
        let is_whole = gap.high().equal(gap.high().round()) & gap.value.low().equal(0.0);
        is_fixed & is_whole & x.high().less(0.25) & p.high().less(0.25)
    });
    let paired_within =
        [with_r | with_s, with_r, false.into(), with_s & !with_r].map(|holds| holds.select(0.25, 0.0));
    // The two sides of the line take turns.
    let ([below, above], (exponent, _)) = start.repeat(4, |([own, other], (exponent, turn))| {
        let each = [p, r, q, s].into_iter().zip(paired_within).zip(0..);
        let (x, paired_within) =
            each.fold((p, paired_within[0]), |x, (next, i)| x.unless(turn.equal(i), next));
        let x = x.parameter();
        let (product, count) = (own, Real::from(0.0)).repeat(MOST_SHIFTS, |(product, count)| {
            let mut factor = x.plus(count);
            let is_paired = factor.high().abs().less(paired_within);
            factor.slopes[2] = factor.slopes[2].map(|slope| is_paired.select(0.0, slope.high).into());
            let factor = Scaled::new(factor, product.power);
            let product = Scaled::new(product.mantissa * factor.mantissa, factor.power);
            ((product, count + 1.0), (x.high() + count).less(FAR))
        });
        let x = x.plus(count);
        let power = product.power.nan_unless(x.high().greater(FAR) & x.high().less(TOO_FAR));
        let exponent = -(exponent + stirling(x)).normalized();
        (([other, Scaled { power, ..product }], (exponent, turn + 1.0)), turn.less(3.0))
    });
    Gammas { factor: Scaled::new(above.mantissa / below.mantissa, above.power - below.power), exponent }
}
