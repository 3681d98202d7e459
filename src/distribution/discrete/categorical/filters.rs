//! Keeps the likeliest classes of each row, as a language model's sampler does.

use super::{Categorical, threshold::threshold};
use crate::{
    distribution::{
        Batch,
        classes::{step, weight_form},
        family::ending,
    },
    formula::{Condition, Domain, Method, Operand, Real, check, epsilon, row, working_dtype},
    special::WeightForm,
};
use burn::tensor::DType;

/// A probability within this many ε of `p`, relatively, has reached it. So weights of 6, 3 and 1 meet a `p` of 0.6 or 0.9,
/// however each was rounded.
const ROUNDINGS: f64 = 4.0;

/// The arguments of a filter, once they have entered.
struct Rows<const D: usize> {
    form: WeightForm,
    /// With their gradient.
    entries: Operand<D>,
    setting: Operand<D>,
    working: DType,
}

impl<const D: usize> Categorical<D> {
    /// The same distribution over only the `k` likeliest classes of each row, and any that tie with the last of them.
    ///
    /// The other classes are masked, and get gradient 0. A `k` past the number of classes keeps them all. It is a number, or
    /// a tensor with size 1 on its last axis, for a `k` in each row. Filters apply one after another, and none waits for a
    /// GPU.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let next = Categorical::from_probs(Tensor::<1>::from_floats([2.0, 4.0, 1.0, 2.0], &Device::flex()));
    /// assert_eq!(next.top_k(1).probs().into_data(), [0.0f32, 1.0, 0.0, 0.0].into());
    /// assert_eq!(next.top_k(2).probs().into_data(), [0.25f32, 0.5, 0.0, 0.25].into());
    /// ```
    ///
    /// # Panics
    /// If `k` is a number that is not whole and at least 1, or a tensor that does not match the rows. In a tensor, such
    /// a `k` makes its row NaN.
    #[doc(alias = "TopKLogitsWarper")]
    #[must_use]
    #[track_caller]
    pub fn top_k(&self, k: impl Into<Operand<D>>) -> Self {
        self.filtered("top_k", ("k", k.into()), &[Domain::FromOne, Domain::Count], |rows| {
            let classes = rows.entries.dims()[D - 1].into();
            let allowance = step([&classes, &rows.setting]).map(|[classes, k]| classes - k);
            let least = threshold([&rows.entries.detach(), &1.into(), &allowance.into()], rows.working);
            rows.masked(&least, |_, x, least, k| {
                (x.less(least), Domain::FromOne.holds(k) & Domain::Count.holds(k))
            })
        })
    }

    /// The same distribution over the fewest of the likeliest classes whose probability adds up to at least `p`, and any
    /// that tie with the last of them.
    ///
    /// A `p` of 0 keeps the likeliest class, and 1 keeps all. In all else this is as [`top_k`](Self::top_k).
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let next = Categorical::from_probs(Tensor::<1>::from_floats([0.2, 0.4, 0.1, 0.2, 0.1], &Device::flex()));
    /// assert_eq!(next.top_p(0.7).probs().into_data(), [0.25f32, 0.5, 0.0, 0.25, 0.0].into());
    /// ```
    ///
    /// # Panics
    /// If `p` is a number outside [0, 1], or a tensor that does not match the rows.
    #[doc(alias = "nucleus", alias = "TopPLogitsWarper")]
    #[must_use]
    #[track_caller]
    pub fn top_p(&self, p: impl Into<Operand<D>>) -> Self {
        self.filtered("top_p", ("p", p.into()), &[Domain::Probability], |rows| {
            let entries = rows.entries.detach();
            let weights =
                step([&entries]).map_with(rows.form, |[x], form| form.weight(x, row::max(x))).into();
            // It is the classes left out that are added up, so a `p` near 1 keeps its digits. At 1, a weight may have
            // underflowed, and must stay even so.
            let allowance = step([&weights, &rows.setting]).reduce(|[weight, p]| {
                // Near 1, `p` itself was rounded by up to ε/4.
                let share = (1.0 - p) * (1.0 + ROUNDINGS * epsilon()) + 0.25 * epsilon();
                p.less(1.0).select(share * row::sum(weight), -1.0)
            });
            let least = threshold([&entries, &weights, &allowance.into()], rows.working);
            rows.masked(&least, |_, x, least, p| {
                (x.less(least) & x.less(row::max(x)), Domain::Probability.holds(p))
            })
        })
    }

    /// The same distribution over the classes that are at least `p` times as likely as the likeliest.
    /// In all else this is as [`top_k`](Self::top_k).
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let next = Categorical::from_probs(Tensor::<1>::from_floats([0.2, 0.4, 0.1, 0.2, 0.1], &Device::flex()));
    /// assert_eq!(next.min_p(0.3).probs().into_data(), [0.25f32, 0.5, 0.0, 0.25, 0.0].into());
    /// ```
    ///
    /// # Panics
    /// If `p` is a number outside [0, 1], or a tensor that does not match the rows.
    #[doc(alias = "MinPLogitsWarper")]
    #[must_use]
    #[track_caller]
    pub fn min_p(&self, p: impl Into<Operand<D>>) -> Self {
        self.filtered("min_p", ("p", p.into()), &[Domain::Probability], |rows| {
            rows.masked(&0.into(), |form, x, _, p| {
                let least = p * (1.0 - ROUNDINGS * epsilon());
                (form.weight(x, row::max(x)).less(least), Domain::Probability.holds(p))
            })
        })
    }

    #[track_caller]
    fn filtered(
        &self,
        method: &'static str,
        (name, setting): (&'static str, Operand<D>),
        domains: &[Domain],
        filter: impl FnOnce(Rows<D>) -> Operand<D>,
    ) -> Self {
        let (Self(batch), function, given) = (self, Method("Categorical", method), setting.dims());
        for domain in domains {
            domain.check(function, name, setting.number());
        }
        assert!(
            given[D - 1] == 1,
            "{function}: `{name}` must have size 1 on its last axis, found shape {given:?}"
        );
        let dims = check::joint_shape(&function, &[("self", batch.dims()), (name, given)]);
        let placement = batch.placement(method, Some(setting.named(name)));
        placement.check(&function, &ending(dims, batch.length()));
        let ([entries], setting) = (batch.entered(&placement), placement.enter_operand(&setting.detach()));
        let rows = Rows {
            form: weight_form(batch.family),
            entries,
            setting,
            working: working_dtype(placement.dtype),
        };
        let entries = placement.finish::<D>(&filter(rows));
        Self(Batch::new(method, batch.family, [entries.into()]).expand(method, dims))
    }
}

impl<const D: usize> Rows<D> {
    /// From an entry, its row's `least` and the setting, `rule` says whether the entry goes, and whether the setting is
    /// valid. An entry that makes its row invalid stays.
    fn masked(
        &self,
        least: &Operand<D>,
        rule: impl Fn(WeightForm, Real, Real, Real) -> (Condition, Condition),
    ) -> Operand<D> {
        let call = step([&self.entries, least, &self.setting]);
        Operand::from(call.map_with(self.form, move |[x, least, setting], &form| {
            let (goes, is_valid) = rule(form, x.detach(), least, setting);
            let masked = if form == WeightForm::Logits { f64::NEG_INFINITY } else { 0.0 };
            (goes & form.domain().holds(x)).select(masked, x).nan_unless(is_valid)
        }))
    }
}
