//! A fit as text, Markdown, JSON or CSV, and how far to trust a prediction from one.

use std::io::{self, Write};
use std::path::Path;

use superstep_core::name_list;
use superstep_core::units::{Dimension, show_alike};

use super::page::{self, Page};
use super::{constants, table};
use crate::cli::output::{self, Format};
use crate::fit::{Quantity, Report, Residual, Trust};
use crate::wording::{self, counted};

/// Residuals beyond these are left to the JSON.
const MOST_ROWS: usize = 40;
/// With a larger median error, the intervals mean little.
const POOR: f64 = 0.25;

/// `saved` is the file that the fit has been written to.
pub fn write(out: &mut dyn Write, format: Format, report: &Report, saved: Option<&Path>) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => csv(out, report),
        _ => text(&mut Page { out, format }, report, saved),
    }
}

fn csv(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let keys = ["run", "phase", "quantity", "measured", "predicted", "held_out_predicted"];
    let row = |residual: &Residual| [vec![residual.run.clone()], table::cells(residual, &keys[1..])].concat();
    table::energy_csv(out, &keys, report.residuals.iter().map(row), report.illustrative_watts)
}

fn text(page: &mut Page<'_>, report: &Report, saved: Option<&Path>) -> io::Result<()> {
    let count = report.residuals.len();
    let constants = counted(report.values.len() as u64, "constant");
    let measurements = counted(count as u64, "measurement");
    page.title(&format!("{} on {}: {constants} from {measurements}", report.program, report.machine))?;
    constants::write(page, &report.values)?;
    page.lines(&accuracy(report))?;

    let rows =
        report.residuals[count.saturating_sub(MOST_ROWS)..].iter().map(|residual| row(residual, report)).collect();
    page.table_without_empty_columns(&["<run", "<phase", "measured", "fitted", "error", "held out"], rows)?;
    if count > MOST_ROWS {
        page.paragraph(&format!("These are the largest. `--format json` has all {count}."))?;
    }
    page.paragraph(&page::how_to_use_fit(saved))
}

fn accuracy(report: &Report) -> Vec<String> {
    let mut sentences = Vec::from_iter(report.fitted.map(|accuracy| format!("The fit has {accuracy}.")));
    sentences.push(match report.held_out {
        Some(accuracy) => format!("Held out of the fit, the largest runs are predicted with {accuracy}."),
        None => "There are too few runs to hold the largest out.".into(),
    });
    if report.fitted.is_some_and(|accuracy| accuracy.median_error > POOR) {
        let poor = "The model does not follow these runs: free another constant, or look for a cost that it lacks.";
        sentences.push(poor.into());
    }
    sentences
}

fn row(residual: &Residual, report: &Report) -> Vec<String> {
    let &Residual { measured, predicted, .. } = residual;
    let dimension = match residual.quantity {
        Quantity::Time => Dimension::TIME,
        Quantity::Energy => Dimension::ENERGY,
    };
    let [shown_measured, shown_predicted] = show_alike([measured, predicted], dimension, 3);
    vec![
        residual.run.clone(),
        residual.phase.clone().unwrap_or_default(),
        shown_measured,
        page::marked(shown_predicted, report.illustrative_watts && residual.quantity == Quantity::Energy),
        wording::error(predicted, measured),
        residual.held_out_predicted.map(|held| wording::error(held, measured)).unwrap_or_default(),
    ]
}

/// Where a new run's time should fall.
pub fn interval(trust: &Trust, time: &dyn Fn(f64) -> String) -> String {
    match trust.time_low_s.zip(trust.time_high_s) {
        Some((low, high)) => format!("{} to {}", time(low), time(high)),
        None => "unbounded".to_string(),
    }
}

pub fn trust(page: &mut Page<'_>, trust: &Trust, time: &dyn Fn(f64) -> String) -> io::Result<()> {
    let list = |names: &[String]| name_list(names.iter().map(String::as_str));
    let mut sentences = vec![match trust.time_low_s {
        Some(_) => format!("From the fit, a run should take {}, 95 times in 100.", interval(trust, time)),
        None => "The fit cannot bound this time to within a factor of 10.".to_string(),
    }];
    if !trust.outside_range.is_empty() {
        let names = list(&trust.outside_range);
        sentences.push(format!(
            "This is outside the fitted range of {names}, so the model may lack a cost that matters here."
        ));
    }
    if !trust.unpinned.is_empty() {
        sentences.push(format!("The runs did not pin down {}.", list(&trust.unpinned)));
    }
    page.lines(&sentences)
}
