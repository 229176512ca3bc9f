//! The energy counters of Linux's powercap interface.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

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

/// The counters of all packages.
pub struct Meter(Arc<Mutex<Vec<Counter>>>);

impl Meter {
    /// This computer's.
    pub fn find() -> Option<Meter> {
        let folder = std::env::var_os("SUPERSTEP_POWERCAP").unwrap_or_else(|| "/sys/class/powercap".into());
        Meter::open(Path::new(&folder))
    }

    /// Nothing if one package cannot be read: a part would pass for the whole.
    fn open(folder: &Path) -> Option<Meter> {
        let zones = std::fs::read_dir(folder).ok()?.flatten();
        // `intel-rapl-mmio` shows the same packages again.
        let zones =
            zones.filter(|zone| zone.file_name().to_string_lossy().starts_with("intel-rapl:")).map(|zone| zone.path());
        let packages = zones
            .filter(|zone| std::fs::read_to_string(zone.join("name")).is_ok_and(|name| name.starts_with("package")));
        let counter = |zone: PathBuf| {
            let file = zone.join("energy_uj");
            Some(Counter { range: read(&zone.join("max_energy_range_uj"))?, last: read(&file)?, total: 0, file })
        };
        let counters = packages.map(counter).collect::<Option<Vec<_>>>().filter(|counters| !counters.is_empty())?;
        Some(Meter(Arc::new(Mutex::new(counters))))
    }

    fn counters(&self) -> MutexGuard<'_, Vec<Counter>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What all packages have used since it was found.
    pub fn joules(&self) -> Option<f64> {
        self.counters().iter_mut().map(|counter| Some(counter.advance(read(&counter.file)?))).sum()
    }

    #[cfg(feature = "measure")]
    pub fn packages(&self) -> usize {
        self.counters().len()
    }

    /// The same meter, read so often that no counter wraps round unseen, as a busy one does every few minutes.
    ///
    /// The thread that reads it ends with the meter, and is never joined, so it holds up no exit.
    #[cfg(any(feature = "measure", test))]
    pub fn polled(self) -> Option<Meter> {
        let counters = Arc::downgrade(&self.0);
        let poll = move || {
            while counters.upgrade().map(|counters| Meter(counters).joules()).is_some() {
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
        };
        std::thread::Builder::new().name("superstep-rapl".into()).spawn(poll).ok().map(|_| self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_that_wraps_round_keeps_counting() {
        let mut counter = Counter { file: Default::default(), range: 100, last: 90, total: 0 };
        assert_eq!([95, 10, 10].map(|now| counter.advance(now)), [5e-6, 20e-6, 20e-6]);
    }

    /// What a meter gives that is asked only after each package has climbed in `steps` equal steps.
    fn joules_after(packages: usize, range: u64, start: u64, step: u64, steps: u64) -> Option<f64> {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: String| {
            for package in 0..packages {
                let zone = folder.path().join(format!("intel-rapl:{package}"));
                std::fs::create_dir_all(&zone).unwrap();
                std::fs::write(zone.join(name), format!("{text}\n")).unwrap();
            }
        };
        write("name", "package-0".into());
        write("max_energy_range_uj", range.to_string());
        write("energy_uj", start.to_string());
        let meter = Meter::open(folder.path())?.polled()?;
        for reading in (1..=steps).map(|taken| (start + taken * step) % range) {
            write("energy_uj", reading.to_string());
            let is_seen = (0..60_000).any(|_| {
                std::thread::sleep(std::time::Duration::from_millis(1));
                meter.counters().iter().all(|counter| counter.last == reading)
            });
            assert!(is_seen, "nothing polls");
        }
        meter.joules()
    }

    #[test]
    fn half_an_hour_at_200_watts_loses_no_wrap() {
        assert_eq!(joules_after(1, 262_143_328_850, 1_000_000, 60_000_000_000, 6), Some(360_000.0));
    }

    #[test]
    fn two_packages_that_wrap_several_times_lose_none() {
        assert_eq!(joules_after(2, 65_532_610_987, 65_000_000_000, 40_000_000_000, 7), Some(2.0 * 7.0 * 40_000.0));
    }
}
