//! The runs that differ in their clock and in nothing else.

use std::collections::{BTreeMap, BTreeSet};

use superstep_calibration::fitting::median;
use superstep_calibration::sweeps::{self, Hardware, Metered};
use superstep_core::units::counted;
use superstep_core::{Code, Diagnostic, Remedy};
use superstep_formats::timings::{Timing, Timings};

use crate::wording::frequency;

const ADVICE: &str = "run it at the highest clock and at the lowest, each set with `srun --cpu-freq`";
/// Remarks on single runs beyond these are counted.
const MOST_REMARKS: usize = 5;

pub struct Sweep {
    /// At least one. Their watts are one node's, if the nodes are known.
    pub runs: Vec<Metered>,
    pub nodes: Option<u32>,
    /// The clocks at which a meter gave those watts.
    pub metered: Vec<f64>,
    /// The time of the runs that were left out for stating no clock, as those at `High` or by default do.
    pub usual_seconds: Option<f64>,
}

/// The nodes, ranks, threads and size of problem that like runs share.
type Layout = (Option<u32>, Option<u32>, Option<u32>, Option<u64>);

fn by_layout(runs: &[Timing]) -> BTreeMap<Layout, Vec<&Timing>> {
    // A job's own row in `sacct` does not give its ranks.
    let usual: BTreeMap<_, _> = runs.iter().filter_map(|run| Some((run.nodes, run.ranks?))).collect();
    let mut layouts: BTreeMap<Layout, Vec<&Timing>> = BTreeMap::new();
    for run in runs {
        let ranks = run.ranks.or(usual.get(&run.nodes).copied()).or(run.cores);
        layouts.entry((run.nodes, ranks, run.threads, run.size.map(f64::to_bits))).or_default().push(run);
    }
    layouts
}

/// No stated clock counts as one.
fn clocks(runs: &[&Timing]) -> usize {
    runs.iter().map(|run| run.hertz.map(f64::to_bits)).collect::<BTreeSet<_>>().len()
}

#[cfg(feature = "cli")]
pub fn is_only_of_clocks(runs: &[Timing]) -> bool {
    let layouts = by_layout(runs);
    layouts.len() == 1 && layouts.values().all(|runs| clocks(runs) > 1)
}

