//! `superstep report`

mod power;
mod source;
mod timeline;

use std::io::{self, Write};
use std::path::PathBuf;

use superstep_analyzer::{Limits, Quota};

use self::timeline::Timeline;
use super::input::ModelArgs;
use super::markup::escaped;
use super::output::{self, Format};
use super::page::{self, Page};
use super::progress::Progress;
use super::values;
use super::{Failure, advise, analyze, checkpoint, diagnostics, plan};
pub use crate::cli::render::subject::{Subject, Weight, excuse};

/// The sections that open with their answer, which is repeated at the top.
const IN_BRIEF: [&str; 3] = ["Scaling", "Time against energy", "Checkpoints"];
const STYLE: &str = include_str!("style.css");

/// Write one page of HTML with the answer, a timeline, scaling, a frequency plan and advice
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep report examples/uneven.bsp --out uneven.html")]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// How much longer a frequency plan may make the run [default: 2%]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, allow_hyphen_values = true)]
    max_slowdown: Option<f64>,

    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "FILE.html")]
    out: PathBuf,
}

type Section<'a> = (&'static str, &'a dyn Fn(&mut Page<'_>) -> io::Result<()>);

pub fn run(args: &Args) -> Result<(), Failure> {
    let (model, study) = args.model.load(&args.file)?;
    let progress = Progress::new("reporting");
    let report = |_| progress.report(0.0);
    let quota = Quota::new(model.limits, &report);
    let prediction = study.job().predict(&quota).map_err(|error| study.error(*error))?;
    diagnostics::show(&args.model.warnings(&study, &prediction), &study.sources);
    let limits = Limits { work: (model.limits.work / 32).max(2 * quota.work()).min(model.limits.work), ..model.limits };
    let slowdown = args.max_slowdown.unwrap_or(plan::DEFAULT_SLOWDOWN);
    let weight = match quota.work() {
        work if work <= model.limits.work / 128 => Weight::Light,
        work if work <= model.limits.work / 10 => Weight::Medium,
        _ => Weight::Heavy,
    };
    let subject = &Subject {
        model: &model,
        machine: &study.origin,
        study: &study,
        prediction: &prediction,
        slowdown,
        limits,
        weight,
    };

    let (analysis, timeline) = (analyze::Analysis::of(subject), Timeline::new(subject));
    let sections: [Section<'_>; 8] = [
        ("Timeline", &|page| timeline.write(page)),
        ("Where the time goes", &|page| analysis.breakdown(page)),
        ("Power", &|page| power::write(page, &timeline)),
        ("Scaling", &|page| crate::cli::render::sweep::section(page, subject)),
        ("Time against energy", &|page| plan::section(page, subject)),
        ("Checkpoints", &|page| checkpoint::section(page, subject)),
        ("Advice", &|page| advise::section(page, subject)),
        ("Source", &|page| source::write(page, subject)),
    ];
    let mut bodies = Vec::new();
    for (at, (heading, write)) in sections.iter().enumerate() {
        progress.report((1 + at) as f64 / sections.len() as f64);
        bodies.push((*heading, html(write)?));
    }
    progress.finish();
    bodies.retain(|(_, body)| !body.is_empty());
    let answer = html(&|page| analysis.summary(page))?;
    output::to_file(Some(&args.out), &study.sources, |out| Ok(document(out, subject, &answer, &bodies)?))?;
    Ok(output::report_beside(Some(&args.out), |out| writeln!(out, "Wrote {}.", args.out.display()))?)
}

fn html(write: &dyn Fn(&mut Page<'_>) -> io::Result<()>) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut Page { out: &mut bytes, format: Format::Html })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn document(out: &mut dyn Write, subject: &Subject<'_>, answer: &str, sections: &[(&str, String)]) -> io::Result<()> {
    let title = escaped(&page::title(subject.study, subject.prediction));
    let anchor = |heading: &str| heading.to_lowercase().replace(' ', "-");
    writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>")?;
    writeln!(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>")?;
    writeln!(
        out,
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\"/>"
    )?;
    writeln!(
        out,
        "<title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n{answer}<nav>"
    )?;
    let link = |heading: &str| format!("<a href=\"#{}\">{heading}</a>", anchor(heading));
    for (heading, body) in sections.iter().filter(|(heading, _)| IN_BRIEF.contains(heading)) {
        let first = body.lines().next().unwrap_or_default();
        let sentence = first.split_once('>').and_then(|(_, rest)| rest.rsplit_once('<')).map_or("", |(inner, _)| inner);
        writeln!(out, "<p>{}: {sentence}</p>", link(heading))?;
    }
    let others = sections.iter().filter(|(heading, _)| !IN_BRIEF.contains(heading)).map(|(heading, _)| link(heading));
    writeln!(out, "<p>{}</p>", others.collect::<Vec<_>>().join(" \u{b7} "))?;
    writeln!(out, "</nav>")?;
    for (heading, body) in sections {
        writeln!(out, "<section id=\"{}\">\n<h2>{heading}</h2>\n{body}</section>", anchor(heading))?;
    }
    let version = env!("CARGO_PKG_VERSION");
    writeln!(
        out,
        "<footer>Predicted by superstep {version}, from the machine's description. Nothing here was measured.</footer>\n</body>\n</html>"
    )
}
