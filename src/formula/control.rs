//! Branches and loops, which each element takes on its own.

use super::{
    Condition, Real,
    condition::join,
    cuts::cuts_of,
    trace::{self, Cuts, Jet, Path},
};
use crate::program::{Block, Constant, Id, Step, Variable};
use burn::Tensor;
use std::collections::BTreeSet;

/// A [`Real`] or an array of them: what a formula or a branch returns, or a loop carries.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::{self, Real, Reals, branch};
///
/// fn by_sign<R: Reals>(x: Real, negative: R, other: R) -> R {
///     branch(x.less(0.0), || negative, || other)
/// }
/// let x = Tensor::<1>::from_floats([-2.0, 3.0], &Device::flex());
/// let [low, high] = formula::map(|[x]| by_sign(x, [x, -x], [-x, x]), [x.into()]);
/// assert_eq!(low.into_data(), [-2.0f32, -3.0].into());
/// assert_eq!(high.into_data(), [2.0f32, 3.0].into());
/// ```
pub trait Reals: sealed::Sealed {
    /// A tensor, or an array of as many.
    type Tensors<const D: usize>;

    #[doc(hidden)]
    fn into_reals(self) -> Vec<Real>;
    #[doc(hidden)]
    fn from_reals(reals: Vec<Real>) -> Self;
    #[doc(hidden)]
    fn from_tensors<const D: usize>(tensors: impl Iterator<Item = Tensor<D>>) -> Self::Tensors<D>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Real {}
    impl<const M: usize> Sealed for [super::Real; M] {}
}

impl Reals for Real {
    type Tensors<const D: usize> = Tensor<D>;

    fn into_reals(self) -> Vec<Real> {
        vec![self]
    }

    fn from_reals(reals: Vec<Real>) -> Self {
        reals[0]
    }

    fn from_tensors<const D: usize>(mut tensors: impl Iterator<Item = Tensor<D>>) -> Tensor<D> {
        tensors.next().expect("there is a tensor for each output")
    }
}

impl<const M: usize> Reals for [Real; M] {
    type Tensors<const D: usize> = [Tensor<D>; M];

    fn into_reals(self) -> Vec<Real> {
        const { assert!(M > 0, "a formula, a branch or a loop needs at least one value") };
        self.into()
    }

    fn from_reals(reals: Vec<Real>) -> Self {
        std::array::from_fn(|i| reals[i])
    }

    fn from_tensors<const D: usize>(mut tensors: impl Iterator<Item = Tensor<D>>) -> [Tensor<D>; M] {
        std::array::from_fn(|_| Real::from_tensors(&mut tensors))
    }
}

fn open() {
    trace::with(|trace| trace.builder.open());
}

fn close(results: &[Jet]) -> Vec<Step> {
    let ids: Vec<Id> = results.iter().flat_map(|parts| parts.values().copied()).collect();
    trace::with(|trace| trace.builder.close(&ids))
}

fn fresh() -> Id {
    trace::with(|trace| trace.builder.fresh())
}

fn parts_of(reals: &[Real]) -> Vec<Jet> {
    reals.iter().map(|real| real.parts()).collect()
}

/// It is called at most once. Branches and loops are recorded by functions that are not generic, since hundreds of
/// formulas would each compile a copy.
pub(crate) type Arm<'a> = &'a mut dyn FnMut() -> Vec<Real>;

fn arm<R: Reals>(body: impl FnOnce() -> R) -> impl FnMut() -> Vec<Real> {
    let mut body = Some(body);
    move || body.take().expect("an arm is recorded once")().into_reals()
}

fn record_arm(arm: Arm) -> (Block, Vec<Real>) {
    open();
    let results = arm();
    (Block::new(close(&parts_of(&results)), Vec::new()), results)
}

/// Computes `yes` for the elements where `condition` holds, and `no` for the others.
///
/// The arm that an element does not take costs it nothing, and cannot affect its gradient.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{self, branch};
/// let x = Tensor::<1>::from_floats([-2.0, 4.0], &Device::flex().autodiff()).require_grad();
/// let y = formula::map(|[x]| branch(x.greater(0.0), || x.sqrt(), || x * x), [(&x).into()]);
/// assert_eq!(x.grad(&y.sum().backward()).unwrap().into_data(), [-4.0f32, 0.25].into());
/// ```
pub fn branch<R: Reals>(condition: Condition, yes: impl FnOnce() -> R, no: impl FnOnce() -> R) -> R {
    R::from_reals(record_branch(condition, false, &mut arm(yes), &mut arm(no)))
}

/// A [`branch`] whose first arm is costly, and is taken by a minority of typical inputs. Most vectors would then hold one
/// of them, so the CPU packs those elements together.
pub(crate) fn scattered<R: Reals>(
    condition: Condition,
    yes: impl FnOnce() -> R,
    no: impl FnOnce() -> R,
) -> R {
    R::from_reals(record_branch(condition, true, &mut arm(yes), &mut arm(no)))
}

