//! The default surrogates reject a true null about as often as they should, and a false one nearly always.

use super::{columns, each, noise, pairs};
use burn::prelude::*;
use burn_prob::{
    Key,
    info::{Embedding, Ksg, Problem},
};

const ROWS: usize = 160;

/// Independent series, one for each call.
struct Series(u64);

impl Series {
    fn white(&mut self) -> Vec<f64> {
        self.0 += 1;
        noise(self.0, ROWS)
    }

    fn drifting(&mut self) -> Vec<f64> {
        filtered(&self.white(), [0.9, 0.0])
    }

    fn swinging(&mut self) -> Vec<f64> {
        filtered(&self.white(), [1.8, -0.9])
    }
}

/// An autoregression with these shocks.
fn filtered(shocks: &[f64], [last, earlier]: [f64; 2]) -> Vec<f64> {
    let step = |(now, before): &mut (f64, f64), shock: &f64| {
        (*now, *before) = (last * *now + earlier * *before + shock, *now);
        Some(*now)
    };
    shocks.iter().scan((0.0, 0.0), step).collect()
}

fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    pairs(a, b, |a, b| a + factor * b)
}

fn signs(values: &[f64]) -> Vec<f64> {
    each(values, f64::signum)
}

fn delayed(values: &[f64]) -> Vec<f64> {
    [&[0.0], &values[..ROWS - 1]].concat()
}

fn one(values: &[f64]) -> Tensor<2> {
    columns(&[values])
}

fn mutual(x: &[f64], y: &[f64]) -> Problem {
    Problem::mutual_information(&one(x), &one(y))
}

fn conditional(x: &[f64], y: &[f64], given: &[&[f64]]) -> Problem {
    Problem::conditional_mutual_information(&one(x), &one(y), &columns(given))
}

fn transfer(source: &[f64], target: &[f64]) -> Problem {
    Problem::transfer_entropy(&one(source), &one(target), &Embedding::new())
}

/// In how many of so many problems the estimate passes all its surrogates.
fn wins(problems: u64, surrogates: usize, make: impl Fn(&mut Series) -> Problem) -> usize {
    let mut series = Series(0);
    let problems = (0..problems).map(|seed| make(&mut series).with_surrogates(surrogates, Key::new(seed)));
    let estimates = Ksg::new().estimate_all(&Vec::from_iter(problems)).unwrap().into_iter();
    estimates.filter(|it| it.significance.as_ref().unwrap().p_value == 1.0 / (surrogates + 1) as f64).count()
}

/// Of 60 tests at the level 1/8, 7.5 should reject, and more than 14 do once in 200 times.
#[track_caller]
fn assert_level(make: impl Fn(&mut Series) -> Problem) {
    let rejected = wins(60, 7, make);
    assert!((2..=14).contains(&rejected), "{rejected} of 60 were rejected");
}

#[track_caller]
fn assert_power(make: impl Fn(&mut Series) -> Problem) {
    let rejected = wins(10, 19, make);
    assert!(rejected >= 8, "{rejected} of 10 were rejected");
}

#[test]
fn independent_series_hold_the_level() {
    assert_level(|s| mutual(&s.drifting(), &s.drifting()));
    assert_level(|s| mutual(&signs(&s.drifting()), &signs(&s.drifting())));
    assert_level(|s| transfer(&s.swinging(), &s.swinging()));
}

#[test]
fn a_source_with_several_past_values_holds_the_level() {
    let embedding = Embedding::new().with_source_history(2).with_target_history(2);
    assert_level(|s| Problem::transfer_entropy(&one(&s.swinging()), &one(&s.swinging()), &embedding));
}

#[test]
fn a_common_cause_holds_the_level() {
    assert_level(|s| {
        let z = s.white();
        conditional(&plus(&z, 0.1, &s.white()), &plus(&z, 0.1, &s.white()), &[&z])
    });
    assert_level(|s| {
        let [a, b] = [s.white(), s.white()];
        let product = pairs(&a, &b, |a, b| a * b);
        conditional(&plus(&product, 0.2, &s.white()), &plus(&product, 0.2, &s.white()), &[&a, &b])
    });
}

