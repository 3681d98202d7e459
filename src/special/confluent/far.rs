//! The expansion for large y = |x| (DLMF 13.7.2).
//!
//! With (c, d) = (a, b − a) right of 0, and (b − a, a) left of it,
//! M ~ Γ(b)/Γ(c) y⁻ᵈ Σ (1 − c)ₙ (d)ₙ/(n! yⁿ), times eˣ on the right. The expansion has a second part, with c and d
//! exchanged and a factor e⁻ʸ more. That is only bounded, and where it could matter the result is left to the series.

use super::{Results, Wanted, series::REACH};
use crate::{
    formula::{Condition, Real, epsilon, precision},
    special::{
        Wide,
        gamma::{Product, ReducedArgument, digamma_difference},
        hypergeometric::state::State,
        long::scale::{split, times_exp},
        sinc::Turns,
    },
};
use std::array;

/// Up to this |x| the series is always right, and not slow.
pub const START: f64 = 50.0;
const MOST_TERMS: u32 = 500;

struct Sums {
    /// The sum, its partials in 1 − c and in d, and Σ n · term.
    totals: [Real; 4],
    /// Of the first one's terms.
    size: Real,
    has_converged: Condition,
}

fn sum(c: Wide, d: Wide, y: Real, wanted: Wanted, is_hopeful: Condition) -> Sums {
    let in_parameters = wanted[1] || wanted[2];
    let awaited = [true, in_parameters, in_parameters, in_parameters || wanted[3]];
    // The count, the size, whether it has converged, and then three terms and four sums.
    let first = ([0, 1, 0].map(Real::from), ([1, 0, 0].map(Wide::from), [1, 0, 0, 0].map(Wide::from)));
    let ([_, size, has_converged], (_, totals)) = first.repeat(MOST_TERMS, |state| {
        let ([n, size, _], ([term, in_p, in_q], totals)) = state;
        let next = n + 1.0;
        let (p, q) = ((Wide::from(next) - c).normalized(), (d + n).normalized());
        let (left, right) = (p.over(next), q.over(y));
        let ratio = left * right;
        let in_p = (in_p * ratio + (term * right).over(next)).normalized();
        let in_q = (in_q * ratio + (term * left).over(y)).normalized();
        let term = (term * ratio).normalized();
        let terms = [term, in_p, in_q, term * next];
        let totals: [Wide; 4] = array::from_fn(|i| totals[i] + terms[i]);
        // A term may be small only because p or q is. This ratio overlooks that.
        let slack = 1.0 - (p.high.abs() + 1.0) / next * ((q.high.abs() + 1.0) / y);
        let has_converged = (0..4).filter(|i| awaited[*i]).fold(slack.greater(0.0), |all, i| {
            all & terms[i].high.abs().less_equal(slack * (epsilon() / 8.0) * totals[i].value().abs())
        });
        let counters = [next, size + term.high.abs(), has_converged.select(1.0, 0.0)];
        ((counters, ([term, in_p, in_q], totals)), is_hopeful & !has_converged & size.is_finite() & n.less(y))
    });
    Sums { totals: totals.map(Wide::value), size, has_converged: has_converged.equal(1.0) }
}

/// 1/Γ(z) is this times an envelope that has no zeros.
fn wave(z: &ReducedArgument) -> Real {
    z.is_pole.select(0.0, z.divisor)
}

/// (ψ(z) − ln y) times the [`wave`], which cancels the poles of ψ.
fn wave_times_log(z: Wide, reduced: &ReducedArgument, y: Real) -> Real {
    let slope = reduced.reflected.select(Turns::of(z).cos(), reduced.raised.select(1.0, 0.0));
    let moved = reduced.moved.high;
    wave(reduced) * (moved.stirling(1) - 0.5 / moved - (y / moved).ln()) - slope
}

