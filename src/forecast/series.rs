//! One time for each size, from runs that may repeat a size or differ in other ways.

use std::collections::{BTreeMap, BTreeSet};

use superstep_calibration::fitting::median;
use superstep_core::units::{self, Dimension, counted};
use superstep_core::{Code, Diagnostic, Remedy};
use superstep_formats::timings::{RateUnit, Timing, Timings};

use super::{Options, energies};

/// The most by which a node's share of a weakly scaled problem varies, since a grid cannot grow by just any factor.
const WEAK_TOLERANCE: f64 = 1.15;

pub struct Series {
    /// Whether sizes are numbers of ranks, and not of nodes.
    pub by_ranks: bool,
    pub is_weak: bool,
    /// At least two, the smallest first.
    pub points: Vec<Point>,
    /// The standard deviation of the logarithm of a time between repeats, if there are any.
    pub scatter: Option<f64>,
    pub rate: Option<RateUnit>,
    /// These three are as in the largest run, unless the options say otherwise.
    pub ranks_per_node: Option<f64>,
    pub cores_per_node: Option<f64>,
    pub threads: u32,
}

/// The runs of one size.
pub struct Point {
    pub size: u32,
    pub repeats: usize,
    /// The medians.
    pub seconds: f64,
    pub watts: Option<f64>,
    /// The first of them.
    pub run: Timing,
}

fn refusal(message: String) -> Diagnostic {
    Diagnostic::error(Code::Value, message)
}

impl Series {
    pub fn new(timings: Timings, options: &Options, warnings: &mut Vec<Diagnostic>) -> Result<Series, Diagnostic> {
        let Timings { mut runs, rate } = timings;
        keep(&mut runs, "threads", options.threads.map(f64::from), |run| run.threads.map(f64::from))?;
        keep(&mut runs, "size", options.size, |run| run.size)?;
        require_one_clock(&runs, warnings)?;
        place_on_nodes(&mut runs, options)?;
        energies::screen(&mut runs, warnings);
        let by_ranks = !options.ranks.is_empty() || runs.iter().all(|run| run.nodes.is_none());
        let sized = by_size(runs, by_ranks, options)?;
        let is_weak = grows_with_size(&sized, options)? || options.weak;

        let (mut points, mut squares, mut mixed) = (Vec::new(), 0.0, Vec::new());
        for (size, runs) in sized {
            let (runs, layouts) = fastest_layout(runs);
            mixed.extend((layouts > 1).then(|| size.to_string()));
            let logarithms = runs.iter().map(|run| run.seconds.ln());
            let mean = logarithms.clone().sum::<f64>() / runs.len() as f64;
            squares += logarithms.map(|logarithm| (logarithm - mean).powi(2)).sum::<f64>();
            let watts = median(runs.iter().filter_map(|run| Some(run.joules? / run.seconds)));
            points.push(Point { size, repeats: runs.len(), seconds: median_time(&runs), watts, run: runs[0].clone() });
        }
        let noun = if by_ranks { "rank" } else { "node" };
        let [_, .., Point { run: largest, .. }] = &points[..] else {
            let only = counted(points[0].size, noun);
            let error = refusal(format!("a forecast needs runs of at least two sizes, and all of these are on {only}"));
            return Err(match mixed.is_empty() || by_ranks {
                true => error.help(format!("time it on another number of {noun}s")),
                false => error.remedy("time it on more nodes, or forecast by ranks with", Remedy::SetOption("ranks")),
            });
        };
        if !mixed.is_empty() {
            let sizes = mixed.join(", ");
            let message =
                format!("on {sizes} {noun}s the runs differ in their ranks or threads, and the fastest layout counts");
            warnings.push(Diagnostic::warning(Code::Value, message));
        }
        let freedom = points.iter().map(|point| point.repeats - 1).sum::<usize>();
        let per_node = |count: Option<u32>| Some(f64::from(count?) / f64::from(largest.nodes?));
        let threads = largest.threads.unwrap_or(1);
        let ranks_per_node = options.ranks_per_node.map(f64::from).or(per_node(largest.ranks));
        let cores_per_node = options.cores_per_node.map(f64::from).or(per_node(largest.cores));
        Ok(Series {
            by_ranks,
            is_weak,
            scatter: (freedom > 0).then(|| (squares / freedom as f64).sqrt()),
            rate,
            ranks_per_node,
            cores_per_node: cores_per_node.or(ranks_per_node.map(|ranks| ranks * f64::from(threads))),
            threads,
            points,
        })
    }

