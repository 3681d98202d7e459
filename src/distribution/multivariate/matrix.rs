//! A matrix parameter: its own rank, its checks, and the three forms in which a scale is given.

use super::{factor::Factor, location::squared_length};
use crate::{
    distribution::InvalidParameter,
    formula::{Array, Domain, NamedOperand, Operand, Placement},
    linalg::square_size,
};
use burn::prelude::*;
use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixForm {
    /// L, of which only the lower triangle is read.
    ScaleTril,
    /// L Lᵀ, of which only the symmetric part is read.
    Covariance,
    /// Its inverse, likewise.
    Precision,
}

impl MatrixForm {
    pub fn name(self) -> &'static str {
        match self {
            Self::ScaleTril => "scale_tril",
            Self::Covariance => "covariance",
            Self::Precision => "precision",
        }
    }
}

/// A batch of positive definite matrices, `[.., k, k]`.
#[derive(Clone)]
pub struct Matrix {
    pub form: MatrixForm,
    /// The parameter's, for messages.
    pub name: &'static str,
    pub given: Array,
    placement: Placement,
    /// The Cholesky factor's value, found once. Each use joins it to the graph anew, since a backward pass
    /// frees the nodes that it visits, and a distribution may outlive one.
    known: Option<Array>,
}

impl Matrix {
    /// Checks that it is square, and that it shares a device and a dtype with the `others`.
    #[track_caller]
    pub fn new<const M: usize>(
        function: &dyn Display,
        form: MatrixForm,
        given: Operand<M>,
        others: &[NamedOperand],
    ) -> Self {
        Self::with_name(function, (form.name(), form), given, others)
    }

    /// [`Self::new`], for a family with several matrices.
    #[track_caller]
    pub fn with_name<const M: usize>(
        function: &dyn Display,
        (name, form): (&'static str, MatrixForm),
        given: Operand<M>,
        others: &[NamedOperand],
    ) -> Self {
        square_size(function, name, &given.dims());
        Domain::Positive.check(function, name, given.number());
        let placement = Placement::of(function, &[others, &[given.named(name)]].concat());
        let given = Array::from(&given.cast(&placement.device, placement.dtype));
        let mut matrix = Self { form, name, given, placement, known: None };
        if form != MatrixForm::ScaleTril {
            matrix.known = Some(matrix.detach().to_factorize().cholesky());
        }
        matrix
    }

    pub fn size(&self) -> usize {
        self.given.length()
    }

    pub fn named(&self) -> NamedOperand<'_> {
        self.given.named(self.name)
    }

    pub fn detach(&self) -> Self {
        Self { given: self.given.detach(), ..self.clone() }
    }

    pub fn to_device(&self, device: &Device) -> Self {
        let (given, placement) = (self.given.to_device(device), self.placement.to_device(device));
        Self {
            form: self.form,
            name: self.name,
            given,
            known: self.known.as_ref().map(|known| placement.enter(known.clone())),
            placement,
        }
    }

    /// If a precision is turned before it is factorized, the factor turns back into L⁻ᵀ. So nothing is
    /// inverted.
    fn to_factorize(&self) -> Array {
        let given = self.placement.enter(self.given.clone());
        if self.form == MatrixForm::Precision { given.half_turned() } else { given }
    }

    /// On the device that computes, in the working type.
    pub fn factor(&self) -> Factor {
        let given = self.to_factorize();
        match (self.form, self.known.as_ref().map(|known| given.with_known_cholesky(known))) {
            (_, None) => Factor::new(given),
            (MatrixForm::Precision, Some(turned)) => Factor::from_inverse(turned.half_turned().transposed()),
            (_, Some(lower)) => Factor::new(lower),
        }
    }

    /// What is read of the given one, or else a conversion. It is on the device that computes, in the working type.
    pub fn in_form(&self, form: MatrixForm) -> Array {
        let given = self.placement.enter(self.given.clone());
        match form {
            MatrixForm::ScaleTril if form == self.form => given.lower_triangle(),
            _ if form == self.form => Array::map([&given, &given.transposed()], |[x, y]| 0.5 * x + 0.5 * y),
            MatrixForm::ScaleTril => self.factor().scale_tril(),
            MatrixForm::Covariance => self.factor().covariance(),
            MatrixForm::Precision => self.factor().precision(),
        }
    }

    /// The diagonal of the covariance, as `[.., k]`.
    pub fn variances(&self) -> Array {
        let column = if self.form == MatrixForm::Covariance {
            let covariance = self.in_form(MatrixForm::Covariance);
            Array::sum(1, [&covariance, &covariance.identity()], |[x, identity]| x * identity)
        } else {
            squared_length(&self.factor().dense(false))
        };
        column.to_vector()
    }

    /// It also refuses what the methods would only ignore, since that is a sign of the wrong matrix: an
    /// upper triangle in a factor, or more asymmetry than rounding explains.
    pub fn validate(&self, family: &'static str) -> Result<(), InvalidParameter> {
        let (size, dims, values) =
            (self.size(), self.given.dims(), self.placement.enter(self.given.clone()).read());
        let check = |rule, values: &[f64], holds: &dyn Fn(&[f64], usize, usize) -> bool| {
            let holds = |at: usize| holds(&values[at - at % (size * size)..], at / size % size, at % size);
            InvalidParameter::check(family, self.name, rule, dims, values, holds)
        };
        check("finite", &values, &|a, i, j| a[i * size + j].is_finite())?;
        check("positive on the diagonal", &values, &|a, i, j| i != j || a[i * size + j] > 0.0)?;
        let Some(known) = &self.known else {
            return check("0 above the diagonal", &values, &|a, i, j| i >= j || a[i * size + j] == 0.0);
        };
        let tolerance = self.placement.epsilon().sqrt();
        check("symmetric", &values, &|a, i, j| {
            (a[i * size + j] - a[j * size + i]).abs()
                <= tolerance * a[i * size + i].sqrt() * a[j * size + j].sqrt()
        })?;
        let Some(start) = known.read().iter().position(|x| x.is_nan()) else { return Ok(()) };
        let (row, pivot) = worst_pivot(&values[start..][..size * size], size);
        let rule = "positive definite, with every Cholesky pivot clearly above 0";
        InvalidParameter::check(family, self.name, rule, dims, &values, |at| at != start + row * (size + 1))
            .map_err(|error| InvalidParameter { value: pivot, ..error })
    }
}

/// The row and the value of the first pivot that is not positive, or else of the one that cancels most.
fn worst_pivot(matrix: &[f64], size: usize) -> (usize, f64) {
    let (mut rest, mut worst) = (matrix.to_vec(), (0, f64::INFINITY));
    for step in 0..size {
        let pivot = rest[step * (size + 1)];
        if pivot / matrix[step * (size + 1)] < worst.1 / matrix[worst.0 * (size + 1)] {
            worst = (step, pivot);
        }
        if pivot <= 0.0 {
            break;
        }
        for i in step + 1..size {
            for j in step + 1..=i {
                rest[i * size + j] -= rest[i * size + step] / pivot * rest[j * size + step];
            }
        }
    }
    worst
}
