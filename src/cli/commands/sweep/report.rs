//! A sweep as text, Markdown, JSON or CSV. The keys are a contract.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use superstep_core::units::significant;

use super::{Row, Sweep};
use crate::cli::output::{self, Format};
use crate::cli::render::page::{Page, allowance, counted, energy, time};
use crate::cli::render::table;
use crate::fit::Trust;
use crate::records::SCHEMA;
use crate::sweep::axis as vary;

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    program: &'a str,
    machine: &'a str,
    rows: Vec<Record<'a>>,
}

#[derive(Serialize)]
struct Record<'a> {
    index: usize,
    params: BTreeMap<&'a str, Value>,
    ranks: Option<u32>,
    nodes: Option<u32>,
    time_s: Option<f64>,
    energy_j: Option<f64>,
    speedup: Option<f64>,
    efficiency: Option<f64>,
    node_hours: Option<f64>,
    limiting_phase: Option<&'a str>,
    limiting_line: Option<usize>,
    limited_by: Option<&'static str>,
    scaling_stops: bool,
    least_energy: bool,
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fit: Option<&'a Trust>,
}

fn record(row: &Row) -> Record<'_> {
    let figures = row.figures.as_ref().ok();
    let limit = figures.and_then(|figures| figures.limit.as_ref());
    Record {
        index: row.index,
        params: row.point.iter().map(|(name, text)| (name.as_str(), vary::json_value(text))).collect(),
        ranks: figures.map(|figures| figures.ranks),
        nodes: figures.map(|figures| figures.nodes),
        time_s: figures.map(|figures| figures.time),
        energy_j: figures.and_then(|figures| figures.energy),
        speedup: row.scaling.speedup,
        efficiency: row.scaling.efficiency,
        node_hours: figures.map(|figures| figures.node_hours),
        limiting_phase: limit.map(|(name, ..)| name.as_str()),
        limiting_line: limit.map(|&(_, line, _)| line),
        limited_by: limit.and_then(|&(.., cause)| cause),
        scaling_stops: row.scaling.is_last_that_pays,
        fit: figures.and_then(|figures| figures.trust.as_ref()),
        least_energy: row.scaling.has_least_energy,
        error: row.figures.as_ref().err().and_then(|error| error.messages().next()).map(|message| message.one_line()),
    }
}

pub fn write(out: &mut dyn Write, format: Format, sweep: &Sweep<'_>) -> io::Result<()> {
    let (names, records) = (sweep.axes.iter().map(|axis| axis.name.as_str()), sweep.rows.iter().map(record));
    match format {
        Format::Json => output::json(
            out,
            &Report { schema: SCHEMA, program: &sweep.title.0, machine: &sweep.title.1, rows: records.collect() },
        ),
        Format::Csv => {
            let figures = [
                "index",
                "ranks",
                "nodes",
                "time_s",
                "energy_j",
                "speedup",
                "efficiency",
                "node_hours",
                "limiting_phase",
            ];
            let keys =
                [&figures[..], &["limiting_line", "limited_by", "scaling_stops", "least_energy", "error"]].concat();
            let own: Vec<&str> = names.collect();
            let headings: Vec<String> = own
                .iter()
                .map(|&name| if keys.contains(&name) { format!("param_{name}") } else { name.to_string() })
                .collect();
            let of_fit: &[&str] = if sweep.is_fitted { &["time_low_s", "time_high_s", "outside_range"] } else { &[] };
            let headings: Vec<&str> = headings.iter().map(String::as_str).chain([&keys, of_fit].concat()).collect();
            let cells = |record: Record<'_>| {
                [table::cells(&record.params, &own), table::cells(&record, &keys), table::cells(&record.fit, of_fit)]
                    .concat()
            };
            table::write(out, format, &headings, records.map(cells))
        }
        _ => text(&mut Page { out, format }, sweep),
    }
}

fn text(page: &mut Page<'_>, sweep: &Sweep<'_>) -> io::Result<()> {
    page.title(&format!("{} on {}: {}", sweep.title.0, sweep.title.1, counted(sweep.rows.len() as u64, "point")))?;
    let changes_ranks =
        sweep.series().values().any(|series| series.iter().any(|(_, figures)| figures.ranks != series[0].1.ranks));
    let cells = |row: &Row| -> Vec<String> {
        let (record, shown) =
            (record(row), |figure: Option<f64>, show: fn(f64) -> String| figure.map(show).unwrap_or_default());
        let marks = [
            (record.scaling_stops, "scaling stops paying"),
            (record.least_energy, "least energy"),
            (record.fit.is_some_and(|trust| !trust.outside_range.is_empty()), "outside the fitted range"),
        ];
        let marks: Vec<&str> = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        let limit = record
            .limiting_phase
            .map(|name| record.limited_by.map_or(name.to_string(), |cause| format!("{name} ({cause})")));
        let figures = [
            shown(record.time_s, time),
            record.fit.map(Trust::interval).unwrap_or_default(),
            shown(record.energy_j, energy),
            shown(record.speedup, |speedup| significant(speedup, 3)),
            shown(record.efficiency.filter(|_| changes_ranks || sweep.is_shard), |share| {
                format!("{:.0}%", 100.0 * share)
            }),
            shown(record.node_hours, |hours| significant(hours, 3)),
            limit.unwrap_or_else(|| record.error.iter().map(|_| "fails").collect()),
            record.error.unwrap_or_else(|| marks.join("; ")),
        ];
        row.point.iter().map(|(_, value)| value.clone()).chain(figures).collect()
    };
    let headings = ["time", "95% interval", "energy", "speed-up", "efficiency", "node-hours", "<limited by", "<"];
    let headings: Vec<&str> = sweep.axes.iter().map(|axis| axis.name.as_str()).chain(headings).collect();
    page.table_without_empty_columns(&headings, sweep.rows.iter().map(cells).collect())?;
    let (name, least) = (&sweep.axes[sweep.along].name, allowance(sweep.min_efficiency));
    let base = format!("Speed-up is against the {} `{name}`.", if name == "p" { "least" } else { "first" });
    page.paragraph(&match (sweep.is_shard, sweep.rows.iter().any(|row| row.scaling.is_last_that_pays)) {
        (true, _) => format!("{base} A shard has no marks, since it sees only some of the points."),
        (false, true) => {
            format!("{base} Scaling stops paying at the last point with an efficiency of at least {least}.")
        }
        (false, false) if changes_ranks => format!("{base} The efficiency stays above {least}."),
        (false, false) => base,
    })
}
