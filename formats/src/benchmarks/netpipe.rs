//! NetPIPE: what it prints as it runs, and the rule by which its rates and times agree.

use superstep_calibration::machine::{Contents, Kind, Table, Tool};
use superstep_core::{Diagnostic, Source};

use super::lines::{Line, lines};

/// The "Mbps" of version 3, in bits a second.
pub const MEBIBIT: f64 = 1_048_576.0;
const SIZES: [(&str, f64); 5] = [("bytes", 1.0), ("B", 1.0), ("KB", 1e3), ("MB", 1e6), ("GB", 1e9)];
const RATES: [(&str, f64); 5] = [("bps", 1.0), ("Kbps", 1e3), ("Mbps", 1e6), ("Gbps", 1e9), ("Tbps", 1e12)];
const TIMES: [(&str, f64); 5] = [("usec", 1e-6), ("nsecs", 1e-9), ("usecs", 1e-6), ("msecs", 1e-3), ("secs", 1.0)];

/// One size's figures.
pub struct Row {
    pub bytes: f64,
    /// Bits a second.
    pub rate: f64,
    pub seconds: f64,
    /// The rate below which it is printed with too few digits to check the time by.
    pub coarse_rate: f64,
}

impl Row {
    /// The time of one message, unless the rate is not that of one message in that time.
    pub fn time(&self) -> Option<f64> {
        // The rate has more digits than a time of a few hundred nanoseconds.
        let from_rate = 8.0 * self.bytes / self.rate;
        let gap = (from_rate - self.seconds).abs();
        let disagrees = gap > 0.06 * self.seconds + 1e-8 && self.rate > self.coarse_rate;
        (!from_rate.is_nan() && !disagrees).then_some(if gap <= 1e-8 { from_rate } else { self.seconds })
    }
}

/// The row in `1.024 KB 157695 times --> 5.167 Gbps in 1.585 usecs`, whose number has gone as a rank's tag would.
fn row(line: &Line<'_>, contents: &mut Contents) -> Result<Option<Row>, Diagnostic> {
    let words = line.words();
    let [size, size_unit, _, "times", "-->", results @ ..] = &words[..] else { return Ok(None) };
    contents.found(Tool::NetPipe);
    if results.contains(&"failures") {
        // A check of integrity times nothing, and counts its failures even where there are none.
        if results.contains(&"in") {
            contents.remark(line.number, "this row is left out, since its messages failed NetPIPE's check");
        }
        return Ok(None);
    }
    let scale = |units: &[(&str, f64)], unit: &str| units.iter().find(|(own, _)| *own == unit).map(|unit| unit.1);
    // The line is printed in two parts, and a launcher may tag the second too.
    let figures = results.windows(5).find(|five| five[2] == "in").and_then(|five| {
        let rate_scale = if *size_unit == "bytes" { MEBIBIT } else { scale(&RATES, five[1])? };
        let rate = five[0].rsplit([':', ']']).next()?;
        Some([(*size, scale(&SIZES, size_unit)?), (rate, rate_scale), (five[3], scale(&TIMES, five[4])?)])
    });
    let Some(figures) = figures else {
        contents.remark(line.number, "this row lacks its result, so it is left out");
        return Ok(None);
    };
    let [bytes, rate, seconds] = figures.map(|(word, scale)| Ok(line.measurement(word, "figure")? * scale));
    let bytes: Result<f64, Diagnostic> = bytes;
    Ok(Some(Row { bytes: bytes?.round(), rate: rate?, seconds: seconds?, coarse_rate: 0.2 * MEBIBIT }))
}

pub fn read(source: &Source, contents: &mut Contents) -> Result<(), Diagnostic> {
    let mut runs: Vec<(Table, Vec<Row>)> = Vec::new();
    // What the words before the next run say that it is.
    let mut kind = Kind::PingPong;
    for line in lines(source) {
        if line.text.starts_with("Streaming") && line.text.contains("in one direction") {
            kind = Kind::Stream;
        }
        let Some(row) = row(&line, contents)? else { continue };
        match runs.last_mut() {
            Some((_, rows)) if rows.last().is_some_and(|last| last.bytes <= row.bytes) => rows.push(row),
            _ => runs.push((Table::new(std::mem::replace(&mut kind, Kind::PingPong), line.number), vec![row])),
        }
    }
    for (mut table, rows) in runs {
        if rows.iter().any(|row| row.time().is_none()) {
            let text =
                "this table is left out: its rates are of several messages at once, as with `--bidir` or more ranks";
            contents.remark(table.line, text);
            continue;
        }
        // From 1 MB, sizes a few bytes apart are printed alike.
        for alike in rows.chunk_by(|a, b| a.bytes == b.bytes) {
            table.push(alike[0].bytes, alike.iter().filter_map(Row::time).sum::<f64>() / alike.len() as f64);
        }
        contents.tables.push(table);
    }
    Ok(())
}
