//! The book's table of families and methods, from the traits that the compiler finds.
//!
//! If `CATALOGUE` names a folder, the table and the curves are written there for `tools/families.py`.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::{prelude::*, transform};
use std::marker::PhantomData;

/// Where a bound holds, the inherent method is chosen over that of [`Lacks`].
struct Probe<P, const D: usize>(PhantomData<P>);

fn probe<P: Distribution<D>, const D: usize>(_: &P) -> Probe<P, D> {
    Probe(PhantomData)
}

macro_rules! probes {
    ($($method:ident $trait:ident),*) => {
        trait Lacks {
            $(fn $method(&self) -> bool { false })*
        }
        impl<P, const D: usize> Lacks for Probe<P, D> {}
        $(impl<P: $trait<D>, const D: usize> Probe<P, D> {
            fn $method(&self) -> bool { true }
        })*
    };
}
probes!(rsample Reparameterized, entropy Entropy, moments Moments, mode Mode, cdf Cdf);

#[derive(Default)]
struct Catalogue {
    table: String,
    /// A line for each curve, with tabs between the family, its arguments, the values and their densities.
    curves: String,
}

impl Catalogue {
    fn add_row(&mut self, family: &str, calls: &[&str], abilities: [bool; 5]) {
        let calls = Vec::from_iter(calls.iter().map(|call| format!("`{}`", call.replace(".clone()", ""))))
            .join("<br>");
        let marks = abilities.map(|has| if has { "yes" } else { "" }).join(" | ");
        self.table += &format!("| `{family}` | {calls} | {marks} |\n");
    }

    fn add_curve(
        &mut self,
        family: &str,
        label: &str,
        p: impl Distribution<1, Kind = Float>,
        range: [f64; 2],
    ) {
        let ([low, high], is_discrete) = (range, matches!(p.support(), burn_prob::Support::Integers(..)));
        let steps = if is_discrete { high - low } else { 300.0 };
        let values = Vec::from_iter((0..=steps as u32).map(|i| low + (high - low) * f64::from(i) / steps));
        let densities = read(p.prob(vector(&values, &Device::flex(), DType::F64)));
        assert!(densities.iter().all(|density| *density >= 0.0), "{family}({label}): {densities:?}");
        self.curves += &format!("{family}\t{label}\t{is_discrete}\t{values:?}\t{densities:?}\n");
    }
}

/// A line has a family's constructors, whose arguments are variables in scope. After `on`, a range and
/// some arguments for the first constructor give its plot.
macro_rules! rows {
    ($catalogue:ident, $($family:ident $($new:ident $arguments:tt),+ $(on $range:tt $($numbers:tt),+)?;)*) => {$(
        let calls = [$(concat!(stringify!($new), stringify!($arguments))),+];
        let [first, ..] = [$($family::$new $arguments),+];
        let found = probe(&first);
        let abilities = [found.rsample(), found.entropy(), found.moments(), found.mode(), found.cdf()];
        $catalogue.add_row(stringify!($family), &calls, abilities);
        rows!(@curves $catalogue $family [$($new)+] $($range $($numbers)+)?);
    )*};
    (@curves $catalogue:ident $family:ident [$new:ident $($other:ident)*] $($range:tt $($numbers:tt)+)?) => {$($(
        $catalogue.add_curve(stringify!($family), stringify!($numbers), $family::$new $numbers, $range.map(f64::from));
    )+)?};
}