    pub fn smallest(&self) -> &Point {
        &self.points[0]
    }

    pub fn largest(&self) -> &Point {
        &self.points[self.points.len() - 1]
    }

    /// The efficiency of a run against the smallest.
    pub fn efficiency(&self, size: u32, seconds: f64) -> f64 {
        let smallest = self.smallest();
        let ideal = if self.is_weak { 1.0 } else { f64::from(smallest.size) / f64::from(size) };
        ideal * smallest.seconds / seconds
    }
}

/// Keeps the runs that have the value of an option, if that is given.
fn keep(
    runs: &mut Vec<Timing>,
    option: &'static str,
    wanted: Option<f64>,
    of: impl Fn(&Timing) -> Option<f64>,
) -> Result<(), Diagnostic> {
    let Some(wanted) = wanted else { return Ok(()) };
    let others = listed(runs.iter().filter_map(&of), Dimension::NONE);
    runs.retain(|run| of(run) == Some(wanted));
    if runs.is_empty() {
        let others = if others.is_empty() { "they have no such column".into() } else { format!("they have {others}") };
        let error = refusal(format!("no run has {wanted} under `{option}`: {others}"));
        return Err(error.remedy("change", Remedy::SetOption(option)));
    }
    Ok(())
}

/// The first few different values, none of them negative, in rising order.
fn listed(values: impl Iterator<Item = f64>, dimension: Dimension) -> String {
    let distinct: BTreeSet<u64> = values.map(f64::to_bits).collect();
    let shown = distinct.iter().take(8).map(|&bits| units::show(f64::from_bits(bits), dimension, 6));
    shown.chain((distinct.len() > 8).then(|| "...".to_string())).collect::<Vec<_>>().join(", ")
}

fn require_one_clock(runs: &[Timing], warnings: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
    let clocks = || runs.iter().filter_map(|run| run.hertz);
    if clocks().zip(clocks().skip(1)).all(|(one, next)| one == next) {
        if let Some((hertz, other)) = clocks().next().zip(runs.iter().find(|run| run.hertz.is_none())) {
            let (place, clock) = (other.place(), crate::wording::frequency(hertz));
            let message = format!("{place}: this run states no clock, and is taken to be like those at {clock}");
            warnings.push(Diagnostic::warning(Code::Value, message));
        }
        return Ok(());
    }
    let error = refusal(format!("these runs are at several clocks: {}", listed(clocks(), Dimension::FREQUENCY)));
    Err(error.remedy("keep those of one clock, or ask which clock is best with", Remedy::SetOption("max_slowdown")))
}

/// Gives nodes to the runs that have only ranks or cores, as far as the options tell.
fn place_on_nodes(runs: &mut [Timing], options: &Options) -> Result<(), Diagnostic> {
    for run in runs {
        let threads = run.threads.unwrap_or(1);
        run.ranks = run.ranks.or(run.cores.filter(|_| run.nodes.is_none()).map(|cores| cores.div_ceil(threads)));
        let cores = run.cores.or(run.ranks.map(|ranks| ranks.saturating_mul(threads)));
        let filled = |count: Option<u32>, each: Option<u32>| Some(count?.div_ceil(each?));
        let by_ranks = filled(run.ranks, options.ranks_per_node);
        if let Some((given, found)) = run.nodes.zip(by_ranks).filter(|(given, found)| given != found) {
            let message =
                format!("{}: this run is on {}, and its ranks would fill {found}", run.place(), counted(given, "node"));
            return Err(refusal(message).remedy("leave out", Remedy::UnsetOption("ranks_per_node")));
        }
        run.nodes = run.nodes.or(by_ranks).or(filled(cores, options.cores_per_node));
    }
    Ok(())
}

