//! One wrapper inside another.
