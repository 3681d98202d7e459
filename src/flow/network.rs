//! The network that chooses a layer's maps, with masks as in Germain and others (2015).
//!
//! Each unit has a *degree*, and reads only the units before it whose degree is no greater.

use super::config::Plan;
use crate::formula::{self, Real};
use burn::{
    module::{Param, ParamId},
    prelude::*,
    tensor::{DType, Distribution::Uniform, TensorCreationOptions},
};

/// Whole numbers that a record holds, and that no optimizer can reach.
pub fn fixed<const D: usize>(numbers: &[usize], shape: [usize; D], device: &Device) -> Param<Tensor<D, Int>> {
    let data = TensorData::new(Vec::from_iter(numbers.iter().map(|number| *number as i32)), shape);
    Param::initialized(ParamId::new(), Tensor::from_data(data, (device, DType::I32)))
}

#[derive(Module, Debug)]
struct Dense {
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<2>>,
    /// Those of the inputs as a column, and of the outputs as a row. There are none if nothing is masked.
    degrees: Vec<Param<Tensor<2, Int>>>,
}

impl Dense {
    fn new(inputs: &[usize], outputs: &[usize], is_hidden: bool, options: &TensorCreationOptions) -> Self {
        let (rows, columns, device) = (inputs.len(), outputs.len(), &options.device);
        let start = |shape: [usize; 2], reach: f64| match is_hidden {
            true => Param::from_tensor(Tensor::random(shape, Uniform(-reach, reach), options.clone())),
            false => Param::from_tensor(Tensor::zeros(shape, options.clone())),
        };
        let degrees = match inputs.iter().max() > outputs.iter().min() {
            true => vec![fixed(inputs, [rows, 1], device), fixed(outputs, [1, columns], device)],
            false => Vec::new(),
        };
        Self {
            weight: start([rows, columns], (3.0 / rows as f64).sqrt()),
            bias: start([1, columns], 0.5),
            degrees,
        }
    }

    fn apply(&self, input: Tensor<2>, is_hidden: bool) -> Tensor<2> {
        let weight = match &self.degrees[..] {
            [from, to] => formula::map(
                |[weight, from, to]| from.less_equal(to).select(weight, 0.0),
                [(&self.weight).into(), from.val().into(), to.val().into()],
            ),
            _ => self.weight.val(),
        };
        let unit = |[sum, bias]: [Real; 2], is_hidden: &bool| match is_hidden {
            true => (sum + bias).less_equal(0.0).select(0.0, sum + bias),
            false => sum + bias,
        };
        formula::map_with(unit, [input.matmul(weight).into(), (&self.bias).into()], is_hidden)
    }
}

#[derive(Module, Debug)]
pub struct Network {
    hidden: Vec<Dense>,
    /// For the shifts and the scales, and then any widths, heights and derivatives. Each has a product of its own,
    /// since the gradient of a slice is as large as the whole.
    heads: Vec<Dense>,
}

impl Network {
    /// From the degrees of the features that it reads, and of those that it changes. The context has degree 0. Its
    /// outputs start at 0.
    pub fn new(plan: &Plan, read: &[usize], changed: &[usize], options: &TensorCreationOptions) -> Self {
        let mut inputs = [read, &vec![0; plan.context]].concat();
        // A unit is of use only if it can read an input, and an output can read it.
        let most = changed.iter().copied().fold(0, usize::max);
        let least = inputs.iter().copied().fold(most, usize::min);
        let mut hidden = Vec::new();
        for &width in plan.hidden {
            let units = Vec::from_iter((0..width).map(|unit| least + unit * (most - least + 1) / width));
            hidden.push(Dense::new(&inputs, &units, true, options));
            inputs = units;
        }
        let head = |count: usize| {
            let outputs = changed.iter().flat_map(|degree| std::iter::repeat_n(*degree, count));
            Dense::new(&inputs, &Vec::from_iter(outputs), false, options)
        };
        let counts = [1, 1].into_iter().chain(plan.bins.into_iter().flat_map(|bins| [bins, bins, bins - 1]));
        Self { hidden, heads: counts.map(head).collect() }
    }

    /// A tensor that has the device and dtype of its weights, and is tracked if they are.
    pub fn witness(&self) -> Tensor<2> {
        self.heads[0].bias.val()
    }

    /// The output of each head.
    pub fn apply(&self, read: Tensor<2>, context: Option<&Tensor<2>>) -> Vec<Tensor<2>> {
        let input = match context {
            Some(context) => Tensor::cat(vec![read, context.clone()], 1),
            None => read,
        };
        // In Burn's product, such an entry would pass the masks, and make NaN of the whole batch's gradient.
        let input = formula::map(|[x]| x.is_finite().select(x, 0.0), [input.into()]);
        let last = self.hidden.iter().fold(input, |input, dense| dense.apply(input, true));
        self.heads.iter().map(|head| head.apply(last.clone(), false)).collect()
    }
}
