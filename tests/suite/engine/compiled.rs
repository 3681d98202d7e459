//! The CPU's machine code beside its interpreter.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    compiled_runs,
    formula::{self, Real, when},
    prelude::*,
    special,
};
use proptest::prelude::*;
use std::{
    array::from_fn,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::{Add, Mul},
    sync::LazyLock,
};

type Function = fn(&[Tensor<1>]) -> Tensor<1>;

/// Between them they have every operation, and branches and loops of every size.
const FUNCTIONS: [Function; 14] = [
    |x| special::lgamma(&x[0]),
    |x| special::polygamma(2, &x[0]),
    |x| special::i1(&x[0]) + special::k0e(&x[1]),
    |x| special::log_ndtr(&x[0]) + special::ndtri_exp(&x[1]),
    |x| special::owens_t(&x[0], &x[1]),
    |x| special::boxcox1p(&x[0], &x[1]) + special::sinc(&x[2]),
    |x| special::log_igammac(&x[0], &x[1]),
    |x| special::betainc_inv(&x[0], &x[1], &x[2]),
    |x| special::poch(&x[0], &x[1]),
    |x| special::zeta(&x[0], &x[1]),
    |x| StudentT::new(&x[0], &x[1], &x[2]).log_prob(&x[0]),
    |x| kl_divergence(&Beta::new(&x[0], &x[1]), &Beta::new(&x[2], 2.0)),
    |x| Beta::new(&x[0], &x[1]).rsample_with(Key::new(3), x[0].dims()),
    |x| Binomial::from_logits(x[0].clone().floor(), &x[1]).sample_with(Key::new(4), x[0].dims()),
];

fn compiles_here() -> bool {
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64", not(target_vendor = "apple")))]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        return std::env::var_os("BURN_PROB_JIT").is_none_or(|setting| setting != "0");
    }
    false
}

/// A line for each function and precision, with a hash of its values and gradients. So few elements stay on
/// this thread, whose count shows whether each function ran as machine code.
fn fingerprints(is_compiled: bool) -> Vec<String> {
    const LENGTH: usize = 2500;
    let number = prop_oneof![
        8 => 0.0..1.0,
        8 => -5.0..30.0,
        3 => (-45.0..39.0).prop_map(|power| 10f64.powf(power)),
        1 => prop::sample::select(&[0.0, -0.0, 1.0, -2.0, INF, -INF, NAN][..]),
    ];
    let (mut numbers, device) = (seeded(number, 3 * LENGTH), Device::flex());
    // In order, neighbours agree on a branch, and so skip the other arm.
    numbers.chunks_mut(LENGTH).for_each(|column| column[..LENGTH / 2].sort_by(f64::total_cmp));
    let mut lines = Vec::new();
    for dtype in precisions(&device) {
        let inputs = Vec::from_iter(numbers.chunks(LENGTH).map(|column| vector(column, &device, dtype)));
        for (position, function) in FUNCTIONS.into_iter().enumerate() {
            let before = compiled_runs();
            let tracked =
                (position + 1 < FUNCTIONS.len()).then(|| with_gradients(&inputs, function).concat());
            let results = read(function(&inputs)).into_iter().chain(tracked.into_iter().flatten());
            assert_eq!(compiled_runs() > before, is_compiled, "whether function {position} is compiled");
            let bits = Vec::from_iter(results.map(|x| if x.is_nan() { NAN } else { x }.to_bits()));
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(bits);
            lines.push(format!("function {position} in {dtype:?}: {hash:x}"));
        }
    }
    lines
}

fn assert_as_compiled(interpreted: &str) {
    static COMPILED: LazyLock<Vec<String>> = LazyLock::new(|| fingerprints(compiles_here()));
    for line in COMPILED.iter() {
        assert!(interpreted.contains(line), "{line}, but interpreted:\n{interpreted}");
    }
}

#[test]
fn the_interpreter_gives_the_same_bits() {
    let Some(interpreted) = in_own_process(&[("BURN_PROB_JIT", "0")]) else {
        return println!("{}", fingerprints(false).join("\n"));
    };
    assert_as_compiled(&interpreted);
}

