//! Weights of exactly 0, and infinite locations.
