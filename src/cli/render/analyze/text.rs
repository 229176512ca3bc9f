//! An analysis for people to read: the answer first, then why.

use std::io;

use superstep_core::units::{self, significant};

use crate::analyze::{Activities, Expected, Phase, Rank, Ranks, Report, Samples, Step, Verdict};
use crate::cli::render::fit;
use crate::cli::render::page::Page;
use crate::wording::{counted, energy, time};
use crate::{Bytes, Percentiles, Watts};

/// Rows and steps beyond these are left to the JSON.
const MOST_ROWS: usize = 60;
const MOST_STEPS: usize = 12;

pub fn write(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let plan = report.plan_scope.map(|scope| format!(", under a {scope} plan")).unwrap_or_default();
    page.title(&format!("{}{plan}", report.heading))?;
    answer(page, report)?;
    if let Some(spread) = &report.samples {
        samples(page, spread)?;
    }
    breakdown(page, report)?;
    if let Some(steps) = &report.critical_path {
        slack(page, report)?;
        critical_path(page, report, steps)?;
    }
    budgets(page, &report.budgets)
}

/// The answer, its chief cause and the budgets, for a report.
pub fn summary(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    answer(page, report)?;
    if let Some(Phase { name, place, share, limited_by: Some(limit), .. }) = report.phases.first() {
        let share = percent(*share);
        page.paragraph(&format!("`{name}` at {place} takes {share} of the time, and is limited by {limit}."))?;
    }
    budgets(page, &report.budgets)
}

/// The tables by phase and by rank.
pub fn breakdown(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    phases(page, report)?;
    ranks(page, report)
}

fn percent(share: f64) -> String {
    match share * 100.0 {
        small if small > 0.0 && small < 0.5 => "<1%".to_string(),
        percent => format!("{percent:.0}%"),
    }
}

fn indented(phase: &Phase) -> String {
    format!("{}{}", "  ".repeat(phase.depth), phase.name)
}

fn answer(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let unknown = || "unknown".to_string();
    let figures = [
        time(report.time_s),
        report.energy_j.map_or_else(unknown, energy),
        report.mean_power_w.map_or_else(unknown, |power| Watts(power).to_string()),
        significant(report.node_hours, 3),
    ];
    page.figures(&["time", "energy", "mean power", "node-hours"], &figures)?;
    if let Some(trust) = &report.fit {
        fit::trust(page, trust)?;
    }
    if let Some(Expected { time_s: Some(seconds), energy_j, failures: Some(failures), mtbf_s }) = report.expected {
        let mtbf = time(mtbf_s.unwrap_or_default());
        let joules = energy_j.map(|joules| format!(", {}", energy(joules))).unwrap_or_default();
        let failures = significant(failures, 3);
        let seconds = time(seconds);
        page.paragraph(&format!("With a failure every {mtbf}, expect {seconds}{joules} and {failures} failures."))?;
    }
    if report.energy_j.is_none() {
        page.paragraph("The machine needs a `frequency` section, with its powers, to give an energy.")?;
    }
    Ok(())
}

fn samples(page: &mut Page<'_>, samples: &Samples) -> io::Result<()> {
    let row = |name: &str, spread: Percentiles, show: fn(f64) -> String| {
        vec![format!("{name} over {}", counted(samples.count, "seed")), show(spread.median), show(spread.p95)]
    };
    let mut rows = vec![row("time", samples.time_s, time)];
    rows.extend(samples.energy_j.map(|joules| row("energy", joules, energy)));
    page.table(&["<", "median", "95th percentile"], rows.into_iter())
}

fn phase_row(phase: &Phase) -> Vec<String> {
    // What rounding leaves of a part that is really nothing is not shown.
    let part = |seconds: f64| if seconds > 1e-7 * phase.time_s { time(seconds) } else { String::new() };
    let mut limit = Vec::from_iter(phase.limited_by.map(str::to_string));
    limit.extend(phase.algorithm.as_ref().map(|name| format!("({name})")));
    vec![
        indented(phase),
        phase.place.clone(),
        time(phase.time_s),
        percent(phase.share),
        part(phase.activities.compute_s),
        part(phase.activities.network_s),
        part(phase.activities.waiting_s),
        limit.join(" "),
    ]
}

