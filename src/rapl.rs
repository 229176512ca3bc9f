//! The energy counters of Linux's powercap interface.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

/// One processor package.
struct Counter {
    file: PathBuf,
    /// In microjoules: where it wraps round, its last reading, and all that it has counted.
    range: u64,
    last: u64,
    total: u64,
}

impl Counter {
    /// Takes a reading, and gives the joules so far.
    fn advance(&mut self, now: u64) -> f64 {
        self.total += now.checked_sub(self.last).unwrap_or_else(|| self.range.saturating_sub(self.last) + now);
        self.last = now;
        self.total as f64 / 1e6
    }
}

fn read(file: &Path) -> Option<u64> {
    std::fs::read_to_string(file).ok()?.trim().parse().ok()
}

/// Every package, unless one of them cannot be read: a part would pass for the whole.
fn find() -> Option<Vec<Counter>> {
    let folder = std::env::var_os("SUPERSTEP_POWERCAP").unwrap_or_else(|| "/sys/class/powercap".into());
    let zones = std::fs::read_dir(folder).ok()?.flatten();
    // `intel-rapl-mmio` shows the same packages again.
    let zones =
        zones.filter(|zone| zone.file_name().to_string_lossy().starts_with("intel-rapl:")).map(|zone| zone.path());
    let packages =
        zones.filter(|zone| std::fs::read_to_string(zone.join("name")).is_ok_and(|name| name.starts_with("package")));
    let counter = |zone: PathBuf| {
        let file = zone.join("energy_uj");
        Some(Counter { range: read(&zone.join("max_energy_range_uj"))?, last: read(&file)?, total: 0, file })
    };
    packages.map(counter).collect::<Option<Vec<_>>>().filter(|counters| !counters.is_empty())
}

/// What all packages have used since the first call.
pub fn joules() -> Option<f64> {
    static COUNTERS: LazyLock<Option<Mutex<Vec<Counter>>>> = LazyLock::new(|| find().map(Mutex::new));
    let mut counters = COUNTERS.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
    counters.iter_mut().map(|counter| Some(counter.advance(read(&counter.file)?))).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_counter_that_wraps_round_keeps_counting() {
        let mut counter = super::Counter { file: Default::default(), range: 100, last: 90, total: 0 };
        assert_eq!([95, 10, 10].map(|now| counter.advance(now)), [5e-6, 20e-6, 20e-6]);
    }
}
