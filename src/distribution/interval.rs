//! The logarithm of the mass between two values.
//!
//! It is the difference of the two tails on the side where they are smaller. If those are close, it is a sum of the
//! masses between them, or a quadrature of the density.

use super::Cdf;
use crate::{
    formula::{Call, Condition, Operand, Real, branch, check, epsilon, precision, repeat, when},
    random::Unrounded,
    special::{GAUSS, Tail, Wide},
    transform::beside,
};
use burn::{prelude::*, tensor::DType};

/// Tails whose logarithms are nearer than this lose more than two bits when they are subtracted.
const NARROW: f64 = 0.25;
/// The most masses that are added one by one.
const MOST_TERMS: u32 = 64;

/// The values that the distribution function counts at the second end, and not at the first.
#[derive(Clone)]
pub struct Interval<const E: usize> {
    pub(crate) ends: [Operand<E>; 2],
    /// For each end, whether the function there is P(X < end). So the first end is included, or the second left out.
    pub(crate) strictly: [bool; 2],
    /// The distance between the ends before they were rounded, if that is known.
    pub(crate) width: Option<Operand<E>>,
}

impl<const E: usize> Interval<E> {
    pub(crate) fn new(ends: [Operand<E>; 2], strictly: [bool; 2]) -> Self {
        Self { ends, strictly, width: None }
    }

    /// With both of its ends.
    pub(crate) fn closed(ends: [Operand<E>; 2]) -> Self {
        Self::new(ends, [true, false])
    }

    /// The width that it was given, or else that between the places where its draws were.
    pub(crate) fn known_width(&self) -> Option<Operand<E>> {
        let [low, high] = &self.ends;
        let of_draws = || {
            let call = Call::new("log_prob_between").draw("low", low).draw("high", high);
            let [width] = call.map_wide(1, (), |x, ()| {
                let [low, high] = [x[0], x[1]].map(Unrounded::parts_of);
                [(high.anchor - low.anchor).value() + (high.gap - low.gap)]
            });
            width
        };
        self.width.clone().or_else(|| (low.is_unrounded() || high.is_unrounded()).then(of_draws))
    }
}

/// How the mass of a narrow interval is found.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Refinement {
    /// Nothing is known to be better than the difference.
    None,
    /// For whole numbers.
    Sum,
    Quadrature,
}

/// An interval inside a formula.
#[derive(Clone, Copy)]
pub struct Span {
    pub ends: [Real; 2],
    pub width: Real,
    /// ln cdf and ln sf at the first end, then at the second.
    pub tails: [Real; 4],
    /// A point at which the density is not smooth.
    pub kink: Option<Real>,
}

/// At a value, which has this place in the order of the nodes.
type LogProb<'a> = &'a dyn Fn(Wide, Real) -> Real;

impl Span {
    pub fn log_mass(self, refinement: Refinement, log_prob: LogProb) -> Real {
        let ([low, high], [cdf_low, sf_low, cdf_high, sf_high]) = (self.ends, self.tails);
        let is_lower = cdf_high.less(sf_low);
        let (greater, lesser) = (is_lower.select(cdf_high, sf_low), is_lower.select(cdf_low, sf_high));
        let gap = lesser.less(greater).select(lesser - greater, 0.0);
        let difference = greater + gap.log1mexp();

        let noise = epsilon() * greater.detach().abs().max(1.0);
        let is_narrow = gap.greater(-NARROW - 8.0 * noise) & (greater + (high - low)).is_finite();
        // The mean density or mass over `span`, whose ends the tails take to be `apart`, if that is the better.
        let averaged = |span: Self, apart: Real, most_slack: f64, log_prob: LogProb| {
            let [ln_mean, spread] = span.mean_density(log_prob);
            // The nodes may miss a spike or a singularity, which the tails do not. So the two must agree, to the error of
            // the tails. A density that hardly varies is trusted further.
            let share = (ln_mean - greater).exp() * apart;
            let slack = spread.less(0.125).select(most_slack, 8.0) * noise;
            let agrees = (share + gap.exp_m1()).abs().less_equal(slack) | slack.greater(1.0);
            // The slopes of a quadrature are the first to suffer from a steep density.
            let is_better = spread.less(1.25 * NARROW) | share.less(NARROW / 16.0) | slack.greater(1.0);
            (agrees & is_better & ln_mean.is_finite()).select(ln_mean + span.width.ln(), difference)
        };
        let ln = match refinement {
            Refinement::None => difference,
            Refinement::Sum => {
                let [before, last] = self.ends.map(|end| end.detach().floor());
                let width = last - before;
                let is_short =
                    width.less_equal(MOST_TERMS) & last.abs().max(-before).less_equal(2.0 / epsilon());
                // So many masses are a smooth function, which is read at the whole numbers nearest to the nodes.
                let span = Self { ends: [before + 1.0, last], width, kink: None, ..self };
                let of_many = || averaged(span, width, 8.0, &|x, i| log_prob(x.high.round().into(), i));
                when(
                    is_narrow & before.less(last),
                    || branch(is_short, || sum(before, last, log_prob), of_many),
                    difference,
                )
            }
            Refinement::Quadrature => when(
                is_narrow & self.width.greater(0.0),
                || averaged(self, high - low, 256.0, log_prob),
                difference,
            ),
        };
        let is_valid =
            self.tails.into_iter().fold(Condition::from(true), |valid, tail| valid & !tail.is_nan());
        // Two ends that are out of order by a rounding may stand for one atom.
        let is_empty = high.less(low) & Condition::from(refinement == Refinement::Quadrature);
        is_empty.select(f64::NEG_INFINITY, ln).checked_result(is_valid)
    }