/// The logarithm of a bound on the second part and its partials, over the first part's envelope.
fn ln_second_part(c: Real, d: Real, y: Real) -> Real {
    let ln_envelope = |z: Real| {
        let ln = z.less(1.0).select(1.0 + z.abs(), z).lgamma_positive();
        z.greater(0.0).select(-ln, ln)
    };
    let (least, most) = (c.abs().min(d.abs()) + 1.0, c.abs().max(d.abs()) + 1.0);
    let ln_sum = -least * (-most / y).ln_1p();
    // The last two terms leave room for the factors in the partials, and for the rounding of the others.
    ln_envelope(d) - ln_envelope(c) + (d - c) * y.ln() + ln_sum - y * (1.0 - 512.0 * epsilon()) + 4.0
}

pub fn evaluate([a, b, x]: [Real; 3], wanted: Wanted) -> Results {
    let (is_left, y, difference) = (x.less(0.0), x.abs(), Wide::from(b) - a);
    let (c, d) = (Wide::select(is_left, difference, a), Wide::select(is_left, a, difference));
    let ln_second = ln_second_part(c.high, d.high, y);
    // A product with a smaller a would keep too few digits.
    let is_tame = a.abs().greater(precision().min_positive() / epsilon()) | a.equal(0.0) | y.greater(REACH);
    let is_hopeful = ln_second.less(0.0) & is_tame;
    let Sums { totals: [total, in_p, in_q, moment], size, has_converged } = sum(c, d, y, wanted, is_hopeful);

    let (above, below) = (ReducedArgument::new(b), ReducedArgument::new(c));
    let (ln_y, ln_divisor) = (Wide::from(y).ln(), Wide::from(above.divisor.abs()).ln());
    let ln_gammas = Product::new(&[above], &[below], d).exponent() - ln_divisor;
    let exponent = (ln_gammas - d * ln_y + is_left.select(0.0, y)).normalized();

    // Each result is exp(`exponent`) times a factor, and over whatever would take that out of the range of floats.
    let (wave, in_c) = (wave(&below), wave_times_log(c, &below, y) * total);
    let in_a = in_c + wave * (in_p + in_q);
    // On the left, b and c move together, and their digammas cancel if a is small.
    let together = wave * (digamma_difference(c, b.into(), d) * total - in_p);
    let is_together = is_left & !below.is_pole & together.is_finite();
    let (mantissa, ln_wave) = split(wave);
    let in_b = wave_times_log(b.into(), &above, y) * total + above.divisor * is_left.select(-in_p, in_q);
    let apart = is_left.select(wave * in_b - above.divisor * in_c, mantissa * in_b);
    let ln_apart = ln_divisor - Wide::select(is_left, 0.0, ln_wave);
    let in_x = is_left.select(d.high * total + moment, (y - d.high - d.low()) / y * total - moment / y);
    let sign = above.divisor.side_of_zero();
    let parts = [
        (mantissa * total, -ln_wave),
        (is_left.select(in_a, -in_a), 0.0.into()),
        (is_together.select(together, sign * apart), Wide::select(is_together, 0.0, ln_apart)),
        (mantissa * in_x, Wide::select(is_left, ln_y, 0.0) - ln_wave),
    ];

    let ln_underflow = precision().min_positive().ln() - exponent.high;
    let is_small = |ln_error: Real, (factor, ln_over): (Real, Wide)| {
        ln_error.less(factor.abs().ln() - ln_over.high + epsilon().ln()) | ln_error.less(ln_underflow)
    };
    let ln_rounding = size.ln() + (256.0 * epsilon() * epsilon()).ln();
    // The logarithms in the exponent are good to about ε/200.
    let is_sharp = d.high.abs().less(200.0 * exponent.high.abs().max(1.0));
    // With this much room, the partials' factors are finite too.
    let is_in_range = size.less(epsilon() / precision().min_positive());
    let is_right =
        is_hopeful & has_converged & is_in_range & is_sharp & is_small(ln_rounding, (total, 0.0.into()));
    array::from_fn(|i| {
        let (factor, ln_over) = parts[i];
        let ln_second = if i == 2 { ln_second - ln_divisor.high } else { ln_second };
        (is_right & factor.is_finite() & is_small(ln_second, parts[i]))
            .select(times_exp(sign * factor, exponent - ln_over), f64::NAN)
    })
}
