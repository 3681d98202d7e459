//! Seeded parameters from 10⁻⁶ to 10⁸, with draws and with values of any size.

use super::{
    Space, Subject,
    subject::{takes_value, with_weighted_gradients},
};
use crate::support::*;
use burn::{prelude::*, tensor::DType};

const ROWS: usize = 300;

impl Subject {
    /// Each parameter of a set is kept or scaled as a whole. Some of the results are invalid.
    fn wild_sets(&self) -> Vec<Vec<f64>> {
        let mut choices = seeded((-6.0..8.0f64, 0..3), ROWS * self.widths.len()).into_iter();
        let mut scaled = |numbers: &[f64]| {
            let (power, kind) = choices.next().expect("a choice for each parameter");
            let size = numbers.iter().filter(|x| x.is_finite()).fold(0.0, |size, x| x.abs().max(size));
            let is_count = numbers.len() == 1 && size.fract() == 0.0 && power > 0.0;
            let target = if is_count { 10f64.powf(power).round() } else { 10f64.powf(power) };
            Vec::from_iter(
                numbers.iter().map(|x| if kind == 0 || size == 0.0 { *x } else { x / size * target }),
            )
        };
        let wild = |set: &Vec<f64>| {
            let mut rest = &set[..];
            let each = self.widths.iter().map(|width| rest.split_off(..*width).expect("a whole set"));
            each.flat_map(&mut scaled).collect()
        };
        self.sets.iter().cycle().take(ROWS).map(wild).collect()
    }

    /// A valid row's draw can be scored, and a gradient is NaN only where its value is.
    pub fn survives_wild_arguments(&self) {
        let (sets, width, mut failures) = (self.wild_sets(), self.width(), Vec::new());
        let far = seeded((-30.0..30.0f64, -0.5..1.0f64), ROWS);
        for dtype in [DType::F32, DType::F64] {
            let parameters = self.parameters(&sets, &Device::flex(), dtype);
            let draws = self.arguments("log_prob", &parameters);
            let scores = read(self.call("log_prob", &parameters, self.values(&draws, &parameters), 0));
            let is_valid = |row: usize| {
                self.validate(&self.parameters(&sets[row..=row], &Device::flex(), dtype)).is_ok()
            };
            // With a log rate of 1,000, no count that a float holds has any mass.
            let greatest = dtype.finfo().expect("a float type").max;
            let overflows = |row: usize| matches!(self.space, Space::Counts) && draws[row] == greatest;
            let mut fail =
                |row: usize, what: String| failures.push(format!("{:?} in {dtype:?}: {what}", sets[row]));
            if let Some(row) =
                (0..ROWS).find(|row| !scores[*row].is_finite() && !overflows(*row) && is_valid(*row))
            {
                fail(row, format!("{:?} has log_prob {}", &draws[row * width..][..width], scores[row]));
            }
            for method in self.method_names().filter(|method| self.is_differentiable(method)) {
                let value = |(i, draw): (usize, &f64)| match (method, self.space) {
                    ("icdf" | "isf", _) => 10f64.powf(-far[i].0.abs() * far[i].1.abs().powi(3)),
                    (_, Space::Line) if i % 2 == 0 => 10f64.powf(far[i].0).copysign(far[i].1),
                    (_, Space::Counts) if i % 2 == 0 => 10f64.powf(far[i].0.abs() * 0.3).round() - 1.0,
                    _ => *draw,
                };
                let values = Vec::from_iter(draws.iter().enumerate().map(value));
                let call = |parameters: &[Tensor<2>]| {
                    self.call(method, parameters, self.values(&values, parameters), 12)
                };
                let parts = with_weighted_gradients(&parameters, ROWS, call);
                let has_nan = |part: &Vec<f64>, row: usize| {
                    part.chunks(part.len() / ROWS).nth(row).expect("a row").iter().any(|x| x.is_nan())
                };
                let may_be_undefined = ["mean", "variance", "stddev", "mode"].contains(&method);
                let spoiled = |row: usize| {
                    let part = parts.iter().position(|part| has_nan(part, row))?;
                    (scores[row].is_finite() && !(part == 0 && may_be_undefined)).then_some((row, part))
                };
                if let Some((row, part)) = (0..ROWS).find_map(spoiled) {
                    let value = takes_value(method).then(|| &values[row * width..][..width]);
                    fail(row, format!("{method} at {value:?} has a NaN in part {part}"));
                }
            }
        }
        assert!(failures.is_empty(), "{}:\n{}", self.name, failures.join("\n"));
    }
}
