//! A fit as text, Markdown, JSON or CSV. The keys are a contract.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use superstep_calibration::fitting::Errors;

use super::Findings;
use super::runs::{Measurement, Quantity, Run};
use crate::Constant;
use crate::axis as vary;
use crate::cli::output::{self, Format};
use crate::cli::render::page::{self, Page, counted, energy, time};
use crate::cli::render::table;
use crate::records::{Accuracy, SCHEMA};

/// Residuals beyond these are left to the JSON.
const MOST_ROWS: usize = 40;
/// With a larger median error, the intervals mean little.
const POOR: f64 = 0.25;

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    program: &'a str,
    machine: &'a str,
    values: Vec<Constant>,
    fitted: Option<Accuracy>,
    held_out: Option<Accuracy>,
    range: &'a BTreeMap<String, [f64; 2]>,
    residuals: Vec<Residual<'a>>,
}

#[derive(Serialize)]
struct Residual<'a> {
    #[serde(skip)]
    run: &'a Run,
    params: BTreeMap<&'a str, Value>,
    phase: Option<&'a str>,
    /// The unit of the three figures.
    quantity: &'static str,
    measured: f64,
    predicted: f64,
    held_out_predicted: Option<f64>,
}

fn report<'a>(findings: &'a Findings<'_>) -> Report<'a> {
    let Findings { fit, free, runs, solution, held_out, .. } = findings;
    let held = held_out.as_deref().unwrap_or_default();
    let all = runs.iter().flat_map(|run| run.measurements.iter().map(move |taken| (run, taken)));
    let residual = |(at, (run, taken)): (usize, (&'a Run, &'a Measurement))| Residual {
        run,
        params: run.point.iter().map(|(name, text)| (name.as_str(), vary::json_value(text))).collect(),
        phase: taken.phase.as_deref(),
        quantity: if taken.quantity == Quantity::Time { "time_s" } else { "energy_j" },
        measured: taken.value,
        predicted: taken.value * solution.errors[at].exp(),
        held_out_predicted: (at + held.len()).checked_sub(solution.errors.len()).map(|at| taken.value * held[at]),
    };
    let names: Vec<_> = free.iter().map(|free| (free.name.as_str(), free.dimension)).collect();
    Report {
        schema: SCHEMA,
        program: &fit.program,
        machine: &fit.machine,
        values: Constant::all(&names, solution),
        fitted: Errors::of(solution.errors.iter().map(|error| error.exp())).map(Accuracy::new),
        held_out: Errors::of(held.iter().copied()).map(Accuracy::new),
        range: &fit.range,
        residuals: all.enumerate().map(residual).collect(),
    }
}

pub fn write(out: &mut dyn Write, format: Format, findings: &Findings<'_>) -> io::Result<()> {
    let report = report(findings);
    match format {
        Format::Json => output::json(out, &report),
        Format::Csv => {
            let keys = ["run", "phase", "quantity", "measured", "predicted", "held_out_predicted"];
            let row =
                |residual: &Residual<'_>| [vec![residual.run.name()], table::cells(residual, &keys[1..])].concat();
            table::write(out, format, &keys, report.residuals.iter().map(row))
        }
        _ => text(&mut Page { out, format }, findings, &report),
    }
}

fn text(page: &mut Page<'_>, findings: &Findings<'_>, report: &Report<'_>) -> io::Result<()> {
    let (constants, count) = (counted(report.values.len() as u64, "constant"), report.residuals.len());
    page.title(&format!(
        "{} on {}: {constants} from {}",
        report.program,
        report.machine,
        counted(count as u64, "measurement")
    ))?;
    crate::cli::render::constants::write(page, &report.values)?;
    let poor = "The model does not follow these runs: free another constant, or look for a cost that it lacks.";
    let sentences = [
        report.fitted.map(|accuracy| format!("The fit has {accuracy}.")),
        Some(report.held_out.map_or("There are too few runs to hold the largest out.".into(), |accuracy| {
            format!("Held out of the fit, the largest runs are predicted with {accuracy}.")
        })),
        report.fitted.filter(|accuracy| accuracy.median_error > POOR).map(|_| poor.to_string()),
    ];
    page.lines(&sentences.into_iter().flatten().collect::<Vec<_>>())?;

    let row = |residual: &Residual<'_>| {
        let &Residual { measured, predicted, .. } = residual;
        let show = if residual.quantity == "time_s" { time } else { energy };
        let held = residual.held_out_predicted.map(|held| page::error(held, measured)).unwrap_or_default();
        vec![
            residual.run.name(),
            residual.phase.unwrap_or_default().into(),
            show(measured),
            show(predicted),
            page::error(predicted, measured),
            held,
        ]
    };
    let rows = report.residuals[count.saturating_sub(MOST_ROWS)..].iter().map(row).collect();
    page.table_without_empty_columns(&["<run", "<phase", "measured", "fitted", "error", "held out"], rows)?;
    if count > MOST_ROWS {
        page.paragraph(&format!("These are the largest. `--format json` has all {count}."))?;
    }
    page.paragraph(&page::how_to_use_fit(findings.out))
}
