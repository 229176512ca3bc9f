//! A run as a GOAL schedule, the input of LogGOPSim (Hoefler, Schneider and Lumsdaine 2010).
//!
//! GOAL lists one rank after another, while the simulator goes statement by statement. So the program is run several
//! times, each time for as many ranks as fit a buffer of fixed size, and no memory is needed for each message.

use std::cell::RefCell;
use std::io::Write;

use superstep_core::Diagnostic;
use superstep_core::graph::NodeId;

use crate::Result;
use crate::base::message::Message;
use crate::state::{Event, Observer};
use crate::time::{Activity, Plain, TimeAlgebra};

const BUFFER_BYTES: usize = 48 << 20;
const MOST_RANKS_AT_ONCE: u32 = 1 << 16;

/// The first rank of a run needs no buffer, so its text goes out whenever it has this much.
const PIECE_BYTES: usize = 1 << 16;

pub type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Writes the schedule of so many ranks, a piece at a time. `simulate` runs the program, and is given the share of
/// ranks written.
pub fn write(ranks: u32, write: Sink<'_>, simulate: impl Fn(&Lister<'_>, f64) -> Result<()>) -> Result<()> {
    let window = Window { write, first: 0, ranks: Vec::new(), bytes: 0, epoch: 0, cpu: 0, failure: None };
    let lister = Lister(RefCell::new(window));
    // For no ranks, to meet any limit first.
    simulate(&lister, 0.0)?;
    (lister.0.borrow_mut().write)(format!("num_ranks {ranks}\n").as_bytes())?;
    let (mut first, mut count) = (0, MOST_RANKS_AT_ONCE);
    while first < ranks {
        lister.0.borrow_mut().open(first, count.min(ranks - first));
        simulate(&lister, f64::from(first) / f64::from(ranks))?;
        let written = lister.0.borrow_mut().close()?;
        first += written;
        count = MOST_RANKS_AT_ONCE.min(written + written.div_ceil(8));
    }
    Ok(())
}

/// One rank's operations so far.
#[derive(Default)]
struct Listing {
    text: Vec<u8>,
    labels: u64,
    /// What its next operation must wait for.
    last: Vec<u64>,
    /// What it had finished when it entered the current exchange. Its receives are posted then.
    entry: Vec<u64>,
    receives: Vec<u64>,
    /// The `last` of the other side of a fork.
    other_side: Vec<u64>,
    epoch: u64,
    /// Nanoseconds rounded away so far, which the next computation makes up.
    owed: f64,
}

impl Listing {
    fn add(&mut self, operation: std::fmt::Arguments<'_>, after: &[u64]) -> u64 {
        self.labels += 1;
        let label = self.labels;
        // Writing to a `Vec` cannot fail.
        _ = writeln!(self.text, "l{label}: {operation}");
        after.iter().for_each(|earlier| _ = writeln!(self.text, "l{label} requires l{earlier}"));
        label
    }

    fn append(&mut self, operation: std::fmt::Arguments<'_>) {
        let mut last = std::mem::take(&mut self.last);
        let label = self.add(operation, &last);
        last.clear();
        last.push(label);
        self.last = last;
    }

    /// Ends the exchange that the rank was last in, if another has begun since.
    fn catch_up(&mut self, epoch: u64) {
        if std::mem::replace(&mut self.epoch, epoch) != epoch {
            self.last.append(&mut self.receives);
            // One empty operation spares each later one a line for each receive.
            if self.last.len() > 2 {
                self.append(format_args!("calc 0"));
            }
            self.entry.clone_from(&self.last);
        }
    }
}

/// The ranks being listed in this run.
struct Window<'a> {
    write: Sink<'a>,
    first: u32,
    ranks: Vec<Listing>,
    bytes: usize,
    /// Rises as each exchange opens and closes, and serves as its messages' tag.
    epoch: u64,
    /// 1 in a `while` block, which runs on a processor of its own.
    cpu: u8,
    failure: Option<Box<Diagnostic>>,
}

