mod grid;

use super::{
    Atom,
    wrapped::{Wrapped, from_wrapped},
};
use crate::{
    distribution::{Cdf, Distribution, Family, InvalidParameter, Support, family::Order, interval::Interval},
    formula::{self, Domain, Method, Operand, Value, check_rank},
    random::Key,
    special::Tail,
};
use burn::prelude::*;
use grid::Grid;

/// Levels are numbered in `f32`, and so are the places halfway between them.
const MOST_LEVELS: usize = 1 << 23;

/// The distribution of a value that is rounded to the nearest of some evenly spaced levels. The mass of a level is the
/// base's within half a step of it. The first and the last also take all that lies beyond them, as in PixelCNN++
/// (Salimans and others, 2017).
///
/// Masses and their gradients keep their digits in the far tails, and where a step is tiny beside the base's scale, with
/// no floor. Between the levels `log_prob` is −∞. To score a value with uniform noise added, as learned compression does
/// while it trains, use the base's [`log_prob_between`](Cdf::log_prob_between).
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// let pixels = Tensor::<1, Int>::arange(0..256, &Device::flex()).float() / 127.5 - 1.0;
/// let model = Discretized::with_levels(Logistic::new(0.9, 0.1), -1.0, 1.0, 256);
/// assert!((model.prob(pixels).sum().into_scalar::<f32>() - 1.0).abs() < 1e-5);
///
/// let code = Discretized::new(Laplace::new(0.0, 1.0), f64::NEG_INFINITY, f64::INFINITY);
/// assert!((code.log_prob(200).into_scalar::<f32>() + 200.0 - 0.5f32.sinh().ln()).abs() < 1e-4);
/// assert_eq!(code.median().into_data(), code.base().median().into_data());
/// assert!(code.low().into_scalar::<f32>() < code.high().into_scalar::<f32>());
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "QuantizedDistribution", alias = "DiscretizedLogistic", alias = "Quantized", alias = "Rounded")]
pub struct Discretized<P, const D: usize>(pub(super) Wrapped<P, Levels, D, 2>);

/// How many there are, unless they are the whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Levels(Option<usize>);

impl Family<2> for Levels {
    const NAME: &str = "Discretized";
    const ORDERED: &[Order] = &[Order { names: ["low", "high"], may_tie: false, rule: "greater than `low`" }];

