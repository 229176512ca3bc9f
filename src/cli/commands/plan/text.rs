//! Plans for people to read: what to do, what each scope would give, and how to set it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use superstep_analyzer::power::plan::{BaseLevels, Scope};
use superstep_core::graph::Task;
use superstep_core::units::{self, Dimension};
use superstep_optimizer::dvfs::{Objective, Point, Proof};

use super::settings::{Settings, range, runs};
use super::{Findings, Outcome};
use crate::Watts;
use crate::cli::output::Format;
use crate::cli::render::page::{self, Page, allowance, counted, energy, percent, time};

/// Ranges of ranks beyond these are left to the JSON.
const MOST_RANGES: usize = 12;

pub fn write(out: &mut dyn Write, format: Format, findings: &Findings<'_>) -> io::Result<()> {
    let mut page = Page { out, format };
    page.title(&page::title(findings.study, findings.baseline))?;
    page.paragraph(&headline(findings))?;
    scopes(&mut page, findings)?;
    page.paragraph(&bound(findings))?;
    settings(&mut page, findings)?;
    page.lines(
        &replaced_statements(findings).into_iter().chain(finer_phases(findings)).map(String::from).collect::<Vec<_>>(),
    )?;
    frontier(&mut page, findings)
}

fn count_of(findings: &Findings<'_>, is_counted: fn(&Task) -> bool) -> usize {
    let graph = &findings.study.program.graph;
    graph.nodes().filter(|&node| is_counted(&graph[node].task)).count()
}

