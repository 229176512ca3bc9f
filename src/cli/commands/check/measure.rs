//! Each program at each of its points.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use superstep_analyzer::{Activity, Limits, Prediction, Quota, RULES_VERSION, Verdict};
use superstep_core::graph::Metric;
use superstep_core::{Code, Diagnostic, Sources, Span};

use super::baseline::{Costs, Entry, Key};
use super::config::Settings;
use super::coverage::is_called;
use super::discovery::{Discovery, Found};
use super::paths;
use crate::cli::input::ModelArgs;
use crate::cli::progress::Progress;
use crate::model::Setting;
use crate::parallel;
use crate::study::Study;
use crate::sweep::axis as vary;
use crate::{Error, Machine, Model};

/// A file as it is shown, and a line.
pub type Place = (String, usize);

pub struct Budget {
    pub text: String,
    pub metric: Metric,
    pub place: Place,
    pub verdict: Verdict,
    pub costliest: Option<(String, Place)>,
}

/// One program at one point.
pub struct Run {
    pub entry: Entry,
    pub place: Place,
    pub phase_places: BTreeMap<String, Place>,
    pub budgets: Vec<Budget>,
    warnings: Vec<(Diagnostic, Sources)>,
}

#[derive(Default)]
pub struct Measured {
    pub runs: Vec<Run>,
    pub broken: Vec<(PathBuf, Error)>,
    pub warnings: Vec<(Diagnostic, Sources)>,
    /// See [`Discovery::whole_crates`].
    pub whole_crates: Vec<Vec<PathBuf>>,
}

impl Measured {
    pub fn has_program(&self, key: &Key) -> bool {
        self.runs.iter().any(|run| run.entry.key.shares_program(key))
    }

    pub fn has_machine(&self, name: &str) -> bool {
        self.runs.iter().any(|run| run.entry.key.machine == name)
    }
}

struct Task {
    file: PathBuf,
    key: Key,
    model: Model,
    machine: Machine,
    /// The budgets that are for this point.
    budgets: Vec<usize>,
}

/// A value for each of some names.
type Point = BTreeMap<String, String>;

fn split(setting: &str) -> (String, String) {
    let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
    (name.trim().to_string(), value.trim().to_string())
}

pub fn all(settings: &Settings, flags: &ModelArgs) -> Result<Measured, Error> {
    let (Discovery { mut programs, mut broken, project, whole_crates, .. }, mut seen) =
        (Discovery::new(settings), BTreeSet::new());
    let is_wanted = |found: &Found| is_called(&found.names.1, flags.program.as_deref());
    programs.retain(|found| is_wanted(found) && seen.insert((paths::absolute(&found.file), found.names.1.clone())));
    let mut flags = flags.clone();
    flags.machine.clone_from(&settings.machine);
    let (mut tasks, mut applied) = (Vec::new(), BTreeSet::new());
    for found in &programs {
        let chosen = flags.choose(Model {
            program: Some(found.names.0.clone()),
            project: Some(project.clone()),
            ..Model::new(found.document.clone())
        });
        match chosen.and_then(|chosen| tasks_of(found, chosen, (settings, &flags), &mut applied)) {
            Ok(own) => tasks.extend(own),
            Err(error) => broken.push((found.file.clone(), error)),
        }
    }
    let axes = settings
        .grids
        .iter()
        .filter(|grid| grid.must_apply)
        .flat_map(|grid| grid.axes.iter().map(|axis| (grid.program.clone(), axis.name.clone())));
    let mut asked = axes.chain(flags.set.iter().map(|setting| (None, split(setting).0)));
    if let Some((program, name)) =
        asked.find(|asked| !applied.contains(asked)).filter(|_| broken.is_empty() && !programs.is_empty())
    {
        let called = program.map(|program| format!(" is called `{program}` and")).unwrap_or_default();
        broken.push((
            PathBuf::new(),
            Error::unplaced(Diagnostic::error(Code::Name, format!("no program{called} has a param `{name}`"))),
        ));
    }

    let (progress, mut measured) =
        (Progress::new("checking"), Measured { broken, whole_crates, ..Measured::default() });
    let mut warned = BTreeSet::new();
    for (task, outcome) in tasks.iter().zip(parallel::map(&tasks, flags.limits(), &progress.monitor(), measure)) {
        match outcome {
            Ok(mut run) => {
                let is_new = |(warning, sources): &(Diagnostic, Sources)| {
                    warned.insert(crate::Message::new(warning, sources).to_string())
                };
                measured.warnings.extend(std::mem::take(&mut run.warnings).into_iter().filter(is_new));
                measured.runs.push(run);
            }
            Err(mut error) => {
                error.diagnostics.iter_mut().for_each(|found| found.message += &format!(" (in {})", task.key.run()));
                measured.broken.push((task.file.clone(), error));
            }
        }
    }
    let mut shown = BTreeSet::new();
    measured.broken.retain(|(_, error)| shown.insert(error.to_string()));
    Ok(measured)
}

