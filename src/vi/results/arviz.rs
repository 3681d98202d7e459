//! Draws as the JSON of the dictionary that `arviz.from_dict` takes.

use super::{Draws, LogLikelihood, Predictive, csv::shortest, draws::Statistic};
use crate::{
    formula::Array,
    vi::model::{Site, Values},
};
use burn::backend::TensorMetadata;
use std::{
    collections::HashSet,
    io::{self, Write},
};

/// A file for ArviZ, in the making. [`Draws::to_arviz`] begins one, and has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Export<'a> {
    draws: &'a Draws,
    log_likelihood: Option<&'a LogLikelihood>,
    predictive: Option<&'a Predictive>,
    prior: Option<&'a Predictive>,
}

impl Draws {
    /// The draws, with their chains, shapes and sampler statistics, as JSON for ArviZ 1:
    ///
    /// ```python
    /// groups = json.load(open("fit.json", "rb"))
    /// data = arviz.from_dict({group: {name: numpy.array(x) for name, x in groups[group].items()} for group in groups})
    /// ```
    ///
    /// An observation with no name is `observed_0`, by its position. xarray forbids `/` in a name, so that is written as
    /// `∕`, and a name that is taken, such as `chain` or `draw`, gains an underscore.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// let device = Device::flex();
    /// let model = |t: &mut vi::Trace| {
    ///     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
    ///     t.observe_as("count", &Poisson::new(rate), 3.0);
    /// };
    /// let posterior = vi::infer(model, &device)?;
    /// let (terms, simulated) = (posterior.log_likelihood(model), posterior.predictive(model, Key::new(0)));
    /// let prior = vi::prior_predictive(model, &device, Key::new(1), 500);
    ///
    /// let mut file = Vec::new(); // or `File::create("fit.json")?`
    /// let export: vi::Export = posterior.to_arviz();
    /// export.with_log_likelihood(&terms).with_predictive(&simulated).with_prior(&prior).write_json(&mut file)?;
    /// assert!(String::from_utf8(file)?.contains(r#""observed_data":{"count":[3.0]}"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "InferenceData", alias = "export")]
    pub fn to_arviz(&self) -> Export<'_> {
        Export { draws: self, log_likelihood: None, predictive: None, prior: None }
    }
}

/// A variable's shape, and the text of its entries in row-major order, which is made when it is written.
type Entries<'a> = (Vec<usize>, Box<dyn FnOnce() -> Box<dyn Iterator<Item = String> + 'a> + 'a>);

impl<'a> Export<'a> {
    /// Adds the groups `log_likelihood` and `observed_data`. [`Draws::to_arviz`] has an example.
    pub fn with_log_likelihood(self, log_likelihood: &'a LogLikelihood) -> Self {
        Self { log_likelihood: Some(log_likelihood), ..self }
    }

    /// Adds the groups `posterior_predictive` and `observed_data`. [`Draws::to_arviz`] has an example.
    pub fn with_predictive(self, predictive: &'a Predictive) -> Self {
        Self { predictive: Some(predictive), ..self }
    }

    /// Adds the groups `prior`, `prior_predictive` and `observed_data`. [`Draws::to_arviz`] has an example.
    pub fn with_prior(self, prior: &'a Predictive) -> Self {
        Self { prior: Some(prior), ..self }
    }

