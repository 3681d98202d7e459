//! Remembers what each formula was traced into.

use super::{Real, Reals};
use burn::tensor::DType;
use smallvec::SmallVec;
use std::{
    any::{Any, TypeId},
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    sync::{Arc, LazyLock, PoisonError, RwLock},
};

/// Any value that can be compared and hashed, on which the structure of a formula may therefore depend.
///
/// Each distinct value is traced and compiled once, and kept for good. So a number that changes belongs among the
/// inputs.
///
/// ```
/// fn is_options(_: impl burn_prob::formula::Options) {}
/// is_options((3, "mean", [true, false]));
/// ```
pub trait Options: Hash + Eq + Send + Sync + 'static {}
impl<T: Hash + Eq + Send + Sync + 'static> Options for T {}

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
    /// Whether it is a part of the draw before it, which the formula does not take as an argument.
    pub is_part: bool,
}

/// All that a recording depends on, besides the formula and its options.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub dtype: DType,
    pub working: DType,
    pub inputs: SmallVec<[InputTraits; 16]>,
    /// Whether an input may be an integer that the working type does not hold.
    pub has_rests: bool,
    pub results: Results,
}

/// A formula's type, the hash of its options, and a signature.
#[derive(PartialEq, Eq, Hash)]
struct CacheKey(TypeId, u64, Signature);

/// Some options, and what was compiled for them.
type Compiled = (Box<dyn Any + Send + Sync>, Arc<dyn Any + Send + Sync>);

static CACHE: LazyLock<RwLock<HashMap<CacheKey, Vec<Compiled>>>> = LazyLock::new(RwLock::default);

/// Gives a formula's outputs from its inputs.
pub type Tracer<'a> = &'a dyn Fn(&[Real]) -> Vec<Real>;

/// What `compile` gave, or now gives, for this formula. A formula is known by its type, so it must capture no value.
pub fn get<O: Options, R: Reals, F: Fn(&[Real], &O) -> R, T: Any + Send + Sync>(
    formula: F,
    options: O,
    signature: Signature,
    compile: &dyn Fn(&Signature, Tracer) -> T,
) -> Arc<T> {
    let key =
        CacheKey(typeid::of::<F>(), BuildHasherDefault::<DefaultHasher>::new().hash_one(&options), signature);
    if let Some(known) = find(&key, &|own| own.downcast_ref() == Some(&options)) {
        return known.downcast().expect("a formula is compiled in one way");
    }
    // The lock is not held while a formula runs, since it may panic or make a call itself.
    let compiled = Arc::new(compile(&key.2, &|inputs| formula(inputs, &options).into_reals()));
    keep(key, (Box::new(options), compiled.clone()));
    compiled
}

fn find(key: &CacheKey, is_own: &dyn Fn(&dyn Any) -> bool) -> Option<Arc<dyn Any + Send + Sync>> {
    let cache = CACHE.read().unwrap_or_else(PoisonError::into_inner);
    Some(cache.get(key)?.iter().find(|(options, _)| is_own(&**options))?.1.clone())
}

fn keep(key: CacheKey, compiled: Compiled) {
    CACHE.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().push(compiled);
}
