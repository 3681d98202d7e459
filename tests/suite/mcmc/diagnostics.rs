use super::*;
use mcmc::Diagnostics;

fn all(Diagnostics { r_hat, ess_bulk, ess_tail, ess_mean, mcse_mean, mcse_sd, .. }: Diagnostics) -> [f64; 6] {
    [r_hat, ess_bulk, ess_tail, ess_mean, mcse_mean, mcse_sd]
}

#[test]
fn diagnostics_match_arviz() {
    let numbers = reference_numbers("chains");
    let (mut rest, mut cases) = (&numbers[..], 0);
    while let [chains, length, others @ ..] = rest {
        let (expected, others) = others.split_at(6);
        let draws;
        (draws, rest) = others.split_at((chains * length) as usize);
        // Draws far from 0 leave both sides fewer digits.
        let tolerance = if draws[0] > 1e5 { 1e-6 } else { 1e-12 };
        assert_close(&all(Diagnostics::new(draws, *chains as usize)), expected, tolerance);
        cases += 1;
    }
    assert_eq!(cases, 11);
}

#[test]
fn diagnostics_have_no_units_and_take_any_draws() {
    let draws = Vec::from_iter((0..400).map(|i| f64::from(i * i).sin()));
    let tiny = Vec::from_iter(draws.iter().map(|x| x * 2f64.powi(-100)));
    assert_same(&all(Diagnostics::new(&tiny, 4))[..4], &all(Diagnostics::new(&draws, 4))[..4]);

    assert_same(&all(Diagnostics::new(&[2.5; 16], 2)), &[NAN, 16.0, 16.0, 16.0, 0.0, 0.0]);
    assert!(Diagnostics::new(&[[1.0; 8], [2.0; 8]].concat(), 2).r_hat > 1e6);
    assert_same(&all(Diagnostics::new(&[0.0, 1.0, NAN, 2.0], 1)), &[NAN; 6]);
    assert!(Diagnostics::new(&[&draws[1..], &[INF]].concat(), 4).ess_bulk > 200.0);
    assert_panics("do not divide into 3 chains", || Diagnostics::new(&draws, 3));
}