/// Only an instruction's last operand can be in memory, so the compiler mirrors what it may. Ties, zeros and NaN show
/// a mirror that is not exact.
#[test]
fn operands_keep_their_order_in_registers_and_in_memory() {
    type Pair = (fn(Real, Real) -> Real, fn(f64, f64) -> f64);
    const OPERATIONS: [Pair; 8] = [
        (|a, b| a - b, |a, b| a - b),
        (|a, b| a / b, |a, b| a / b),
        (|a, b| a.less(b).select(1.0, 0.0), |a, b| f64::from(a < b)),
        (|a, b| a.less_equal(b).select(1.0, 0.0), |a, b| f64::from(a <= b)),
        (|a, b| a.equal(b).select(1.0, 0.0), |a, b| f64::from(a == b)),
        (|a, b| a.less(b).select(a, b), |a, b| if a < b { a } else { b }),
        (|a, b| a.less(b).select(b, a), |a, b| if a < b { b } else { a }),
        (|a, b| a.less(1.0).select(0.0, b), |a, b| if a < 1.0 { 0.0 } else { b }),
    ];
    let numbers = [-INF, -2.0, -0.0, 0.0, 0.5, 2.0, INF, NAN];
    let rows = combinations(&[&numbers, &numbers]);
    for dtype in [DType::F32, DType::F64] {
        let inputs = columns(&rows, 2, &Device::flex(), dtype);
        // An input stays in memory, and its negative is in a register.
        for case in
            (0..OPERATIONS.len()).flat_map(|i| [[1, 1], [1, -1], [-1, 1], [-1, -1]].map(|signs| (i, signs)))
        {
            let operation =
                |[a, b]: [Real; 2], (i, [s, t]): &(usize, [i32; 2])| OPERATIONS[*i].0(a * *s, b * *t);
            let found = formula::map_with(operation, [(&inputs[0]).into(), (&inputs[1]).into()], case);
            let (plain, [s, t]) = (OPERATIONS[case.0].1, case.1.map(f64::from));
            assert_identical(
                &read(found),
                &Vec::from_iter(rows.iter().map(|row| plain(row[0] * s, row[1] * t))),
            );
        }
    }
}

/// More values are alive than there are registers. Some die in an arm that may be skipped, and others outlive it.
fn crowded<T>(x: T, count: usize, choose: impl Fn(T, &dyn Fn() -> [T; 6], [T; 6]) -> [T; 6]) -> T
where
    T: Copy + Add<Output = T> + Add<f64, Output = T> + Mul<f64, Output = T>,
{
    let total = |terms: &[T]| terms.iter().zip(2..).fold(x, |sum, (term, k)| sum + *term * f64::from(k));
    let early: [T; 12] = from_fn(|k| x + (k + 1) as f64);
    // These push the early values into memory, and leave their registers to the late ones.
    let passing: [T; 12] = from_fn(|k| total(&early) + (k + 1) as f64);
    let (before, mut late) = (total(&passing), vec![x]);
    (0..count).for_each(|k| late.push(late[k] + before));
    let arm = || {
        let inner: [T; 6] = from_fn(|k| before + (k + 1) as f64);
        from_fn(|k| inner[k] + inner[5 - k] + total(&early[2 * k..][..2]))
    };
    let chosen = choose(late[count], &arm, [before; 6]);
    total(&[&chosen[..], &late, &[before]].concat())
}

#[test]
fn spilled_values_survive_either_way_through_a_branch() {
    // Whole registers agree at both ends, and disagree in the middle.
    let xs = Vec::from_iter((-70..60).map(f64::from));
    for count in [2, 4, 6, 9, 14] {
        let traced =
            |[x]: [Real; 1], count: &usize| crowded(x, *count, |y, arm, other| when(y.less(0.0), arm, other));
        let plain = |x: &f64| crowded(*x, count, |y, arm, other| if y < 0.0 { arm() } else { other });
        let found = formula::map_with(traced, [vector(&xs, &Device::flex(), DType::F64).into()], count);
        assert_eq!(read(found), Vec::from_iter(xs.iter().map(plain)));
    }
}

/// From here on, this thread and those that it starts cannot make memory executable, as under SELinux.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn forbid_new_code() {
    use libc::*;
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let mut steps = [
        load(std::mem::offset_of!(seccomp_data, nr)),
        step(BPF_JMP | BPF_JEQ, SYS_mprotect as u32, 3),
        load(std::mem::offset_of!(seccomp_data, args) + 2 * size_of::<u64>()),
        step(BPF_JMP | BPF_JSET, PROT_EXEC as u32, 1),
        step(BPF_RET, SECCOMP_RET_ERRNO | EACCES as u32, 0),
        step(BPF_RET, SECCOMP_RET_ALLOW, 0),
    ];
    let filter = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the kernel copies the filter during the call.
    unsafe {
        assert_eq!(prctl(PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64), 0);
        assert_eq!(prctl(PR_SET_SECCOMP, u64::from(SECCOMP_MODE_FILTER), &raw const filter), 0);
    }
    assert!(memmap2::MmapMut::map_anon(1).expect("a page").make_exec().is_err());
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_system_that_forbids_new_code_gives_the_same_bits() {
    let Some(interpreted) = in_own_process(&[]) else {
        forbid_new_code();
        return println!("{}", fingerprints(false).join("\n"));
    };
    assert_as_compiled(&interpreted);
}
