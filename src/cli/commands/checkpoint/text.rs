//! Checkpoint periods for people to read.

use std::io::{self, Write};

use superstep_analyzer::Spread;
use superstep_analyzer::checkpointing::{Choice, Formula, Simulated, Simulation};
use superstep_core::units::significant;

use super::{Findings, Line};
use crate::Watts;
use crate::cli::output::Format;
use crate::cli::render::page::{Page, counted, energy, percent, time};

pub fn write(out: &mut dyn Write, format: Format, findings: &Findings) -> io::Result<()> {
    let mut page = Page { out, format };
    answer(&mut page, findings)?;
    periods(&mut page, findings)?;
    trade_off(&mut page, findings)?;
    other_formula(&mut page, findings)?;
    findings.simulation.iter().try_for_each(|(asked, found)| simulation(&mut page, asked, found))?;
    inputs(&mut page, findings)
}

/// In minutes over the usual range, so that periods are easy to compare and to type.
fn period(seconds: f64) -> String {
    if (120.0..36_000.0).contains(&seconds) { format!("{:.1} min", seconds / 60.0) } else { time(seconds) }
}

/// How much more `factor` is than `base`, with its sign.
fn change(factor: f64, base: f64) -> String {
    match factor / base {
        ratio if ratio >= 10.0 => format!("x{}", significant(ratio, 3)),
        ratio => format!("{:+.1}%", (ratio - 1.0) * 100.0),
    }
}

pub fn answer(page: &mut Page<'_>, findings: &Findings) -> io::Result<()> {
    let (fast, _) = findings.optimum_lines(findings.formula, &findings.optima);
    let line = findings.slowdown_line();
    let aim =
        line.as_ref().map_or("least time".to_string(), |line| format!("least energy {} of the least time", line.label));
    let passes =
        line.unwrap_or(fast).passes.map(|(count, _)| format!(" ({})", counted(count, "iteration"))).unwrap_or_default();
    let chosen = findings.chosen();
    if let Some(without) = findings.without_checkpoints().filter(|_| findings.is_too_short()) {
        page.title(&format!("Do not checkpoint: the job is expected to end after {} without.", time(without.time)))?;
        return page.paragraph("These periods are for a longer job. A period includes the write.");
    }
    page.title(&format!(
        "Checkpoint every {}{passes} for {aim}. The period includes the write.",
        period(chosen.period)
    ))?;
    let useful = format!("{} of the run is then useful work", percent(1.0 / chosen.time_factor));
    page.paragraph(&match findings.totals(&chosen) {
        [Some(seconds), ..] => format!("{useful}, and it is expected to end after {}.", time(seconds)),
        _ => format!("{useful}. Give `--work` to learn when it ends."),
    })
}

pub fn periods(page: &mut Page<'_>, findings: &Findings) -> io::Result<()> {
    let (has_passes, has_energy) = (findings.pass.is_some(), findings.scenario.powers.is_some());
    let failures = if findings.work.is_some() { "failures" } else { "failures a day" };
    let headings = ["<", "period", "iterations", "time", "energy", failures, "writing", "redone", "recovery"];
    let is_shown = [true, true, has_passes, true, has_energy, true, true, true, true];
    let row = |line: Line| -> Vec<String> {
        let Some(choice) = line.choice else { return vec![line.label, "out of range".to_string()] };
        let [seconds, joules, failures] = findings.totals(&choice);
        let cells = [
            line.label,
            period(choice.period),
            line.passes.map(|(count, _)| count.to_string()).unwrap_or_default(),
            seconds.map_or_else(|| change(choice.time_factor, 1.0), time),
            joules.map(energy).or(choice.energy_factor.map(|factor| change(factor, 1.0))).unwrap_or_default(),
            significant(failures.unwrap_or(86_400.0 * choice.failure_rate / choice.time_factor), 3),
        ];
        let cells = cells.into_iter().chain([choice.writing, choice.redone, choice.recovery].map(percent));
        cells.zip(is_shown).filter_map(|(cell, is_shown)| is_shown.then_some(cell)).collect()
    };
    let (fast, thrifty) = findings.optimum_lines(findings.formula, &findings.optima);
    let rows: Vec<Vec<String>> = [fast].into_iter().chain(thrifty).chain(findings.other_lines()).map(row).collect();
    let headings: Vec<&str> =
        headings.into_iter().zip(is_shown).filter_map(|(heading, is_shown)| is_shown.then_some(heading)).collect();
    page.table(&headings, rows.into_iter())?;
    findings.with_faster_storage().map_or(Ok(()), |faster| {
        let gain = percent(1.0 - faster.time_factor / findings.optima.time.time_factor);
        page.paragraph(&format!("Storage twice as fast would save {gain} of the time."))
    })
}

