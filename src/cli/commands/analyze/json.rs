//! An analysis for programs to read: JSON, and its tables as CSV. The keys are a contract.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;
use superstep_analyzer::{Activity, Limiter, Prediction, RankCost};
use superstep_core::graph::ValueKind;

use super::Analysis;
use crate::cli::output::Format;
use crate::cli::render::table;
use crate::fit::Trust;
use crate::records::{Heading, Percentiles};

#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    heading: Heading,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_scope: Option<&'static str>,
    params: BTreeMap<&'a str, Value>,
    time_s: f64,
    energy_j: Option<f64>,
    mean_power_w: Option<f64>,
    node_hours: f64,
    messages: u128,
    bytes: f64,
    #[serde(flatten)]
    parts: Parts,
    finished_s: f64,
    idle_energy_j: Option<f64>,
    expected: Option<Expected>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fit: Option<&'a Trust>,
    phases: Vec<Phase<'a>>,
    busiest_rank: Rank,
    idlest_rank: Rank,
    budgets: Vec<Budget<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<Samples>,
    #[serde(skip_serializing_if = "Option::is_none")]
    critical_path: Option<Vec<Step<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_rank: Option<EveryRank<'a>>,
}

#[derive(Serialize)]
struct Expected {
    time_s: Option<f64>,
    energy_j: Option<f64>,
    failures: Option<f64>,
    mtbf_s: Option<f64>,
}

#[derive(Serialize)]
struct Parts {
    compute_s: f64,
    network_s: f64,
    waiting_s: f64,
    checkpoint_s: f64,
    switching_s: f64,
}

impl From<[f64; Activity::ALL.len()]> for Parts {
    fn from([compute_s, network_s, waiting_s, checkpoint_s, switching_s]: [f64; Activity::ALL.len()]) -> Parts {
        Parts { compute_s, network_s, waiting_s, checkpoint_s, switching_s }
    }
}

#[derive(Serialize)]
struct Phase<'a> {
    name: &'a str,
    kind: &'static str,
    file: &'a str,
    line: usize,
    parent: Option<usize>,
    depth: usize,
    algorithm: Option<String>,
    time_s: f64,
    share: f64,
    #[serde(flatten)]
    parts: Parts,
    energy_j: Option<f64>,
    messages: u128,
    bytes: f64,
    limited_by: Option<&'static str>,
    #[serde(flatten)]
    slack: Option<Slack>,
}

#[derive(Serialize)]
struct Slack {
    critical_s: f64,
    slack_s: Option<f64>,
    max_slack_s: Option<f64>,
}

#[derive(Serialize)]
struct Rank {
    rank: u32,
    finish_s: f64,
    energy_j: Option<f64>,
    #[serde(flatten)]
    parts: Parts,
    finished_s: f64,
}

impl Rank {
    fn new(cost: RankCost, prediction: &Prediction) -> Rank {
        let (parts, finished_s) = (cost.parts.into(), prediction.time - cost.finish);
        Rank { rank: cost.rank, finish_s: cost.finish, energy_j: cost.energy, parts, finished_s }
    }
}

/// Written as it is worked out, since there may be millions.
struct EveryRank<'a>(&'a Prediction);

impl<'a> EveryRank<'a> {
    fn iter(&self) -> impl Iterator<Item = Rank> + Clone + use<'a> {
        let prediction = self.0;
        (0..prediction.ranks).map(move |rank| Rank::new(prediction.rank(rank), prediction))
    }
}

impl Serialize for EveryRank<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

#[derive(Serialize)]
struct Budget<'a> {
    text: String,
    line: usize,
    metric: &'static str,
    limit: Option<f64>,
    predicted: Option<f64>,
    holds: Option<bool>,
    unchecked_because: Option<&'a str>,
}

#[derive(Serialize)]
struct Samples {
    count: u64,
    time_s: Percentiles,
    energy_j: Option<Percentiles>,
}

#[derive(Serialize)]
struct Step<'a> {
    phase: usize,
    name: &'a str,
    line: usize,
    rank: u32,
    start_s: f64,
    duration_s: f64,
}

