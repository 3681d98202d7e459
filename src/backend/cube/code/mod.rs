//! Writes a kernel's code, from its signature alone.

mod definition;
mod elements;
mod emit;
mod instructions;
mod rows;
mod team;
mod tile;
mod totals;

use super::signature::{Body, KernelSignature};
use cubecl::prelude::KernelBuilder;
use definition::Definition;

pub fn define(signature: &KernelSignature, builder: &mut KernelBuilder) {
    let kernel = Definition::new(signature, builder);
    let thread = kernel.context.at(&builder.scope);
    match &signature.body {
        Body::Map(program, lanes) => elements::emit_map(&kernel, thread, program, *lanes),
        Body::Sweep(program, sweep) => elements::emit_sweep(&kernel, thread, program, *sweep),
        Body::Rows(body) => rows::emit(&kernel, thread, body),
    }
}
