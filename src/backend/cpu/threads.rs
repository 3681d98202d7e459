//! Spreads numbered tasks over Rayon's threads.

use std::{
    iter::repeat_with,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

/// The calling thread takes tasks too, so that no time is lost while the others wake.
pub fn for_each(tasks: usize, task: impl Fn(usize) + Send + Sync) {
    if tasks == 1 { task(0) } else { share_out(tasks, &task) }
}

/// What each task gives, in order.
pub fn collect_each<T: Send + Sync>(tasks: usize, task: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if tasks == 1 {
        return vec![task(0)];
    }
    let results = Vec::from_iter(repeat_with(OnceLock::new).take(tasks));
    share_out(tasks, &|index| _ = results[index].set(task(index)));
    results.into_iter().map(|result| result.into_inner().expect("every task has run")).collect()
}

fn share_out(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let work = || {
        repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|index| *index < tasks).for_each(task)
    };
    rayon::in_place_scope(|scope| {
        (1..tasks.min(rayon::current_num_threads())).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}