    /// Each number reads back to the same float. NaN and ∞ are spelled as Python's `json` reads them.
    /// [`Draws::to_arviz`] has an example.
    ///
    /// # Errors
    /// If the writer fails, or the log-likelihood or the predictions have another number of draws than the posterior.
    /// Nothing is written in that case.
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        let (draws, count) = (self.draws, self.draws.count());
        let [terms, simulated, prior] = [
            self.log_likelihood.map(|all| &all.0),
            self.predictive.map(|all| &all.sites),
            self.prior.map(|all| &all.sites),
        ]
        .map(|sites| sites.map_or(&[][..], Vec::as_slice));
        if let Some(site) = terms.iter().chain(simulated).find(|site| site.values.dims()[0] != count) {
            let message = format!(
                "write_json: the posterior has {count} draws, and a group has {}",
                site.values.dims()[0]
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let by_chain = |chains: usize, array: Array| {
            numbers([&[chains, array.dims()[0] / chains], &array.dims()[1..]].concat(), array)
        };
        let of_values = |all: &[Values], chains: usize| {
            Vec::from_iter(all.iter().map(|Values { name, shape, rows, .. }| {
                let array = Array::from(rows.clone()).reshape(&[&rows.dims()[..1], shape].concat());
                (name.clone(), by_chain(chains, array))
            }))
        };
        let of_sites =
            |sites: &[Site], chains: usize| named(sites, |site| by_chain(chains, site.values.clone()));
        let observed =
            [terms, simulated, prior].into_iter().find(|sites| !sites.is_empty()).unwrap_or_default();
        let groups = [
            ("posterior", of_values(&draws.values, draws.chains)),
            ("sample_stats", statistics(draws)),
            ("log_likelihood", of_sites(terms, draws.chains)),
            ("posterior_predictive", of_sites(simulated, draws.chains)),
            ("prior", of_values(self.prior.map_or(&[], |prior| &prior.values), 1)),
            ("prior_predictive", of_sites(prior, 1)),
            (
                "observed_data",
                named(observed, |site| numbers(site.data.dims()[1..].into(), site.data.clone())),
            ),
        ];
        let mut writer = io::BufWriter::new(writer);
        for (position, (name, variables)) in groups.into_iter().filter(|(_, all)| !all.is_empty()).enumerate()
        {
            write!(writer, "{}\"{name}\":", if position == 0 { "{" } else { ",\n" })?;
            write_group(&mut writer, variables)?;
        }
        writer.write_all(b"}\n")?;
        writer.flush()
    }
}

fn named<'a>(sites: &[Site], entries: impl Fn(&Site) -> Entries<'a>) -> Vec<(String, Entries<'a>)> {
    let name =
        |position: usize, site: &Site| site.name.clone().unwrap_or_else(|| format!("observed_{position}"));
    sites.iter().enumerate().map(|(position, site)| (name(position, site), entries(site))).collect()
}

fn numbers(shape: Vec<usize>, array: Array) -> Entries<'static> {
    let texts = move || -> Box<dyn Iterator<Item = String>> {
        let dtype = array.tensor().dtype();
        Box::new(array.read().into_iter().map(move |x| spelled(x, dtype)))
    };
    (shape, Box::new(texts))
}

fn spelled(x: f64, dtype: burn::tensor::DType) -> String {
    shortest(x, dtype).replace("inf", "Infinity")
}

fn statistics(draws: &Draws) -> Vec<(String, Entries<'static>)> {
    let weights = (!draws.log_weights.is_empty())
        .then(|| ("log_weight", Statistic::Numbers(draws.log_weights.clone())));
    let entries = |(name, statistic): (&str, Statistic)| {
        let texts = move || -> Box<dyn Iterator<Item = String>> {
            match statistic {
                Statistic::Flags(all) => Box::new(all.into_iter().map(|flag| flag.to_string())),
                Statistic::Counts(all) => Box::new(all.into_iter().map(|count| count.to_string())),
                Statistic::Numbers(all) => {
                    Box::new(all.into_iter().map(|x| spelled(x, burn::tensor::DType::F64)))
                }
            }
        };
        let entries: Entries = (vec![draws.chains, draws.count() / draws.chains], Box::new(texts));
        (name.into(), entries)
    };
    draws.statistics.iter().cloned().chain(weights).map(entries).collect()
}

fn write_group(writer: &mut impl Write, variables: Vec<(String, Entries)>) -> io::Result<()> {
    // ArviZ names a variable's own axes after it.
    let mut taken = HashSet::from(["chain", "draw"].map(String::from));
    for (name, (shape, _)) in &variables {
        taken.extend((0..shape.len()).map(|axis| format!("{name}_dim_{axis}")));
    }
    for (position, (name, (shape, texts))) in variables.into_iter().enumerate() {
        let mut name = name.replace('/', "∕");
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        writer.write_all(if position == 0 { b"{" } else { b"," })?;
        serde_json::to_writer(&mut *writer, &name)?;
        writer.write_all(b":")?;
        write_nested(writer, &shape, &mut texts())?;
    }
    writer.write_all(b"}")
}

/// `serde_json` would write NaN and ∞ alike, as `null`.
fn write_nested(
    writer: &mut impl Write,
    shape: &[usize],
    texts: &mut dyn Iterator<Item = String>,
) -> io::Result<()> {
    let Some((length, inner)) = shape.split_first() else {
        return writer.write_all(texts.next().expect("there is an entry for each place").as_bytes());
    };
    writer.write_all(b"[")?;
    for index in 0..*length {
        writer.write_all(if index == 0 { b"" } else { b"," })?;
        write_nested(writer, inner, texts)?;
    }
    writer.write_all(b"]")
}
