//! `superstep learn`

use std::path::PathBuf;

use superstep_core::Sources;
use superstep_formats::file;

use crate::cli::output::{self, Format};
use crate::cli::progress::Progress;
use crate::cli::{Failure, diagnostics, refusal, render};
use crate::learn::{self, Options};

/// Write a model of an MPI program from its recorded runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    superstep record --out run4 --param n=360 -- mpirun -n 4 ./app 360\n  \
    superstep record --out run9 --param n=720 -- mpirun -n 9 ./app 720\n  \
    superstep record --out run16 --param n=480 -- mpirun -n 16 ./app 480\n  \
    superstep learn run4 run9 run16 --out app.bsp")]
pub struct Args {
    /// Folders that `record` wrote, or one that holds them, all of one build. One run alone gives a replay
    #[arg(required = true, value_name = "DIR")]
    recordings: Vec<PathBuf>,

    /// The model to write, or - for standard output. Without it, the model is printed after the report
    #[arg(short, long, value_name = "FILE.bsp")]
    out: Option<PathBuf>,

    /// How to print the report. CSV is the figures of each run
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let out = args.out.as_deref();
    let saved = out.filter(|path| !output::is_stdout(path));
    // Saving would refuse too, but only after the work.
    saved.map_or(Ok(()), |path| file::check(path, file::Kind::Learned, &Sources::default()))?;
    let progress = Progress::new("learning");
    let table_prefix = saved.and_then(|path| Some(path.file_stem()?.to_string_lossy().into_owned()));
    let report = learn::run(&args.recordings, &Options { table_prefix, monitor: progress.monitor() })?;
    progress.finish();
    if report.is_replay && saved.is_none_or(file::is_stream) {
        return Err(refusal(
            "one run gives a replay, whose tables need a folder",
            "name a file with `--out`, or give more runs",
        ));
    }
    diagnostics::warn(&report.warnings);
    match saved {
        Some(path) => report.save(path)?,
        None if out.is_some() => return Ok(output::to_stdout(|out| write!(out, "{}", report.text()))?),
        None => {}
    }
    Ok(output::to_stdout(|stdout| render::learn::write(stdout, args.format, &report, saved))?)
}
