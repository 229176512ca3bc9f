//! The columns of one file of runs, and the point that each of its rows is at.

use superstep_analyzer::{Limits, Quota, ranks_per_node};
use superstep_core::graph::{Param, Program, ValueKind};
use superstep_core::machine::MachineSpec;
use superstep_core::sheet::{Column, Sheet, Wanted, same_name};
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic};

use super::run::Point;

const RANKS: [&str; 8] = ["p", "ranks", "np", "procs", "nprocs", "processes", "tasks", "ntasks"];
const SETTING: &str = "machine.";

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
        let Some(column) = self.sheet.quantities(wanted)? else { return Ok(None) };
        if column.lacks_unit {
            let heading = &self.sheet.headings()[column.place];
            let unit = wanted.dimension;
            let message = format!("{}: `{heading}` has no unit, and is read in {unit}", self.file);
            let help = format!("head it `{heading} ({unit})`, or with the unit that it has");
            self.warnings.push(Diagnostic::warning(Code::File, message).help(help));
        }
        Ok(Some(column))
    }

    /// For each row, the expression of each param or setting that has a column.
    pub fn points(&mut self) -> Result<Vec<Point>, Diagnostic> {
        let mut columns = vec![("p".to_string(), self.ranks()?)];
        for param in self.params() {
            columns.push((param.name.clone(), self.param(param)?));
        }
        for heading in self.sheet.headings().iter().filter(|heading| heading.to_lowercase().starts_with(SETTING)) {
            columns.push(self.setting(heading)?);
        }
        let point = |row: usize| {
            columns.iter().filter_map(|(name, cells)| Some((name.clone(), cells.as_ref()?[row].clone()))).collect()
        };
        Ok((0..self.sheet.lines().len()).map(point).collect())
    }

    fn params(&self) -> impl Iterator<Item = &'a Param> + use<'a> {
        self.program.params.iter().filter(|param| param.name != "p")
    }

    fn expressions(&mut self, wanted: Wanted<'_>) -> Result<Cells, Diagnostic> {
        let literal =
            |value: Option<f64>| value.map(|value| units::literal(value, wanted.dimension, 15)).unwrap_or_default();
        Ok(self.numbers(wanted)?.map(|column| column.values.into_iter().map(literal).collect()))
    }

    /// From a column of ranks, or else of nodes.
    fn ranks(&mut self) -> Result<Cells, Diagnostic> {
        let is_no_param = |name: &&str| self.params().all(|param| !same_name(&param.name, name));
        let of_ranks: Vec<&str> = RANKS.into_iter().filter(is_no_param).collect();
        let of_nodes: Vec<&str> = ["nodes"].into_iter().filter(is_no_param).collect();
        let plain = |names| Wanted { names, dimension: Dimension::NONE };
        if let Some(ranks) = self.expressions(plain(&of_ranks))? {
            return Ok(Some(ranks));
        }
        let Some(nodes) = self.numbers(plain(&of_nodes))? else { return Ok(None) };
        let usual = ranks_per_node(self.machine, &Quota::new(Limits::default(), &|_| {})).map_err(|error| *error)?;
        let own = self.numbers(plain(&["machine.ranks_per_node"]))?;
        let per_node = |row: usize| own.as_ref().and_then(|own| own.values[row]).unwrap_or(usual.into());
        let count = |(row, nodes): (usize, Option<f64>)| {
            nodes.map(|nodes| (nodes * per_node(row)).to_string()).unwrap_or_default()
        };
        Ok(Some(nodes.values.into_iter().enumerate().map(count).collect()))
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
