//! Plan files. `docs/frequency-planning.md` describes the format, and every later release must read this one.
//!
//! A plan is tied to its model and machine by what they cost, and not by their text. So comments and moved lines do
//! not matter, and a change in any file that they use does.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use superstep_analyzer::power::plan::{BaseLevels, Order, Plan, TaskLevels, TaskSchedule, phases_of};
use superstep_analyzer::{Job, Prediction, Quota, RULES_VERSION, Result};
use superstep_core::{Code, Diagnostic};
use superstep_optimizer::dvfs::{Point, Trial};

use crate::cli::output;
use crate::study::Study;
use superstep_formats::versioned::Format;

const FORMAT: Format = Format { name: "superstep-plan", version: 1, noun: "plan" };

/// `List` is one rank's paces.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File<List> {
    format: String,
    version: u32,
    cost_rules: u32,
    made_for: Subject,
    baseline: Figures,
    planned: Figures,
    homes: StoredHomes,
    rests: bool,
    paces: Option<StoredPaces<List>>,
}

type StoredPace = (u8, u8, f64);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Subject {
    program: String,
    machine: String,
    model: String,
    ranks: u32,
    nodes: u32,
    /// Absent where the run has no random draws.
    seed: Option<u64>,
    params: BTreeMap<String, Option<f64>>,
    switch_time_s: f64,
    levels: Vec<StoredLevel>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLevel {
    frequency_hz: f64,
    speed: f64,
    busy_w: f64,
    idle_w: f64,
    wait_w: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Figures {
    time_s: f64,
    energy_j: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum StoredHomes {
    AsWritten,
    Job(u8),
    Phases { outside: u8, own: Vec<(String, Option<u8>)> },
    Ranks(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredPaces<List> {
    InRunOrder(Vec<List>),
    InTextOrder(Vec<List>),
}

impl From<Point> for Figures {
    fn from(point: Point) -> Figures {
        Figures { time_s: point.time, energy_j: point.energy }
    }
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}

impl Subject {
    /// `baseline` comes from [`Job::baseline_for_plans`].
    fn new(study: &Study, baseline: &Prediction) -> Subject {
        let per_node = f64::from(baseline.ranks_per_node);
        let levels = baseline.levels().iter().map(|level| {
            let [busy_w, idle_w, wait_w] = [level.busy, level.idle, level.wait].map(|watts| watts * per_node);
            StoredLevel { frequency_hz: level.hertz, speed: level.speed, busy_w, idle_w, wait_w }
        });
        Subject {
            program: study.program.name.clone(),
            machine: study.machine.name.clone(),
            model: baseline.model.name().to_string(),
            ranks: baseline.ranks,
            nodes: baseline.nodes,
            seed: baseline.is_random.then_some(study.job().options.seed),
            params: study.program.params.iter().map(|param| param.name.clone()).zip(baseline.params.clone()).collect(),
            switch_time_s: baseline.switch_time.unwrap_or_default(),
            levels: levels.collect(),
        }
    }

    /// The first way in which this run is not the one that the plan was made for.
    fn difference(&self, now: &Subject) -> Option<String> {
        let seed = |subject: &Subject| subject.seed.map_or("none".to_string(), |seed| seed.to_string());
        let plain = [
            ("the program", self.program.clone(), now.program.clone()),
            ("the machine", self.machine.clone(), now.machine.clone()),
            ("the cost model", self.model.clone(), now.model.clone()),
            ("the number of ranks", self.ranks.to_string(), now.ranks.to_string()),
            ("the number of nodes", self.nodes.to_string(), now.nodes.to_string()),
            ("the seed", seed(self), seed(now)),
        ];
        let params = self.params.iter().filter_map(|(name, then)| {
            let (then, now) = then.zip(*now.params.get(name)?).filter(|&(then, now)| !is_close(then, now))?;
            Some(format!("`{name}` was {then}, and is {now}"))
        });
        let figures = |subject: &Subject| -> Vec<f64> {
            let levels =
                subject.levels.iter().flat_map(|at| [at.frequency_hz, at.speed, at.busy_w, at.idle_w, at.wait_w]);
            levels.chain([subject.switch_time_s]).collect()
        };
        let same_levels = self.levels.len() == now.levels.len()
            && figures(self).into_iter().zip(figures(now)).all(|(a, b)| is_close(a, b));
        let levels = (!same_levels).then(|| "the machine's levels or its switch time have changed".to_string());
        let plain = plain.into_iter().filter(|(_, then, now)| then != now);
        plain.map(|(what, then, now)| format!("{what} was {then}, and is {now}")).chain(params).chain(levels).next()
    }
}

pub fn write(
    out: &mut dyn Write,
    study: &Study,
    baseline: &Prediction,
    Trial { plan, point }: &Trial,
) -> io::Result<()> {
    let homes = match &plan.base {
        BaseLevels::AsWritten => StoredHomes::AsWritten,
        &BaseLevels::Job(level) => StoredHomes::Job(level),
        BaseLevels::Phases { outside, own } => {
            let names = phases_of(&study.program.graph).into_iter().map(|phase| phase.name);
            StoredHomes::Phases { outside: *outside, own: names.zip(own.iter().copied()).collect() }
        }
        BaseLevels::Ranks(each) => StoredHomes::Ranks(each.clone()),
    };
    // One line for each rank.
    let list = |own: &Vec<TaskLevels>| {
        to_raw_value(&own.iter().map(|pace| (pace.levels[0], pace.levels[1], pace.share)).collect::<Vec<StoredPace>>())
    };
    let paces = plan.tasks.as_ref().map(|TaskSchedule { order, ranks }| {
        let lists = ranks.iter().map(list).collect::<serde_json::Result<Vec<Box<RawValue>>>>();
        lists.map(if *order == Order::Run { StoredPaces::InRunOrder } else { StoredPaces::InTextOrder })
    });
    let file = File {
        format: FORMAT.name.to_string(),
        version: FORMAT.version,
        cost_rules: RULES_VERSION,
        made_for: Subject::new(study, baseline),
        baseline: Point::of(baseline).into(),
        planned: (*point).into(),
        homes,
        rests: plan.scales_waits,
        paces: paces.transpose()?,
    };
    output::json(out, &file)
}

/// The plan in a file and the prediction under it, unless it was made for another run.
pub fn replay(
    path: &Path,
    study: &Study,
    quota: &Quota<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Plan, Prediction)> {
    let name = path.display();
    let file = FORMAT.read::<File<Vec<StoredPace>>>(path)?;
    let refusal = |why: &str| {
        Diagnostic::error(Code::Value, format!("`{name}` was made for another model or machine: {why}"))
            .help("give the flags that it was made with, or make a new one with `superstep plan --out`")
    };
    let predict = |plan: &Plan| quota.afresh(|quota| Job { plan: Some(plan), ..study.job() }.predict(quota));
    let baseline = quota.afresh(|quota| study.job().baseline_for_plans(quota))?;
    file.made_for.difference(&Subject::new(study, &baseline)).map_or(Ok(()), |why| Err(refusal(&why)))?;
    let compare = |when: &str, then: Figures, now: &Prediction| {
        let now = Figures::from(Point::of(now));
        let pairs = [(then.time_s, now.time_s, "s"), (then.energy_j, now.energy_j, "J")];
        match pairs
            .into_iter()
            .find(|&(then, now, _)| !is_close(then, now))
            .filter(|_| file.cost_rules == RULES_VERSION)
        {
            Some((then, now, unit)) => {
                Err(refusal(&format!("{when} the run took {then} {unit}, and takes {now} {unit}")))
            }
            None => Ok(()),
        }
    };
    compare("as written", file.baseline, &baseline)?;

    let homes = match file.homes {
        StoredHomes::AsWritten => BaseLevels::AsWritten,
        StoredHomes::Job(level) => BaseLevels::Job(level),
        StoredHomes::Phases { outside, own } => {
            if !phases_of(&study.program.graph).iter().map(|phase| &phase.name).eq(own.iter().map(|(name, _)| name)) {
                return Err(refusal("the program's phases have changed").into());
            }
            BaseLevels::Phases { outside, own: own.into_iter().map(|(_, level)| level).collect() }
        }
        StoredHomes::Ranks(each) => BaseLevels::Ranks(each),
    };
    let paces = file.paces.map(|paces| {
        let (order, lists) = match paces {
            StoredPaces::InRunOrder(lists) => (Order::Run, lists),
            StoredPaces::InTextOrder(lists) => (Order::Text, lists),
        };
        let pace = |(first, second, share): StoredPace| TaskLevels { levels: [first, second], share };
        TaskSchedule { order, ranks: lists.into_iter().map(|own| own.into_iter().map(pace).collect()).collect() }
    });
    let plan = Plan { base: homes, tasks: paces, scales_waits: file.rests };
    let prediction = predict(&plan)
        .map_err(|error| if error.code == Code::Value { refusal(&error.message).into() } else { error })?;
    compare("under the plan", file.planned, &prediction)?;
    warnings.extend((file.cost_rules != RULES_VERSION).then(|| {
        Diagnostic::warning(
            Code::Value,
            format!("`{name}` was made under other cost rules, so its figures are not compared"),
        )
    }));
    Ok((plan, prediction))
}
