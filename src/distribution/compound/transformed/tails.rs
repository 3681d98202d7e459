//! The distribution function under a monotone transform. Where it falls, the two sides change places.

use super::Transformed;
use crate::{
    distribution::{Cdf, Distribution, interval::Interval},
    formula::{self, Call, Operand, Real, Value, check_rank, storage},
    special::Tail,
    transform::{Monotone, Support, beside},
};
use burn::prelude::*;

impl<P, T: Monotone> Transformed<P, T> {
    /// The x at which to read the base's distribution function. Off the image it is infinite.
    fn threshold<const D: usize, const E: usize>(&self, y: &Operand<E>, direction: &Operand<E>) -> Operand<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        let domain = self.base.density_support().unsqueeze();
        let (mut x, log_det) = self.pull_back(y, &domain);
        if self.base.has_atoms() {
            x = self.carried(&x.tensor(), y, &domain).0.or_draw(x);
        }
        let (y, whole) = (&y.tensor(), self.transform.image(Support::<E>::Real));
        let [low, high] =
            whole.ends().unwrap_or([f64::NAN.into(), f64::NAN.into()]).map(|end| beside(&end.detach(), y));
        let extended = |[x, log_det, y, low, high, direction]: [Real; 6]| {
            let (below, above) = (y.less_equal(low), y.greater_equal(high));
            let end = below.select(f64::NEG_INFINITY, f64::INFINITY);
            let outside = x.is_nan() & log_det.equal(f64::NEG_INFINITY) & (below | above);
            outside.select(direction.less(0.0).select(-end, end), x)
        };
        let [log_det, value] = [&log_det, y].map(|tensor| Operand::from(tensor).detach());
        x.stored_as(formula::map(extended, [x.rounded(), log_det, value, low, high, direction.clone()]))
    }

    /// The distance between the preimages `xs` of the ends `ys`. Their floats may be few apart, so it is the `width` times
    /// the inverse's mean slope, by Simpson's rule, wherever that agrees with them.
    fn width_in_base<const D: usize, const E: usize>(
        &self,
        ys: &[Operand<E>; 2],
        xs: [&Operand<E>; 2],
        width: Option<Operand<E>>,
    ) -> Operand<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        let ([low, high], domain) =
            (ys.each_ref().map(Operand::rounded), self.base.density_support().unsqueeze());
        let middle = |[low, high]: [Real; 2]| (high - low).is_finite().select(low + 0.5 * (high - low), low);
        let middle = formula::map(middle, [low.clone(), high.clone()]);
        let width = width.map_or(f64::NAN.into(), |width| beside(&width, &middle));
        let slopes = [&low, &middle.into(), &high].map(|y| self.pull_back(y, &domain).1);
        let call = Call::new("log_prob_between").inputs([low, high, width]).inputs(xs.map(Operand::rounded));
        let distance = |[low, high, width, first, last, a, b, c]: [Real; 8]| {
            let (slope, apart) = ((a.exp() + 4.0 * b.exp() + c.exp()) / 6.0, last - first);
            let rounding = 4.0 * storage().epsilon() * (first.abs() + last.abs());
            let agrees =
                ((high - low) * slope - apart.abs()).abs().less_equal(rounding) & rounding.is_finite();
            agrees.select(width.is_nan().select(high - low, width) * slope, apart.abs())
        };
        call.inputs(slopes).map(distance).into()
    }
}

impl<P, T: Monotone, const D: usize> Cdf<D> for Transformed<P, T>
where
    P: Cdf<D> + Distribution<D, Kind = Float>,
{
    tails_from_side!();
    quantiles_from_quantile!();

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let y = self.given(value);
        let direction = beside(&self.transform.direction().detach(), &y.tensor());
        let x = self.threshold(&y, &direction);
        // Where it falls, P(Y ≤ y) is P(X ≥ x), which includes the mass at x.
        by_direction(direction, |falls| {
            self.base.side(x.clone(), Tail { upper: tail.upper != falls, ..tail }, strictly != falls)
        })
    }

    #[track_caller]
    fn log_mass<const E: usize>(&self, interval: Interval<E>) -> Tensor<E> {
        let model =
            interval.ends.iter().find(|end| end.number().is_none()).map(|end| self.tensor(end.clone()));
        let given = interval.ends.clone().map(|end| match (&model, end.number()) {
            (Some(model), Some(_)) => end.cast(&model.device(), model.dtype()),
            _ => self.given(end),
        });
        let direction = beside(&self.transform.direction().detach(), &given[0].tensor());
        let [low, high] = given.each_ref().map(|y| self.threshold(y, &direction));
        let has_density = !self.base.support().is_discrete();
        let width = has_density.then(|| self.width_in_base(&given, [&low, &high], interval.known_width()));
        let [first, last] = interval.strictly;
        by_direction(direction, |falls| {
            let (ends, strictly) =
                if falls { ([&high, &low], [!last, !first]) } else { ([&low, &high], [first, last]) };
            self.base.log_mass(Interval { ends: ends.map(Operand::clone), strictly, width: width.clone() })
        })
    }
}

/// What `result` gives for a transform that falls, or for one that rises.
fn by_direction<const E: usize>(direction: Operand<E>, result: impl Fn(bool) -> Tensor<E>) -> Tensor<E> {
    match direction.number() {
        Some(direction) => result(direction < 0.0),
        None => formula::map(
            |[direction, rising, falling]| direction.less(0.0).select(falling, rising),
            [direction, result(false).into(), result(true).into()],
        ),
    }
}
