//! The whole job's power over time, from the ranks of the timeline.

use std::io;

use superstep_analyzer::logbook::{Log, Spell};
use superstep_core::units::Dimension;

use super::timeline::Timeline;
use crate::Watts;
use crate::cli::chart::{self, Chart, Dot, Line};
use crate::cli::page::{Page, time};

const BINS: usize = 160;

/// The joules of these ranks in each bin up to `until`.
fn binned(timeline: &Timeline<'_>, logs: &[Log], until: f64) -> Vec<f64> {
    let (prediction, width, mut bins) = (timeline.subject.prediction, until / BINS as f64, vec![0.0; BINS]);
    for log in logs {
        let (whole, logged) = (prediction.rank(log.rank), log.spells.iter().map(|spell| spell.energy).sum::<f64>());
        let finished = (prediction.time - whole.finish, whole.energy.unwrap_or(logged) - logged);
        let mut start = 0.0;
        for (seconds, joules) in log
            .spells
            .iter()
            .map(|spell| (Spell::seconds(spell), spell.energy))
            .chain([finished])
            .filter(|(seconds, _)| *seconds > 0.0)
        {
            let end = start + seconds;
            for (bin, sum) in
                bins.iter_mut().enumerate().take((end / width).ceil() as usize).skip((start / width) as usize)
            {
                *sum += joules * (end.min((bin + 1) as f64 * width) - start.max(bin as f64 * width)).max(0.0) / seconds;
            }
            start = end;
        }
    }
    bins
}

pub fn write(page: &mut Page<'_>, timeline: &Timeline<'_>) -> io::Result<()> {
    let prediction = timeline.subject.prediction;
    let (Some(logs), Some(mean)) = (&timeline.logs, prediction.mean_power().filter(|&watts| watts > 0.0)) else {
        return Ok(());
    };
    let empty_slots = f64::from(prediction.nodes) * f64::from(prediction.ranks_per_node) - f64::from(prediction.ranks);
    let constant = empty_slots * prediction.levels()[0].idle;
    // The ranks that are shown stand for all, in such a way that the mean comes out right.
    let scale = (mean - constant) * prediction.time
        / binned(timeline, logs, prediction.time).iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let watts = |spell: &Spell| spell.energy / spell.seconds();
    let varies = logs
        .iter()
        .any(|log| log.opening().windows(2).any(|pair| (watts(&pair[0]) / watts(&pair[1]) - 1.0).abs() > 1e-3));
    let mut peak = 0.0_f64;
    let views =
        timeline.close_up().filter(|_| varies).map(|until| (format!("the first {}", time(until)), until)).into_iter();
    for (title, until) in views.chain([("the whole run".to_string(), prediction.time)]) {
        let width = until / BINS as f64;
        let watts: Vec<f64> =
            binned(timeline, logs, until).into_iter().map(|joules| constant + scale * joules / width).collect();
        peak = watts.iter().copied().fold(peak, f64::max);
        let dots = watts
            .iter()
            .zip(0..)
            .flat_map(|(&y, bin)| [bin, bin + 1].map(|edge| Dot { x: f64::from(edge) * width, y, mark: None }));
        let lines = vec![Line { name: String::new(), dots: dots.collect() }];
        page.chart(&Chart {
            title,
            x_name: "time".into(),
            ticks: chart::ticks(until, Dimension::TIME),
            dimension: Dimension::POWER,
            lines,
        })?;
    }
    let basis =
        if logs.len() < prediction.ranks as usize { ", as estimated from the ranks of the timeline" } else { "" };
    let spins = prediction.levels()[0].wait == prediction.levels()[0].busy;
    let why = if spins {
        " A rank that waits draws as much as one that computes, since the machine has no lower `wait` power."
    } else {
        ""
    };
    page.paragraph(&format!("The job draws {} on average and up to {}{basis}.{why}", Watts(mean), Watts(peak)))
}
