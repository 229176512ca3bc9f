//! Today's costs against their budgets and the baseline, and what is to blame.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use superstep_core::graph::Metric;
use superstep_core::units;

use super::baseline::{Baseline, Costs, Entry, Key};
use super::config::Settings;
use super::limit::{self, Bound};
use super::measure::{Budget, Measured, Place, Run};
use super::paths;
use crate::cli::render::page::percent;

/// Figures that differ by less than this share are the same.
pub const ROUNDING: f64 = 1e-9;

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Broken,
    NoBaseline,
    Empty,
    Vanished,
    OverBudget,
    OverCeiling,
    Regressed,
    /// Within its limit.
    Rose,
    Improved,
    New,
    /// A point of the baseline that was not asked for.
    Unchecked,
}

/// The keys are a contract.
#[derive(Serialize)]
pub struct Finding {
    pub status: Status,
    pub fails: bool,
    pub message: String,
    /// The place of the phase responsible, or else of the budget or the program.
    pub file: Option<String>,
    pub line: Option<usize>,
    #[serde(rename = "run")]
    pub key: Option<Key>,
    pub metric: Option<&'static str>,
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub phase: Option<String>,
    pub phase_before: Option<f64>,
    pub phase_after: Option<f64>,
    pub changed: Vec<&'static str>,
}

impl Finding {
    pub fn about_the_check(status: Status, message: String) -> Finding {
        let (file, line, key, metric, before, after, phase, phase_before, phase_after, changed) = Default::default();
        Finding {
            status,
            fails: false,
            message,
            file,
            line,
            key,
            metric,
            before,
            after,
            phase,
            phase_before,
            phase_after,
            changed,
        }
    }

    fn new(status: Status, key: &Key, (file, line): &Place, message: String) -> Finding {
        Finding {
            file: Some(file.clone()),
            line: Some(*line).filter(|&line| line > 0),
            key: Some(key.clone()),
            ..Finding::about_the_check(status, message)
        }
    }

    /// By what share the figure has changed.
    pub fn severity(&self) -> f64 {
        self.before.zip(self.after).map_or(0.0, |(before, after)| (after / before - 1.0).abs())
    }
}

/// The findings, and how many runs were compared with the baseline.
pub fn all(
    measured: &Measured,
    baseline: Option<&Baseline>,
    settings: &Settings,
    is_covered: &dyn Fn(&Key) -> bool,
) -> (Vec<Finding>, usize) {
    let mut known: BTreeMap<&Key, &Entry> =
        baseline.iter().flat_map(|baseline| &baseline.entries).map(|entry| (&entry.key, entry)).collect();
    let (mut findings, mut compared) = (Vec::new(), Vec::new());
    for run in &measured.runs {
        let (key, before) = (&run.entry.key, known.remove(&run.entry.key));
        compared.extend(before.map(|_| key));
        findings
            .extend(run.budgets.iter().filter(|budget| !budget.verdict.holds()).map(|budget| over_budget(key, budget)));
        findings.extend(
            Metric::ALL
                .iter()
                .filter_map(|&metric| change(run, before, metric, &limit::bounds(&settings.limits, metric))),
        );
        findings.extend(
            (before.is_none() && baseline.is_some())
                .then(|| Finding::new(Status::New, key, &run.place, "it is not in the baseline".into())),
        );
    }
    let (mut gone, programs) =
        (BTreeSet::new(), compared.iter().map(|key| (&key.file, &key.program)).collect::<BTreeSet<_>>());
    for &key in known.keys().filter(|key| is_covered(key)) {
        let file = settings.home().join(&key.file);
        let place = (paths::relative(".".as_ref(), &file), 0);
        let (status, message) = match (programs.contains(&(&key.file, &key.program)), measured.has_program(key)) {
            _ if measured.broken.iter().any(|(broken, _)| paths::absolute(broken) == paths::absolute(&file)) => {
                continue;
            }
            (true, _) => (Status::Unchecked, "the baseline has this run, and it was not asked for"),
            _ if !gone.insert((&key.file, &key.program)) => continue,
            (false, true) => (
                Status::Vanished,
                "the program no longer runs on this machine, or at this point; `--allow-vanished` allows that",
            ),
            (false, false) => (Status::Vanished, "the program has vanished; `--allow-vanished` allows that"),
        };
        findings.push(Finding::new(status, key, &place, message.to_string()));
    }
    for (file, error) in &measured.broken {
        findings.extend(error.messages().map(|message| {
            let own =
                message.file().filter(|file| !file.starts_with(['<', '-'])).map(|file| (file.as_ref(), message.line()));
            let (file, line) = own.unwrap_or((file.as_path(), None));
            let file = Some(paths::relative(".".as_ref(), file)).filter(|file| !file.is_empty());
            Finding { file, line, ..Finding::about_the_check(Status::Broken, message.text().to_string()) }
        }));
    }
    (findings, compared.len())
}

fn show(figure: f64, metric: Metric) -> String {
    units::show(figure, metric.dimension(), 4)
}

/// Two figures that are near enough to share a unit are given in the smaller one's.
fn from_to(before: f64, after: f64, metric: Metric) -> String {
    let (least, most) = (show(before.min(after), metric), before.max(after));
    let unit = least.split_once(' ').map(|(_, unit)| unit).filter(|_| most < 100.0 * before.min(after));
    let unit = unit.and_then(|unit| Some((unit, units::parse_any(&format!("1 {unit}"))?.0)));
    let [before, after] = [before, after].map(|figure| match unit {
        Some((unit, size)) => format!("{} {unit}", units::significant(figure / size, 4)),
        None => show(figure, metric),
    });
    format!("from {before} to {after}")
}

