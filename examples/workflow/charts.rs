//! The plots of each step.

use crate::{
    common::{plot::Chart, values},
    model::{DAYS, Data, SLOPE},
};
use burn_prob::{mcmc, vi};
use plotters::chart::SeriesLabelPosition;

/// Each day's temperature with the 5 and 95% quantiles of its simulated rentals, from the coldest day on.
fn band(data: &Data, simulated: &vi::Predictive) -> Vec<[f64; 3]> {
    let draws = values(simulated.get::<2>("rentals").transpose());
    let days = values(data.celsius.clone()).into_iter().zip(draws.chunks(draws.len() / DAYS));
    let mut band = Vec::from_iter(days.map(|(celsius, draws)| {
        let mut draws = draws.to_vec();
        draws.sort_by(f64::total_cmp);
        [celsius, draws[draws.len() / 20], draws[draws.len() * 19 / 20]]
    }));
    band.sort_by(|a, b| a[0].total_cmp(&b[0]));
    band
}

fn with_band(chart: Chart, label: &str, band: &[[f64; 3]], scale: fn(f64) -> f64) -> Chart {
    [1, 2]
        .into_iter()
        .fold(chart, |chart, edge| chart.line(label, band.iter().map(|day| (day[0], scale(day[edge])))))
}

fn days(data: &Data) -> impl Iterator<Item = (f64, f64)> {
    values(data.celsius.clone()).into_iter().zip(values(data.rentals.clone()))
}

pub fn priors(data: &Data, priors: [(&str, &vi::Predictive); 2]) -> Chart {
    let decades = |count: f64| (1.0 + count).log10();
    let chart = Chart::new("Prior predictive, 5 to 95%", "°C", "log₁₀ (1 + rentals)");
    let chart = chart.dots("", days(data).map(|(celsius, rentals)| (celsius, decades(rentals))));
    let chart = priors
        .into_iter()
        .fold(chart, |chart, (label, prior)| with_band(chart, label, &band(data, prior), decades));
    chart.legend(SeriesLabelPosition::UpperLeft)
}

pub fn slopes(posteriors: [(&str, &vi::Draws); 2]) -> Chart {
    const BIN: f64 = 0.0005;
    let (mut chart, mut top) = (Chart::new("The slope's posterior", "slope, for each °C", "density"), 0.0f64);
    for (label, draws) in posteriors {
        let mut bins =
            Vec::from_iter(values(draws.get::<2>("slope")).iter().map(|slope| (slope / BIN).round()));
        bins.sort_by(f64::total_cmp);
        let density = |bin: &[f64]| (bin[0] * BIN, bin.len() as f64 / bins.len() as f64 / BIN);
        let points = Vec::from_iter(bins.chunk_by(|a, b| a == b).map(density));
        top = points.iter().fold(top, |top, point| top.max(point.1));
        chart = chart.line(label, points);
    }
    chart.dashes("truth", [(SLOPE, 0.0), (SLOPE, top)]).legend(SeriesLabelPosition::UpperLeft)
}

pub fn chains(posterior: &mcmc::Posterior) -> Chart {
    let draws = values(posterior.get::<2>("concentration"));
    let chains = draws.chunks(draws.len() / posterior.chains()).take(3).enumerate();
    chains.fold(Chart::new("Three of the chains", "draw", "concentration"), |chart, (index, chain)| {
        chart.line(&format!("chain {index}"), (0..100).map(f64::from).zip(chain.iter().copied()))
    })
}

pub fn predictions(name: &str, data: &Data, simulated: &vi::Predictive) -> Chart {
    let top = days(data).fold(0.0, |top: f64, day| top.max(day.1));
    let chart = Chart::new(&format!("{name}: posterior predictive"), "°C", "rentals").dots("", days(data));
    let chart = with_band(chart, "5 to 95%", &band(data, simulated), |count| count);
    chart.y_range(0.0..1.1 * top).legend(SeriesLabelPosition::UpperLeft)
}

pub fn left_out(data: &Data, models: [(&str, &vi::Loo); 2]) -> Chart {
    let chart = Chart::new("Each day, left out", "rentals", "log predictive density");
    let chart = models.into_iter().fold(chart, |chart, (label, loo)| {
        chart.dots(label, values(data.rentals.clone()).into_iter().zip(loo.pointwise.iter().copied()))
    });
    chart.legend(SeriesLabelPosition::LowerLeft)
}
