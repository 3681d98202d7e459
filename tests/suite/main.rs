//! Every test, in one binary. `on_devices!` runs a body on each backend that is built in.

/// Makes a module of tests, one for each device, from each `fn name(device)`.
macro_rules! on_devices {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn flex() {
                super::$name(&burn::tensor::Device::flex());
            }

            #[cfg(feature = "ndarray")]
            #[test]
            #[allow(deprecated)]
            fn ndarray() {
                super::$name(&burn::tensor::Device::ndarray());
            }

            /// The crate has no engine for this backend in this build.
            #[cfg(all(feature = "test-portable", not(feature = "ndarray")))]
            #[test]
            #[allow(deprecated)]
            fn portable() {
                super::$name(&burn::tensor::Device::ndarray());
            }

            /// Fails if there is no adapter.
            #[cfg(feature = "wgpu")]
            #[test]
            fn wgpu() {
                super::$name(&burn::tensor::Device::wgpu(Default::default()));
            }

            #[cfg(feature = "cuda")]
            #[test]
            fn cuda() {
                super::$name(&burn::tensor::Device::cuda(0));
            }
        }
    )*};
}

mod accuracy;
mod distributions;
mod divergences;
mod engine;
mod own_family;
mod pumps;
mod sampling;
mod special;
mod support;