/// [`branch`] or [`scattered`], for results whose number is not a constant.
pub(crate) fn record_branch(condition: Condition, is_scattered: bool, yes: Arm, no: Arm) -> Vec<Real> {
    let condition = condition.id();
    if let Some(Constant::Flag(holds)) = trace::with(|trace| trace.builder.as_constant(condition)) {
        return if holds { yes() } else { no() };
    }
    let ((mut first, yes), (mut second, no)) = (record_arm(yes), record_arm(no));
    first.is_scattered = is_scattered;
    let mut outs = Vec::new();
    let joined = yes.into_iter().zip(no).map(|(yes, no)| {
        let cuts = cuts_of(&[yes, no]);
        join(yes.parts(), no.parts(), |yes, no| {
            if yes == no {
                return yes;
            }
            first.results.push(yes);
            second.results.push(no);
            outs.push(fresh());
            outs[outs.len() - 1]
        })
        .with_cuts(cuts)
    });
    let joined = joined.collect();
    trace::with(|trace| trace.builder.push(Step::Branch { outs, condition, arms: [first, second] }));
    joined
}

/// A [`branch`] for a rare case: `then()` where `condition` holds, and `otherwise` elsewhere.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{self, when};
/// let x = Tensor::<1>::from_floats([0.0, 4.0], &Device::flex());
/// let y = formula::map(|[x]| when(x.equal(0.0), || x + 1.0, x.sqrt() / x), [x.into()]);
/// assert_eq!(y.into_data(), [1.0f32, 0.5].into());
/// ```
pub fn when<R: Reals>(condition: Condition, then: impl FnOnce() -> R, otherwise: R) -> R {
    branch(condition, then, || otherwise)
}

/// Applies `step` to each element's state until it answers false, or has run `limit` times.
///
/// `step` runs at least once, and returns the next state and whether to go on. The whole state
/// changes at once. Derivatives follow the loop, so end a series with [`Real::still_changes`].
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula::{self, Real, repeat};
/// fn exp_by_series(x: Real) -> Real {
///     let [sum, ..] = repeat(50, [1.0, 1.0, 1.0].map(Real::from), |[sum, term, k]| {
///         let term = term * x / k;
///         ([sum + term, term, k + 1.0], term.still_changes(sum))
///     });
///     sum
/// }
/// let x = Tensor::<1>::from_floats([1.0], &Device::flex());
/// let e: f32 = formula::map(|[x]| exp_by_series(x), [x.into()]).into_scalar();
/// assert!((e - std::f32::consts::E).abs() < 1e-6);
/// ```
///
/// # Panics
/// If `limit` is 0.
#[track_caller]
pub fn repeat<R: Reals>(limit: u32, first: R, step: impl Fn(R) -> (R, Condition)) -> R {
    assert!(limit > 0, "repeat: `limit` must be at least 1, found 0");
    R::from_reals(record_loop(limit, first.into_reals(), &|state| {
        let (next, again) = step(R::from_reals(state));
        (next.into_reals(), again)
    }))
}

/// [`repeat`], for a state whose length is not a constant.
pub(crate) fn record_loop(
    limit: u32,
    first: Vec<Real>,
    step: &dyn Fn(Vec<Real>) -> (Vec<Real>, Condition),
) -> Vec<Real> {
    let mut cuts = Vec::from_iter(first.iter().map(|real| real.cuts()));
    let (first, zero) = (parts_of(&first), trace::float(0.0));
    let mut paths: Vec<BTreeSet<Path>> = first.iter().map(|parts| parts.keys().cloned().collect()).collect();
    let name = |paths: &[BTreeSet<Path>]| -> Vec<Jet> {
        paths.iter().map(|paths| paths.iter().map(|path| (path.clone(), fresh())).collect()).collect()
    };
    let as_state = |state: &[Jet], cuts: &[Cuts]| {
        let real = |(parts, cuts): (&Jet, &Cuts)| Real::new(parts.clone(), cuts.clone(), None);
        Vec::from_iter(state.iter().zip(cuts).map(real))
    };
    // Which derivatives the state carries shows only in the body, so it is recorded until no more appear.
    loop {
        open();
        let current = name(&paths);
        let (next, again) = step(as_state(&current, &cuts));
        let lost = cuts_of(&next);
        let (next, again) = (parts_of(&next), again.id());
        trace::with(|trace| trace.builder.check_reach(&[again]));
        let mut body = Block::new(close(&next), Vec::new());
        if next.iter().zip(&paths).any(|(parts, known)| parts.keys().any(|path| !known.contains(path))) {
            paths.iter_mut().zip(next).for_each(|(known, parts)| known.extend(parts.into_keys()));
            continue;
        }
        let (last, mut variables) = (name(&paths), Vec::new());
        for (i, paths) in paths.iter().enumerate() {
            for path in paths {
                let [first, current, next, last] =
                    [&first, &current, &next, &last].map(|state| *state[i].get(path).unwrap_or(&zero));
                variables.push(Variable { first, current, last: Some(last) });
                body.results.push(next);
            }
        }
        body.results.push(again);
        trace::with(|trace| trace.builder.push(Step::Loop { variables, body, limit }));
        // In time, what one variable lacks may reach any other.
        cuts.iter_mut().for_each(|cuts| cuts.extend(&lost));
        return as_state(&last, &cuts);
    }
}
