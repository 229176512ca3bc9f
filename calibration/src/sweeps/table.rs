//! A busy node's watts at each level, from programs that each draw their own.

use std::collections::BTreeMap;

use super::Metered;
use crate::fitting::median;

/// Each round moves the figures less, and after this many by nothing that is printed.
const ROUNDS: usize = 10;

/// Each clock, from the lowest, with the watts of the median program. `programs` has the [`medians`](super::medians)
/// of each.
///
/// This is Tukey's median polish of the logarithms. Each program's activity is taken out first, so the table has no
/// step where a hungry program skipped a level, or where the median passes from one program to another.
pub fn busy_watts(programs: &[Vec<Metered>]) -> Vec<(f64, f64)> {
    let logarithms = |runs: &Vec<Metered>| -> Vec<(u64, f64)> {
        runs.iter().filter_map(|run| Some((run.hertz.to_bits(), run.watts?.ln()))).collect()
    };
    let programs: Vec<Vec<(u64, f64)>> = programs.iter().map(logarithms).filter(|runs| !runs.is_empty()).collect();
    let levels_with = |activities: &[f64]| -> BTreeMap<u64, f64> {
        let mut all: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for (runs, activity) in programs.iter().zip(activities) {
            runs.iter().for_each(|&(clock, watts)| all.entry(clock).or_default().push(watts - activity));
        }
        all.into_iter().filter_map(|(clock, watts)| Some((clock, median(watts)?))).collect()
    };
    let mut levels = levels_with(&vec![0.0; programs.len()]);
    for _ in 0..ROUNDS {
        let activity = |runs: &Vec<(u64, f64)>| median(runs.iter().map(|(clock, watts)| watts - levels[clock]));
        let activities: Vec<f64> = programs.iter().filter_map(activity).collect();
        let usual = median(activities.iter().copied()).unwrap_or_default();
        levels = levels_with(&activities.iter().map(|activity| activity - usual).collect::<Vec<_>>());
    }
    levels.into_iter().map(|(clock, watts)| (f64::from_bits(clock), watts.exp())).collect()
}
