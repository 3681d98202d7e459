//! Masks, seeds and defaults that depend on the device.