fn phases(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let mut rows: Vec<Vec<String>> = report.phases.iter().take(MOST_ROWS).map(phase_row).collect();
    let finished = report.share(report.finished_s);
    if finished >= 0.001 {
        let cells = ["finished early", "", &time(report.finished_s), &percent(finished), "", "", "", ""];
        rows.push(cells.map(String::from).to_vec());
    }
    if !rows.is_empty() {
        let headings = ["<where the time goes", "<", "time", "share", "compute", "network", "waiting", "<limited by"];
        page.table(&headings, rows.into_iter())?;
    }
    if report.phases.len() > MOST_ROWS {
        page.paragraph(&format!("`--format json` has the other {} rows.", report.phases.len() - MOST_ROWS))?;
    }
    let messages = counted(report.messages, "message");
    page.paragraph(&format!("Times are means over ranks. In all, {} in {messages}.", Bytes(report.bytes)))
}

/// The heading of an activity's column, and its seconds.
type Column = (&'static str, fn(&Activities) -> f64);

fn ranks(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let mut columns: Vec<Column> =
        vec![("compute", |all| all.compute_s), ("network", |all| all.network_s), ("waiting", |all| all.waiting_s)];
    let rare: [Column; 2] = [("checkpoint", |all| all.checkpoint_s), ("switching", |all| all.switching_s)];
    columns.extend(rare.into_iter().filter(|(_, seconds)| seconds(&report.activities) > 0.0));

    let mut headings = vec!["<", "rank"];
    headings.extend(columns.iter().map(|(heading, _)| heading));
    headings.push("ends at");
    headings.extend(report.energy_j.map(|_| "energy"));
    let row = |label: &str, rank: Rank| {
        let part = |seconds: f64| time(if seconds > 1e-9 * rank.finish_s { seconds } else { 0.0 });
        let mut cells = vec![label.to_string(), rank.rank.to_string()];
        cells.extend(columns.iter().map(|(_, seconds)| part(seconds(&rank.activities))));
        cells.push(time(rank.finish_s));
        cells.extend(rank.energy_j.map(energy));
        cells
    };
    let extremes = [row("busiest", report.busiest_rank), row("idlest", report.idlest_rank)];
    let others = report.per_rank.iter().flat_map(Ranks::iter).map(|rank| row("", rank));
    page.table(&headings, extremes.into_iter().chain(others))?;

    let wasted = report.energy_j.map(|joules| report.empty_slots_w * report.time_s / joules);
    if let Some(share) = wasted.filter(|&share| share >= 0.05) {
        let slots = counted(report.empty_slots, "empty slot");
        page.paragraph(&format!("{} of the energy is drawn by {slots} on the last node.", percent(share)))?;
    }
    Ok(())
}

fn slack(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let rows = report.phases.iter().take(MOST_ROWS).filter_map(|phase| {
        let slack = phase.slack?;
        Some(vec![
            indented(phase),
            phase.place.clone(),
            time(slack.critical_s),
            percent(report.share(slack.critical_s)),
            slack.slack_s.map(time).unwrap_or_default(),
            slack.max_slack_s.map(time).unwrap_or_default(),
        ])
    });
    page.table(&["<on the critical path", "<", "time", "share", "least slack", "most slack"], rows)
}

fn critical_path(page: &mut Page<'_>, report: &Report, steps: &[Step]) -> io::Result<()> {
    let rows = steps.iter().take(MOST_STEPS).map(|step| {
        let place = report.phases[step.phase].place.clone();
        vec![step.name.clone(), place, step.rank.to_string(), time(step.start_s), time(step.duration_s)]
    });
    page.table(&["<the path", "<", "rank", "from", "for"], rows)?;
    if steps.len() > MOST_STEPS {
        page.paragraph(&format!("`--format json` has all {}.", counted(steps.len() as u64, "step")))?;
    }
    Ok(())
}

fn budgets(page: &mut Page<'_>, budgets: &[Verdict]) -> io::Result<()> {
    if budgets.is_empty() {
        return Ok(());
    }
    let rows = budgets.iter().map(|budget| {
        let show = |value| units::show(value, budget.dimension, 3);
        let verdict = match (budget.holds, budget.predicted.zip(budget.limit)) {
            (Some(true), _) => "holds".to_string(),
            (_, Some((predicted, limit))) => format!("broken by {}", show(predicted - limit)),
            (_, None) => format!("not checked: {}", budget.unchecked_because.as_deref().unwrap_or_default()),
        };
        vec![budget.text.clone(), budget.place.clone(), budget.predicted.map(show).unwrap_or_default(), verdict]
    });
    page.table(&["<budget", "<", "predicted", "<"], rows)
}
