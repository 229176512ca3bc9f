//! Timed runs, as a table or from `sacct`, with the forecast from them.

#![no_main]

use superstep::forecast::{self, Options, Runs};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut options = Options::default();
    options.runs = vec![Runs::csv("fuzzed", text)];
    for row in forecast::run(&options).iter().flat_map(|report| &report.rows) {
        assert!(0.0 < row.time_low_s && row.time_low_s <= row.time_s && row.time_high_s.is_finite(), "{row:?}");
    }
});
