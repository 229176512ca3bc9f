//! A plan that can be kept, and followed later.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use superstep_analyzer::power::plan::Plan as Levels;
use superstep_analyzer::{Job, Options, Prediction, Quota};
use superstep_core::{Code, Diagnostic, Remedy, Sources};
use superstep_formats::file::{self, Kind};
use superstep_formats::plan::{FORMAT, PlanFile};
use superstep_optimizer::dvfs::Trial;

use crate::Error;
use crate::study::Study;

/// The frequency of each rank at each point of one run. It holds under any seed, and any other run refuses it.
///
/// Cloning is cheap. `docs/frequency-planning.md` describes its file.
#[derive(Clone)]
pub struct Plan {
    file: Arc<PlanFile>,
    /// What messages call it.
    name: String,
    /// The files that it was made from, which saving it must not replace.
    inputs: Sources,
}

/// A run under a plan.
pub(crate) struct Replay {
    /// The plan, as the analyzer follows it.
    pub plan: Levels,
    pub prediction: Prediction,
    pub warning: Option<Diagnostic>,
}

impl Plan {
    /// `baseline` comes from [`Job::baseline_for_plans`].
    pub(crate) fn new(study: &Study, baseline: &Prediction, trial: &Trial) -> Plan {
        let file = Arc::new(PlanFile::new(study.job(), baseline, trial));
        Plan { file, name: "the plan".to_string(), inputs: study.sources.clone() }
    }

    /// Reads a plan that was saved.
    ///
    /// # Errors
    /// The file cannot be read, is no plan, or is from a newer release.
    pub fn open(path: impl AsRef<Path>) -> Result<Plan, Error> {
        let path = path.as_ref();
        let file = Arc::new(PlanFile::read(path).map_err(Error::unplaced)?);
        Ok(Plan { file, name: format!("`{}`", path.display()), inputs: Sources::default() })
    }

    /// Writes it to a file, whole or not at all.
    ///
    /// # Errors
    /// The file cannot be written, is one that the plan was made from, or holds a model or another format.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        file::write(path.as_ref(), Kind::Stored(&FORMAT), &self.inputs, |out| file::json(out, &*self.file))
            .map_err(Error::unplaced)
    }

    /// Follows it in `study`, unless it was made for another run. Each analysis has all of `quota`'s caps.
    pub(crate) fn replay(&self, study: &Study, quota: &Quota<'_>) -> superstep_analyzer::Result<Replay> {
        let asked = study.job();
        // Only the seed that the figures were stored for can show that the model is still the same.
        let seed = self.file.seed().unwrap_or(asked.options.seed);
        let job = Job { options: Options { seed, ..asked.options }, ..asked };
        let baseline = quota.afresh(|quota| job.baseline_for_plans(quota))?;
        let plan = self.file.plan_for(job, &baseline).map_err(|why| self.mismatch(&why))?;
        let mut prediction = quota
            .afresh(|quota| Job { plan: Some(&plan), ..job }.predict(quota))
            .map_err(|error| if error.code == Code::Value { self.mismatch(&error.message) } else { error })?;
        self.file.check_planned(&prediction).map_err(|why| self.mismatch(&why))?;
        if seed != asked.options.seed {
            drop((baseline, prediction));
            prediction = quota.afresh(|quota| Job { plan: Some(&plan), ..asked }.predict(quota))?;
        }
        let warning = (!self.file.has_current_rules()).then(|| {
            let message = format!("{} was made under other cost rules, so its figures are not compared", self.name);
            Diagnostic::warning(Code::Value, message)
        });
        Ok(Replay { plan, prediction, warning })
    }

    fn mismatch(&self, why: &str) -> Box<Diagnostic> {
        Diagnostic::error(Code::Value, format!("{} was made for another model or machine: {why}", self.name))
            .remedy("give the flags that it was made with, or make a new one with", Remedy::RunAndSave("plan"))
            .into()
    }
}

/// Without its levels, of which there may be millions.
impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("name", &self.name).finish_non_exhaustive()
    }
}
