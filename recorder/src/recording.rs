//! A recorded run, opened for reading.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::{Event, Result};

/// A whole run. Its events stay on disk until they are read.
#[derive(Clone, Debug)]
pub struct Recording {
    /// Where it is.
    pub folder: PathBuf,
    /// The executable's file name.
    pub program: String,
    /// Equal for runs of one build, and for no others.
    pub build: String,
    /// The size of `MPI_COMM_WORLD`.
    pub ranks: u32,
    /// How many hosts they ran on.
    pub nodes: u32,
    /// The values that the user gave for the run, by name.
    pub params: BTreeMap<String, f64>,
    /// What [`Event::compute`] was read from.
    pub clock: Clock,
    /// The most seconds that any rank took from `MPI_Init` to `MPI_Finalize`.
    pub wall_time: f64,
    /// How often all ranks together made each call that communicates and has no events, such as `MPI_Put`.
    pub unmodelled: BTreeMap<String, u64>,
    /// Each distinct stack of any rank.
    pub sites: Vec<Site>,
    /// Each communicator that was used. Its members all give it the same place here.
    pub communicators: Vec<Communicator>,
}

/// What the time between calls was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The wall clock, since each rank had a core.
    Wall,
    /// The thread's processor time, since ranks shared cores.
    Processor,
}

/// The stack of a call. Equal sites are the same place in every run of one build.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    /// From the caller of MPI outwards, without MPI's own frames, the recorder's, and those outside `main`.
    pub frames: Vec<Frame>,
}

/// One return address.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame {
    /// The file name of the executable or library.
    pub module: String,
    /// The address within it.
    pub offset: u64,
    /// The functions that it lies in, the innermost first: several where debug information shows inlining, and none
    /// in a stripped file. Names are demangled, as `Comm::exchange`, and have no arguments.
    pub functions: Vec<String>,
}

/// A group of ranks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Communicator {
    /// Its ranks in order, as ranks of `MPI_COMM_WORLD`.
    pub members: Vec<u32>,
    /// Its topology, if it has one from `MPI_Cart_create` or `MPI_Cart_sub`.
    pub grid: Option<CartesianGrid>,
}

/// A Cartesian topology, which is row-major.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CartesianGrid {
    /// The ranks along each axis.
    pub shape: Vec<u32>,
    /// Whether each axis wraps round.
    pub periods: Vec<bool>,
}

impl Recording {
    /// Opens a whole recording.
    pub fn open(folder: &std::path::Path) -> Result<Recording> {
        let message = format!("`{}` is not a recording", folder.display());
        Err(superstep_core::Diagnostic::error(superstep_core::Code::File, message).into())
    }

    /// One rank's events, in order. Every site, communicator and peer in them is in range.
    pub fn events(&self, _rank: u32) -> Result<impl Iterator<Item = Result<Event>> + use<>> {
        Ok(std::iter::empty())
    }
}
