//! `HPL.dat`, HPL's output or a table of runs.

#![no_main]

use superstep_calibration::hpl::Cluster;
use superstep_core::Source;
use superstep_formats::hpl;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut runs) = hpl::runs(&Source::decode("", bytes.to_vec()), &mut Vec::new()) else { return };
    hpl::place(&mut runs, None, 4).expect("nothing is given that could contradict the file");
    let cluster = Cluster { constants: [1e-10, 15.0, 2.0, 1e-10, 1e-10, 1e-6, 1e-6], ..Cluster::default() };
    for run in runs.iter().take(2) {
        let figures = [cluster.predict(&run.problem).time(), run.problem.node_memory(), run.seconds.unwrap_or(1.0)];
        assert!(figures.iter().all(|&figure| figure > 0.0 && figure.is_finite()), "{run:?}: {figures:?}");
    }
});
