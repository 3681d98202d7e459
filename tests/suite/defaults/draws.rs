//! Draws that round.
