//! The scaling curve around a run, for a report.

use std::io;

use superstep_core::limits;
use superstep_core::units::significant;

use super::scaling::Scaling;
use super::{DEFAULT_EFFICIENCY, Row, Sweep, analyze, plot};
use crate::cli::progress::Progress;
use crate::cli::render::page::{Page, allowance, counted};
use crate::cli::render::subject::{Subject, Weight};
use crate::parallel;
use crate::sweep::axis::Axis;

/// The run's own ranks are halved and doubled so many times.
const DOUBLINGS: std::ops::RangeInclusive<i32> = -6..=4;

pub fn section(page: &mut Page<'_>, subject: &Subject<'_>) -> io::Result<()> {
    let own = f64::from(subject.prediction.ranks);
    let counts = DOUBLINGS
        .filter(|&times| times <= 0 || subject.weight != Weight::Heavy)
        .map(|times| (own * 2f64.powi(times)).round())
        .filter(|ranks| (1.0..=limits::RANKS.into()).contains(ranks));
    let mut points: Vec<_> = counts.map(|ranks| vec![("p".to_string(), ranks.to_string())]).collect();
    points.dedup();
    let mut model = subject.model.clone();
    model.settings.retain(|setting| setting.name() != "p");
    let machine = &subject.study.origin;
    let found = parallel::map(&points, subject.limits, &crate::Monitor::default(), |point, limits| {
        analyze(&model, machine, point, limits)
    });
    let (failed, kept) = (
        found.iter().filter(|figures| figures.is_err()).count(),
        points.into_iter().zip(found).filter(|(_, figures)| figures.is_ok()),
    );
    let rows: Vec<Row> = kept
        .enumerate()
        .map(|(index, (point, figures))| Row { index, point, figures, scaling: Scaling::default() })
        .collect();
    if rows.len() < 2 {
        return page
            .paragraph("No other number of ranks could be analyzed within a report's work. Try `superstep sweep`.");
    }
    let axes = &[Axis { name: "p".to_string(), values: rows.iter().map(|row| row.point[0].1.clone()).collect() }];
    let mut sweep = Sweep {
        title: Default::default(),
        axes,
        along: 0,
        rows,
        min_efficiency: DEFAULT_EFFICIENCY,
        is_shard: false,
        is_fitted: false,
    };
    sweep.measure_scaling();

    let ranks = |row: &Row| counted(row.figures.as_ref().map_or(0, |figures| figures.ranks), "rank");
    let (least, first) = (allowance(DEFAULT_EFFICIENCY), ranks(&sweep.rows[0]));
    let last = &sweep.rows[sweep.rows.len() - 1];
    let best = sweep.rows.iter().filter_map(|row| row.scaling.speedup).fold(1.0, f64::max);
    let verdict = match sweep.rows.iter().find(|row| row.scaling.is_last_that_pays) {
        // So it is where each rank's work is fixed, and efficiency then means something else.
        _ if best < 1.1 => {
            let slowdown = significant(1.0 / last.scaling.speedup.unwrap_or(1.0), 3);
            format!("More ranks make it no faster: {} take {slowdown} times as long as {first}.", ranks(last))
        }
        Some(row) => {
            format!("Beyond {}, the efficiency at these params, against {first}, falls below {least}.", ranks(row))
        }
        None => format!("Up to {}, the efficiency at these params, against {first}, stays above {least}.", ranks(last)),
    };
    let missing = if failed > 0 {
        format!(
            " {} failed, or took more work than a report allows; try `superstep sweep`.",
            counted(failed as u64, "other size")
        )
    } else {
        String::new()
    };
    page.paragraph(&format!("{verdict}{missing}"))?;
    plot::charts(&sweep).iter().try_for_each(|chart| page.chart(chart))?;
    page.lines(subject.prediction.exposure.mtbf.map(|_| "These are runs with no failure.".to_string()).as_slice())
}
