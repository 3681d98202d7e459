//! One distribution, inside a formula. Here a family's formulas get their checks.

use super::{Family, Query, Values, formulas::*};
use crate::{
    formula::{Condition, Domain, Real, row},
    random::{Drawn, Stream, Unrounded},
    special::{Tail, Wide},
};

/// One member of a family inside a formula: a distribution whose parameters are [`Real`]s.
///
/// Each family of [`family!`](crate::family!) has a function `formulas`, which gives its constructors again for `Real`s and numbers.
/// The methods here give what those of the distribution give for one element, with their derivatives, and NaN for
/// invalid parameters. One that the family lacks is a compile error.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{formula::{self, Call}, prelude::*, random::Stream};
///
/// let a = Tensor::<1>::from_floats([1.0, -1.0], &Device::flex());
/// let log_prob = formula::map(|[a]| Gamma::formulas().new(a, 1.0).log_prob(3.0), [(&a).into()]);
/// let log_prob: Vec<f32> = log_prob.into_data().iter().collect();
/// assert!((log_prob[0] + 3.0).abs() < 1e-6 && log_prob[1].is_nan());
///
/// let rate = Tensor::<1>::from_floats([2.0], &Device::flex());
/// let call = Call::new("waits").input("rate", &rate).key(Key::new(7));
/// let [draw, facts @ ..] = call.map(|[rate]| {
///     let wait = Exponential::formulas().new(rate);
///     let moments = wait.mean() + wait.variance() + wait.stddev() + wait.mode();
///     let sides = wait.cdf(0.0) + wait.sf(0.0) + wait.log_sf(1.0) + wait.log_cdf(f64::INFINITY);
///     [wait.draw(Stream::current()), moments, sides, wait.icdf(0.0), wait.entropy()]
/// });
/// assert_eq!(draw.into_data(), Exponential::new(rate).sample_with(Key::new(7), [1]).into_data());
/// assert_eq!(facts.map(Tensor::into_scalar::<f32>), [1.25, -1.0, 0.0, 1.0 - 2f32.ln()]);
/// ```
///
/// The formulas of a family over classes read their [`row`], so their call must run along the classes. They, and the
/// `icdf` of a count, take several passes, and so cannot be inside `branch`, `repeat` or `jvp`.
///
/// Some methods take several calls, and have no formula: the draws of `Multinomial` and `DirichletMultinomial`, and all of
/// `OrderedLogistic`. A draw keeps its [digits](crate::Draw) if your own formula `draw` returns it as it is, or at a `Location`.
/// A formula draws a class of a `Categorical` by Gumbel noise, so it is not the class that `sample_with` gives for that key.
#[derive(Clone, Copy, Debug)]
pub struct Member<F, const N: usize> {
    pub(crate) family: F,
    pub(crate) parameters: [Real; N],
}

impl<F: Family<N>, const N: usize> Member<F, N> {
    #[doc(hidden)]
    pub fn new(family: F, parameters: [Real; N]) -> Self {
        Self { family, parameters }
    }

    /// With the first `N` inputs of a call as its parameters.
    pub(crate) fn first(family: F, inputs: &[Real]) -> Self {
        Self::new(family, std::array::from_fn(|i| inputs[i]))
    }

    /// The `parameter` of this name, as the constructor took it. [`kl_pair!`](crate::kl_pair!) has an example.
    ///
    /// # Panics
    /// If that constructor has none.
    #[track_caller]
    pub fn parameter(self, name: &str) -> Real {
        let Some(position) = self.family.position(name) else {
            let names = self.family.parameters().map(|(name, _)| name);
            panic!("{}: this one was made from {names:?}, so it has no parameter `{name}`", F::NAME)
        };
        self.parameters[position]
    }

    pub(crate) fn is_valid(self) -> Condition {
        self.is_within(self.family.parameters().map(|(_, domain)| domain))
    }

    fn is_within(self, domains: [Domain; N]) -> Condition {
        let holds = |i: usize| match self.family.vectors()[i] {
            true => domains[i].holds_in_row(self.parameters[i]),
            false => domains[i].holds(self.parameters[i]),
        };
        let in_order = F::ORDERED.iter().map(|order| {
            let [low, high] = order.names.map(|name| self.parameter(name));
            if order.may_tie { low.less_equal(high) } else { low.less(high) }
        });
        (0..N).map(holds).chain(in_order).fold(true.into(), |valid: Condition, holds| valid & holds)
    }

    /// A function of the parameters alone.
    pub(crate) fn statistic(self, formula: impl FnOnce(F, [Real; N]) -> Real) -> Real {
        formula(self.family, self.parameters).checked_result(self.is_valid())
    }

    fn checked_at(self, x: Real, result: Real) -> Real {
        let is_number = match F::VALUES {
            Values::Vector => row::sum(x.is_nan().select(1.0, 0.0)).equal(0.0),
            _ => !x.is_nan(),
        };
        result.checked_result(self.is_valid() & is_number)
    }
}

/// A value, and where it was before it was rounded if it is a draw that knows that.
pub(super) type Point = (Real, Option<Unrounded>);

