//! The sums of one process, and their CSV file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::{METER, Site, Variable};
use crate::Watts;

/// An argument that is new on each call would otherwise fill the memory.
const MOST_ROWS: usize = 100_000;
/// More than any processor package draws.
const MOST_WATTS: f64 = 750.0;
/// The counters advance in steps, and a call shorter than this may be given a step that is not its own.
const BRIEF_SECONDS: f64 = 0.1;
const COLUMNS: [&str; 8] = ["function", "module", "line", "rank", "p", "calls", "time_s", "energy_j"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    rank: u64,
    ranks: Option<u64>,
}

impl Place {
    /// What the MPI launcher or Slurm says, or else rank 0.
    pub fn of_process() -> Place {
        static PLACE: LazyLock<Place> = LazyLock::new(|| {
            let first = |names: &[&str]| names.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
            Place {
                rank: first(&["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"]).unwrap_or(0),
                ranks: first(&["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"]),
            }
        });
        *PLACE
    }

    pub fn note(&mut self, variable: Variable) {
        match variable {
            ("rank", Some(rank)) => self.rank = rank as u64,
            ("p", Some(ranks)) => self.ranks = Some(ranks as u64),
            _ => {}
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub site: Site,
    pub place: Place,
    /// With the bits of each value.
    pub arguments: Vec<(&'static str, u64)>,
}

struct Sums {
    calls: u64,
    seconds: f64,
    joules: Option<f64>,
    /// The arguments that no cost reads, each with its bits if all calls have had the same.
    others: Vec<(&'static str, Option<u64>)>,
}

impl Sums {
    /// The mean power, if it is more than `most`.
    fn watts_above(&self, most: f64) -> Option<f64> {
        self.joules.map(|joules| joules / self.seconds).filter(|&watts| watts > most)
    }

    /// The joules, unless brief calls read more than `most_watts`. Those of long calls are what the meter said.
    fn credible_joules(&self, most_watts: f64) -> Option<f64> {
        let is_brief = self.seconds < BRIEF_SECONDS * self.calls as f64;
        self.joules.filter(|_| !is_brief || self.watts_above(most_watts).is_none())
    }
}

struct Table {
    rows: BTreeMap<Key, Sums>,
    file: PathBuf,
    is_saved: bool,
    last_save: Option<Instant>,
    has_complained: bool,
    /// The functions whose energy has drawn a warning.
    doubted: BTreeSet<Site>,
}

fn table() -> MutexGuard<'static, Table> {
    static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(|| {
        let folder =
            PathBuf::from(std::env::var_os("SUPERSTEP_MEASURE_DIR").unwrap_or_else(|| "superstep-measure".into()));
        // A file for each process needs no lock, which a cluster's file system may not have.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let file = folder.join(format!("{now}-rank{}-{}.csv", Place::of_process().rank, std::process::id()));
        let file = std::path::absolute(&file).unwrap_or(file);
        Mutex::new(Table {
            rows: BTreeMap::new(),
            file,
            is_saved: true,
            last_save: None,
            has_complained: false,
            doubted: BTreeSet::new(),
        })
    });
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn add(mut key: Key, others: &[(&'static str, u64)], seconds: f64, joules: Option<f64>) {
    let mut table = table();
    if table.rows.len() >= MOST_ROWS && !table.rows.contains_key(&key) {
        key.arguments.clear();
    }
    let sums = table.rows.entry(key).or_insert_with(|| {
        let others = others.iter().map(|&(name, bits)| (name, Some(bits))).collect();
        Sums { calls: 0, seconds: 0.0, joules: Some(0.0), others }
    });
    sums.calls += 1;
    sums.seconds += seconds;
    sums.joules = sums.joules.zip(joules).map(|(a, b)| a + b);
    for (name, known) in &mut sums.others {
        *known = known.filter(|&bits| others.contains(&(name, bits)));
    }
    table.is_saved = false;
}

/// Writes the file: at once if it `is_urgent`, and otherwise at most once a second.
pub fn save(is_urgent: bool) {
    let mut table = table();
    if table.is_saved || !is_urgent && table.last_save.is_some_and(|last| last.elapsed() < Duration::from_secs(1)) {
        return;
    }
    let most_watts = MOST_WATTS * METER.as_ref().map_or(0, |meter| meter.packages()) as f64;
    table.warn_of_watts_above(most_watts);
    let draft = table.file.with_extension("partial");
    let written = std::fs::create_dir_all(table.file.with_file_name(""))
        .and_then(|()| std::fs::write(&draft, table.csv(most_watts)))
        .and_then(|()| std::fs::rename(&draft, &table.file));
    if let Err(error) = written {
        _ = std::fs::remove_file(draft);
        if !std::mem::replace(&mut table.has_complained, true) {
            eprintln!("superstep: cannot write `{}`: {error}", superstep_core::plain(&table.file.to_string_lossy()));
        }
    }
    (table.is_saved, table.last_save) = (true, Some(Instant::now()));
}

impl Table {
    fn warn_of_watts_above(&mut self, most: f64) {
        for (Key { site, .. }, sums) in &self.rows {
            if let Some(watts) = sums.watts_above(most)
                && self.doubted.insert(*site)
            {
                let (function, watts) = (site.0, Watts(watts));
                let cause = match sums.credible_joules(most) {
                    None => "its calls are too brief for RAPL, so their energy is left out",
                    Some(_) => "check RAPL's counters",
                };
                eprintln!("superstep: `{function}` read {watts}, which cannot be true: {cause}");
            }
        }
    }

    /// Every cell is a Rust name or a number, so none needs quotes.
    fn csv(&self, most_watts: f64) -> String {
        let keys = self.rows.keys().flat_map(|key| &key.arguments).map(|&(name, _)| name);
        let names: BTreeSet<&str> =
            keys.chain(self.rows.values().flat_map(|sums| &sums.others).map(|own| own.0)).collect();
        let heading = |name: &&str| if COLUMNS.contains(name) { format!("argument_{name}") } else { name.to_string() };
        let headings = COLUMNS.map(String::from).into_iter().chain(names.iter().map(heading));
        let rows = self.rows.iter().map(|(Key { site: (function, module, line), place, arguments }, sums)| {
            let cell = |value: Option<f64>| {
                value.filter(|value| value.is_finite()).map(|value| value.to_string()).unwrap_or_default()
            };
            let all = || arguments.iter().map(|&(name, bits)| (name, Some(bits))).chain(sums.others.iter().copied());
            let argument = |name: &&str| all().find(|(own, _)| own == name)?.1.map(f64::from_bits);
            let counts = [Some(*line as u64), Some(place.rank), place.ranks, Some(sums.calls)]
                .map(|count| count.map(|count| count as f64));
            let figures = counts
                .into_iter()
                .chain([Some(sums.seconds), sums.credible_joules(most_watts)])
                .chain(names.iter().map(argument));
            [function.to_string(), module.to_string()].into_iter().chain(figures.map(cell)).collect()
        });
        [headings.collect()].into_iter().chain(rows).map(|cells: Vec<String>| cells.join(",") + "\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Key, Place, Sums, add, table};

    #[test]
    fn an_argument_that_no_cost_reads_keeps_its_column_and_adds_no_row() {
        for step in [1.0, 2.0, 3.0] {
            let place = Place { rank: 0, ranks: None };
            let key = Key { site: ("sweep", "user", 7), place, arguments: vec![("n", 16f64.to_bits())] };
            add(key, &[("dt", 0.5f64.to_bits()), ("step", f64::to_bits(step))], 2.0, None);
        }
        let rows = "function,module,line,rank,p,calls,time_s,energy_j,dt,n,step\nsweep,user,7,0,,3,6,,0.5,16,\n";
        assert_eq!(table().csv(0.0), rows);
    }

    #[test]
    fn watts_that_cannot_be_true_are_left_out_of_brief_calls() {
        let kept = |calls, seconds, joules| {
            Sums { calls, seconds, joules: Some(joules), others: Vec::new() }.credible_joules(1500.0)
        };
        assert_eq!([kept(1, 0.003, 5.4), kept(1000, 0.2, 900.0)], [None, None]);
        assert_eq!([kept(1, 0.003, 0.6), kept(1, 1800.0, 360_000.0)], [Some(0.6), Some(360_000.0)]);
    }
}
