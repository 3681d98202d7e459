//! Rows that equal k others or more. These are atoms, so their probabilities are counted and need no search
//! (Gao, Kannan, Oh and Viswanath, 2017).

use super::column::Column;
use crate::backend::neighbours::Search;
use std::collections::HashMap;

/// For each row, a number below that of the rows. Equal rows have the same one.
type Classes = Vec<u32>;

/// The classes of the rows that agree in both.
fn refine(classes: &[u32], by: impl IntoIterator<Item = u32>) -> Classes {
    let mut numbers = HashMap::new();
    let number = |pair| {
        let next = numbers.len() as u32;
        *numbers.entry(pair).or_insert(next)
    };
    classes.iter().copied().zip(by).map(number).collect()
}

/// The classes of the rows that agree in `classes` and in all of the columns.
pub fn refine_by(classes: Classes, columns: &[Column]) -> Classes {
    columns.iter().fold(classes, |classes, column| refine(&classes, column.classes()))
}

/// For each row, the others of its class that lie outside its window.
pub fn others(classes: &[u32], window: usize) -> Vec<usize> {
    let mut sizes = vec![0; classes.len()];
    classes.iter().for_each(|class| sizes[*class as usize] += 1);
    let count = |(row, class): (usize, &u32)| {
        let near = &classes[row.saturating_sub(window)..classes.len().min(row + window + 1)];
        sizes[*class as usize] - near.iter().filter(|other| *other == class).count()
    };
    classes.iter().enumerate().map(count).collect()
}

/// The classes of the discrete columns. Labels with neighbouring numbers need not be alike, so a row should
/// find its neighbours in its own class. Columns are taken, the coarsest first, while nine rows in ten
/// still have `enough` others that agree with them in all those taken.
pub fn full_classes(columns: &[Column], enough: usize) -> Vec<Option<Classes>> {
    let rows = columns.first().map_or(0, |column| column.values.len());
    let is_discrete = |column: &Column| {
        column.has_copies(1) && column.runs().map(|run| if run.len() > 1 { 1 } else { -1 }).sum::<isize>() > 0
    };
    let mut discrete = Vec::from_iter((0..columns.len()).filter(|index| is_discrete(&columns[*index])));
    discrete.sort_by_cached_key(|index| columns[*index].runs().count());
    let (mut joint, mut taken) = (vec![0; rows], vec![None; columns.len()]);
    for index in discrete {
        let classes = columns[index].classes();
        let finer = refine(&joint, classes.iter().copied());
        let sparse = others(&finer, 0).into_iter().filter(|count| *count < enough);
        if sparse.count() <= rows / 10 {
            (joint, taken[index]) = (finer, Some(classes));
        }
    }
    taken
}

pub struct Copies {
    search: Search,
    /// Of each of the source's columns.
    sources: Vec<Classes>,
    condition: Classes,
    condition_and_target: Classes,
}

impl Copies {
    /// There are none if no reordering of the source could give a row k copies.
    pub fn new(columns: &[Column], search: Search) -> Option<Self> {
        columns.iter().all(|column| column.has_copies(search.k)).then(|| {
            let (sources, rest) = columns.split_at(search.widths[0]);
            let (conditions, targets) = rest.split_at(search.widths[1]);
            let condition = refine_by(vec![0; search.rows], conditions);
            let condition_and_target = refine_by(condition.clone(), targets);
            let sources = sources.iter().map(Column::classes).collect();
            Self { search, sources, condition, condition_and_target }
        })
    }

    /// Each row that has k copies, with the rows that equal it: in all variables, in the source and the
    /// condition, in the condition and the target, and in the condition. `orders` are a surrogate's.
    pub fn counts(&self, orders: &[Vec<u32>]) -> Vec<(usize, [usize; 4])> {
        let (mut with_source, mut orders) = (self.condition.clone(), orders.iter().cycle());
        for classes in &self.sources {
            with_source = match orders.next() {
                Some(order) => refine(&with_source, order.iter().map(|row| classes[*row as usize])),
                None => refine(&with_source, classes.iter().copied()),
            };
        }
        let joint = refine(&with_source, self.condition_and_target.iter().copied());
        let counts = [&joint, &with_source, &self.condition_and_target, &self.condition]
            .map(|classes| others(classes, self.search.window));
        let rows = (0..self.search.rows).filter(|row| counts[0][*row] >= self.search.k);
        rows.map(|row| (row, counts.each_ref().map(|counts| counts[row]))).collect()
    }
}
