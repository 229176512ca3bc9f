//! Advice as text, as CSV, and in a report.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::page::Page;
use super::table;
use crate::advise::{self, Advice, Options, Report};
use crate::cli::output::{self, Format};
use crate::report::{Subject, Weight};
use crate::wording::{counted, energy, marked, percent, time};

/// Changes beyond these are left to the JSON.
const MOST_SHOWN: usize = 20;
const COLUMNS: [&str; 10] =
    ["kind", "name", "file", "line", "change", "time_s", "energy_j", "time_saved", "energy_saved", "note"];

pub fn write(out: &mut dyn Write, format: Format, report: &Report) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => {
            let rows = report.advice.iter().map(|row| table::cells(row, &COLUMNS));
            table::energy_csv(out, &COLUMNS, rows, report.heading.illustrative_watts)
        }
        _ => {
            let page = &mut Page { out, format };
            page.title(&report.heading.to_string())?;
            changes(page, report)
        }
    }
}

pub fn section(page: &mut Page<'_>, subject: &Subject) -> io::Result<()> {
    let too_much = "Trying changes is too much work for a report. `superstep advise` does it.";
    if subject.weight == Weight::Heavy {
        return page.paragraph(too_much);
    }
    let options = Options { max_slowdown: Some(subject.slowdown), ..Options::default() };
    match advise::run(&subject.model, &subject.machine, &options) {
        Ok(report) => changes(page, &report),
        Err(error) => page.excuse(&error, too_much),
    }
}

fn changes(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let seconds = time(report.baseline.time_s);
    let joules = report.baseline.energy_j.map(|joules| format!(" and {}", energy(joules))).unwrap_or_default();
    let joules = marked(joules, report.heading.illustrative_watts);
    let tried = counted(report.tried as u64, "change");
    let found = match report.advice.len() {
        0 => "none pays: leave it as it is".to_string(),
        1 => "one pays".to_string(),
        many => format!("these {many} pay, each on its own"),
    };
    page.paragraph(&format!("As written it takes {seconds}{joules}. Of {tried} tried, {found}."))?;
    if !report.advice.is_empty() {
        let rows = report.advice.iter().take(MOST_SHOWN).map(row);
        page.table(&["time saved", "energy saved", "<where", "<", "<change"], rows)?;
    }
    page.lines(&notes(report))
}

fn row(advice: &Advice) -> Vec<String> {
    let saved = |share: f64| if advice.before.is_some() { percent(share) } else { "now ends".to_string() };
    vec![
        saved(advice.time_saved),
        advice.energy_saved.map(saved).unwrap_or_default(),
        advice.name.clone(),
        advice.place.clone(),
        advice.change.clone(),
    ]
}

/// What a change takes for granted, and where the command line offers more.
fn note(advice: &Advice) -> Option<String> {
    let more = match advice.kind {
        "compress" => " Give your own with `--compress` and `--compress-rate`.",
        "checkpoint" => " `superstep checkpoint` says more.",
        "frequency" => " `superstep plan` gives the frequencies.",
        _ => "",
    };
    Some(format!("{}{more}", advice.note?))
}

fn notes(report: &Report) -> Vec<String> {
    let mut notes: Vec<String> = Vec::new();
    for note in report.advice.iter().take(MOST_SHOWN).filter_map(note) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    let is_plan = |advice: &Advice| advice.kind == "frequency";
    let has_plan = report.advice.iter().any(is_plan);
    notes.extend(report.assumed_knee.map(|knee| knee.note()));
    notes.extend(report.assumed_knee.filter(|_| has_plan).map(|knee| knee.effect()));
    if report.is_random && has_plan {
        notes.push(format!("The frequency plan's figures are means over {} seeds' random draws.", report.seeds));
    }
    if report.is_random && !report.advice.iter().all(is_plan) {
        let which = if has_plan { "The other" } else { "These" };
        notes.push(format!("{which} figures are for one seed's random draws: try another `--seed`."));
    }
    if report.advice.len() > MOST_SHOWN {
        notes.push("`advise --format json` has them all.".into());
    }
    if report.lacks_failures {
        notes.push("For advice on the checkpoint period, give the machine a `failures` section.".into());
    }
    let mut causes = BTreeMap::<&str, u64>::new();
    for untried in &report.untried {
        let cause = if untried.is_past_a_limit { "`--max-work` allows more" } else { &untried.cause };
        *causes.entry(cause).or_default() += 1;
    }
    for (cause, count) in causes {
        let changes = counted(count, "more change");
        notes.push(format!("{changes} could not be analyzed: {cause}. `advise --format json` lists them."));
    }
    notes
}
