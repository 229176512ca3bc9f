//! Many analyses, side by side. The results do not depend on the number of threads.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

use superstep_analyzer::Limits;
use superstep_core::limits::on_threads;

use super::progress::Progress;
use crate::Error;

/// The threads share the cap on memory. What does not fit in its share is run again alone.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    limits: Limits,
    progress: &Progress,
    analyze: impl Fn(&T, Limits) -> Result<R, Error> + Sync,
) -> Vec<Result<R, Error>> {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).clamp(1, items.len().max(1));
    let (share, next, done) =
        (Limits { memory: limits.memory / threads as u64, ..limits }, AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < items.len());
        let run = |at: usize| {
            let result = analyze(&items[at], share);
            progress.report((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / items.len() as f64);
            (at, result)
        };
        places.map(run).collect::<Vec<_>>()
    };
    let results = on_threads(threads, work);
    // Less memory also means fewer caches, and so more work.
    let hit_a_cap =
        |error: &Error| threads > 1 && error.diagnostics.iter().any(|found| found.code == superstep_core::Code::Limit);
    results
        .into_iter()
        .map(|(at, result)| {
            result.or_else(|error| if hit_a_cap(&error) { analyze(&items[at], limits) } else { Err(error) })
        })
        .collect()
}
