//! `superstep sweep`

mod plot;
mod report;
mod scaling;
mod section;

use std::collections::BTreeSet;
use std::path::PathBuf;

use superstep_analyzer::{Limits, Quota};
use superstep_core::{Code, Diagnostic, Sources};

use self::scaling::Scaling;
pub use self::section::section;
use super::input::ModelArgs;
use super::output::{self, Format};
use super::progress::Progress;
use super::values;
use super::{Failure, diagnostics, parallel};
use crate::fit::Trust;
use crate::model::Setting;
use crate::study::Study;
use crate::sweep::axis::{self as vary, Axis, Point};
use crate::{Error, Machine, Model};

const DEFAULT_EFFICIENCY: f64 = 0.5;

/// Analyze a program at many points, and find where scaling stops paying
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  superstep sweep examples/jacobi.bsp --vary p=16..4096:x2 --vary n=4096,16384 --plot scaling.svg"
)]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// A param or a machine's setting, with a list, `a..b:step` or `a..b:x2`. Several give every combination
    #[arg(long, value_name = "NAME=VALUES", value_parser = vary::axis, required = true)]
    vary: Vec<Axis>,

    /// Scaling stops paying where the efficiency falls below this [default: 50%]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage)]
    min_efficiency: Option<f64>,

    /// Draw time and energy
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// Run only every N-th point from the K-th, with K from 1 to N, as one task of a job array
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let parts = text.split_once('/').and_then(|(own, all)| Some((own.trim().parse().ok()?, all.trim().parse().ok()?)));
    parts
        .filter(|(own, all)| (1..=*all).contains(own))
        .ok_or_else(|| "expected `K/N` with K from 1 to N, such as `3/8`".to_string())
}

/// What is kept of one prediction.
struct Figures {
    ranks: u32,
    nodes: u32,
    time: f64,
    energy: Option<f64>,
    node_hours: f64,
    /// The longest phase, its line, and what limits it.
    limit: Option<(String, usize, Option<&'static str>)>,
    /// What changes nothing, without the places, which differ from point to point.
    unused: Vec<String>,
    /// The other warnings, with the texts that they point into.
    warnings: Vec<(Diagnostic, Sources)>,
    trust: Option<Trust>,
}

struct Row {
    /// Its place among all the points, in every shard.
    index: usize,
    point: Point,
    figures: Result<Figures, Error>,
    scaling: Scaling,
}

struct Sweep<'a> {
    title: (String, String),
    axes: &'a [Axis],
    /// The axis that speed-up is taken along.
    along: usize,
    rows: Vec<Row>,
    min_efficiency: f64,
    is_shard: bool,
    is_fitted: bool,
}

