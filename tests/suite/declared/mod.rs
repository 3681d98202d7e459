//! Families that a user declares with `family!`, and the formulas that they can call.

mod draws;
mod elementary;
mod families;
mod members;
mod uses;
