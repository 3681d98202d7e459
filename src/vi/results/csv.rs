//! The draws as CSV.

use super::Draws;
use burn::tensor::DType;
use std::io;

impl Draws {
    /// Writes the draws as CSV, which `pandas.read_csv` opens: a row for each draw, and a column for each
    /// element, named as in a summary. Each number reads back to the same float.
    ///
    /// A name that a spreadsheet would run as a formula, such as `=x`, gets an apostrophe in front.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 2]));
    /// let posterior = vi::posterior(model, &vi::AutoDelta::new(model, &Device::flex()), Key::new(0), 1);
    /// let mut csv = Vec::new(); // or `File::create("draws.csv")?`
    /// posterior.write_csv(&mut csv)?;
    /// let x = posterior.get::<2>("x").into_data();
    /// let x = Vec::from_iter(x.iter::<f32>());
    /// assert_eq!(csv, format!("x[0],x[1]\n{:?},{:?}\n", x[0], x[1]).as_bytes());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the writer fails.
    pub fn write_csv(&self, writer: impl io::Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(writer);
        writer.write_record(self.values.iter().flat_map(|values| values.labels()).map(as_text))?;
        let tables = Vec::from_iter(self.values.iter().map(|values| (values.read(), values.rows.dtype())));
        for draw in 0..self.count() {
            writer.write_record(tables.iter().flat_map(|(all, dtype)| {
                let width = all.len() / self.count();
                all[draw * width..][..width].iter().map(|x| shortest(*x, *dtype))
            }))?;
        }
        writer.flush()
    }
}

fn as_text(name: String) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name }
}

pub fn shortest(x: f64, dtype: DType) -> String {
    if dtype == DType::F64 { format!("{x:?}") } else { format!("{:?}", x as f32) }
}
