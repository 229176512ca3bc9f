//! How far a forecast may be out. The constants come from published runs: `cargo bench --bench accuracy` checks them.
//!
//! What goes wrong beyond the runs is mostly the exponent of the scaling, so the logarithm of the error grows with that of
//! the reach.

use super::Law;

/// The error in that exponent that 8 forecasts in 10 stay within, where the runs follow the law exactly.
const STRONG: f64 = 0.26;
const WEAK: f64 = 0.08;
/// The same between two runs, for the reach from the nearer.
const BETWEEN: f64 = 0.11;
/// The same as [`STRONG`], for 95 in 100.
const STRONG_95: f64 = 0.54;

/// How much faster the error grows for each unit of misfit.
const MISFIT_WEIGHT: f64 = 5.0;
/// The misfit that two runs are taken to hide.
const USUAL_MISFIT: f64 = 0.05;
/// Runs are taken to vary at least this much.
const LEAST_SCATTER: f64 = 0.02;
/// The standard deviations either way that hold 80%.
const DEVIATIONS: f64 = 1.2816;
/// A wider range says no more.
const WIDEST: f64 = 1e6;

/// Where a size lies among the runs.
pub(super) struct Place {
    pub law: Law,
    /// How many times larger or smaller than the nearest run it is.
    pub reach: f64,
    pub is_between: bool,
    /// The largest run over the smallest.
    pub span: f64,
}

impl Place {
    pub fn factor(&self, misfit: Option<f64>, scatter: Option<f64>) -> f64 {
        let exponent = match self.law {
            Law::Strong if self.is_between => BETWEEN,
            Law::Strong => STRONG,
            Law::Weak => WEAK,
        };
        // A new run has its own scatter, and that of the old ones tilts the curve, the more the closer they lie.
        let tilt = std::f64::consts::SQRT_2 * self.reach.ln() / self.span.ln();
        let noise = DEVIATIONS * scatter.unwrap_or(0.0).max(LEAST_SCATTER) * tilt.hypot(1.0);
        form_error(exponent, misfit.unwrap_or(USUAL_MISFIT), self.reach).hypot(noise).exp().min(WIDEST)
    }
}

fn form_error(exponent: f64, misfit: f64, reach: f64) -> f64 {
    exponent * (1.0 + MISFIT_WEIGHT * misfit) * reach.ln()
}

/// The logarithm of the factor by which the form of any fitted model may be out, 95 times in 100, at so many times the
/// size of its largest run.
pub fn form_error_95(misfit: f64, reach: f64) -> f64 {
    form_error(STRONG_95, misfit, reach)
}
