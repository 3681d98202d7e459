//! Gives every family two partners that cannot be made. With exactly one partner, rustc would infer it, and
//! report a missing pair as a mismatch of types, without the advice that [`Kl`] gives.

use super::Kl;
use crate::distribution::{Distribution, markers::HasRank};
use burn::Tensor;

pub enum Decoy<const WHICH: bool> {}

macro_rules! decoys {
    ($($which:literal)*) => {$(
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<P: HasRank + Distribution<D>, const D: usize> Kl<Decoy<$which>, D> for P {
            fn kl(&self, q: &Decoy<$which>) -> Tensor<D> {
                match *q {}
            }
        }
    )*};
}

decoys!(true false);
