//! The methods that a distribution written by hand leaves to something else.

/// Methods of `Distribution` and `Reparameterized` that give what this field gives.
macro_rules! forward {
    ($field:tt: $($method:ident),*) => {
        $(forward!($field $method);)*
    };
    ($field:tt dims) => { forward!($field dims -> [usize; D]); };
    ($field:tt device) => { forward!($field device -> Device); };
    ($field:tt support) => { forward!($field support -> Support<D>); };
    ($field:tt density_support) => { forward!($field density_support -> Support<D>); };
    ($field:tt event_rank) => { forward!($field event_rank -> usize); };
    ($field:tt entry_mask) => { forward!($field entry_mask -> Option<Mask<D>>); };
    ($field:tt reads_unrounded) => { forward!($field reads_unrounded -> bool); };
    ($field:tt has_atoms) => { forward!($field has_atoms -> bool); forward!($field has_jumps -> bool); };
    ($field:tt validate) => { forward!($field validate -> Result<(), InvalidParameter>); };
    ($field:tt $method:ident -> $result:ty) => {
        fn $method(&self) -> $result {
            self.$field.$method()
        }
    };
    // `detach`, `to_device` and `meeting`, for a type that has no other field with tensors.
    ($field:tt copies) => {
        forward!($field copy detach());
        forward!($field copy to_device(device: &Device));
        forward!($field copy meeting(device: &Device, dtype: burn::tensor::DType));
    };
    ($field:tt copy $method:ident($($argument:ident: $type:ty),*)) => {
        #[track_caller]
        #[allow(clippy::needless_update)]
        fn $method(&self, $($argument: $type),*) -> Self {
            Self { $field: self.$field.$method($($argument),*), ..*self }
        }
    };
    ($field:tt nearest_atom) => {
        fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
            self.$field.nearest_atom(value)
        }
    };
    ($field:tt sample_with) => { forward!($field draw sample_with -> Tensor<E, Self::Kind>); };
    ($field:tt sample_unrounded) => { forward!($field draw sample_unrounded -> Operand<E, Self::Kind>); };
    ($field:tt rsample_with) => { forward!($field draw rsample_with -> Tensor<E>); };
    ($field:tt rsample_and_log_prob_with) => {
        forward!($field draw rsample_and_log_prob_with -> (Draw<E>, Tensor<E>));
    };
    ($field:tt draw $method:ident -> $result:ty) => {
        #[track_caller]
        fn $method<const E: usize>(&self, key: Key, shape: [usize; E]) -> $result {
            check_rank!(E >= D);
            self.$field.$method(key, shape)
        }
    };
}

/// `cdf`, `log_cdf`, `sf` and `log_sf`, from `Cdf::side`.
macro_rules! tails_from_side {
    () => {
        tails_from_side!(cdf LOWER, log_cdf LN_LOWER, sf UPPER, log_sf LN_UPPER);
    };
    ($($method:ident $tail:ident),*) => {$(
        #[track_caller]
        fn $method<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
            check_rank!(E >= D);
            self.side(value.into_operand(), Tail::$tail, false)
        }
    )*};
}

/// `icdf` and `isf`, from a private method `quantile(probability, upper)`.
macro_rules! quantiles_from_quantile {
    () => {
        quantiles_from_quantile!(icdf false, isf true);
    };
    ($($method:ident $upper:literal),*) => {$(
        #[track_caller]
        fn $method<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
            check_rank!(E >= D);
            self.quantile(probability.into_operand(), $upper)
        }
    )*};
}

/// `log_prob`, from `Distribution::masked_log_prob`.
macro_rules! log_prob_from_masked {
    () => {
        #[track_caller]
        fn log_prob<const E: usize>(&self, value: impl Value<D, E, Self::Kind>) -> Tensor<E> {
            check_rank!(E >= D);
            self.masked_log_prob(value.into_operand(), None)
        }
    };
}

/// The draws of `Distribution` or of `Reparameterized`, from a private method `draw(method, key, shape, is_unrounded)`. That
/// gives the draws, which keep where they were before rounding if that is asked, and what finds their log density.
macro_rules! from_draw {
    (Distribution) => {
        from_draw!(sample_with -> Tensor<E>, |self, key, shape| self.detach().draw("sample", key, shape, false).0.tensor());
        from_draw!(sample_unrounded -> Operand<E>, |self, key, shape| self.detach().draw("sample", key, shape, true).0);

        fn reads_unrounded(&self) -> bool {
            true
        }
    };
    (Reparameterized) => {
        from_draw!(rsample_with -> Tensor<E>, |self, key, shape| self.draw("rsample", key, shape, false).0.tensor());
        from_draw!(rsample_unrounded -> Operand<E>, |self, key, shape| self.draw("rsample", key, shape, true).0);
        from_draw!(rsample_and_log_prob_with -> (Draw<E>, Tensor<E>), |self, key, shape| {
            let (draws, log_density) = self.draw("rsample_and_log_prob", key, shape, true);
            (Draw::of(draws), log_density())
        });
    };
    ($method:ident -> $result:ty, |$self:ident, $key:ident, $shape:ident| $body:expr) => {
        #[track_caller]
        fn $method<const E: usize>(&$self, $key: Key, $shape: [usize; E]) -> $result {
            $crate::formula::check_rank!(E >= D);
            $body
        }
    };
}

/// `Debug`, which shows the parameters as they were given.
macro_rules! debug_parameters {
    ($name:ident, |$self:ident| $($label:expr => $parameter:expr),*) => {
        impl<const D: usize> std::fmt::Debug for $name<D> {
            fn fmt(&$self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.debug_struct(stringify!($name))$(.field($label, &$parameter))*.finish()
            }
        }
    };
}
