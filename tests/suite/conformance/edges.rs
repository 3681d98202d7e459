//! Extreme parameters, values off the support, and invalid parameters.

use super::{
    Space, Subject,
    subject::{TAILS, is_quantile, with_weighted_gradients},
};
use crate::support::*;
use burn::{prelude::*, tensor::DType};

impl Subject {
    pub fn survives_the_edges(&self) {
        for set in self.sets.iter().chain(&self.extremes) {
            for dtype in [DType::F32, DType::F64] {
                self.check_own_draws(set, dtype);
            }
        }
        if matches!(self.space, Space::Line | Space::Counts) && !self.is_circular {
            self.sets.iter().for_each(|set| self.check_outside(set));
        }
        self.check_invalid_rows();
    }

    /// Every draw can be scored, and no method has a NaN gradient there.
    fn check_own_draws(&self, set: &[f64], dtype: DType) {
        const DRAWS: usize = 200;
        let parameters = self.parameters(&vec![set; DRAWS], &Device::flex(), dtype);
        let what = format!("{} {set:?} in {dtype:?}", self.name);
        assert_eq!(self.validate(&parameters), Ok(()), "{what}");
        let draws = self.arguments("log_prob", &parameters);
        for method in self.method_names().filter(|method| self.is_differentiable(method)) {
            let values = if is_quantile(method) { &self.arguments(method, &parameters) } else { &draws };
            let results = with_weighted_gradients(&parameters, DRAWS, |parameters| match method {
                "log_prob" if self.has("rsample") => {
                    self.call(method, parameters, self.draw("rsample", parameters, DRAWS, 9), 0)
                }
                _ => self.call(method, parameters, self.values(values, parameters), 9),
            });
            let is_undefined = ["mean", "variance", "stddev", "mode"].contains(&method)
                && results[0].iter().any(|x| x.is_nan());
            let spoiled = results.iter().position(|part| part.iter().any(|x| x.is_nan()));
            assert!(is_undefined || spoiled.is_none(), "{what}: {method} has a NaN in part {spoiled:?}");
            if ["log_prob", "rsample"].contains(&method) {
                assert!(results[0].iter().all(|x| x.is_finite()), "{what}: {method} of a draw is not finite");
            }
        }
    }

    fn check_outside(&self, set: &[f64]) {
        let [low, high] = self.ends(set);
        let mut outside = vec![(low - 1.0 - low.abs(), 0.0), (high + 1.0 + high.abs(), 1.0)];
        if !self.draws_integers {
            outside.extend([(-INF, 0.0), (INF, 1.0)]);
        }
        for (x, through) in outside {
            let expected: [f64; 5] = [-INF, through, f64::ln(through), 1.0 - through, f64::ln(1.0 - through)];
            for (method, expected) in
                ["log_prob"].into_iter().chain(TAILS).zip(expected).filter(|(method, _)| self.has(method))
            {
                let call = |parameters: &[Tensor<2>]| {
                    self.call(method, parameters, self.values(&[x], parameters), 0)
                };
                let results = with_weighted_gradients(&self.exact(&[set]), 1, call).concat();
                let is_right = results[0] == expected && results[1..].iter().all(|slope| *slope == 0.0);
                assert!(is_right, "{} {set:?}: {method}({x}) and its gradients are {results:?}", self.name);
            }
        }
        if self.has("icdf") {
            let [first, last] = self.at("icdf", set, &[0.0, 1.0])[..] else { unreachable!("two values") };
            let spanned = self.at("cdf", set, &[last])[0] - self.at("cdf", set, &[first - 1.0])[0];
            assert!(
                low <= first && last <= high && spanned == 1.0,
                "{} {set:?}: icdf spans {first} to {last}",
                self.name
            );
        }
    }

    /// A NaN in any parameter is named by `validate`, and spoils its own row and no other.
    fn check_invalid_rows(&self) {
        let sets = Self::repeated(&self.sets[..1], 3);
        let clean = self.exact(&sets);
        let mut start = 0;
        for width in &self.widths {
            let mut spoiled = sets.clone();
            spoiled[1][start] = NAN;
            let spoiled = self.exact(&spoiled);
            let error = self.validate(&spoiled).expect_err("NaN is invalid");
            assert!(error.index.contains(&1), "{}: {error}", self.name);
            for method in self.method_names() {
                let values = self.values(&self.arguments(method, &clean), &clean);
                let [found, expected] =
                    [&spoiled, &clean].map(|given| read(self.call(method, given, values.clone(), 10)));
                let (row, what) = (found.len() / 3, format!("{method} with a NaN at {start}"));
                for kept in [0..row, 2 * row..3 * row] {
                    self.assert_agree(&what, &found[kept.clone()], &expected[kept], 0.0, 0.0);
                }
                // An integer cannot be NaN, and a wrapper's statistic may not read every parameter.
                if method == "log_prob" {
                    assert!(found[1].is_nan(), "{}.{what}: {found:?}", self.name);
                }
            }
            start += width;
        }
    }
}
