//! `superstep advise`

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::Serialize;
use superstep_core::units::{self, Dimension, significant};
use superstep_optimizer::advice::{self, Advice, Assumptions, Change, Compression, Review};

use super::input::{self, ModelArgs};
use super::output::{self, Format};
use super::page::{self, Page, allowance, counted, energy, percent, time};
use super::progress::Progress;
use super::values;
use super::{Failure, diagnostics, plan, table};
use crate::cli::render::subject::{Subject, Weight, excuse};
use crate::records::{Cost, Heading};
use crate::study::Study;

/// Changes beyond these are left to the JSON.
const MOST_SHOWN: usize = 20;
const USUAL_RATIO: f64 = 2.0;

/// Try changes to a program, and rank them by the time and energy that they save
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep advise examples/uneven.bsp")]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// How much longer a frequency plan may make the run [default: 2%]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, allow_hyphen_values = true)]
    max_slowdown: Option<f64>,

    /// How many times smaller compression would make the data
    #[arg(long, value_name = "RATIO", value_parser = ratio, default_value_t = USUAL_RATIO)]
    compress: f64,

    /// How fast a rank would compress
    #[arg(long, value_name = "RATE", value_parser = values::positive_rate, default_value = input::COMPRESS_RATE)]
    compress_rate: f64,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn ratio(text: &str) -> Result<f64, String> {
    let ratio = text.parse::<f64>().ok().filter(|ratio| ratio.is_finite() && *ratio >= 1.0);
    ratio.ok_or_else(|| "expected the size before over the size after, from 1".to_string())
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    heading: Heading,
    baseline: Cost,
    advice: Vec<Entry<'a>>,
    tried: usize,
    untried: Vec<Untried<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    kind: &'static str,
    name: &'a str,
    file: &'a str,
    line: usize,
    change: String,
    note: Option<&'static str>,
    #[serde(flatten)]
    after: Cost,
    before: Option<Cost>,
    time_saved: f64,
    energy_saved: Option<f64>,
}

#[derive(Serialize)]
struct Untried<'a> {
    cause: &'a str,
    kind: &'static str,
    file: &'a str,
    line: usize,
    change: String,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (model, study) = args.model.load(&args.file)?;
    let compression = Compression { ratio: args.compress, rate: args.compress_rate };
    let slowdown = args.max_slowdown.unwrap_or(plan::DEFAULT_SLOWDOWN);
    let progress = Progress::new("trying changes");
    let review =
        advice::review(study.job(), Assumptions { compression, slowdown }, model.limits, &|done| progress.report(done));
    progress.finish();
    let review = review.map_err(|error| study.error(*error))?;
    diagnostics::show(&args.model.warnings(&study, &review.baseline), &study.sources);

    let report = report(&study, &review, slowdown);
    Ok(output::to_stdout(|out| match args.format {
        Format::Json => output::json(out, &report),
        Format::Csv => {
            let keys =
                ["kind", "name", "file", "line", "change", "time_s", "energy_j", "time_saved", "energy_saved", "note"];
            table::write(out, Format::Csv, &keys, report.advice.iter().map(|entry| table::cells(entry, &keys)))
        }
        format => {
            let page = &mut Page { out, format };
            page.title(&page::title(&study, &review.baseline))?;
            write(page, &study, &review, &report)
        }
    })?)
}

/// The same for a report.
pub fn section(page: &mut Page<'_>, &Subject { study, slowdown, limits, weight, .. }: &Subject<'_>) -> io::Result<()> {
    let rate = values::positive_rate(input::COMPRESS_RATE).unwrap_or_default();
    let assumptions = Assumptions { compression: Compression { ratio: USUAL_RATIO, rate }, slowdown };
    let too_much = "Trying changes is too much work for a report. `superstep advise` does it.";
    match (weight != Weight::Heavy).then(|| advice::review(study.job(), assumptions, limits, &|_| {})) {
        Some(Ok(review)) => write(page, study, &review, &report(study, &review, slowdown)),
        Some(Err(error)) => excuse(page, &error, too_much),
        None => page.paragraph(too_much),
    }
}

fn report<'a>(study: &'a Study, review: &'a Review, slowdown: f64) -> Report<'a> {
    let entries = review.advice.iter().map(|advice| entry(study, advice, slowdown));
    let untried = review.untried.iter().map(|(change, span, cause)| {
        let (file, line) = study.sources.line(*span);
        Untried { kind: change.name(), file, line, change: describe(*change, slowdown), cause: &cause.message }
    });
    Report {
        heading: Heading::new(study, &review.baseline),
        baseline: Cost { time_s: review.baseline.time, energy_j: review.baseline.energy },
        advice: entries.collect(),
        tried: review.tried,
        untried: untried.collect(),
    }
}

