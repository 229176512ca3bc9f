//! Baseline files. `docs/ci.md` describes the format, and every later release must read this one.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use superstep_analyzer::RULES_VERSION;
use superstep_core::graph::Metric;
use superstep_core::{Code, Diagnostic};

use crate::cli::output;
use superstep_formats::versioned::Format;

const FORMAT: Format = Format { name: "superstep-baseline", version: 1, noun: "baseline" };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    format: String,
    version: u32,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// From the baseline's folder.
    pub file: String,
    pub program: String,
    pub machine: String,
    /// Only those that are set from outside, so that a change to a default is compared.
    pub params: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub key: Key,
    pub cost_rules: u32,
    pub program_hash: String,
    pub machine_hash: String,
    pub total: Costs,
    /// By the names of the phases that hold it, and its own.
    pub phases: BTreeMap<String, Costs>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Costs {
    pub time_s: f64,
    /// Of that time, how long ranks wait for others.
    pub waiting_s: f64,
    pub energy_j: Option<f64>,
    pub bytes: f64,
    pub messages: f64,
}

impl Costs {
    pub fn of(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Time => Some(self.time_s),
            Metric::Energy => self.energy_j,
            Metric::Bytes => Some(self.bytes),
            Metric::Messages => Some(self.messages),
        }
    }
}

impl Key {
    /// All but the file, for people.
    pub fn run(&self) -> String {
        let params: Vec<String> = self.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        format!(
            "{} on {}{}{}",
            self.program,
            self.machine,
            if params.is_empty() { "" } else { " at " },
            params.join(", ")
        )
    }

    pub fn shares_program(&self, other: &Key) -> bool {
        (&self.file, &self.program) == (&other.file, &other.program)
    }
}

impl Default for Baseline {
    fn default() -> Baseline {
        Baseline { format: FORMAT.name.to_string(), version: FORMAT.version, entries: Vec::new() }
    }
}

impl Baseline {
    /// Nothing, if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Baseline>, Diagnostic> {
        let Some(baseline) = path.exists().then(|| FORMAT.read::<Baseline>(path)).transpose()? else { return Ok(None) };
        let (refusal, mut seen) = (
            |why: String| Diagnostic::error(Code::File, format!("cannot use `{}`: {why}", path.display())),
            std::collections::BTreeSet::new(),
        );
        for Entry { key, cost_rules, total, .. } in &baseline.entries {
            if *cost_rules > RULES_VERSION {
                let why = format!(
                    "it was written under newer cost rules (version {cost_rules}) than this superstep has ({RULES_VERSION})"
                );
                return Err(refusal(why).help("install a newer superstep"));
            }
            if !seen.insert(key)
                || Metric::ALL.iter().any(|&metric| total.of(metric).is_some_and(|figure| figure < 0.0))
            {
                return Err(refusal(format!("the entry for {} is there twice, or has a negative cost", key.run()))
                    .help("remove it, and run with `--update`"));
            }
        }
        Ok(Some(baseline))
    }

    pub fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.entries.sort_by(|a, b| a.key.cmp(&b.key));
        output::json(out, self)
    }
}
