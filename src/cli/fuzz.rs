//! Each reader with the work that follows it, for `.fuzz/`. Any bytes must give finite figures or an error.

use superstep_analyzer::Limits;
use superstep_calibration::hpl::Cluster;
use superstep_calibration::machine::{Evidence, calibrate};
use superstep_core::Source;

use super::commands::calibrate::{File, gather, read};
use crate::{Machine, Model};

const LIMITS: Limits = Limits { work: 2_000_000, memory: 50_000_000 };

/// A model.
pub fn language(bytes: &[u8]) {
    let Ok(model) = Model::parse(Source::decode("", bytes.to_vec()).text()) else { return };
    let model = model.max_work(LIMITS.work).max_memory(LIMITS.memory);
    if let Ok(prediction) = model.analyze(&model.default_machine()) {
        assert!(prediction.time().0 >= 0.0 && prediction.time().0.is_finite());
    }
}

fn evidence(bytes: &[u8]) -> Option<Evidence> {
    let (source, per_node) = (Source::decode("", bytes.to_vec()), Some(2));
    let (contents, ranks) = (read(&source, per_node).ok()?, bytes.len().is_multiple_of(2).then_some(4));
    gather(&mut [File { source, contents, ranks, link: None }], per_node).ok()
}

/// Benchmarks' output.
pub fn benchmarks(bytes: &[u8]) {
    let Some(Evidence { network, intra_node, collectives, .. }) = evidence(bytes) else { return };
    let links = [network, intra_node].into_iter().flat_map(|link| [link.ping_pongs, link.streams, link.joint_streams]);
    let mut points = links.flatten().chain(collectives.into_iter().map(|timing| timing.point));
    assert!(points.all(|point| point.seconds > 0.0 && point.seconds.is_finite()));
}

/// The same with the fitting, which is a hundred times slower.
pub fn calibration(bytes: &[u8]) {
    let Some(mut evidence) = evidence(bytes) else { return };
    evidence.collectives.truncate(3);
    match calibrate("fuzzed", &evidence, LIMITS, &|_| {}) {
        Ok(found) => {
            Machine::parse(&found.description.to_string()).expect("it is written in the language");
            assert!(found.residuals.iter().flat_map(|curve| &curve.points).all(|(_, predicted)| predicted.is_finite()));
        }
        Err(error) => {
            assert!(matches!(error.code, superstep_core::Code::File | superstep_core::Code::Limit), "{error:?}")
        }
    }
}

/// `HPL.dat`, HPL's output or a table of runs.
pub fn hpl(bytes: &[u8]) {
    let Ok(mut runs) = super::commands::hpl::read::runs(&Source::decode("", bytes.to_vec()), &mut Vec::new()) else {
        return;
    };
    super::commands::hpl::read::place(&mut runs, None, 4).expect("no flag contradicts the file");
    let cluster = Cluster { constants: [1e-10, 15.0, 2.0, 1e-10, 1e-10, 1e-6, 1e-6], ..Cluster::default() };
    for run in runs.iter().take(2) {
        let figures = [cluster.predict(&run.problem).time(), run.problem.node_memory(), run.seconds.unwrap_or(1.0)];
        assert!(figures.iter().all(|&figure| figure > 0.0 && figure.is_finite()), "{run:?}: {figures:?}");
    }
}
