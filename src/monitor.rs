//! Following long work, and stopping it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use superstep_analyzer::Limits;
use superstep_core::on_deep_stack;

use crate::Error;

/// Follows a task's progress, and cancels it. Every task's options have one, and its clones are the same monitor.
///
/// ```
/// let monitor = superstep::Monitor::new(|done| eprint!("\r{:.0}%", 100.0 * done));
/// let stop_button = monitor.clone();
/// std::thread::spawn(move || stop_button.cancel()).join().unwrap();
/// assert!(monitor.is_cancelled());
/// ```
#[derive(Clone, Default)]
pub struct Monitor {
    on_progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
    cancelled: Arc<AtomicBool>,
}

impl Monitor {
    /// One that calls `on_progress` now and then, from any thread, with about the share done, from 0 to 1.
    pub fn new(on_progress: impl Fn(f64) + Send + Sync + 'static) -> Monitor {
        Monitor { on_progress: Some(Arc::new(on_progress)), cancelled: Arc::default() }
    }

    /// Stops every task that has this monitor, now or later. Each gives an error for which [`Error::is_cancelled`]
    /// holds.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub(crate) fn report(&self, done: f64) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(done.clamp(0.0, 1.0));
        }
    }

    /// One for a part of some longer work: it is cancelled with this one, and reports nothing.
    pub(crate) fn silent(&self) -> Monitor {
        Monitor { on_progress: None, cancelled: self.cancelled.clone() }
    }

    /// One for a stage of some longer work, whose own progress takes this one's from `start` to `end`.
    pub(crate) fn part(&self, start: f64, end: f64) -> Monitor {
        let whole = self.clone();
        Monitor {
            cancelled: self.cancelled.clone(),
            ..Monitor::new(move |done| whole.report(start + done * (end - start)))
        }
    }

    /// The same caps, under which all work ends once this is cancelled.
    pub(crate) fn limits<'a>(&'a self, caps: Limits<'_>) -> Limits<'a> {
        Limits { work: caps.work, memory: caps.memory, held: caps.held, cancelled: &self.cancelled }
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        self.limits(Limits::default()).check_cancelled().map_err(|error| Error::unplaced(*error))
    }

    /// Runs a task. Searches pass over an analysis that fails, so what a cancelled task has found is thrown away here.
    pub(crate) fn run<T: Send>(&self, task: impl Fn() -> Result<T, Error> + Sync) -> Result<T, Error> {
        self.check_cancelled()?;
        let outcome = on_deep_stack(task);
        self.check_cancelled()?;
        outcome.inspect(|_| self.report(1.0))
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("is_cancelled", &self.is_cancelled()).finish_non_exhaustive()
    }
}
