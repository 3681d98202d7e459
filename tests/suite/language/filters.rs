//! Top-k, top-p and min-p, against their definitions in `f64` on the host.

use super::*;

on_devices!(filters_keep_the_classes_of_their_definitions);

fn kept<const D: usize>(filtered: &Categorical<D>) -> Vec<bool> {
    read(filtered.logits().greater_elem(-INF).float()).iter().map(|flag| *flag == 1.0).collect()
}

/// Those for which `keeps` takes the number and the probability of the likelier classes, and the odds against the peak.
fn defined(logits: &[f64], keeps: impl Fn(usize, f64, f64) -> bool) -> Vec<bool> {
    let mut sorted = logits.to_vec();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let mut before = vec![0.0];
    for x in &sorted {
        before.push(before[before.len() - 1] + (x - sorted[0]).exp());
    }
    let is_kept = |x: &f64| {
        let likelier = sorted.partition_point(|other| other > x);
        *x > -INF && keeps(likelier, before[likelier] / before[sorted.len()], (x - sorted[0]).exp())
    };
    logits.iter().map(is_kept).collect()
}

fn check(logits: Tensor<2>, ks: &[usize], ps: &[f64]) {
    let (all, values, dtype) =
        (Categorical::from_logits(upcast(&logits)), read(logits.clone()), logits.dtype());
    let expected = |keeps: &dyn Fn(usize, f64, f64) -> bool| {
        Vec::from_iter(values.chunks(logits.dims()[1]).flat_map(|row| defined(row, keeps)))
    };
    for &k in ks {
        assert!(kept(&all.top_k(k)) == expected(&|likelier, _, _| likelier < k), "top_k({k}) in {dtype:?}");
    }
    for &p in ps {
        let nucleus = expected(&|likelier, mass, _| mass < p || likelier == 0 || p == 1.0);
        assert!(kept(&all.top_p(p)) == nucleus, "top_p({p}) in {dtype:?}");
        assert!(kept(&all.min_p(p)) == expected(&|_, _, odds| odds >= p), "min_p({p}) in {dtype:?}");
    }
}

fn filters_keep_the_classes_of_their_definitions(device: &Device) {
    let rows = [
        [0.3, -1.7, 2.9, 0.0, -0.0, 1.1, -4.0],
        [1.0, 2.0, 2.0, 1.0, 2.0, 0.0, 1.0],
        [-INF, -3.0, -INF, -2.5, -INF, -INF, -900.0],
        [-1000.0, -1001.0, -1002.0, -1000.5, -1003.0, -1004.0, -6e4],
    ];
    for dtype in main_precisions(device).into_iter().chain(half_precisions(device)) {
        let logits = shaped(rows.as_flattened(), [4, 7], device, dtype);
        check(logits, &[1, 2, 4, 6, 7, 8, usize::MAX], &[0.0, 0.05, 0.45, 0.9, 0.999, 1.0]);
    }
}

#[test]
fn neighbouring_floats_are_told_apart_over_the_whole_range() {
    let singles = [0.0, f32::MIN_POSITIVE, 1e-20, 1.0, 3.7, 1e30, f32::MAX.next_down()];
    let doubles = [0.0, f64::MIN_POSITIVE, 1e-200, 1.0, 3.7, 1e300, f64::MAX.next_down()];
    let singles = singles.map(|x| [x.next_down(), x, x.next_up()].map(f64::from));
    for (dtype, centres) in
        [(DType::F32, singles), (DType::F64, doubles.map(|x| [x.next_down(), x, x.next_up()]))]
    {
        for row in centres.into_iter().flat_map(|row| [row, row.map(|x| -x)]) {
            let all = Categorical::from_logits(vector(&row, &Device::flex(), dtype));
            for k in 1..=3 {
                assert_eq!(
                    kept(&all.top_k(k)),
                    defined(&row, |likelier, _, _| likelier < k),
                    "{k} of {row:?}"
                );
            }
        }
    }
}

#[test]
fn a_whole_vocabulary_is_filtered() {
    let logits = Normal::new(0.0, 3.0).to_device(&Device::flex()).sample_with(Key::new(0), [1, 128_000]);
    check(logits.clone(), &[50, 100_000], &[0.9]);
    check(logits.cast(DType::BF16), &[50], &[0.99]);
}

#[test]
fn a_filter_keeps_the_dtype_and_the_gradient_of_what_is_left() {
    let device = Device::flex();
    let (logits, probs) = (single(&[0.0, 5.0, -1.0, 5.0], &device), single(&[1.0, 4.0, 0.5, 4.0], &device));
    let filters: [fn(Categorical<1>) -> Categorical<1>; 3] =
        [|p| p.top_k(2), |p| p.top_p(0.6), |p| p.min_p(0.5)];
    for filter in filters {
        let found = with_gradients(std::slice::from_ref(&logits), |x| {
            filter(Categorical::from_logits(&x[0])).log_prob(1)
        });
        assert_close(&found.concat(), &[0.5f64.ln(), 0.0, 0.5, 0.0, -0.5], 1e-7);
        let found = with_gradients(std::slice::from_ref(&probs), |x| {
            filter(Categorical::from_probs(&x[0])).log_prob(1)
        });
        assert_close(&found.concat(), &[0.5f64.ln(), 0.0, 0.125, 0.0, -0.125], 1e-7);
        let half = logits.clone().cast(DType::BF16);
        assert_eq!(filter(Categorical::from_logits(&half)).entropy().dtype(), DType::BF16);
        assert_eq!(filter(Categorical::from_logits(upcast(half))).entropy().dtype(), DType::F32);
        assert_eq!(
            filter(Categorical::from_logits(&logits).expand([9])).sample_with(Key::new(0), [9]).dims(),
            [9]
        );
    }
}

