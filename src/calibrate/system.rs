//! This computer's frequency levels and power, from Linux's cpufreq and RAPL. Nothing is changed.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use superstep_calibration::machine::PowerLevel;
use superstep_core::units::{self, Dimension};

use super::probe;
use crate::Watts;
use crate::rapl::Meter;

/// The highest first.
fn frequencies() -> Vec<f64> {
    let folder = std::env::var_os("SUPERSTEP_CPUFREQ").unwrap_or_else(|| "/sys/devices/system/cpu/cpu0/cpufreq".into());
    let read = |name: &str| -> Vec<u32> {
        let text = std::fs::read_to_string(PathBuf::from(&folder).join(name)).unwrap_or_default();
        text.split_whitespace()
            .filter_map(|kilohertz| kilohertz.parse().ok())
            .filter(|&kilohertz| kilohertz > 0)
            .collect()
    };
    // Some drivers take any frequency in a range, and list only its ends.
    let listed = Some(read("scaling_available_frequencies")).filter(|listed| !listed.is_empty());
    let mut all = listed.unwrap_or_else(|| [read("cpuinfo_max_freq"), read("cpuinfo_min_freq")].concat());
    all.sort_unstable_by(|a, b| b.cmp(a));
    all.dedup();
    all.into_iter().map(|kilohertz| f64::from(kilohertz) * 1e3).collect()
}

fn watts_during(activity: impl FnOnce()) -> Option<f64> {
    let meter = Meter::find()?;
    let start = Instant::now();
    activity();
    Some(meter.joules()? / start.elapsed().as_secs_f64()).filter(|&watts| watts > 0.0)
}

/// The levels, if both they and the power can be read, and what to say of each.
pub fn levels(threads: u32) -> (Vec<PowerLevel>, Vec<String>) {
    let frequencies = frequencies();
    let idle = watts_during(|| std::thread::sleep(Duration::from_millis(400)));
    let power = idle.and_then(|idle| Some((idle, watts_during(|| _ = probe::flop_rates(threads as usize, 16))?)));
    let wait = power.and_then(|_| watts_during(|| probe::spin(threads as usize, 16)));
    let shown: Vec<String> = frequencies.iter().map(|&hertz| units::show(hertz, Dimension::FREQUENCY, 4)).collect();
    let notes = vec![
        match &shown[..] {
            [] => "cpufreq lists no frequency levels here.".to_string(),
            shown => format!("cpufreq lists {}.", shown.join(", ")),
        },
        match power {
            Some((idle, busy)) => {
                format!("RAPL gives {} idle and {} busy, for the processors alone.", Watts(idle), Watts(busy))
            }
            None => "RAPL's energy counters are absent or cannot be read, which mostly takes root.".to_string(),
        },
    ];
    let level = |(at, &hertz): (usize, &f64)| {
        let (idle, busy) = power.filter(|_| at == 0).unzip();
        let wait = wait.filter(|_| at == 0);
        PowerLevel { hertz, busy, idle, wait, source: "RAPL, for the processors alone", ..PowerLevel::default() }
    };
    (frequencies.iter().enumerate().map(level).filter(|_| power.is_some()).collect(), notes)
}
