//! The charts of the job's power over time.

use std::io;

use superstep_core::units::{Dimension, Scale};

use crate::cli::render::chart::{self, Chart, Dot, Line};
use crate::cli::render::page::{Page, marked, time};
use crate::report::power::{Curve, Power};
use crate::report::timeline::Timeline;

pub fn section(page: &mut Page<'_>, timeline: &Timeline<'_>, illustrative_watts: bool) -> io::Result<()> {
    let Some(power) = Power::new(timeline) else { return Ok(()) };
    if let Some(curve) = &power.close_up {
        page.chart(&steps(format!("the first {}", time(curve.until)), curve))?;
    }
    let title = if timeline.is_summed() {
        format!("the whole run, in means over {}", time(power.whole.bin_width()))
    } else {
        "the whole run".to_string()
    };
    page.chart(&steps(title, &power.whole))?;

    let scale = Scale::of([power.peak.map_or(power.mean, |peak| peak.watts)], Dimension::POWER);
    let peak = match power.peak.map(|peak| (scale.show(peak.watts, 3), peak.is_reached)) {
        Some((watts, true)) => format!(", and {watts} at its peak"),
        Some((watts, false)) => format!(", and never more than {watts}"),
        None => String::new(),
    };
    let mean = marked(scale.show(power.mean, 3), illustrative_watts);
    let mut notes = format!("The job draws {mean} on average{peak}.");
    if power.is_estimated {
        notes += " The curve is estimated from the ranks of the timeline.";
    }
    if power.waits_at_full_power {
        notes += " A rank that waits draws as much as one that computes, since the machine has no lower `wait` power.";
    }
    page.paragraph(&notes)
}

/// A chart that is level across each bin.
fn steps(title: String, curve: &Curve) -> Chart {
    let corner = |edge: usize, y| Dot { x: edge as f64 * curve.bin_width(), y, mark: None };
    let dots = curve.watts.iter().enumerate().flat_map(|(bin, &watts)| [corner(bin, watts), corner(bin + 1, watts)]);
    Chart {
        title,
        x_name: "time".into(),
        ticks: chart::ticks(curve.until, Dimension::TIME),
        dimension: Dimension::POWER,
        lines: vec![Line { name: String::new(), dots: dots.collect() }],
    }
}
