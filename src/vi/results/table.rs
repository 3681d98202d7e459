//! Results as text in columns.

use std::fmt;

/// Each row is a name and its cells, which line up on the right.
pub fn write_table<'a>(
    formatter: &mut fmt::Formatter,
    header: &[&str],
    rows: impl Iterator<Item = (&'a str, Vec<String>)>,
) -> fmt::Result {
    // A control character in a name would break the table, or command the terminal.
    let escaped = |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    let mut lines = vec![Vec::from_iter([""].iter().chain(header).map(|cell| cell.to_string()))];
    lines.extend(rows.map(|(name, cells)| [vec![name.chars().map(escaped).collect()], cells].concat()));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).fold(0, usize::max);
    let widths = Vec::from_iter((0..=header.len()).map(width));
    for line in &lines {
        write!(formatter, "{:1$}", line[0], widths[0])?;
        for (cell, width) in line.iter().zip(&widths).skip(1) {
            write!(formatter, "  {cell:>width$}")?;
        }
        writeln!(formatter)?;
    }
    Ok(())
}

/// The numbers have three decimals, or as many as show two digits of the spread.
pub fn in_units_of(mean: f64, sd: f64, numbers: &[f64]) -> Vec<String> {
    let spread = if sd > 1e-9 * mean.abs() { sd } else { mean.abs() / 100.0 };
    let decimals = if spread > 0.0 { (1.0 - spread.log10().floor()).max(3.0) as usize } else { 3 };
    let number =
        |x: &f64| if decimals > 7 || x.abs() >= 1e9 { format!("{x:.4e}") } else { format!("{x:.decimals$}") };
    numbers.iter().map(number).collect()
}
