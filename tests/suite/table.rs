//! Values and partials against the mpmath tables that `tools/references.py` writes.
//!
//! Errors are in units of the dtype's ε, over the size that the table gives for each result. If
//! `ACCURACY_RESULTS` names a folder, the results are written there for `tools/accuracy.py`.

#![macro_use]

use crate::support::*;
use burn::{prelude::*, tensor::DType};

/// Each line is a test's name, its table, the worst errors allowed in the value and in the partials,
/// and the call. After `* ln`, those bounds are multiplied by max(1, |ln result|), up to any bounds that
/// follow `<=`. After `(unless brief)`, the tables are left out where kernels compile slowly.
macro_rules! tables {
    ((unless brief) $($lines:tt)*) => { tables!(@skipping true; $($lines)*); };
    ($first:ident $($lines:tt)*) => { tables!(@skipping false; $first $($lines)*); };
    (@skipping $skips:literal; $($test:ident $name:literal $worst:tt $(* $ln:ident $(<= $most:tt)?)?, |$($argument:ident),*| $call:expr;)*) => {$(
        fn $test(device: &Device) {
            if $skips && $crate::support::is_brief(device) {
                return;
            }
            let bounds = $crate::table::Bounds::new($worst.map(f64::from), stringify!($($ln)?))
                $($(.at_most($most.map(f64::from)))?)?;
            let arity = [$(stringify!($argument)),*].len();
            $crate::table::check(device, &$crate::support::main_precisions(device), $name, arity, bounds, &|inputs| {
                let [$($argument),*] = inputs else { unreachable!("the table has this many arguments") };
                $call
            });
        }
        on_devices!($test);
    )*};
}

/// The median must be within this for every table, with no allowance for a logarithm.
const MEDIAN: f64 = 1.25;

#[derive(Clone, Copy)]
pub struct Bounds {
    worst: [f64; 2],
    times_ln: bool,
    most: [f64; 2],
    nan_share: f64,
}

impl Bounds {
    pub fn new(worst: [f64; 2], factor: &str) -> Self {
        Self { worst, times_ln: factor == "ln", most: [INF; 2], nan_share: 0.0 }
    }

    /// The allowance for a logarithm ends at these errors.
    pub fn at_most(self, most: [f64; 2]) -> Self {
        Self { most, ..self }
    }

    /// For points beyond those that a function promises: this share of them may have NaN as their value.
    pub fn or_nan(self, nan_share: f64) -> Self {
        Self { nan_share, ..self }
    }
}

/// The value or one partial.
#[derive(Clone, Copy)]
struct Reference {
    exact: f64,
    size: f64,
}

struct Row {
    arguments: Vec<f64>,
    results: Vec<Reference>,
}

/// `tools/tables/table.py` describes the format.
fn load(name: &str, arity: usize) -> Vec<Row> {
    let float = |bytes: &[u8]| f64::from_le_bytes(*bytes.first_chunk().expect("a whole row"));
    let reference = |pair: &[u8]| Reference {
        exact: float(pair),
        size: f64::from_bits(u64::from(u16::from_le_bytes([pair[8], pair[9]])) << 47),
    };
    let row = |row: &[u8]| Row {
        arguments: row[..8 * arity].chunks(8).map(float).collect(),
        results: row[8 * arity..].chunks(10).map(reference).collect(),
    };
    reference_file(name).chunks(8 * arity + 10 * (arity + 1)).map(row).collect()
}

impl Reference {
    fn error(self, found: f64, dtype: DType) -> f64 {
        let limits = dtype.finfo().expect("a float type");
        if self.exact.abs() > limits.max {
            return if found == INF.copysign(self.exact) { 0.0 } else { INF };
        }
        // Near underflow, some factor of a result is already subnormal.
        let error = (found - self.exact).abs() / (limits.epsilon * self.size).max(limits.min_positive);
        if error.is_nan() { INF } else { error }
    }

    fn ln_allowance(self) -> f64 {
        if self.size.is_normal() { self.size.ln().abs().max(1.0) } else { 1.0 }
    }
}

pub fn check(
    device: &Device,
    dtypes: &[DType],
    name: &str,
    arity: usize,
    bounds: Bounds,
    call: &dyn Fn(&[Tensor<1>]) -> Tensor<1>,
) {
    let all = load(name, arity);
    let mut failures = Vec::new();
    for &dtype in dtypes {
        let rows = if dtype == DType::F32 { &all[..all.len() / 2] } else { &all[..] };
        let inputs = columns(&Vec::from_iter(rows.iter().map(|row| &row.arguments)), arity, device, dtype);
        let results = with_gradients(&inputs, call);
        if only_compiles(device) {
            continue;
        }
        if let Ok(folder) = std::env::var("ACCURACY_RESULTS") {
            let bytes = Vec::from_iter(results.iter().flatten().flat_map(|found| found.to_le_bytes()));
            std::fs::write(format!("{folder}/{name}.{dtype:?}"), bytes).expect("the folder can be written");
        }
        // Without gradients the program is another one. Once is enough to check that: kernels compile slowly.
        let untracked = (*device == Device::flex()).then(|| (0, read(call(&inputs))));
        let mut is_excused = Vec::new();
        for (part, found) in results.into_iter().enumerate().chain(untracked) {
            if part == 0 {
                is_excused =
                    Vec::from_iter(found.iter().map(|value| bounds.nan_share > 0.0 && value.is_nan()));
                let share = is_excused.iter().filter(|is| **is).count() as f64 / rows.len() as f64;
                assert!(share <= bounds.nan_share, "{name} {dtype:?}: a share of {share} is NaN");
            }
            let error =
                |i: usize| if is_excused[i] { 0.0 } else { rows[i].results[part].error(found[i], dtype) };
            let mut errors = Vec::from_iter((0..rows.len()).map(error));
            let (bound, most) = (bounds.worst[part.min(1)], bounds.most[part.min(1)]);
            let allowance = |i: usize| {
                if bounds.times_ln { rows[i].results[part].ln_allowance().min(most / bound) } else { 1.0 }
            };
            let scaled = (0..rows.len()).map(|i| (errors[i] / allowance(i), i));
            let (worst, at) = scaled.max_by(|a, b| a.0.total_cmp(&b.0)).expect("the table has rows");
            let median = *errors.select_nth_unstable_by(rows.len() / 2, f64::total_cmp).1;
            let summary = format!(
                "{name} {dtype:?} part {part}: median {median:.2}, worst {worst:.1} at {:?}: {:e}, not {:e}",
                rows[at].arguments, found[at], rows[at].results[part].exact,
            );
            println!("{summary}");
            if median > MEDIAN || worst > bound {
                failures.push(summary);
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

pub fn rows<const N: usize>(columns: [&Tensor<1>; N]) -> Tensor<2> {
    Tensor::stack(columns.map(Tensor::clone).into(), 1)
}
