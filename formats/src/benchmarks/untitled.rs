//! Tables of bare numbers: NetPIPE's, and OSU's with their titles cut away.

use superstep_calibration::machine::{Contents, Kind, Table, Tool};
use superstep_core::{Diagnostic, Source};

use super::lines::lines;
use super::{drops_cut_row, size_in};

/// Fewer rows than this may be a log's.
const LEAST_ROWS: usize = 4;

/// The line of a row, and its numbers.
type Row = (usize, Vec<f64>);

pub fn read(source: &Source, contents: &mut Contents) -> Result<(), Diagnostic> {
    let mut rows: Vec<Row> = Vec::new();
    let mut decimals = 0;
    for line in lines(source) {
        let words = line.words();
        // What NetPIPE prints as it runs. Its row number has gone as a launcher's tag would.
        if let [size, "bytes", _, "times", "-->", rate, "Mbps", "in", time, "usec"] = words[..] {
            let [size, rate, time] = [size, rate, time].map(|word| line.measurement(word, "figure"));
            rows.push((line.number, vec![size?, rate?, time? / 1e6]));
            continue;
        }
        let is_row = matches!(words.len(), 2 | 3 | 5) && size_in(words[0]).is_some();
        if is_row && words.iter().all(|word| word.parse::<f64>().is_ok()) && !drops_cut_row(&line, decimals, contents) {
            decimals = words[words.len() - 1].split_once('.').map_or(0, |(_, fraction)| fraction.len());
            rows.push((
                line.number,
                words.iter().map(|word| line.measurement(word, "figure")).collect::<Result<_, _>>()?,
            ));
        }
    }
    let goes_on = |(_, a): &Row, (_, b): &Row| a.len() == b.len() && a[0] < b[0];
    for rows in rows.chunk_by(goes_on).filter(|rows| rows.len() >= LEAST_ROWS) {
        match netpipe(rows).map(|table| (Tool::NetPipe, table)).or_else(|| Some((Tool::UntitledOsu, osu(rows)?))) {
            Some((tool, table)) => {
                contents.found(tool);
                contents.tables.push(table);
            }
            None => contents.remark(rows[0].0, "this table has no title, and its numbers do not show what it times"),
        }
    }
    Ok(())
}

/// Bytes, a rate in 2^20 bit/s, and seconds, which must agree. From version 5: bytes, three rates in Gbit/s, and us.
fn netpipe(rows: &[Row]) -> Option<Table> {
    let mut table = Table::new(Kind::PingPong, rows[0].0);
    for (_, row) in rows {
        let (size, rate, seconds) = match row[..] {
            [size, rate, seconds] => (size, rate, seconds),
            [size, gigabits, _, _, microseconds] => (size, gigabits * 1e9 / f64::from(1 << 20), microseconds / 1e6),
            _ => return None,
        };
        // The rate has more digits than a time of a few hundred nanoseconds.
        let from_rate = 8.0 * size / (rate * f64::from(1 << 20));
        // A rate that is printed with few decimals has few digits at the smallest sizes.
        if from_rate.is_nan()
            || (from_rate - seconds).abs() > 0.06 * seconds + 1e-8 && (rate > 20.0 || row.len() != 5 && rate > 0.2)
        {
            return None;
        }
        table.push(size, if (from_rate - seconds).abs() <= 1e-8 { from_rate } else { seconds });
    }
    Some(table)
}

/// Sizes that double from a few bytes. Over those, a latency in us stays level and a bandwidth in MB/s doubles.
fn osu(rows: &[Row]) -> Option<Table> {
    let doubles = rows.windows(2).all(|pair| pair[1].1[0] == (2.0 * pair[0].1[0]).max(1.0));
    let (first, third) = (&rows[1].1, &rows[3].1);
    let kind = match third[1] / first[1] {
        _ if !doubles || first.len() != 2 || first[0] > 64.0 => return None,
        0.0..1.8 => Kind::PingPong,
        3.0..6.0 => Kind::Stream,
        _ => return None,
    };
    let mut table = Table::new(kind, rows[0].0);
    for (_, row) in rows {
        table.push(row[0], if kind == Kind::Stream { row[0] / (row[1] * 1e6) } else { row[1] / 1e6 });
    }
    Some(table)
}
