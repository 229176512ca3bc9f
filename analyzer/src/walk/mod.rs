//! The lock-step walk over the folded graph: each statement runs for all the ranks that reach it, on arrays of
//! clocks, with no event queue.

mod accounting;
mod cache;
mod census;
mod checkpoint;
mod collective;
mod control;
mod exchanging;
mod forecast;
mod local;
mod moduli;
mod outline;
mod regular;
mod skip;
mod steering;
mod superstep;
mod what_if;

use std::rc::Rc;

use foldhash::HashMap;
use superstep_core::graph::{BlockId, Graph, NodeId, Program, Task};
use superstep_core::{Code, Diagnostic, Label};

use self::cache::Cache;
pub use self::checkpoint::{Counter, Stretch};
pub use self::outline::Outline;
use self::steering::Steering;
pub use self::what_if::WhatIf;
use crate::base::quota::{Quota, Reservation, steps};
use crate::base::ranks::{Grouping, Ranks, Values};
use crate::eval::Evaluator;
use crate::ledger::Ledger;
use crate::logbook::Logbook;
use crate::machine::Machine;
use crate::power::plan::{BaseLevels, Order, Plan};
use crate::state::State;
use crate::timeline::Timeline;
use crate::{CostModel, Result};

/// What a walk is asked to do.
#[derive(Clone, Copy)]
pub struct Course<'a> {
    pub program: &'a Program,
    pub machine: &'a Machine<'a>,
    pub quota: &'a Quota<'a>,
    pub model: CostModel,
    pub ranks: u32,
    pub shortcuts: bool,
    /// For each written checkpoint whose `every` is no count, the count chosen for it. Without one it never writes.
    pub cadences: &'a [Option<u64>],
    pub plan: Option<&'a Plan>,
    pub outline: Option<&'a Outline>,
    pub keeps_workload: bool,
    /// The ranks to keep a logbook of.
    pub logged: &'a [u32],
    pub what_if: Option<WhatIf>,
}

pub struct Walk<'a, T: Timeline> {
    course: Course<'a>,
    graph: &'a Graph,
    timeline: &'a T,
    pub evaluator: Evaluator<'a>,
    pub state: State<T::Time>,
    pub ledger: Ledger,
    counters: Vec<Counter>,
    pub stretches: Vec<Stretch>,
    pub warnings: Vec<Diagnostic>,
    /// The flop rate of each node, once it is needed.
    rates: Option<Rc<Values>>,
    census: census::Census,
    steering: Steering<'a>,
    groupings: Cache<(Rc<Grouping>, Reservation)>,
    scripts: Cache<superstep::Script>,
    itineraries: Cache<collective::Itinerary>,
    loop_shapes: HashMap<NodeId, Rc<forecast::Shape>>,
    groupings_made: u64,
    memory: Reservation,
}

impl<'a, T: Timeline> Walk<'a, T> {
    /// Walks the whole program.
    pub fn run(mut course: Course<'a>, evaluator: Evaluator<'a>, timeline: &'a T) -> Result<Self> {
        const BYTES_PER_NODE: usize = 400;
        let Course { program, machine, quota, ranks, plan, .. } = course;
        let counts_turns = plan.and_then(|plan| plan.tasks.as_ref()).is_some_and(|paces| paces.order == Order::Run);
        course.shortcuts &= !T::SEES_ALL && !counts_turns;
        let graph = &program.graph;
        let may_narrow = course.shortcuts && !plan.is_some_and(Plan::tells_ranks_apart);
        let mut state = State::new(T::START, ranks, machine, course.model, may_narrow, quota)?;
        let mut walk = Walk {
            course,
            graph,
            timeline,
            evaluator,
            steering: Steering::new(&course, &mut state.levels)?,
            state,
            ledger: Ledger::new(ranks, 0..graph.node_count(), course.keeps_workload),
            counters: vec![Counter::default(); program.checkpoints],
            stretches: Vec::new(),
            warnings: Vec::new(),
            rates: None,
            census: census::Census::new(&course),
            groupings: Cache::default(),
            scripts: Cache::default(),
            itineraries: Cache::default(),
            loop_shapes: HashMap::default(),
            groupings_made: 0,
            memory: quota.reserve(BYTES_PER_NODE * graph.node_count())?,
        };
        walk.ledger.logbook = (!course.logged.is_empty()).then(|| Logbook::new(course.logged));
        quota.spend(steps::SETUP * (graph.node_count() as u64 + 10) + steps::RANK * walk.state.width() as u64)?;
        walk.block(BlockId::PROGRAM, &Ranks::All(ranks))?;
        timeline.enter(NodeId::end())?;
        walk.steering.finish()?;
        Ok(walk)
    }

