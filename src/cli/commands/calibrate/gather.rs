//! From files' tables to evidence: which link each times, on how many ranks, and what is too odd to use.

use std::sync::Arc;

use superstep_calibration::fitting::median;
use superstep_calibration::machine::{Evidence, Point, Timing, exact_size};
use superstep_core::machine::Section;
use superstep_core::{Code, Diagnostic, Source};

use super::read::{Contents, Kind, Table};
use crate::cli::render::page::{counted, time};

/// No network is this quick, and no link within a node is slower than the next.
const SURELY_ON_NODE: f64 = 0.6e-6;
const MAYBE_ON_NODE: f64 = 2e-6;
/// A time this many times both its neighbours' is a disturbance. A library that changes algorithm can give a factor of 2.
const SPIKE: f64 = 3.0;
/// Remarks on one file beyond these are counted.
const MOST_REMARKS: usize = 5;

pub struct File {
    pub source: Arc<Source>,
    pub contents: Contents,
    /// What the command line says of it.
    pub ranks: Option<u32>,
    pub link: Option<Section>,
}

/// A small message's time. A table that starts at a large size is continued down to it.
fn latency(table: &Table) -> Option<f64> {
    let seconds = match table.points[..] {
        [first, second, ..] if first.size > 256.0 => {
            let start = first.seconds - first.size * (second.seconds - first.seconds) / (second.size - first.size);
            // A change of protocol between the two, or noise, leaves no sense in it.
            Some(if start > 0.0 { start.min(first.seconds) } else { first.seconds })
        }
        _ => median(table.points.iter().take(5).map(|point| point.seconds)),
    };
    seconds.filter(|_| table.kind == Kind::PingPong)
}

impl File {
    /// Two ranks on one core wait for the scheduler, however little they send.
    fn drop_oversubscribed(&mut self) {
        let Contents { tables, remarks, .. } = &mut self.contents;
        tables.retain(|table| {
            let last = table.points[table.points.len() - 1];
            let level =
                latency(table).filter(|&small| small > 5e-4 && last.size >= 524_288.0 && last.seconds < 1.2 * small);
            let remark = |small| {
                format!("this table is left out: every size takes {}, as when two ranks share a core", time(small))
            };
            remarks.extend(level.map(|small| (table.line, remark(small))));
            level.is_none()
        });
    }

    fn drop_spikes(&mut self) {
        let Contents { tables, remarks, .. } = &mut self.contents;
        for table in tables.iter_mut().filter(|table| table.points.len() > 2) {
            let all = std::mem::take(&mut table.points);
            for (at, point) in all.iter().enumerate() {
                let is_above = |other: &Point| point.seconds > SPIKE * other.seconds;
                if all.get(at + 1).is_some_and(is_above) && all[..at].last().is_none_or(is_above) {
                    let (size, seconds) = (exact_size(point.size), time(point.seconds));
                    remarks.push((
                        table.line,
                        format!("{seconds} at {size} is left out, being far above the sizes beside it"),
                    ));
                } else {
                    table.points.push(*point);
                }
            }
        }
    }

    /// A stream is taken to run where the ping-pong before it did, and else on the `usual` link.
    fn place_tables(&mut self, link_of: &dyn Fn(f64) -> Section, (usual, is_in_doubt): (Section, bool)) {
        let (Contents { tables, remarks, .. }, mut last) = (&mut self.contents, None);
        for table in tables {
            if let Kind::Collective(_) = table.kind {
                remarks.extend(self.link.map(|_| {
                    (table.line, "a collective runs where its ranks are, whichever flag names its file".into())
                }));
                continue;
            }
            last = self.link.or(table.link).or(latency(table).map(link_of)).or(last);
            let doubt = "nothing shows which link this stream ran on; name its file with `--network` or `--intra-node`";
            remarks.extend((last.is_none() && is_in_doubt).then(|| (table.line, doubt.to_string())));
            table.link = last.or(Some(usual));
        }
    }

