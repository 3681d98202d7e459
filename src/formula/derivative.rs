//! Forward derivatives, nested to any depth.
//!
//! A derivative at one level is itself a [`Real`], which carries only the levels outside it. A rule
//! runs with its own level switched off, so rules that name each other always come to an end.

use super::{
    Condition, Real, Reals,
    cuts::cuts_of,
    trace::{self, Cuts, Direction, Jet, Statement},
};
use std::{collections::BTreeSet, panic::Location};

fn replace_levels(levels: Vec<u32>) -> Vec<u32> {
    trace::with(|trace| std::mem::replace(&mut trace.levels, levels))
}

pub(super) fn with_levels<T>(levels: Vec<u32>, body: impl FnOnce() -> T) -> T {
    let before = replace_levels(levels);
    let result = body();
    replace_levels(before);
    result
}

/// Computes a value alone, running no derivative rule on the way.
pub fn detached(body: impl FnOnce() -> Real) -> Real {
    with_levels(Vec::new(), body).detach()
}

fn slope(parts: &Jet, direction: Direction) -> Real {
    let below = parts.iter().filter_map(|(path, id)| Some((path.strip_prefix(&[direction])?.to_vec(), *id)));
    Real::from_parts(below.collect())
}

fn set_slope(parts: &mut Jet, direction: Direction, slope: Real) {
    parts.retain(|path, _| path.first() != Some(&direction));
    parts.extend(slope.parts().into_iter().map(|(path, id)| ([&[direction], &path[..]].concat(), id)));
}

fn directions(parts: &Jet, level: u32) -> BTreeSet<Direction> {
    parts.keys().filter_map(|path| path.first().copied().filter(|first| first.level == level)).collect()
}

impl Real {
    /// The same value, with no derivatives. [`with_partials`](Self::with_partials) gives it new ones.
    pub fn detach(self) -> Self {
        let cuts = self.cuts().into_iter().chain(self.parts().into_keys().flatten());
        Self::plain(self.id()).with_cuts(cuts.collect())
    }

    /// The same value, for one whose derivatives are 0 or too small to matter, such as a rounding error. Unlike a
    /// detached value, it may be read by a partial that is differentiated.
    pub(crate) fn steady(self) -> Self {
        Self::plain(self.id())
    }

    /// Whether any derivative in it is wanted. It is for a function that finds its partials along with its value.
    pub(crate) fn is_moving(self) -> bool {
        let levels = trace::with(|trace| trace.levels.clone());
        levels.into_iter().any(|level| !directions(&self.parts(), level).is_empty())
    }

    /// Where `holds`, NaN for each second or higher derivative in which one of `inputs` moves. It is for points
    /// where a first derivative is put in as a limit.
    pub(crate) fn first_order_where(self, holds: Condition, inputs: &[Real]) -> Self {
        let moving = BTreeSet::from_iter(inputs.iter().flat_map(|input| input.parts().into_keys().flatten()));
        let mut parts = self.parts();
        for (path, id) in parts.iter_mut().filter(|(path, _)| path.len() > 1) {
            if path.iter().any(|direction| moving.contains(direction)) {
                *id = holds.select(f64::NAN, Self::plain(*id)).id();
            }
        }
        Self::new(parts, self.cuts(), None)
    }

    pub(super) fn with_cuts(self, cuts: Cuts) -> Self {
        Self::new(self.parts(), cuts, None)
    }

    /// The same derivatives, with a value that was computed in another way.
    pub(crate) fn with_value(self, value: Real) -> Self {
        let mut parts = self.parts();
        parts.extend(value.steady().parts());
        Self::new(parts, self.cuts(), None)
    }

    /// Adds `partial(input)` as the derivative in `input`. Call it on a detached value, once for
    /// each argument, to state a function's derivatives.
    ///
    /// The closure runs only if that derivative is wanted, so it may call the function that is
    /// being defined.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// // Rounds, and lets the gradient straight through.
    /// let x = Tensor::<1>::from_floats([0.7], &Device::flex().autodiff()).require_grad();
    /// let y = burn_prob::formula::map(|[x]| x.round().with_partial(x, |_| 1.0.into()), [(&x).into()]);
    /// assert_eq!(x.grad(&y.backward()).unwrap().into_scalar::<f32>(), 1.0);
    /// ```
    #[track_caller]
    pub fn with_partial(self, input: Real, partial: impl Fn(Real) -> Real) -> Self {
        self.with_partials(&[input], |_, _| partial(input))
    }

    /// States every partial at once. The closure takes an input's position, and the result itself.
    ///
    /// Use that argument where a derivative is written in terms of the value. A partial that reads a
    /// detached value has no derivative of its own, and a formula that asks for one panics.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::formula::{self, Real, jvp};
    /// fn exp(x: Real) -> Real {
    ///     x.exp().detach().with_partials(&[x], |_, value| value)
    /// }
    /// let x = Tensor::<1>::zeros([1], &Device::flex().autodiff()).require_grad();
    /// let slope = formula::map(|[x]| jvp(|[x]| exp(x), [x], [1.0.into()]).1, [(&x).into()]);
    /// assert_eq!(x.grad(&slope.backward()).unwrap().into_scalar::<f32>(), 1.0);
    /// ```
    #[track_caller]
    pub fn with_partials(self, inputs: &[Real], partial: impl Fn(usize, Real) -> Real) -> Self {
        self.with_each_partial(inputs, &partial)
    }

