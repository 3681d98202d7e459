//! Families that a user declares with `family!`, and the formulas that they can call.

mod elementary;
mod families;
mod members;
mod uses;
