//! The messages of one superstep or round, with their costs worked out, ready to run any number of times.

mod bsp;
mod loggp;
mod traffic;

use std::rc::Rc;

pub use self::bsp::Barrier;
pub use self::traffic::{Folding, Traffic};
use crate::base::quota::{Quota, Reservation, steps};
use crate::base::ranks::Members;
use crate::collective::Message;
use crate::ledger::Flow;
use crate::machine::Machine;
use crate::rules::Factors;
use crate::state::State;
use crate::timeline::{Event, Timeline};
use crate::{CostModel, Result};

/// A group that takes part.
#[derive(Clone, Copy)]
pub struct Team<'a> {
    /// Its `p`.
    pub size: usize,
    /// Its clocks, which are fewer than its ranks where one node stands for all.
    pub lanes: Members<'a>,
}

pub struct Exchange {
    /// How many clocks it runs on: one node's, or every rank's.
    pub width: usize,
    /// What it moves in the whole run, and not only on those clocks.
    pub flow: Flow,
    /// The work of running it once.
    pub steps: u64,
    rules: Rules,
    /// Each rank that combines what it got, and how long that takes at the top level.
    combining: Vec<(u32, f64)>,
    /// Its messages, kept only for a timeline that lists them.
    listed: Vec<Message>,
    batch_ends: Vec<usize>,
    memory: Reservation,
}

enum Rules {
    LogGp(loggp::Routes),
    Bsp(bsp::Partners),
}

/// What an exchange is built for.
pub struct Setup<'a> {
    pub machine: &'a Machine<'a>,
    pub quota: &'a Quota<'a>,
    pub model: CostModel,
    pub ranks: u32,
    pub width: usize,
    pub keeps_messages: bool,
    /// One for all, or one for each rank.
    pub factors: Rc<[Factors]>,
}

impl Setup<'_> {
    #[inline]
    fn factors_of(&self, sent: &Message) -> Factors {
        if let [common] = *self.factors { common } else { self.factors[sent.from as usize] }
    }

    /// The clock that stands for a rank.
    #[inline]
    fn lane(&self, rank: u32) -> usize {
        if (rank as usize) < self.width { rank as usize } else { rank as usize % self.width }
    }
}

impl Exchange {
    /// `teams` matter only under `bsp`, where silent ranks pay too.
    pub fn new(traffic: Traffic, teams: &[Team<'_>], barrier: Barrier, setup: &Setup<'_>) -> Result<Exchange> {
        const BYTES_WHILE_BUILT: usize = 32;
        let moves = &traffic.moves;
        let cache_misses = if setup.width > 1 << 18 { 2 } else { 1 };
        setup.quota.spend(
            steps::SETUP + cache_misses * steps::ROUTING * moves.len() as u64 + steps::RANK * setup.width as u64,
        )?;
        let mut memory = setup.quota.reserve(BYTES_WHILE_BUILT * (moves.len() + setup.width))?;
        let bytes = moves.iter().map(|sent| sent.size).sum();
        let mut flow = Flow { messages: moves.len() as u128, bytes, ..Flow::default() };
        let (rules, rule_bytes, steps) = match setup.model {
            CostModel::LogGp => {
                let routes = loggp::Routes::new(moves, setup, &mut flow, &mut memory)?;
                let (bytes, steps) = (routes.bytes(), routes.steps());
                (Rules::LogGp(routes), bytes, steps)
            }
            CostModel::Bsp => {
                let partners = bsp::Partners::new(moves, teams, barrier, setup, &mut flow)?;
                let (bytes, steps) = (partners.bytes(), partners.steps());
                (Rules::Bsp(partners), bytes, steps)
            }
        };
        let combined = moves.iter().filter(|sent| sent.combined);
        let rate = if combined.clone().next().is_some() { setup.machine.top("reduce_rate")? } else { None };
        let combining: Vec<(u32, f64)> = rate
            .iter()
            .flat_map(|rate| {
                combined.clone().map(move |sent| {
                    (setup.lane(sent.to) as u32, setup.factors_of(sent).combining_time(sent.size, *rate))
                })
            })
            .collect();
        let listed = if setup.keeps_messages { traffic.moves } else { Vec::new() };
        let bytes = size_of::<Exchange>() + rule_bytes + size_of_val(&combining[..]) + size_of_val(&listed[..]);
        setup.quota.resize(&mut memory, bytes)?;
        Ok(Exchange {
            width: setup.width,
            flow: flow.times(u64::from(setup.ranks) / setup.width as u64)?,
            steps: steps::STATEMENT + steps * (1 + cache_misses) / 2 + steps::RANK * combining.len() as u64,
            rules,
            combining,
            listed,
            batch_ends: traffic.batch_ends,
            memory,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.memory.bytes()
    }

    /// The ranks that pay a delay however late they come, with its length.
    pub fn delays(&self) -> &[(u32, f64)] {
        match &self.rules {
            Rules::LogGp(_) => &[],
            Rules::Bsp(partners) => &partners.delays,
        }
    }

    /// The ranks enter.
    pub fn open<T: Timeline>(&self, timeline: &T, state: &mut State<T::Time>) {
        timeline.observe(Event::Open);
        if let Rules::LogGp(routes) = &self.rules {
            routes.open::<T>(state);
        }
    }

    /// The messages of one statement leave.
    pub fn send<T: Timeline>(&self, timeline: &T, state: &mut State<T::Time>, batch: usize) {
        let messages = batch.checked_sub(1).map_or(0, |before| self.batch_ends[before])..self.batch_ends[batch];
        let listed = self.listed.get(messages.clone()).unwrap_or_default();
        if let Rules::LogGp(routes) = &self.rules {
            routes.send(timeline, state, messages);
        }
        timeline.sent(listed, &state.cpu);
    }

    /// The messages arrive and the ranks leave. With `NOTE_LATE`, each notes how long its partners kept it waiting.
    pub fn close<T: Timeline, const NOTE_LATE: bool>(&self, timeline: &T, state: &mut State<T::Time>) {
        match &self.rules {
            Rules::LogGp(routes) => routes.receive::<T, NOTE_LATE>(timeline, state),
            Rules::Bsp(partners) => partners.finish::<T, NOTE_LATE>(timeline, state),
        }
        timeline.delivered(&state.cpu);
        for &(lane, seconds) in &self.combining {
            state.work_unsettled(timeline, lane as usize, seconds);
        }
    }
}
