//! Fit files. `docs/calibration.md` describes the format, and every later release must read this one.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use superstep_analyzer::fitting::Solution;
use superstep_core::{Code, Diagnostic};

use super::free::Free;
use super::trial::Start;
use crate::cli::input::{ModelArgs, ModelName};
use crate::cli::uncertainty::StoredUncertainty;
use crate::cli::versioned::Format;
use crate::model::name_in;
use crate::study::{FIT_ORIGIN, Study};
use crate::{Machine, Model};

const FORMAT: Format = Format { name: "superstep-fit", version: 1, noun: "fit", writer: "superstep fit --out" };

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fit {
    format: String,
    version: u32,
    pub program: String,
    pub machine: String,
    /// The flags that the fit was made with, which hold again where it is used.
    pub machine_flag: Option<String>,
    pub model_flag: Option<ModelName>,
    set_flags: Vec<String>,
    pub(super) values: Vec<Value>,
    /// The least and the most of `p` and of each other param that is a number, over the runs.
    pub(super) range: BTreeMap<String, [f64; 2]>,
    pub(super) uncertainty: StoredUncertainty,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Value {
    pub name: String,
    pub expression: String,
}

impl Fit {
    pub(super) fn new(
        (study, args): (&Study, &ModelArgs),
        free: &[Free],
        starts: &[Start],
        solution: &Solution,
    ) -> Fit {
        let is_free = |name: &str| free.iter().any(|free| free.name == name);
        let mut range: BTreeMap<String, [f64; 2]> = BTreeMap::new();
        for Start { study, prediction } in starts {
            let params = study
                .program
                .params
                .iter()
                .zip(&prediction.params)
                .filter_map(|(param, value)| Some((&*param.name, (*value)?)));
            for (name, value) in params
                .chain([("p", prediction.ranks.into())])
                .filter(|(name, value)| !is_free(name) && value.is_finite())
            {
                let [least, most] = range.entry(name.to_string()).or_insert([value; 2]);
                (*least, *most) = (least.min(value), most.max(value));
            }
        }
        let value = |(free, &value): (&Free, &f64)| Value { name: free.name.clone(), expression: free.show(value, 9) };
        Fit {
            format: FORMAT.name.to_string(),
            version: FORMAT.version,
            program: study.program.name.clone(),
            machine: study.machine.name.clone(),
            machine_flag: args.machine.clone(),
            model_flag: args.model,
            set_flags: args.set.iter().filter(|setting| !is_free(name_in(setting))).cloned().collect(),
            values: free.iter().zip(&solution.values).map(value).collect(),
            range,
            uncertainty: (&solution.uncertainty).into(),
        }
    }

    pub fn read(path: &Path) -> Result<Fit, Diagnostic> {
        let fit: Fit = FORMAT.read(path)?;
        fit.uncertainty.check(fit.values.len(), path)?;
        Ok(fit)
    }

    /// Gives the model each value that the command line does not. Another program takes only the machine's.
    pub fn apply(&self, model: &mut Model, machine: &Machine) -> Result<(), Diagnostic> {
        let refusal = |kind: &str, own: &str, other: &str| {
            Diagnostic::error(Code::Name, format!("the fit is for the {kind} `{own}`, and this is `{other}`"))
        };
        if machine.name() != self.machine {
            return Err(refusal("machine", &self.machine, machine.name())
                .help("choose that one with `--machine`, or fit again"));
        }
        let programs = model.document.module.default_programs();
        let program = model
            .program
            .as_deref()
            .or(programs.first().copied().filter(|_| programs.len() == 1))
            .unwrap_or(&self.program);
        let (program, is_of_machine) = (program.to_string(), |name: &str| name.starts_with("machine."));
        if program != self.program && !self.values.iter().all(|value| is_of_machine(&value.name)) {
            return Err(
                refusal("program", &self.program, &program).help("only a fit of machine settings alone suits another")
            );
        }
        let values = self.values.iter().map(|value| format!("{}={}", value.name, value.expression));
        for setting in values
            .chain(self.set_flags.iter().cloned())
            .filter(|setting| program == self.program || is_of_machine(setting))
        {
            if model.settings.iter().all(|(_, given)| name_in(given) != name_in(&setting)) {
                model.settings.push((FIT_ORIGIN, setting));
            }
        }
        model.program = Some(program);
        Ok(())
    }
}
