//! `superstep collective`

use std::io;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use superstep_analyzer::{Prediction, Quota};
use superstep_core::units::{self, Dimension, significant};
use superstep_core::{Code, Diagnostic, Operation};
use superstep_optimizer::advice::{self, AlgorithmCost, Paying, share_saved};

use super::input::{self, ModelArgs};
use super::output::{self, Format};
use super::page::{self, Page, energy, percent, time};
use super::progress::Progress;
use super::values;
use super::{Failure, diagnostics, table};
use crate::Bytes;
use crate::files::Document;
use crate::records::Heading;
use crate::study::Study;

/// Compare the algorithms for one collective, by time and by energy
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep collective allreduce --size 1MiB -p 64")]
#[command(mut_arg("program", |flag| flag.hide(true)), mut_arg("seed", |flag| flag.hide(true)))]
#[command(mut_arg("machine", |flag| flag.help("A built-in machine, or a file [default: generic]")))]
#[command(mut_arg("ranks", |flag| flag.help("The number of ranks [default: 64]")))]
pub struct Args {
    /// The collective
    #[arg(value_parser = operation())]
    operation: Operation,

    /// Its size as in MPI: the whole vector, or one block for gather, scatter, allgather and alltoall
    #[arg(long, value_name = "SIZE", value_parser = size, allow_hyphen_values = true)]
    size: Option<f64>,

    /// How fast a rank would compress [default: 1GB/s]
    #[arg(long, value_name = "RATE", value_parser = values::positive_rate)]
    compress_rate: Option<f64>,

