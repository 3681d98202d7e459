//! Drops a logarithm that serves only to tell whether a sum is finite.
//!
//! A backward pass asks that of the value, which it has no other use for. A finite logarithm is too small to make a sum
//! overflow, so 0 can stand for it.

use super::{Constant, Id, Listing, Op, Step};

pub fn drop_logarithms(listing: &mut Listing) {
    let mut steps = std::mem::take(&mut listing.body.steps);
    // For each value, whether its digits are read.
    let mut is_needed = vec![false; listing.value_count];
    listing.body.results.iter().for_each(|id| is_needed[*id] = true);
    for step in steps.iter_mut().rev() {
        let is_infinity = |id: &Id| listing.constants.get(id) == Some(&Constant::float(f64::INFINITY));
        match step {
            Step::Apply { op: Op::IsNan, .. } => {}
            Step::Apply { op: Op::Equal, args, .. } if args[0] == args[1] => {}
            Step::Apply { op: Op::Less, args, .. } if is_infinity(&args[1]) => {}
            Step::Apply { op: Op::Add | Op::Sub | Op::Neg | Op::Abs, out, .. } if !is_needed[*out] => {}
            Step::Apply { op: Op::Select, out, args } if !is_needed[*out] => is_needed[args[0]] = true,
            _ => step.each_read(&mut |id| is_needed[*id] = true),
        }
    }
    for step in steps {
        match step {
            Step::Apply { op: Op::Ln, out, args } if !is_needed[out] => stand_in(listing, out, args[0]),
            step => listing.body.steps.push(step),
        }
    }
}

/// Defines `out` as ln `x` where that is not finite, and as 0 elsewhere.
fn stand_in(listing: &mut Listing, out: Id, x: Id) {
    let [zero, above, below, nan, at_top, at_bottom] = std::array::from_fn(|k| listing.value_count + k);
    listing.value_count += 6;
    let numbers = [0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(Constant::float);
    listing.constants.extend([zero, above, below, nan].into_iter().zip(numbers));
    listing.body.steps.extend([
        Step::Apply { out: at_top, op: Op::SelectLess, args: vec![x, above, zero, above] },
        Step::Apply { out: at_bottom, op: Op::SelectEqual, args: vec![x, zero, below, nan] },
        Step::Apply { out, op: Op::SelectLess, args: vec![zero, x, at_top, at_bottom] },
    ]);
}
