//! Orthogonal polynomials and spherical harmonics.
