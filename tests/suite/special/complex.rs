//! Functions of a complex argument.
