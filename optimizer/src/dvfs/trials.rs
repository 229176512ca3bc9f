//! Plans that have been analyzed. Every figure that the planner gives comes from here, and so from the ordinary simulator.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::{Goal, Point};
use superstep_analyzer::Job;
use superstep_analyzer::base::memory::allocated;
use superstep_analyzer::base::quota::{Limits, Quota};
use superstep_analyzer::power::plan::{BaseLevels, Plan, Scope};

/// The work of starting a simulation and summing it up, which the quota does not see.
const STEPS_PER_TRIAL: u64 = 20_000;

/// A plan, and what the run costs under it.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The plan.
    pub plan: Rc<Plan>,
    /// Its time and energy.
    pub point: Point,
}

pub struct Trials<'a> {
    pub job: Job<'a>,
    pub limits: Limits<'a>,
    all: Vec<Trial>,
    /// By base levels and wait scaling, for plans without levels of tasks. Nothing, where the simulation was refused.
    known: HashMap<(BaseLevels, bool), Option<Point>>,
    spent: u64,
    /// The work at which the search in hand stops.
    allowance: u64,
    /// The work of the baseline.
    usual_cost: u64,
    /// The work of the last simulation.
    pub cost: u64,
    /// Whether a plan was left untried, or unfinished, for want of work or memory.
    pub hit_limits: bool,
    /// The share of the whole that has been done, for the progress bar.
    pub done: Cell<f64>,
    pub progress: &'a dyn Fn(f64),
}

impl<'a> Trials<'a> {
    pub fn new(
        job: Job<'a>,
        (baseline, cost): (Point, u64),
        limits: Limits<'a>,
        progress: &'a dyn Fn(f64),
    ) -> Trials<'a> {
        let all = vec![Trial { plan: Rc::new(BaseLevels::AsWritten.into()), point: baseline }];
        let (known, done) = (HashMap::from([((BaseLevels::AsWritten, false), Some(baseline))]), Cell::new(0.0));
        Trials {
            job,
            limits,
            all,
            known,
            spent: 0,
            allowance: 0,
            usual_cost: cost,
            cost: cost + STEPS_PER_TRIAL,
            hit_limits: false,
            done,
            progress,
        }
    }

    /// Lets the next search spend so much. Its last simulation may take up to the cap more.
    pub fn allow(&mut self, steps: u64) {
        self.allowance = self.spent.saturating_add(steps);
    }

    pub fn is_spent(&self) -> bool {
        self.spent >= self.allowance
    }

    /// The cost under a plan, unless that takes more work than is left.
    pub fn attempt(&mut self, plan: impl Into<Plan>) -> Option<Point> {
        let plan = plan.into();
        let key = plan.tasks.is_none().then(|| (plan.base.clone(), plan.scales_waits));
        // Looking a plan up is work too, or a search among known plans would be free.
        let size = if let BaseLevels::Ranks(levels) = &plan.base { levels.len() as u64 } else { 0 };
        self.spent += STEPS_PER_TRIAL / 20 + size;
        if let Some(known) = key.as_ref().and_then(|key| self.known.get(key)) {
            return *known;
        }
        if self.is_spent() {
            return None;
        }
        let report = |_| (self.progress)(self.done.get());
        // Some plans keep a loop from ever repeating. The work is better spent on others.
        let work = self.limits.work.min(self.usual_cost.saturating_mul(4).max(self.limits.work / 2));
        let quota = Quota::new(Limits { work, ..self.limits }, &report);
        let point = Job { plan: Some(&plan), ..self.job }.predict(&quota).ok().map(|found| Point::of(&found));
        // Room for the plan is counted as work, which keeps the memory of a long search small.
        self.cost = quota.work() + STEPS_PER_TRIAL + 20 * size;
        self.spent += self.cost;
        self.hit_limits |= point.is_none();
        // The plan is kept, and its levels a second time as a key.
        let tasks = plan.tasks.iter().flat_map(|tasks| &tasks.ranks).map(|own| size_of_val(own) + allocated(own));
        self.limits.held += 2 * size + tasks.sum::<usize>() as u64;
        self.known.extend(key.map(|key| (key, point)));
        self.all.extend(point.map(|point| Trial { plan: Rc::new(plan), point }));
        point
    }

    /// The best plan of a scope so far, whether or not the goal allows it. Of equals, the simplest.
    pub fn best(&self, scope: Scope, goal: &Goal) -> &Trial {
        let within = || self.all.iter().filter(|trial| scope.includes(trial.plan.scope()));
        let best =
            within().fold(&self.all[0], |best, next| if goal.prefers(next.point, best.point) { next } else { best });
        let equals = within().filter(|trial| !goal.prefers(best.point, trial.point));
        equals.min_by_key(|trial| complexity(&trial.plan)).unwrap_or(best)
    }
}

/// Orders plans by how much there is to apply.
pub fn complexity(plan: &Plan) -> (bool, bool, Scope, usize) {
    let settings = match &plan.base {
        BaseLevels::AsWritten => 0,
        BaseLevels::Job(_) => 1,
        BaseLevels::Phases { own, .. } => own.iter().flatten().count(),
        BaseLevels::Ranks(levels) => levels.iter().filter(|&&level| level > 0).count(),
    };
    (plan.tasks.is_some(), plan.scales_waits, plan.scope(), settings)
}
