//! Time, energy and any weak efficiency along a sweep's main axis, as SVG.

use superstep_core::quantity;
use superstep_core::units::Dimension;

use super::{LEAST_ENERGY, SCALING_STOPS};
use crate::cli::render::chart::{self, Chart, Dot, Line};
use crate::sweep::{Report, Row};

pub fn svg(report: &Report) -> String {
    chart::svg(&super::title(report), &charts(report))
}

/// Those that have something to show.
pub fn charts(report: &Report) -> Vec<Chart> {
    let time = |row: &Row, x| Some(Dot { x, y: row.time_s?, mark: row.scaling_stops.then_some(SCALING_STOPS) });
    let energy = |row: &Row, x| Some(Dot { x, y: row.energy_j?, mark: row.least_energy.then_some(LEAST_ENERGY) });
    let weak = |row: &Row, x| Some(Dot { x, y: 100.0 * row.weak_efficiency?, mark: None });
    let charts = [
        chart(report, "time", Dimension::TIME, time),
        chart(report, "weak efficiency (%)", Dimension::NONE, weak),
        chart(report, &super::energy_title(report), Dimension::ENERGY, energy),
    ];
    charts.into_iter().filter(|chart| chart.lines.iter().any(|line| !line.dots.is_empty())).collect()
}

fn chart(report: &Report, title: &str, dimension: Dimension, dot: impl Fn(&Row, f64) -> Option<Dot>) -> Chart {
    let axis = report.layout.main_axis();
    // Values that are not all numbers are spaced evenly.
    let is_numeric = axis.values().iter().all(|value| quantity::parse_any(value).is_some());
    let position = |text: &String| {
        if is_numeric {
            quantity::parse_any(text).map_or(0.0, |(number, _)| number)
        } else {
            axis.values().iter().position(|value| value == text).unwrap_or(0) as f64
        }
    };
    let line = |series: Vec<&Row>| {
        let others = series[0].params.iter().filter(|(name, _)| name != axis.name());
        Line {
            name: others.map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", "),
            dots: series.iter().filter_map(|row| dot(row, position(&row.params[report.layout.along].1))).collect(),
        }
    };
    Chart {
        title: title.to_string(),
        x_name: axis.name().to_string(),
        ticks: axis.values().iter().map(|value| (position(value), value.clone())).collect(),
        dimension,
        lines: super::series(report).map(line).collect(),
    }
}
