mod row;

use super::square::{
    check_expands, check_scalar, diagonal, per_matrix, placement_of, places, random, validate_above,
};
use crate::{
    distribution::{Distribution, Entropy, InvalidParameter, Mode, Moments, Reparameterized, Support},
    formula::{Array, Domain, Operand, PartsOf, Placement, Real, Value, check_rank, when},
    random::{Draw, Key},
};
use burn::{prelude::*, tensor::DType};
use row::FactorRow;

/// The Cholesky factor L of a random correlation matrix, whose own density goes as det(L Lᵀ)^(η − 1)
/// (Lewandowski, Kurowicka and Joe, 2009). The density of L goes as ∏ Lᵢᵢ^(n − i + 2η − 2), over its rows
/// i = 1, …, n.
///
/// As in torch, `log_prob` is the density of the entries below the diagonal, and its gradient in the value
/// is on the diagonal. It is −∞ unless the value is lower triangular with a positive diagonal, and each
/// row's squares add up to 1 within 4 `dim` times the ε of `f32`, or 8 ε in half precision. A diagonal entry
/// near 1 has lost its digits, so its logarithm is taken from the rest of its row.
///
/// Draws are by the onion method. `rsample` has the implicit gradients of its gamma draws. The moments are
/// those of each entry of L. The mode is the identity, or NaN if η ≤ 1.
///
/// ```
/// # use burn_prob::prelude::*;
/// // With η = 1, the one correlation is uniform on (−1, 1).
/// let prior = LKJCholesky::new(2, 1.0);
/// assert!((prior.prob(prior.sample()).into_scalar::<f32>() - 0.5).abs() < 1e-6);
/// assert_eq!((prior.dim(), prior.concentration().dims()), (2, [1, 1]));
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "CholeskyLKJ", alias = "lkj_corr_cholesky", alias = "LKJ")]
pub struct LKJCholesky<const D: usize> {
    concentration: Operand<D>,
    dims: [usize; D],
}

impl<const D: usize> LKJCholesky<D> {
    /// For matrices of `dim` rows. `concentration` > 0 is a tensor `[.., 1, 1]`, or a number, which gives rank 2.
    ///
    /// # Panics
    /// If `dim` is 0, or `concentration` has another shape.
    #[track_caller]
    pub fn new(dim: usize, concentration: impl Value<2, D>) -> Self {
        let (method, concentration) = ("LKJCholesky::new", concentration.into_operand());
        assert!(dim > 0, "{method}: `dim` must be at least 1, found 0");
        check_scalar(&method, "concentration", &concentration);
        Domain::Positive.check(method, "concentration", concentration.number());
        let mut dims = concentration.dims();
        dims[D - 2..].fill(dim);
        Self { concentration, dims }
    }

    /// The number of rows.
    pub fn dim(&self) -> usize {
        self.dims[D - 1]
    }

    /// The concentration η, as `[.., 1, 1]`.
    pub fn concentration(&self) -> Tensor<D> {
        let (placement, [concentration, ..]) = self.enter("LKJCholesky::concentration", None);
        placement.finish(&concentration)
    }

    /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
    /// See the [module's example](crate::distribution).
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> LKJCholesky<E> {
        check_rank!(E >= D);
        check_expands(&"LKJCholesky::expand", self.dims, shape);
        LKJCholesky { concentration: self.concentration.unsqueeze(), dims: shape }
    }

    /// The concentration of each matrix, the row and column numbers, and the size.
    #[track_caller]
    fn enter(&self, method: &str, value: Option<&Array>) -> (Placement, [Array; 4]) {
        let placement = placement_of(method, &self.dims, &[self.concentration.named("concentration")], value);
        let concentration = placement.enter(&self.concentration).expand(&per_matrix(&self.dims));
        let [row, column] = places(&placement, self.dim());
        (placement, [concentration, row, column, (self.dim() as f64).into()])
    }

    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        let method = format!("LKJCholesky::{method}");
        check_expands(&method, self.dims, shape);
        let (placement, [concentration, row, column, size]) = self.expand(shape).enter(&method, None);
        let ([normal_key, gamma_key], one) = (key.split(), placement.enter(1.0).expand(&shape));
        let [normals] = random(normal_key, [&one, &row, &column], |stream, [_, row, column]| {
            [when(column.less(row), || stream.uniform().normal(), 0.0.into())]
        });
        let squares = Array::sum(1, [&normals], |[z]| z * z);
        let [factor, diagonal, ln_diagonal, log_density] = random(
            gamma_key,
            [&concentration, &row, &size, &squares],
            |stream, [eta, row, size, squares]| {
                FactorRow::new(eta, row, size)
                    .draw(stream, squares)
                    .map(|part| part.nan_unless(Domain::Positive.holds(eta)))
            },
        );
        let draw = Array::map(
            [&normals, &factor, &diagonal, &row, &column],
            |[z, factor, diagonal, row, column]| {
                column.equal(row).select(diagonal, z.mul_or_zero(factor)).nan_unless(!diagonal.is_nan())
            },
        );
        // The least positive float depends on the type that is stored.
        let stored = Array::from(placement.finish::<E>(&draw));
        let places = stored.places();
        let kept = Array::map([&stored, &places[0], &places[1]], |[x, row, column]| {
            column.equal(row).select(x.clamp_positive(), x)
        });
        let stored = Tensor::from_dispatch(kept.tensor());
        let log_density = move || placement.finish(Array::sum(2, [&log_density], |[term]| term));
        if !is_unrounded {
            return (stored.into(), log_density);
        }
        let logs =
            Array::map([&ln_diagonal, &row, &column], |[ln, row, column]| column.equal(row).select(ln, 0.0));
        let entries = [&draw.operand(), &1.into(), &logs.operand()];
        (Operand::from_signed_logs(stored, PartsOf::Entries, entries), log_density)
    }

    /// A function of each entry's row, given as its diagonal entry and as one before that.
    fn entries(&self, method: &str, formula: impl Fn(FactorRow, Real) -> [Real; 2]) -> Tensor<D> {
        let (placement, inputs) = self.enter(method, None);
        placement.finish(Array::map(inputs.each_ref(), move |[eta, row, column, size]| {
            let [diagonal, before] = formula(FactorRow::new(eta, row, size), eta);
            column
                .equal(row)
                .select(diagonal, column.less(row).select(before, 0.0))
                .checked_result(Domain::Positive.holds(eta))
        }))
    }
}

