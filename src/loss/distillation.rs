//! Knowledge distillation from logits.

use super::{
    check::{check_temperature, one_per_row},
    linear::{Chunk, Chunked, LinearLogits, Terms},
    reduction::reduce,
};
use crate::{
    divergence::Pair,
    formula::{Domain, Operand, Tape},
    special::WeightForm,
};
use burn::{nn::loss::Reduction, prelude::*};

/// How a [`DistillationLoss`] compares the student with the teacher.
#[derive(Config, Debug, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DistillationDivergence {
    /// KL(teacher ‖ student), which makes the student cover all that the teacher finds likely.
    Kl,
    /// KL(student ‖ teacher), which keeps the student to what the teacher finds likely.
    ReverseKl,
    /// Jensen–Shannon, which is bounded, and finite even where only one of them masks a class.
    Js,
}

/// The options of a [`DistillationLoss`].
///
/// ```
/// # use burn::{nn::loss::Reduction, prelude::*};
/// use burn_prob::loss::{DistillationDivergence::Js, DistillationLossConfig};
///
/// let config = DistillationLossConfig::new().with_divergence(Js).with_teacher_weight(0.25);
/// let loss = config.with_temperature(2.0).init();
/// // With no class in common, the divergence is the entropy of the weights.
/// let logits = Tensor::<2>::from_floats([[0.0, f32::NEG_INFINITY]], &Device::flex());
/// let value: f32 = loss.forward(logits.clone().flip([1]), logits, Reduction::Mean).into_scalar();
/// assert!((value + 4.0 * (0.25 * 0.25f32.ln() + 0.75 * 0.75f32.ln())).abs() < 1e-6);
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct DistillationLossConfig {
    /// The divergence. Default: `Kl`.
    #[config(default = "DistillationDivergence::Kl")]
    pub divergence: DistillationDivergence,
    /// What both sets of logits are divided by, from 10⁻⁶ to 10⁶. Default: 1.
    #[config(default = 1.0)]
    pub temperature: f64,
    /// For `Js`, the teacher's weight in the mixture, strictly between 0 and 1. Default: ½.
    #[config(default = 0.5)]
    pub teacher_weight: f64,
}

impl DistillationLossConfig {
    /// The loss.
    ///
    /// # Panics
    /// If `temperature` or `teacher_weight` is out of its range.
    #[track_caller]
    pub fn init(&self) -> DistillationLoss {
        let (function, &Self { divergence, temperature, teacher_weight }) =
            ("DistillationLossConfig::init", self);
        check_temperature(function, temperature);
        Domain::OpenProbability.check(function, "teacher_weight", Some(teacher_weight));
        DistillationLoss { divergence, temperature, teacher_weight }
    }
}

/// T² times a divergence between softmax(student/T) and softmax(teacher/T), with classes on the last axis.
///
/// The factor T² keeps the size of the gradient as the temperature T changes (Hinton, Vinyals and Dean,
/// 2015). Logits are read as in [`kl_from_logits`](crate::divergence::kl_from_logits). As with Burn's losses,
/// gradients reach both arguments: detach the teacher's logits to keep it fixed.
///
/// ```
/// # use burn::prelude::*;
/// use burn::nn::loss::Reduction;
/// use burn_prob::loss::{DistillationDivergence::Js, DistillationLossConfig};
///
/// let loss = DistillationLossConfig::new().with_divergence(Js).with_temperature(2.0).init();
/// let teacher = Tensor::<2>::from_floats([[0.0, f32::NEG_INFINITY]], &Device::flex());
/// let student = Tensor::<2>::from_floats([[f32::NEG_INFINITY, 0.0]], &Device::flex());
/// assert_eq!(loss.forward_no_reduction(&student, &teacher).dims(), [1, 1]);
/// assert_eq!(loss.forward(student, teacher, Reduction::Mean).into_scalar::<f32>(), 4.0 * 2f32.ln());
/// ```
#[derive(Module, Debug)]
pub struct DistillationLoss {
    #[module(skip)]
    divergence: DistillationDivergence,
    temperature: f64,
    teacher_weight: f64,
}

impl DistillationLoss {
    /// The rows' terms, combined into shape `[1]`. `Reduction::Auto` is `Reduction::Mean`, which is over rows
    /// and not over classes.
    ///
    /// # Panics
    /// If the numbers of classes, the other axes, the dtypes or the devices do not match.
    #[track_caller]
    pub fn forward<const D: usize>(
        &self,
        student: impl Into<Operand<D>>,
        teacher: impl Into<Operand<D>>,
        reduction: Reduction,
    ) -> Tensor<1> {
        let function = "DistillationLoss::forward";
        reduce(function, self.terms(function, student.into(), teacher.into()), None, reduction)
    }

