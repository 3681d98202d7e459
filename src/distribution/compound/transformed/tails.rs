//! The distribution function under a monotone transform. Where it falls, the two sides change places.

use super::Transformed;
use crate::{
    distribution::{
        Cdf, Distribution,
        interval::{self, Interval},
    },
    formula::{self, Operand, Real, Value, check_rank},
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
}

impl<P, T: Monotone, const D: usize> Cdf<D> for Transformed<P, T>
where
    P: Cdf<D> + Distribution<D, Kind = Float>,
{
    tails_from_side!();

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let y = self.given(value);
        let direction = beside(&self.transform.direction().detach(), &y.tensor());
        let x = self.threshold(&y, &direction);
        // Where it falls, P(Y ≤ y) is P(X ≥ x), which includes the mass at x.
        let side = |falls: bool| {
            self.base.side(x.clone(), Tail { upper: tail.upper != falls, ..tail }, strictly != falls)
        };
        match direction.number() {
            Some(direction) => side(direction < 0.0),
            None => formula::map(
                |[direction, rising, falling]| direction.less(0.0).select(falling, rising),
                [direction, side(false).into(), side(true).into()],
            ),
        }
    }

    #[track_caller]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.quantile(probability.into_operand(), false)
    }

    #[track_caller]
    fn isf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.quantile(probability.into_operand(), true)
    }

    /// Masses are best summed by the base. A density is not left to it, since the inverse would round a narrow interval.
    #[track_caller]
    fn log_mass<const E: usize>(&self, interval: Interval<E>) -> Tensor<E> {
        let direction = self.transform.direction::<E>().detach();
        let Some(slope) = direction.number().filter(|_| self.base.has_atoms()) else {
            return interval::log_mass(self, interval);
        };
        let Interval { ends, mut strictly, .. } = interval;
        let model = ends.iter().find(|end| end.number().is_none()).map(|end| self.tensor(end.clone()));
        let mut ends = ends.map(|end| {
            let y = match (&model, end.number()) {
                (Some(model), Some(_)) => end.cast(&model.device(), model.dtype()),
                _ => self.given(end),
            };
            self.threshold(&y, &direction)
        });
        if slope < 0.0 {
            ends.reverse();
            strictly = [!strictly[1], !strictly[0]];
        }
        self.base.log_mass(Interval::new(ends, strictly))
    }
}
