//! The traits of [`Wishart`].

use super::{
    DF_RULE, Wishart,
    bartlett::{BartlettEntry, is_valid, ln_constant},
};
use crate::{
    distribution::{
        Distribution, Entropy, InvalidParameter, Mode, Moments, Reparameterized, Support,
        multivariate::{
            factor::Factor,
            matrix::MatrixForm,
            square::{check_expands, diagonal, random, validate_above},
        },
    },
    formula::{Array, Operand, PartsOf, Real, Value, check_rank},
    random::{Draw, Key},
    transform::clamp_definite,
};
use burn::prelude::*;

impl<const D: usize> Wishart<D> {
    /// The log density, from the sum of the entries' terms. It is NaN where a parameter is invalid.
    fn log_density(&self, df: &Array, factor: &Factor, sum: &Array) -> Array {
        let size = self.matrix.size();
        let inputs = [sum, &factor.log_det(), df, &(size as f64).into(), &ln_constant(size).into()];
        Array::map(inputs, |[sum, log_det, df, size, constant]| {
            (sum + (constant - (size + 1.0) * log_det)).checked_result(is_valid(df, size))
        })
    }

    /// What a draw keeps from before rounding is its factor.
    #[track_caller]
    fn draw<const E: usize>(
        &self,
        method: &str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        let method = format!("Wishart::{method}");
        check_expands(&method, self.dims, shape);
        let ((placement, inputs), factor) = (self.expand(shape).enter(&method, None), self.matrix.factor());
        let [triangle, ln_triangle, terms] =
            random(key, inputs.each_ref(), |stream, inputs| BartlettEntry::new(inputs).draw(stream));
        let (root, [df, row, column, size]) = (factor.colour(&triangle), inputs);
        let inputs = [&root.times(&root.transposed()), &df, &size, &factor.log_det().detach()];
        let draw = Array::map(inputs, |[x, df, size, log_det]| {
            x.nan_unless(is_valid(df, size) & log_det.is_finite())
        });
        let stored = clamp_definite(&placement, &draw);
        let draw = if is_unrounded {
            let logs = Array::map(
                [&ln_triangle, &factor.ln_diagonal(), &row, &column],
                |[ln, ln_scale, row, column]| column.equal(row).select(ln + ln_scale, 0.0),
            );
            Operand::from_signed_logs(stored, PartsOf::Factor, [&root.operand(), &1.into(), &logs.operand()])
        } else {
            stored.into()
        };
        (draw, move || {
            placement.finish(self.log_density(&df, &factor, &Array::sum(2, [&terms], |[term]| term)))
        })
    }

    /// A function of ν, n, and the entries Σᵢⱼ, Σᵢᵢ and Σⱼⱼ.
    fn entries(&self, method: &str, formula: impl Fn(Real, Real, [Real; 3]) -> Real) -> Tensor<D> {
        let ((placement, [df, _, _, size]), scale) =
            (self.enter(method, None), self.matrix.in_form(MatrixForm::Covariance));
        let (diagonal, log_det) = (diagonal(&scale), self.matrix.detach().factor().log_det());
        let inputs = [&df, &size, &scale, &scale.transposed(), &diagonal, &diagonal.transposed(), &log_det];
        placement.finish(Array::map(inputs, move |[df, size, entry, mirrored, first, second, log_det]| {
            formula(df, size, [entry + 0.5 * (mirrored - entry), first, second])
                .checked_result(is_valid(df, size) & log_det.is_finite())
        }))
    }
}

impl<const D: usize> Distribution<D> for Wishart<D> {
    type Kind = Float;

    fn dims(&self) -> [usize; D] {
        self.dims
    }

    fn device(&self) -> Device {
        self.placement("Wishart::device", None).device
    }

