//! A link's settings from ping-pong and streams: a straight line for each protocol.

use superstep_core::machine::{Key, Section};

use super::description::{Basis, Description, Entry};
use super::evidence::{LinkEvidence, Point, medians};
use super::pieces::best_cuts;
use crate::fitting::median;

pub const MOST_SIZES: usize = 200;
const MOST_PIECES: usize = 6;
/// Two sizes fit any line exactly.
const LEAST_SIZES_IN_A_PIECE: usize = 3;
/// Timings are taken to be at least this noisy, so that no piece is spent on a smaller wiggle.
const NOISE: f64 = 0.02;
/// A stream of messages up to this size is limited by their number, and one from the next by their bytes.
const SMALL: f64 = 64.0;
const LARGE: f64 = 65_536.0;

/// `time = start + per_byte * (size - 1 B)`, as under `loggp`.
#[derive(Clone, Copy, Debug)]
struct Line {
    start: f64,
    per_byte: f64,
    /// The largest size that it was fitted to.
    last_size: f64,
}

fn wire_bytes(size: f64) -> f64 {
    (size - 1.0).max(0.0)
}

/// The mean of the second of each pair, weighted by the first.
fn weighted_mean(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (weights, sum) =
        pairs.fold((0.0, 0.0), |(weights, sum), (weight, value)| (weights + weight, sum + weight * value));
    if weights > 0.0 { sum / weights } else { 0.0 }
}

impl Line {
    /// By least squares of relative errors, with neither part negative.
    fn through(points: &[Point]) -> Line {
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            weighted_mean(
                points.iter().map(|point| (point.seconds.powi(-2), of(wire_bytes(point.size), point.seconds))),
            )
        };
        let (bytes, seconds) = (mean(&|x, _| x), mean(&|_, y| y));
        let slope = mean(&|x, y| (x - bytes) * (y - seconds)) / mean(&|x, _| (x - bytes).powi(2));
        let (start, per_byte) = match seconds - slope * bytes {
            _ if slope.is_nan() || slope <= 0.0 => (seconds, 0.0),
            start if start < 0.0 => (0.0, mean(&|x, y| x * y) / mean(&|x, _| x * x)),
            start => (start, slope),
        };
        Line { start, per_byte, last_size: points[points.len() - 1].size }
    }

    fn at(&self, size: f64) -> f64 {
        self.start + self.per_byte * wire_bytes(size)
    }

    /// Unless the bytes add too little to the time to tell from noise.
    fn bandwidth(&self) -> Option<f64> {
        (self.at(self.last_size) > (1.0 + 2.0 * NOISE) * self.start).then(|| 1.0 / self.per_byte)
    }
}

/// As many lines as the Bayesian information criterion allows. Each has three numbers: two parts and an end.
fn lines(points: &[Point]) -> Vec<Line> {
    let squares = |run: std::ops::Range<usize>| {
        if run.len() < LEAST_SIZES_IN_A_PIECE.min(points.len()) {
            return f64::INFINITY;
        }
        let line = Line::through(&points[run.clone()]);
        points[run].iter().map(|point| (line.at(point.size) / point.seconds - 1.0).powi(2)).sum()
    };
    let count = points.len() as f64;
    let criterion =
        |squares: f64, pieces: usize| count * (squares / count + NOISE * NOISE).ln() + 3.0 * pieces as f64 * count.ln();
    let cuts = best_cuts(points.len(), MOST_PIECES, squares).into_iter();
    let best = cuts.min_by(|a, b| criterion(a.0, a.1.len()).total_cmp(&criterion(b.0, b.1.len())));
    best.into_iter().flat_map(|(_, runs)| runs).map(|run| Line::through(&points[run])).collect()
}

/// The size after which the time jumps by half a small message's or more, as a handshake makes it.
fn handshake_from(lines: &[Line]) -> Option<f64> {
    let jumps =
        lines.windows(2).map(|pair| (pair[0].last_size, pair[1].at(pair[0].last_size) - pair[0].at(pair[0].last_size)));
    jumps.filter(|&(size, jump)| size >= 1024.0 && jump >= 0.5 * lines[0].start).map(|(size, _)| size).next()
}

pub fn describe(section: Section, evidence: &LinkEvidence, description: &mut Description) {
    let (usual_latency, usual_bandwidth) = if section == Section::Network { (2e-6, 12.5e9) } else { (0.5e-6, 10e9) };
    let lines = lines(&medians(&evidence.ping_pongs, MOST_SIZES));
    let origin = if lines.len() > 1 { format!("ping-pong, in {} pieces", lines.len()) } else { "ping-pong".into() };
    let by_size = |key, value: &dyn Fn(&Line) -> f64| {
        let entry = Entry::by_size(section, key, lines.iter().map(|line| (line.last_size, value(line))));
        entry.because(Basis::Measured, &origin)
    };

    let quickest = lines.first().map_or(f64::INFINITY, |line| line.start);
    let small = evidence.streams.iter().filter(|point| point.size <= SMALL).map(|point| point.seconds);
    let gap = median(small).map(|gap| gap.min(quickest));
    // No benchmark here tells the processor's part of a message from the network's.
    let overhead = gap.filter(|_| quickest.is_finite()).map_or(0.0, |gap| gap.min(quickest / 4.0));
    let overhead_of = |line: &Line| overhead.min(line.start / 2.0);
    description.set(match lines.is_empty() {
        true => Entry::fixed(section, Key::Latency, usual_latency),
        false => by_size(Key::Latency, &|line| line.start - 2.0 * overhead_of(line)),
    });
    description.set(match overhead > 0.0 {
        true => by_size(Key::Overhead, &overhead_of).because(Basis::Assumed, "the gap, up to a quarter of a ping-pong"),
        false => Entry::fixed(section, Key::Overhead, 0.0).because(Basis::Assumed, "it is counted in the latency"),
    });
    if let Some(gap) = gap {
        description.set(Entry::fixed(section, Key::Gap, gap).because(Basis::Measured, "a stream of small messages"));
    }

    let streams = [&evidence.streams, &evidence.joint_streams].map(|points| medians(points, MOST_SIZES)).concat();
    let streamed =
        streams.iter().filter(|point| point.size >= LARGE).map(|point| point.size / point.seconds).reduce(f64::max);
    let largest = lines.iter().rev().find_map(Line::bandwidth);
    let peak = largest.into_iter().chain(streamed).reduce(f64::max);
    let of_a_pair = |line: &Line| line.bandwidth().or(peak).unwrap_or(usual_bandwidth);
    match (largest, peak) {
        (_, None) => description.set(Entry::fixed(section, Key::Bandwidth, usual_bandwidth)),
        (None, Some(peak)) => description
            .set(Entry::fixed(section, Key::Bandwidth, peak).because(Basis::Measured, "a stream of large messages")),
        (Some(_), Some(peak)) if section == Section::Network && lines.iter().any(|line| of_a_pair(line) < peak) => {
            let whole = by_size(Key::Bandwidth, &|line| of_a_pair(line).max(peak));
            description.set(whole.because(Basis::Measured, "the most that was seen to pass; a node may move more"));
            description.set(by_size(Key::RankBandwidth, &of_a_pair));
        }
        _ => description.set(by_size(Key::Bandwidth, &of_a_pair)),
    }
    if let Some(size) = handshake_from(&lines) {
        description
            .set(Entry::fixed(section, Key::EagerLimit, size).because(Basis::Measured, "ping-pong jumps after it"));
    }
}