impl Window<'_> {
    fn open(&mut self, first: u32, count: u32) {
        let listing = |rank| Listing { text: format!("\nrank {rank} {{\n").into_bytes(), ..Listing::default() };
        (self.first, self.bytes, self.epoch) = (first, 0, 0);
        self.ranks = (first..first + count).map(listing).collect();
    }

    /// Writes out the ranks that have fitted, and gives their number.
    fn close(&mut self) -> Result<u32> {
        for listing in &mut self.ranks {
            listing.text.extend_from_slice(b"}\n");
            (self.write)(&listing.text)?;
        }
        Ok(self.ranks.len() as u32)
    }

    fn edit(&mut self, rank: u32, change: impl FnOnce(&mut Listing)) {
        let Some(listing) = self.ranks.get_mut(rank.wrapping_sub(self.first) as usize) else { return };
        let before = listing.text.len();
        listing.catch_up(self.epoch);
        change(listing);
        if rank > self.first {
            self.bytes += listing.text.len() - before;
        } else if listing.text.len() > PIECE_BYTES && self.failure.is_none() {
            self.failure = (self.write)(&listing.text).err();
            listing.text.clear();
        }
        while self.bytes > BUFFER_BYTES {
            self.bytes = self.ranks.pop().map_or(0, |dropped| self.bytes.saturating_sub(dropped.text.len()));
        }
    }

    fn edit_all(&mut self, change: impl Fn(&mut Listing)) {
        self.epoch += 1;
        (self.first..self.first + self.ranks.len() as u32).for_each(|rank| self.edit(rank, &change));
    }

    fn compute(&mut self, rank: u32, seconds: f64) {
        let place = if self.cpu == 0 { "" } else { " cpu 1" };
        self.edit(rank, |listing| {
            listing.owed += seconds * 1e9;
            let nanoseconds = listing.owed.round() as u64;
            listing.owed -= nanoseconds as f64;
            if nanoseconds > 0 {
                listing.append(format_args!("calc {nanoseconds}{place}"));
            }
        });
    }

    fn message(&mut self, from: u32, to: u32, size: f64) {
        // An empty message costs what one byte does, and LogGOPSim cannot take it.
        let (size, tag) = (size.round().max(1.0) as u64, self.epoch % (1 << 31));
        self.edit(from, |listing| listing.append(format_args!("send {size}b to {to} tag {tag}")));
        self.edit(to, |listing| {
            let entry = std::mem::take(&mut listing.entry);
            let label = listing.add(format_args!("recv {size}b from {from} tag {tag}"), &entry);
            listing.entry = entry;
            listing.receives.push(label);
        });
    }
}

/// Plain clocks, with every operation listed on the side.
pub struct Lister<'a>(RefCell<Window<'a>>);

impl TimeAlgebra for Lister<'_> {
    type Time = f64;

    const START: f64 = Plain::START;

    fn seconds(time: f64) -> f64 {
        Plain::seconds(time)
    }

    fn delay(time: f64, seconds: f64) -> f64 {
        Plain::delay(time, seconds)
    }

    fn later(&self, rank: usize, a: f64, b: f64) -> f64 {
        Plain.later(rank, a, b)
    }

    fn work(&self, rank: usize, part: Activity, start: f64, seconds: f64) -> f64 {
        if matches!(part, Activity::Compute | Activity::Switching) {
            self.0.borrow_mut().compute(rank as u32, seconds);
        }
        Plain.work(rank, part, start, seconds)
    }
}

impl Observer for Lister<'_> {
    const SEES_ALL: bool = true;

    fn enter(&self, _: NodeId) -> Result<()> {
        self.0.borrow_mut().failure.take().map_or(Ok(()), Err)
    }

    fn sent(&self, messages: &[Message], _: &[f64]) {
        messages.iter().for_each(|sent| self.0.borrow_mut().message(sent.from, sent.to, sent.size));
    }

    fn delivered(&self, _: &[f64]) {
        self.0.borrow_mut().epoch += 1;
    }

    fn observe(&self, event: Event) {
        let window = &mut *self.0.borrow_mut();
        match event {
            Event::Open => window.epoch += 1,
            Event::WritesOn { .. } | Event::Switched { .. } | Event::Classes { .. } => {}
            Event::Stopped { rank, seconds } => window.compute(rank, seconds),
            Event::Fork => window.edit_all(|listing| listing.other_side.clone_from(&listing.last)),
            Event::SwitchSides => {
                window.cpu ^= 1;
                window.edit_all(|listing| std::mem::swap(&mut listing.last, &mut listing.other_side));
            }
            Event::Join => window.edit_all(|listing| {
                listing.last.append(&mut listing.other_side);
                listing.last.sort_unstable();
                listing.last.dedup();
            }),
        }
    }
}
