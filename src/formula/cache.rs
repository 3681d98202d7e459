//! Remembers what each formula was traced into.

use super::{Real, Reals};
use burn::tensor::DType;
use smallvec::SmallVec;
use std::{
    any::{Any, TypeId},
    collections::HashMap,
    hash::{Hash, Hasher},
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

/// [`Options`] behind a pointer.
trait Comparable: Any + Send + Sync {
    fn equals(&self, other: &dyn Comparable) -> bool;
    fn hash_into(&self, state: &mut dyn Hasher);
}

impl<T: Options> Comparable for T {
    fn equals(&self, other: &dyn Comparable) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

#[derive(Clone)]
struct AnyOptions(Arc<dyn Comparable>);

impl PartialEq for AnyOptions {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&*other.0)
    }
}

impl Eq for AnyOptions {}

impl Hash for AnyOptions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash_into(state);
    }
}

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

#[derive(PartialEq, Eq, Hash)]
struct CacheKey(TypeId, AnyOptions, Signature);

/// Gives a formula's outputs from its inputs.
pub type Tracer<'a> = &'a dyn Fn(&[Real]) -> Vec<Real>;

/// What `compile` gave, or now gives, for this formula. A formula is known by its type, so it must capture no value.
pub fn get<O: Options, R: Reals, F: Fn(&[Real], &O) -> R, T: Any + Send + Sync>(
    formula: F,
    options: O,
    signature: Signature,
    compile: &dyn Fn(&Signature, Tracer) -> T,
) -> Arc<T> {
    let options = Arc::new(options);
    let key = CacheKey(typeid::of::<F>(), AnyOptions(options.clone()), signature);
    let tracer = |inputs: &[Real]| formula(inputs, &options).into_reals();
    let entry = find(key, &|signature| Arc::new(compile(signature, &tracer)));
    entry.downcast().expect("a formula is compiled in one way")
}

type Compiled = Arc<dyn Any + Send + Sync>;

fn find(key: CacheKey, compile: &dyn Fn(&Signature) -> Compiled) -> Compiled {
    static CACHE: LazyLock<RwLock<HashMap<CacheKey, Compiled>>> = LazyLock::new(RwLock::default);
    let known = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
    // The lock is not held while a formula runs, since it may panic or make a call itself.
    known.unwrap_or_else(|| {
        let compiled = compile(&key.2);
        CACHE.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(compiled).clone()
    })
}