fn analyze(model: &Model, machine: &Machine, point: &Point, limits: Limits) -> Result<Figures, Error> {
    let mut model = model.clone();
    model
        .settings
        .extend(point.iter().map(|(name, value)| Setting::new(superstep_core::SetBy::Vary, format!("{name}={value}"))));
    let study = Study::new(&model, machine)?;
    let run = study.job().predict(&Quota::new(limits, &|_| {})).map_err(|error| study.error(*error))?;
    let longest = run
        .rows
        .first()
        .map(|row| (row.name.clone(), study.sources.line(row.span).1, row.limiter.map(|limiter| limiter.name())));
    let warning = |warning: Diagnostic| crate::Message::new(&warning, &study.sources).text().to_string();
    let (unused, warnings): (Vec<_>, _) =
        study.model_warnings(&run).into_iter().partition(|found| found.code == Code::Unused);
    Ok(Figures {
        ranks: run.ranks,
        nodes: run.nodes,
        time: run.time,
        energy: run.energy,
        node_hours: run.node_hours(),
        limit: longest,
        unused: unused.into_iter().map(warning).collect(),
        warnings: warnings.into_iter().map(|found| (found, study.sources.clone())).collect(),
        trust: Trust::of(&study, &run, limits),
    })
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let refusal = |message: String| Failure::from(Diagnostic::error(Code::Value, message));
    if args.plot.as_ref().is_some_and(|path| path.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("svg")))
    {
        return Err(refusal("a plot is SVG, so its file must end in `.svg`".to_string()));
    }
    let points = vary::points(&args.vary.iter().collect::<Vec<_>>()).map_err(refusal)?;
    let (model, machine) = args.model.choose(args.model.open(&args.file)?)?;
    if let Some(note) = args.model.machine_note(&model, &machine) {
        diagnostics::note(&note);
    }
    let along = args.vary.iter().position(|axis| axis.name == "p").unwrap_or(0);
    let (own, shards) = args.shard.unwrap_or((1, 1));
    let is_expression = |value: &&String| shards > 1 && superstep_core::units::parse_any(value).is_none();
    if let Some(value) =
        args.vary.iter().filter(|axis| axis.name == "p").flat_map(|axis| &axis.values).find(is_expression)
    {
        return Err(refusal(format!("a shard must know the least `p`, so write `{value}` as a number")));
    }
    let is_own = |index: &usize| index % shards == own - 1;

    // A shard also runs the point that each of its rows is measured against.
    let bases = (0..points.len()).filter(is_own).map(scaling::base_of(&args.vary, along));
    let needed: Vec<usize> =
        (0..points.len()).filter(is_own).chain(bases).collect::<BTreeSet<_>>().into_iter().collect();
    let progress = Progress::new("sweeping");
    let found = parallel::map(&needed, model.limits, &progress.monitor(), |&index, limits| {
        analyze(&model, &machine, &points[index], limits)
    });
    progress.finish();
    let row = |(index, figures): (usize, _)| Row {
        index,
        point: points[index].clone(),
        figures,
        scaling: Scaling::default(),
    };
    let title = (
        model
            .program
            .as_deref()
            .or(model.document()?.module.default_programs().first().copied())
            .unwrap_or_default()
            .to_string(),
        machine.name().to_string(),
    );
    let rows = needed.into_iter().zip(found).map(row).collect();
    let mut sweep = Sweep {
        title,
        axes: &args.vary,
        along,
        rows,
        min_efficiency: args.min_efficiency.unwrap_or(DEFAULT_EFFICIENCY),
        is_shard: shards > 1,
        is_fitted: model.fit.is_some(),
    };
    sweep.measure_scaling();
    sweep.rows.retain(|row| is_own(&row.index));

    // A shard cannot know that every point fails, unless the fault is in a name.
    let is_everywhere = |error: &Error| {
        shards == 1
            || error.diagnostics.iter().any(|found| matches!(found.code, Code::Name | Code::Dimension | Code::Syntax))
    };
    if let Some(Err(error)) = sweep
        .rows
        .first()
        .map(|row| &row.figures)
        .filter(|_| sweep.rows.iter().all(|row| row.figures.as_ref().is_err_and(is_everywhere)))
    {
        return Err(error.clone().into());
    }
    let mut sources = model.document()?.module.sources().clone();
    sources.merge(machine.document.module.sources());
    diagnostics::show(&sweep.unused(), &Sources::default());
    sweep.show_warnings();
    if let Some(path) = &args.plot {
        output::to_file(Some(path), &sources, |out| Ok(out.write_all(plot::svg(&sweep).as_bytes())?))?;
    }
    Ok(output::to_stdout(|out| report::write(out, args.format, &sweep))?)
}

impl Sweep<'_> {
    /// Each once, at the first point that has it.
    fn show_warnings(&self) {
        let mut seen = BTreeSet::new();
        for row in &self.rows {
            for (warning, sources) in row.figures.iter().flat_map(|figures| &figures.warnings) {
                if seen.insert(warning.span().map(|span| (sources.line(span).0, span.range().start))) {
                    let point: Vec<String> =
                        row.point.iter().map(|(name, value)| format!("{name} = {value}")).collect();
                    let message = format!("{} (first at {})", warning.message, point.join(", "));
                    diagnostics::show(&[Diagnostic { message, ..warning.clone() }], sources);
                }
            }
        }
    }

    /// What changes nothing at every point. That one value is the file's own is no slip in a sweep.
    fn unused(&self) -> Vec<Diagnostic> {
        let all = || self.rows.iter().filter_map(|row| row.figures.as_ref().ok()).map(|figures| &figures.unused);
        let shared = all().next().into_iter().flatten().filter(|warning| all().all(|others| others.contains(warning)));
        // A shard may hold only the point that is the file's own.
        let shared = shared.filter(|warning| !self.is_shard || !warning.contains("this value already"));
        shared.map(|warning| Diagnostic::warning(Code::Unused, warning)).collect()
    }
}
