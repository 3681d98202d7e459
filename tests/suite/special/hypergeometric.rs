//! Gauss's hypergeometric function.
