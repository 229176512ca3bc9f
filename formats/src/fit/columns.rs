//! The columns of one file of runs, and the point that each of its rows is at.

use superstep_core::Diagnostic;
use superstep_core::graph::{Param, Program, ValueKind};
use superstep_core::machine::MachineSpec;
use superstep_core::sheet::{Column, Sheet, Wanted, same_name};
use superstep_core::units::{self, Dimension};

use super::run::{FREQUENCY, Point};
use super::size::{Packing, RANKS_PER_NODE, Size};
use crate::clock::{self, RUNS_CLOCK};
use crate::timings::table::{self, NODES, PER_NODE, RANKS, THREADS};

const SETTING: &str = "machine.";
const THREADS_PER_RANK: [&str; 2] = ["machine.threads_per_rank", "machine.threads"];

/// An expression for each row, if the file has the column. An empty cell gives an empty one.
type Cells = Option<Vec<String>>;

pub struct Columns<'a> {
    pub sheet: Sheet<'a>,
    pub file: &'a str,
    pub program: &'a Program,
    pub machine: &'a MachineSpec,
    pub warnings: &'a mut Vec<Diagnostic>,
}

impl<'a> Columns<'a> {
    pub fn numbers(&mut self, wanted: Wanted<'_>) -> Result<Option<Column>, Diagnostic> {
        table::numbers(&self.sheet, self.file, wanted, self.warnings)
    }

    /// For each row, the expression of each param or setting that has a column.
    pub fn points(&mut self) -> Result<Vec<Point>, Diagnostic> {
        let threads = self.threads()?;
        let sizes = self.sizes(&threads)?;
        let counts = |column: Column| {
            column.values.iter().map(|own| own.map(|count| count.to_string()).unwrap_or_default()).collect()
        };
        let mut columns = vec![(THREADS_PER_RANK[0].to_string(), threads.map(counts))];
        for param in self.params() {
            columns.push((param.name.clone(), self.param(param)?));
        }
        for heading in self.sheet.headings().iter().filter(|heading| heading.to_lowercase().starts_with(SETTING)) {
            columns.extend(Some(self.setting(heading)?).filter(|(name, _)| !THREADS_PER_RANK.contains(&name.as_str())));
        }
        columns.push((FREQUENCY.to_string(), self.clocks()?));
        columns.retain(|(name, _)| name != RANKS_PER_NODE);
        let point = |(row, size): (usize, Point)| {
            let others = columns.iter().filter_map(|(name, cells)| Some((name.clone(), cells.as_ref()?[row].clone())));
            size.into_iter().chain(others).collect()
        };
        Ok(sizes.into_iter().enumerate().map(point).collect())
    }

    /// The clock of the whole run. A param of that name keeps its column.
    fn clocks(&mut self) -> Result<Cells, Diagnostic> {
        let is_taken = |heading: &String| {
            let has_it = |param: &Param| Wanted { names: &[&param.name], ..RUNS_CLOCK }.is_heading(heading);
            RUNS_CLOCK.is_heading(heading) && self.params().any(has_it)
        };
        if self.sheet.headings().iter().any(is_taken) {
            return Ok(None);
        }
        let cells =
            |all: Vec<Option<f64>>| all.into_iter().map(|own| own.map(clock::literal).unwrap_or_default()).collect();
        Ok(clock::of_runs(&self.sheet, self.file, self.warnings)?.map(cells))
    }

    fn params(&self) -> impl Iterator<Item = &'a Param> + use<'a> {
        self.program.params.iter().filter(|param| param.name != "p")
    }

    fn expressions(&mut self, wanted: Wanted<'_>) -> Result<Cells, Diagnostic> {
        let literal =
            |value: Option<f64>| value.map(|value| units::literal(value, wanted.dimension, 15)).unwrap_or_default();
        Ok(self.numbers(wanted)?.map(|column| column.values.into_iter().map(literal).collect()))
    }