impl<F: HasDefaults<N>, const N: usize> Member<F, N> {
    /// `at_float` is the log density, or else the `tail`.
    fn at(self, (x, draw): Point, tail: Option<Tail>, at_float: &dyn Fn(Real, [Real; N]) -> Real) -> Real {
        let Self { family, parameters } = self;
        // An integer that its float does not hold is as a draw that is narrower than its floats.
        let integer = || {
            let loc = *family.locations().first()?;
            Some(Unrounded::plain(Wide::new(x, x.rests()?[0] - parameters[loc].exactly().rests()[0])))
        };
        match draw.or_else(integer) {
            Some(x) => family.at_draw_formula(Query { x, parameters, tail, at_float }, parameters),
            None => at_float(x, parameters),
        }
    }
}

impl<F: HasLogProb<N>, const N: usize> Member<F, N> {
    pub(super) fn unchecked_log_prob(self, point: Point) -> Real {
        self.at(point, None, &|x, parameters| self.family.log_prob_formula(x, parameters))
    }

    /// A density is the exponential in the same formula, so that half precision is rounded once.
    pub(super) fn density(self, point @ (x, _): Point, log: bool) -> Real {
        let ln = self.unchecked_log_prob(point);
        self.checked_at(x, if log { ln } else { self.family.prob_formula(ln.exp(), x, self.parameters) })
    }
}

impl<F: HasDraw<N>, const N: usize> Member<F, N> {
    pub(super) fn drawn(self, stream: Stream) -> Drawn {
        let mut drawn = self.family.draw_formula(stream, self.parameters);
        let valid = self.is_within(self.family.draw_domains());
        drawn[..2].iter_mut().for_each(|output| *output = output.nan_unless(valid));
        drawn
    }
}

impl<F: HasCdf<N>, const N: usize> Member<F, N> {
    /// For a family that has the formula.
    pub(crate) fn isf(self, p: Real) -> Real {
        let quantile =
            self.family.isf_formula(p, self.parameters).expect("the caller knows that it is written");
        quantile.checked_result(self.is_valid() & Domain::Probability.holds(p))
    }

    pub(super) fn side(self, point: Point, tail: Tail) -> Real {
        let formula = |x, parameters| self.family.tail_formula(x, parameters, tail);
        self.checked_at(point.0, self.at(point, Some(tail), &formula))
    }
}

// With its bound on the method, a missing formula gets that trait's message.
macro_rules! methods {
    ($($doc:literal $trait:ident $method:ident($($argument:ident: $type:ty)?) = |$member:ident| $body:expr;)*) => {
        impl<F, const N: usize> Member<F, N> {$(
            #[doc = $doc]
            pub fn $method(self $(, $argument: $type)?) -> Real where F: $trait<N> {
                let $member = self;
                $body
            }
        )*}
    };
}

methods! {
    "The logarithm of the density or mass at `x`. A class must be the same along its row, or the result is NaN."
    HasLogProb log_prob(x: impl Into<Real>) = |member| {
        let (x, has_class) = (x.into(), matches!(F::VALUES, Values::Class { .. }));
        let is_one = if has_class { row::max(x.detach()).equal(-row::max(-x.detach())) } else { true.into() };
        member.density((x, None), true).nan_unless(is_one)
    };
    "A draw, with derivatives if the family is `Reparameterized`. Give each draw a stream of its own, from [`Stream::split`]."
    HasDraw draw(stream: Stream) = |member| {
        let [draw, _, parts @ ..] = member.drawn(stream);
        draw.remembering(parts)
    };
    "−E[ln p(X)], in nats."
    HasEntropy entropy() = |member| member.statistic(F::entropy_formula);
    "E\\[X\\]."
    HasMoments mean() = |member| member.statistic(F::mean_formula);
    "E[(X − mean)²]."
    HasMoments variance() = |member| member.statistic(F::variance_formula);
    "The square root of the variance."
    HasMoments stddev() = |member| member.statistic(F::stddev_formula);
    "Where the density or mass is greatest."
    HasMode mode() = |member| member.statistic(F::mode_formula);
    "P(X ≤ `x`)."
    HasCdf cdf(x: impl Into<Real>) = |member| member.side((x.into(), None), Tail::LOWER);
    "ln P(X ≤ `x`)."
    HasCdf log_cdf(x: impl Into<Real>) = |member| member.side((x.into(), None), Tail::LN_LOWER);
    "P(X > `x`)."
    HasCdf sf(x: impl Into<Real>) = |member| member.side((x.into(), None), Tail::UPPER);
    "ln P(X > `x`)."
    HasCdf log_sf(x: impl Into<Real>) = |member| member.side((x.into(), None), Tail::LN_UPPER);
    "The least value whose distribution function reaches `probability`."
    HasCdf icdf(probability: impl Into<Real>) = |member| {
        let p = probability.into();
        let quantile = member.family.icdf_formula(p, member.parameters);
        quantile.checked_result(member.is_valid() & Domain::Probability.holds(p))
    };
}