pub fn replaced_statements(findings: &Findings<'_>) -> Option<&'static str> {
    let has_own = count_of(findings, |task| matches!(task, Task::Frequency(_))) > 0;
    (has_own && findings.lead().trial.plan.base != BaseLevels::AsWritten)
        .then_some("The plan replaces the program's own `frequency` statements: take them out.")
}

fn finer_phases(findings: &Findings<'_>) -> Option<&'static str> {
    let by_task = findings
        .outcomes
        .last()
        .filter(|last| last.trial.plan.tasks.is_some() && findings.energy_saved(last.trial.point.energy) > 0.01);
    let may_differ = count_of(findings, |task| matches!(task, Task::Compute(_))) > 1;
    (findings.lead().trial.plan.changes_nothing() && by_task.is_some() && may_differ).then_some(
        "If some `compute`s follow the clock less than others, put each in a phase of its own, and plan again.",
    )
}

fn frequency(hertz: f64) -> String {
    units::show(hertz, Dimension::FREQUENCY, 6)
}

pub fn headline(findings: &Findings<'_>) -> String {
    let Outcome { trial, .. } = findings.lead();
    let within = findings.slowdown.map(|most| format!(" within {} slowdown", allowance(most))).unwrap_or_default();
    let aim = match findings.goal.objective {
        Objective::Energy => format!("least energy{within}"),
        Objective::EnergyDelay => format!("least energy-delay product{within}"),
        Objective::TimeUnderCap(watts) => format!("least time under {}{within}", Watts(watts)),
    };
    let action = match (&trial.plan.base, trial.plan.scope()) {
        _ if trial.plan.changes_nothing() => return format!("For {aim}, leave it as it is."),
        (_, Scope::Task) => "set a level for each task and wait".to_string(),
        (&BaseLevels::Job(level), _) => {
            format!("run at {}", frequency(findings.baseline.levels()[usize::from(level)].hertz))
        }
        (_, scope) => format!("set a level for each {}", scope.name()),
    };
    let change = |share: f64, what: &str| match percent(share.abs()) {
        _ if share.abs() < 1e-9 => format!("the same {what}"),
        size => format!("{size} {} {what}", if share > 0.0 { "more" } else { "less" }),
    };
    let (joules, seconds) = (-findings.energy_saved(trial.point.energy), findings.time_lost(trial.point));
    format!("For {aim}, {action}: {} for {}.", change(joules, "energy"), change(seconds, "time"))
}

pub fn scopes(page: &mut Page<'_>, findings: &Findings<'_>) -> io::Result<()> {
    let row = |name: &str, point: Point, gap: Option<f64>, note: &str| {
        let (saved, lost) = (findings.energy_saved(point.energy), findings.time_lost(point));
        let figures = [
            energy(point.energy),
            percent(saved),
            time(point.time),
            percent(lost),
            Watts(point.mean_power()).to_string(),
        ];
        [name.to_string()]
            .into_iter()
            .chain(figures)
            .chain([gap.map(percent).unwrap_or_default(), note.into()])
            .collect()
    };
    let of_scope = |outcome: &Outcome| {
        let note = match outcome.trial.plan.scope() {
            _ if !findings.goal.allows(outcome.trial.point) => "over the cap".to_string(),
            _ if outcome.trial.plan.changes_nothing() => "leave it".to_string(),
            Scope::Task => "no tool applies this".to_string(),
            simpler if simpler != outcome.scope => format!("same as {}", simpler.name()),
            _ => String::new(),
        };
        row(outcome.scope.name(), outcome.trial.point, outcome.gap(), &note)
    };
    let baseline = row("as written", Point::of(findings.baseline), None, "");
    let rows: Vec<Vec<String>> = [baseline].into_iter().chain(findings.outcomes.iter().map(of_scope)).collect();
    page.table(&["<scope", "energy", "saved", "time", "lost", "mean power", "above the bound", "<"], rows.into_iter())
}

pub fn bound(findings: &Findings<'_>) -> String {
    let bound = findings.lead().bound;
    let when = if findings.goal.objective == Objective::Energy { "within that slowdown" } else { "that ends as soon" };
    let caveat = match bound.proof {
        Proof::Exact => "",
        Proof::Iterated => " The run is too large to solve exactly, so this bound may be loose.",
        Proof::Outline => " This bound comes from an outline of the run, so it may be loose.",
        Proof::RanksAlone => " This bound takes each rank alone, so it may be loose.",
    };
    let saved = percent(findings.energy_saved(bound.energy));
    format!("No plan {when} uses less than {}, which would save {saved}.{caveat}", energy(bound.energy))
}

pub fn settings(page: &mut Page<'_>, findings: &Findings<'_>) -> io::Result<()> {
    let plan = &findings.lead().trial.plan;
    let settings = Settings::of(plan, findings);
    match &plan.base {
        BaseLevels::Phases { .. } => {
            let place = |span| page::place(findings.study, span);
            let own = settings
                .phases
                .iter()
                .map(|phase| vec![phase.name.clone(), place(phase.span), frequency(phase.frequency_hz)]);
            let outside = settings
                .frequency_hz
                .map(|hertz| vec!["the start, and all else".into(), String::new(), frequency(hertz)]);
            page.table(&["<phase", "<", "level"], outside.into_iter().chain(own))?;
        }
        BaseLevels::Ranks(each) => rank_levels(page, findings, each)?,
        BaseLevels::AsWritten | BaseLevels::Job(_) => {}
    }
    page.paragraph(&match plan.scope() {
        _ if plan.changes_nothing() => return Ok(()),
        Scope::Job => "`plan --emit slurm` prints the command, as do `likwid`, `cpupower` and `geopm`.".to_string(),
        Scope::Phase => {
            "Set each level on entering its phase, and again on coming back from one inside it.".to_string()
        }
        Scope::Rank => "`plan --emit likwid` prints the commands, as do `cpupower` and `geopm`.".to_string(),
        Scope::Task if plan.tasks.is_none() => {
            "Ranks slow down in each wait that pays for its two switches.".to_string()
        }
        Scope::Task => format!(
            "Ranks slow down in each wait that pays for it, and leave their level for {}. `--out` lists them.",
            counted(settings.paced_tasks as u64, "task")
        ),
    })
}

fn rank_levels(page: &mut Page<'_>, findings: &Findings<'_>, each: &[u8]) -> io::Result<()> {
    let mut levels: BTreeMap<u8, (usize, Vec<String>)> = BTreeMap::new();
    for (first, last, level) in runs(each) {
        let (count, ranges) = levels.entry(level).or_default();
        *count += last - first + 1;
        match ranges.len() {
            ..MOST_RANGES => ranges.push(range(first, last)),
            MOST_RANGES => ranges.push("...".to_string()),
            _ => {}
        }
    }
    let rows = levels.iter().map(|(&level, (count, ranges))| {
        vec![frequency(findings.baseline.levels()[usize::from(level)].hertz), count.to_string(), ranges.join(", ")]
    });
    page.table(&["level", "ranks", "<which"], rows)
}

fn frontier(page: &mut Page<'_>, findings: &Findings<'_>) -> io::Result<()> {
    if findings.frontier.is_empty() {
        return Ok(());
    }
    page.paragraph("The most energy saved within each slowdown, with the time that is really lost:")?;
    let scopes = findings.outcomes.iter().map(|outcome| outcome.scope.name());
    let headings: Vec<&str> = ["slowdown"].into_iter().chain(scopes).chain(["bound"]).collect();
    let rows = findings.frontier.iter().map(|(slowdown, outcomes)| {
        let cell = |Outcome { trial, .. }: &Outcome| {
            format!(
                "{} for {}",
                percent(findings.energy_saved(trial.point.energy)),
                percent(findings.time_lost(trial.point))
            )
        };
        let bound = percent(findings.energy_saved(outcomes[0].bound.energy));
        [allowance(*slowdown)].into_iter().chain(outcomes.iter().map(cell)).chain([bound]).collect()
    });
    page.table(&headings, rows)
}
