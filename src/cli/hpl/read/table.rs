//! CSV files: runs with their settings, and dgemm's speed by block size.

use std::collections::BTreeMap;

use superstep_analyzer::fitting::median;
use superstep_core::sheet::{self, Sheet, Wanted, same_name};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic, Source};

use super::Run;

/// What an empty cell stands for.
const USUAL_NB: u32 = 64;
const USUAL_DEPTH: u32 = 1;
const SCORE: [&str; 4] = ["gflops", "gflop/s", "gflops/s", "score"];

pub fn is_table(source: &Source) -> bool {
    let has = |line: &str, name: &str| {
        line.split([',', ';', '\t', '|']).any(|cell| same_name(cell.trim_matches(['"', '#', ' ']), name))
    };
    source.text().lines().take(1000).any(|line| has(line, "n") && (has(line, "nb") || has(line, "p") || has(line, "q")))
}

struct Table<'a> {
    sheet: Sheet<'a>,
    lines: Vec<usize>,
}

impl<'a> Table<'a> {
    fn find(source: &'a Source, heading: &str) -> Result<Table<'a>, Diagnostic> {
        let sheet = Sheet::find(source, &|cell| same_name(cell, heading))?
            .ok_or_else(|| sheet::no_such_header(source, heading))?;
        Ok(Table { lines: sheet.lines(), sheet })
    }

    /// A value for each row, which `is_valid` accepts. Without the column, all are absent.
    fn column(
        &self,
        wanted: Wanted<'_>,
        is_valid: &dyn Fn(f64) -> bool,
        rule: &str,
    ) -> Result<Vec<Option<f64>>, Diagnostic> {
        let Some(column) = self.sheet.quantities(wanted)? else { return Ok(vec![None; self.lines.len()]) };
        match column.values.iter().position(|value| value.is_some_and(|value| !is_valid(value))) {
            Some(row) => Err(self
                .sheet
                .fault(self.lines[row], format!("`{}` must be {rule}", self.sheet.headings()[column.place]))),
            None => Ok(column.values),
        }
    }

    fn counts(&self, names: &[&str], least: u32) -> Result<Vec<Option<u32>>, Diagnostic> {
        let is_valid = |value: f64| value.fract() == 0.0 && (least.into()..=i32::MAX.into()).contains(&value);
        let values = self.column(
            Wanted { names, dimension: Dimension::NONE },
            &is_valid,
            &format!("a whole number from {least}"),
        )?;
        Ok(values.into_iter().map(|value| value.map(|value| value as u32)).collect())
    }

    fn measurements(&self, names: &[&str], dimension: Dimension, least: f64) -> Result<Vec<Option<f64>>, Diagnostic> {
        self.column(Wanted { names, dimension }, &|value| (least..1e15).contains(&value), "above zero, or empty")
    }

    fn texts(&self, name: &str) -> Result<Vec<String>, Diagnostic> {
        let place = self.sheet.place(&|heading| same_name(heading, name))?;
        Ok(place.map_or_else(
            || vec![String::new(); self.lines.len()],
            |place| self.sheet.cells(place).map(|(_, cell)| cell).collect(),
        ))
    }
}

pub fn runs(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Run>, Diagnostic> {
    let table = Table::find(source, "N")?;
    let [n, nb, p, q, nodes] = ["n", "nb", "p", "q", "nodes"].map(|name| table.counts(&[name], 1));
    let (n, nb, p, q, nodes) = (n?, nb?, p?, q?, nodes?);
    let (per_node, depth) = (table.counts(&["ranks_per_node", "ppn"], 1)?, table.counts(&["depth"], 0)?);
    // HPL prints a short run's time as 0.00.
    let (seconds, scores) =
        (table.measurements(&["time", ""], Dimension::TIME, 0.0)?, table.measurements(&SCORE, Dimension::NONE, 1e-15)?);
    let (placements, variants) = (table.texts("pmap")?, table.texts("variant")?);
    let run = |(row, &line): (usize, &usize)| {
        let needed = |column: &[Option<u32>], name: &str| {
            column[row].ok_or_else(|| table.sheet.fault(line, format!("this row has no `{name}`")))
        };
        let sizes = [needed(&n, "N")?, nb[row].unwrap_or(USUAL_NB), needed(&p, "P")?, needed(&q, "Q")?];
        let is_column_major = match placements[row].to_lowercase().chars().next() {
            None | Some('r' | '0') => false,
            Some('c' | '1') => true,
            _ => return Err(table.sheet.fault(line, "`pmap` must be R or C")),
        };
        let mut run =
            Run::new(sizes, depth[row].unwrap_or(USUAL_DEPTH), is_column_major, format!("{}:{line}", source.name()))?;
        let spread = nodes[row].map(|nodes| run.problem.ranks().div_ceil(nodes.into()) as u32);
        (run.problem.ranks_per_node, run.variant) = (per_node[row].or(spread).unwrap_or(0), variants[row].clone());
        run.set_time(seconds[row].filter(|&seconds| seconds > 0.0), scores[row], warnings);
        Ok(run)
    };
    table.lines.iter().enumerate().map(run).collect()
}

/// Each block size, in rising order, with one rank's seconds for a flop.
pub fn gammas(source: &Source) -> Result<Vec<(u32, f64)>, Diagnostic> {
    let table = Table::find(source, "NB")?;
    let wanted = Wanted { names: &["gamma"], dimension: Dimension::TIME };
    if table.sheet.quantities(wanted)?.is_some_and(|column| column.lacks_unit) {
        return Err(table
            .sheet
            .fault(table.sheet.header_line(), "`gamma` has no unit")
            .help("head it `gamma_ns` or `gamma_s`"));
    }
    let (sizes, gammas) = (table.counts(&["nb"], 1)?, table.measurements(wanted.names, wanted.dimension, 1e-24)?);
    let (rates, mut by_size) = (table.measurements(&SCORE, Dimension::NONE, 1e-15)?, BTreeMap::<u32, Vec<f64>>::new());
    for (row, &line) in table.lines.iter().enumerate() {
        let (nb, gamma) = sizes[row].zip(gammas[row].or(rates[row].map(|gflops| 1e-9 / gflops))).ok_or_else(|| {
            table
                .sheet
                .fault(line, "this row lacks its block size or its speed")
                .help("give `NB`, and one rank's `gamma_ns` or `gflops`")
        })?;
        by_size.entry(nb).or_default().push(gamma);
    }
    let all: Vec<(u32, f64)> = by_size.into_iter().filter_map(|(nb, gammas)| Some((nb, median(gammas)?))).collect();
    Some(all)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Diagnostic::error(Code::File, format!("{} has no rows", source.name())))
}