pub fn report<'a>(analysis: &'a Analysis<'_>) -> Report<'a> {
    let Analysis { study, prediction, .. } = analysis;
    let (busiest, idlest) = prediction.busiest_and_idlest();
    let params = study.program.params.iter().zip(&prediction.params).map(|(param, value)| {
        let value = match &param.kind {
            ValueKind::Number(_) => Value::from(*value),
            ValueKind::Truth => Value::from(value.map(|value| value != 0.0)),
            ValueKind::Text(text) => Value::from(text.as_str()),
        };
        (param.name.as_str(), value)
    });
    let steps = analysis.critical_path.as_ref().map(|path| {
        let steps = path.steps.iter().map(|step| {
            let row = &prediction.rows[step.row];
            let (name, line) = (row.name.as_str(), study.sources.line(row.span).1);
            Step { phase: step.row, name, line, rank: step.rank, start_s: step.start, duration_s: step.duration }
        });
        steps.collect()
    });
    Report {
        heading: Heading::new(study, prediction),
        fit: analysis.trust.as_ref(),
        plan_scope: analysis.plan.map(|scope| scope.name()),
        params: params.collect(),
        time_s: prediction.time,
        energy_j: prediction.energy,
        mean_power_w: prediction.mean_power(),
        node_hours: prediction.node_hours(),
        messages: prediction.messages,
        bytes: prediction.bytes,
        parts: prediction.parts.into(),
        finished_s: prediction.finished,
        idle_energy_j: prediction.idle_energy,
        expected: prediction.exposure.expected().map(Result::ok).map(|expected| Expected {
            time_s: expected.map(|expected| expected.time),
            energy_j: expected.and_then(|expected| expected.energy),
            failures: expected.map(|expected| expected.failures),
            mtbf_s: prediction.exposure.mtbf,
        }),
        phases: (0..prediction.rows.len()).map(|at| phase(analysis, at)).collect(),
        busiest_rank: Rank::new(busiest, prediction),
        idlest_rank: Rank::new(idlest, prediction),
        budgets: (0..analysis.verdicts.len()).map(|at| budget(analysis, at)).collect(),
        samples: analysis.samples.map(|samples| Samples {
            count: samples.count,
            time_s: Percentiles::new(samples.time),
            energy_j: samples.energy.map(Percentiles::new),
        }),
        critical_path: steps,
        per_rank: analysis.per_rank.then_some(EveryRank(prediction)),
    }
}

fn phase<'a>(analysis: &'a Analysis<'_>, at: usize) -> Phase<'a> {
    let row = &analysis.prediction.rows[at];
    let (file, line) = analysis.study.sources.line(row.span);
    Phase {
        name: &row.name,
        kind: row.kind.name(),
        file,
        line,
        parent: row.parent,
        depth: row.depth,
        algorithm: analysis.algorithm(at),
        time_s: row.time(),
        share: analysis.share(row.time()),
        parts: row.parts.into(),
        energy_j: row.energy,
        messages: row.messages,
        bytes: row.bytes,
        limited_by: row.limiter.map(Limiter::name),
        slack: analysis.critical_path.as_ref().map(|path| {
            let (slack_s, max_slack_s) = path.rows[at].slack.unzip();
            Slack { critical_s: path.rows[at].on_path, slack_s, max_slack_s }
        }),
    }
}

fn budget<'a>(analysis: &'a Analysis<'_>, at: usize) -> Budget<'a> {
    let (budget, verdict) = (&analysis.study.program.budgets[at], analysis.verdicts[at].as_ref());
    Budget {
        text: analysis.study.budget_text(at),
        line: analysis.study.sources.line(budget.span).1,
        metric: budget.metric.name(),
        limit: verdict.ok().map(|verdict| verdict.limit),
        predicted: verdict.ok().map(|verdict| verdict.predicted),
        holds: verdict.ok().map(|verdict| verdict.holds()),
        unchecked_because: verdict.err().map(String::as_str),
    }
}

/// The phases or the ranks, under their JSON keys.
pub fn write_csv(out: &mut dyn Write, analysis: &Analysis<'_>) -> io::Result<()> {
    const PARTS: [&str; 5] = ["compute_s", "network_s", "waiting_s", "checkpoint_s", "switching_s"];
    if analysis.per_rank {
        let keys = [&["rank", "finish_s", "energy_j"][..], &PARTS, &["finished_s"]].concat();
        return table::write(
            out,
            Format::Csv,
            &keys,
            EveryRank(&analysis.prediction).iter().map(|rank| table::cells(&rank, &keys)),
        );
    }
    let slack: &[&str] = if analysis.critical_path.is_some() { &["critical_s", "slack_s", "max_slack_s"] } else { &[] };
    let first = ["name", "kind", "file", "line", "depth", "algorithm", "time_s", "share"];
    let keys = [&first[..], &PARTS, &["energy_j", "messages", "bytes", "limited_by"], slack].concat();
    let rows = (0..analysis.prediction.rows.len()).map(|at| {
        // A `Value` cannot hold a count past 2^64.
        let (phase, messages) =
            (phase(analysis, at), keys.iter().position(|&key| key == "messages").unwrap_or_default());
        let count = phase.messages.to_string();
        let mut cells = table::cells(&Phase { messages: 0, ..phase }, &keys);
        cells[messages] = count;
        cells
    });
    table::write(out, Format::Csv, &keys, rows)
}
