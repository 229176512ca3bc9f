//! A progress bar on a terminal, for work that has taken over a second.

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::Monitor;

const PATIENCE: Duration = Duration::from_secs(1);
const TICKS: u64 = 1000;

/// The bar is cleared when this is dropped.
pub struct Progress {
    bar: Arc<OnceLock<ProgressBar>>,
    monitor: Monitor,
}

impl Progress {
    pub fn new(activity: &'static str) -> Progress {
        let bar: Arc<OnceLock<ProgressBar>> = Arc::default();
        if !std::io::stderr().is_terminal() {
            return Progress { bar, monitor: Monitor::default() };
        }
        let (started, shown) = (Instant::now(), bar.clone());
        let monitor = Monitor::new(move |done| {
            let elapsed = started.elapsed();
            if elapsed >= PATIENCE {
                shown.get_or_init(|| new_bar(activity, elapsed)).set_position((done * TICKS as f64) as u64);
            }
        });
        Progress { bar, monitor }
    }

    /// For a task's options.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// `done` is from 0 to 1.
    pub fn report(&self, done: f64) {
        self.monitor.report(done);
    }

    /// Clears the bar, before anything else is printed.
    pub fn finish(&self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

fn new_bar(activity: &'static str, elapsed: Duration) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{bar:40}] {percent}%  {elapsed}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    ProgressBar::new(TICKS).with_style(style).with_message(activity).with_elapsed(elapsed)
}
