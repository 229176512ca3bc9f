//! What one rank did, call by call.

use superstep_core::Operation;

/// One thing that a rank did. A call that does several, such as `MPI_Sendrecv` or `MPI_Waitall`, gives an event for
/// each, with its sends first and its times on the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// Where it was called from, as a place in [`Recording::sites`](crate::Recording::sites).
    pub site: u32,
    /// The seconds outside MPI since the event before, or since `MPI_Init` returned.
    pub compute: f64,
    /// The seconds of wall time inside MPI since the event before, this call included.
    pub inside: f64,
    /// What it was.
    pub call: Call,
}

/// What an [`Event`] was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    /// A send of any kind has been started. Its peer may be the rank itself.
    Send(Message),
    /// A send to `MPI_PROC_NULL`, which shows that the rank is on the edge of an open grid.
    SendToNobody,
    /// A receive has completed, in `MPI_Recv` or in the wait or test that found it so.
    Receive(Message),
    /// A collective has been run or, if it is non-blocking, started.
    Collective(Collective),
    /// A non-blocking collective has completed. It is named by the site that started it.
    Completion {
        /// As [`Event::site`].
        started_at: u32,
    },
    /// `MPI_Finalize`, which is each rank's last event.
    Finalize,
}

/// A point-to-point message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    /// The other end, as a rank of `MPI_COMM_WORLD`.
    pub peer: u32,
    /// As a place in [`Recording::communicators`](crate::Recording::communicators).
    pub communicator: u32,
    /// Its tag.
    pub tag: u32,
    /// Its size.
    pub bytes: u64,
}

impl Message {
    /// The tag of the messages that stand for a neighbourhood collective. No message of the program's own has it.
    pub const NEIGHBOR_TAG: u32 = u32::MAX;
}

/// One rank's part in a collective.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collective {
    /// What it does. A `v` or `w` form has the operation of its plain form, and `MPI_Exscan` is a scan.
    pub operation: Operation,
    /// As a place in [`Recording::communicators`](crate::Recording::communicators).
    pub communicator: u32,
    /// Its size as the language means it: the whole vector, or one block. Where blocks differ, it is this rank's own
    /// block, or for an all-to-all the mean of those that it sends, the one to itself included.
    pub bytes: f64,
    /// As a rank of the communicator, or 0 if it has none.
    pub root: u32,
    /// Whether it is a `v` or `w` form.
    pub is_varying: bool,
    /// Whether a [`Call::Completion`] follows.
    pub is_non_blocking: bool,
}
