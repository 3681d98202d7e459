//! Remembers what each formula was traced into.

use super::{Real, Reals, signature::Signature};
use crate::program::{QuickHash, QuickMap};
use std::{
    any::{Any, TypeId},
    hash::{BuildHasher, Hash},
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

/// A formula's type, the hash of its options, and a signature.
#[derive(PartialEq, Eq, Hash)]
struct CacheKey(TypeId, u64, Signature);

/// Some options, and what was compiled for them.
type Compiled = (Box<dyn Any + Send + Sync>, Arc<dyn Any + Send + Sync>);

static CACHE: LazyLock<RwLock<QuickMap<CacheKey, Vec<Compiled>>>> = LazyLock::new(RwLock::default);

/// Gives a formula's outputs from its inputs.
pub type Tracer<'a> = &'a dyn Fn(&[Real]) -> Vec<Real>;

/// What `compile` gave, or now gives, for this formula. A formula is known by its type, so it must capture no value.
pub fn get<O: Options, R: Reals, F: Fn(&[Real], &O) -> R, T: Any + Send + Sync>(
    formula: F,
    options: O,
    signature: Signature,
    compile: &dyn Fn(&Signature, Tracer) -> T,
) -> Arc<T> {
    let key = CacheKey(typeid::of::<F>(), QuickHash::new().hash_one(&options), signature);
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
