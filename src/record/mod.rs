//! Records the MPI calls of an unchanged program, as `superstep record` does.
//!
//! ```no_run
//! use superstep::record::{self, Options};
//!
//! let mut options = Options::new(["mpirun", "-n", "16", "./app", "720"], "runs/16");
//! options.params.push(("n".to_string(), 720.0));
//! let report = record::run(&options)?;
//! println!("{} messages", report.messages);
//! # Ok::<(), superstep::Error>(())
//! ```

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use superstep_core::{Code, Diagnostic, Sources, cause};
use superstep_recorder::Clock;

use crate::{Error, Message, Seconds};

/// What to record, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The launcher or program, and its arguments.
    pub command: Vec<OsString>,
    /// A new or empty folder, which every node can write to.
    pub out: PathBuf,
    /// The sizes of this run, by the names that a model is to have for them.
    pub params: Vec<(String, f64)>,
    /// The C compiler of the program's MPI. By default it is `$MPICC`, the one beside the launcher, or `mpicc`.
    pub mpicc: Option<PathBuf>,
}

impl Options {
    /// A command and a folder, with no params.
    pub fn new(command: impl IntoIterator<Item = impl Into<OsString>>, out: impl Into<PathBuf>) -> Options {
        Options {
            command: command.into_iter().map(Into::into).collect(),
            out: out.into(),
            params: Vec::new(),
            mpicc: None,
        }
    }
}

/// What a whole recording holds. Counts are summed over ranks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// How the command ended. A program may fail after it has finished with MPI.
    pub status: ExitStatus,
    /// The executable's file name.
    pub program: String,
    /// The size of `MPI_COMM_WORLD`.
    pub ranks: u32,
    /// The longest that any rank took from `MPI_Init` to `MPI_Finalize`.
    pub wall_time: Seconds,
    /// Whether ranks shared cores, so that their computing was timed by processor time.
    pub shared_cores: bool,
    /// Point-to-point sends, without those to `MPI_PROC_NULL`.
    pub messages: u64,
    /// Their size.
    pub bytes: u64,
    /// The blocks of neighbourhood collectives, which `messages` leaves out.
    pub neighbor_messages: u64,
    /// Calls of other collectives.
    pub collective_calls: u64,
    /// The calls that communicate and are not modelled, by name.
    pub unmodelled: BTreeMap<String, u64>,
    /// What a model of this run will lack.
    pub warnings: Vec<Message>,
}

/// Runs the command, with this process's input and output, and records it.
///
/// # Errors
/// As for [`Job::new`] and [`Job::finish`], or the command cannot be started.
pub fn run(options: &Options) -> Result<Report, Error> {
    let mut job = Job::new(options)?;
    let status = job.command().status().map_err(|error| not_started(job.command(), &error))?;
    job.finish(status)
}

pub(crate) fn not_started(command: &Command, error: &std::io::Error) -> Error {
    let message = format!("cannot run `{}`: {}", command.get_program().display(), cause(error));
    Error::unplaced(Diagnostic::error(Code::File, message))
}

/// A recording in steps, for a caller that runs the command itself. Dropped unfinished, it leaves nothing behind.
#[derive(Debug)]
pub struct Job(superstep_recorder::Job);

impl Job {
    /// Claims the folder, and compiles the recorder unless it is in the cache.
    ///
    /// # Errors
    /// A param has a name that no model can have, the folder is taken, or the command or its `mpicc` is not found.
    pub fn new(Options { command, out, params, mpicc }: &Options) -> Result<Job, Error> {
        let job = superstep_recorder::Job::prepare(command, out, params, mpicc.as_deref());
        job.map(Job).map_err(|error| Error::unplaced(*error))
    }

    /// The command to run once. Its input and output may be changed.
    pub fn command(&mut self) -> &mut Command {
        self.0.command()
    }

    /// Writes the recording, once the command has ended with `status`.
    ///
    /// # Errors
    /// The command did not run exactly one MPI job to its end under the recorder, or the disk is full.
    pub fn finish(self, status: ExitStatus) -> Result<Report, Error> {
        let summary = self.0.finish().map_err(|mut error| {
            if !status.success() {
                error.message += &format!(" (the command ended with {status})");
            }
            Error::unplaced(*error)
        })?;
        let calls: Vec<String> = summary.unmodelled.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        let warning = (!calls.is_empty())
            .then(|| Diagnostic::warning(Code::Unused, format!("these calls are not modelled: {}", calls.join(", "))));
        Ok(Report {
            status,
            program: summary.program,
            ranks: summary.ranks,
            wall_time: Seconds(summary.wall_time),
            shared_cores: summary.clock == Clock::Processor,
            messages: summary.messages,
            bytes: summary.bytes,
            neighbor_messages: summary.neighbor_messages,
            collective_calls: summary.collectives.values().map(|total| total.calls).sum(),
            unmodelled: summary.unmodelled,
            warnings: Message::all(warning.as_slice(), &Sources::default()),
        })
    }
}
