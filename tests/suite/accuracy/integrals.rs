//! Exponential, trigonometric and Fresnel integrals, and the dilogarithm.
