//! Airy's functions.
