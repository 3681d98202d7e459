//! The KL registry, and the divergences between distributions that stand on it or beside it.

mod classic;
mod compound;
mod diagonal;
mod edges;
mod estimates;
mod every_pair;
mod families;
mod integral;
mod structured;

use burn::prelude::*;
use burn_prob::prelude::*;
use families::{DiagonalNormal, Family, Subject};

/// A line of the registry's table.
struct Pair {
    is_infinite: bool,
    sides: [Family; 2],
    /// From each side's constructor and parameters.
    kl: fn([usize; 2], [&[Tensor<2>]; 2]) -> Tensor<2>,
}

fn pair<P: Subject + Kl<Q, 2>, Q: Subject>(kind: &str) -> Pair {
    Pair {
        is_infinite: kind == "infinite",
        sides: [Family::of::<P>(), Family::of::<Q>()],
        kl: |[i, j], [p, q]| kl_divergence(&P::build(i, p), &Q::build(j, q)),
    }
}

macro_rules! pairs {
    ($($kind:ident [$($p:ident)*] $qs:tt $($how:path)?;)*) => {
        fn all_pairs() -> Vec<Pair> {
            let lines = [
                $(pairs!(@lines $kind [$($p)*] $qs),)*
                // The table has no wrappers.
                pairs!(@lines function [DiagonalNormal] [LowRankMultivariateNormal MultivariateNormal]),
                pairs!(@lines function [LowRankMultivariateNormal MultivariateNormal] [DiagonalNormal]),
            ];
            lines.into_iter().flatten().flatten().collect()
        }
    };
    (@lines $kind:ident [$($p:ident)*] $qs:tt) => { vec![$(pairs!(@line $kind $p $qs)),*] };
    (@line $kind:ident $p:ident [$($q:ident)*]) => { vec![$(pair::<$p<2>, $q<2>>(stringify!($kind))),*] };
}

include!("../../../src/divergence/kl/table.rs");
