//! A run in Chrome's trace event format, which Perfetto opens: a process for each node, and a thread for each rank.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};
use superstep_analyzer::{Delivery, Listing, Prediction};

use super::name_of;
use crate::Bytes;
use crate::cli::render::page;
use crate::study::Study;

/// Tasks and messages. That is some 200 MB, about as much as a browser opens.
pub const MOST_EVENTS: usize = 500_000;

/// Viewers count in whole nanoseconds. Rounding a start and a length apart would make neighbours overlap.
fn nanoseconds(seconds: f64) -> f64 {
    (seconds * 1e9).round()
}

pub fn write(
    out: &mut dyn Write,
    (study, prediction): (&Study, &Prediction),
    Listing { slices, messages, .. }: &Listing,
) -> io::Result<()> {
    write!(
        out,
        "{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[",
        json!({ "run": page::title(study, prediction) })
    )?;
    let mut separator = "";
    // Each rank has a second thread, for what it computes beside a collective. Viewers keep number 0 for the system.
    let mut event = |(rank, is_beside): (u32, bool), mut fields: Value| {
        (fields["pid"], fields["tid"]) =
            ((1 + rank / prediction.ranks_per_node).into(), (1 + 2 * rank + u32::from(is_beside)).into());
        write!(out, "{}\n{fields}", std::mem::replace(&mut separator, ","))
    };
    let ends = messages.iter().flat_map(|message| [(message.from, false), (message.to, false)]);
    for thread @ (rank, is_beside) in
        slices.iter().map(|slice| (slice.rank, slice.is_beside)).chain(ends).collect::<BTreeSet<_>>()
    {
        let name = format!("rank {rank}{}", if is_beside { ", overlapped" } else { "" });
        event(
            thread,
            json!({ "ph": "M", "name": "process_name", "args": { "name": format!("node {}", rank / prediction.ranks_per_node) } }),
        )?;
        event(thread, json!({ "ph": "M", "name": "thread_name", "args": { "name": name } }))?;
    }
    for slice in slices {
        let (name, line) =
            (name_of(prediction, slice.site), study.sources.line(study.program.graph[slice.site].span).1);
        let (category, start) = (slice.part.map_or("blocked", |part| part.name()), nanoseconds(slice.start));
        let details = match slice.part {
            Some(_) => {
                json!({ "line": line, "slack_s": slice.slack, "critical": slice.slack.map(|_| slice.is_critical) })
            }
            None => json!({ "line": line }),
        };
        let name =
            if name == category || category == "compute" { name.to_string() } else { format!("{name} ({category})") };
        let length = (nanoseconds(slice.end) - start) / 1e3;
        event(
            (slice.rank, slice.is_beside),
            json!({ "ph": "X", "name": name, "cat": category, "ts": start / 1e3, "dur": length, "args": details }),
        )?;
    }
    for (id, &Delivery { from, to, size, sent, taken }) in messages.iter().enumerate() {
        // An arrow needs a slice at each end, and a message may cost its ranks no time at all.
        for (rank, seconds, phase, name) in
            [(from, sent, "s", format!("send to {to}")), (to, taken, "f", format!("take from {from}"))]
        {
            let ts = nanoseconds(seconds) / 1e3;
            event(
                (rank, false),
                json!({ "ph": "X", "name": name, "cat": "message", "ts": ts, "dur": 0, "args": { "bytes": size } }),
            )?;
            event(
                (rank, false),
                json!({ "ph": phase, "bp": "e", "name": Bytes(size).to_string(), "cat": "message", "id": id, "ts": ts }),
            )?;
        }
    }
    writeln!(out, "\n]}}")
}