/// `applied` gathers each name that has been set, with the program that it was asked for.
fn tasks_of(
    found: &Found,
    (mut model, machine): (Model, Machine),
    (settings, flags): (&Settings, &ModelArgs),
    applied: &mut BTreeSet<(Option<String>, String)>,
) -> Result<Vec<Task>, Error> {
    // A fit's values are no part of a key, so that a new fit is compared with the old.
    let given = std::mem::take(&mut model.settings);
    let study = Study::new(&Model { fit: None, ..model.clone() }, &machine)?;
    let mut has = |program: &Option<String>, name: &str| {
        let has = name.starts_with("machine.") || study.program.params.iter().any(|param| param.name == name);
        applied.extend(has.then(|| (program.clone(), name.to_string())));
        has
    };
    let base: Point = given.iter().map(|setting| split(&setting.text)).filter(|(name, _)| has(&None, name)).collect();
    let at =
        |point: &mut dyn Iterator<Item = (String, String)>| base.clone().into_iter().chain(point).collect::<Point>();
    let mut points: Vec<(Point, Option<usize>)> = vec![(base.clone(), None)];
    for (index, budget) in study.program.budgets.iter().enumerate() {
        points.push((at(&mut budget.point.iter().map(|set| split(study.sources.text(set.span())))), Some(index)));
    }
    for grid in settings.grids.iter().filter(|grid| is_called(&found.names.1, grid.program.as_deref())) {
        let axes: Vec<_> = grid.axes.iter().filter(|axis| has(&grid.program, &axis.name)).collect();
        let all = vary::points(&axes).map_err(|why| Error::unplaced(Diagnostic::error(Code::Value, why)))?;
        points.extend(all.into_iter().map(|point| (at(&mut point.into_iter()), None)));
    }

    let options = [
        ("--model", model.chosen_cost_model().map(|model| model.name().to_string())),
        ("--seed", flags.seed.map(|seed| seed.to_string())),
    ];
    let mut tasks: BTreeMap<Key, Task> = BTreeMap::new();
    let file = paths::relative(&settings.home(), &found.file);
    for (point, budget) in points {
        let params = point.iter().map(|(name, value)| (name.clone(), vary::canonical(value)));
        let params =
            params.chain(options.iter().filter_map(|(flag, value)| Some((flag.to_string(), value.clone()?)))).collect();
        let key =
            Key { file: file.clone(), program: found.names.1.clone(), machine: machine.name().to_string(), params };
        let settings = point
            .iter()
            .map(|(name, value)| Setting::new(superstep_core::SetBy::Point, format!("{name}={value}")))
            .collect();
        let task = Task {
            file: found.file.clone(),
            key: key.clone(),
            model: Model { settings, ..model.clone() },
            machine: machine.clone(),
            budgets: Vec::new(),
        };
        tasks.entry(key).or_insert(task).budgets.extend(budget);
    }
    Ok(tasks.into_values().collect())
}

fn measure(task: &Task, limits: Limits) -> Result<Run, Error> {
    let (study, quota) = (Study::new(&task.model, &task.machine)?, Quota::new(limits, &|_| {}));
    let job = study.job();
    let run = job.predict(&quota).map_err(|error| study.error(*error))?;
    let place = |span: Span| {
        let (file, line) = study.sources.line(span);
        (paths::relative(Path::new("."), Path::new(file)), line)
    };
    let budgets = task.budgets.iter().map(|&index| {
        let (budget, origin) = (&study.program.budgets[index], study.origin());
        let verdict = job.verdict(index, Some(&run), origin, &quota).map_err(|error| study.error(*error))?;
        let costliest = verdict.costliest.clone().map(|(name, span)| (name, place(span)));
        Ok(Budget {
            text: study.budget_text(index),
            metric: budget.metric,
            place: place(budget.span),
            verdict,
            costliest,
        })
    });
    let budgets = budgets.collect::<Result<_, Error>>()?;
    let waiting = Activity::Waiting as usize;
    let total = Costs {
        time_s: run.time,
        waiting_s: run.parts[waiting],
        energy_j: run.energy,
        bytes: run.bytes,
        messages: run.messages as f64,
    };
    let rows = || phase_names(&run, &study.sources).into_iter().zip(&run.rows);
    let costs = |row: &superstep_analyzer::Row| Costs {
        time_s: row.time(),
        waiting_s: row.parts[waiting],
        energy_j: row.energy,
        bytes: row.bytes,
        messages: row.messages as f64,
    };
    let [program_hash, machine_hash] =
        [study.program.fingerprint(), study.machine.fingerprint()].map(|hash| format!("{hash:016x}"));
    let phases = rows().map(|(name, row)| (name, costs(row))).collect();
    // A point may well repeat a default, or not matter to every program.
    let is_in_a_file = |warning: &Diagnostic| {
        warning.span().is_some_and(|span| study.sources.set_by(span) != Some(superstep_core::SetBy::Point))
    };
    Ok(Run {
        entry: Entry { key: task.key.clone(), cost_rules: RULES_VERSION, program_hash, machine_hash, total, phases },
        place: place(study.program.span),
        phase_places: rows().map(|(name, row)| (name, place(row.span))).collect(),
        budgets,
        warnings: study
            .model_warnings(&run)
            .into_iter()
            .filter(is_in_a_file)
            .map(|warning| (warning, study.sources.clone()))
            .collect(),
    })
}

/// For each row, a name that does not depend on its line: `outer/inner`, with `#2` for the second of one name.
fn phase_names(run: &Prediction, sources: &Sources) -> Vec<String> {
    let mut order: Vec<usize> = (0..run.rows.len()).collect();
    order.sort_by_key(|&at| (run.rows[at].depth, sources.line(run.rows[at].span), run.rows[at].span.range().start));
    let (mut names, mut counts) = (vec![String::new(); order.len()], BTreeMap::<String, usize>::new());
    for (at, row) in order.into_iter().map(|at| (at, &run.rows[at])) {
        let name = row.parent.map_or(row.name.clone(), |parent| format!("{}/{}", names[parent], row.name));
        let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        names[at] = if count == 1 { name } else { format!("{name}#{count}") };
    }
    names
}