    fn support(&self) -> Support<D> {
        Support::PositiveDefinite
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let given = value.into_operand();
        let value = Array::from(&given);
        let (placement, [df, row, column, size]) = self.enter("Wishart::log_prob", Some(&value));
        let (value, factor) = (placement.enter(value), self.matrix.factor());
        let (plain, lower) = (value.detach(), value.cholesky());

        // 0 in the support, and else the result.
        let (diagonal, slack) = (diagonal(&plain), placement.epsilon().sqrt());
        let inputs =
            [&plain, &plain.transposed(), &diagonal, &diagonal.transposed(), &lower.detach(), &slack.into()];
        let outside = Array::sum(2, inputs, |[x, mirrored, first, second, lower, slack]| {
            let inside =
                (x - mirrored).abs().less_equal(slack * first.sqrt() * second.sqrt()) & !lower.is_nan();
            inside.select(0.0, f64::NEG_INFINITY).nan_unless(!x.is_nan())
        });
        let sum = match given.logs(PartsOf::Factor).map(|known| known.map(|x| placement.enter(x))) {
            None => Array::sum(
                2,
                [&factor.whiten(&lower), &outside, &df, &row, &column, &size],
                |[x, outside, entry @ ..]| {
                    outside.equal(0.0).select(BartlettEntry::new(entry).log_density(x, None), outside)
                },
            ),
            Some([lower, logs]) => {
                let inputs = [
                    &factor.whiten(&lower),
                    &logs,
                    &factor.ln_diagonal(),
                    &outside,
                    &df,
                    &row,
                    &column,
                    &size,
                ];
                Array::sum(2, inputs, |[x, ln, ln_scale, outside, entry @ ..]| {
                    // Whatever has a factor is in the support, even if its floats are not.
                    BartlettEntry::new(entry)
                        .log_density(x, Some(ln - ln_scale))
                        .nan_unless(!outside.is_nan())
                })
            }
        };
        placement.finish(self.log_density(&df, &factor, &sum))
    }

    from_draw!(Distribution);

    fn detach(&self) -> Self {
        Self { df: self.df.detach(), matrix: self.matrix.detach(), ..*self }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { df: self.df.to_device(device), matrix: self.matrix.to_device(device), ..*self }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: burn::tensor::DType) -> Self {
        self.matrix.named().check_meets("Wishart", device, dtype);
        self.clone()
    }

    fn event_rank(&self) -> usize {
        2
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        let df = self.placement("Wishart::validate", None).enter(&self.df);
        validate_above(["Wishart", "df", DF_RULE], &df, self.matrix.size() as f64 - 1.0)?;
        self.matrix.validate("Wishart")
    }
}

impl<const D: usize> Reparameterized<D> for Wishart<D> {
    from_draw!(Reparameterized);
}

impl<const D: usize> Entropy<D> for Wishart<D> {
    fn entropy(&self) -> Tensor<D> {
        let (placement, [df, row, _, size]) = self.enter("Wishart::entropy", None);
        let mean_terms = Array::sum(2, [&df, &row, &size], |[df, row, size]| {
            -BartlettEntry::new([df, row, row, size]).row_entropy()
        });
        placement
            .finish(Array::map([&self.log_density(&df, &self.matrix.factor(), &mean_terms)], |[mean]| -mean))
    }
}

impl<const D: usize> Moments<D> for Wishart<D> {
    fn mean(&self) -> Tensor<D> {
        self.entries("Wishart::mean", |df, _, [entry, ..]| df * entry)
    }

    fn variance(&self) -> Tensor<D> {
        self.entries("Wishart::variance", |df, _, [entry, first, second]| {
            df * (entry * entry + first * second)
        })
    }

    fn stddev(&self) -> Tensor<D> {
        self.entries("Wishart::stddev", |df, _, [entry, first, second]| {
            let spread = first.sqrt() * second.sqrt();
            spread * (df * (1.0 + (entry / spread).powi(2))).sqrt()
        })
    }
}

impl<const D: usize> Mode<D> for Wishart<D> {
    fn mode(&self) -> Tensor<D> {
        self.entries("Wishart::mode", |df, size, [entry, ..]| {
            ((df - (size + 1.0)) * entry).nan_unless(df.greater_equal(size + 1.0))
        })
    }
}
