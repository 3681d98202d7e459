use super::{
    Atom,
    atom::is_stored_as,
    bounds::bounds,
    wrapped::{Wrapped, from_wrapped},
};
use crate::{
    distribution::{Cdf, Distribution, InvalidParameter, Reparameterized, Support, interval::Interval},
    formula::{Call, Condition, Domain, Method, Operand, PartsOf, Real, Value, check, check_rank},
    random::{Draw, Key, Unrounded},
    special::Tail,
};
use burn::prelude::*;

/// The distribution of a value that is clamped to [`low`, `high`]: one beyond a bound is recorded as that bound.
///
/// `log_prob` is ln P(X ≤ `low`) at `low`, ln P(X ≥ `high`) at `high`, the base's between them, and −∞ beyond. So it is the
/// likelihood of a Tobit model, of a limit of detection, or of survival times. Where a value is known only to lie in an
/// interval, use [`log_prob_between`](Cdf::log_prob_between).
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// // The second patient was still alive after 3 years.
/// let years = Tensor::<1>::from_floats([2.0, 3.0], &Device::flex());
/// let alive = Tensor::<1, Bool>::from_bool([false, true], &Device::flex());
/// let survival = Censored::right(Exponential::new(1.0).scaled(2.0), &years, alive);
/// assert_eq!(survival.log_prob(&years).into_data(), [-1.0 - 2f32.ln(), -1.5].into());
/// assert_eq!(survival.high().into_data(), [f32::INFINITY, 3.0].into());
///
/// let undetected = Censored::left(Normal::new(0.0, 1.0), 0.0, 1);
/// assert_eq!(undetected.prob(0.0).into_scalar::<f32>(), 0.5);
///
/// let spending = Censored::new(Normal::new(0.0, 1.0), 0.0, f64::INFINITY);
/// assert_eq!(spending.prob(spending.low()).into_data(), spending.base().cdf(0.0).into_data());
/// ```
#[derive(Clone, Debug)]
#[doc(
    alias = "RightCensoredDistribution",
    alias = "LeftCensoredDistribution",
    alias = "Tobit",
    alias = "Rectified"
)]
pub struct Censored<P, const D: usize>(pub(super) Wrapped<P, Limits, D, 2>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Limits {
    /// Whether a value at a bound is known to be censored, even if the base has no mass beyond it.
    are_observed: bool,
}

bounds!(Limits, "Censored", false, "greater than `low`");

impl<P: Cdf<D, Kind = Float>, const D: usize> Censored<P, D> {
    /// With `low` < `high`. Either may be infinite.
    ///
    /// # Panics
    /// If the bounds do not broadcast with the base, or are plain numbers that are not in order.
    #[track_caller]
    pub fn new(base: P, low: impl Into<Operand<D>>, high: impl Into<Operand<D>>) -> Self {
        Self(Wrapped::new("new", base, Limits { are_observed: false }, [low.into(), high.into()]))
    }

    /// For `values` of which those where the `Bool` tensor `censored` is true are lower limits: the true one is at
    /// least that. It panics as [`Self::new`] does.
    #[track_caller]
    pub fn right(base: P, values: impl Into<Operand<D>>, censored: impl Value<D, D, Bool>) -> Self {
        let high = Self::limit("right", &base, values.into(), censored.into_operand(), f64::INFINITY);
        Self(Wrapped::new("right", base, Limits { are_observed: true }, [f64::NEG_INFINITY.into(), high]))
    }

    /// The mirror of [`Self::right`]: where `censored` is true, the true value is at most the one given.
    #[track_caller]
    pub fn left(base: P, values: impl Into<Operand<D>>, censored: impl Value<D, D, Bool>) -> Self {
        let low = Self::limit("left", &base, values.into(), censored.into_operand(), f64::NEG_INFINITY);
        Self(Wrapped::new("left", base, Limits { are_observed: true }, [low, f64::INFINITY.into()]))
    }

    #[track_caller]
    fn limit(
        method: &'static str,
        base: &P,
        values: Operand<D>,
        censored: Operand<D, Bool>,
        none: f64,
    ) -> Operand<D> {
        let method = Method("Censored", method);
        // Whole days in an `Int` tensor have no float type of their own.
        let values = match check::tensors(&method, &[values.named("values")]) {
            (_, Some(_)) => values.rounded(),
            (device, None) => {
                values.cast(&device.or(censored.device()).unwrap_or_else(|| base.device()), base.dtype())
            }
        };
        let call = Call::of(method).input("values", values).input("censored", Operand::from(&censored));
        call.input("", none).map(|[value, censored, none]| censored.equal(0.0).select(none, value)).into()
    }

    /// The distribution before it is clamped.
    pub fn base(&self) -> &P {
        &self.0.base
    }

    /// The lower bound.
    pub fn low(&self) -> Tensor<D> {
        self.0.parameter(0)
    }

    /// The upper bound.
    pub fn high(&self) -> Tensor<D> {
        self.0.parameter(1)
    }

    /// The logarithms of the masses at the two bounds.
    fn log_masses<const E: usize>(&self) -> [Operand<E>; 2] {
        let ([low, high], base) = (self.0.bounds::<E>(), &self.0.base);
        [(low, Tail::LN_LOWER), (high, Tail::LN_UPPER)].map(|(bound, tail)| match bound.number() {
            Some(number) if number.is_infinite() => f64::NEG_INFINITY.into(),
            Some(_) if !base.has_atoms() => base.side(bound, tail, false).into(),
            _ => base.side(self.0.float(&bound.rounded()), tail, tail.upper).into(),
        })
    }

    /// A draw or a quantile of the base, clamped.
    fn clamped<const E: usize>(&self, method: &'static str, x: Operand<E>) -> Operand<E> {
        let x = self.0.float(&x);
        let stored = self.0.apply(method, [x.clone()], (), |[low, high], [x], ()| {
            x.less_equal(low).select(low, x.greater_equal(high).select(high, x))
        });
        if !x.is_unrounded() {
            return stored.into();
        }
        let call = self.0.call(method).input("", &stored).draw("", &x);
        call.map_parts(stored, PartsOf::Entries, |[low, high, stored, x]| {
            let is_clamped = !(x.greater(low) & x.less(high));
            Unrounded::select(is_clamped, Unrounded::plain(stored), Unrounded::parts_of(x))
        })
    }

    /// Where to read the base's distribution function: at infinity for a value beyond a bound.
    fn threshold<const E: usize>(&self, x: &Operand<E>, strictly: bool) -> Operand<E> {
        let x = self.0.float(x);
        let stored = self.0.apply("cdf", [x.clone()], strictly, |[low, high], [x], strictly| {
            let [at_low, at_high] = [low, high].map(|bound| is_stored_as(x, bound));
            let (is_below, is_above) = match strictly {
                true => (x.less(low) | at_low, x.greater(high) & !at_high),
                false => (x.less(low) & !at_low, x.greater(high) | at_high),
            };
            is_below.select(f64::NEG_INFINITY, is_above.select(f64::INFINITY, x))
        });
        if !x.is_unrounded() {
            return stored.into();
        }
        let call = Call::new("Censored").input("", Operand::from(&stored).detach()).draw("", &x);
        call.map_parts(stored, PartsOf::Entries, |[stored, x]| {
            Unrounded::select(stored.is_finite(), Unrounded::parts_of(x), Unrounded::plain(stored))
        })
    }

    #[track_caller]
    fn quantile<const E: usize>(&self, p: Operand<E>, upper: bool) -> Tensor<E> {
        let method = if upper { "isf" } else { "icdf" };
        Domain::Probability.check(Method("Censored", method), "probability", p.number());
        let met = Self(self.0.beside(method, std::slice::from_ref(&p)));
        met.0.finish(
            met.clamped(method, if upper { met.0.base.isf::<E>(p) } else { met.0.base.icdf::<E>(p) }.into()),
        )
    }

    fn reaching_bounds(&self, support: Support<D>) -> Support<D> {
        let is_whole = |bound: &Operand<D>| bound.number().is_some_and(|bound| bound.floor() == bound);
        match support {
            Support::Integers(..) if self.0.own.operands.iter().all(is_whole) => self.0.cut(support),
            // A bound may be a point that the base does not have.
            _ if support.is_discrete() => support.into_image(),
            _ => self.0.cut(support),
        }
    }
}

/// Whether `x` is the bound that has this mass. One with no mass is a value like any other.
fn is_at(x: Real, bound: Real, ln_mass: Real) -> Condition {
    is_stored_as(x, bound) & !ln_mass.equal(f64::NEG_INFINITY)
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Distribution<D> for Censored<P, D> {
    type Kind = Float;

    from_wrapped!(unrounded);

    fn support(&self) -> Support<D> {
        self.reaching_bounds(self.0.base.support())
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let x = value.into_operand();
        let stored = self.0.beside("log_prob", std::slice::from_ref(&x));
        let wide = Self(stored.wide());
        let x = stored.snapped(&wide.0, &x);
        let ([below, above], ln) = (wide.log_masses(), wide.0.base.log_prob::<E>(x.clone()));
        let clamped = |[low, high]: [Real; 2], [x, ln, below, above]: [Real; 4], Limits { are_observed }| {
            let inside = (x.less(low) | x.greater(high)).select(f64::NEG_INFINITY, ln);
            let [at_low, at_high] =
                [(low, below), (high, above)].map(|(bound, ln_mass)| match are_observed {
                    true => is_stored_as(x, bound),
                    false => is_at(x, bound, ln_mass),
                });
            at_low.select(below, at_high.select(above, inside)).nan_unless(!ln.is_nan())
        };
        stored.finish(wide.0.apply(
            "log_prob",
            [x.detach(), ln.into(), below, above],
            wide.0.own.family,
            clamped,
        ))
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.check_draws("sample", shape);
        self.detach().clamped("sample", self.0.base.sample_with(key, shape).into()).tensor()
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        self.0.check_draws("sample", shape);
        self.detach().clamped("sample", self.0.base.sample_unrounded(key, shape))
    }

    fn has_atoms(&self) -> bool {
        true
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        let met = Self(self.0.beside("log_prob", &[value.into()]));
        let [point, hit] = match met.0.base.has_atoms().then(|| met.0.base.nearest_atom(value)) {
            Some(Atom { point, hit }) => [point.into(), hit.into()],
            None => [f64::INFINITY.into(), 0.into()],
        };
        let [below, above] = met.detach().log_masses();
        let inputs = [Operand::from(value).detach(), point, hit, below, above];
        let [point, hit] =
            met.0.apply("log_prob", inputs, (), |[low, high], [x, point, hit, below, above], ()| {
                let (at_low, at_high) = (is_at(x, low, below), is_at(x, high, above));
                let [first, last] = [(low, below), (high, above)]
                    .map(|(bound, ln)| ln.equal(f64::NEG_INFINITY).select(f64::INFINITY, bound));
                let bound =
                    (at_low | !at_high & (x - first).abs().less((x - last).abs())).select(first, last);
                let is_inner = point.greater(low) & point.less(high) & !(at_low | at_high);
                let is_own = is_inner & (hit.greater(0.0) | (x - point).abs().less((x - bound).abs()));
                [is_own.select(point, bound), is_own.select(hit, (at_low | at_high).select(1.0, 0.0))]
            });
        Atom::new(point, hit)
    }

    fn density_support(&self) -> Support<D> {
        self.reaching_bounds(self.0.base.density_support())
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.0.validate()
    }
}

impl<P: Cdf<D> + Reparameterized<D>, const D: usize> Reparameterized<D> for Censored<P, D> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.check_draws("rsample", shape);
        self.clamped("rsample", self.0.base.rsample_with(key, shape).into()).tensor()
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        self.0.check_draws("rsample_and_log_prob", shape);
        let x = self.clamped("rsample", self.0.base.rsample_unrounded(key, shape));
        (Draw::of(x.clone()), self.log_prob::<E>(x))
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Cdf<D> for Censored<P, D> {
    tails_from_side!();
    quantiles_from_quantile!();

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let met = Self(self.0.beside("cdf", std::slice::from_ref(&value)));
        met.0.finish(met.0.base.side(met.threshold(&value, strictly), tail, strictly))
    }

    #[track_caller]
    fn log_mass<const E: usize>(&self, given: Interval<E>) -> Tensor<E> {
        let met = Self(self.0.beside("log_prob_between", &given.ends));
        let ends = [0, 1].map(|i| met.threshold(&given.ends[i], given.strictly[i]));
        // An interval with an infinite end has no use for a width.
        met.0.finish(met.0.base.log_mass(Interval { ends, ..given }))
    }
}
