//! Checks that each line of the registry's table gets.

use super::{Pair, all_pairs, integral};
use crate::support::*;
use burn::{prelude::*, tensor::DType};
use proptest::prelude::*;
use std::collections::BTreeSet;

on_devices!(every_pair_agrees_with_its_integral);

type Parameters = [Vec<Vec<f64>>; 2];

impl Pair {
    fn name(&self) -> String {
        format!("{} ‖ {}", self.sides[0].name, self.sides[1].name)
    }

    fn has(&self, family: &str) -> bool {
        self.sides.iter().any(|side| side.name == family)
    }

    fn is_within_a_family(&self) -> bool {
        self.sides[0].name == self.sides[1].name
    }

    /// A Dirichlet that meets a beta has two classes.
    fn parameters(&self, sets: [usize; 2]) -> Parameters {
        let most = if self.has("Beta") { 2 } else { usize::MAX };
        let row = |row: &&[f64]| row.iter().take(most).copied().collect();
        [0, 1].map(|i| self.sides[i].sets[sets[i]].iter().map(row).collect())
    }

    fn constructors(&self) -> Vec<[usize; 2]> {
        let [p, q] = [0, 1].map(|i| self.sides[i].constructors);
        (0..p * q).map(|i| [i / q, i % q]).collect()
    }
}

/// The value of `f`, then its gradient in every parameter.
fn run(
    parameters: &Parameters,
    (device, dtype): (&Device, DType),
    f: impl FnOnce([&[Tensor<2>]; 2]) -> Tensor<2>,
) -> Vec<f64> {
    let inputs =
        Vec::from_iter(parameters.iter().flatten().map(|row| shaped(row, [1, row.len()], device, dtype)));
    with_gradients(&inputs, |inputs| f(inputs.split_at(parameters[0].len()).into())).concat()
}

fn worst_difference(found: &[f64], expected: &[f64]) -> f64 {
    let error = |(a, b): (&f64, &f64)| if a == b { 0.0 } else { (a - b).abs() / b.abs().max(1.0) };
    found.iter().zip(expected).map(error).fold(0.0, |worst, x| if x.is_nan() { INF } else { worst.max(x) })
}

