//! What a run has at stake if its machine fails, and what it is then expected to cost.

use superstep_core::machine::Section;

use super::{Powers, Scenario, Spent, exact, time};
use crate::machine::Machine;
use crate::walk::{Counter, Stretch};
use crate::{Result, rules};

/// A run's work and checkpoints, with its machine's failures.
#[derive(Clone, Debug)]
pub struct Exposure {
    /// Seconds that it would take with no write.
    pub work: f64,
    /// The mean length and overlap of a write, if it reaches a `checkpoint`.
    pub write: Option<(f64, f64)>,
    /// The MTBF of the nodes used, if the machine has `failures`.
    pub mtbf: Option<f64>,
    /// The machine's `recovery`, if it has one.
    pub recovery: Option<f64>,
    /// The machine's `downtime`.
    pub downtime: f64,
    /// The model's four powers, if the machine has levels.
    pub powers: Option<Powers>,
    legs: Vec<Leg>,
    /// The passes of its `checkpoint`, if it reaches just one.
    passes: Option<f64>,
}

/// A stretch that passes checkpoints, taken to do so evenly, with the work between it and the one before.
#[derive(Clone, Copy, Debug)]
struct Leg {
    work_before: f64,
    work: f64,
    /// Its writes, and a last partial period in proportion.
    periods: f64,
}

/// What a run costs on average, failures included.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    /// Seconds.
    pub time: f64,
    /// Joules, if there are powers.
    pub energy: Option<f64>,
    /// Failures.
    pub failures: f64,
}

impl Exposure {
    /// `time` and `energy` are those of the run with no failure.
    pub fn new(machine: &Machine<'_>, stretches: &[Stretch], time: f64, energy: Option<f64>) -> Result<Exposure> {
        let sum = |stretches: &[Stretch], figure: fn(&Counter) -> f64| -> f64 {
            stretches.iter().flat_map(|stretch| &stretch.counts).map(|(_, counter)| figure(counter)).sum()
        };
        let (written, stopped) = (sum(stretches, |counter| counter.written), sum(stretches, |counter| counter.stopped));
        let first = stretches.first().and_then(|stretch| stretch.counts.first());
        let mean_write = (written > 0.0)
            .then(|| (written / sum(stretches, |counter| counter.writes as f64), 1.0 - stopped / written));
        let mut statements = stretches.iter().flat_map(|stretch| &stretch.counts).map(|(statement, _)| statement);
        let has_one = first.is_some_and(|(first, _)| statements.all(|statement| statement == first));
        let ends = std::iter::once(0.0).chain(stretches.iter().map(|stretch| stretch.end));
        let legs = stretches.chunks(1).zip(ends).map(|(stretch, last_end)| Leg {
            work_before: stretch[0].start - last_end,
            work: (stretch[0].end - stretch[0].start - sum(stretch, |counter| counter.stopped)).max(0.0),
            periods: sum(stretch, Counter::periods),
        });

        let (work, nodes) = ((time - stopped).max(0.0), f64::from(machine.nodes_used));
        let slots = nodes * f64::from(machine.ranks_per_node);
        let (idle, io) =
            (machine.levels[0].idle * slots, if first.is_some() { machine.storage_power()? * slots } else { 0.0 });
        let working = energy
            .map(|energy| (energy - idle * stopped - io * written) / work)
            .filter(|watts| watts.is_normal() && *watts > 0.0);
        let setting = |name| machine.optional(Section::Failures, name, f64::NAN);
        let node_mtbf =
            machine.has(Section::Failures).then(|| machine.required(Section::Failures, "node_mtbf", f64::NAN));
        Ok(Exposure {
            work,
            write: mean_write.or(first.and_then(|(_, counter)| counter.write)),
            mtbf: node_mtbf.transpose()?.map(|mtbf| mtbf / nodes),
            recovery: setting("recovery")?,
            downtime: setting("downtime")?.unwrap_or(0.0),
            powers: working.map(|working| Powers {
                base: idle.min(working),
                compute: (working - idle).max(0.0),
                io,
                down: 0.0,
            }),
            legs: legs.collect(),
            passes: has_one.then(|| sum(stretches, |counter| counter.passes as f64)),
        })
    }

    /// The work in the loops that checkpoint. With no such work, the checkpoints are taken to be spread over all.
    fn protected(&self) -> f64 {
        Some(self.legs.iter().map(|leg| leg.work).sum())
            .filter(|&work: &f64| work > 1e-9 * self.work)
            .unwrap_or(self.work)
    }

