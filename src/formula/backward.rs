//! The backward pass of a formula, which is one more formula over the same rows.
//!
//! Between folds, derivatives are recorded forwards. The result of a fold is a variable of its own, with a rule that takes
//! its gradient to that of its term. The rules are applied in reverse. A fold's gradient is the row's sum of what the
//! elements give it, so the backward pass has folds too.

use super::{
    Real,
    binding::{Binding, Role},
    cuts::cuts_of,
    derivative::with_levels,
    trace::{self, PullbackRule},
};
use crate::{backend::Combine, program::Id};
use std::{collections::BTreeMap, rc::Rc};

#[track_caller]
pub fn check_outermost(what: &str) {
    let is_inner =
        trace::with(|trace| trace.builder.is_nested() || trace.levels.iter().any(|level| *level > 0));
    assert!(!is_inner, "{what} cannot be inside `branch`, `when`, `repeat` or `jvp`: take it beforehand");
}

/// A fold of the row, with no derivatives.
#[track_caller]
pub fn fold(combine: Combine, term: Real) -> Real {
    check_outermost("a fold");
    Real::bound(Binding::Written(Role::Fold(combine, None), term.id()))
}

/// Makes `value` a variable. Its number follows those of the call's inputs and of the earlier rules.
pub fn with_rule<const N: usize>(
    value: Real,
    per_row: bool,
    inputs: [Real; N],
    pullback: impl Fn(Real) -> [Real; N] + 'static,
) -> Real {
    let slopes = Vec::from_iter(inputs.map(Real::slopes));
    if slopes.iter().all(Vec::is_empty) {
        return value.steady().with_cuts(cuts_of(&inputs));
    }
    let pullback = Rc::new(move |upstream| pullback(upstream).into());
    let rule = PullbackRule { per_row, slopes, pullback, node: None };
    let number = trace::with(|trace| {
        trace.rules.push(rule);
        trace.signature.inputs.len() + trace.rules.len() - 1
    });
    value.variable(number).with_cuts(cuts_of(&inputs))
}

impl Real {
    /// The same value for each element, with a backward pass of your own. `pullback` takes the element's upstream
    /// gradient, and gives the gradients of `inputs`. It may fold.
    ///
    /// Use it where an element depends on its whole row, and the recorded derivative would cancel. Otherwise
    /// [`with_partial`](Self::with_partial) is enough: a fold's term may state a partial that reads other folds.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::formula::{Call, row};
    /// // The identity, whose gradient has the mean of each row taken out.
    /// let x = Tensor::<1>::zeros([2], &Device::flex().autodiff()).require_grad();
    /// let call = Call::new("project").input("x", &x).along([0]);
    /// let y = call.map(|[x]| x.with_pullback([x], |upstream| [upstream - row::sum(upstream) / row::length()]));
    /// assert_eq!(x.grad(&y.narrow(0, 0, 1).backward()).unwrap().into_data(), [0.5f32, -0.5].into());
    /// ```
    ///
    /// # Panics
    /// Inside `branch`, `repeat` or `jvp`, and if the value is a row's result in [`reduce`](super::Call::reduce).
    #[track_caller]
    pub fn with_pullback<const N: usize>(
        self,
        inputs: [Real; N],
        pullback: impl Fn(Real) -> [Real; N] + 'static,
    ) -> Self {
        check_outermost("`with_pullback`");
        with_rule(self, false, inputs, pullback)
    }

    /// The same value, as an autodiff node of its own. What all of the call's results give it is then added up before it
    /// meets its own derivatives, which may be huge or infinite.
    pub(crate) fn shared(self) -> Self {
        let (shared, id) = (self.with_pullback([self], |upstream| [upstream]), self.id());
        if !self.slopes().is_empty() {
            trace::with(|trace| trace.rules.last_mut().expect("added just above").node = Some(id));
        }
        shared
    }
}

/// The gradient of a variable, as what each element gives it, and what its row gives it once.
#[derive(Default)]
struct Adjoint {
    of_element: Option<Real>,
    of_row: Option<Real>,
}

impl Adjoint {
    fn per_element(self) -> Real {
        assert!(
            self.of_row.is_none(),
            "`with_pullback` is for an element's value: call it on a fold's term, and not on what `reduce` reads outside a fold"
        );
        self.of_element.unwrap_or(0.0.into())
    }

    fn per_row(self) -> Real {
        let summed = self.of_element.map(|term| fold(Combine::Sum, term));
        summed.into_iter().chain(self.of_row).reduce(|a, b| a + b).unwrap_or(0.0.into())
    }
}

fn spread(adjoints: &mut BTreeMap<usize, Adjoint>, slopes: &[(usize, Id)], upstream: Real, per_row: bool) {
    for (variable, slope) in slopes {
        let (adjoint, term) =
            (adjoints.entry(*variable).or_default(), upstream.mul_or_zero(Real::plain(*slope)));
        let sum = if per_row { &mut adjoint.of_row } else { &mut adjoint.of_element };
        *sum = Some(sum.map_or(term, |sum| sum + term));
    }
}

/// Records the backward pass of a value with these `slopes`. It gives the binding of the gradient of each of its parents,
/// which are the variables with these numbers.
pub fn gradients(slopes: &[(usize, Id)], per_row: bool, parents: &[usize]) -> Vec<usize> {
    let (rules, inputs) = trace::with(|trace| (trace.rules.clone(), trace.signature.inputs.len()));
    with_levels(Vec::new(), || {
        let mut adjoints = BTreeMap::new();
        spread(&mut adjoints, slopes, Real::bound(Binding::Upstream), per_row);
        for (number, rule) in rules.iter().enumerate().rev().filter(|(_, rule)| rule.node.is_none()) {
            let Some(adjoint) = adjoints.remove(&(inputs + number)) else { continue };
            let upstream = if rule.per_row { adjoint.per_row() } else { adjoint.per_element() };
            for (slopes, gradient) in rule.slopes.iter().zip((rule.pullback)(upstream)) {
                spread(&mut adjoints, slopes, gradient, false);
            }
        }
        let gradient = |&input: &usize| {
            let adjoint = adjoints.remove(&input).unwrap_or_default();
            let per_row = adjoint.of_row.is_some();
            let gradient = if per_row { adjoint.per_row() } else { adjoint.per_element() };
            trace::bind(Binding::Written(Role::Gradient { input, per_row }, gradient.id())).0
        };
        parents.iter().map(gradient).collect()
    })
}
