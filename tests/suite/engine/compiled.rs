//! The CPU's machine code beside its interpreter.

use crate::support::*;
use burn::prelude::*;
use burn_prob::{compiled_runs, prelude::*, special};
use proptest::prelude::*;
use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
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
