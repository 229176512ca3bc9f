//! A share of a sweep's points.

use std::str::FromStr;

use superstep_core::{Code, Diagnostic};

use crate::Error;

/// Every N-th point of a sweep from the K-th, with K from 1 to N. It is also parsed from `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// The one of this number, among `count`.
    ///
    /// # Errors
    /// The number is not from 1 to `count`.
    pub fn new(number: usize, count: usize) -> Result<Shard, Error> {
        if (1..=count).contains(&number) { Ok(Shard { number, count }) } else { Err(refusal()) }
    }

    pub(super) fn is_whole(self) -> bool {
        self.count == 1
    }

    pub(super) fn has(self, index: usize) -> bool {
        index % self.count == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Shard, Error> {
        let (number, count) = text.split_once('/').ok_or_else(refusal)?;
        let parse = |part: &str| part.trim().parse().map_err(|_| refusal());
        Shard::new(parse(number)?, parse(count)?)
    }
}

fn refusal() -> Error {
    Error::unplaced(Diagnostic::error(Code::Value, "expected `K/N` with K from 1 to N, such as `3/8`"))
}