    fn count_ranks(&mut self) -> Result<(), Diagnostic> {
        let name = self.source.name();
        let refusal = |line: usize, message: String| self.source.fault(line, message);
        let Contents { tables, remarks, tools, .. } = &mut self.contents;
        let collectives = || tables.iter().filter(|table| matches!(table.kind, Kind::Collective(_)));
        match (self.ranks, collectives().next_back()) {
            (Some(3..), None) if tools.contains(&"OSU without its titles") => {
                let error = refusal(
                    tables.first().map_or(1, |table| table.line),
                    "this table does not say which collective it times".into(),
                );
                return Err(error.help("put back its title, such as `# OSU MPI Allreduce Latency Test`"));
            }
            (Some(ranks @ 3..), None) => {
                remarks.push((1, format!("`@{ranks}` changes nothing, since the file times no collective")))
            }
            (Some(given), Some(last)) if collectives().all(|table| table.ranks.is_some_and(|own| own != given)) => {
                let message = format!("this ran on {}, and not on {given}", counted(last.ranks.unwrap_or(0), "rank"));
                return Err(refusal(last.line, message).help(format!("leave out `@{given}`")));
            }
            _ => {}
        }
        for table in tables.iter_mut().filter(|table| matches!(table.kind, Kind::Collective(_))) {
            let help = format!("give the number of ranks, and not of nodes, as in `{name}@128`");
            let unknown =
                || refusal(table.line, "the output does not say how many ranks ran this collective".into()).help(help);
            table.ranks = Some(table.ranks.or(self.ranks).ok_or_else(unknown)?);
            remarks
                .extend((table.ranks == Some(1)).then(|| (table.line, "a collective on one rank is left out".into())));
        }
        tables.retain(|table| table.ranks != Some(1));
        Ok(())
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let (name, remarks) = (self.source.name(), &self.contents.remarks);
        let listed = remarks.iter().take(MOST_REMARKS).map(|(line, remark)| format!("{name}:{line}: {remark}"));
        let more = (remarks.len() > MOST_REMARKS)
            .then(|| format!("{name}: there are {} more such remarks", remarks.len() - MOST_REMARKS));
        listed.chain(more).map(|message| Diagnostic::warning(Code::File, message)).collect()
    }

    /// What was taken from it, in words.
    pub fn summary(&self) -> String {
        let mut kinds: Vec<(String, u32)> = Vec::new();
        for table in &self.contents.tables {
            let place = if table.link == Some(Section::IntraNode) { "within a node" } else { "between nodes" };
            let kind = match table.kind {
                Kind::PingPong => format!("ping-pong {place}"),
                Kind::Stream | Kind::JointStream => format!("streams {place}"),
                Kind::Collective(operation) => {
                    format!("{} on {}", operation.name(), counted(table.ranks.unwrap_or(0), "rank"))
                }
            };
            match kinds.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, count)) => *count += 1,
                None => kinds.push((kind, 1)),
            }
        }
        let tables =
            kinds.into_iter().map(|(kind, count)| if count > 1 { format!("{kind} ({count} tables)") } else { kind });
        let Evidence { rate, shared_memory_bandwidth, bsp, levels, .. } = &self.contents.figures;
        let figures = [
            (rate.len(), "flop rate"),
            (shared_memory_bandwidth.len(), "memory bandwidth"),
            (bsp.len(), "g and l"),
            (levels.len(), "levels"),
        ];
        tables
            .chain(figures.into_iter().filter(|(count, _)| *count > 0).map(|(_, name)| name.to_string()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

pub fn gather(files: &mut [File], ranks_per_node: Option<u32>) -> Result<Evidence, Diagnostic> {
    for file in files.iter_mut() {
        file.drop_oversubscribed();
        file.drop_spikes();
        file.count_ranks()?;
    }
    let latencies = || files.iter().flat_map(|file| &file.contents.tables).filter_map(latency);
    let slowest = latencies().fold(0.0, f64::max);
    let link_of = |latency: f64| match latency < SURELY_ON_NODE || latency < MAYBE_ON_NODE.min(slowest / 1.8) {
        true if ranks_per_node != Some(1) => Section::IntraNode,
        _ => Section::Network,
    };
    let usual = if latencies().next().is_some() { link_of(slowest) } else { Section::Network };
    let is_in_doubt = latencies().any(|latency| link_of(latency) == Section::IntraNode);

    let mut evidence = Evidence { ranks_per_node, ..Evidence::default() };
    for file in files {
        file.place_tables(&link_of, (usual, is_in_doubt));
        for Table { kind, ranks, link, is_mean, points, .. } in &file.contents.tables {
            let link = if *link == Some(Section::IntraNode) { &mut evidence.intra_node } else { &mut evidence.network };
            match *kind {
                Kind::PingPong => link.ping_pongs.extend(points),
                Kind::Stream => link.streams.extend(points),
                Kind::JointStream => link.joint_streams.extend(points),
                Kind::Collective(operation) => {
                    let timing = |&point| Timing { operation, ranks: ranks.unwrap_or(2), point, is_mean: *is_mean };
                    evidence.collectives.extend(points.iter().map(timing));
                }
            }
        }
        let figures = &file.contents.figures;
        evidence.rate.extend(&figures.rate);
        evidence.shared_memory_bandwidth.extend(&figures.shared_memory_bandwidth);
        evidence.lone_memory_bandwidth.extend(&figures.lone_memory_bandwidth);
        evidence.bsp.extend(&figures.bsp);
        if !figures.levels.is_empty() && !std::mem::replace(&mut evidence.levels, figures.levels.clone()).is_empty() {
            let message = format!("{} is a second table of power", file.source.name());
            return Err(Diagnostic::error(Code::File, message).help("put all the rows in one file"));
        }
    }
    Ok(evidence)
}
