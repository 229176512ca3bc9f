//! A learned model, and how near it comes to its runs. The keys of its JSON are a contract.

use std::collections::BTreeMap;

use serde::Serialize;
use superstep_recorder::Recording;

use super::model_file::ModelFile;
use crate::Message;
use crate::compare::Counts;

/// What was learned.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The file name of the program that was recorded.
    pub executable: String,
    /// Whether the model only repeats its one run, and holds for no other ranks or params.
    pub is_replay: bool,
    /// Whether any run had more ranks than cores, so that its computing was timed by the processor's clock.
    pub shared_cores: bool,
    /// The model beside each run, from the fewest ranks to the most.
    pub runs: Vec<Run>,
    /// The last of those, beside a model that was learned without the runs on so many ranks.
    pub held_out: Option<Run>,
    /// The share of the messages whose peers fit no pattern. The model has their number and size, with other peers.
    pub unexplained_messages: f64,
    /// The same share by bytes.
    pub unexplained_bytes: f64,
    /// The run that would say the most, if one more is recorded.
    pub next_run: NextRun,
    /// What the runs leave open.
    pub warnings: Vec<Message>,
    #[serde(skip)]
    pub(super) file: ModelFile,
}

/// A model beside one run. Counts and bytes are sums over all ranks, as [`compare`](crate::compare) has them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// Its folder.
    pub recording: String,
    /// How many ranks it had.
    pub ranks: u32,
    /// Its params.
    pub params: BTreeMap<String, f64>,
    /// Point-to-point messages.
    pub messages: Figure,
    /// The bytes in them.
    pub bytes: Figure,
    /// Calls of collectives.
    pub collective_calls: Figure,
    /// The sum of their sizes.
    pub collective_bytes: Figure,
    /// The computing of a mean rank.
    pub compute_s: Figure,
}

/// One quantity on both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// The run's.
    pub recorded: f64,
    /// The model's.
    pub predicted: f64,
}

/// A run to record.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NextRun {
    /// How many ranks it has.
    pub ranks: u32,
    /// Its params.
    pub params: BTreeMap<String, f64>,
}

fn totals(counts: &Counts) -> [f64; 5] {
    let (messages, collectives) = (counts.messages(), counts.collectives());
    [messages.count, messages.bytes, collectives.count, collectives.bytes, counts.compute]
}

impl Run {
    pub(super) fn new(recording: &Recording, recorded: &Counts, predicted: &Counts) -> Run {
        let [messages, bytes, collective_calls, collective_bytes, compute_s] =
            totals(recorded).map(|recorded| Figure { recorded, predicted: 0.0 });
        let (recording, ranks, params) =
            (recording.folder.display().to_string(), recording.ranks, recording.params.clone());
        Run { recording, ranks, params, messages, bytes, collective_calls, collective_bytes, compute_s }
            .predicted_as(predicted)
    }

    /// The same run, beside another model.
    pub(super) fn predicted_as(&self, counts: &Counts) -> Run {
        let mut run = self.clone();
        let figures = [
            &mut run.messages,
            &mut run.bytes,
            &mut run.collective_calls,
            &mut run.collective_bytes,
            &mut run.compute_s,
        ];
        figures.into_iter().zip(totals(counts)).for_each(|(figure, total)| figure.predicted = total);
        run
    }

    /// The count or sum of bytes that is furthest out, and by what share.
    pub(super) fn worst_count(&self) -> (&'static str, f64) {
        let all = [
            ("messages", self.messages),
            ("bytes", self.bytes),
            ("collective calls", self.collective_calls),
            ("collective bytes", self.collective_bytes),
        ];
        let errors = all.map(|(name, own)| (name, (own.predicted - own.recorded).abs() / own.recorded.max(1.0)));
        errors.into_iter().fold(errors[0], |worst, next| if next.1 > worst.1 { next } else { worst })
    }
}
