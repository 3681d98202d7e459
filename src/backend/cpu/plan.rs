//! How a program runs on this processor: its columns, and machine code where that can be made.

#[cfg(target_arch = "x86_64")]
use super::jit::Code;
use crate::program::{Program, columns::ColumnPlan};

pub struct CpuPlan {
    pub layout: ColumnPlan,
    /// A layout has runs only if there is code for them.
    #[cfg(target_arch = "x86_64")]
    pub code: Option<Code>,
    /// The scratch that the code needs beside the columns.
    pub spill_chunks: usize,
}

impl CpuPlan {
    pub fn of(program: &Program) -> &Self {
        program.prepared(|listing| {
            #[cfg(target_arch = "x86_64")]
            if let Some((layout, code)) = Code::compile(listing) {
                return Self { layout, spill_chunks: code.spill_chunks, code: Some(code) };
            }
            Self {
                layout: ColumnPlan::new(listing, &|_| 0),
                #[cfg(target_arch = "x86_64")]
                code: None,
                spill_chunks: 0,
            }
        })
    }
}
