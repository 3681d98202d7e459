//! Saved guides. The files in `tests/saved` stand for users' own, so they must never be written again.

use super::{guides::Shake, *};
use burn_prob::Support;
use std::path::{Path, PathBuf};
use vi::{AutoNormal, Guide, Trace};

/// A saved guide's meaning depends on the bijection onto each support, so this has them all.
fn every_support(t: &mut Trace) {
    let p = t.particles();
    t.flat("real", Support::Real, [p]);
    t.flat("positive", Support::Positive, [p, 1]);
    t.flat("above", Support::GreaterThan(1.0.into()), [p, 1]);
    t.flat("below", Support::LessThan(1.0.into()), [p, 1]);
    t.flat("between", Support::Interval(1.0.into(), 3.0.into()), [p, 1]);
    t.flat("simplex", Support::Simplex, [p, 3]);
    t.flat("lower", Support::LowerCholesky, [p, 2, 2]);
    t.flat("definite", Support::PositiveDefinite, [p, 2, 2]);
    t.flat("correlation", Support::CorrCholesky, [p, 3, 3]);
}

fn draws(guide: &impl Guide) -> Vec<f64> {
    let (posterior, mut bytes) = (vi::posterior(every_support, guide, Key::new(0), 2), Vec::new());
    posterior.write_csv(&mut bytes).unwrap();
    [numbers(&bytes), posterior.log_weights().into()].concat()
}

fn numbers(bytes: &[u8]) -> Vec<f64> {
    csv::Reader::from_reader(bytes).deserialize().flat_map(Result::<Vec<f64>, _>::unwrap).collect()
}

fn fixture(name: &str) -> PathBuf {
    Path::new("tests/saved").join(name)
}

#[track_caller]
fn check_saves(name: &str, fresh: impl Guide) {
    let (guide, folder) = (fresh.clone().map(&mut Shake(0)), tempfile::tempdir().unwrap());
    guide.clone().save_file(folder.path().join("guide")).unwrap();
    let loaded = fresh.clone().load_file(folder.path().join("guide"));
    assert_same(&draws(&loaded), &draws(&guide));
    assert_ne!(draws(&fresh), draws(&guide));

    let old = fresh.load_file(fixture(&format!("{name}.bpk")));
    assert_within(&draws(&old), &numbers(&std::fs::read(fixture(&format!("{name}.csv"))).unwrap()), 2e-5);
}

#[test]
fn each_guide_gives_the_same_draws_after_loading() {
    let device = Device::flex();
    check_saves("delta", vi::AutoDelta::new(every_support, &device));
    check_saves("normal", AutoNormal::new(every_support, &device));
    check_saves("low_rank", vi::AutoLowRankMultivariateNormal::new(every_support, &device));
    check_saves("multivariate", vi::AutoMultivariateNormal::new(every_support, &device));
    check_saves("flow", vi::AutoFlow::new(every_support, &device));
}

fn angles(t: &mut Trace) {
    let p = t.particles();
    let heading = t.latent("heading", &VonMises::new(1.0, 2.0), [p, 2]);
    let spread = t.latent("spread", &Gamma::new(4.0, 1.0), [p, 1]);
    t.observe(&VonMises::new(heading, spread), 2.0);
}

/// The stored guide maps its angles onto an interval, and a new one winds them round the circle.
#[test]
fn a_guide_keeps_the_map_of_its_angles() {
    let draws = |guide: &vi::AutoMultivariateNormal| {
        let (posterior, mut bytes) = (vi::posterior(angles, guide, Key::new(0), 4), Vec::new());
        posterior.write_csv(&mut bytes).unwrap();
        [numbers(&bytes), posterior.log_weights().into()].concat()
    };
    let fresh = vi::AutoMultivariateNormal::new(angles, &Device::flex());
    let old = fresh.clone().load_file(fixture("von_mises.bpk"));
    assert_within(&draws(&old), &numbers(&std::fs::read(fixture("von_mises.csv")).unwrap()), 2e-5);

    let (new, folder) = (fresh.clone().map(&mut Shake(0)), tempfile::tempdir().unwrap());
    for (guide, into) in [(&old, &fresh), (&new, &old)] {
        guide.clone().save_file(folder.path().join("guide")).unwrap();
        assert_same(&draws(&into.clone().load_file(folder.path().join("guide"))), &draws(guide));
    }
}

