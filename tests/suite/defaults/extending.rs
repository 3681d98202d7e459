//! Traps for those who extend the crate.
