//! Ordinary calls with default settings, on data as people have it.

mod devices;
mod draws;
mod extending;
mod integers;
mod quantiles;
mod wrappers;
mod zeros;
