//! Integers that the float type cannot hold.
