//! Fitted constants with their uncertainty, as reports show them and as files keep them.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use superstep_analyzer::fitting::{Solution, Uncertainty};
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic};

use super::page::Page;

#[derive(Serialize)]
pub struct Constant {
    name: String,
    #[serde(skip)]
    dimension: Dimension,
    /// In SI units, like the ends of its 95% interval.
    value: f64,
    low: Option<f64>,
    high: Option<f64>,
    is_pinned: bool,
    /// Another that can make up for a change in it.
    trades_with: Option<String>,
}

impl Constant {
    pub fn all(names: &[(&str, Dimension)], Solution { values, uncertainty, .. }: &Solution) -> Vec<Constant> {
        let constant = |(at, (&(name, dimension), &value)): (usize, (&(&str, Dimension), &f64))| {
            let (factor, is_pinned) = (uncertainty.factor(at), uncertainty.is_pinned(at));
            let trades_with = uncertainty.rival(at).filter(|_| !is_pinned).map(|other| names[other].0.to_string());
            let (low, high) = factor.map(|factor| (value / factor, value * factor)).unzip();
            Constant { name: name.to_string(), dimension, value, low, high, is_pinned, trades_with }
        };
        names.iter().zip(values).enumerate().map(constant).collect()
    }

    pub fn write(page: &mut Page<'_>, constants: &[Constant]) -> io::Result<()> {
        let row = |constant: &Constant| {
            let show = |value| units::show(value, constant.dimension, 3);
            let interval = match (constant.low.zip(constant.high), &constant.trades_with) {
                (Some((low, high)), _) => format!("{} to {}", show(low), show(high)),
                (None, Some(other)) => format!("not pinned down: the runs cannot tell it from {other}"),
                (None, None) => "not pinned down: the runs say too little about it".to_string(),
            };
            vec![constant.name.clone(), show(constant.value), interval]
        };
        page.table(&["<constant", "value", "<95% interval"], constants.iter().map(row))
    }
}

/// Part of two stored formats, so its keys never change.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredUncertainty {
    log_scatter: f64,
    degrees_of_freedom: usize,
    log_covariance: Vec<Vec<f64>>,
}

impl StoredUncertainty {
    pub fn check(&self, constants: usize, path: &Path) -> Result<(), Diagnostic> {
        let all = &self.log_covariance;
        let is_valid =
            all.len() == constants && all.iter().enumerate().all(|(at, row)| row.len() == constants && row[at] >= 0.0);
        let message =
            format!("cannot read `{}`: `log_covariance` does not suit its {constants} constants", path.display());
        if is_valid { Ok(()) } else { Err(Diagnostic::error(Code::File, message).help("fit again")) }
    }
}

impl From<&Uncertainty> for StoredUncertainty {
    fn from(Uncertainty { covariance, scatter, freedom }: &Uncertainty) -> StoredUncertainty {
        StoredUncertainty { log_scatter: *scatter, degrees_of_freedom: *freedom, log_covariance: covariance.clone() }
    }
}

impl From<&StoredUncertainty> for Uncertainty {
    fn from(stored: &StoredUncertainty) -> Uncertainty {
        Uncertainty {
            covariance: stored.log_covariance.clone(),
            scatter: stored.log_scatter,
            freedom: stored.degrees_of_freedom,
        }
    }
}
