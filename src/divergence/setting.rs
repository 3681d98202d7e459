//! Brings two distributions together, with an extra axis for their draws or values.

use super::kl::joint;
use crate::{
    backend::portable,
    distribution::{
        Distribution,
        compound::{chosen_placement, placement_of},
    },
    formula::Placement,
};

/// The rank of the work, since a type cannot say `D + 1`. A family's matrices need one axis more.
pub const RANK: usize = 7;

pub struct Setting {
    pub function: &'static str,
    /// Of the draws: their number, then the joint shape of one draw.
    pub shape: [usize; RANK],
    pub placement: Placement,
}

impl Setting {
    /// It also gives the two, on the device that computes and in one dtype.
    #[track_caller]
    pub fn new<P: Distribution<D>, Q: Distribution<E>, const D: usize, const E: usize>(
        function: &'static str,
        p: &P,
        q: &Q,
        draws: usize,
    ) -> (P, Q, Self) {
        const { assert!(D < RANK, "the draws need an axis of their own, so the distributions may have at most 6") };
        assert!(draws > 0, "{function}: `draws` must be at least 1, found 0");
        let (own, other) = (p.event_rank(), q.event_rank());
        assert!(own == other, "{function}: `p` has {own} event axes, but `q` has {other}");
        let mut shape = [1; RANK];
        shape[RANK - D..].copy_from_slice(&joint(function, p.dims(), q.dims()));
        shape[RANK - D - 1] = draws;
        let (device, dtype) = chosen_placement(p).unwrap_or_else(|| placement_of(q));
        let (mut p, mut q, worker) =
            (p.meeting(&device, dtype), q.meeting(&device, dtype), portable::roomy_worker(&device));
        if worker != device {
            (p, q) = (p.to_device(&worker), q.to_device(&worker));
        }
        (p, q, Self { function, shape, placement: Placement { device, dtype } })
    }
}