    /// The work outside the loops that checkpoint.
    pub fn unprotected(&self) -> f64 {
        self.work - self.protected()
    }

    /// The mean work between two passes of its `checkpoint`, if it reaches just one.
    pub fn pass(&self) -> Option<f64> {
        self.passes.map(|passes| self.protected() / passes).filter(|&pass| pass > 0.0)
    }

    /// The mean work between two writes, if it makes any.
    pub fn between_writes(&self) -> Option<f64> {
        Some(self.protected() / self.legs.iter().map(|leg| leg.periods).sum::<f64>())
            .filter(|between| between.is_finite())
    }

    /// How long a mean write holds the work up.
    pub fn stop(&self) -> f64 {
        self.write.map_or(0.0, |(write, overlap)| rules::stop(write, overlap))
    }

    /// What is wrong, if writes come faster than they end.
    pub fn clash(&self) -> Option<String> {
        let (write, _) = self.write?;
        let clashes = |leg: &Leg| leg.periods > 1.0 && leg.work / leg.periods + self.stop() < write * (1.0 - 1e-9);
        self.legs
            .iter()
            .any(clashes)
            .then(|| format!("each write ({}) would start before the last has ended", time(write)))
    }

    /// The same run with a write after every so much of its loops' work, or with none.
    pub(super) fn writing(&self, between: Option<f64>) -> Exposure {
        let leg = |leg: &Leg| Leg { periods: between.map_or(0.0, |between| (leg.work / between).max(1.0)), ..*leg };
        Exposure { legs: self.legs.iter().map(leg).collect(), ..self.clone() }
    }

    /// The scenario, if the machine has `failures`. Without a `checkpoint`, a write takes no time.
    pub fn scenario(&self) -> Option<Scenario> {
        let (write, overlap) = self.write.unwrap_or_default();
        let (recovery, downtime) = (self.recovery.unwrap_or(write), self.downtime);
        Some(Scenario { write, recovery, downtime, mtbf: self.mtbf?, overlap, powers: self.powers })
    }

    /// The cost of the run as it is written, if the machine has `failures`; or why there is no such figure.
    pub fn expected(&self) -> Option<std::result::Result<Expected, String>> {
        let scenario = self.scenario()?;
        if let Some(why) = self.clash() {
            return Some(Err(why));
        }
        let period = |work: f64| exact::period(&scenario, scenario.write.max(work + scenario.stop()));
        // `unsaved` is the work since the last write, which a failure would lose.
        let (mut spent, mut unsaved, mut left, mut lost) = (Spent::default(), 0.0, self.work, 0.0);
        for leg in &self.legs {
            left -= leg.work_before + leg.work;
            unsaved += leg.work_before;
            if leg.periods == 0.0 {
                unsaved += leg.work;
                continue;
            }
            let between = leg.work / leg.periods;
            spent = spent.plus(1.0, period(unsaved + between)).plus(leg.periods - 1.0, period(between));
            (unsaved, lost) = (0.0, scenario.overlap * scenario.write);
        }
        spent = spent.plus(1.0, exact::attempt(&scenario, (unsaved + left).max(0.0), 0.0, lost));
        Some(scenario.expected(&spent).ok_or_else(|| {
            format!(
                "the run would never end: it goes too long without a checkpoint, with a failure every {}",
                time(scenario.mtbf)
            )
        }))
    }
}

impl Spent {
    fn plus(self, times: f64, other: Spent) -> Spent {
        Spent {
            total: self.total + times * other.total,
            computing: self.computing + times * other.computing,
            io: self.io + times * other.io,
            recovering: self.recovering + times * other.recovering,
            failures: self.failures + times * other.failures,
        }
    }
}

impl Scenario {
    fn expected(&self, spent: &Spent) -> Option<Expected> {
        let energy = self.energy(spent);
        (spent.total + energy.unwrap_or(0.0)).is_finite().then_some(Expected {
            time: spent.total,
            energy,
            failures: spent.failures,
        })
    }

    /// The cost of `work` where each failure sends it back to its start, unless that is too large for a number.
    pub fn unprotected(&self, work: f64) -> Option<Expected> {
        self.expected(&exact::attempt(self, work, 0.0, 0.0))
    }
}
