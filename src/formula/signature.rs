//! All that a recording depends on, besides the formula and its options.

use burn::tensor::DType;
use smallvec::SmallVec;

/// What a call makes of a formula's outputs. By default each is a tensor of the call's shape and type.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Results {
    pub all_per_row: bool,
    /// An output that is for each row, whatever the others are.
    pub one_per_row: Option<usize>,
    /// The outputs from this one on stay in the working type, or are numbers if they are constant.
    pub wide_from: Option<usize>,
}

impl Results {
    pub fn is_per_row(self, output: usize) -> bool {
        self.all_per_row || self.one_per_row == Some(output)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct InputTraits {
    pub is_tracked: bool,
    /// Whether it is a tensor with as many elements as the call, in a call that has gradients.
    pub is_large: bool,
    /// Whether its partials are computed again where they are summed, and never stored.
    pub is_summed: bool,
    /// Whether it is a part of the draw before it, which the formula does not take as an argument.
    pub is_part: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub dtype: DType,
    pub working: DType,
    pub inputs: SmallVec<[InputTraits; 16]>,
    /// Whether an input may be an integer that the working type does not hold.
    pub has_rests: bool,
    pub results: Results,
}
