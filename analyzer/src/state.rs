//! The clocks and levels of all ranks.
//!
//! While every node is in the same state, only one node's clocks are kept: the state is *narrow*, and rank `r` is
//! on *lane* `r % width`. A statement that tells nodes apart widens it, and it narrows again once they are alike.

use crate::base::quota::{Quota, Reservation, steps};
use crate::ledger::fill_with_zeros;
use crate::machine::{Level, Machine};
use crate::power::plan::Rest;
use crate::timeline::{Activity, Timeline, max, min};
use crate::{CostModel, Result};

/// Which level each rank is at.
#[derive(Clone, Debug)]
pub struct Levels {
    pub table: Vec<Level>,
    slowdowns: Vec<f64>,
    pub current: Current,
    /// Where a plan allows them: in a wait, in a checkpoint's stop, and after the rank's end.
    rests: Option<[Rest; 3]>,
}

/// A time in which a rank does nothing.
#[derive(Clone, Copy)]
pub enum Pause {
    Wait,
    Stop,
    Finished,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Current {
    Same(u8),
    /// By rank. The state is wide.
    Each(Vec<u8>),
}

impl Current {
    pub fn of(each: Vec<u8>) -> Current {
        if each.iter().all(|&level| level == each[0]) { Current::Same(each[0]) } else { Current::Each(each) }
    }
}

impl Levels {
    pub fn allow_rests(&mut self, switch_time: f64) {
        let rest = |power, switches: f64| Rest::new(&self.table, power, switches * switch_time);
        self.rests =
            Some([rest(|level| level.wait, 2.0), rest(|level| level.idle, 2.0), rest(|level| level.idle, 1.0)]);
    }

    #[inline]
    fn saved_by_resting(&self, lane: usize, pause: Pause, seconds: f64) -> f64 {
        self.rests.as_ref().map_or(0.0, |rests| rests[pause as usize].saving(&self.table, self.number(lane), seconds))
    }

    /// The joules of one unbroken pause.
    #[inline]
    pub fn energy_of(&self, lane: usize, pause: Pause, seconds: f64) -> f64 {
        let power = if matches!(pause, Pause::Wait) { self.of(lane).wait } else { self.of(lane).idle };
        seconds * power - self.saved_by_resting(lane, pause, seconds)
    }

    #[inline(always)]
    pub fn number(&self, lane: usize) -> u8 {
        match &self.current {
            Current::Same(level) => *level,
            Current::Each(levels) => levels[lane],
        }
    }

    #[inline(always)]
    pub fn of(&self, lane: usize) -> &Level {
        &self.table[usize::from(self.number(lane))]
    }

    pub fn common(&self) -> Option<Level> {
        matches!(self.current, Current::Same(_)).then(|| *self.of(0))
    }

    /// One over the speed.
    #[inline(always)]
    pub fn slowdown(&self, lane: usize) -> f64 {
        self.slowdowns[usize::from(self.number(lane))]
    }

    pub fn common_slowdown(&self) -> Option<f64> {
        matches!(self.current, Current::Same(_)).then(|| self.slowdown(0))
    }
}

pub struct State<Time> {
    pub cpu: Vec<Time>,
    /// Empty under `bsp`, as is `rx`.
    pub tx: Vec<Time>,
    pub rx: Vec<Time>,
    /// Between a fork and its join, the `cpu` of the side that is not being walked. Otherwise empty.
    pub other_side: Vec<Time>,
    pub levels: Levels,

    /// The clock up to which a rank's time is in the ledger, while it communicates.
    pub settled: Vec<f64>,
    /// Of the time since, how much it paid as `o`.
    pub overhead: Vec<f64>,
    /// Of the time since, how much it computed. Empty until any has.
    pub computed: Vec<f64>,
    /// Of the time since, the most that late partners account for.
    pub late: Vec<f64>,
    /// In the time since, the joules that it saved by resting. Empty until any has.
    pub saved: Vec<f64>,

    /// Room for the times of one exchange's messages.
    pub in_flight: Vec<Time>,
    /// Room for when the receivers of its held messages entered.
    pub entries: Vec<Time>,

    ranks: usize,
    /// The width of a narrow state, where the ranks fill several nodes exactly and shortcuts are allowed.
    narrow_width: Option<usize>,
    memory: Reservation,
}

impl<Time: Copy> State<Time> {
    /// The clocks, the ledger, and a statement's operands.
    const BYTES_PER_LANE: usize = 4 * size_of::<Time>() + 9 * size_of::<f64>();