fn entry<'a>(study: &'a Study, advice: &'a Advice, slowdown: f64) -> Entry<'a> {
    let (file, line) = study.sources.line(advice.span);
    Entry {
        kind: advice.change.name(),
        name: &advice.name,
        file,
        line,
        change: describe(advice.change, slowdown),
        note: note(advice.change),
        after: Cost::new(advice.after),
        before: advice.before.map(Cost::new),
        time_saved: advice.time_saved(),
        energy_saved: advice.energy_saved(),
    }
}

fn describe(change: Change, slowdown: f64) -> String {
    match change {
        Change::Algorithm(algorithm) => format!("choose the algorithm with `using {}`", algorithm.name()),
        Change::Oblivious => "make it an `oblivious superstep`".to_string(),
        Change::Pack => "pack the messages to each peer into one".to_string(),
        Change::Compress(Compression { ratio, rate }) => {
            format!(
                "add `compress = {}, compress_rate = {}`",
                significant(ratio, 6),
                units::show(rate, Dimension::BANDWIDTH, 6)
            )
        }
        Change::Balance => "even out the imbalance among ranks".to_string(),
        Change::Period(Some((passes, seconds))) => format!("write `every {passes}`, a period of {}", time(seconds)),
        Change::Period(None) => "never write it".to_string(),
        Change::Frequencies(scope) => {
            format!("set a frequency by {}, within {} slowdown", scope.name(), allowance(slowdown))
        }
    }
}

/// What the change takes for granted.
fn note(change: Change) -> Option<&'static str> {
    Some(match change {
        Change::Algorithm(_) => return None,
        Change::Oblivious => "With an oblivious barrier, each receiver must know how many messages it will get.",
        Change::Pack => "A packed message leaves with the last of its parts. Copying them together is not counted.",
        Change::Compress(_) => "The compression is assumed: give your own with `--compress` and `--compress-rate`.",
        Change::Balance => "Evening out is taken to be perfect, and moving the work to be free.",
        Change::Period(_) => "A checkpoint's figures include the expected failures. `superstep checkpoint` says more.",
        Change::Frequencies(_) => "`superstep plan` gives the frequencies.",
    })
}

fn write(page: &mut Page<'_>, study: &Study, review: &Review, report: &Report<'_>) -> io::Result<()> {
    let baseline = &review.baseline;
    let joules = baseline.energy.map(|joules| format!(" and {}", energy(joules))).unwrap_or_default();
    let found = match report.advice.len() {
        0 => "none pays: leave it as it is".to_string(),
        1 => "one pays".to_string(),
        many => format!("these {many} pay, each on its own"),
    };
    let tried = counted(review.tried as u64, "change");
    page.paragraph(&format!("As written it takes {}{joules}. Of {tried} tried, {found}.", time(baseline.time)))?;

    let shown = report.advice.iter().zip(&review.advice).take(MOST_SHOWN);
    let rows = shown.clone().map(|(entry, advice)| {
        let saved = |share: f64| if entry.before.is_some() { percent(share) } else { "now ends".to_string() };
        let saved = [saved(entry.time_saved), entry.energy_saved.map(saved).unwrap_or_default()];
        saved
            .into_iter()
            .chain([entry.name.to_string(), page::place(study, advice.span), entry.change.clone()])
            .collect()
    });
    if !report.advice.is_empty() {
        page.table(&["time saved", "energy saved", "<where", "<", "<change"], rows)?;
    }
    let mut notes: Vec<String> = Vec::new();
    for note in shown.filter_map(|(entry, _)| entry.note.map(String::from)) {
        notes.extend((!notes.contains(&note)).then_some(note));
    }
    let is_of_one_draw = baseline.is_random && !report.advice.is_empty();
    notes.extend(
        is_of_one_draw.then(|| "These figures are for one seed's random draws: try another `--seed`.".to_string()),
    );
    notes.extend((report.advice.len() > MOST_SHOWN).then(|| "`advise --format json` has them all.".to_string()));
    let lacks_failures = baseline.exposure.write.is_some() && baseline.exposure.mtbf.is_none();
    notes.extend(
        lacks_failures.then(|| "For advice on the checkpoint period, give the machine a `failures` section.".into()),
    );
    let mut causes = BTreeMap::<&str, u64>::new();
    for (.., cause) in &review.untried {
        let is_capped = cause.code == superstep_core::Code::Limit;
        *causes.entry(if is_capped { "`--max-work` allows more" } else { &cause.message }).or_default() += 1;
    }
    notes.extend(causes.into_iter().map(|(cause, count)| {
        format!("{} could not be analyzed: {cause}. `advise --format json` lists them.", counted(count, "more change"))
    }));
    page.lines(&notes)
}
