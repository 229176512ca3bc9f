//! Which differences matter.

use superstep_analyzer::Tally;
use superstep_core::Operation;

use super::counts::{Counts, Figure, Kind, excess, is_within};
use super::places::Places;
use super::report::Row;

/// Up to so many calls a rank are taken to be set-up or timing, and more to be in a loop.
const INCIDENTAL_CALLS: f64 = 4.0;

#[derive(Clone, Copy)]
pub(super) struct Tolerances {
    pub counts: f64,
    pub time: Option<f64>,
    pub shared_cores: bool,
}

/// Those that disagree come first, and then the largest difference.
pub(super) fn rows(
    predicted: &Counts,
    recorded: &Counts,
    ranks: u32,
    tolerances: Tolerances,
    places: &Places<'_>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for kind in [Kind::PointToPoint, Kind::AllCollectives].into_iter().chain(operations()) {
        for figure in [Figure::Count, Figure::Bytes] {
            let judge = Judge { predicted, recorded, ranks, tolerance: tolerances.counts, figure };
            let sides = judge.sides(kind).map(|tally| figure.of(tally));
            if sides == [0.0; 2] && matches!(kind, Kind::Collective(_)) {
                continue;
            }
            let unit = (figure == Figure::Bytes).then_some("B");
            let mut row = Row::new(name(kind, figure), unit, sides, Some(judge.agrees(kind)));
            if row.difference != Some(0.0) {
                (row.functions, row.phases) = (places.functions(kind, figure), places.phases(kind, figure));
            }
            rows.push(row);
        }
    }
    let timed = |name: &str, sides @ [predicted, recorded]: [f64; 2], is_judged: bool| {
        let tolerance = tolerances.time.filter(|_| is_judged);
        let agrees = tolerance.map(|share| is_within(excess(predicted, recorded), share, recorded));
        Row::new(name.to_string(), Some("s"), sides, agrees)
    };
    rows.push(timed("compute", [predicted.compute, recorded.compute], tolerances.shared_cores));
    // A time that means nothing has no place in the order.
    let sorted = rows.len() + usize::from(!tolerances.shared_cores);
    rows.push(timed("time", [predicted.time, recorded.time], !tolerances.shared_cores));

    let size = |row: &Row| row.difference.map_or(f64::INFINITY, f64::abs);
    let fails = |row: &Row| row.agrees == Some(false);
    rows[..sorted].sort_by(|a, b| fails(b).cmp(&fails(a)).then(size(b).total_cmp(&size(a))));
    rows
}

fn operations() -> impl Iterator<Item = Kind> {
    Operation::ALL.iter().copied().map(Kind::Collective)
}

fn name(kind: Kind, figure: Figure) -> String {
    let of = match (kind, figure) {
        (Kind::PointToPoint, Figure::Count) => return "messages".to_string(),
        (Kind::PointToPoint, Figure::Bytes) => return "bytes".to_string(),
        (Kind::AllCollectives, _) => "collective",
        (Kind::Collective(operation), _) => operation.name(),
    };
    format!("{of} {}", if figure == Figure::Count { "calls" } else { "bytes" })
}

/// Judges either counts or bytes.
struct Judge<'a> {
    predicted: &'a Counts,
    recorded: &'a Counts,
    ranks: u32,
    tolerance: f64,
    figure: Figure,
}

impl Judge<'_> {
    fn sides(&self, kind: Kind) -> [Tally; 2] {
        [self.predicted.total(kind), self.recorded.total(kind)]
    }

    fn excess(&self, kind: Kind) -> f64 {
        let [predicted, recorded] = self.sides(kind).map(|tally| self.figure.of(tally));
        excess(predicted, recorded)
    }

    /// A collective is held against all collectives and not against messages, among which one more in each step would
    /// be lost.
    fn agrees(&self, kind: Kind) -> bool {
        let family = if kind == Kind::PointToPoint { self.recorded.messages() } else { self.recorded.collectives() };
        let is_small = |excess| is_within(excess, self.tolerance, self.figure.of(family));
        is_small(self.excess(kind))
            || match kind {
                Kind::AllCollectives => {
                    is_small(operations().filter(|&own| !self.is_incidental(own)).map(|own| self.excess(own)).sum())
                }
                _ => self.is_incidental(kind),
            }
    }

    /// Whether a few calls of the usual size would make up the difference, and it is small beside all communication.
    fn is_incidental(&self, kind: Kind) -> bool {
        let [ours, theirs] = self.sides(kind).map(|tally| self.figure.of(tally) / tally.count.max(1.0));
        let all = self.figure.of(self.recorded.messages()) + self.figure.of(self.recorded.collectives());
        let excess = self.excess(kind);
        is_within(excess, INCIDENTAL_CALLS, f64::from(self.ranks) * ours.max(theirs))
            && is_within(excess, self.tolerance, all)
    }
}
