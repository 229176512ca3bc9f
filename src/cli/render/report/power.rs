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

    let scale = Scale::of([power.highest()], Dimension::POWER);
    let [mean, highest] = [power.mean, power.highest()].map(|watts| scale.show(watts, 3));
    let mean = marked(mean, illustrative_watts);
    let mut notes = format!(
        "The job draws {mean} on average. The highest that is drawn here is {highest}; a briefer peak may be higher."
    );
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