fn over_budget(key: &Key, Budget { text, metric, place, verdict, costliest }: &Budget) -> Finding {
    let most = costliest
        .as_ref()
        .map(|(name, (file, line))| format!("; most goes on `{name}` at {file}:{line}"))
        .unwrap_or_default();
    let message = format!("the budget `{text}` is broken: {} is predicted{most}", show(verdict.predicted, *metric));
    let (metric, phase) = (Some(metric.name()), costliest.as_ref().map(|(name, _)| name.clone()));
    Finding {
        metric,
        before: Some(verdict.limit),
        after: Some(verdict.predicted),
        phase,
        ..Finding::new(Status::OverBudget, key, place, message)
    }
}

fn change(run: &Run, entry: Option<&Entry>, metric: Metric, bounds: &[Bound]) -> Option<Finding> {
    let (key, name, before) = (&run.entry.key, metric.name(), entry.and_then(|entry| entry.total.of(metric)));
    let Some(after) = run.entry.total.of(metric) else {
        let is_limited =
            bounds.iter().any(|&bound| matches!(bound, Bound::Ceiling(_)) || bound != Bound::None && before.is_some());
        return is_limited.then(|| {
            Finding::new(Status::Regressed, key, &run.place, format!("{name} has a limit, and the machine gives none"))
        });
    };
    let passed = bounds
        .iter()
        .filter(|bound| !bound.allows(before, after))
        .max_by_key(|bound| matches!(bound, Bound::Ceiling(_)));
    let moved = before.filter(|before| (after - before).abs() > ROUNDING * before);
    let status = match (passed, moved) {
        (Some(Bound::Ceiling(_)), _) => Status::OverCeiling,
        (Some(_), _) => Status::Regressed,
        (None, moved) => {
            if moved? < after {
                Status::Rose
            } else {
                Status::Improved
            }
        }
    };
    let mut message = match moved {
        Some(0.0) => format!("{name} rose from none to {}", show(after, metric)),
        Some(before) => {
            let (way, share) = (if after > before { "rose" } else { "fell" }, percent((after / before - 1.0).abs()));
            format!("{name} {way} {share}, {}", from_to(before, after, metric))
        }
        None => format!("{name} is {}", show(after, metric)),
    };
    message.extend(passed.map(|bound| format!(", past the limit of {}", bound.show(metric))));
    let mut finding =
        Finding { metric: Some(name), before, after: Some(after), ..Finding::new(status, key, &run.place, message) };
    entry.filter(|_| moved.is_some()).inspect(|entry| blame(&mut finding, (entry, run), metric));
    Some(finding)
}

fn blame(finding: &mut Finding, (before, run): (&Entry, &Run), metric: Metric) {
    let after = &run.entry;
    let causes = [
        ("program", before.program_hash != after.program_hash),
        ("machine", before.machine_hash != after.machine_hash),
        ("cost rules", before.cost_rules != after.cost_rules),
    ];
    finding.changed = causes.into_iter().filter_map(|(cause, differs)| differs.then_some(cause)).collect();
    if let Some(phase) = responsible(before, after, metric) {
        let [was, is] =
            [before, after].map(|entry| entry.phases.get(phase).and_then(|costs| costs.of(metric)).unwrap_or(0.0));
        let place = run.phase_places.get(phase);
        let at = place.map_or(", which is gone,".to_string(), |(file, line)| format!(" at {file}:{line}"));
        finding.message += &format!("; `{phase}`{at} went {}", from_to(was, is, metric));
        place.inspect(|(file, line)| (finding.file, finding.line) = (Some(file.clone()), Some(*line)));
        (finding.phase, finding.phase_before, finding.phase_after) = (Some(phase.to_string()), Some(was), Some(is));
    }
    finding
        .message
        .extend((!finding.changed.is_empty()).then(|| format!("; the {} changed", finding.changed.join(" and the "))));
}

/// The innermost phase that accounts for most of the change.
fn responsible<'e>(before: &'e Entry, after: &'e Entry, metric: Metric) -> Option<&'e str> {
    let direction = (after.total.of(metric)? - before.total.of(metric)?).signum();
    let find = |figure: &dyn Fn(&Costs) -> f64, least: f64| {
        let growth = |name: &str| {
            direction
                * ([before, after]
                    .map(|entry| entry.phases.get(name).map_or(0.0, figure))
                    .iter()
                    .fold(0.0, |earlier, now| now - earlier))
        };
        let worst_in = |outer: Option<&str>| {
            let inside = before
                .phases
                .keys()
                .chain(after.phases.keys())
                .filter(|name| name.rsplit_once('/').map(|(outer, _)| outer) == outer);
            inside.map(|name| (name.as_str(), growth(name))).max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let first = worst_in(None).filter(|&(_, growth)| growth > least);
        std::iter::successors(first, |&(outer, all)| worst_in(Some(outer)).filter(|&(_, own)| own > 0.5 * all))
            .last()
            .map(|(name, _)| name)
    };
    // A phase that is slower on one rank shows mostly as waiting in the next, which is not to blame.
    let lost = direction * (after.total.time_s - before.total.time_s);
    let follows_time = matches!(metric, Metric::Time | Metric::Energy) && lost > ROUNDING * before.total.time_s;
    let by_own_time =
        follows_time.then(|| find(&|costs| costs.time_s - costs.waiting_s, 1e-8 * lost + 1e-13 * before.total.time_s));
    by_own_time.flatten().or_else(|| find(&|costs| costs.of(metric).unwrap_or(0.0), 0.0))
}