#[test]
fn a_loaded_guide_goes_on_fitting() {
    let fresh = AutoNormal::new(one_normal, &Device::flex());
    let first = vi::fit(one_normal, fresh.clone(), &brief(3)).unwrap().guide;
    let loaded = fresh.load_record(first.clone().into_record());
    let [direct, resumed] = [first, loaded].map(|guide| vi::fit(one_normal, guide, &brief(3)).unwrap().elbo);
    assert_same(&resumed, &direct);
}

#[test]
fn a_record_of_another_model_or_guide_is_refused() {
    let guide_for = |latents: &[(&str, Support<2>, usize)]| {
        let model = |t: &mut Trace| {
            for (name, support, size) in latents {
                t.flat(name, support.clone(), [t.particles(), *size]);
            }
        };
        AutoNormal::new(model, &Device::flex())
    };
    let record = guide_for(&[("a", Support::Real, 1), ("b", Support::Real, 2)]).into_record();
    // Each has the record's size.
    for other in [
        [("a", Support::Real, 1), ("c", Support::Real, 2)],
        [("b", Support::Real, 2), ("a", Support::Real, 1)],
        [("a", Support::Real, 2), ("b", Support::Real, 1)],
        [("a", Support::Positive, 1), ("b", Support::Real, 2)],
    ] {
        let guide = guide_for(&other);
        let wanted = format!("saved for a model whose latents are {}", guide.layout());
        let message = guide.try_load_record(record.clone()).unwrap_err().to_string();
        assert!(message.contains(&wanted), "{message}");
    }
    assert!(guide_for(&[("a", Support::Real, 1)]).try_load_record(record).is_err());
    for other in ["delta.bpk", "multivariate.bpk", "normal.csv"] {
        assert!(AutoNormal::new(every_support, &Device::flex()).try_load_file(fixture(other)).is_err());
    }
}

#[track_caller]
fn check_is_read_at_once(fresh: impl Guide) {
    let (guide, folder) = (fresh.clone().map(&mut Shake(0)), tempfile::tempdir().unwrap());
    let path = folder.path().join("guide.bpk");
    guide.clone().save_file(&path).unwrap();
    // The second has been through an optimiser's kind of mapping, and the third has no autodiff.
    let loaded =
        [fresh.clone(), fresh.clone().map(&mut Shake(1)), fresh.valid()].map(|into| into.load_file(&path));
    fresh.clone().save_file(&path).unwrap();
    assert_same(&draws(&loaded[0]), &draws(&guide));
    std::fs::remove_file(&path).unwrap();
    for loaded in loaded {
        loaded.save_file(&path).unwrap();
        assert_same(&draws(&fresh.clone().load_file(&path)), &draws(&guide));
    }
}

#[test]
fn a_loaded_guide_no_longer_needs_its_file() {
    let device = Device::flex();
    check_is_read_at_once(vi::AutoDelta::new(every_support, &device));
    check_is_read_at_once(AutoNormal::new(every_support, &device));
    check_is_read_at_once(vi::AutoLowRankMultivariateNormal::new(every_support, &device));
    check_is_read_at_once(vi::AutoMultivariateNormal::new(every_support, &device));
    check_is_read_at_once(vi::AutoFlow::new(every_support, &device));
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_an_error() {
    let (bytes, folder) = (std::fs::read(fixture("normal.bpk")).unwrap(), tempfile::tempdir().unwrap());
    let (fresh, path) = (AutoNormal::new(every_support, &Device::flex()), folder.path().join("cut.bpk"));
    for length in 0..bytes.len() {
        std::fs::write(&path, &bytes[..length]).unwrap();
        assert!(fresh.clone().try_load_file(&path).is_err(), "{length} of {} bytes", bytes.len());
    }
}
