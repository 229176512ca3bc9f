//! The threads that share large or many analyses.

use std::sync::LazyLock;

/// Absent where a batch system allows no more threads. Rayon's own pool would panic there.
pub fn pool() -> Option<&'static rayon::ThreadPool> {
    static POOL: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| rayon::ThreadPoolBuilder::new().build().ok());
    POOL.as_ref()
}

/// `each` of every item, in order.
#[cfg(feature = "fitting")]
pub fn map<T: Sync, R: Send>(items: &[T], each: impl Fn(&T) -> R + Sync) -> Vec<R> {
    use rayon::prelude::*;
    pool().map_or_else(
        || items.iter().map(&each).collect(),
        |pool| pool.install(|| items.par_iter().map(&each).collect()),
    )
}
