//! From each row's neighbourhood to its local value.

use super::statistics::tabulate;
use crate::{
    backend::neighbours::{Neighbourhood, Search},
    special,
};
use std::f64::consts::{LN_2, TAU};

pub struct LocalFormula {
    search: Search,
    /// ψ(n), for n up to the number of rows.
    digamma: Vec<f64>,
    ln_unit_ball: f64,
}

impl LocalFormula {
    pub fn new(search: Search) -> Self {
        let digamma = tabulate((0..=search.rows).map(|count| count as f64), special::digamma);
        let width = search.width();
        let ln_unit_ball = if search.squared {
            // The volume in d dimensions is 2π / d times that in d − 2.
            let ln_ratios = (2..=width).rev().step_by(2).map(|d| (TAU / d as f64).ln());
            ln_ratios.sum::<f64>() + (width % 2) as f64 * LN_2
        } else {
            width as f64 * LN_2
        };
        Self { search, digamma, ln_unit_ball }
    }

    /// `copies` are the [counts](super::copies::Copies::counts) of the rows that are atoms. Only an entropy
    /// has [`ln_units`](super::entropy::Volume::ln_units).
    pub fn locals(
        &self,
        found: &[Neighbourhood],
        copies: &[(usize, [usize; 4])],
        ln_units: &[f64],
    ) -> Vec<f64> {
        let Search { rows, k, own_radii, widths: [sources, conditions, targets], .. } = self.search;
        let psi = &self.digamma;
        let local = |(row, found): (usize, &Neighbourhood)| {
            let [x, y, z] = found.counts.map(|count| count as usize);
            let inverse = |count: usize| 1.0 / count as f64;
            match (conditions > 0, own_radii) {
                _ if targets == 0 => {
                    let ln_volume = self.ln_unit_ball + sources as f64 * found.radius.ln() + ln_units[row];
                    psi[rows] - psi[k] + ln_volume
                }
                (false, false) => psi[k] + psi[rows] - psi[x + 1] - psi[y + 1],
                (true, false) => psi[k] + psi[z + 1] - psi[x + 1] - psi[y + 1],
                (false, true) => psi[k] - inverse(k) + psi[rows] - psi[x] - psi[y],
                (true, true) => {
                    psi[k] - 2.0 * inverse(k) + psi[z] - psi[x] - psi[y] + inverse(x) + inverse(y)
                }
            }
        };
        let mut locals = Vec::from_iter(found.iter().enumerate().map(local));
        for (row, [joint, x, y, z]) in copies {
            locals[*row] = psi[joint + 1] + psi[z + 1] - psi[x + 1] - psi[y + 1];
        }
        locals
    }
}
