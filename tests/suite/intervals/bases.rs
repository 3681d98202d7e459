//! Each wrapper over each kind of base, in each dtype: its draws, tails, quantiles and intervals agree.

use super::*;

const DRAWS: usize = 4000;

fn check<P: Cdf<1, Kind = Float>>(what: &str, dtype: DType, build: impl Fn(Tensor<1>) -> P) {
    let (what, slack) = (format!("{what} in {dtype:?}"), 8.0 * epsilon(dtype).max(1e-6));
    let one = tracked(numbers(&[1.0], dtype));
    let p = build(one.clone());
    assert_eq!(p.validate(), Ok(()), "{what}");
    let draws = p.sample_with(Key::new(1), [DRAWS]);
    let log_prob = p.log_prob(&draws);
    assert_eq!([draws.dtype(), log_prob.dtype()], [dtype; 2], "{what}");
    let (mut draws, scores) = (read(draws), read(log_prob.clone()));
    let unscored = (0..DRAWS).find(|i| !scores[*i].is_finite());
    assert_eq!(unscored.map(|i| (draws[i], scores[i])), None, "{what}");
    let slope = read(one.grad(&log_prob.mean().backward()).expect("a gradient"))[0];
    assert!(!slope.is_nan(), "{what}");

    draws.sort_by(f64::total_cmp);
    let cuts = [0.1, 0.3, 0.5, 0.7, 0.9].map(|share| draws[(share * DRAWS as f64) as usize]);
    let at = numbers(&cuts, dtype).autodiff();
    let (cdf, sf) = (read(p.cdf(&at)), read(p.sf(&at)));
    let between = read(p.log_prob_between(at.clone().narrow(0, 0, 4), at.narrow(0, 1, 4)));
    for (i, cut) in cuts.iter().enumerate() {
        let share = draws.partition_point(|x| x <= cut) as f64 / DRAWS as f64;
        assert!((cdf[i] - share).abs() < 0.03 + slack, "{what}: cdf({cut}) is {}, not {share}", cdf[i]);
        assert!(
            (cdf[i] + sf[i] - 1.0).abs() < slack,
            "{what}: the sides at {cut} are {} and {}",
            cdf[i],
            sf[i]
        );
        if i > 0 {
            let (found, expected) = (between[i - 1].exp(), cdf[i] - cdf[i - 1]);
            assert!(
                (found - expected).abs() < slack,
                "{what}: the mass up to {cut} is {found}, not {expected}"
            );
        }
    }
    let shares = [0.125, 0.4375, 0.8125];
    let lower = read(p.icdf(numbers(&shares, dtype).autodiff()));
    let upper = read(p.isf(numbers(&shares.map(|share| 1.0 - share), dtype).autodiff()));
    for (i, share) in shares.into_iter().enumerate() {
        let [least, most] = [share - 0.03, share + 0.03].map(|share| draws[(share * DRAWS as f64) as usize]);
        let fits = |x: f64| least - slack * least.abs() <= x && x <= most + slack * most.abs();
        assert!(
            fits(lower[i]) && fits(upper[i]),
            "{what}: {share} is at {lower:?} and {upper:?}, not {least} to {most}"
        );
    }
}

/// A line has a name, a base that is made from a tensor of 1, and two bounds.
macro_rules! bases {
    ($($name:ident |$one:ident| $base:expr, $low:expr, $high:expr;)*) => {$(
        #[test]
        fn $name() {
            for dtype in [DType::F32, DType::F64, DType::F16] {
                check("Truncated", dtype, |$one| Truncated::new($base, $low, $high));
                check("Censored", dtype, |$one| Censored::new($base, $low, $high));
                check("Discretized", dtype, |$one| Discretized::with_levels($base, $low, $high, 8));
                check("Folded", dtype, |$one| Folded::new($base));
            }
        }
    )*};
}

fn two_normals(one: Tensor<1>) -> MixtureSameFamily<Normal<1>> {
    let pair = |values: [f64; 2]| numbers(&values, one.dtype()).autodiff();
    MixtureSameFamily::new(Categorical::from_probs(pair([0.3, 0.7])), Normal::new(pair([-1.0, 2.0]), &one))
}

bases! {
    a_density |one| StudentT::new(3, one, 2), -0.3, 4.1;
    counts |one| Poisson::new(one * 4).shifted(-3), -1, 3;
    scaled_counts |one| Poisson::new(one * 4).scaled(-0.1), -0.6, -0.3;
    an_atom_inside |one| ZeroInflated::from_probs(Normal::new(one, 2), 0.3), -1, 2;
    an_atom_on_a_bound |one| ZeroInflated::from_probs(Exponential::new(one), 0.3), 0, 2;
    claims |one| Tweedie::new(one, 1, 1.5), 0, 2;
    a_falling_transform |one| Normal::new(one, 0.5).transformed(transform::Exp).scaled(-2), -9, -3;
    a_truncated_base |one| Truncated::new(Laplace::new(one, 2), -2, 3), -1, 5;
    a_censored_base |one| Censored::new(Laplace::new(one, 2), -2, 3), -1, 5;
    a_discretized_base |one| Discretized::new(Normal::new(one, 2), -2, 3), -1, 5;
    a_folded_base |one| Folded::new(Normal::new(one, 2)), 0.5, 3;
}

/// A mixture's values have size 1 on the axis of its components.
#[test]
fn a_mixture() {
    let column = |values: &[f64]| numbers(values, DType::F32).autodiff().reshape([values.len(), 1]);
    let base = two_normals(numbers(&[1.0], DType::F32).autodiff());
    let total = read(base.cdf(3.0) - base.cdf(0.0))[0];
    let cut = Truncated::new(base.clone(), 0, 3);
    assert_close(&read(cut.prob(column(&[1.0]))), &[read(base.prob(1.0))[0] / total], 1e-6);
    let draws = cut.sample_with(Key::new(0), [DRAWS, 1]);
    let shares = read(cut.cdf(draws));
    assert!(kolmogorov(shares.clone(), shares) < 2.0);
    let levels = Discretized::new(base, -2, 2).prob(column(&[-2.0, -1.0, 0.0, 1.0, 2.0]));
    assert_close(&read(levels.sum()), &[1.0], 1e-6);
}