    #[command(flatten)]
    model: ModelArgs,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn operation() -> impl TypedValueParser<Value = Operation> {
    PossibleValuesParser::new(Operation::ALL.iter().map(|operation| operation.name()))
        .try_map(|name| Operation::from_name(&name).ok_or("there is no such collective"))
}

fn size(text: &str) -> Result<f64, String> {
    units::parse(text, Dimension::DATA)
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    heading: Heading,
    size_bytes: Option<f64>,
    compress_rate_bytes_per_s: Option<f64>,
    algorithms: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    algorithm: &'static str,
    is_default: bool,
    time_s: Option<f64>,
    energy_j: Option<f64>,
    messages: Option<u64>,
    slowed_energy_j: Option<f64>,
    slowed_energy_saved: Option<f64>,
    closed_form: Option<&'static str>,
    closed_form_s: Option<f64>,
    compression_saves_time_from: Option<f64>,
    compression_saves_energy_from: Option<f64>,
}

impl Entry {
    fn new(found: &AlgorithmCost, baseline: &Prediction) -> Entry {
        let energy_j = found.cost.and_then(|cost| cost.energy);
        let [for_time, for_energy] =
            found.compression.map(|paying| if let Paying::From(ratio) = paying { Some(ratio) } else { None });
        Entry {
            algorithm: found.algorithm.name(),
            is_default: baseline.rows.iter().any(|row| row.algorithms == [found.algorithm]),
            time_s: found.cost.map(|cost| cost.time),
            energy_j,
            messages: found.cost.map(|_| found.messages as u64),
            slowed_energy_j: found.slowed_energy,
            slowed_energy_saved: energy_j.zip(found.slowed_energy).map(|(before, after)| share_saved(before, after)),
            closed_form: found.closed_form.map(|form| form.formula),
            closed_form_s: found.closed_form.map(|form| form.time),
            compression_saves_time_from: for_time,
            compression_saves_energy_from: for_energy,
        }
    }
}

impl Args {
    /// A program that is this collective alone.
    fn program(&self) -> Result<String, Diagnostic> {
        let (name, refusal) =
            (self.operation.name(), |message: String, help| Err(Diagnostic::error(Code::Value, message).help(help)));
        let statement = match (self.operation, self.size) {
            (Operation::Barrier, None) if self.compress_rate.is_none() => "barrier using dissemination".to_string(),
            (Operation::Barrier, _) => {
                return refusal("a barrier carries no data".into(), "leave out `--size` and `--compress-rate`");
            }
            (_, None) => return refusal(format!("`{name}` needs a size"), "add one, such as `--size 1MiB`"),
            (_, Some(size)) => format!("{name} {size} B"),
        };
        Ok(format!("program {name} {{ {statement}; }}"))
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let model = crate::Model::new(Document::parse("<collective>", &args.program()?)?);
    let (model, machine) = args.model.apply(crate::Model { program: args.model.program.clone(), ..model })?;
    let study = crate::study::Study::new(&model, &machine)?;
    let rate = args.compress_rate.or(values::positive_rate(input::COMPRESS_RATE).ok()).unwrap_or_default();
    let progress = Progress::new("comparing");
    let baseline = study.job().baseline_for_plans(&Quota::new(model.limits, &|_| progress.report(0.0)));
    let baseline = baseline.map_err(|error| study.error(*error))?;
    let data = (args.size.unwrap_or(1.0), rate);
    let found = advice::compare_algorithms((study.job(), &baseline), data, model.limits, &|done| progress.report(done));
    progress.finish();
    let mut found = found.map_err(|error| study.error(*error))?;
    diagnostics::show(&args.model.warnings(&study, &baseline), &study.sources);

    let seconds = |found: &AlgorithmCost| found.cost.map_or(f64::INFINITY, |cost| cost.time);
    found.sort_by(|a, b| seconds(a).total_cmp(&seconds(b)));
    let report = Report {
        heading: Heading::new(&study, &baseline),
        size_bytes: args.size,
        compress_rate_bytes_per_s: args.size.map(|_| rate),
        algorithms: found.iter().map(|found| Entry::new(found, &baseline)).collect(),
    };
    Ok(output::to_stdout(|out| match args.format {
        Format::Json => output::json(out, &report),
        Format::Csv => {
            let costs =
                ["algorithm", "is_default", "time_s", "energy_j", "messages", "slowed_energy_j", "slowed_energy_saved"];
            let others =
                ["closed_form", "closed_form_s", "compression_saves_time_from", "compression_saves_energy_from"];
            let keys = [&costs[..], &others].concat();
            table::write(out, Format::Csv, &keys, report.algorithms.iter().map(|entry| table::cells(entry, &keys)))
        }
        format => write(&mut Page { out, format }, (&study, &baseline), &found, &report),
    })?)
}

fn headline(report: &Report) -> String {
    let least = |measure: fn(&Entry) -> Option<f64>| {
        let known = report.algorithms.iter().filter_map(|entry| Some((entry.algorithm, measure(entry)?)));
        known.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(algorithm, _)| algorithm)
    };
    let size = report.size_bytes.map(|size| format!("At {}, ", Bytes(size))).unwrap_or_default();
    let fastest = least(|entry| entry.time_s).unwrap_or_default();
    match least(|entry| entry.slowed_energy_j.or(entry.energy_j)) {
        Some(thriftiest) if thriftiest == fastest => {
            format!("{size}`{fastest}` is the fastest, and uses least energy.")
        }
        Some(thriftiest) => format!("{size}`{fastest}` is the fastest, and `{thriftiest}` can use least energy."),
        None => format!("{size}`{fastest}` is the fastest."),
    }
}

fn write(
    page: &mut Page<'_>,
    (study, baseline): (&Study, &Prediction),
    found: &[AlgorithmCost],
    report: &Report,
) -> io::Result<()> {
    page.title(&page::title(study, baseline))?;
    page.paragraph(&headline(report))?;
    let shown = |figure: Option<f64>, show: fn(f64) -> String| figure.map(show).unwrap_or_default();
    let rows = report.algorithms.iter().zip(found).map(|(entry, found)| {
        let ratios = found.compression.iter().filter_map(|paying| match paying {
            Paying::From(ratio) => Some(significant(*ratio, 3)),
            Paying::Never => Some("never".to_string()),
            Paying::Unknown => None,
        });
        vec![
            format!("{}{}", entry.algorithm, if entry.is_default { " (default)" } else { "" }),
            entry.time_s.map_or("too much work".to_string(), time),
            shown(entry.energy_j, energy),
            shown(entry.slowed_energy_j, energy),
            shown(entry.slowed_energy_saved, percent),
            ratios.collect::<Vec<_>>().join(", "),
            shown(entry.closed_form_s, time),
            entry.closed_form.unwrap_or_default().to_string(),
        ]
    });
    page.table_without_empty_columns(
        &["<algorithm", "time", "energy", "slowed", "saved", "compress from", "closed form", "<"],
        rows.collect(),
    )?;

    let any = |has: fn(&AlgorithmCost) -> bool| found.iter().any(has);
    let rate = units::show(report.compress_rate_bytes_per_s.unwrap_or_default(), Dimension::BANDWIDTH, 3);
    let notes = [
        (
            any(|found| found.slowed_energy.is_some()),
            "slowed: ranks off the critical path slow down while they wait, and no time is lost.".into(),
        ),
        (
            any(|found| found.compression[0] != Paying::Unknown),
            format!("compress from: the least ratio at which compressing at {rate} saves time, and energy."),
        ),
        (
            any(|found| found.closed_form.is_some()),
            "closed form: LogP with a link to each rank and free sums; m = L + 2o, G is the time per byte,".into(),
        ),
        (
            any(|found| found.closed_form.is_some()),
            "g = max(gap, o), n is the size, K = ceil(log2 p) and q = (p - 1) / p.".into(),
        ),
        (
            any(|found| found.cost.is_none_or(|cost| cost.energy.is_some() && found.slowed_energy.is_none())),
            "A figure that is missing took too much work: `--max-work` allows more.".into(),
        ),
    ];
    page.lines(&notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect::<Vec<String>>())
}
