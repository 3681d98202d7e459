//! A fit's progress bar. indicatif draws nothing unless standard error is a terminal.

use super::FitConfig;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(config: &FitConfig) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} steps, {eta} left  {msg}");
        let bar = if config.progress { ProgressBar::new(config.steps as u64) } else { ProgressBar::hidden() };
        Self(bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear))
    }

    pub fn report(&self, step: usize, end: usize, objective: f64) {
        self.0.set_length(end as u64);
        self.0.set_position(step as u64);
        self.0.set_message(format!("objective {objective:.3}"));
    }
}
