//! The Intel MPI Benchmarks: tables under `# Benchmarking NAME`.

use superstep_calibration::machine::{Contents, Kind, Table, Tool};
use superstep_core::{Diagnostic, Source, limits};

use super::lines::lines;
use super::{drops_cut_row, operation, size_in};

/// The columns of a table.
struct Columns {
    count: usize,
    has_size: bool,
    time: usize,
}

pub fn read(source: &Source, contents: &mut Contents) -> Result<(), Diagnostic> {
    let mut table: Option<Table> = None;
    let mut columns: Option<Columns> = None;
    for line in lines(source) {
        let words = line.words();
        match (&words[..], &mut table, &columns) {
            (["#", "Benchmarking", name], ..) => {
                contents.found(Tool::Imb);
                let kind = operation(&name.to_lowercase())
                    .map(Kind::Collective)
                    .or((*name == "PingPong").then_some(Kind::PingPong));
                if kind.is_none() {
                    contents.remark(line.number, format!("`{name}` times nothing that a machine has a setting for"));
                }
                contents.tables.extend(std::mem::replace(&mut table, kind.map(|kind| Table::new(kind, line.number))));
                columns = None;
            }
            (["#", "#processes", "=", count], Some(table), _) => {
                let ranks = count.parse().ok().filter(|ranks| (1..=limits::RANKS).contains(ranks));
                table.ranks = Some(ranks.ok_or_else(|| line.fault(format!("`{count}` is no valid number of ranks")))?);
            }
            (["#", .., "additional", _, "waiting", _, _], Some(table), _) => {
                let doubt = match table.kind {
                    Kind::PingPong => "only two of the job's ranks took part, and they may have shared a node",
                    _ => "only some of the job's ranks took part; they are taken to have filled nodes in order",
                };
                contents.remark(line.number, doubt);
            }
            (["#bytes" | "#repetitions", ..], Some(table), _) => {
                let place = |name: &str| words.iter().position(|word| *word == name);
                let time = place("t_max[usec]")
                    .or(place("t[usec]"))
                    .ok_or_else(|| line.fault("these headings name no time"))?;
                table.is_mean = false;
                columns = Some(Columns { count: words.len(), has_size: words[0] == "#bytes", time });
            }
            ([first, ..], Some(_), Some(_)) if first.starts_with('#') => columns = None,
            // A row may also say `time-out` or `out-of-mem` in place of its figures.
            ([first, rest @ ..], Some(table), Some(columns))
                if let Some(size) = size_in(first)
                    && rest.first().is_some_and(|repetitions| size_in(repetitions).is_some() || !columns.has_size) =>
            {
                if words.len() <= columns.time + 1 && drops_cut_row(&line, 2, contents)
                    || words.len() < columns.count && !line.is_cut
                {
                    continue;
                }
                let seconds = line.measurement(words.get(columns.time).unwrap_or(&""), "time")? / 1e6;
                table.push(if columns.has_size { size } else { 1.0 }, seconds);
            }
            _ => {}
        }
    }
    contents.tables.extend(table);
    Ok(())
}