    #[track_caller]
    fn with_each_partial(self, inputs: &[Real], partial: &dyn Fn(usize, Real) -> Real) -> Self {
        self.with_rule(inputs, &|wanted, result| {
            (0..wanted.len()).map(|i| if wanted[i] { partial(i, result) } else { 0.0.into() }).collect()
        })
    }

    /// [`with_partials`](Self::with_partials), for partials that share their work. The closure is told
    /// which of them are wanted.
    #[track_caller]
    pub(crate) fn with_gradient<const N: usize>(
        self,
        inputs: [Real; N],
        gradient: impl Fn([bool; N], Real) -> [Real; N],
    ) -> Self {
        self.with_rule(&inputs, &|wanted, result| gradient(std::array::from_fn(|i| wanted[i]), result).into())
    }

    /// It is not generic, since hundreds of formulas would each compile a copy.
    #[track_caller]
    fn with_rule(self, inputs: &[Real], rule: &dyn Fn(&[bool], Real) -> Vec<Real>) -> Self {
        let (place, levels) = (Location::caller(), trace::with(|trace| trace.levels.clone()));
        let (mut parts, statement) = self.as_stated();
        let (of_inputs, inputs) = (cuts_of(inputs), Vec::from_iter(inputs.iter().map(|input| input.parts())));
        let is_restored = |cut: &Direction| inputs.iter().any(|input| input.contains_key(&[*cut][..]));
        let (restored, mut cuts): (Cuts, Cuts) = self.cuts().into_iter().partition(is_restored);
        let mut statement = statement.unwrap_or_else(|| Statement::upon(&parts, &restored, place));
        statement.of_inputs.extend(of_inputs);
        cuts.extend(&statement.of_inputs);
        for (depth, level) in levels.iter().enumerate() {
            let wanted = Vec::from_iter(inputs.iter().map(|input| !directions(input, *level).is_empty()));
            if !wanted.contains(&true) {
                continue;
            }
            with_levels(levels[..depth].to_vec(), || {
                let result = Self::new(parts.clone(), cuts.clone(), Some(statement.clone()));
                for (input, partial) in inputs.iter().zip(rule(&wanted, result)) {
                    let mut lost = partial.cuts();
                    lost.retain(|cut| levels[..depth].contains(&cut.level));
                    for direction in directions(input, *level) {
                        statement.doubts.extend(lost.iter().map(|cut| ([direction, *cut], place)));
                        let mut term = partial.mul_or_zero(slope(input, direction));
                        if directions(&parts, *level).contains(&direction) {
                            term = slope(&parts, direction) + term;
                        }
                        set_slope(&mut parts, direction, term);
                    }
                }
            });
        }
        // A function of constants is a constant, to which a later statement owes nothing.
        let statement = (parts.len() > 1).then_some(statement);
        Self::new(parts, cuts, statement)
    }
}

/// The value of `function` at `primals`, and its derivative in the direction `tangents`.
///
/// Both are differentiable in turn, so calls nest.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::{self, Real, jvp};
///
/// fn derivative(f: impl FnOnce(Real) -> Real, x: Real) -> Real {
///     jvp(|[x]| f(x), [x], [1.0.into()]).1
/// }
/// let x = Tensor::<1>::from_floats([5.0], &Device::flex());
/// let second = formula::map(|[x]| derivative(|x| derivative(|x| x * x * x, x), x), [x.into()]);
/// assert_eq!(second.into_scalar::<f32>(), 30.0);
/// ```
///
/// # Panics
/// If the formula needs the derivative of a [stated partial](Real::with_partials) that reads a detached value.
pub fn jvp<const N: usize, R: Reals>(
    function: impl FnOnce([Real; N]) -> R,
    primals: [Real; N],
    tangents: [Real; N],
) -> (R, R) {
    let (values, [slopes]) = along(function, primals, [tangents]);
    (values, slopes)
}

/// The value of `function`, and its partial in each argument that is `wanted`, from one evaluation.
pub fn partials<const N: usize, R: Reals>(
    function: impl FnOnce([Real; N]) -> R,
    primals: [Real; N],
    wanted: [bool; N],
) -> (R, [R; N]) {
    let unit = |i: usize| std::array::from_fn(|j| u32::from(i == j && wanted[i]).into());
    along(function, primals, std::array::from_fn(unit))
}

fn along<const N: usize, const M: usize, R: Reals>(
    function: impl FnOnce([Real; N]) -> R,
    primals: [Real; N],
    tangents: [[Real; N]; M],
) -> (R, [R; M]) {
    let (level, mut levels) = trace::with(|trace| {
        trace.levels_opened += 1;
        (trace.levels_opened, trace.levels.clone())
    });
    levels.push(level);
    let seeds = std::array::from_fn(|i| {
        let mut parts = primals[i].parts();
        for (input, tangents) in tangents.iter().enumerate() {
            set_slope(&mut parts, Direction { level, input }, tangents[i]);
        }
        Real::new(parts, primals[i].cuts(), None)
    });
    with_levels(levels, || {
        let values = function(seeds).into_reals();
        let slopes = std::array::from_fn(|input| {
            let slope = |value: &Real| {
                let cuts = value.cuts().into_iter().chain(cuts_of(&tangents[input]));
                slope(&value.parts(), Direction { level, input }).with_cuts(cuts.collect())
            };
            R::from_reals(values.iter().map(slope).collect())
        });
        (R::from_reals(values), slopes)
    })
}
