//! What each input of a recorded program stands for.

use crate::{
    backend::{Combine, Exponentials},
    program::Id,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Index,
    Input(usize),
    /// One of the two [rests](super::integers) of an input.
    Rest(usize, usize),
    /// The host's pieces come before the device's.
    KeyPiece(usize),
    Position,
    Row,
    Length,
    Upstream,
    /// What a pass makes of this value.
    Written(Role, Id),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is kept as it is, in the shape of what it reads.
    Stored,
    Fold(Combine, Option<Exponentials>),
    /// It has the call's shape, or that of its rows. If `is_wide`, it stays in the working type.
    Result {
        per_row: bool,
        is_wide: bool,
    },
    /// It is summed along the axes where the input was broadcast.
    Gradient {
        input: usize,
        per_row: bool,
    },
}

impl Role {
    /// Of the values that are ready, the least in this order go first. So a sum waits for others that can share its pass.
    pub fn order(self) -> usize {
        match self {
            Self::Stored => 0,
            Self::Fold(Combine::Max, _) => 1,
            Self::Fold(Combine::Sum, _) => 2,
            Self::Result { .. } | Self::Gradient { .. } => 3,
        }
    }
}
