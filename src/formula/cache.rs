//! Remembers what each formula was traced into.

use super::{Fold, Real, Reals, advice::Closure};
use burn::tensor::DType;
use std::{
    any::{Any, TypeId},
    collections::HashMap,
    hash::{Hash, Hasher},
    sync::{Arc, LazyLock, PoisonError, RwLock},
};

/// Any `Hash + Eq` value, behind a pointer.
trait Options: Any + Send + Sync {
    fn equals(&self, other: &dyn Options) -> bool;
    fn hash_into(&self, state: &mut dyn Hasher);
}

impl<T: Hash + Eq + Send + Sync + 'static> Options for T {
    fn equals(&self, other: &dyn Options) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

#[derive(Clone)]
struct AnyOptions(Arc<dyn Options>);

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

type Body<'a> = Box<dyn Fn(&dyn Any, &[Real]) -> Vec<Real> + 'a>;

/// A function of options and inputs, known by its type.
pub struct Formula<'a> {
    identity: TypeId,
    options: AnyOptions,
    body: Body<'a>,
}

impl<'a> Formula<'a> {
    pub fn new<O, R, F>(options: O, body: F) -> Self
    where
        O: Hash + Eq + Send + Sync + 'static,
        R: Reals,
        F: Fn(&O, &[Real]) -> R + 'a,
    {
        let () = Closure::<F>::CAPTURES_NOTHING;
        Self::known_to_capture_nothing(options, body)
    }

    /// For a body that wraps a user's closure. That one has been checked, and a second check would repeat the error.
    pub(super) fn known_to_capture_nothing<O, R, F>(options: O, body: F) -> Self
    where
        O: Hash + Eq + Send + Sync + 'static,
        R: Reals,
        F: Fn(&O, &[Real]) -> R + 'a,
    {
        Self {
            identity: typeid::of::<F>(),
            options: AnyOptions(Arc::new(options)),
            body: Box::new(move |options, inputs| {
                body(options.downcast_ref().expect("stored just above"), inputs).into_reals()
            }),
        }
    }

    pub(super) fn trace(&self, inputs: &[Real]) -> Vec<Real> {
        (self.body)(&*self.options.0, inputs)
    }
}

#[derive(PartialEq, Eq, Hash)]
struct CacheKey {
    identity: TypeId,
    options: AnyOptions,
    fold: Option<Fold>,
    dtype: DType,
    tracked: Vec<bool>,
}

/// What `compile` gave, or now gives, for this formula, fold, dtype and set of tracked inputs.
pub(super) fn get<T: Any + Send + Sync>(
    formula: &Formula,
    fold: Option<Fold>,
    dtype: DType,
    tracked: Vec<bool>,
    compile: impl FnOnce(&[bool]) -> T,
) -> Arc<T> {
    static CACHE: LazyLock<RwLock<HashMap<CacheKey, Arc<dyn Any + Send + Sync>>>> =
        LazyLock::new(RwLock::default);
    let key = CacheKey { identity: formula.identity, options: formula.options.clone(), fold, dtype, tracked };
    let known = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
    // The lock is not held while a formula runs, since it may panic or call `map` itself.
    let entry = known.unwrap_or_else(|| {
        let compiled = Arc::new(compile(&key.tracked));
        CACHE.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(compiled).clone()
    });
    entry.downcast().expect("the fold decides the type")
}
