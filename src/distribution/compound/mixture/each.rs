//! Formulas over the components, which either lie along a row or come as separate inputs.

use super::Mixed;
use crate::{
    formula::{Call, Operand, Options, Real, Reals, row},
    random::Key,
};

/// `N` numbers for each component, inside a formula.
pub struct Each<const N: usize> {
    /// One for each member of the tuple.
    pub members: Vec<[Real; N]>,
    /// Whether the only member's numbers vary along the row.
    pub in_row: bool,
}

impl<const N: usize> Each<N> {
    pub fn map<const M: usize>(&self, change: impl Fn([Real; N]) -> [Real; M]) -> Each<M> {
        Each { members: self.members.iter().copied().map(change).collect(), in_row: self.in_row }
    }

    pub fn sum(&self, term: impl Fn([Real; N]) -> Real) -> Real {
        self.fold(&term, row::sum, |a, b| a + b)
    }

    pub fn max(&self, term: impl Fn([Real; N]) -> Real) -> Real {
        self.fold(&term, row::max, |a, b| a.max(b))
    }

    pub fn log_sum_exp(&self, term: impl Fn([Real; N]) -> Real) -> Real {
        self.fold(&term, row::log_sum_exp, |a, b| a.logaddexp(b))
    }

    fn fold(
        &self,
        term: &dyn Fn([Real; N]) -> Real,
        of_row: fn(Real) -> Real,
        of_two: fn(Real, Real) -> Real,
    ) -> Real {
        let total = self.members.iter().copied().map(term).reduce(of_two).expect("a tuple has members");
        if self.in_row { of_row(total) } else { total }
    }
}

/// A call that has `N` inputs for each component, and gives results for the mixture.
pub struct Across<const E: usize, const N: usize> {
    call: Call<E>,
    count: usize,
    in_row: bool,
}

impl<const E: usize, const N: usize> Across<E, N> {
    pub fn key(self, key: Key) -> Self {
        Self { call: self.call.key(key), ..self }
    }

    /// The formula also reads the `shared` inputs, which are the same for every component.
    #[track_caller]
    pub fn run<const M: usize, O: Options, R: Reals>(
        self,
        shared: [Operand<E>; M],
        options: O,
        formula: impl Fn(Each<N>, [Real; M], &O) -> R,
    ) -> R::Tensors<E> {
        let call = shared.into_iter().fold(self.call, |call, input| call.input("value", input));
        call.map_slice((self.count, self.in_row, options), move |inputs, (count, in_row, options)| {
            let (own, shared) = inputs.split_at(count * N);
            let each = Each { members: own.as_chunks().0.to_vec(), in_row: *in_row };
            formula(each, std::array::from_fn(|i| shared[i]), options)
        })
    }
}

impl<T> Mixed<T> {
    /// Messages take the first input of each member for its weight.
    pub(super) fn across<const E: usize, const N: usize>(
        &self,
        method: &'static str,
        members: Vec<[Operand<E>; N]>,
    ) -> Across<E, N> {
        let (mut call, count) = (Call::of(self.method(method)), members.len());
        for (position, input) in members.into_iter().flat_map(|inputs| inputs.into_iter().enumerate()) {
            call = call.input(if position == 0 { "weights" } else { "components" }, input);
        }
        if let Some(axis) = self.axis::<E>() {
            call = call.along([axis]).per_row(true);
        }
        Across { call, count, in_row: self.has_axis }
    }
}

/// w·x. A weight of 0 removes the term, and keeps its slope if that is finite.
pub fn term(weight: Real, x: Real) -> Real {
    (weight.equal(0.0) & !x.is_finite()).select(0.0, weight * x)
}

/// What a component gives to a maximum: nothing if its weight is 0, or if `x` is NaN.
pub fn if_live(ln_weight: Real, x: Real) -> Real {
    (ln_weight.equal(f64::NEG_INFINITY) | x.is_nan()).select(f64::NEG_INFINITY, x)
}