impl<const D: usize> Distribution<D> for LKJCholesky<D> {
    type Kind = Float;

    fn dims(&self) -> [usize; D] {
        self.dims
    }

    fn device(&self) -> Device {
        self.concentration.device().unwrap_or_default()
    }

    fn support(&self) -> Support<D> {
        Support::CorrCholesky
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let given = value.into_operand();
        let value = Array::from(&given);
        let (placement, [concentration, row, column, size]) =
            self.enter("LKJCholesky::log_prob", Some(&value));
        let (value, logs) = match given.logs(PartsOf::Entries) {
            Some([value, logs]) => (placement.enter(value), Some(placement.enter(logs))),
            None => (placement.enter(value), None),
        };
        // An entry above the diagonal makes its row too long.
        let squares = Array::sum(1, [&value.detach(), &row, &column], |[x, row, column]| {
            let stray = (column.greater(row) & x.abs().greater(0.0)).select(2.0, 0.0);
            column.equal(row).select(0.0, x * x) + stray
        });
        let slack = (4.0 * self.dim() as f64 * f64::from(f32::EPSILON)).max(8.0 * placement.epsilon());
        let d = diagonal(&value);
        let ln_d = logs.map_or_else(|| Array::map([&d], |[d]| d.ln()), |logs| diagonal(&logs));
        let inputs = [&concentration, &row, &size, &squares, &d.detach(), &ln_d, &slack.into()];
        let sum = Array::sum(2, inputs, |[eta, row, size, squares, d, ln_d, slack]| {
            let ln = (2.0 * ln_d).with_value(squares.less(0.5).select((-squares).ln_1p(), 2.0 * ln_d));
            let inside = d.greater(0.0) & (squares + d * d - 1.0).abs().less_equal(slack) & squares.less(2.0);
            let valid = Domain::Positive.holds(eta) & !squares.is_nan() & !d.is_nan();
            inside
                .select(FactorRow::new(eta, row, size).log_density(ln), f64::NEG_INFINITY)
                .checked_result(valid)
        });
        placement.finish(Array::map([&sum], |[sum]| sum.checked_result(true.into())))
    }

    from_draw!(Distribution);

    fn detach(&self) -> Self {
        Self { concentration: self.concentration.detach(), ..*self }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { concentration: self.concentration.to_device(device), ..*self }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        Self { concentration: self.concentration.meeting("LKJCholesky", device, dtype), ..*self }
    }

    fn event_rank(&self) -> usize {
        2
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        let concentration = self.enter("LKJCholesky::validate", None).0.enter(&self.concentration);
        validate_above(["LKJCholesky", "concentration", Domain::Positive.rule()], &concentration, 0.0)
    }
}

impl<const D: usize> Reparameterized<D> for LKJCholesky<D> {
    from_draw!(Reparameterized);
}

impl<const D: usize> Entropy<D> for LKJCholesky<D> {
    fn entropy(&self) -> Tensor<D> {
        let (placement, [concentration, row, _, size]) = self.enter("LKJCholesky::entropy", None);
        placement.finish(Array::sum(2, [&concentration, &row, &size], |[eta, row, size]| {
            FactorRow::new(eta, row, size).entropy().checked_result(Domain::Positive.holds(eta))
        }))
    }
}

impl<const D: usize> Moments<D> for LKJCholesky<D> {
    fn mean(&self) -> Tensor<D> {
        self.entries("LKJCholesky::mean", |row, _| [row.diagonal_mean(), 0.0.into()])
    }

    fn variance(&self) -> Tensor<D> {
        self.entries("LKJCholesky::variance", |row, _| [row.diagonal_variance(), row.other_variance()])
    }

    fn stddev(&self) -> Tensor<D> {
        self.entries("LKJCholesky::stddev", |row, _| {
            [row.diagonal_variance().sqrt(), row.other_variance().sqrt()]
        })
    }
}

impl<const D: usize> Mode<D> for LKJCholesky<D> {
    fn mode(&self) -> Tensor<D> {
        self.entries("LKJCholesky::mode", |_, eta| {
            [1.0, 0.0].map(|entry| eta.less_equal(1.0).select(f64::NAN, entry))
        })
    }
}