fn on_the_line(catalogue: &mut Catalogue) {
    let [loc, scale, rate, log_rate, concentration, concentration1, concentration0, alpha] = [0.5; 8];
    let power = 1.5;
    let [df, df1, df2, temperature, probs, logits, mean, value] = [0.5; 8];
    let [asymmetry, skewness, peak, dispersion, rate1, rate2] = [0.5; 6];
    let ([low, high, total_count], [population, successes, draws], exponent) = ([0, 1, 2], [2, 1, 1], 2);
    rows! {
        catalogue,
        AsymmetricLaplace new(loc, scale, asymmetry) on [-6, 6] (0, 1, 0.5), (2, 1, 2);
        Beta new(concentration1, concentration0) on [0, 1] (2, 5), (0.5, 0.5);
        Cauchy new(loc, scale) on [-6, 6] (0, 1), (2, 0.5);
        Chi2 new(df) on [0, 12] (2), (5);
        ContinuousBernoulli from_probs(probs), from_logits(logits) on [0, 1] (0.1), (0.7);
        Exponential new(rate) on [0, 5] (0.5), (2);
        FisherSnedecor new(df1, df2) on [0, 4] (2, 5), (20, 20);
        Gamma new(concentration, rate) on [0, 8] (2, 1), (9, 2);
        GeneralizedExtremeValue new(loc, scale, concentration) on [-3, 7] (0, 1, 0.3), (0, 1, -0.4);
        GeneralizedNormal new(loc, scale, power) on [-3, 3] (0, 1, 1), (0, 1, 8);
        GeneralizedPareto new(loc, scale, concentration) on [0, 4] (0, 1, 1), (0, 2, -0.6);
        Gumbel new(loc, scale) on [-3, 9] (0, 1), (2, 2);
        HalfCauchy new(scale) on [0, 6] (1), (3);
        HalfNormal new(scale) on [0, 6] (1), (2);
        InverseGamma new(concentration, rate) on [0, 3] (1, 1), (3, 1);
        InverseGaussian new(mean, concentration) on [0, 3] (1, 1), (1, 8);
        Kumaraswamy new(concentration1, concentration0) on [0, 1] (2, 5), (0.5, 0.5);
        Laplace new(loc, scale) on [-6, 6] (0, 1), (2, 2);
        Logistic new(loc, scale) on [-6, 6] (0, 1), (2, 0.5);
        LogNormal new(loc, scale) on [0, 4] (0, 1), (0, 0.25);
        Normal new(loc, scale) on [-4, 4] (0, 1), (1, 0.5);
        Pareto new(scale, alpha) on [0, 5] (1, 2), (2, 1);
        RelaxedBernoulli from_probs(temperature, probs), from_logits(temperature, logits) on [0, 1] (0.5, 0.3), (2, 0.3);
        SkewNormal new(loc, scale, skewness) on [-3, 3] (0, 1, 4), (0, 1, -1);
        StudentT new(df, loc, scale) on [-5, 5] (1, 0, 1), (30, 0, 1);
        TanhNormal new(loc, scale) on [-1, 1] (0, 0.5), (0.3, 1);
        Triangular new(low, high, peak) on [-1, 4] (0, 3, 1), (0, 2, 2);
        TruncatedNormal new(loc, scale, low, high) on [-2, 4] (0, 1, -1, 2), (0, 2, 1, 3);
        Tweedie new(mean, dispersion, power) on [0.01, 10.0] (3, 1.5, 1.4), (3, 1.5, 1.08);
        Uniform new(low, high) on [-2, 3] (0, 1), (-1, 2);
        VonMises new(loc, concentration) on [-3, 3] (0, 1), (2, 4);
        Weibull new(scale, concentration) on [0, 3] (1, 1), (1, 4);
        WrappedCauchy new(loc, concentration) on [-3, 3] (0, 0.3), (2, 0.7);
        Bernoulli from_probs(probs), from_logits(logits) on [0, 1] (0.2), (0.6);
        BetaBinomial new(concentration1, concentration0, total_count) on [0, 12] (2, 5, 12), (0.5, 0.5, 12);
        Binomial from_probs(total_count, probs), from_logits(total_count, logits) on [0, 12] (12, 0.2), (12, 0.6);
        Delta new(value);
        DiscreteUniform new(low, high) on [-2, 8] (1, 6), (-1, 2);
        Geometric from_probs(probs), from_logits(logits) on [0, 10] (0.2), (0.6);
        Hypergeometric new(population, successes, draws) on [0, 12] (50, 10, 12), (20, 14, 12);
        NegativeBinomial from_probs(total_count, probs), from_logits(total_count, logits), from_mean(mean, concentration)
            on [0, 15] (2, 0.5), (10, 0.4);
        Poisson new(rate), from_log_rate(log_rate) on [0, 15] (1), (6);
        Skellam new(rate1, rate2) on [-6, 10] (1, 1), (6, 2);
        Zipf new(exponent) on [1, 10] (1.2), (2);
    }
}

