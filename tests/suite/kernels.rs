//! Reads the WGSL that row operations compile to.

use crate::{devices::on_wgpu, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{divergence, prelude::*, special};
use std::time::Duration;

const LOG: &str = "CUBECL_DEBUG_LOG";

/// The source of the crate's kernel with this number. CubeCL writes its log on another thread.
fn source(number: usize) -> String {
    let path = std::env::var(LOG).expect("the test has its own process");
    for _ in 0..600 {
        let log = std::fs::read_to_string(&path).unwrap_or_default();
        let whole =
            log.split_inclusive("[END_KERNEL_COMPILATION]").filter(|entry| entry.ends_with("COMPILATION]"));
        if let Some(entry) =
            whole.filter(|entry| entry.contains("FormulaKernel") && entry.contains("```wgsl")).nth(number)
        {
            return entry.into();
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("kernel {number} was never compiled");
}

/// The type of one load of the first input, and the sweeps that load it. A barrier ends each sweep but the last.
fn loads(source: &str) -> (&str, usize) {
    let declaration = source.lines().find(|line| line.contains("@binding(0)")).expect("there is an input");
    let (name, kind) = declaration
        .split_once("> ")
        .and_then(|(_, rest)| rest.split_once(": array<"))
        .expect("it is an array");
    let borrow = format!(" = &{name};");
    let pointer = source.lines().find_map(|line| line.trim().strip_prefix("let ")?.strip_suffix(&borrow));
    let load = format!("(*{})[", pointer.expect("the kernel takes a pointer to it"));
    let sweeps = source.split("workgroupBarrier").filter(|code| code.contains(&load));
    (kind.strip_suffix(">;").expect("the type ends there"), sweeps.count())
}

mod logits_are_swept_seldom_and_in_vectors {
    #[test]
    fn wgpu() {
        super::logits_are_swept_seldom_and_in_vectors();
    }
}

fn logits_are_swept_seldom_and_in_vectors() {
    let folder = tempfile::tempdir().expect("there is room for a log");
    if in_own_process(&[(LOG, &folder.path().join("log").to_string_lossy())]).is_some() {
        return;
    }
    on_wgpu(|device| {
        let mut kernels = 0..;
        for classes in [10, 128_000] {
            let [p, q] =
                [0.5, 1.5].map(|value| shaped(&vec![value; 4 * classes], [4, classes], device, DType::F32));
            // A divergence has a sweep for the totals alone: rescaled, their difference would lose its digits.
            let operations: [(&dyn Fn() -> Tensor<2>, usize); 6] = [
                (&|| special::logsumexp(&p, 1), 1),
                (&|| Categorical::from_logits(&p).log_prob(3), 1),
                (&|| special::log_softmax(&p, 1), 2),
                (&|| Categorical::from_logits(&p).entropy(), 2),
                (&|| divergence::kl_from_logits(&p, &q, 1), 3),
                (&|| divergence::js_divergence_from_logits(&p, &q, 1), 3),
            ];
            for ((work, sweeps), number) in operations.into_iter().zip(&mut kernels) {
                read(work());
                // Short rows are copied to shared memory once.
                let expected = ("vec4<f32>", if classes == 10 { 1 } else { sweeps });
                assert_eq!(loads(&source(number)), expected, "kernel {number}, for {classes} classes");
            }
        }
    });
}
