//! One recorded run as a model: a short fixed program over tables.
//!
//! # Method
//!
//! The language has no receive: a rank gets what is addressed to it at the end of a superstep. So the run is cut into
//! *steps*, each an oblivious superstep and then at most one collective for each rank. A step in which a rank does nothing
//! is free under LogGP, so a send can be held for a later step at no cost in time.
//!
//! 1. [`run`] cuts each rank's events into *segments*, which end in a series of waits or in a collective. It
//!    matches each send with its receive, in order, by the two ranks, the communicator and the tag.
//! 2. [`schedule`] puts each send in the step at whose end its receiver really waited for it. The steps then have the
//!    run's own dependencies. Where messages cross, so that no such step exists, it delivers some before their
//!    waits: those that have been sent by then, or else the one that is least late. A series of waits becomes one, and
//!    the computing between them is split around it so that it ends when the last of them would.
//! 3. [`tables`] lists the steps, with each distinct list of sends and each distinct collective once, and [`text`] writes
//!    the program that reads them.
//!
//! # Limits
//!
//! Messages, bytes, the calls and bytes of collectives, and each rank's compute are exact. These make the time differ:
//!
//! - A message that is delivered before its wait can hold its receiver up, and a short computation between two sends is
//!   moved before them.
//! - The split of the computing between waits is exact only while their messages keep the spacing that they have on a
//!   network that costs nothing.
//! - A receive is taken to be posted where the rank's sends before it start, and a send above the eager limit to be
//!   waited for before the next receive.
//! - Where the run took whichever message came first, or polled, the order and the time spent polling stay as recorded.
//! - A non-blocking collective runs beside only the last computation before it completes, and a barrier beside none.
//! - A `v` form has the mean of its ranks' sizes, and a group is in the order of the world's ranks.
//! - Under BSP, every rank pays the latency of each step that has messages.

mod run;
mod schedule;
mod tables;
mod text;

use superstep_core::{Code, Diagnostic};
use superstep_recorder::{Recording, Result};

use self::run::Run;
use self::tables::Tables;

/// Past either, a run's tables would take more than seconds to read and to analyze.
const MOST_EVENTS: usize = 1_000_000;
const MOST_STEPS_TIMES_RANKS: usize = 1_000_000;

/// A model of one run.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The model.
    pub text: String,
    /// The name and the contents of each CSV file that it reads from its own folder.
    pub tables: Vec<(String, String)>,
}

/// The model of a run, with tables whose names start with `stem`.
///
/// # Errors
/// The recording cannot be read or, with [`Code::Limit`], is too long to replay.
pub fn replay(recording: &Recording, stem: &str) -> Result<Replay> {
    let run = Run::read(recording)?;
    let mut tables = Tables::new(&run);
    schedule::turns(&run)?.chunks(run.ranks.len()).for_each(|step| tables.add(step));
    let file = |table: &str| format!("{}.{table}.csv", stem.replace(['"', '\\', '\n'], "_"));
    let files = tables.files();
    Ok(Replay {
        text: text::program(recording, &tables, &files, &file),
        tables: files.iter().map(|table| (file(table.name), table.csv())).collect(),
    })
}

fn too_long() -> Box<Diagnostic> {
    Diagnostic::error(Code::Limit, "the run is too long to replay").into()
}
