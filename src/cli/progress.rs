//! A progress bar on a terminal, for work that has taken over a second.

use std::io::IsTerminal;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);
const TICKS: u64 = 1000;

/// The bar is cleared when this is dropped.
pub struct Progress {
    activity: &'static str,
    /// Absent where standard error is no terminal.
    started: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(activity: &'static str) -> Progress {
        Progress { activity, started: std::io::stderr().is_terminal().then(Instant::now), bar: OnceLock::new() }
    }

    /// One that never shows, for a part of some longer work.
    pub fn hidden() -> Progress {
        Progress { activity: "", started: None, bar: OnceLock::new() }
    }

    /// Clears the bar, before anything else is printed.
    pub fn finish(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }

    /// `done` is from 0 to 1.
    pub fn report(&self, done: f64) {
        let Some(elapsed) = self.started.map(|started| started.elapsed()).filter(|&elapsed| elapsed >= PATIENCE) else {
            return;
        };
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{msg} [{bar:40}] {percent}%  {elapsed}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
            let bar = ProgressBar::new(TICKS).with_style(style).with_message(self.activity);
            bar.with_elapsed(elapsed).with_finish(ProgressFinish::AndClear)
        });
        bar.set_position((done * TICKS as f64) as u64);
    }
}
