//! CSV files: runs with their settings, and dgemm's speed by block size.

use std::collections::BTreeMap;

use superstep_calibration::fitting::median;
use superstep_core::sheet::{self, Sheet, Wanted, same_name};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic, Source};

use super::{Run, decode};

/// What an empty cell stands for.
const USUAL_NB: u32 = 64;
const USUAL_DEPTH: u32 = 1;
const SIZES: [&[&str]; 4] = [&["N", "Ns"], &["NB", "NBs", "block size", "block_size"], &["P", "Ps"], &["Q", "Qs"]];
const SCORE: [&str; 4] = ["gflops", "gflop/s", "gflops/s", "score"];

pub fn is_table(source: &Source) -> bool {
    let has = |cells: &[String], names: &[&str]| {
        cells.iter().any(|cell| is_named(cell.trim_start_matches(['#', ' ']), names))
    };
    sheet::has_header(source, |cells| has(cells, SIZES[0]) && SIZES[1..].iter().any(|names| has(cells, names)))
}

fn is_named(heading: &str, names: &[&str]) -> bool {
    names.iter().any(|name| same_name(heading, name))
}

struct Table<'a> {
    sheet: Sheet<'a>,
    lines: Vec<usize>,
}

impl<'a> Table<'a> {
    fn find(source: &'a Source, names: &[&str]) -> Result<Table<'a>, Diagnostic> {
        let sheet = Sheet::find(source, &|cell| is_named(cell, names))?
            .ok_or_else(|| sheet::no_such_header(source, names[0]))?;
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
        // In a whole number, these zeros are more likely thousands than the decimals that they were read as.
        let cells = self.texts(names)?;
        let is_in_doubt = |row: &usize| cells[*row].ends_with(".000") && values[*row] < Some(1000.0);
        if let Some(row) = (0..cells.len()).find(is_in_doubt) {
            let message = format!("`{}` may have a thousands separator", cells[row]);
            return Err(self.sheet.fault(self.lines[row], message).help("write its digits alone"));
        }
        Ok(values.into_iter().map(|value| value.map(|value| value as u32)).collect())
    }

    fn measurements(&self, names: &[&str], dimension: Dimension, least: f64) -> Result<Vec<Option<f64>>, Diagnostic> {
        self.column(
            Wanted { names, dimension },
            &|value| (least..1e15).contains(&value),
            "above zero and below 1e15, or empty",
        )
    }

    fn texts(&self, names: &[&str]) -> Result<Vec<String>, Diagnostic> {
        Ok(self
            .sheet
            .texts(&|heading| is_named(heading, names))?
            .unwrap_or_else(|| vec![String::new(); self.lines.len()]))
    }
}

pub fn runs(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Run>, Diagnostic> {
    let table = Table::find(source, SIZES[0])?;
    let [n, nb, p, q] = SIZES.map(|names| table.counts(names, 1));
    let (n, nb, p, q) = (n?, nb?, p?, q?);
    let nodes = table.counts(&["nodes"], 1)?;
    let per_node = table.counts(&["ranks_per_node", "ppn"], 1)?;
    let depth = table.counts(&["depth"], 0)?;
    // HPL prints a short run's time as 0.00.
    let (seconds, scores) =
        (table.measurements(&["time", ""], Dimension::TIME, 0.0)?, table.measurements(&SCORE, Dimension::NONE, 1e-15)?);
    let (placements, variants) = (table.texts(&["pmap"])?, table.texts(&["variant", "t/v"])?);
    // The model knows one broadcast, and says so in the manual.
    table.texts(&["bcast"])?;
    let unused = table.sheet.unused();
    warnings.extend(unused.map(|remark| Diagnostic::warning(Code::Unused, format!("{}: {remark}", source.name()))));
    let run = |(row, &line): (usize, &usize)| {
        let needed = |column: &[Option<u32>], name: &str| {
            column[row].ok_or_else(|| table.sheet.fault(line, format!("this row has no `{name}`")))
        };
        let sizes = [needed(&n, "N")?, nb[row].unwrap_or(USUAL_NB), needed(&p, "P")?, needed(&q, "Q")?];
        let coded = decode(&variants[row]);
        let is_column_major = match placements[row].to_lowercase().chars().next() {
            None => coded.is_some_and(|(_, is_column_major)| is_column_major),
            Some('r' | '0') => false,
            Some('c' | '1') => true,
            _ => return Err(table.sheet.fault(line, "`pmap` must be R or C")),
        };
        let mut run = Run::new(
            sizes,
            depth[row].or(coded.map(|(depth, _)| depth)).unwrap_or(USUAL_DEPTH),
            is_column_major,
            format!("{}:{line}", source.name()),
        )?;
        let spread = nodes[row].map(|nodes| run.problem.ranks().div_ceil(nodes.into()) as u32);
        run.problem.ranks_per_node = per_node[row].or(spread).unwrap_or(0);
        run.variant = variants[row].clone();
        if let Some(nodes) = nodes[row].filter(|&nodes| u64::from(nodes) != run.problem.nodes()) {
            let message =
                format!("{}: its ranks are taken to fill {} nodes, and not {nodes}", run.place, run.problem.nodes());
            warnings.push(Diagnostic::warning(Code::File, message));
        }
        run.set_time(seconds[row].filter(|&seconds| seconds > 0.0), scores[row], warnings);
        Ok(run)
    };
    table.lines.iter().enumerate().map(run).collect()
}

/// Each block size, in rising order, with one rank's seconds for a flop.
///
/// # Errors
/// A column, a unit or a figure is missing or makes no sense.
pub fn gammas(source: &Source) -> Result<Vec<(u32, f64)>, Diagnostic> {
    let table = Table::find(source, SIZES[1])?;
    let wanted = Wanted { names: &["gamma"], dimension: Dimension::TIME };
    if table.sheet.quantities(wanted)?.is_some_and(|column| column.lacks_unit) {
        return Err(table
            .sheet
            .fault(table.sheet.header_line(), "`gamma` has no unit")
            .help("head it `gamma_ns` or `gamma_s`"));
    }
    let (sizes, gammas) = (table.counts(SIZES[1], 1)?, table.measurements(wanted.names, wanted.dimension, 1e-24)?);
    let rates = table.measurements(&SCORE, Dimension::NONE, 1e-15)?;
    let mut by_size: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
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
