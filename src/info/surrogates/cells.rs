//! Groups of rows whose conditions are alike.

use crate::info::statistics::mean;

/// Of a deviation near 1: less is only rounding.
const NO_SPREAD: f64 = 1e-9;

/// A partition of the rows.
pub struct Cells(Vec<Vec<u32>>);

/// How to cut the rows, as a k-d tree does.
pub struct Cuts<'a> {
    /// On one scale.
    pub columns: &'a [&'a [f64]],
    /// The rows that a cell must keep.
    pub fewest: usize,
    /// Whether a class is parted from the others however few its rows.
    pub parts_classes: bool,
}

impl Cuts<'_> {
    /// Cuts as long as it can.
    pub fn all(&self, rows: usize) -> Cells {
        self.worthwhile(rows, &|_| 0.0, -1.0)
    }

    /// Keeps the cuts that lower the cells' summed cost by more than `price` each.
    pub fn worthwhile(&self, rows: usize, cost: &dyn Fn(&[u32]) -> f64, price: f64) -> Cells {
        let mut cells = Vec::new();
        self.descend((0..rows as u32).collect(), cost, price, &mut cells);
        Cells(cells)
    }

    fn descend(
        &self,
        rows: Vec<u32>,
        cost: &dyn Fn(&[u32]) -> f64,
        price: f64,
        cells: &mut Vec<Vec<u32>>,
    ) -> f64 {
        let (whole, first) = (cost(&rows), cells.len());
        if let Some(halves) = self.halves(&rows) {
            let cut =
                price + halves.into_iter().map(|half| self.descend(half, cost, price, cells)).sum::<f64>();
            if cut < whole {
                return cut;
            }
        }
        cells.truncate(first);
        cells.push(rows);
        whole
    }

    /// Along the widest column that allows it, as evenly as its ties do.
    fn halves(&self, rows: &[u32]) -> Option<[Vec<u32>; 2]> {
        let values = |column: &[f64]| Vec::from_iter(rows.iter().map(|row| column[*row as usize]));
        let width = |column: &[f64]| {
            let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
            let [low, high] = values(column).into_iter().fold([f64::MAX, f64::MIN], widen);
            high - low
        };
        let mut columns = Vec::from_iter(self.columns.iter().map(|column| (width(column), *column)));
        columns.sort_by(|a, b| b.0.total_cmp(&a.0));
        columns.into_iter().find_map(|(_, column)| {
            let mut sorted = values(column);
            sorted.sort_unstable_by(f64::total_cmp);
            let steps = || (1..rows.len()).filter(|place| sorted[place - 1] < sorted[*place]);
            let cut = steps().min_by_key(|place| (2 * place).abs_diff(rows.len()))?;
            let has_classes = self.parts_classes && steps().count() < rows.len() / 4;
            (has_classes || cut.min(rows.len() - cut) >= self.fewest)
                .then(|| rows.iter().partition(|row| column[**row as usize] < sorted[cut]).into())
        })
    }
}

impl Cells {
    pub fn single(rows: usize) -> Self {
        Self(vec![(0..rows as u32).collect()])
    }

    /// The sum of the squares of each row's cell's mean, after the values are shifted in a circle.
    pub fn explained(&self, values: &[f64], shift: usize) -> f64 {
        let shifted = [&values[shift..], &values[..shift]].concat();
        let of_cell = |rows: &Vec<u32>| {
            rows.iter().map(|row| shifted[*row as usize]).sum::<f64>().powi(2) / rows.len() as f64
        };
        self.0.iter().map(of_cell).sum()
    }

    /// With mean 0 and mean square 1 in each cell, or all 0 in one where they are equal.
    pub fn standardize(&self, values: &[f64]) -> Vec<f64> {
        let mut standard = vec![0.0; values.len()];
        for rows in &self.0 {
            let (centre, variance) = moments(values, rows);
            let factor = if variance.sqrt() > NO_SPREAD { variance.sqrt().recip() } else { 0.0 };
            rows.iter().for_each(|row| standard[*row as usize] = (values[*row as usize] - centre) * factor);
        }
        standard
    }

    /// For each row, its donor. Both lists have every row, and in each cell the n-th of the `takers` gets
    /// the n-th of the `donors`.
    pub fn deal(&self, takers: impl Iterator<Item = u32>, donors: &[u32]) -> Vec<u32> {
        let (mut cell_of, mut starts, mut start) = (vec![0; donors.len()], Vec::new(), 0);
        for (cell, rows) in self.0.iter().enumerate() {
            rows.iter().for_each(|row| cell_of[*row as usize] = cell);
            starts.push(start);
            start += rows.len();
        }
        let slot = |next: &mut [usize], row: u32| {
            next[cell_of[row as usize]] += 1;
            next[cell_of[row as usize]] - 1
        };
        let (mut by_cell, mut next) = (vec![0; donors.len()], starts.clone());
        donors.iter().for_each(|row| by_cell[slot(&mut next, *row)] = *row);
        let mut dealt = vec![0; donors.len()];
        takers.for_each(|row| dealt[row as usize] = by_cell[slot(&mut starts, row)]);
        dealt
    }
}

/// The mean and the variance of some rows' values.
pub fn moments(values: &[f64], rows: &[u32]) -> (f64, f64) {
    let values = Vec::from_iter(rows.iter().map(|row| values[*row as usize]));
    let centre = mean(&values);
    (centre, values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / rows.len() as f64)
}
