//! What one rank draws at one frequency level.

use crate::machine::LevelSettings;
use crate::time::Load;

/// What a processor is doing, as far as its power goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PowerState {
    /// Computing, paying a message's overhead, or changing its level.
    Busy,
    /// Blocked, on the network or on another rank.
    Waiting,
    /// Finished, or stopped for a checkpoint.
    Idle,
}

/// One frequency level.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// Its frequency.
    pub hertz: f64,
    /// Its speed, as a share of the highest level's.
    pub speed: f64,
    busy: f64,
    wait: f64,
    idle: f64,
    /// What one thread's core draws when it is busy, waiting and idle.
    core: [f64; 3],
    threads: f64,
}

impl Level {
    pub(super) const UNPOWERED: Level =
        Level { hertz: f64::NAN, speed: 1.0, busy: 0.0, wait: 0.0, idle: 0.0, core: [0.0; 3], threads: 1.0 };

    pub(super) fn new(node: &LevelSettings, ranks_per_node: u32, threads: u32) -> Level {
        // MPI libraries poll, so a rank that waits is busy unless the machine says otherwise.
        let wait = node.wait.unwrap_or(node.busy);
        let threads = f64::from(threads);
        let core = [node.busy, wait, node.idle].map(|watts| watts / f64::from(ranks_per_node) / threads);
        let [busy, wait, idle] = core.map(|watts| watts + (threads - 1.0) * core[PowerState::Idle as usize]);
        Level { hertz: node.hertz, speed: node.speed, busy, wait, idle, core, threads }
    }

    /// What one rank draws, with one thread in that state and any others idle. Every energy, plan and bound follows from this.
    #[inline(always)]
    pub fn watts(&self, state: PowerState) -> f64 {
        match state {
            PowerState::Busy => self.busy,
            PowerState::Waiting => self.wait,
            PowerState::Idle => self.idle,
        }
    }

    /// What it would draw with all its threads in that state, which is its share of the machine's figure.
    pub fn watts_of_all_threads(&self, state: PowerState) -> f64 {
        self.core[state as usize] * self.threads
    }

    /// What a rank draws for a load, as a multiple of its busy [`Level::watts`].
    #[inline]
    pub fn activity(&self, load: Load) -> f64 {
        if self.threads == 1.0 || self.busy == 0.0 {
            return load.activity;
        }
        let [busy, _, idle] = self.core;
        (load.threads * load.activity * busy + (self.threads - load.threads) * idle) / self.busy
    }

    /// The joules of so many seconds in one state.
    #[inline(always)]
    pub fn joules(&self, state: PowerState, seconds: f64) -> f64 {
        seconds * self.watts(state)
    }

    /// The joules of computing.
    #[inline(always)]
    pub fn computing(&self, seconds: f64) -> f64 {
        self.joules(PowerState::Busy, seconds)
    }

    /// The joules of computing that draws `activity` times the busy watts.
    #[inline(always)]
    pub fn computing_with(&self, activity: f64, seconds: f64) -> f64 {
        activity * self.computing(seconds)
    }

    /// The joules of a rank that works for some seconds, such as its messages' overheads, and is blocked for others.
    #[inline(always)]
    pub fn communicating(&self, working: f64, blocked: f64) -> f64 {
        self.computing(working) + self.joules(PowerState::Waiting, blocked)
    }
}

/// What a rank draws while it switches between two levels, which are numbered from the highest.
#[inline]
pub(super) fn switch_power(levels: &[Level], from: u8, to: u8) -> f64 {
    levels[usize::from(from.min(to))].watts(PowerState::Busy)
}
