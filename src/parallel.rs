//! Many analyses, side by side. The results do not depend on the number of threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use superstep_analyzer::Limits;
use superstep_analyzer::base::threads;

use crate::{Error, Monitor};

/// The threads share the cap on memory. What does not fit in its share is run again alone.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    caps: Limits<'_>,
    monitor: &Monitor,
    analyze: impl Fn(&T, Limits<'_>) -> Result<R, Error> + Sync,
) -> Vec<Result<R, Error>> {
    let limits = monitor.limits(caps);
    let threads = threads::count().min(items.len()).max(1);
    let share =
        Limits { memory: limits.usable_memory() / threads as u64, held: limits.held / threads as u64, ..limits };
    let done = AtomicUsize::new(0);
    let results = threads::map(items, |item| {
        share.check_cancelled().map_err(|error| Error::unplaced(*error))?;
        let result = analyze(item, share);
        monitor.report((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / items.len() as f64);
        result
    });
    // Less memory also means fewer caches, and so more work.
    let again_alone = |(result, item): (Result<R, Error>, &T)| match result {
        Err(error) if threads > 1 && error.is_past_a_limit() => analyze(item, limits),
        result => result,
    };
    results.into_iter().zip(items).map(again_alone).collect()
}
