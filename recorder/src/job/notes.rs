//! What a rank writes at `MPI_Finalize`, to explain the numbers in its events.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::stored::{self, Clock};

#[derive(Deserialize)]
pub struct Notes {
    pub ranks: u32,
    pub host: String,
    pub clock: Clock,
    pub nanoseconds: u64,
    pub setup: BTreeMap<String, u64>,
    pub unmodelled: BTreeMap<String, u64>,
    /// The executable is first.
    pub modules: Vec<Module>,
    /// Each frame is a place in `modules` and an offset.
    pub sites: Vec<Vec<(usize, u64)>>,
    pub communicators: Vec<Communicator>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct Module {
    pub name: String,
    pub path: PathBuf,
    /// Empty if it has none.
    pub build_id: String,
}

#[derive(PartialEq, Eq, Hash, Deserialize)]
pub struct Communicator {
    /// Its members, as the first, the step and the count of each run of them.
    runs: Vec<(i64, i64, u32)>,
    axes: Vec<(u32, bool)>,
}

impl Notes {
    /// Those of a rank that wrote them to the end.
    pub fn of(folder: &Path, rank: u32) -> Option<Notes> {
        let bytes = std::fs::read(folder.join(format!("{rank}.json"))).ok()?;
        serde_json::from_str(&String::from_utf8_lossy(&bytes)).ok()
    }
}

impl Communicator {
    pub fn size(&self) -> usize {
        self.runs.iter().map(|&(.., count)| count as usize).sum()
    }

    pub fn stored(&self) -> stored::Communicator {
        let run =
            |&(first, step, count): &(i64, i64, u32)| (0..count).map(move |at| (first + step * i64::from(at)) as u32);
        let (shape, periods) = self.axes.iter().copied().unzip();
        stored::Communicator { members: self.runs.iter().flat_map(run).collect(), shape, periods }
    }
}