fn by_size(runs: Vec<Timing>, by_ranks: bool, options: &Options) -> Result<BTreeMap<u32, Vec<Timing>>, Diagnostic> {
    if runs.iter().all(|run| run.nodes.is_none() && run.ranks.is_none()) {
        let error = refusal(format!("{} has no column of nodes or ranks", runs[0].file));
        return Err(error.help("head one `nodes` or `ranks`"));
    }
    if by_ranks && !options.nodes.is_empty() {
        let error = refusal("the runs give their ranks, and not how many a node had".to_string());
        let error = error.remedy("say so with", Remedy::SetOption("ranks_per_node"));
        return Err(error.and_remedy(", or forecast numbers of ranks with", Remedy::SetOption("ranks")));
    }
    if by_ranks && runs.iter().any(|run| run.threads != runs[0].threads) {
        let threads = listed(runs.iter().filter_map(|run| run.threads.map(f64::from)), Dimension::NONE);
        let error = refusal(format!("ranks are no measure of these runs, which have {threads} threads a rank"));
        let error = error.remedy("choose with", Remedy::SetOption("threads"));
        return Err(error.and_remedy(", or forecast by nodes, with", Remedy::SetOption("cores_per_node")));
    }
    let mut sized: BTreeMap<u32, Vec<Timing>> = BTreeMap::new();
    for run in runs {
        let (size, noun) = if by_ranks { (run.ranks, "ranks") } else { (run.nodes, "nodes") };
        let size = size.ok_or_else(|| refusal(format!("{}: this run does not give its {noun}", run.place())))?;
        sized.entry(size).or_default().push(run);
    }
    Ok(sized)
}

/// Whether the problem grew in step with the runs, and did not stay the same. Its size may be a side of a square or a cube.
fn grows_with_size(sized: &BTreeMap<u32, Vec<Timing>>, options: &Options) -> Result<bool, Diagnostic> {
    let problems = || sized.iter().flat_map(|(&size, runs)| runs.iter().filter_map(move |run| Some((size, run.size?))));
    let Some((_, first)) = problems().next() else { return Ok(false) };
    if problems().all(|(_, problem)| problem == first) {
        let error = refusal(format!("all these runs have a problem of size {first}, so they show no weak scaling"));
        return if options.weak { Err(error.remedy("leave out", Remedy::UnsetOption("weak"))) } else { Ok(false) };
    }
    let is_in_step = |power: i32| {
        let shares = problems().map(|(size, problem)| (problem / first).powi(power) / f64::from(size));
        shares.clone().fold(0.0, f64::max) <= WEAK_TOLERANCE * shares.fold(f64::INFINITY, f64::min)
    };
    let is_one_each = sized.values().all(|runs| runs.iter().all(|run| run.size == runs[0].size));
    if (1..=3).any(is_in_step) || options.weak && is_one_each {
        return Ok(true);
    }
    let sizes = listed(problems().map(|(_, problem)| problem), Dimension::NONE);
    let error =
        refusal(format!("the problem neither stays the same nor grows in step with the runs: its sizes are {sizes}"));
    let error = error.remedy("choose one with", Remedy::SetOption("size"));
    Err(if is_one_each {
        error.and_remedy(", or if each node's work is the same, say", Remedy::SetOption("weak"))
    } else {
        error
    })
}

fn median_time(runs: &[Timing]) -> f64 {
    median(runs.iter().map(|run| run.seconds)).unwrap_or_default()
}

/// Of the runs of one size, those with the best ranks and threads, and how many such layouts there are.
fn fastest_layout(runs: Vec<Timing>) -> (Vec<Timing>, usize) {
    // A job's own row in `sacct` does not give its ranks.
    let usual = runs.iter().find_map(|run| run.ranks);
    let mut layouts: BTreeMap<_, Vec<Timing>> = BTreeMap::new();
    runs.into_iter()
        .for_each(|run| layouts.entry((run.nodes, run.ranks.or(usual), run.threads)).or_default().push(run));
    let count = layouts.len();
    (layouts.into_values().min_by(|a, b| median_time(a).total_cmp(&median_time(b))).unwrap_or_default(), count)
}