fn every_pair_agrees_with_its_integral(device: &Device) {
    let (mut failures, flex) = (Vec::new(), Device::flex());
    // Each kernel takes a second to compile on wgpu, so there a sample stands for the rest.
    let sample = [
        "Beta ‖ Beta",
        "Binomial ‖ Binomial",
        "Dirichlet ‖ Dirichlet",
        "Normal ‖ Gamma",
        "Weibull ‖ Weibull",
    ];
    for pair in
        all_pairs().into_iter().filter(|pair| !is_brief(device) || sample.contains(&pair.name().as_str()))
    {
        let is_smooth = !(pair.has("Laplace") || pair.has("AsymmetricLaplace")) || pair.is_infinite;
        let has_three_axes = pair.has("Wishart") || pair.has("InverseWishart");
        let tolerance = if !is_smooth || has_three_axes { 1e-4 } else { 1e-7 };
        let cases = pair
            .constructors()
            .into_iter()
            .flat_map(|constructors| [(constructors, [0, 1]), (constructors, [1, 0])]);
        // The integrals are the costly part, and the crate's own densities have their own tests on each device.
        let cases = cases.step_by(if has_three_axes { 5 } else { 1 }).take(if *device == flex {
            usize::MAX
        } else {
            1
        });
        for (constructors, sets) in cases {
            let parameters = pair.parameters(sets);
            let mut expected = run(&parameters, (&flex, DType::F64), |x| {
                let [p, q] = [0, 1].map(|i| (pair.sides[i].member)(constructors[i], x[i]));
                integral::kl(&p, &q, (!is_smooth).then(|| &x[0][0]))
            });
            assert!(expected[0] == INF || !pair.is_infinite, "{} is finite", pair.name());
            if expected[0] == INF {
                expected[1..].fill(0.0);
            }
            for dtype in main_precisions(device) {
                let found = run(&parameters, (device, dtype), |x| (pair.kl)(constructors, x));
                if !only_compiles(device)
                    && worst_difference(&found, &expected) > tolerance + 30.0 * epsilon(dtype)
                {
                    failures.push(format!(
                        "{} {constructors:?} {sets:?} {dtype:?}: {found:?}, not {expected:?}",
                        pair.name()
                    ));
                }
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// Every set of parameters, and each at 30 and at 1/30 times its size where that is valid.
fn varied(pair: &Pair) -> Vec<Vec<Vec<f64>>> {
    let scaled = |set: usize, factor: f64| {
        let [p, _] = pair.parameters([set; 2]);
        Vec::from_iter(p.iter().map(|row| Vec::from_iter(row.iter().map(|x| f64::from((x * factor) as f32)))))
    };
    [0, 1].into_iter().flat_map(|set| [1.0, 30.0, 1.0 / 30.0].map(|factor| scaled(set, factor))).collect()
}

#[test]
fn within_a_family_equal_is_zero_and_nearly_equal_keeps_its_digits() {
    let (mut failures, flex) = (Vec::new(), Device::flex());
    for pair in all_pairs().into_iter().filter(Pair::is_within_a_family) {
        for (constructor, p) in
            (0..pair.sides[0].constructors).flat_map(|i| varied(&pair).into_iter().map(move |p| (i, p)))
        {
            let kl = |q: &[Vec<f64>], dtype| {
                run(&[p.clone(), q.into()], (&flex, dtype), |x| (pair.kl)([constructor; 2], x))
            };
            let equal = kl(&p, DType::F32);
            if equal[0].is_nan() {
                continue;
            }
            // A support's end has a one-sided slope.
            let has_ends = ["Pareto", "TruncatedNormal", "Uniform"].iter().any(|name| pair.has(name));
            if equal[..if has_ends { 1 } else { equal.len() }].iter().any(|x| *x != 0.0) {
                failures.push(format!("{} {constructor} at {p:?}: {equal:?}", pair.name()));
            }
            // Each parameter alone, and then all of them, in both directions.
            for (moved, sign) in (0..=p.len()).flat_map(|i| [(i, 1.0), (i, -1.0)]) {
                let mut q = p.clone();
                for (_, row) in q.iter_mut().enumerate().filter(|(i, _)| *i == moved || moved == p.len()) {
                    for (j, x) in row.iter_mut().enumerate() {
                        *x = f64::from((*x * (1.0 + sign * [1e-4, -1e-4, -1e-4, 1e-4][j])) as f32);
                    }
                }
                let [single, double] = [DType::F32, DType::F64].map(|dtype| kl(&q, dtype)[0]);
                if !is_close(single, double, 3e-4) || (double == 0.0 && !has_ends) {
                    failures.push(format!(
                        "{} {constructor} from {p:?} to {q:?}: {single:e}, not {double:e}",
                        pair.name()
                    ));
                }
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// A negative result becomes 0 on its way out, and a NaN +∞, so only the value in `f64` can show either.
fn keeps_its_digits(pair: &Pair, single: f64, double: f64) -> bool {
    let bound = if pair.has("Beta") || pair.has("Binomial") { 300.0 } else { 100.0 };
    match single {
        INF => rounded(double, DType::F32) == INF,
        _ => {
            single >= 0.0
                && (is_close(single, double, bound * epsilon(DType::F32))
                    || (single - double).abs() < f32::MIN_POSITIVE.into())
        }
    }
}

/// Each entry is its usual value, or has its sign and any size from 10⁻⁶ to 10⁸, or is far beyond those.
#[test]
fn valid_parameters_keep_their_digits_and_give_no_nan() {
    const ROWS: usize = 1500;
    let (mut failures, flex) = (Vec::new(), Device::flex());
    let powers = seeded(prop_oneof![2 => Just(0.0), 4 => -6.0..8.0, 1 => -17.0..17.0], 24 * ROWS);
    let has_matrices = |pair: &Pair| {
        ["MultivariateNormal", "MatrixNormal", "Wishart", "LKJ"].iter().any(|name| pair.name().contains(name))
    };
    for pair in all_pairs().into_iter().filter(|pair| !has_matrices(pair)) {
        let (parameters, mut powers) = (pair.parameters([0, 1]), powers.iter());
        let wild = |row: &Vec<f64>| {
            let values = Vec::from_iter(
                row.iter()
                    .cycle()
                    .take(ROWS * row.len())
                    .zip(&mut powers)
                    .map(|(x, power)| x * 10f64.powf(*power)),
            );
            shaped(&values, [ROWS, row.len()], &flex, DType::F32)
        };
        let inputs = Vec::from_iter(parameters.iter().flatten().map(wild));
        for constructors in pair.constructors() {
            let sides: [&[Tensor<2>]; 2] = inputs.split_at(parameters[0].len()).into();
            let is_invalid = [0, 1].map(|i| {
                let member = (pair.sides[i].member)(constructors[i], sides[i]);
                read((member.log_prob)(Tensor::full(
                    [1, 1, member.dims[1]],
                    1.0 / member.dims[1] as f64,
                    &flex,
                )))
            });
            let [results, wide] = [DType::F32, DType::F64].map(|dtype| {
                let inputs = Vec::from_iter(inputs.iter().map(|x| x.clone().cast(dtype)));
                with_gradients(&inputs, |x| (pair.kl)(constructors, x.split_at(parameters[0].len()).into()))
            });
            let of_row = |all: &[Vec<f64>], i: usize| {
                Vec::from_iter(
                    all.iter().flat_map(|x| x.chunks(x.len() / ROWS).nth(i).into_iter().flatten().copied()),
                )
            };
            let is_wrong = |i: &usize| match is_invalid.iter().any(|scores| scores[*i].is_nan()) {
                true => !results[0][*i].is_nan(),
                false if !keeps_its_digits(&pair, results[0][*i], wide[0][*i]) => true,
                // Where a gradient is at the end of the range of `f32`, its terms may overflow both ways.
                false if of_row(&wide, *i)[1..].iter().any(|x| x.abs() > f64::from(f32::MAX) / 16.0) => false,
                false => of_row(&results, *i).iter().any(|x| x.is_nan()),
            };
            if let Some(i) = (0..ROWS).find(is_wrong) {
                let given = of_row(&Vec::from_iter(inputs.iter().cloned().map(read)), i);
                failures.push(format!(
                    "{} {constructors:?} at {given:?}: {:?}, and in f64 {:e}",
                    pair.name(),
                    of_row(&results, i),
                    wide[0][i]
                ));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// If `KL_MATRIX` is set, this rewrites the page's table.
#[test]
fn the_book_lists_every_pair() {
    let pairs = all_pairs();
    let row = |p: &str| {
        let [finite, infinite] = [false, true].map(|is_infinite| {
            let partners =
                pairs.iter().filter(|pair| pair.sides[0].name == p && pair.is_infinite == is_infinite);
            Vec::from_iter(BTreeSet::from_iter(partners.map(|pair| pair.sides[1].name))).join(", ")
        });
        format!("| `{p}` | {finite} | {infinite} |\n")
    };
    let rows: String =
        BTreeSet::from_iter(pairs.iter().map(|pair| pair.sides[0].name)).into_iter().map(row).collect();
    let (path, head) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/book/src/kl.md"), "| q, always +∞ |\n| --- | --- | --- |\n");
    let page = std::fs::read_to_string(path).expect("the book has the page").replace("\r\n", "\n");
    let (before, rest) = page.split_once(head).expect("the page has the table");
    let after = rest.lines().skip_while(|line| line.starts_with('|'));
    let current = format!("{before}{head}{rows}{}\n", Vec::from_iter(after).join("\n"));
    if std::env::var_os("KL_MATRIX").is_some() {
        return std::fs::write(path, current).expect("the page can be written");
    }
    assert!(page == current, "run `KL_MATRIX=1 cargo test --test suite the_book_lists_every_pair`");
}