#[test]
fn each_row_may_have_its_own_setting_and_an_invalid_row_stays_invalid() {
    let device = Device::flex();
    let shared = Categorical::from_probs(matrix(&[[4.0, 3.0, 1.0]], &device));
    let expected = [1.0, 0.0, 0.0, 0.5, 0.375, 0.125, NAN, NAN, NAN];
    assert_same(
        &read(shared.top_k(Tensor::<2, Int>::from_data([[1], [3], [0]], &device)).probs()),
        &expected,
    );
    assert_same(&read(shared.top_p(matrix(&[[0.5], [0.9], [1.5]], &device)).probs()), &expected);
    assert_same(&read(shared.min_p(matrix(&[[0.8], [0.25], [NAN]], &device)).probs()), &expected);

    let logits = matrix(&[[-INF; 3], [1.0, 2.0, NAN], [1.0, 2.0, INF]], &device);
    for invalid in
        [Categorical::from_logits(logits), Categorical::from_probs(matrix(&[[1.0, 2.0, -1.0]], &device))]
    {
        for filtered in [invalid.top_k(1), invalid.top_p(0.1), invalid.min_p(0.9)] {
            assert!(read(filtered.entropy()).iter().all(|x| x.is_nan()));
        }
    }
    let none = Categorical::from_logits(Tensor::<2>::zeros([0, 3], &device));
    assert_eq!(none.top_k(2).top_p(0.5).min_p(0.1).probs().dims(), [0, 3]);

    assert_panics("Categorical::top_k: `k` must be at least 1, found 0", || shared.top_k(0));
    assert_panics("`k` must be a whole number", || shared.top_k(1.5));
    assert_panics("Categorical::top_p: `p` must be between 0 and 1, found 90", || shared.top_p(90));
    assert_panics("`p` must have size 1 on its last axis", || shared.min_p(matrix(&[[0.1; 3]], &device)));
}

#[test]
fn a_dropped_probability_of_zero_has_no_gradient() {
    let probs = [single(&[4.0, 4.0, 1.0, 0.0], &Device::flex())];
    let slopes = |filter: fn(Categorical<1>) -> Categorical<1>| {
        with_gradients(&probs, |x| filter(Categorical::from_probs(&x[0])).log_prob(0)).remove(1)
    };
    for found in [slopes(|p| p.top_k(2)), slopes(|p| p.top_p(0.6)), slopes(|p| p.min_p(0.5))] {
        assert_same(&found, &[0.125, -0.125, 0.0, 0.0]);
    }
    for found in [slopes(|p| p.top_k(4)), slopes(|p| p.top_p(1.0)), slopes(|p| p.min_p(0.0))] {
        assert_close(&found, &[5.0 / 36.0, -1.0 / 9.0, -1.0 / 9.0, -1.0 / 9.0], 3e-7);
    }
}

/// Every row of three different percentages, with a `p` that the first two reach exactly.
#[test]
fn rounding_does_not_decide_whether_p_is_reached() {
    let device = Device::flex();
    let pairs = (1..100).flat_map(|a| (1..a).map(move |b| [a, b, 100 - a - b]));
    let rows = Vec::from_iter(pairs.filter(|[_, b, c]| (1..*b).contains(c)).map(|row| row.map(f64::from)));
    for dtype in precisions(&device) {
        let table = |of: fn(f64) -> f64| {
            shaped(
                &Vec::from_iter(rows.as_flattened().iter().copied().map(of)),
                [rows.len(), 3],
                &device,
                dtype,
            )
        };
        let p = |of: fn(&[f64; 3]) -> f64| {
            shaped(&Vec::from_iter(rows.iter().map(of)), [rows.len(), 1], &device, dtype)
        };
        for all in [
            Categorical::from_probs(table(|x| x)),
            Categorical::from_probs(table(|x| x / 100.0)),
            Categorical::from_logits(table(|x| (x / 100.0).ln())),
        ] {
            let [one, two] = [false, true].map(|second| [true, second, false].repeat(rows.len()));
            assert!(kept(&all.top_p(p(|[a, ..]| a / 100.0))) == one, "{dtype:?}");
            assert!(kept(&all.top_p(p(|[a, ..]| a / 100.0 + 1e-6))) == two, "{dtype:?}");
            assert!(kept(&all.top_p(p(|[a, b, _]| (a + b) / 100.0))) == two, "{dtype:?}");
            assert!(kept(&all.min_p(p(|[a, b, _]| b / a))) == two, "{dtype:?}");
            assert!(kept(&all.min_p(p(|[a, b, _]| b / a + 1e-6))) == one, "{dtype:?}");
        }
    }
}
