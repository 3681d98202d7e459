//! The formula engine, apart from anything built on it.

mod autodiff;
mod compiled;
mod deep;
mod elementary;
mod errors;
mod interpreter;
mod large;
mod lengths;
mod nesting;
mod programs;
mod reduce;
mod rows;
mod tensors;
