//! Stands for `bar.rs` on WebAssembly, which may have no clock. indicatif reads one even for a hidden bar.

use super::FitConfig;

pub struct Bar;

impl Bar {
    pub fn new(_: &FitConfig) -> Self {
        Self
    }

    pub fn report(&self, _step: usize, _end: usize, _objective: f64) {}
}
