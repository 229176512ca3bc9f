//! Times first, and then energies. Fitted together, wrong watts would be made up for by wrong times.

use superstep_calibration::fitting::{LogErrors, Prior, Problem, Solution};

/// Just enough to leave a constant where it is when no measurement depends on it.
const PULL: f64 = 3e-4;
/// About what repeats of a run differ by on a shared machine.
const SOFTNESS: f64 = 0.1;
/// The far ones find a cost that another hides at the start.
const NUDGES: [f64; 5] = [1.01, 1e4, 1e-4, 1e9, 1e-9];

/// Some of the constants, fitted to some of the measurements.
struct Stage {
    constants: Vec<usize>,
    measurements: Vec<usize>,
}

impl Stage {
    /// The other constants stay as they are in `values`, and these are replaced there.
    fn solve(&self, values: &mut Vec<f64>, errors: LogErrors<'_>) -> Option<Solution> {
        let with = |own: &[f64]| {
            let mut all = values.clone();
            self.constants.iter().zip(own).for_each(|(&at, &value)| all[at] = value);
            all
        };
        let errors = |own: &[f64]| errors(&with(own)).map(|all| self.measurements.iter().map(|&at| all[at]).collect());
        let priors: Vec<Prior> = self.constants.iter().map(|&at| Prior::start(values[at], PULL)).collect();
        let solution = Problem { priors: &priors, errors: &errors, softness: SOFTNESS }.solve_widely()?;
        *values = with(&solution.values);
        Some(solution)
    }
}

/// Fits the constants on which a measured time depends to the times alone, and then the others to the energies.
/// `is_time` says which each of the `errors` is of.
pub fn solve(starts: &[f64], is_time: &[bool], errors: LogErrors<'_>) -> Option<Solution> {
    let (times, energies): (Vec<usize>, Vec<usize>) = (0..is_time.len()).partition(|&at| is_time[at]);
    let at_start = errors(starts)?;
    let moves_a_time = |constant: usize| {
        NUDGES.into_iter().any(|by| {
            let mut values = starts.to_vec();
            values[constant] *= by;
            errors(&values).is_some_and(|nudged| times.iter().any(|&at| nudged[at] != at_start[at]))
        })
    };
    let is_timed = |&constant: &usize| !times.is_empty() && (energies.is_empty() || moves_a_time(constant));
    let (timed, others) = (0..starts.len()).partition(is_timed);
    let stages = [Stage { constants: timed, measurements: times }, Stage { constants: others, measurements: energies }];

    let (mut values, mut covariance) = (starts.to_vec(), vec![vec![0.0; starts.len()]; starts.len()]);
    let mut first = None;
    for stage in stages.iter().filter(|stage| !stage.constants.is_empty()) {
        let solution = stage.solve(&mut values, errors)?;
        for (&row, own) in stage.constants.iter().zip(&solution.uncertainty.covariance) {
            stage.constants.iter().zip(own).for_each(|(&column, &entry)| covariance[row][column] = entry);
        }
        first.get_or_insert(solution.uncertainty);
    }
    // Intervals are for times, so they take the scatter of the times.
    let mut uncertainty = first?;
    uncertainty.covariance = covariance;
    Some(Solution { errors: errors(&values)?, values, uncertainty })
}
