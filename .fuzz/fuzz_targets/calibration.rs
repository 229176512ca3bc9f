#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| superstep::cli::fuzz::calibration(bytes));
