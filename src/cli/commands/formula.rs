//! `superstep formula`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;
use serde_json::Value;
use superstep_analyzer::{CostModel, Quota};
use superstep_core::graph::ValueKind;
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic};
use superstep_optimizer::formula::{Formula, Notation, Symbol};

use super::input::{ModelArgs, ModelName};
use super::output::{self, Format};
use super::page::{self, Page, time};
use super::{Failure, diagnostics};
use crate::records::SCHEMA;
use crate::study::Study;

/// Print the BSP cost in terms of p, the params and the machine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep formula examples/inner_product.bsp --format latex")]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Style,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Style {
    #[default]
    Text,
    /// The formula alone
    Latex,
    Json,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    program: &'a str,
    machine: &'a str,
    formula: String,
    latex: String,
    symbols: BTreeMap<&'a str, Value>,
    assumptions: Vec<String>,
    time_s: Option<f64>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    if args.model.model == Some(ModelName::Loggp) {
        return Err(Diagnostic::error(Code::Value, "a formula is the cost under `bsp`")
            .help("leave out `--model loggp`")
            .into());
    }
    let (model, study) = args.model.load(&args.file)?;
    let (mut job, quota) = (study.job(), Quota::new(model.limits, &|_| {}));
    let formula = Formula::of(&job, &quota).map_err(|error| study.error(*error))?;
    job.options.model = Some(CostModel::Bsp);
    // The walk finds the faults in today's values, and shows whether they keep the assumptions.
    match job.predict(&quota) {
        Ok(walked) => {
            let mut warnings = args.model.warnings(&study, &walked);
            warnings.extend(formula.value.is_none_or(|value| (value - walked.time).abs() > 1e-9 * walked.time).then(
                || {
                    let message =
                        format!("the formula does not hold at these values, where the run takes {}", time(walked.time));
                    Diagnostic::warning(Code::Value, message)
                        .help("they break one of its assumptions, or a range is empty")
                },
            ));
            diagnostics::show(&warnings, &study.sources);
        }
        Err(error) if matches!(error.code, Code::Machine | Code::Limit) => {}
        Err(error) => return Err(study.error(*error).into()),
    }
    let choices = formula.choices.iter().map(|&(span, operation, algorithm)| {
        format!(
            "the {} at {} uses `{}`, as it does at these values",
            operation.name(),
            page::place(&study, span),
            algorithm.name()
        )
    });
    let report = Report {
        schema: SCHEMA,
        program: &study.program.name,
        machine: &study.machine.name,
        formula: formula.write(Notation::Text),
        latex: formula.write(Notation::Latex),
        symbols: formula
            .symbols
            .iter()
            .map(|symbol| (symbol.name.as_str(), truth(&study, symbol).map_or(symbol.value.into(), Value::from)))
            .collect(),
        assumptions: formula.assumptions.iter().map(ToString::to_string).chain(choices).collect(),
        time_s: formula.value,
    };
    Ok(output::to_stdout(|out| match args.format {
        Style::Json => output::json(out, &report),
        Style::Latex => writeln!(out, "T = {}", report.latex),
        Style::Text => write(out, &study, &formula, &report),
    })?)
}

/// The value of a param that is true or false.
fn truth(study: &Study, symbol: &Symbol) -> Option<bool> {
    let is_truth = study.program.params.iter().any(|param| param.name == symbol.name && param.kind == ValueKind::Truth);
    symbol.value.filter(|_| is_truth).map(|value| value != 0.0)
}

fn write(out: &mut dyn Write, study: &Study, formula: &Formula, report: &Report<'_>) -> io::Result<()> {
    let mut page = Page { out, format: Format::Text };
    page.title(&format!("{} under bsp, in seconds, bytes and flop", study.program.name))?;
    page.paragraph(&format!("T = {}", report.formula))?;
    let values = formula.symbols.iter().map(|symbol| {
        let value = symbol.value.map(|value| units::show(value, symbol.dimension.unwrap_or(Dimension::NONE), 6));
        let value = truth(study, symbol).map(|holds| holds.to_string()).or(value);
        format!("{} = {}", symbol.name, value.unwrap_or_else(|| "?".to_string()))
    });
    let (values, total) =
        (values.collect::<Vec<_>>().join(", "), formula.value.map(|value| format!(", which gives {}", time(value))));
    let here =
        (!values.is_empty()).then(|| format!("On {}: {values}{}.", study.machine.name, total.unwrap_or_default()));
    page.lines(
        &here
            .into_iter()
            .chain(report.assumptions.iter().map(|assumption| format!("It assumes that {assumption}.")))
            .collect::<Vec<_>>(),
    )
}