    /// The logarithm of the density's mean, and the most by which its logarithm differs from that at the first node.
    fn mean_density(self, log_prob: LogProb) -> [Real; 2] {
        let ([low, high], rule) = (self.ends, GAUSS.of(precision()).as_chunks::<2>().0);
        let count = rule.len() as f64;
        let splits = self.kink.map_or(false.into(), |kink| low.less(kink) & kink.less(high));
        // The density is continuous, so the integral does not depend on where it is split.
        let middle = self.kink.map_or(high, |kink| splits.select(kink.detach(), high));
        let shares = [middle - low, high - middle].map(|length| length / (high - low));
        let first = [0.0; 4].map(Real::from);
        let [_, reference, total, spread] =
            repeat(2 * rule.len() as u32, first, |[i, reference, total, spread]| {
                let is_second = splits & i.greater_equal(count);
                let [node, weight] = [0, 1].map(|part| {
                    // Each node is measured from the nearer end, so that the roundings of a pair cancel.
                    let entries = (0..rule.len()).map(|k| rule[k.min(rule.len() - 1 - k)][part].into());
                    entry(entries, is_second.select(i - count, i))
                });
                let piece = [is_second.select(middle, low), is_second.select(high, middle)];
                let ln = log_prob(placed(piece, node, is_second.select(i - count, i).less(0.5 * count)), i);
                let reference = i.equal(0.0).select(ln.detach(), reference);
                let weight = weight * splits.select(is_second.select(shares[1], shares[0]), 1.0);
                let spread = spread.max((ln - reference).detach().abs());
                let next = [i + 1.0, reference, total + weight * (ln - reference).exp(), spread];
                (next, (i + 1.0).less(splits.select(2.0 * count, count)))
            });
        [reference + total.ln(), spread]
    }
}

fn placed([low, high]: [Real; 2], node: Real, from_low: Condition) -> Wide {
    Wide::from(from_low.select(low, high)) + (from_low.select(node, -node) * (high - low)).rounded()
}

fn entry(entries: impl Iterator<Item = Real>, index: Real) -> Real {
    entries.enumerate().fold(0.0.into(), |found, (k, entry)| index.equal(k as f64).select(entry, found))
}

/// Of the masses of the whole numbers after `before`, through `last`.
fn sum(before: Real, last: Real, log_prob: LogProb) -> Real {
    let [_, ln] = repeat(MOST_TERMS, [before + 1.0, f64::NEG_INFINITY.into()], |[k, ln]| {
        ([k + 1.0, ln.logaddexp(log_prob(k.into(), k))], k.less(last))
    });
    ln
}

/// [`Span::tails`], on tensors.
#[track_caller]
fn tails<P: Cdf<D>, const D: usize, const E: usize>(p: &P, interval: &Interval<E>) -> [Tensor<E>; 4] {
    [(0, Tail::LN_LOWER), (0, Tail::LN_UPPER), (1, Tail::LN_LOWER), (1, Tail::LN_UPPER)]
        .map(|(end, tail)| p.side(interval.ends[end].clone(), tail, interval.strictly[end]))
}

/// For any distribution, by a call for each tail and each node.
#[track_caller]
pub fn log_mass<P: Cdf<D>, const D: usize, const E: usize>(p: &P, interval: Interval<E>) -> Tensor<E> {
    let [low, high] = &interval.ends;
    let interval = match check::tensors(&"log_prob_between", &[low.named("low"), high.named("high")]) {
        // A plain number would leave a distribution of plain numbers in the default type.
        (Some(device), Some(dtype)) => {
            Interval { ends: [low, high].map(|end| end.cast(&device, dtype)), ..interval }
        }
        _ => interval,
    };
    let tails = tails(p, &interval);
    let model = tails[0].clone();
    let ends = interval.ends.each_ref().map(|end| end.rounded().cast(&model.device(), model.dtype()));
    let call = Call::new("log_prob_between").inputs(tails).inputs(&ends);
    let span =
        |x: &[Real], width| Span { ends: [x[4], x[5]], width, tails: [x[0], x[1], x[2], x[3]], kink: None };
    if p.support().is_discrete() {
        return call.map_slice((), move |x, ()| span(x, x[5] - x[4]).log_mass(Refinement::None, &|_, i| i));
    }
    let rule = if model.dtype() == DType::F64 { GAUSS.double } else { GAUSS.single }.as_chunks::<2>().0;
    let density = |k: usize| {
        let (node, from_low) = (rule[k.min(rule.len() - 1 - k)][0], 2 * k < rule.len());
        let call = Call::new("log_prob_between").inputs(&ends).input("", node).input("", u32::from(from_low));
        let x = call.map(|[low, high, node, from_low]| {
            let x = placed([low, high], node, from_low.greater(0.0)).high;
            x.is_finite().select(x, 0.0)
        });
        p.log_prob::<E>(Operand::<E>::from(x).with_kind::<P::Kind>())
    };
    let width = interval.known_width().map_or(f64::NAN.into(), |width| beside(&width, &model));
    call.input("", width).inputs((0..rule.len()).map(density)).map_slice((), move |x, ()| {
        let span = span(x, x[6].is_nan().select(x[5] - x[4], x[6]));
        span.log_mass(Refinement::Quadrature, &|_, i| entry(x[7..].iter().copied(), i))
    })
}
