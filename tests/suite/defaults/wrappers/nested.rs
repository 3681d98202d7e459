//! Each wrapper inside each other one, over each kind of base.
//!
//! Those with a distribution function are checked against it, and against their draws. `Masked` and `Independent`
//! have none, so a nest that holds one is checked against the same nest without it.

use super::*;
use burn_prob::transform::Softplus;

const DRAWS: usize = 1000;

type Method<'a> = &'a dyn Fn(Tensor<3>) -> Tensor<3>;

fn at(method: Method, values: &[f64]) -> Vec<f64> {
    read(method(double(values).reshape([values.len(), 1, 1])))
}

fn check_law(name: &str, p: &impl Cdf<2, Kind = Float>) {
    let draws = read(p.sample_with(Key::new(1), [DRAWS, 1, 1]));
    check_methods(name, draws, [&|x| p.log_prob(x).exp(), &|x| p.cdf(x), &|x| p.sf(x), &|x| p.icdf(x)]);
}

fn check_methods(name: &str, mut draws: Vec<f64>, [prob, cdf, sf, icdf]: [Method; 4]) {
    draws.sort_by(f64::total_cmp);
    let before = |values: &[f64]| Vec::from_iter(values.iter().map(|x| x - 1e-11));
    let through = at(cdf, &draws);
    let distance = kolmogorov(at(cdf, &before(&draws)), through.clone());
    assert!(distance < 2.0, "{name}: the draws are {distance} from the CDF");
    assert!(at(sf, &draws).iter().zip(through).all(|(a, b)| (a + b - 1.0).abs() < 1e-13), "{name}: sf");

    // A value that is drawn twice is an atom.
    let (atoms, others): (Vec<_>, Vec<_>) = draws.chunk_by(|a, b| a == b).partition(|run| run.len() > 1);
    let [points, others] = [&atoms, &others].map(|runs| Vec::from_iter(runs.iter().map(|run| run[0])));
    let mut total = 0.0;
    if !points.is_empty() {
        let [masses, through, below] = [at(prob, &points), at(cdf, &points), at(cdf, &before(&points))];
        for (i, mass) in masses.iter().enumerate() {
            let (jump, share) = (through[i] - below[i], atoms[i].len() as f64 / DRAWS as f64);
            assert!(
                (mass - jump).abs() < 1e-8,
                "{name}: at {}, the mass is {mass} and the jump {jump}",
                points[i]
            );
            assert!((share - mass).abs() < 4.0 * (mass / DRAWS as f64).sqrt(), "{name}: {share} for {mass}");
        }
        let middles = Vec::from_iter(through.iter().zip(below).map(|(a, b)| a.midpoint(b)));
        assert_eq!(at(icdf, &middles), points, "{name}: icdf");
        total += masses.iter().sum::<f64>();
    }
    if !others.is_empty() {
        let some = Vec::from_iter(others.iter().copied().step_by(50));
        let [low, high] = [-1e-8, 1e-8].map(|step| at(cdf, &Vec::from_iter(some.iter().map(|x| x + step))));
        for ((density, low), high) in at(prob, &some).iter().zip(&low).zip(high) {
            let slope = (high - low) / 2e-8;
            assert!(
                (density - slope).abs() < 1e-5 * (1.0 + slope),
                "{name}: density {density}, slope {slope}"
            );
        }
        let quantiles = at(icdf, &at(cdf, &some));
        assert!(
            quantiles.iter().zip(some).all(|(a, b)| (a - b).abs() < 1e-9 * (1.0 + b.abs())),
            "{name}: icdf"
        );
        // The midpoint rule, in four parts between each draw and the next.
        let parts = others.windows(2).flat_map(|ends| {
            let width = (ends[1] - ends[0]) / 4.0;
            (0..4).map(move |i| (ends[0] + (f64::from(i) + 0.5) * width, width))
        });
        let (middles, widths): (Vec<_>, Vec<_>) = parts.unzip();
        total += at(prob, &middles).iter().zip(widths).map(|(density, width)| density * width).sum::<f64>();
    }
    assert!((total - 1.0).abs() < 0.01, "{name}: the total mass is {total}");
}

/// `masked` is `plain` in two rows, with the first left out.
fn check_masked(
    name: &str,
    plain: &impl Distribution<2, Kind = Float>,
    masked: &impl Distribution<2, Kind = Float>,
) {
    let draws = masked.sample_with(Key::new(2), [20, 2, 1]);
    assert_eq!(read(draws.clone()), read(plain.sample_with(Key::new(2), [20, 2, 1])), "{name}");
    let expected = read(plain.log_prob(&draws).slice_fill(s![.., 0..1], 0.0));
    assert!(expected.iter().all(|x| x.is_finite()), "{name}");
    for padded in [draws.clone(), draws.slice_fill(s![.., 0..1], NAN)] {
        assert_eq!(read(masked.log_prob(padded)), expected, "{name}");
    }
}

