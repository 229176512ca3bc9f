//! Time and energy along a sweep's main axis, as SVG.

use superstep_core::units::{self, Dimension};

use super::{Figures, Sweep};
use crate::cli::render::chart::{self, Chart, Dot, Line};

pub fn svg(sweep: &Sweep<'_>) -> String {
    chart::svg(&format!("{} on {}", sweep.title.0, sweep.title.1), &charts(sweep))
}

pub fn charts(sweep: &Sweep<'_>) -> Vec<Chart> {
    let axis = &sweep.axes[sweep.along];
    let numbers: Option<Vec<(f64, Dimension)>> = axis.values.iter().map(|value| units::parse_any(value)).collect();
    let position = |text: &String| match &numbers {
        Some(_) => units::parse_any(text).map_or(0.0, |(number, _)| number),
        None => axis.values.iter().position(|value| value == text).unwrap_or(0) as f64,
    };
    let chart = |title: &str, dimension, figure: fn(&Figures) -> Option<f64>| {
        let line = |series: &Vec<(usize, &Figures)>| {
            let others = sweep.rows[series[0].0].point.iter().filter(|(name, _)| *name != axis.name);
            let dot = |&(at, figures): &(usize, &Figures)| {
                let row = &sweep.rows[at];
                let mark = match dimension {
                    Dimension::TIME => row.scaling.is_last_that_pays.then_some("scaling stops paying"),
                    _ => row.scaling.has_least_energy.then_some("least energy"),
                };
                Some(Dot { x: position(&row.point[sweep.along].1), y: figure(figures)?, mark })
            };
            let name = others.map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ");
            Line { name, dots: series.iter().filter_map(dot).collect() }
        };
        let ticks = axis.values.iter().map(|value| (position(value), value.clone())).collect();
        Chart {
            title: title.to_string(),
            x_name: axis.name.clone(),
            ticks,
            dimension,
            lines: sweep.series().values().map(line).collect(),
        }
    };
    let charts = [
        chart("time", Dimension::TIME, |figures| Some(figures.time)),
        chart("energy", Dimension::ENERGY, |figures| figures.energy),
    ];
    charts.into_iter().filter(|chart| chart.lines.iter().any(|line| !line.dots.is_empty())).collect()
}
