//! Bessel functions of the first and second kinds.
