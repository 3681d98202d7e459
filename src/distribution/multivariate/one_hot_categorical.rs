use crate::{
    distribution::{
        Family,
        classes::{noisy_mode, step, tree::SumTree, weight_form, weight_getters, weights},
        family::{Declared, DrawResult, HasDraw, ending, family},
    },
    formula::{Real, row},
    random::{Drawn, Key, Stream},
    special::Weights,
};
use burn::Tensor;

family! {
    /// A [`Categorical`](crate::Categorical) whose draws are vectors: 1 at the class, and 0 elsewhere.
    ///
    /// Its mass is ∏ pᵢ^xᵢ, and any other value has `log_prob` −∞. A row that is all masked, or has an
    /// invalid entry, draws NaN.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let probs = Tensor::<1>::from_floats([0.0, 2.0, 0.0], &Device::flex());
    /// let certain = OneHotCategorical::from_probs(probs);
    /// assert_eq!(certain.sample().into_data(), [0.0f32, 1.0, 0.0].into());
    /// let same = OneHotCategorical::from_logits(certain.logits());
    /// assert_eq!(same.probs().into_data(), [0.0f32, 1.0, 0.0].into());
    /// ```
    pub struct OneHotCategorical(OneHotFormulas): Entropy, Moments, Mode;
    /// With weights `probs` ≥ 0, which are divided by their sum.
    pub fn from_probs(probs: [Probs]) -> Probs;
    /// With probabilities that are the softmax of `logits` < ∞.
    pub fn from_logits(logits: [Logits]) -> Logits;
    support = Support::Counts(1.into());
    draw = draw;
}

family! {
    /// A [`OneHotCategorical`] whose `rsample` has the gradient of `probs`: the straight-through estimator
    /// (Bengio, Léonard and Courville, 2013).
    ///
    /// That gradient is biased. The draws themselves are exactly one-hot.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let logits = Tensor::<1>::zeros([2], &Device::flex().autodiff()).require_grad();
    /// let first = OneHotCategoricalStraightThrough::from_logits(&logits).rsample().narrow(0, 0, 1);
    /// assert_eq!(logits.grad(&first.backward()).unwrap().into_data(), [0.25f32, -0.25].into());
    /// let even = OneHotCategoricalStraightThrough::from_probs(Tensor::<1>::ones([2], &Device::flex()));
    /// assert_eq!(even.probs().into_data(), [0.5f32, 0.5].into());
    /// ```
    pub struct OneHotCategoricalStraightThrough(StraightThroughFormulas): Reparameterized, Entropy, Moments, Mode;
    /// With weights `probs` ≥ 0, which are divided by their sum.
    pub fn from_probs(probs: [Probs]) -> Probs;
    /// With probabilities that are the softmax of `logits` < ∞.
    pub fn from_logits(logits: [Logits]) -> Logits;
    support = Support::Counts(1.into());
    draw = draw;
}

weight_getters!(OneHotCategorical, OneHotCategoricalStraightThrough);

/// The formulas that the two share.
trait OneHot: Family<1> {
    fn at(self, x: Real, parameters: [Real; 1], log: bool) -> Real {
        let ones = row::sum(x.equal(1.0).select(1.0, x.equal(0.0).select(0.0, 2.0)));
        let inside = weights(self, parameters).of_class(x.equal(1.0), log);
        ones.equal(1.0).select(inside, if log { f64::NEG_INFINITY } else { 0.0 })
    }

    fn log_prob(self, x: Real, parameters: [Real; 1]) -> Real {
        self.at(x, parameters, true)
    }

    fn prob_from_exp(self, _: Real, x: Real, parameters: [Real; 1]) -> Real {
        self.at(x, parameters, false)
    }

    fn entropy(self, parameters: [Real; 1]) -> Real {
        weights(self, parameters).entropy()
    }

    fn mean(self, parameters: [Real; 1]) -> Real {
        weights(self, parameters).prob()
    }

    fn variance(self, parameters: [Real; 1]) -> Real {
        weights(self, parameters).variance()
    }

    fn mode(self, parameters: [Real; 1]) -> Real {
        one_at(weights(self, parameters).mode())
    }
}

impl OneHot for OneHotFormulas {}

impl OneHot for StraightThroughFormulas {}

impl HasDraw<1> for OneHotFormulas {
    fn draw_formula(self, stream: Stream, parameters: [Real; 1]) -> Drawn {
        one_at(noisy_mode(weights(self, parameters), stream)).into_drawn()
    }
}

impl HasDraw<1> for StraightThroughFormulas {
    fn draw_formula(self, stream: Stream, parameters: [Real; 1]) -> Drawn {
        self.mean(parameters).with_value(one_at(noisy_mode(weights(self, parameters), stream))).into_drawn()
    }
}

fn one_at(class: Real) -> Real {
    row::position().equal(class).select(1.0, 0.0)
}

/// It has the gradient of the probabilities, unless the parameters are detached.
fn draw<const E: usize>(p: &impl Declared<E, 1>, key: Key, shape: [usize; E]) -> Tensor<E> {
    let batch = p.batch();
    let (placement, form) = (batch.placement("sample", None), weight_form(batch.family));
    let [entries] = batch.entered(&placement);
    let tree = SumTree::new(form, &entries);
    let call = step([&entries, &tree.choose(key, ending(shape, 1)), &tree.total]);
    placement.finish(call.map_with(form, |[x, class, total], form| {
        Weights::new(*form, x).prob().with_value(one_at(class).nan_unless(!total.is_nan()))
    }))
}
