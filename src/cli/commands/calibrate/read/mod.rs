//! Benchmarks' output, recognised by its content.

mod bspbench;
mod hpcc;
mod imb;
mod osu;
mod power;
mod untitled;

use superstep_calibration::machine::{Evidence, Point};
use superstep_core::machine::Section;
use superstep_core::{Code, Diagnostic, Operation, Source};

use crate::cli::lines::Line;

/// What a table times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    PingPong,
    Stream,
    JointStream,
    Collective(Operation),
}

#[derive(Clone, Debug)]
pub struct Table {
    pub kind: Kind,
    /// Where it starts.
    pub line: usize,
    /// The ranks of a collective, and the link of the others, where the output says.
    pub ranks: Option<u32>,
    pub link: Option<Section>,
    /// Whether a collective's times are means over its ranks.
    pub is_mean: bool,
    /// In order of size.
    pub points: Vec<Point>,
}

impl Table {
    fn new(kind: Kind, line: usize) -> Table {
        Table { kind, line, ranks: None, link: None, is_mean: true, points: Vec::new() }
    }

    /// Adds a row, unless it times nothing: a collective of no bytes returns at once.
    fn push(&mut self, size: f64, seconds: f64) {
        if seconds.is_normal() && (size > 0.0 || self.kind == Kind::PingPong) {
            self.points.push(Point { size, seconds });
        }
    }
}

/// What one file holds.
#[derive(Debug, Default)]
pub struct Contents {
    pub tools: Vec<&'static str>,
    pub tables: Vec<Table>,
    /// The figures that are in no table.
    pub figures: Evidence,
    /// What was left out or guessed, each with its line.
    pub remarks: Vec<(usize, String)>,
}

impl Contents {
    fn found(&mut self, tool: &'static str) {
        if !self.tools.contains(&tool) {
            self.tools.push(tool);
        }
    }

    fn is_empty(&self) -> bool {
        let Evidence { rate, shared_memory_bandwidth, levels, .. } = &self.figures;
        self.tables.is_empty() && rate.is_empty() && shared_memory_bandwidth.is_empty() && levels.is_empty()
    }

    /// Whether the file ends within this row's last figure, which then has fewer decimals than it should.
    fn drops_cut_row(&mut self, line: &Line<'_>, decimals: usize) -> bool {
        let last = line.text.split_whitespace().next_back().unwrap_or_default();
        let is_cut = line.is_cut && last.split_once('.').map_or(0, |(_, fraction)| fraction.len()) < decimals;
        self.remarks.extend(is_cut.then(|| (line.number, "the file ends inside this row, so it is left out".into())));
        is_cut
    }
}

/// The size that a row starts with.
fn size_in(word: &str) -> Option<f64> {
    word.parse::<u64>().ok().filter(|&size| size < 1 << 40).map(|size| size as f64)
}

/// The collective that OSU or IMB calls so, in lower case.
fn operation(name: &str) -> Option<Operation> {
    match name {
        "bcast" => Some(Operation::Broadcast),
        "all-to-all personalized exchange" => Some(Operation::Alltoall),
        name => Operation::from_name(name),
    }
}

pub fn read(source: &Source, ranks_per_node: Option<u32>) -> Result<Contents, Diagnostic> {
    let mut contents = Contents::default();
    osu::read(source, &mut contents)?;
    imb::read(source, &mut contents)?;
    bspbench::read(source, &mut contents)?;
    hpcc::read(source, ranks_per_node, &mut contents)?;
    if contents.tools.is_empty() {
        power::read(source, &mut contents)?;
    }
    if contents.tools.is_empty() {
        untitled::read(source, &mut contents)?;
    }
    contents.tables.retain(|table| !table.points.is_empty());
    let name = source.name();
    let (message, help) = match (contents.tools.first(), contents.remarks.first()) {
        _ if !contents.is_empty() => return Ok(contents),
        (_, Some((line, remark))) => {
            (format!("{name}:{line}: {remark}"), "the file holds nothing else, so leave it out")
        }
        (Some(tool), None) => {
            (format!("{name} is from {tool}, but holds no results"), "the run may have been cut short")
        }
        (None, None) => (
            format!("{name} holds no benchmark results that superstep knows"),
            "it reads the output of OSU, IMB, NetPIPE, bspbench and hpcc, and a CSV file of frequency and watts",
        ),
    };
    Err(Diagnostic::error(Code::File, message).help(help))
}