fn with_events(catalogue: &mut Catalogue) {
    let (row, identity) = (Tensor::<2>::ones([1, 2], &Device::flex()), Tensor::<2>::eye(2, &Device::flex()));
    let [probs, logits, concentration, loc, scale, cutpoints, cov_diag] = [&row; 7];
    let [scale_tril, covariance, precision, cov_factor] = [&identity; 4];
    let one = row.clone().narrow(1, 0, 1);
    let [scale_tril_row, covariance_row] = [&one; 2];
    let [scale_tril_column, covariance_column] = [&identity; 2];
    let (total_count, temperature, predictor, df, dim) = (2, 0.5, 0.0, 3.0, 2);
    rows! {
        catalogue,
        Categorical from_probs(probs), from_logits(logits);
        OrderedLogistic new(predictor, cutpoints);
        PlackettLuce from_probs(probs), from_logits(logits);
        OneHotCategorical from_probs(probs), from_logits(logits);
        OneHotCategoricalStraightThrough from_probs(probs), from_logits(logits);
        RelaxedOneHotCategorical from_probs(temperature, probs), from_logits(temperature, logits);
        Multinomial from_probs(total_count, probs), from_logits(total_count, logits);
        Dirichlet new(concentration);
        DirichletMultinomial new(concentration, total_count);
        LogisticNormal new(loc, scale);
        MultivariateNormal from_scale_tril(loc, scale_tril), from_covariance(loc, covariance), from_precision(loc, precision);
        LowRankMultivariateNormal new(loc, cov_factor, cov_diag);
        MultivariateStudentT new(df, loc, scale_tril);
        MatrixNormal new(loc, scale_tril_row, scale_tril_column), from_covariance(loc, covariance_row, covariance_column);
        Wishart from_scale_tril(df, scale_tril), from_covariance(df, covariance), from_precision(df, precision);
        InverseWishart from_scale_tril(df, scale_tril), from_covariance(df, covariance), from_precision(df, precision);
    }
    let concentration = 1.0;
    rows!(catalogue, LKJ new(dim, concentration); LKJCholesky new(dim, concentration); VonMisesFisher new(loc, concentration););
}

/// Each is shown over a base that has every method.
fn wrappers(catalogue: &mut Catalogue) {
    let row = Tensor::<2>::ones([1, 2], &Device::flex());
    let (normal, mask, transform) =
        (|| Normal::new(&row, 1.0), row.clone().greater_elem(0.0), transform::Exp);
    let (loc, scale, axes, gate, gate_logits) = (0.0, 1.0, 1, 0.5, 0.0);
    let (weights, components) = (Categorical::from_probs(&row), normal());
    macro_rules! over_a_base {
        ($base:ident: $($row:tt)*) => {
            let $base = normal();
            rows!(catalogue, $($row)*;);
        };
    }
    over_a_base!(base: Affine new(base, loc, scale));
    over_a_base!(base: Independent new(base, axes));
    over_a_base!(base: Masked new(base, mask));
    over_a_base!(base: Transformed new(base, transform));
    let base = normal();
    rows!(catalogue, ZeroInflated from_probs(base.clone(), gate), from_logits(base.clone(), gate_logits););
    let (low, high, levels, values, censored) = (0, 1, 2, &row, row.clone().greater_elem(0.0));
    over_a_base!(base: Truncated new(base, low, high));
    over_a_base!(base: Censored new(base.clone(), low, high), right(base.clone(), values, censored.clone()), left(base, values, censored));
    over_a_base!(base: Discretized new(base.clone(), low, high), with_levels(base, low, high, levels));
    over_a_base!(base: Folded new(base));
    rows!(catalogue, MixtureSameFamily new(weights.clone(), components););
    let components = (normal(), normal());
    rows!(catalogue, Mixture new(weights, components););
}

#[test]
fn the_book_lists_what_each_family_has() {
    let sections = [on_the_line, with_events, wrappers].map(|section| {
        let mut catalogue = Catalogue::default();
        section(&mut catalogue);
        catalogue
    });
    if let Ok(folder) = std::env::var("CATALOGUE") {
        let tables = Vec::from_iter(sections.iter().map(|section| section.table.as_str())).join("\n");
        for (name, text) in [("tables", &tables), ("curves", &sections[0].curves)] {
            std::fs::write(format!("{folder}/{name}"), text).expect("the folder can be written");
        }
        return;
    }
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/book/src/families.md"));
    let page = page.expect("the book has the page").replace("\r\n", "\n");
    assert!(sections.iter().all(|section| page.contains(&section.table)), "run `python tools/families.py`");
}
