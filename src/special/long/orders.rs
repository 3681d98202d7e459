//! Exact sums of floats that are sorted by their order of size.
//!
//! Each order is added up exactly, handing the rounding errors on to the next (Ogita, Rump and Oishi, 2005). Only the last
//! order rounds.

use crate::{formula::Real, special::Wide};

/// The pieces of each order.
pub struct Orders(Vec<Vec<Real>>);

impl Orders {
    pub fn new(limbs: usize) -> Self {
        Self(vec![Vec::new(); limbs])
    }

    pub fn add(&mut self, order: usize, piece: Real) {
        if let Some(pieces) = self.0.get_mut(order) {
            pieces.push(piece);
        }
    }

    pub fn add_limbs(&mut self, limbs: &[Real]) {
        limbs.iter().enumerate().for_each(|(order, limb)| self.add(order, *limb));
    }

    pub fn add_product(&mut self, order: usize, x: Real, y: Real) {
        if order + 1 < self.0.len() {
            let product = Wide::from(x) * y;
            self.add(order, product.high);
            self.add(order + 1, product.low());
        } else if order < self.0.len() {
            self.add(order, x * y);
        }
    }

    /// The rounded sum of one order, if it has any pieces.
    pub fn settle(&mut self, order: usize) -> Option<Real> {
        std::mem::take(&mut self.0[order]).into_iter().reduce(|sum, piece| {
            let sum = Wide::from(sum) + piece;
            self.add(order + 1, sum.low());
            sum.high
        })
    }

    pub fn limbs(mut self) -> Vec<Real> {
        (0..self.0.len()).map_while(|order| self.settle(order)).collect()
    }
}

/// The same sum, with each limb moved into the one before it as far as it fits.
pub fn carried(mut limbs: Vec<Real>) -> Vec<Real> {
    for order in (1..limbs.len()).rev() {
        let sum = Wide::from(limbs[order - 1]) + limbs[order];
        (limbs[order - 1], limbs[order]) = (sum.high, sum.low());
    }
    limbs
}
