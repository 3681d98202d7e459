//! The formula engine, apart from anything built on it.

mod autodiff;
mod elementary;
mod errors;
mod interpreter;
mod programs;
mod reduce;
mod tensors;
