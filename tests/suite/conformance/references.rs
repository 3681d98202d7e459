//! On each device: the mpmath tables, and the CPU's results.

use super::{
    Subject,
    subject::{is_draw, takes_value, with_weighted_gradients},
};
use crate::{support::*, table};
use burn::{prelude::*, tensor::DType};

/// A device that [`is_brief`] runs only these, and only the draws and the table of `log_prob` with gradients.
const BRIEF: [&str; 5] = ["sample", "rsample", "entropy", "log_cdf", "icdf"];

impl Subject {
    pub fn matches_its_references(&self, device: &Device) {
        assert!(self.tables.iter().any(|(method, _)| *method == "log_prob"), "log_prob needs a table");
        let brief = is_brief(device);
        let dtypes = main_precisions(device);
        let mut failed = Vec::<&str>::new();
        for (method, bounds) in self.tables.iter().filter(|(method, _)| !brief || *method == "log_prob") {
            let check = || self.check_table(device, &dtypes, method, *bounds);
            // One run shows every table that fails.
            failed
                .extend(std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).err().map(|_| *method));
        }
        assert!(failed.is_empty(), "{}: these tables fail: {failed:?}", self.name);
        let is_covered =
            |method: &str| !BRIEF.contains(&method) || (method == "sample" && self.has("rsample"));
        for method in self.method_names().filter(|method| !brief || !is_covered(method)) {
            self.check_against_the_cpu(
                device,
                method,
                self.is_differentiable(method) && (!brief || is_draw(method)),
            );
        }
    }

    fn check_table(&self, device: &Device, dtypes: &[DType], method: &str, bounds: table::Bounds) {
        let (name, arity) = (format!("{}.{method}", self.name), self.widths.iter().sum::<usize>());
        let value_width = if takes_value(method) { self.width() } else { 0 };
        table::check(device, dtypes, &name, arity + value_width, bounds, &|columns| {
            let ([count], mut rest) = (columns[0].dims(), columns.iter().cloned());
            let mut next = |width: usize| match width {
                1 => rest.next().expect("a column").reshape([count, 1]),
                _ => Tensor::stack::<2>(rest.by_ref().take(width).collect(), 1),
            };
            let parameters = Vec::from_iter(self.widths.iter().map(|width| next(*width)));
            let value = match value_width {
                0 => self.values(&[], &parameters),
                width => next(width).reshape(self.shape(count)),
            };
            self.call(method, &parameters, value, 0).reshape([count])
        });
    }

    /// Every set in `f32`, beside the same on Flex. Flex itself is held to its `f64`.
    fn check_against_the_cpu(&self, device: &Device, method: &str, differentiate: bool) {
        let sets = Self::repeated(&self.sets, 6);
        let values = self.arguments(method, &self.parameters(&sets, &Device::flex(), DType::F32));
        let values = Vec::from_iter(values.into_iter().map(|x| rounded(x, DType::F32)));
        let wide = if *device == Device::flex() { DType::F64 } else { DType::F32 };
        // An event that is rounded may leave the wider type's support.
        if wide == DType::F64 && method == "log_prob" && self.width() > 1 {
            return;
        }
        let [found, expected] = [(device, DType::F32), (&Device::flex(), wide)].map(|(device, dtype)| {
            let parameters = self.parameters(&sets, device, DType::F32);
            let parameters = Vec::from_iter(parameters.into_iter().map(|parameter| parameter.cast(dtype)));
            let call = |parameters: &[Tensor<2>]| {
                self.call(method, parameters, self.values(&values, parameters), 11)
            };
            if differentiate {
                with_weighted_gradients(&parameters, sets.len(), call)
            } else {
                vec![read(call(&parameters))]
            }
        });
        if only_compiles(device) {
            return;
        }
        for (index, set) in self.sets.iter().enumerate() {
            let rows =
                |all: &[f64]| all.chunks(all.len() / self.sets.len()).nth(index).expect("its rows").to_vec();
            let (results, floor) = (rows(&expected[0]), self.floor(method, set));
            self.assert_agree(
                &format!("{method} of {set:?} beside the CPU"),
                &rows(&found[0]),
                &results,
                2e-5,
                floor,
            );
            for (part, parameter) in (1..found.len()).zip(self.exact(&[set])) {
                // A gradient may cross 0. Its terms are about as large as its neighbours, or as result / parameter.
                let (slopes, ratio) =
                    (rows(&expected[part]), greatest(&results).max(floor) / greatest(&read(parameter)));
                let what = format!("gradient {part} of {method} of {set:?} beside the CPU");
                self.assert_agree(
                    &what,
                    &rows(&found[part]),
                    &slopes,
                    2e-4,
                    greatest(&slopes).max(ratio).min(1.0),
                );
            }
        }
    }
}
