//! The whole job's power over time, from the ranks of the timeline.

use std::io;

use superstep_analyzer::Prediction;
use superstep_analyzer::{Interval, RankTrace};
use superstep_core::units::Dimension;

use super::timeline::{SLOTS, Timeline};
use crate::Watts;
use crate::cli::render::chart::{self, Chart, Dot, Line};
use crate::cli::render::page::{Page, time};

/// For a view in which every step can be told apart.
const FINE_BINS: usize = 160;

/// The joules of these ranks in each of so many bins up to `until`.
fn binned(prediction: &Prediction, logs: &[RankTrace], until: f64, count: usize) -> Vec<f64> {
    let (width, mut bins) = (until / count as f64, vec![0.0; count]);
    for (start, seconds, joules) in
        logs.iter().flat_map(|log| log.draws(prediction)).filter(|&(_, seconds, _)| seconds > 0.0)
    {
        let end = start + seconds;
        for (bin, sum) in bins.iter_mut().enumerate().take((end / width).ceil() as usize).skip((start / width) as usize)
        {
            *sum += joules * (end.min((bin + 1) as f64 * width) - start.max(bin as f64 * width)).max(0.0) / seconds;
        }
    }
    bins
}

pub fn write(page: &mut Page<'_>, timeline: &Timeline<'_>) -> io::Result<()> {
    let prediction = timeline.subject.prediction;
    let (Some(logs), Some(mean)) = (&timeline.logs, prediction.mean_power().filter(|&watts| watts > 0.0)) else {
        return Ok(());
    };
    let (_, constant) = prediction.empty_slots();
    // The ranks that are shown stand for all, in such a way that the mean comes out right.
    let logged: f64 = logs.iter().flat_map(|log| log.draws(prediction)).map(|(.., joules)| joules).sum();
    let scale = (mean - constant) * prediction.time / logged.max(f64::MIN_POSITIVE);
    let watts = |interval: &Interval| interval.energy / interval.seconds();
    let varies = logs
        .iter()
        .any(|log| log.opening().windows(2).any(|pair| (watts(&pair[0]) / watts(&pair[1]) - 1.0).abs() > 1e-3));
    let close_up =
        timeline.close_up().filter(|_| varies).map(|until| (format!("the first {}", time(until)), until, FINE_BINS));
    let whole = match timeline.is_summed() {
        false => ("the whole run".to_string(), prediction.time, FINE_BINS),
        true => {
            (format!("the whole run, in means over {}", time(prediction.time / SLOTS as f64)), prediction.time, SLOTS)
        }
    };
    let mut highest = 0.0_f64;
    for (title, until, count) in close_up.into_iter().chain([whole]) {
        let width = until / count as f64;
        let watts: Vec<f64> = binned(prediction, logs, until, count)
            .into_iter()
            .map(|joules| constant + scale * joules / width)
            .collect();
        highest = watts.iter().copied().fold(highest, f64::max);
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
    let top = prediction.levels()[0];
    let notes = [
        (
            true,
            format!(
                "The job draws {} on average. The highest that is drawn here is {}; a briefer peak may be higher.",
                Watts(mean),
                Watts(highest)
            ),
        ),
        (logs.len() < prediction.ranks as usize, "The curve is estimated from the ranks of the timeline.".into()),
        (
            top.wait == top.busy && prediction.messages > 0,
            "A rank that waits draws as much as one that computes, since the machine has no lower `wait` power.".into(),
        ),
    ];
    page.paragraph(
        &notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect::<Vec<_>>().join(" "),
    )
}
