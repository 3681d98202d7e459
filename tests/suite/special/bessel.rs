//! Identities of the modified Bessel functions of any order.
