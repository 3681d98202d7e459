//! The methods that serve a Wishart matrix and an inverse one, from the same degrees of freedom and scale.

use super::{
    DF_RULE, Wishart,
    bartlett::{BartlettEntry, Variant, is_valid},
    inverted,
};
use crate::{
    distribution::{
        InvalidParameter,
        multivariate::{
            factor::Factor,
            matrix::MatrixForm,
            square::{check_expands, diagonal, factorized, places, random, validate_above},
        },
    },
    formula::{Array, Condition, Operand, PartsOf, Placement, Real},
    random::Key,
    transform::clamp_definite,
};
use burn::prelude::*;

impl<const D: usize> Wishart<D> {
    /// The arguments of a [`BartlettEntry`], for each entry of the variant's triangle.
    #[track_caller]
    fn enter_as(&self, (variant, method): (Variant, &str), value: Option<&Array>) -> (Placement, [Array; 4]) {
        let (placement, df) = self.enter(&format!("{}::{method}", variant.name()), value);
        let size = self.matrix.size();
        let [row, column] = match (variant, places(&placement, size)) {
            (Variant::Plain, places) => places,
            (Variant::Inverse, [row, column]) => {
                let last = placement.enter(size as f64 - 1.0);
                [column, row].map(|place| last.minus(&place))
            }
        };
        (placement, [df, row, column, variant.top_power(size).into()])
    }

    /// The log density, from the sum of the entries' terms. It is NaN where a parameter is invalid.
    fn log_density(&self, variant: Variant, df: &Array, factor: &Factor, sum: &Array) -> Array {
        let size = self.matrix.size();
        let inputs = [sum, &factor.log_det(), df, &(size as f64).into(), &variant.ln_constant(size).into()];
        Array::map(inputs, |[sum, log_det, df, size, constant]| {
            (sum + (constant - (size + 1.0) * log_det)).checked_result(is_valid(df, size))
        })
    }

    #[track_caller]
    pub(crate) fn log_prob_as<const E: usize>(&self, variant: Variant, given: Operand<E>) -> Tensor<E> {
        let value = Array::from(&given);
        let (placement, [df, row, column, top]) = self.enter_as((variant, "log_prob"), Some(&value));
        let ([lower, outside], factor) =
            (factorized(&placement, &placement.enter(value)), self.matrix.factor());
        let sum = match given.logs(PartsOf::Factor).map(|known| known.map(|x| placement.enter(x))) {
            None => {
                let triangle = match variant {
                    Variant::Plain => factor.whiten(&lower),
                    Variant::Inverse => lower.solve(&factor.dense(false)),
                };
                Array::sum(2, [&triangle, &outside, &df, &row, &column, &top], |[x, outside, entry @ ..]| {
                    outside.equal(0.0).select(BartlettEntry::new(entry).log_density(x, None), outside)
                })
            }
            Some([lower, logs]) => {
                let [triangle, ln_above, ln_below] = match variant {
                    Variant::Plain => [factor.whiten(&lower), logs, factor.ln_diagonal()],
                    Variant::Inverse => {
                        [inverted::triangle([&lower, &logs], &factor), factor.ln_diagonal(), logs]
                    }
                };
                let inputs = [&triangle, &ln_above, &ln_below, &outside, &df, &row, &column, &top];
                Array::sum(2, inputs, |[x, ln_above, ln_below, outside, entry @ ..]| {
                    // Whatever has a factor is in the support, even if its floats are not.
                    BartlettEntry::new(entry)
                        .log_density(x, Some(ln_above - ln_below))
                        .nan_unless(!outside.is_nan())
                })
            }
        };
        placement.finish(self.log_density(variant, &df, &factor, &sum))
    }

    /// What a draw keeps from before rounding is its factor.
    #[track_caller]
    pub(crate) fn draw_as<const E: usize>(
        &self,
        (variant, method): (Variant, &str),
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> (Operand<E>, impl FnOnce() -> Tensor<E>) {
        check_expands(&format_args!("{}::{method}", variant.name()), self.dims, shape);
        let (placement, inputs) = self.expand(shape).enter_as((variant, method), None);
        let [triangle, ln_triangle, terms] =
            random(key, inputs.each_ref(), |stream, inputs| BartlettEntry::new(inputs).draw(stream));
        let (factor, [df, row, column, _]) = (self.matrix.factor(), inputs);
        let (root, known) = match variant {
            Variant::Plain => {
                let root = factor.colour(&triangle);
                let logs = || {
                    Array::map(
                        [&ln_triangle, &factor.ln_diagonal(), &row, &column],
                        |[ln, ln_scale, row, column]| column.equal(row).select(ln + ln_scale, 0.0),
                    )
                };
                (root.clone(), is_unrounded.then(|| [root, 1.0.into(), logs()]))
            }
            Variant::Inverse => {
                let [root, known @ ..] = inverted::root(&placement, [&triangle, &ln_triangle], &factor);
                (root, is_unrounded.then_some(known))
            }
        };
        let size = (self.matrix.size() as f64).into();
        let inputs = [&root.times(&root.transposed()), &df, &size, &factor.log_det().detach()];
        let draw = Array::map(inputs, |[x, df, size, log_det]| {
            x.nan_unless(is_valid(df, size) & log_det.is_finite())
        });
        let stored = clamp_definite(&placement, &draw);
        let draw = match known.map(|known| known.map(|part| part.operand())) {
            Some(known) => Operand::from_signed_logs(stored, PartsOf::Factor, known.each_ref()),
            None => stored.into(),
        };
        (draw, move || {
            placement.finish(self.log_density(variant, &df, &factor, &Array::sum(2, [&terms], |[term]| term)))
        })
    }

    pub(crate) fn entropy_as(&self, variant: Variant) -> Tensor<D> {
        let (placement, [df, row, _, top]) = self.enter_as((variant, "entropy"), None);
        let mean_terms = Array::sum(2, [&df, &row, &top], |[df, row, top]| {
            -BartlettEntry::new([df, row, row, top]).row_entropy()
        });
        let mean = self.log_density(variant, &df, &self.matrix.factor(), &mean_terms);
        placement.finish(Array::map([&mean], |[mean]| -mean))
    }

    pub(crate) fn validate_as(&self, variant: Variant) -> Result<(), InvalidParameter> {
        let df = self.placement(variant.name(), None).enter(&self.df);
        validate_above([variant.name(), "df", DF_RULE], &df, self.matrix.size() as f64 - 1.0)?;
        self.matrix.validate(variant.name())
    }

    /// A function of ν, n, the entries Σᵢⱼ, Σᵢᵢ and Σⱼⱼ, and whether i is j.
    pub(crate) fn entries(
        &self,
        method: &str,
        formula: impl Fn(Real, Real, [Real; 3], Condition) -> Real,
    ) -> Tensor<D> {
        let ((placement, df), scale) =
            (self.enter(method, None), self.matrix.in_form(MatrixForm::Covariance));
        let (diagonal, log_det) = (diagonal(&scale), self.matrix.detach().factor().log_det());
        let (size, identity) = ((self.matrix.size() as f64).into(), scale.identity());
        let inputs =
            [&df, &size, &scale, &scale.transposed(), &diagonal, &diagonal.transposed(), &log_det, &identity];
        placement.finish(Array::map(
            inputs,
            move |[df, size, entry, mirrored, first, second, log_det, identity]| {
                formula(df, size, [entry + 0.5 * (mirrored - entry), first, second], identity.equal(1.0))
                    .checked_result(is_valid(df, size) & log_det.is_finite())
            },
        ))
    }
}