    fn block(&mut self, block: BlockId, ranks: &Ranks) -> Result<()> {
        self.graph.order(block).iter().try_for_each(|&node| self.node(node, ranks))
    }

    fn node(&mut self, node: NodeId, ranks: &Ranks) -> Result<()> {
        let is_evened = self.course.what_if.is_some_and(|change| change == WhatIf::Even(self.graph[node].span));
        let outcome = if is_evened { self.evenly(node, ranks) } else { self.task(node, ranks) };
        outcome.map_err(|error| self.placed(error, node))
    }

    /// Gives an error the statement that met it, unless it has a place in the program already.
    #[cold]
    fn placed(&self, mut error: Box<Diagnostic>, node: NodeId) -> Box<Diagnostic> {
        let span = self.graph[node].span;
        let is_loop = matches!(self.graph[node].task, Task::Loop { .. });
        match error.labels.len() {
            0 => error.labels.push(Label { span, text: String::new() }),
            1 if error.code == Code::Machine => error.labels.insert(0, Label { span, text: "this needs it".into() }),
            1 if error.code == Code::Limit && is_loop && self.evaluator.passes.is_empty() => {
                *error = error.label(span, "in this loop");
            }
            _ => {}
        }
        error
    }

    fn task(&mut self, node: NodeId, ranks: &Ranks) -> Result<()> {
        let logging = self.ledger.logbook.as_mut().map_or(0, |book| std::mem::take(&mut book.steps));
        self.course.quota.spend(steps::STATEMENT + logging)?;
        self.timeline.enter(node)?;
        self.ledger.site(node).was_reached = true;
        match &self.graph[node].task {
            Task::Compute(compute) => self.compute(node, compute, ranks),
            Task::Frequency(_) if self.course.plan.is_some_and(|plan| plan.base != BaseLevels::AsWritten) => Ok(()),
            Task::Frequency(level) => self.frequency(node, *level, ranks),
            Task::Superstep { ending, body, .. } => self.superstep(node, *ending, *body, ranks),
            // These stand only in supersteps, whose scripts have dealt with them.
            Task::Transfer | Task::Receive => Ok(()),
            Task::Collective(collective) => self.collective(node, collective, ranks),
            Task::Fork => self.fork(node, ranks),
            Task::Beside(body) => self.beside(*body, ranks),
            Task::Join { collective } => self.join(*collective, ranks),
            Task::Checkpoint(_) if self.course.outline.is_some() => {
                self.leave_out_checkpoint();
                Ok(())
            }
            Task::Checkpoint(checkpoint) => self.noting_stretch(|walk| walk.checkpoint(node, checkpoint)),
            Task::Loop { passes, body } => self.noting_stretch(|walk| {
                walk.for_each_leg(*passes, ranks, |walk, ranks, passes| {
                    walk.repeat(&skip::Loop { node, body: *body, ranks }, passes)
                })
            }),
            Task::Branch(arms) => self.for_each_arm(arms, ranks, Self::block),
            Task::Split { keys, body } => self.in_groups(node, keys, ranks, |walk| walk.block(*body, ranks)),
            Task::Phase { body, .. } => self.block(*body, ranks),
        }
    }
}