fn against_fastest(choice: &Choice, fastest: &Choice) -> [String; 2] {
    let energy = choice.energy_factor.zip(fastest.energy_factor).map(|(factor, base)| change(factor, base));
    [change(choice.time_factor, fastest.time_factor), energy.unwrap_or_default()]
}

fn trade_off(page: &mut Page<'_>, findings: &Findings) -> io::Result<()> {
    let points = findings.trade_off();
    let Some(fastest) = points.first() else {
        return page
            .paragraph("Give `--static-power`, `--compute-power` and `--io-power` for the period of least energy.");
    };
    let rows = points[1..]
        .iter()
        .map(|point| [period(point.period)].into_iter().chain(against_fastest(point, fastest)).collect());
    page.table(&["<towards least energy", "time", "energy"], rows)
}

fn other_formula(page: &mut Page<'_>, findings: &Findings) -> io::Result<()> {
    let (other, name) = match findings.formula {
        Formula::Exact => (Formula::FirstOrder, "The first-order formula (Aupy et al.)"),
        Formula::FirstOrder => (Formula::Exact, "These figures are of first order. The exact formula"),
    };
    page.paragraph(&match findings.scenario.optima(other) {
        Err(why) => format!("{name} does not apply: {why}."),
        Ok(optima) => {
            let thrifty = optima.energy.map(|thrifty| {
                let [more, less] = against_fastest(&thrifty, &optima.time);
                format!(", and {} for least energy ({more} time, {less} energy)", period(thrifty.period))
            });
            format!("{name} gives {}{}.", period(optima.time.period), thrifty.unwrap_or_default())
        }
    })
}

fn simulation(page: &mut Page<'_>, asked: &Simulation, found: &Simulated) -> io::Result<()> {
    let law = if asked.shape == 1.0 { "exponential".to_string() } else { format!("Weibull ({})", asked.shape) };
    page.paragraph(&format!(
        "Simulated: {} of {} of work each, with {law} failures.",
        counted(asked.runs, "job"),
        time(asked.work)
    ))?;
    let row = |name: &str, spread: Spread, show: fn(f64) -> String| -> Vec<String> {
        [name.to_string()].into_iter().chain([spread.mean, spread.p5, spread.p95].map(show)).collect()
    };
    let rows = [Some(row("time", found.time, time)), found.energy.map(|joules| row("energy", joules, energy))];
    let rows = rows.into_iter().flatten().chain([row("failures", found.failures, |count| significant(count, 3))]);
    page.table(&["<", "mean", "5th percentile", "95th percentile"], rows)
}

fn inputs(page: &mut Page<'_>, findings: &Findings) -> io::Result<()> {
    let scenario = &findings.scenario;
    let times = [
        ("MTBF", scenario.mtbf),
        ("write", scenario.write),
        ("recovery", scenario.recovery),
        ("downtime", scenario.downtime),
    ];
    let mut figures: Vec<String> = times.iter().map(|(name, seconds)| format!("{name} {}", time(*seconds))).collect();
    figures.push(format!("overlap {}", significant(scenario.overlap, 3)));
    if let Some(title) = &findings.title {
        page.paragraph(&format!("From {title}."))?;
    }
    page.paragraph(&format!("Inputs: {}.", figures.join(", ")))?;
    scenario.powers.map_or(Ok(()), |powers| {
        let [base, compute, io, down] = [powers.base, powers.compute, powers.io, powers.down].map(Watts);
        page.paragraph(&format!("Powers: {base} always, and on top {compute} computing, {io} for I/O and {down} down."))
    })
}
