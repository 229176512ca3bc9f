//! Fit files. `docs/calibration.md` describes the format, and every later release must read this one.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use superstep_calibration::fitting::Solution;
use superstep_core::{Code, Diagnostic, Sources, units};

use super::free::Free;
use super::runs::Run;
use super::trial::{self, Start};
use crate::cli::diagnostics;
use crate::cli::input::{ModelArgs, ModelName};
use crate::cli::render::page::time;
use crate::model::name_in;
use crate::study::FIT_ORIGIN;
use crate::{Machine, Model};
use superstep_formats::uncertainty::StoredUncertainty;
use superstep_formats::versioned::Format;

const FORMAT: Format = Format { name: "superstep-fit", version: 1, noun: "fit" };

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
    /// The least and the most of `p` of each other param that is a number, and of each setting that had a column, over the runs.
    pub(super) range: BTreeMap<String, [f64; 2]>,
    witness: Witness,
    pub(super) uncertainty: StoredUncertainty,
}

/// One run with the time that the fitted model gave it, to tell later whether the model is still the same.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Witness {
    point: BTreeMap<String, String>,
    seed: u64,
    time_s: f64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Value {
    pub name: String,
    pub expression: String,
}

impl Fit {
    /// The smallest run comes first.
    pub(super) fn new(
        args: &ModelArgs,
        free: &[Free],
        (runs, starts): (&[Run], &[Start]),
        solution: &Solution,
        witness_time_s: f64,
    ) -> Fit {
        let study = &starts[0].study;
        let is_free = |name: &str| free.iter().any(|free| free.name == name);
        let mut range: BTreeMap<String, [f64; 2]> = BTreeMap::new();
        for (run, Start { study, prediction }) in runs.iter().zip(starts) {
            let settings = run.point.iter().filter(|(name, _)| name.starts_with("machine."));
            let settings = settings.filter_map(|(name, value)| Some((name.as_str(), units::parse_any(value)?.0)));
            let params = study
                .program
                .params
                .iter()
                .zip(&prediction.params)
                .filter_map(|(param, value)| Some((&*param.name, (*value)?)));
            for (name, value) in params
                .chain(settings)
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
            set_flags: args
                .set
                .iter()
                .filter(|setting| !is_free(name_in(setting)) && !runs.iter().all(|run| run.gives(name_in(setting))))
                .cloned()
                .collect(),
            values: free.iter().zip(&solution.values).map(value).collect(),
            range,
            witness: Witness {
                point: runs[0]
                    .point
                    .iter()
                    .cloned()
                    .chain([("p".to_string(), starts[0].prediction.ranks.to_string())])
                    .collect(),
                seed: args.seed.unwrap_or(0),
                time_s: witness_time_s,
            },
            uncertainty: (&solution.uncertainty).into(),
        }
    }

    pub fn read(path: &Path) -> Result<Fit, Diagnostic> {
        let mut fit: Fit = FORMAT.read(path)?;
        // A machine's file was named from where the fit was made, which is mostly where the fit lies.
        if let Some(flag) = &mut fit.machine_flag {
            let file = flag.strip_suffix(&format!(":{}", fit.machine)).unwrap_or(flag);
            if !Path::new(file).exists() && path.with_file_name(file).is_file() {
                *flag = path.with_file_name(&*flag).display().to_string();
            }
        }
        fit.uncertainty.check(fit.values.len(), path)?;
        Ok(fit)
    }

    fn settings(&self) -> impl Iterator<Item = String> {
        self.values
            .iter()
            .map(|value| format!("{}={}", value.name, value.expression))
            .chain(self.set_flags.iter().cloned())
    }

    fn change_warning(&self, model: &Model, machine: &Machine) -> Option<Diagnostic> {
        let Witness { point, seed, time_s } = &self.witness;
        let mut model = Model {
            settings: self.settings().map(|setting| (FIT_ORIGIN, setting)).collect(),
            ..model.clone().seed(*seed)
        };
        model.options.model = self.model_flag.map(Into::into);
        let now = trial::analyze(&model, machine, &Vec::from_iter(point.clone()), model.limits).ok()?.prediction.time;
        let message = format!(
            "the model or its machine has changed since the fit: a run that it gave {} now takes {}",
            time(*time_s),
            time(now)
        );
        ((now / time_s - 1.0).abs() > 0.005)
            .then(|| Diagnostic::warning(Code::Value, message).help("if the real ones have not, fit again"))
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
        let programs = model.document().map(|document| document.module.default_programs()).unwrap_or_default();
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
        if program == self.program {
            diagnostics::show(self.change_warning(model, machine).as_slice(), &Sources::default());
        }
        for setting in self.settings().filter(|setting| program == self.program || is_of_machine(setting)) {
            if model.settings.iter().all(|(_, given)| name_in(given) != name_in(&setting)) {
                model.settings.push((FIT_ORIGIN, setting));
            }
        }
        model.program = Some(program);
        Ok(())
    }
}
