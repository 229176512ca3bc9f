//! Benchmarks' output with the fitting, which is a hundred times slower than the reading.

#![no_main]

use superstep::Machine;
use superstep_analyzer::Limits;
use superstep_calibration::machine::calibrate;
use superstep_core::Code;
use superstep_fuzz::{MAX_MEMORY, MAX_WORK, evidence};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(mut evidence) = evidence(bytes) else { return };
    evidence.collectives.truncate(3);
    let limits = Limits { work: MAX_WORK, memory: MAX_MEMORY, ..Limits::default() };
    match calibrate("fuzzed", &evidence, limits, &|_| {}) {
        Ok(found) => {
            Machine::parse(&found.description.to_string()).expect("it is written in the language");
            assert!(found.residuals.iter().flat_map(|curve| &curve.points).all(|(_, predicted)| predicted.is_finite()));
        }
        Err(error) => assert!(matches!(error.code, Code::File | Code::Limit), "{error:?}"),
    }
});
