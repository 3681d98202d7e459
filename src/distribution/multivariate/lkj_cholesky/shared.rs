//! The methods that serve a correlation matrix and its factor, whose densities differ only in the powers of the diagonal.

use super::{LKJCholesky, row::FactorRow};
use crate::{
    distribution::{
        InvalidParameter,
        multivariate::square::{
            check_expands, check_scalar, diagonal, per_matrix, placement_of, places, random, validate_above,
        },
    },
    formula::{Array, Domain, Operand, Placement, Real, when},
    random::Key,
};
use burn::{prelude::*, tensor::DType};

/// Which of the two families is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    Factor,
    Matrix,
}

impl Variant {
    fn name(self) -> &'static str {
        if self == Self::Factor { "LKJCholesky" } else { "LKJ" }
    }
}

fn row_of([eta, row, size, is_matrix]: [Real; 4]) -> FactorRow {
    FactorRow::new(eta, row, size).in_matrix(eta, is_matrix.equal(1.0))
}

impl<const D: usize> LKJCholesky<D> {
    #[track_caller]
    pub(crate) fn new_as(variant: Variant, dim: usize, concentration: Operand<D>) -> Self {
        let method = format!("{}::new", variant.name());
        assert!(dim > 0, "{method}: `dim` must be at least 1, found 0");
        check_scalar(&method, "concentration", &concentration);
        Domain::Positive.check(&method, "concentration", concentration.number());
        let mut dims = concentration.dims();
        dims[D - 2..].fill(dim);
        Self { concentration, dims }
    }

    /// The concentration of each matrix, the row and column numbers, the size, and 1 for the matrix or 0 for the factor.
    #[track_caller]
    pub(crate) fn enter(
        &self,
        (variant, method): (Variant, &str),
        value: Option<&Array>,
    ) -> (Placement, [Array; 5]) {
        let method = format!("{}::{method}", variant.name());
        let placement =
            placement_of(&method, &self.dims, &[self.concentration.named("concentration")], value);
        let concentration = placement.enter(&self.concentration).expand(&per_matrix(&self.dims));
        let ([row, column], is_matrix) =
            (places(&placement, self.dim()), f64::from(variant == Variant::Matrix));
        (placement, [concentration, row, column, (self.dim() as f64).into(), is_matrix.into()])
    }

    /// From a factor, with the logarithms of its entries if they are known. Where `outside` is not 0, that is the result.
    pub(crate) fn log_density<const E: usize>(
        &self,
        placement: &Placement,
        [concentration, row, column, size, is_matrix]: [Array; 5],
        (lower, logs): (Array, Option<Array>),
        outside: &Array,
    ) -> Tensor<E> {
        // An entry above the diagonal makes its row too long.
        let squares = Array::sum(1, [&lower.detach(), &row, &column], |[x, row, column]| {
            let stray = (column.greater(row) & x.abs().greater(0.0)).select(2.0, 0.0);
            column.equal(row).select(0.0, x * x) + stray
        });
        let slack = (4.0 * self.dim() as f64 * f64::from(f32::EPSILON)).max(8.0 * placement.epsilon());
        let d = diagonal(&lower);
        let ln_d = logs.map_or_else(|| Array::map([&d], |[d]| d.ln()), |logs| diagonal(&logs));
        let inputs =
            [&squares, &d.detach(), &ln_d, &slack.into(), outside, &concentration, &row, &size, &is_matrix];
        let sum = Array::sum(2, inputs, |[squares, d, ln_d, slack, outside, row @ ..]| {
            let ln = (2.0 * ln_d).with_value(squares.less(0.5).select((-squares).ln_1p(), 2.0 * ln_d));
            let inside = d.greater(0.0) & (squares + d * d - 1.0).abs().less_equal(slack) & squares.less(2.0);
            let term = inside.select(row_of(row).log_density(ln), f64::NEG_INFINITY);
            outside
                .equal(0.0)
                .select(term.nan_unless(!squares.is_nan() & !d.is_nan()), outside)
                .checked_result(Domain::Positive.holds(row[0]))
        });
        placement.finish(Array::map([&sum], |[sum]| sum.checked_result(true.into())))
    }

    /// A factor in the working type, the logarithms of its diagonal with 0 elsewhere, and each row's log density.
    #[track_caller]
    pub(crate) fn onion<const E: usize>(
        &self,
        (variant, method): (Variant, &str),
        key: Key,
        shape: [usize; E],
    ) -> (Placement, [Array; 3]) {
        check_expands(&format_args!("{}::{method}", variant.name()), self.dims, shape);
        let (placement, [concentration, row, column, size, is_matrix]) =
            self.expand(shape).enter((variant, method), None);
        let ([normal_key, gamma_key], one) = (key.split(), placement.enter(1.0).expand(&shape));
        let [normals] = random(normal_key, [&one, &row, &column], |stream, [_, row, column]| {
            [when(column.less(row), || stream.uniform().normal(), 0.0.into())]
        });
        let squares = Array::sum(1, [&normals], |[z]| z * z);
        let inputs = [&squares, &concentration, &row, &size, &is_matrix];
        let [factor, diagonal, ln_diagonal, terms] =
            random(gamma_key, inputs, |stream, [squares, row @ ..]| {
                row_of(row).draw(stream, squares).map(|part| part.nan_unless(Domain::Positive.holds(row[0])))
            });
        let call = Array::call(&[&normals, &factor, &diagonal, &ln_diagonal, &row, &column]);
        let [lower, logs] = call.map(|[z, factor, diagonal, ln, row, column]| {
            let entry = column.equal(row).select(diagonal, z.mul_or_zero(factor));
            [entry.nan_unless(!diagonal.is_nan()), column.equal(row).select(ln, 0.0)]
        });
        (placement, [lower.into(), logs.into(), terms])
    }

    pub(crate) fn entropy_as(&self, variant: Variant) -> Tensor<D> {
        let (placement, [concentration, row, _, size, is_matrix]) = self.enter((variant, "entropy"), None);
        placement.finish(Array::sum(2, [&concentration, &row, &size, &is_matrix], |row| {
            row_of(row).entropy().checked_result(Domain::Positive.holds(row[0]))
        }))
    }

    /// A function of each entry's row and of η, given on the diagonal, before it and after it.
    pub(crate) fn entries(
        &self,
        method: (Variant, &str),
        formula: impl Fn(FactorRow, Real) -> [Real; 3],
    ) -> Tensor<D> {
        let (placement, [concentration, row, column, size, _]) = self.enter(method, None);
        placement.finish(Array::map(
            [&concentration, &row, &column, &size],
            move |[eta, row, column, size]| {
                let [diagonal, before, after] = formula(FactorRow::new(eta, row, size), eta);
                column
                    .equal(row)
                    .select(diagonal, column.less(row).select(before, after))
                    .checked_result(Domain::Positive.holds(eta))
            },
        ))
    }

    #[track_caller]
    pub(crate) fn meeting_as(&self, variant: Variant, device: &Device, dtype: DType) -> Self {
        Self { concentration: self.concentration.meeting(variant.name(), device, dtype), ..*self }
    }

    pub(crate) fn validate_as(&self, variant: Variant) -> Result<(), InvalidParameter> {
        let concentration = self.enter((variant, "validate"), None).0.enter(&self.concentration);
        validate_above([variant.name(), "concentration", Domain::Positive.rule()], &concentration, 0.0)
    }
}
