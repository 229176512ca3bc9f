//! A run in Chrome's trace event format, which Perfetto opens: a process for each node, and a thread for each rank.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};
use superstep_analyzer::{Delivery, Listing, Slice};
use superstep_core::units::{self, Dimension};

use super::Run;

/// Tasks and messages. That is some 200 MB, about as much as a browser opens.
pub const MOST_EVENTS: usize = 500_000;

/// Viewers count in whole nanoseconds. Rounding a start and a length apart would make neighbours overlap.
fn nanoseconds(seconds: f64) -> f64 {
    (seconds * 1e9).round()
}

/// Writes the tasks and the messages of `listing`.
///
/// # Errors
/// Those of `out`.
pub fn write(out: &mut dyn Write, run: Run<'_>, listing: &Listing) -> io::Result<()> {
    write!(out, "{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[", json!({ "run": run.title }))?;
    let mut events = Events { out, run, separator: "" };
    let ends = listing.messages.iter().flat_map(|message| [message.from, message.to].map(Thread::main));
    for thread in listing.slices.iter().map(Thread::of).chain(ends).collect::<BTreeSet<_>>() {
        events.name(thread)?;
    }
    for slice in &listing.slices {
        events.slice(slice)?;
    }
    for (id, message) in listing.messages.iter().enumerate() {
        events.message(id, message)?;
    }
    writeln!(out, "\n]}}")
}

/// Each rank has a second thread, for what it computes beside a collective.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Thread {
    rank: u32,
    is_beside: bool,
}

impl Thread {
    fn main(rank: u32) -> Thread {
        Thread { rank, is_beside: false }
    }

    fn of(slice: &Slice) -> Thread {
        Thread { rank: slice.rank, is_beside: slice.is_beside }
    }
}

/// The list of events, as it is written.
struct Events<'a> {
    out: &'a mut dyn Write,
    run: Run<'a>,
    separator: &'static str,
}

impl Events<'_> {
    fn node(&self, thread: Thread) -> u32 {
        self.run.prediction.placement().node_of(thread.rank)
    }

    fn add(&mut self, thread: Thread, mut fields: Value) -> io::Result<()> {
        // Viewers keep number 0 for the system.
        fields["pid"] = (1 + self.node(thread)).into();
        fields["tid"] = (1 + 2 * thread.rank + u32::from(thread.is_beside)).into();
        write!(self.out, "{}\n{fields}", std::mem::replace(&mut self.separator, ","))
    }

    fn name(&mut self, thread: Thread) -> io::Result<()> {
        let node = format!("node {}", self.node(thread));
        let rank = format!("rank {}{}", thread.rank, if thread.is_beside { ", overlapped" } else { "" });
        self.add(thread, json!({ "ph": "M", "name": "process_name", "args": { "name": node } }))?;
        self.add(thread, json!({ "ph": "M", "name": "thread_name", "args": { "name": rank } }))
    }

    fn slice(&mut self, slice: &Slice) -> io::Result<()> {
        let category = slice.part.map_or("blocked", |activity| activity.name());
        let name = match self.run.name_of(slice.site) {
            name if name == category || category == "compute" => name.to_string(),
            name => format!("{name} ({category})"),
        };
        let (_, line) = self.run.sources.line(self.run.graph[slice.site].span);
        let details = if slice.part.is_some() {
            json!({ "line": line, "slack_s": slice.slack, "critical": slice.slack.map(|_| slice.is_critical) })
        } else {
            json!({ "line": line })
        };
        let start = nanoseconds(slice.start);
        let length = nanoseconds(slice.end) - start;
        self.add(
            Thread::of(slice),
            json!({ "ph": "X", "name": name, "cat": category, "ts": start / 1e3, "dur": length / 1e3, "args": details }),
        )
    }

    fn message(&mut self, id: usize, &Delivery { from, to, size, sent, taken }: &Delivery) -> io::Result<()> {
        let shown_size = units::show(size, Dimension::DATA, 3);
        let mut end = |rank, seconds, phase: &str, name: String| {
            let thread = Thread::main(rank);
            let ts = nanoseconds(seconds) / 1e3;
            // An arrow needs a slice at each end, and a message may cost its ranks no time at all.
            let bytes = json!({ "bytes": size });
            self.add(thread, json!({ "ph": "X", "name": name, "cat": "message", "ts": ts, "dur": 0, "args": bytes }))?;
            self.add(
                thread,
                json!({ "ph": phase, "bp": "e", "name": shown_size, "cat": "message", "id": id, "ts": ts }),
            )
        };
        end(from, sent, "s", format!("send to {to}"))?;
        end(to, taken, "f", format!("take from {from}"))
    }
}
