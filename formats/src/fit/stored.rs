//! Fit files. `docs/calibration.md` describes the format, and every later release must read this one.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use superstep_analyzer::CostModel;
use superstep_core::Diagnostic;

use crate::uncertainty::StoredUncertainty;
use crate::versioned::Format;

/// The whole file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fit {
    /// The name of [`Fit::FORMAT`].
    pub format: String,
    /// Its version.
    pub version: u32,
    /// The program's name.
    pub program: String,
    /// The machine's name.
    pub machine: String,
    /// The name or file by which the machine was chosen, unless it was the model's default.
    #[serde(rename = "machine_flag")]
    pub machine_choice: Option<String>,
    /// The cost model, if one was chosen.
    #[serde(rename = "model_flag")]
    pub cost_model: Option<CostModelName>,
    /// Each `NAME=EXPR` that was set for all the runs.
    #[serde(rename = "set_flags")]
    pub settings: Vec<String>,
    /// The constants that were found.
    pub values: Vec<Value>,
    /// The least and the most, over the runs, of `p`, of each param that is a number and of each setting with a column.
    pub range: BTreeMap<String, [f64; 2]>,
    /// The smallest run.
    pub witness: Witness,
    /// How sure `values` are.
    pub uncertainty: StoredUncertainty,
}

/// A cost model.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CostModelName {
    /// `bsp`
    Bsp,
    /// `loggp`
    LogGp,
}

/// One run with the time that the fitted model gave it, to tell later whether the model is still the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Witness {
    /// The expression of each param or setting that the run gives.
    pub point: BTreeMap<String, String>,
    /// The seed of its random draws.
    pub seed: u64,
    /// Its time.
    pub time_s: f64,
}

/// A fitted constant.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Value {
    /// The name of the param or setting.
    pub name: String,
    /// Its value, in the language.
    pub expression: String,
}

impl Fit {
    /// What marks a file as a fit.
    pub const FORMAT: Format = Format { name: "superstep-fit", version: 1, noun: "fit" };

    /// Reads a fit file.
    ///
    /// # Errors
    /// It cannot be read, or is no fit that this release knows.
    pub fn read(path: &Path) -> Result<Fit, Diagnostic> {
        let mut fit: Fit = Fit::FORMAT.read(path)?;
        // A machine's file was named from where the fit was made, which is mostly where the fit lies.
        if let Some(choice) = &mut fit.machine_choice {
            let file = choice.strip_suffix(&format!(":{}", fit.machine)).unwrap_or(choice);
            if !Path::new(file).exists() && path.with_file_name(file).is_file() {
                *choice = path.with_file_name(&*choice).display().to_string();
            }
        }
        fit.uncertainty.check(fit.values.len(), path)?;
        Ok(fit)
    }
}

impl From<CostModelName> for CostModel {
    fn from(name: CostModelName) -> CostModel {
        match name {
            CostModelName::Bsp => CostModel::Bsp,
            CostModelName::LogGp => CostModel::LogGp,
        }
    }
}

impl From<CostModel> for CostModelName {
    fn from(model: CostModel) -> CostModelName {
        match model {
            CostModel::Bsp => CostModelName::Bsp,
            CostModel::LogGp => CostModelName::LogGp,
        }
    }
}
