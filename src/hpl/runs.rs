//! Runs of HPL, planned or timed.

use std::path::Path;
use std::sync::Arc;

use superstep_core::{Code, Diagnostic, Source, Sources, limits};
use superstep_formats::hpl::{self as read, MOST_ORDER};

use crate::{Error, Message, Seconds, files};

/// One run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// The order of the matrix.
    pub n: u32,
    /// The block size.
    pub nb: u32,
    /// The rows of the grid of ranks.
    pub p: u32,
    /// Its columns.
    pub q: u32,
    /// The depth of look-ahead.
    pub depth: u32,
    /// Whether ranks are placed column by column.
    pub column_major: bool,
    /// How long it took, if it has been timed.
    pub time: Option<Seconds>,
}

impl Run {
    /// One that is yet to be timed, with a look-ahead of 1 and its ranks placed row by row.
    pub fn new(n: u32, nb: u32, p: u32, q: u32) -> Run {
        Run { n, nb, p, q, depth: 1, column_major: false, time: None }
    }

    /// `place` is what messages call it.
    fn checked(self, place: String) -> Result<read::Run, Diagnostic> {
        let refusal = |rule: &str| Diagnostic::error(Code::Value, format!("{place}: {rule}"));
        let sizes = [self.n, self.nb, self.p, self.q];
        if !sizes.iter().all(|size| (1..=MOST_ORDER).contains(size)) {
            return Err(refusal(&format!("N, NB, P and Q must be from 1 to {MOST_ORDER}")));
        }
        let seconds = self.time.map(|time| time.0);
        if seconds.is_some_and(|seconds| !(1e-15..1e15).contains(&seconds)) {
            return Err(refusal("its time must be above zero and below 1e15 s"));
        }
        Ok(read::Run { seconds, ..read::Run::new(sizes, self.depth, self.column_major, place)? })
    }
}

/// Runs to predict or to fit. There is at least one.
#[derive(Clone, Debug)]
pub struct Runs {
    pub(super) all: Vec<read::Run>,
    pub(super) sources: Sources,
    warnings: Vec<Message>,
}

impl Runs {
    /// Takes these runs.
    ///
    /// # Errors
    /// There are none, or a figure is out of range.
    pub fn new(runs: impl IntoIterator<Item = Run>) -> Result<Runs, Error> {
        Runs::placed(runs.into_iter().zip(1..).map(|(run, number)| (run, format!("run {number}"))))
    }

    /// Reads the runs of all the files, in order. Each is an `HPL.dat`, HPL's output, or CSV with the columns `N`, `NB`,
    /// `P` and `Q`, and for timed runs `gflops` or `time_s`.
    ///
    /// # Errors
    /// A file cannot be read, has a mistake, or holds no run.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Runs, Error> {
        Runs::read(paths.into_iter().map(|path| Ok(files::open(path.as_ref())?.source)))
    }

    /// Reads text, as [`Runs::open`] reads a file.
    ///
    /// # Errors
    /// It has a mistake, or holds no run.
    pub fn parse(text: &str) -> Result<Runs, Error> {
        Runs::read([Ok(Source::new("<runs>", text))])
    }

    /// What was left out or guessed in reading them. The warnings of a result start with these.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// Each run with what messages call it.
    pub(crate) fn placed(runs: impl IntoIterator<Item = (Run, String)>) -> Result<Runs, Error> {
        let all = runs.into_iter().map(|(run, place)| run.checked(place));
        let all = all.collect::<Result<_, _>>().map_err(Error::unplaced)?;
        Runs { all, sources: Sources::default(), warnings: Vec::new() }.at_least_one()
    }

    pub(crate) fn read(texts: impl IntoIterator<Item = Result<Arc<Source>, Error>>) -> Result<Runs, Error> {
        let mut runs = Runs { all: Vec::new(), sources: Sources::default(), warnings: Vec::new() };
        for text in texts {
            if let Err(error) = text.and_then(|source| runs.add(&source)) {
                let warnings = runs.warnings.into_iter().map(|warning| warning.diagnostic).collect();
                return Err(error.after(warnings, &runs.sources));
            }
        }
        runs.at_least_one()
    }

    fn add(&mut self, source: &Arc<Source>) -> Result<(), Error> {
        let mut warnings = Vec::new();
        let found = read::runs(source, &mut warnings);
        warnings.truncate(limits::ERRORS);
        self.warnings.extend(Message::all(&warnings, &Sources::default()));
        self.sources.add(source);
        self.all.extend(found.map_err(Error::unplaced)?);
        Ok(())
    }

    fn at_least_one(self) -> Result<Runs, Error> {
        if self.all.is_empty() {
            return Err(Error::unplaced(Diagnostic::error(Code::Value, "there are no runs")));
        }
        Ok(self)
    }

    /// The runs, with ranks on a node for those whose files do not say: as `given`, or else `usual`.
    pub(super) fn on_nodes(&self, given: Option<u32>, usual: u32) -> Result<Vec<read::Run>, Error> {
        let mut all = self.all.clone();
        read::place(&mut all, given, usual).map_err(Error::unplaced)?;
        Ok(all)
    }
}
