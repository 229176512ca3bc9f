//! The descent: Levenberg-Marquardt on softened errors and the priors.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::storage::Owned;
use nalgebra::{DMatrix, DVector, Dyn};

use super::Problem;

/// In a constant's logarithm.
const STEP: f64 = 1e-4;

struct Descent<'p, 'a> {
    problem: &'p Problem<'a>,
    start: Vec<f64>,
    /// From the start. The solver sizes its first step by these, so they begin at zero.
    moves: DVector<f64>,
    /// How many residuals there are.
    count: usize,
}

/// What the solver squares and sums.
fn residuals(problem: &Problem<'_>, logarithms: &[f64]) -> Option<Vec<f64>> {
    let soften = |error: f64| error * (2.0 / ((error / problem.softness).hypot(1.0) + 1.0)).sqrt();
    let pulls = problem.priors.iter().zip(logarithms).map(|(prior, at)| prior.pull * (at - prior.centre.ln()));
    Some(problem.errors_at(logarithms)?.into_iter().map(soften).chain(pulls).collect())
}

pub fn loss(problem: &Problem<'_>, logarithms: &[f64]) -> Option<f64> {
    Some(residuals(problem, logarithms)?.iter().map(|residual| residual * residual).sum())
}

/// The least loss downhill from `start`, and where it is.
pub fn descend(problem: &Problem<'_>, start: Vec<f64>) -> Option<(f64, Vec<f64>)> {
    let (count, moves) = (residuals(problem, &start)?.len(), DVector::zeros(start.len()));
    let solver = LevenbergMarquardt::new().with_tol(1e-7).with_scale_diag(false).with_stepbound(1.0).with_patience(20);
    let (descent, _) = solver.minimize(Descent { problem, start, moves, count });
    let found = descent.logarithms();
    Some((loss(problem, &found)?, found))
}

/// How each of `here`, which is `function` of `at`, changes with each of `at`.
pub fn slopes(at: &[f64], here: &[f64], function: impl Fn(&[f64]) -> Option<Vec<f64>>) -> DMatrix<f64> {
    let mut slopes = DMatrix::zeros(here.len(), at.len());
    for constant in 0..at.len() {
        // A constant at the top of its range can only be stepped down.
        let stepped = [STEP, -STEP].into_iter().find_map(|step| {
            let mut moved = at.to_vec();
            moved[constant] += step;
            Some((step, function(&moved)?))
        });
        let Some((step, there)) = stepped else { continue };
        (0..here.len()).for_each(|row| slopes[(row, constant)] = (there[row] - here[row]) / step);
    }
    slopes
}

impl Descent<'_, '_> {
    fn logarithms(&self) -> Vec<f64> {
        self.start.iter().zip(self.moves.iter()).map(|(start, moved)| start + moved).collect()
    }
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Descent<'_, '_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, moves: &DVector<f64>) {
        self.moves.copy_from(moves);
    }

    fn params(&self) -> DVector<f64> {
        self.moves.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        // A step to where the model has no answer is a very bad one, from which the solver backs off.
        Some(residuals(self.problem, &self.logarithms()).unwrap_or_else(|| vec![1e3; self.count]).into())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let at = self.logarithms();
        Some(slopes(&at, &residuals(self.problem, &at)?, |moved| residuals(self.problem, moved)))
    }
}
