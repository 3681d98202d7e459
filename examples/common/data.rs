//! The data sets in `examples/data`, which are built into the program.

use burn::prelude::*;
use burn_prob::prelude::*;

/// Rows of features, each with a label.
#[derive(Clone, Debug)]
pub struct Table {
    /// `[rows, features]`.
    pub features: Tensor<2>,
    /// `[rows]`.
    pub labels: Tensor<1>,
}

/// 1,797 images of 8 × 8 pixels from 0 to 16, labelled with their digit.
pub fn digits(device: &Device) -> Table {
    Table::read(include_bytes!("../data/digits.csv"), device).expect("digits.csv holds numbers")
}

/// The log probability of each test image of a digit, if each pixel follows its own histogram of the 17 levels.
pub fn independent_pixels(train: &Tensor<2>, test: &Tensor<2>) -> Tensor<2> {
    let counts = train.clone().one_hot::<3>(17).sum_dim(0);
    // Half a count keeps unseen levels possible.
    let pixels = Categorical::from_probs(counts + 0.5);
    pixels.to_event(2).log_prob(test.clone().int().unsqueeze_dim::<3>(2)).squeeze_dim(2)
}

/// 569 biopsies with 30 features, labelled 1 if malignant and 0 if not.
pub fn wdbc(device: &Device) -> Table {
    Table::read(include_bytes!("../data/wdbc.csv"), device).expect("wdbc.csv holds numbers")
}

/// The numbers below `count`, in the order that `key` picks.
pub fn permutation(key: Key, count: usize, device: &Device) -> Tensor<1, Int> {
    let uniforms = Uniform::new(0.0, 1.0).to_device(&Device::flex()).sample_with(key, [count]);
    Tensor::from_data(uniforms.argsort(0).into_data(), device)
}

impl Table {
    /// The label is the last column.
    fn read(bytes: &[u8], device: &Device) -> csv::Result<Self> {
        let mut reader = csv::Reader::from_reader(bytes);
        let width = reader.headers()?.len() - 1;
        let rows: Vec<Vec<f64>> = reader.deserialize().collect::<csv::Result<_>>()?;
        let all = Tensor::<2>::from_data(TensorData::new(rows.concat(), [rows.len(), width + 1]), device);
        let labels = all.clone().slice_dim(1, width..).squeeze_dim(1);
        Ok(Self { features: all.slice_dim(1, ..width), labels })
    }

    pub fn rows(&self) -> usize {
        self.labels.dims()[0]
    }

    /// The rows to train on, and `held_out` others that `key` picks.
    pub fn split(&self, key: Key, held_out: usize) -> [Self; 2] {
        let order = permutation(key, self.rows(), &self.labels.device());
        [held_out..self.rows(), 0..held_out].map(|range| {
            let rows = order.clone().slice_dim(0, range);
            let features = self.features.clone().select(0, rows.clone());
            Self { features, labels: self.labels.clone().select(0, rows) }
        })
    }

    /// Shifted and scaled as gives each feature of `reference` mean 0 and variance 1.
    pub fn standardized_by(&self, reference: &Self) -> Self {
        let (variance, mean) = reference.features.clone().var_mean_bias(0);
        Self { features: (self.features.clone() - mean) / variance.sqrt(), ..self.clone() }
    }
}
