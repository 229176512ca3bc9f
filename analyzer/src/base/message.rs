//! One message between two ranks.

/// A message of a superstep or a round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    /// The sender.
    pub from: u32,
    /// The receiver.
    pub to: u32,
    /// Bytes.
    pub size: f64,
    /// Whether the receiver then combines it with its own data.
    pub combined: bool,
}

impl Message {
    /// One that is only copied.
    pub fn new(from: u32, to: u32, size: f64) -> Message {
        Message { from, to, size, combined: false }
    }
}