    pub fn new(
        start: Time,
        ranks: u32,
        machine: &Machine<'_>,
        model: CostModel,
        may_narrow: bool,
        quota: &Quota<'_>,
    ) -> Result<Self> {
        let per_node = machine.ranks_per_node;
        let narrow_width =
            (may_narrow && ranks > per_node && ranks.is_multiple_of(per_node)).then_some(per_node as usize);
        let width = narrow_width.unwrap_or(ranks as usize);
        let memory = quota.reserve(width * Self::BYTES_PER_LANE)?;
        let mut overhead = Vec::new();
        fill_with_zeros(&mut overhead, width);
        let links = if model == CostModel::LogGp { width } else { 0 };
        let clocks = |count| std::iter::repeat_n(std::hint::black_box(start), count).collect();
        let slowdowns = machine.levels.iter().map(|level| 1.0 / level.speed).collect();
        Ok(State {
            cpu: clocks(width),
            tx: clocks(links),
            rx: clocks(links),
            other_side: Vec::new(),
            levels: Levels { table: machine.levels.clone(), slowdowns, current: Current::Same(0), rests: None },
            settled: vec![0.0; width],
            overhead,
            computed: Vec::new(),
            late: vec![0.0; width],
            saved: Vec::new(),
            in_flight: Vec::new(),
            entries: Vec::new(),
            ranks: ranks as usize,
            narrow_width,
            memory,
        })
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.cpu.len()
    }

    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.width() < self.ranks
    }

    /// Gives every rank its own lane.
    pub fn widen(&mut self, quota: &Quota<'_>) -> Result<()> {
        if self.is_narrow() {
            quota.resize(&mut self.memory, self.ranks * Self::BYTES_PER_LANE)?;
            quota.spend(steps::RANK * self.ranks as u64)?;
            self.set_width(self.ranks);
        }
        Ok(())
    }

    fn set_width(&mut self, width: usize) {
        fn tile<T: Copy>(lanes: &mut Vec<T>, width: usize) {
            lanes.truncate(width);
            if !lanes.is_empty() {
                lanes.reserve_exact(width - lanes.len());
            }
            while (1..width).contains(&lanes.len()) {
                lanes.extend_from_within(..lanes.len().min(width - lanes.len()));
            }
        }
        for clocks in [&mut self.cpu, &mut self.tx, &mut self.rx, &mut self.other_side] {
            tile(clocks, width);
        }
        for seconds in [&mut self.settled, &mut self.overhead, &mut self.computed, &mut self.late, &mut self.saved] {
            tile(seconds, width);
        }
    }

    /// Narrows the state if the clocks show that all nodes are alike. All ranks must be between statements.
    pub fn narrow_if_alike<T: Timeline<Time = Time>>(&mut self, timeline: &T) {
        let Some(width) = self.narrow_width.filter(|_| !self.is_narrow() && self.levels.common().is_some()) else {
            return;
        };
        let repeats =
            |clocks: &[Time]| clocks.iter().zip(&clocks[width..]).all(|(&a, &b)| T::seconds(a) == T::seconds(b));
        if !repeats(&self.cpu) {
            return;
        }
        // A link that has been free since before anything can next use it holds no information.
        let earliest = self.cpu[..width].iter().map(|&cpu| T::seconds(cpu)).fold(f64::INFINITY, min);
        for (lane, (tx, rx)) in self.tx.iter_mut().zip(&mut self.rx).enumerate() {
            *tx = timeline.later(lane, *tx, self.cpu[lane]);
            *rx = timeline.later(lane, *rx, T::delay(T::START, earliest));
        }
        if self.tx.is_empty() || repeats(&self.tx) && repeats(&self.rx) {
            self.set_width(width);
        }
    }

    /// Makes a rank work, inside a collective, for what takes `seconds` at the top level.
    #[inline]
    pub fn work_unsettled<T: Timeline<Time = Time>>(&mut self, timeline: &T, lane: usize, seconds: f64) {
        if self.computed.is_empty() {
            self.computed.resize(self.width(), 0.0);
        }
        let seconds = seconds * self.levels.slowdown(lane);
        self.cpu[lane] = timeline.work(lane, Activity::Compute, self.cpu[lane], seconds);
        self.computed[lane] += seconds;
    }

    /// Beside a `while` block a collective's waits are not the rank's.
    #[inline]
    pub fn may_rest(&self) -> bool {
        self.levels.rests.is_some() && self.other_side.is_empty()
    }

    /// Notes one unbroken wait.
    #[inline]
    pub fn rest(&mut self, lane: usize, seconds: f64) {
        if self.saved.is_empty() {
            self.saved.resize(self.width(), 0.0);
        }
        self.saved[lane] += self.levels.saved_by_resting(lane, Pause::Wait, seconds);
    }

    /// The latest `cpu` of all.
    pub fn latest<T: Timeline<Time = Time>>(&self) -> f64 {
        self.cpu.iter().map(|&cpu| T::seconds(cpu)).fold(0.0, max)
    }
}
