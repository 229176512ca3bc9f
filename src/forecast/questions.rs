//! The questions on an allocation form, and what the runs themselves show.

use super::outlook::Outlook;
use super::series::Series;
use super::{NextRun, Row};

/// A smaller gain or loss between two runs may be chance.
const SUPERLINEAR: f64 = 1.1;
const SLOWER: f64 = 1.02;

/// The sizes that an answer is chosen from: those asked for, or else all that the runs can speak for.
fn candidates(outlook: &Outlook<'_>) -> impl Iterator<Item = Row> {
    let every = outlook.asked().is_empty().then(|| every_size(outlook));
    outlook.asked().iter().copied().chain(every.into_iter().flatten()).map(|size| outlook.row(size))
}

/// Each of the first 10,000, and then as finely as a share.
fn every_size(outlook: &Outlook<'_>) -> impl Iterator<Item = u32> + use<> {
    let (least, most) = outlook.searched().into_inner();
    std::iter::successors(Some(least), move |&size| (size < most).then(|| most.min(size + 1 + size / 10_000)))
}

pub fn cheapest(outlook: &Outlook<'_>, deadline: f64, time: fn(&Row) -> f64) -> Option<Row> {
    // Under perfect scaling all cost the same but for rounding, and the fewest nodes will do.
    let cost = |row: &Row| outlook.powered(row.size) * row.time_s * (1.0 + 1e-9 * f64::from(row.size).ln());
    candidates(outlook).filter(|row| time(row) <= deadline * (1.0 + 1e-12)).min_by(|a, b| cost(a).total_cmp(&cost(b)))
}

pub fn fastest(outlook: &Outlook<'_>, min_efficiency: f64) -> Option<Row> {
    let efficient = candidates(outlook).filter(|row| row.efficiency >= min_efficiency * (1.0 - 1e-12));
    // Under weak scaling more nodes take no less time, but do more work in it.
    let speed = |row: &Row| f64::from(row.size) * row.efficiency;
    efficient.min_by(|a, b| speed(b).total_cmp(&speed(a)))
}

/// The last size before the efficiency falls too low, or before the runs themselves got slower.
pub fn scaling_stops(outlook: &Outlook<'_>) -> Option<Row> {
    let least = outlook.options.least_efficiency() * (1.0 - 1e-12);
    let slower_after = slower_after(outlook.series).unwrap_or(u32::MAX);
    let falls = |&(_, next): &(u32, u32)| next > slower_after || outlook.row(next).efficiency < least;
    every_size(outlook).zip(every_size(outlook).skip(1)).find(falls).map(|(last, _)| outlook.row(last))
}

/// The two sizes between which the runs gained most beyond their added nodes, if they did.
pub fn superlinear(series: &Series) -> Option<[u32; 2]> {
    let (mut worst, mut best) = ((series.smallest().size, 1.0), (SUPERLINEAR, None));
    for point in series.points.iter().filter(|_| !series.is_weak) {
        let efficiency = series.efficiency(point.size, point.seconds);
        if efficiency < worst.1 {
            worst = (point.size, efficiency);
        } else if efficiency / worst.1 > best.0 {
            best = (efficiency / worst.1, Some([worst.0, point.size]));
        }
    }
    best.1
}

/// The size of the fastest run, if the largest is slower.
pub fn slower_after(series: &Series) -> Option<u32> {
    let fastest = series.points.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
    (!series.is_weak && series.largest().seconds > SLOWER * fastest.seconds).then_some(fastest.size)
}

/// The run that would narrow the widest range most. It is smaller than the size with that range, where one can be.
pub fn next_run(outlook: &Outlook<'_>, sizes: &[u32]) -> Option<NextRun> {
    let factor = |size: u32| outlook.curve.factor(size.into());
    let widest = sizes.iter().copied().max_by(|&a, &b| factor(a).total_cmp(&factor(b)))?;
    let is_new = |size: &u32| outlook.series.points.iter().all(|point| point.size != *size);
    let mut choices: Vec<u32> = outlook.doublings(widest).chain(sizes.iter().copied()).filter(is_new).collect();
    let is_on_the_way = |size: &u32| (outlook.series.largest().size..widest).contains(size);
    if choices.iter().any(is_on_the_way) {
        choices.retain(is_on_the_way);
    }
    let nearest = choices.into_iter().min_by_key(|size| size.abs_diff(widest))?;
    let factor_after = outlook.curve.with_run_at(nearest.into())?.factor(widest.into());
    let run = outlook.row(nearest);
    let work = outlook.options.work();
    (factor_after < factor(widest)).then(|| NextRun {
        size: nearest,
        time_s: run.time_s / work,
        node_hours: run.usage.node_hours.map(|hours| hours / work),
        narrows: widest,
        factor_before: factor(widest),
        factor_after,
    })
}