    fn parameters(self) -> [(&'static str, Domain); 2] {
        match self.0 {
            None => [("low", Domain::BelowInfinity), ("high", Domain::AboveMinusInfinity)],
            Some(_) => [("low", Domain::Finite), ("high", Domain::Finite)],
        }
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Discretized<P, D> {
    /// To the whole numbers from `low` to `high`. Either may be infinite.
    ///
    /// # Panics
    /// If the bounds do not broadcast with the base, or are plain numbers that are not in order.
    #[track_caller]
    pub fn new(base: P, low: impl Into<Operand<D>>, high: impl Into<Operand<D>>) -> Self {
        Self(Wrapped::new("new", base, Levels(None), [low.into(), high.into()]))
    }

    /// To this many `levels`, of which the first is `low` and the last `high`. A value counts as a level if it is within
    /// a sixteenth of a step of it, or within its own rounding.
    ///
    /// # Panics
    /// As [`Self::new`] does, and unless there are from 2 to 2²³ levels.
    #[track_caller]
    pub fn with_levels(
        base: P,
        low: impl Into<Operand<D>>,
        high: impl Into<Operand<D>>,
        levels: usize,
    ) -> Self {
        assert!(
            (2..=MOST_LEVELS).contains(&levels),
            "Discretized::with_levels: `levels` must be from 2 to {MOST_LEVELS}, found {levels}"
        );
        Self(Wrapped::new("with_levels", base, Levels(Some(levels)), [low.into(), high.into()]))
    }

    /// The distribution before it is rounded.
    pub fn base(&self) -> &P {
        &self.0.base
    }

    /// The lower bound of the levels.
    pub fn low(&self) -> Tensor<D> {
        self.0.parameter(0)
    }

    /// The upper bound of the levels.
    pub fn high(&self) -> Tensor<D> {
        self.0.parameter(1)
    }

    /// Ready for these values, and the same in the type in which it computes.
    #[track_caller]
    fn at<const E: usize>(
        &self,
        method: &'static str,
        values: &[Operand<E>],
    ) -> [Wrapped<P, Levels, D, 2>; 2] {
        let stored = self.0.beside(method, values);
        // The base is read at edges, which are no atoms of it.
        [stored.clone(), stored.is_half().then(|| stored.upcast_anyway()).flatten().unwrap_or(stored)]
    }

    /// The levels to which some values of the base round.
    fn rounded<const E: usize>(
        method: &'static str,
        wide: &Wrapped<P, Levels, D, 2>,
        x: Tensor<E>,
    ) -> Tensor<E> {
        let [level, edge] = wide.apply(method, [(&x).into()], wide.own.family, |bounds, [x], levels| {
            let grid = Grid::new(levels, bounds, 0.0.into());
            let k = grid.rounding(x);
            [
                grid.level(k).with_partial(x, |_| 0.0.into()).nan_unless(!x.is_nan()),
                grid.edge(k - 1.0).detach(),
            ]
        });
        if !wide.base.has_atoms() {
            return level;
        }
        // The base may take the edge below for the atom that it is within a rounding of.
        let Atom { point, hit } = wide.base.detach().nearest_atom(&edge);
        let inputs = [level, x, point, hit].map(Operand::from);
        wide.apply(method, inputs, wide.own.family, |bounds, [level, x, point, hit], levels| {
            let grid = Grid::new(levels, bounds, 0.0.into());
            (hit.greater(0.0) & point.equal(x)).select(grid.level(grid.rounding(x) - 1.0), level)
        })
    }

    /// The edge above the levels that the distribution function counts at `x`, and the last one's number.
    fn edge<const E: usize>(
        [stored, wide]: &[Wrapped<P, Levels, D, 2>; 2],
        x: &Operand<E>,
        strictly: bool,
    ) -> [Tensor<E>; 2] {
        let inputs = [x.clone(), stored.placement.epsilon().into()];
        wide.apply("cdf", inputs, (wide.own.family, strictly), |bounds, [x, epsilon], (levels, strictly)| {
            let grid = Grid::new(levels, bounds, epsilon);
            let k = grid.through(x, strictly);
            [grid.edge(k).with_partial(x, |_| 0.0.into()).nan_unless(!x.is_nan()), k]
        })
    }

    #[track_caller]
    fn quantile<const E: usize>(&self, p: Operand<E>, upper: bool) -> Tensor<E> {
        let method = if upper { "isf" } else { "icdf" };
        Domain::Probability.check(Method("Discretized", method), "probability", p.number());
        let [stored, wide] = self.at(method, std::slice::from_ref(&p));
        let p = if p.number().is_some() { p } else { wide.float(&p) };
        stored.finish(Self::rounded(
            method,
            &wide,
            if upper { wide.base.isf::<E>(p) } else { wide.base.icdf::<E>(p) },
        ))
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Distribution<D> for Discretized<P, D> {
    type Kind = Float;

    from_wrapped!();

    fn support(&self) -> Support<D> {
        let ([low, high], whole_line) =
            (self.0.bounds(), [f64::NEG_INFINITY, f64::INFINITY].map(Operand::from));
        let Some(last) = self.0.own.family.0.map(|count| count - 1) else {
            let [low, high] = self.0.within(whole_line, true);
            return Support::Integers(low, high);
        };
        let step = match (low.number(), high.number()) {
            (Some(low), Some(high)) => ((high - low) / last as f64).into(),
            _ => self
                .0
                .apply("support", [0.into()], last, |[low, high], [_], last| (high - low) / last as f64)
                .into(),
        };
        Support::Lattice { origin: low, step, low: 0.into(), high: last.into() }
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let x = value.into_operand();
        let [stored, wide] = self.at("log_prob", std::slice::from_ref(&x));
        let inputs = [x, stored.placement.epsilon().into()];
        // Between the levels, the interval is empty.
        let [first, last] =
            wide.apply("log_prob", inputs, wide.own.family, |bounds, [x, epsilon], levels| {
                let grid = Grid::new(levels, bounds, epsilon);
                let (k, is_level) = grid.nearest(x);
                // Where no float lies between two levels, the mass is the density times the step.
                let is_coarse = k.abs().greater_equal(formula::epsilon().recip())
                    & k.greater(grid.first)
                    & k.less(grid.last);
                let [first, last] =
                    [grid.edge(k - 1.0), grid.edge(k)].map(|edge| is_coarse.select(grid.level(k), edge));
                [is_level.select(first, f64::INFINITY).nan_unless(!x.is_nan()), last]
            });
        let width = match Self(wide.clone()).support() {
            Support::Lattice { step, .. } => step.unsqueeze(),
            _ => 1.into(),
        };
        let bin = Interval { ends: [first.into(), last.into()], strictly: [false; 2], width: Some(width) };
        stored.finish(wide.base.log_mass(bin))
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.check_draws("sample", shape);
        let [_, wide] = self.detach().at::<E>("sample", &[]);
        self.0.finish(Self::rounded("sample", &wide, wide.base.sample_with(key, shape)))
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        let met = self.0.beside("log_prob", &[value.into()]);
        let inputs = [Operand::from(value).detach(), met.placement.epsilon().into()];
        let [point, hit] = met.apply("log_prob", inputs, met.own.family, |bounds, [x, epsilon], levels| {
            let grid = Grid::new(levels, bounds, epsilon);
            let (k, is_level) = grid.nearest(x);
            [grid.level(k).nan_unless(!x.is_nan()), is_level.select(1.0, 0.0)]
        });
        Atom::new(point, hit)
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.0.validate()
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Cdf<D> for Discretized<P, D> {
    tails_from_side!();
    quantiles_from_quantile!();

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let both @ [stored, wide] = &self.at("cdf", std::slice::from_ref(&value));
        let [edge, _] = Self::edge(both, &value, strictly);
        stored.finish(wide.base.side(edge.into(), tail, false))
    }

    #[track_caller]
    fn log_mass<const E: usize>(&self, given: Interval<E>) -> Tensor<E> {
        let both @ [stored, wide] = &self.at("log_prob_between", &given.ends);
        let [[first, before], [last, through]] =
            [0, 1].map(|i| Self::edge(both, &given.ends[i], given.strictly[i]));
        let width = wide.apply(
            "log_prob_between",
            [before.into(), through.into()],
            wide.own.family,
            |bounds, [before, through], levels| {
                Grid::new(levels, bounds, 0.0.into()).step * (through - before)
            },
        );
        let bins =
            Interval { ends: [first.into(), last.into()], strictly: [false; 2], width: Some(width.into()) };
        stored.finish(wide.base.log_mass(bins))
    }
}