#[test]
fn a_common_cause_of_series_holds_the_level() {
    assert_level(|s| {
        let z = s.swinging();
        conditional(&plus(&z, 0.3, &s.swinging()), &plus(&z, 0.3, &s.swinging()), &[&z])
    });
    assert_level(|s| {
        let z = s.drifting();
        let [x, y] = [plus(&z, 0.3, &s.drifting()), plus(&delayed(&z), 0.3, &s.white())];
        Problem::conditional_transfer_entropy(&one(&x), &one(&y), &one(&z), &Embedding::new())
    });
}

#[test]
fn a_common_cause_of_discrete_columns_holds_the_level() {
    // Many small classes, whose numbers mean nothing.
    assert_level(|s| {
        let z = each(&s.white(), |z| (15.0 * z).round());
        let effects = each(&z, |z| (z * z).sin());
        conditional(&plus(&effects, 0.1, &s.white()), &plus(&effects, 0.1, &s.white()), &[&z])
    });
    assert_level(|s| {
        let z = each(&s.white(), f64::round);
        conditional(&signs(&plus(&z, 1.0, &s.white())), &signs(&plus(&z, 1.0, &s.white())), &[&z])
    });
    assert_level(|s| {
        let z = s.drifting();
        let [x, y] = [(); 2].map(|()| each(&plus(&z, 0.5, &s.drifting()), |x| x.max(0.0)));
        conditional(&x, &y, &[&z])
    });
}

#[test]
fn labels_beside_a_continuous_cause_hold_the_level() {
    assert_level(|s| {
        let (labels, z) = (each(&s.white(), |z| (3.0 * z).round()), s.white());
        let cause = pairs(&labels, &z, |label, z| (label * label).sin() + z);
        conditional(&plus(&cause, 0.2, &s.white()), &plus(&cause, 0.2, &s.white()), &[&labels, &z])
    });
}

#[test]
fn zeros_under_two_causes_hold_the_level() {
    assert_level(|s| {
        let [a, b] = [s.white(), s.white()];
        let [x, y] = [(); 2].map(|()| each(&plus(&plus(&a, 1.0, &b), 0.2, &s.white()), |x| x.max(0.0)));
        conditional(&x, &y, &[&a, &b])
    });
}

#[test]
fn transfer_is_found() {
    assert_power(|s| {
        let x = s.drifting();
        transfer(&x, &plus(&s.white(), 0.5, &delayed(&x)))
    });
    assert_power(|s| {
        let x = s.swinging();
        transfer(&x, &filtered(&plus(&s.white(), 0.3, &delayed(&x)), [0.5, 0.0]))
    });
}

#[test]
fn a_link_beside_a_common_cause_is_found() {
    let draws: [fn(&mut Series) -> Vec<f64>; 2] = [Series::white, Series::drifting];
    for draw in draws {
        assert_power(|s| {
            let [z, shared] = [draw(s), draw(s)];
            let x = plus(&z, 0.5, &shared);
            conditional(&x, &plus(&x, 0.2, &draw(s)), &[&z])
        });
    }
}

#[test]
fn a_link_is_found_in_rows_that_were_laid_out() {
    assert_power(|s| {
        let mut x = s.white();
        x.sort_by(f64::total_cmp);
        mutual(&x, &plus(&x, 0.7, &s.white()))
    });
    let groups = Vec::from_iter((0..ROWS).map(|row| (row % 2) as f64));
    assert_power(|s| mutual(&plus(&groups, 0.4, &s.white()), &groups));
}

#[test]
fn a_series_has_no_more_surrogates_than_shifts() {
    let x = Series(0).swinging();
    let problem =
        mutual(&x[..60], &plus(&x, 0.1, &Series(1).swinging())[..60]).with_surrogates(179, Key::new(0));
    assert_eq!(Ksg::new().estimate(&problem).unwrap().significance.unwrap().p_value, 1.0 / 60.0);
}