/// `joint` is `plain`, with its last axis as an event.
fn check_joint(
    name: &str,
    plain: &impl Distribution<2, Kind = Float>,
    joint: &impl Distribution<2, Kind = Float>,
) {
    let draws = joint.sample_with(Key::new(3), [20, 1, 3]);
    let expected = read(plain.log_prob(draws.clone().reshape([20, 3, 1])).sum_dim(1));
    let found = read(joint.log_prob(draws));
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{name}");
}

fn row(values: &[f64]) -> Tensor<2> {
    double(values).unsqueeze()
}

macro_rules! wrap {
    (inflated $p:expr) => {
        ZeroInflated::from_probs($p, 0.25)
    };
    (rising $p:expr) => {
        Affine::new($p, 0.7, 0.1)
    };
    (falling $p:expr) => {
        Affine::new($p, 0.2, row(&[-0.3]))
    };
    (bent $p:expr) => {
        $p.transformed(Softplus)
    };
    (mixed $p:expr) => {
        MixtureSameFamily::new(
            Categorical::from_probs(row(&[0.4, 0.6])),
            Affine::new($p, row(&[0.0, 1.1]), row(&[1.0, 0.7])),
        )
    };
    (masked $p:expr) => {
        Masked::new($p, flags([false, true]).reshape([2, 1]))
    };
}

macro_rules! bases {
    ($check:ident $($wrapper:ident)*) => {
        $check!("continuous", Normal::new(row(&[0.5]), 1.0), $($wrapper)*);
        $check!("discrete", Binomial::from_probs(3, row(&[0.4])), $($wrapper)*);
        $check!("atomic", ZeroInflated::from_probs(Pareto::new(row(&[1.0]), 5.0), 0.3), $($wrapper)*);
    };
}

macro_rules! law {
    ($name:literal, $base:expr, $outer:ident $inner:ident) => {
        check_law(concat!(stringify!($outer $inner), " ", $name), &wrap!($outer wrap!($inner $base)))
    };
}

macro_rules! around_mask {
    ($name:literal, $base:expr, $wrapper:ident) => {
        let plain = wrap!($wrapper $base);
        check_masked($name, &plain, &wrap!($wrapper wrap!(masked $base)));
        check_masked($name, &plain, &wrap!(masked plain.clone()));
    };
}

macro_rules! around_event {
    ($name:literal, $base:expr, $wrapper:ident) => {
        check_joint($name, &wrap!($wrapper $base), &wrap!($wrapper Affine::new($base, row(&[0.0; 3]), 1.0).to_event(1)));
    };
}

/// A mixture's components lie on the last axis, so one takes another only as an event.
macro_rules! nests {
    ($($outer:ident: $($inner:ident)*;)*) => {$(
        #[test]
        fn $outer() {
            bases!(around_mask $outer);
            $(
                bases!(law $outer $inner);
                let (base, name) = (Normal::new(row(&[0.5]), 1.0), stringify!($outer $inner));
                let plain = wrap!($outer wrap!($inner base.clone()));
                check_masked(name, &plain, &wrap!($outer wrap!($inner wrap!(masked base))));
            )*
        }
    )*};
}

nests! {
    inflated: inflated rising falling bent mixed;
    rising: inflated rising falling bent mixed;
    falling: inflated rising falling bent mixed;
    bent: inflated rising falling bent mixed;
    mixed: inflated rising falling bent;
}

#[test]
fn a_transform_of_an_event() {
    bases!(around_event falling);
    bases!(around_event bent);
}

#[test]
fn a_mixture_of_points() {
    law!("point", Delta::new(row(&[0.3])), falling mixed);
    law!("point", Delta::new(row(&[0.3])), bent mixed);
    law!("point", Delta::new(row(&[0.3])), mixed inflated);
}

#[test]
fn a_mixture_of_mixtures() {
    // Rows of two components, with atoms at 0 and 1, and at 1 and 2.
    let shifts = double(&[0.0, 1.0, 1.0, 2.0]).reshape([2, 2]);
    let spikes = ZeroInflated::from_probs(Normal::new(row(&[0.0]), 1.0), 0.5).shifted(shifts);
    let inner = MixtureSameFamily::new(Categorical::from_probs(row(&[0.5, 0.5])), spikes).to_event(1);
    let p = MixtureSameFamily::new(Categorical::from_probs(double(&[0.25, 0.75])), inner).scaled(10.0);
    let normal = |z: f64| (-0.5 * z * z - LN_ROOT_TAU).exp();
    let density = 0.05 * (0.125 * normal(0.5) + 0.5 * normal(0.5) + 0.375 * normal(1.5));
    assert_close(&at(&|x| p.prob(x), &[0.0, 10.0, 20.0, 5.0]), &[0.0625, 0.25, 0.1875, density], 1e-14);
}
