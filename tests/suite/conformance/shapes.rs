//! Broadcasting, sample axes, empty batches and each dtype.

use super::{
    Space, Subject,
    subject::{RANK, is_draw, with_weighted_gradients},
};
use crate::support::*;
use burn::{prelude::*, tensor::DType};

impl Subject {
    /// Each error is relative to the result, or to `floor` if that is greater.
    #[track_caller]
    pub fn assert_agree(&self, what: &str, found: &[f64], expected: &[f64], tolerance: f64, floor: f64) {
        let agrees = |(a, b): (&f64, &f64)| is_close(*a, *b, tolerance) || (a - b).abs() <= tolerance * floor;
        let all = found.len() == expected.len() && found.iter().zip(expected).all(agrees);
        assert!(all, "{}, {what}: found {found:?}, expected {expected:?}", self.name);
    }

    /// For a result that crosses 0, the size of its terms, up to 1. For any other, 0.
    pub fn floor(&self, method: &str, set: &[f64]) -> f64 {
        match method {
            "log_prob" | "scored_draw" | "entropy" => {
                f64::from(matches!(self.space, Space::Line | Space::Region(..)))
            }
            "sample" | "rsample" | "icdf" | "isf" | "mean" | "mode" => {
                let draws = read(self.draw("sample", &self.exact(&[set]), 200, 2));
                let crosses = draws.iter().any(|x| *x < 0.0) && draws.iter().any(|x| *x > 0.0);
                if crosses { mean(&Vec::from_iter(draws.iter().map(|x| x.abs()))).min(1.0) } else { 0.0 }
            }
            _ => 0.0,
        }
    }

    pub fn keeps_shapes_and_types(&self) {
        self.check_sample_axes();
        for method in self.method_names() {
            self.check_broadcasting(method);
            self.check_types(method);
            let none = self.exact(&self.sets[..0]);
            let result = self.call(method, &none, self.values(&[], &none), 0);
            assert_eq!(result.shape().num_elements(), 0, "{}.{method} of an empty batch", self.name);
        }
    }

    fn check_sample_axes(&self) {
        let (parameters, mut shape) = (self.exact(&self.sets), self.shape(self.sets.len()));
        shape[0] = 3;
        let draws = self.call("sample", &parameters, Tensor::zeros(shape, &Device::flex()), 6);
        assert_eq!(draws.dims(), shape, "{}", self.name);
        let log_prob = |value: Tensor<RANK>| self.call("log_prob", &parameters, value, 0);
        let draws = draws.cast(DType::F64);
        let together = log_prob(draws.clone());
        assert_eq!((together.dims()[0], together.shape().num_elements()), (3, 3 * self.sets.len()));
        let apart = Vec::from_iter(draws.chunk(3, 0).into_iter().map(log_prob).flat_map(read));
        self.assert_agree("log_prob with a sample axis", &read(together), &apart, 1e-12, 0.0);
    }

    /// A parameter with one row acts as that row repeated, and gets the sum of the gradients.
    fn check_broadcasting(&self, method: &str) {
        const ROWS: usize = 3;
        let repeated = self.exact(&Self::repeated(&self.sets[..1], ROWS));
        let values = self.arguments(method, &repeated);
        let results = |parameters: &[Tensor<2>]| {
            let call = |parameters: &[Tensor<2>]| {
                let result = self.call(method, parameters, self.values(&values, parameters), 7);
                // With its only parameter in one row, a statistic has one row.
                let batch = self.shape(ROWS).iter().position(|size| *size == ROWS).expect("the batch axis");
                let mut shape = result.dims();
                shape[batch] = ROWS;
                result.expand(shape)
            };
            match self.is_differentiable(method) {
                true => with_weighted_gradients(parameters, ROWS, call),
                false => vec![read(call(parameters))],
            }
        };
        let expected = results(&repeated);
        for (position, width) in self.widths.iter().enumerate() {
            let mut parameters = repeated.clone();
            parameters[position] = self.exact(&self.sets[..1]).remove(position);
            let (found, what) =
                (results(&parameters), format!("{method} with parameter {position} broadcast"));
            self.assert_agree(&what, &found[0], &expected[0], 1e-12, 0.0);
            if let Some(each) = expected.get(1 + position) {
                let sums = Vec::from_iter((0..*width).map(|i| each[i..].iter().step_by(*width).sum()));
                let terms = greatest(each).min(1.0);
                self.assert_agree(
                    &format!("the gradient of {what}"),
                    &found[1 + position],
                    &sums,
                    1e-11,
                    terms,
                );
            }
        }
    }

    /// Each dtype is kept, and gives what the next wider one gives from the same numbers.
    fn check_types(&self, method: &str) {
        let device = Device::flex();
        for (dtype, wider) in [(DType::F16, DType::F32), (DType::BF16, DType::F32), (DType::F32, DType::F64)]
        {
            let parameters = self.parameters(&Self::repeated(&self.sets[..1], 3), &device, dtype);
            let values = self.values(&self.arguments(method, &parameters), &parameters);
            let result = self.call(method, &parameters, values.clone(), 8);
            let what = format!("{method} in {dtype:?}");
            if !(self.draws_integers && ["sample", "mode"].contains(&method)) {
                assert_eq!(result.dtype(), dtype, "{}.{what}", self.name);
            }
            let parameters = Vec::from_iter(parameters.into_iter().map(|parameter| parameter.cast(wider)));
            let (found, expected) =
                (read(result), read(self.call(method, &parameters, values.cast(wider), 8)));
            // An event that is rounded may leave the wider type's support.
            if method == "log_prob" && self.width() > 1 && expected.contains(&-INF) {
                assert!(found.iter().all(|x| x.is_finite()), "{}.{what}: {found:?}", self.name);
                continue;
            }
            let steps = if dtype == DType::F32 {
                200.0
            } else if is_draw(method) {
                4.0
            } else {
                1.0
            };
            let floor =
                self.floor(method, &self.sets[0]).max(dtype.finfo().expect("a float type").min_positive);
            self.assert_agree(&what, &found, &expected, steps * epsilon(dtype), floor);
        }
    }
}
