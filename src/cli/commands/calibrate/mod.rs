//! `superstep calibrate`

mod gather;
mod probe;
mod read;
mod report;
mod system;

use std::num::NonZero;
use std::path::{Path, PathBuf};

use superstep_analyzer::Limits;
use superstep_calibration::machine::{Evidence, calibrate};
use superstep_core::machine::Section;
use superstep_core::{Code, Diagnostic, Sources, name_list};
use superstep_formats::names;

pub use self::gather::{File, gather};
pub use self::read::read;
use self::report::Findings;
use super::output::{self, Format};
use super::progress::Progress;
use super::values;
use super::{Failure, diagnostics};
use crate::files::Document;

/// A calibration makes hundreds of analyses, so each gets less than the usual cap.
const WORK_FOR_EACH: u64 = 200_000_000;

/// Describe a machine from benchmarks' output, or by measuring this one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    superstep calibrate osu_latency.txt allreduce_4.txt@64 allreduce_8.txt@128 --ranks-per-node 16 --out mine.bsp\n  \
    superstep calibrate --out here.bsp")]
pub struct Args {
    /// Output of OSU, IMB, NetPIPE, bspbench or hpcc, or a CSV file of frequency and watts. @RANKS is for a collective
    /// whose output does not state them. With no files, this computer is measured
    #[arg(value_name = "FILE[@RANKS]")]
    files: Vec<PathBuf>,

    /// How many ranks were on a node [default: 1; with no files, one for each processor]
    #[arg(long, value_name = "N", value_parser = values::ranks)]
    ranks_per_node: Option<u32>,

    /// A file that was timed within one node, where its latency does not show that
    #[arg(long, value_name = "FILE")]
    intra_node: Vec<PathBuf>,

    /// A file that was timed between nodes, likewise
    #[arg(long, value_name = "FILE")]
    network: Vec<PathBuf>,

    /// The machine file to write. The machine takes its name
    #[arg(short, long, value_name = "FILE.bsp")]
    out: Option<PathBuf>,

    /// The cap on work for each analysis of a collective, in steps of about a nanosecond [default: 2e8]
    #[arg(long, value_name = "STEPS", value_parser = values::count)]
    max_work: Option<u64>,

    /// How to print the result. CSV is the residuals
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// `FILE` or `FILE@RANKS`. A file whose own name has an `@` comes first.
fn split_ranks(argument: &Path) -> Result<(&Path, Option<u32>), Diagnostic> {
    let Some((path, ranks)) = argument.to_str().and_then(|text| text.rsplit_once('@')) else {
        return Ok((argument, None));
    };
    match values::ranks(ranks) {
        _ if argument.exists() => Ok((argument, None)),
        Ok(ranks) => Ok((Path::new(path), Some(ranks))),
        Err(why) if Path::new(path).exists() => {
            Err(Diagnostic::error(Code::Value, format!("`@{ranks}` after {path} is no number of ranks: {why}")))
        }
        Err(_) => Ok((argument, None)),
    }
}

impl Args {
    fn read(&self) -> Result<Vec<File>, Failure> {
        if let Some(both) = self.network.iter().find(|path| self.intra_node.contains(path)) {
            return Err(Diagnostic::error(Code::Value, format!("{} is given for both links", both.display())).into());
        }
        let placed = |path: &&PathBuf| self.network.contains(path) || self.intra_node.contains(path);
        let all = (self.files.iter().filter(|path| !placed(path)).map(|path| (path, None)))
            .chain(self.network.iter().map(|path| (path, Some(Section::Network))))
            .chain(self.intra_node.iter().map(|path| (path, Some(Section::IntraNode))));
        let read = |(argument, link): (&PathBuf, _)| {
            let (path, ranks) = split_ranks(argument)?;
            let source = crate::files::text(path)?;
            Ok(File { contents: read(&source, self.ranks_per_node)?, source, ranks, link })
        };
        all.map(read).collect()
    }

    fn measure_here(&self, progress: &Progress) -> Result<(Evidence, Vec<String>), Diagnostic> {
        let processors = std::thread::available_parallelism().map_or(1, NonZero::get) as u32;
        let threads = self.ranks_per_node.unwrap_or(processors);
        if threads > processors {
            let message =
                format!("{threads} ranks cannot be measured on the {processors} processors that this process has");
            return Err(Diagnostic::error(Code::Value, message).help("leave out `--ranks-per-node`"));
        }
        let (levels, mut notes) = system::levels(threads);
        notes.extend((threads == 1).then(|| "With one thread there is no `g` or `l` to measure.".to_string()));
        let measured = probe::measure(threads, &|done| progress.report(done));
        Ok((Evidence { levels, ranks_per_node: Some(threads), ..measured }, notes))
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let holds_a_program =
        |path: &&Path| path.is_file() && Document::open(path).is_ok_and(|old| old.module.programs().next().is_some());
    if let Some(path) = args.out.as_deref().filter(holds_a_program) {
        let error = Diagnostic::error(Code::File, format!("{} holds a program, which would be lost", path.display()));
        return Err(error.help("write the machine to a file of its own, and name that with `--machine`").into());
    }
    let (mut files, progress, mut sources) = (args.read()?, Progress::new("measuring"), Sources::default());
    let (evidence, notes) = match files.is_empty() {
        true => args.measure_here(&progress)?,
        false => (gather(&mut files, args.ranks_per_node)?, Vec::new()),
    };
    progress.finish();
    let mut warnings: Vec<Diagnostic> = files.iter().flat_map(File::warnings).collect();
    if evidence.ranks_per_node.is_none()
        && !(evidence.collectives.is_empty() && evidence.shared_memory_bandwidth.is_empty())
    {
        let warning = Diagnostic::warning(Code::Value, "each rank is taken to have had a node to itself");
        warnings.push(warning.help("no benchmark prints the ranks on a node: give `--ranks-per-node N`"));
    }
    diagnostics::show(&warnings, &sources);

    let name = args.out.as_deref().and_then(names::from_file).unwrap_or_else(|| "calibrated".to_string());
    let limits = Limits { work: args.max_work.unwrap_or(WORK_FOR_EACH), ..Limits::default() };
    let progress = Progress::new("fitting");
    let calibration = calibrate(&name, &evidence, limits, &|done| progress.report(done));
    progress.finish();
    let calibration = calibration.map_err(|error| {
        let names = name_list(files.iter().map(|file| file.source.name()));
        Diagnostic { message: format!("{names}: {}", error.message), ..*error }
    })?;
    let findings = Findings { files: &files, notes, calibration, out: args.out.as_deref() };
    if let Some(path) = &args.out {
        files.iter().for_each(|file| sources.add(&file.source));
        output::to_file(Some(path), &sources, |out| Ok(report::machine_file(out, &findings)?))?;
    }
    Ok(output::report_beside(args.out.as_deref(), |out| report::write(out, args.format, &findings))?)
}