    /// [`forward`](Self::forward) over the rows where `mask` is true. `Reduction::Mean` divides by their number.
    ///
    /// The other rows get gradient 0 whatever they hold, NaN included. `mask` has the logits' shape
    /// without the last axis, or with size 1 there.
    ///
    /// ```
    /// # use burn::{nn::loss::Reduction, prelude::*};
    /// let device = Device::flex();
    /// let logits = Tensor::<3>::from_floats([[[1.0, 2.0], [f32::NAN, f32::NAN]]], &device);
    /// let mask = Tensor::<2, Bool>::from_data([[true, false]], &device);
    /// let loss = burn_prob::loss::DistillationLossConfig::new().init();
    /// assert_eq!(loss.forward_masked(&logits, &logits, mask, Reduction::Mean).into_scalar::<f32>(), 0.0);
    /// ```
    #[track_caller]
    pub fn forward_masked<const D: usize, const E: usize>(
        &self,
        student: impl Into<Operand<D>>,
        teacher: impl Into<Operand<D>>,
        mask: Tensor<E, Bool>,
        reduction: Reduction,
    ) -> Tensor<1> {
        let function = "DistillationLoss::forward_masked";
        let terms = self.terms(function, student.into(), teacher.into());
        let mask = one_per_row(function, "mask", mask, terms.dims());
        reduce(function, terms, Some(mask), reduction)
    }

    /// A term for each row. The last axis keeps size 1.
    #[track_caller]
    pub fn forward_no_reduction<const D: usize>(
        &self,
        student: impl Into<Operand<D>>,
        teacher: impl Into<Operand<D>>,
    ) -> Tensor<D> {
        self.terms("DistillationLoss::forward_no_reduction", student.into(), teacher.into())
    }

    /// [`forward`](Self::forward) from hidden states and output weights, a chunk of tokens at a time. The two may have
    /// different hidden sizes. A token counts if both of their [masks](LinearLogits::with_mask) keep it. Make the teacher
    /// from tensors that are not tracked, or its gradients are computed too.
    ///
    /// ```
    /// # use burn::{nn::{LinearConfig, loss::Reduction}, prelude::*};
    /// use burn_prob::loss::{DistillationLossConfig, LinearLogits};
    ///
    /// let device = Device::flex();
    /// let [small, large] = [8, 32].map(|size| Tensor::<3>::random([2, 5, size], Default::default(), &device));
    /// let [small_head, large_head] = [8, 32].map(|size| LinearConfig::new(size, 1000).init(&device));
    /// let student = LinearLogits::new(small.clone(), &small_head);
    /// let teacher = LinearLogits::new(large.clone(), &large_head);
    ///
    /// let loss = DistillationLossConfig::new().with_temperature(2.0).init();
    /// assert_eq!(loss.forward_linear_no_reduction(&student, &teacher).dims(), [2, 5, 1]);
    /// let chunked = loss.forward_linear(&student, &teacher, Reduction::Mean);
    /// let plain = loss.forward(small_head.forward(small), large_head.forward(large), Reduction::Mean);
    /// assert!((chunked - plain).abs().into_scalar::<f32>() < 1e-6);
    /// ```
    ///
    /// # Panics
    /// If the tokens, the numbers of classes or the devices do not match, or if only one side is `f64`.
    #[doc(alias = "LigerFusedLinearJSD", alias = "fused_linear_jsd")]
    #[track_caller]
    pub fn forward_linear<const D: usize>(
        &self,
        student: &LinearLogits<D>,
        teacher: &LinearLogits<D>,
        reduction: Reduction,
    ) -> Tensor<1> {
        let sides = self.in_order(student, teacher);
        Chunked::new("DistillationLoss::forward_linear", &sides).reduced(self.clone(), reduction)
    }

    /// The terms of [`forward_linear`](Self::forward_linear), with 0 for a masked token. The last axis keeps size 1.
    #[track_caller]
    pub fn forward_linear_no_reduction<const D: usize>(
        &self,
        student: &LinearLogits<D>,
        teacher: &LinearLogits<D>,
    ) -> Tensor<D> {
        let sides = self.in_order(student, teacher);
        Chunked::new("DistillationLoss::forward_linear_no_reduction", &sides).per_token(self.clone())
    }

    /// As the divergence takes them, with their names.
    fn in_order<T>(&self, student: T, teacher: T) -> [(&'static str, T); 2] {
        let mut sides = [("teacher", teacher), ("student", student)];
        sides.rotate_left(usize::from(self.divergence == DistillationDivergence::ReverseKl));
        sides
    }

    #[track_caller]
    fn terms<const D: usize>(
        &self,
        function: &'static str,
        student: Operand<D>,
        teacher: Operand<D>,
    ) -> Tensor<D> {
        // Labels of shape [batch, 1] would otherwise pass for a uniform teacher.
        let [own, other] = [&student, &teacher].map(|logits| logits.dims()[D - 1]);
        assert!(own == other, "{function}: `student` has {own} classes, but `teacher` has {other}");
        self.between(function, self.in_order(student, teacher), &Tape::default())
    }

    #[track_caller]
    fn between<const D: usize>(
        &self,
        function: &'static str,
        sides: [(&'static str, Operand<D>); 2],
        tape: &Tape,
    ) -> Tensor<D> {
        let sides = sides.map(|(name, logits)| (name, (WeightForm::Logits, logits)));
        let (pair, unit) =
            (Pair::named(function, sides, -1, self.temperature).on(tape), self.temperature.powi(-2));
        match self.divergence {
            DistillationDivergence::Kl | DistillationDivergence::ReverseKl => pair.kl(unit),
            DistillationDivergence::Js => pair.js(self.teacher_weight, unit, false),
        }
    }
}

impl Terms for DistillationLoss {
    fn of(&self, chunk: &Chunk) -> Tensor<2> {
        self.between(chunk.function, [0, 1].map(|side| ("", chunk.logits[side].clone())), &chunk.tape)
    }
}
