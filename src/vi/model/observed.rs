//! The data of a likelihood, and what is known of the values that it allows.

use crate::{
    Support,
    formula::{Array, Operand},
};

pub struct Observed {
    pub term: usize,
    data: Array,
    is_whole: bool,
    ends: [Option<f64>; 2],
}

impl Observed {
    pub fn new<const D: usize>(term: usize, data: &Operand<D>, support: &Support<D>) -> Self {
        let ends = match support {
            Support::Integers(low, high) => [low.number(), high.number()],
            _ => support.ends().map_or([None; 2], |ends| ends.map(|end| end.number())),
        };
        let is_whole = matches!(support, Support::Integers(..) | Support::Counts(_));
        Self { term, data: data.into(), is_whole, ends }
    }

    /// What is wrong with the first datum that is to blame for `term`, whatever the latents are.
    pub fn flaw(&self, term: &Array) -> Option<String> {
        // Where the term is finite, as under a mask, a datum may hold anything.
        let suspects = Array::map([term, &self.data], |[term, datum]| term.is_finite().select(0.0, datum));
        let failed = Array::map([term, &self.data], |[term, _]| term.is_finite().select(0.0, 1.0));
        let [low, high] = self.ends;
        let (suspects, failed) = (suspects.read(), failed.read());
        suspects.into_iter().zip(failed).filter(|(_, failed)| *failed == 1.0).find_map(|(x, _)| {
            let shown = if f64::from(x as f32) == x { (x as f32).to_string() } else { x.to_string() };
            if x.is_nan() {
                Some(
                    "there is NaN in the data: leave those entries out, or wrap the likelihood in `Masked`"
                        .into(),
                )
            } else if self.is_whole && x.is_finite() && x.fract() != 0.0 {
                Some(format!("the data hold {shown}, but a count must be a whole number"))
            } else if x.is_infinite() || low.is_some_and(|low| x < low) || high.is_some_and(|high| x > high) {
                Some(format!("the data hold {shown}, a value outside its support"))
            } else if !self.is_whole && self.ends.contains(&Some(x)) {
                Some(format!("the data hold {shown}, which is at the very end of its support"))
            } else {
                None
            }
        })
    }
}
