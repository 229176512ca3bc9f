//! What the checkpoint period trades, for a report.

use std::io;

use superstep_analyzer::checkpointing::{Choice, Formula};
use superstep_core::units::{self, Dimension};

use super::findings::Findings;
use super::text;
use crate::cli::render::chart::{Chart, Dot, Line};
use crate::cli::render::page::Page;
use crate::cli::render::subject::Subject;

/// The periods that are drawn, as powers of 2 times the fastest.
const OCTAVES: std::ops::RangeInclusive<i32> = -2..=3;
const STEPS: i32 = 8;

pub fn section(page: &mut Page<'_>, subject: &Subject<'_>) -> io::Result<()> {
    let exposure = &subject.prediction.exposure;
    if exposure.write.is_none_or(|(write, _)| write == 0.0) {
        return Ok(());
    }
    let Some(scenario) = exposure.scenario() else {
        return page.paragraph("The machine needs a `failures` section to show what the checkpoint period trades.");
    };
    let optima = match scenario.optima(Formula::Exact) {
        Ok(optima) => optima,
        Err(why) => return page.paragraph(&format!("No period lets the job end: {why}.")),
    };
    let findings = Findings::new(scenario, (Formula::Exact, optima), Some(exposure));
    text::answer(page, &findings)?;

    let period = |step: i32| optima.time.period * (f64::from(step) / f64::from(STEPS)).exp2();
    let line = |name: &str, best: Choice, factor: fn(&Choice) -> Option<f64>| {
        let dot = |choice: Choice, mark| {
            Some(Dot { x: choice.period, y: 100.0 * (factor(&choice)? - 1.0), mark }).filter(|dot| dot.y.is_finite())
        };
        let others = (OCTAVES.start() * STEPS..=OCTAVES.end() * STEPS)
            .filter_map(|step| dot(scenario.choice(Formula::Exact, period(step))?, None));
        let is_drawn = |dot: &Dot| (period(OCTAVES.start() * STEPS)..=period(OCTAVES.end() * STEPS)).contains(&dot.x);
        Line { name: name.to_string(), dots: others.chain(dot(best, Some("the least")).filter(is_drawn)).collect() }
    };
    let energy = optima.energy.map(|best| line("energy", best, |choice| choice.energy_factor));
    let lines = std::iter::once(line("time", optima.time, |choice| Some(choice.time_factor))).chain(energy).collect();
    let ticks = OCTAVES
        .map(|octave| period(octave * STEPS))
        .map(|seconds| (seconds, units::show(seconds, Dimension::TIME, 2)))
        .collect();
    page.chart(&Chart {
        title: "added by checkpoints and failures, %".into(),
        x_name: "period".into(),
        ticks,
        dimension: Dimension::NONE,
        lines,
    })?;
    text::periods(page, &findings)
}