impl Sweep {
    pub fn new(
        timings: Timings,
        nodes: Option<u32>,
        hardware: &Hardware,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Sweep, Diagnostic> {
        let Timings { mut runs, rate } = timings;
        let refusal = |message: String| Diagnostic::error(Code::Value, message);
        if let Some(rate) = rate {
            let error = refusal(format!("watts follow from a run's time and energy, and these runs give `{rate}`"));
            return Err(error.help("give each run's `time_s` in place of that"));
        }
        if runs.iter().all(|run| run.hertz.is_none()) {
            let help = "head a column `frequency_hz`; or set the clock with `srun --cpu-freq`, and ask `sacct` for `ReqCPUFreq`";
            return Err(refusal(format!("{} gives the clock of no run", runs[0].file)).help(help));
        }
        runs.retain(|run| nodes.is_none_or(|nodes| run.nodes == Some(nodes)));
        // Of sizes with as many clocks, the last is the largest.
        let Some(like) = by_layout(&runs).into_values().max_by_key(|runs| clocks(runs)) else {
            let error = refusal(format!("no run is on {}", counted(nodes.unwrap_or_default(), "node")));
            return Err(error.remedy("leave out", Remedy::UnsetOption("nodes")));
        };
        if like.len() < runs.len() {
            let (others, place) = (counted((runs.len() - like.len()) as u64, "run"), like[0].place());
            let message = format!("left out: {others} with other nodes, ranks, threads or size than {place}");
            warnings.push(Diagnostic::warning(Code::Value, message).remedy("choose with", Remedy::SetOption("nodes")));
        }

        let (nodes, unstated) = (like[0].nodes, unstated_clock(&like, hardware, warnings));
        let clocked: Vec<(&Timing, f64)> =
            like.iter().filter_map(|&run| Some((run, run.hertz.or(unstated)?))).collect();
        let metered = |&(run, hertz): &(&Timing, f64)| {
            Metered::new(hertz, run.seconds, run.joules.map(|joules| joules / f64::from(nodes.unwrap_or(1))))
        };
        let mut runs: Vec<Metered> = clocked.iter().map(metered).collect();
        let mut remarks = Vec::new();
        if runs.iter().any(|run| run.watts.is_some()) {
            let unmetered = runs.iter().enumerate().filter(|(_, run)| run.watts.is_none());
            remarks
                .extend(unmetered.map(|(at, _)| (at, "this run has no energy, so only its time counts".to_string())));
        }
        let busy = hardware.busy.as_ref().filter(|_| !hardware.is_all_illustrative());
        remarks.splice(..0, sweeps::false_watts(&mut runs, nodes.is_some(), busy));
        let mut messages: Vec<String> =
            remarks.iter().take(MOST_REMARKS).map(|(at, text)| format!("{}: {text}", clocked[*at].0.place())).collect();
        if remarks.len() > MOST_REMARKS {
            messages.push(format!("there are {} more such remarks", remarks.len() - MOST_REMARKS));
        }
        messages.extend(sweeps::disagreement(&runs).map(|text| format!("{text}, so a small saving means little")));
        warnings.extend(messages.into_iter().map(|message| Diagnostic::warning(Code::File, message)));
        if runs.is_empty() {
            return Err(refusal("no run of this size gives its clock".to_string()).help(ADVICE));
        }
        let metered = sweeps::medians(&runs).iter().filter(|run| run.watts.is_some()).map(|run| run.hertz).collect();
        let left_out = like.iter().filter(|run| run.hertz.or(unstated).is_none());
        Ok(Sweep { runs, nodes, metered, usual_seconds: median(left_out.map(|run| run.seconds)) })
    }

    /// The error for runs that have one clock.
    pub fn one_clock(&self) -> Diagnostic {
        let only = frequency(self.runs[0].hertz);
        Diagnostic::error(Code::Value, format!("advice needs like runs at two clocks, and these are at {only}"))
            .help(ADVICE)
    }

    /// Decides between the runs' watts and the machine's.
    pub fn settle_watts(&mut self, hardware: &mut Hardware, warnings: &mut Vec<Diagnostic>) {
        let (metered, is_illustrative) = (self.metered.len(), hardware.is_all_illustrative());
        // Two metered clocks tell more than watts that nobody measured.
        hardware.busy.take_if(|busy| busy.points().len() < 2 || is_illustrative && metered > 1);
        let message = match (&hardware.busy, metered) {
            (Some(busy), 0) => {
                self.runs.iter_mut().for_each(|run| run.watts = Some(busy.at(run.hertz)));
                "no run has an energy, so the watts are the machine's and not this program's own"
            }
            (None, 0 | 1) => "energy is unknown, since fewer than two clocks have one: the advice only keeps the time",
            _ => return,
        };
        let help = "head a column `energy_j`, or ask `sacct` for `ConsumedEnergyRaw`";
        warnings.push(Diagnostic::warning(Code::Value, message).help(help));
    }
}

/// The clock of the runs that state none, as Slurm's do by default. It is guessed only where nothing else will do.
fn unstated_clock(runs: &[&Timing], hardware: &Hardware, warnings: &mut Vec<Diagnostic>) -> Option<f64> {
    let (stated, unstated): (Vec<&Timing>, Vec<&Timing>) = runs.iter().partition(|run| run.hertz.is_some());
    let (place, count) = (unstated.first()?.place(), counted(unstated.len() as u64, "run"));
    let seconds = |runs: &[&Timing]| median(runs.iter().map(|run| run.seconds));
    let is_needed = clocks(&stated) == 1 && seconds(&unstated) <= seconds(&stated);
    let top = hardware.levels().last().copied().filter(|&top| is_needed && stated[0].hertz < Some(top));
    let fate = top.map_or("left out, though the limit counts from their time if that is less".to_string(), |top| {
        format!("taken to be at the highest level, {}", frequency(top))
    });
    warnings.push(Diagnostic::warning(Code::Value, format!("{place}: {count} with no stated clock, {fate}")));
    top
}