    /// The column with one of these names. A param of such a name keeps its column.
    fn plain(&mut self, names: &[&str]) -> Result<Option<Column>, Diagnostic> {
        let is_no_param = |name: &&str| self.params().all(|param| !same_name(&param.name, name));
        let names: Vec<&str> = names.iter().copied().filter(is_no_param).collect();
        self.numbers(Wanted { names: &names, dimension: Dimension::NONE })
    }

    /// The threads of a rank. A plain heading counts only for a program that has work for them.
    fn threads(&mut self) -> Result<Option<Column>, Diagnostic> {
        let graph = &self.program.graph;
        let is_parallel = graph.nodes().any(|node| graph[node].task.is_parallel());
        self.plain(&[&THREADS_PER_RANK[..], if is_parallel { &THREADS[..] } else { &[] }].concat())
    }

    /// For each row, what its ranks, nodes and ranks a node set.
    fn sizes(&mut self, threads: &Option<Column>) -> Result<Vec<Point>, Diagnostic> {
        let [ranks, nodes, per_node] = [self.plain(&RANKS)?, self.plain(&NODES)?, self.plain(&PER_NODE)?];
        let lines = self.sheet.lines();
        let usual = Packing::new(self.machine, [])?.usual();
        let size = |row: usize| {
            let cell = |column: &Option<Column>| column.as_ref().and_then(|column| column.values[row]);
            let count = |name: &str, value: Option<f64>| match value {
                Some(value) if value < 1.0 || value.fract() != 0.0 => Err(self
                    .sheet
                    .fault(lines[row], format!("{name} must be a whole number, at least 1, and not {value}"))),
                _ => Ok(value.map(|value| value as u32)),
            };
            let ranks_per_node = count("the ranks on a node", cell(&per_node))?;
            // Half a node has half its ranks.
            let part = cell(&nodes).filter(|nodes| nodes.fract() != 0.0);
            let of_part = part.map(|nodes| nodes * f64::from(ranks_per_node.unwrap_or(usual)));
            let nodes = count("the nodes", cell(&nodes).map(f64::ceil))?;
            let size = Size { nodes, ranks: count("`p`", cell(&ranks).or(of_part))?, ranks_per_node };
            count("the threads", cell(threads))?.map_or(Ok(size), |threads| size.with_threads(threads, self.machine))
        };
        let sizes = (0..lines.len()).map(size).collect::<Result<Vec<Size>, Diagnostic>>()?;
        let mut packing = Packing::new(self.machine, sizes.iter().copied())?;
        let point = |(size, line): (Size, usize)| {
            let mut point = packing.point(size, &format!("{}:{line}", self.file), self.warnings)?;
            if (ranks.is_some() || nodes.is_some()) && size.ranks.or(size.nodes).is_none() {
                point.insert(0, ("p".to_string(), String::new()));
            }
            Ok(point)
        };
        sizes.into_iter().zip(lines).map(point).collect()
    }

    fn param(&mut self, param: &Param) -> Result<Cells, Diagnostic> {
        let literal: fn(&String) -> String = match param.kind {
            ValueKind::Number(dimension) => return self.expressions(Wanted { names: &[&param.name], dimension }),
            ValueKind::Truth => |cell| cell.to_lowercase(),
            ValueKind::Text(_) => |cell| format!("\"{cell}\""),
        };
        let cells = self.sheet.texts(&|heading| same_name(heading, &param.name))?;
        Ok(cells.map(|cells| cells.iter().map(literal).collect()))
    }

    /// The setting's name and its cells, from a heading such as `machine.rate (Gflop/s)`.
    fn setting(&self, heading: &str) -> Result<(String, Cells), Diagnostic> {
        let name = heading.split(['(', '[']).next().unwrap_or_default().trim();
        // A level's name has capitals of its own, as in `machine.frequency.2GHz.busy`.
        let name = if name.starts_with(SETTING) { name.to_string() } else { name.to_lowercase() };
        let place = self.sheet.place(&|other| other == heading)?;
        Ok((name, place.map(|place| self.sheet.expressions(place)).transpose()?))
    }
}
