//! What each rank has to do, whatever its level: its tasks, summed by how they respond to the clock.

use foldhash::HashMap;
use superstep_core::graph::NodeId;

use crate::Result;
use crate::base::quota::Quota;
use crate::placement::Classes;
use crate::power::Level;
use crate::time::{Knee, Load};

/// Past so many sums, shapes are rounded coarsely and statements are not told apart, which keeps the memory down.
const MOST_FINE_SUMS: usize = 1 << 20;

/// A load of one second at the top level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    /// The bits of its `at_top`, `cpu_share`, `activity` and `threads`, each rounded down so that no level takes longer
    /// or draws more than it really does.
    Task([u32; 4]),
    /// A delay that no level changes, spent waiting.
    Delay,
}

impl Shape {
    /// That load, unless it is a delay.
    pub fn load(self, knee: Knee) -> Option<Load> {
        let Shape::Task(bits) = self else { return None };
        let [at_top, cpu_share, activity, threads] = bits.map(|bits| f64::from_bits(u64::from(bits) << 32));
        Some(Load { at_top, cpu_share, memory: knee.rest_of_second(at_top), activity, threads })
    }
}

/// The seconds at the top level that a rank spends on one shape of work, in one statement.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// The statement.
    pub site: NodeId,
    /// How it responds to the clock.
    pub shape: Shape,
    /// How much of it there is.
    pub seconds: f64,
}

impl Work {
    /// The seconds for which it keeps the rank busy at a speed.
    pub fn busy_at(&self, knee: Knee, speed: f64) -> f64 {
        self.shape.load(knee).map_or(0.0, |load| self.seconds * load.seconds(knee, speed))
    }

    /// What it draws while busy, as a multiple of a level's busy watts.
    pub fn activity(&self, level: &Level) -> f64 {
        self.shape.load(Knee::SHARP).map_or(1.0, |load| level.activity(load))
    }
}

/// A class, the number of classes, a statement and a shape.
type Key = (u32, u32, NodeId, Shape);

/// The work of all ranks.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    seconds: HashMap<Key, f64>,
    computations: f64,
    unpowered_delay: f64,
}

impl Workload {
    /// How many times any rank runs a `compute`.
    pub fn computations(&self) -> f64 {
        self.computations
    }

    pub(crate) fn count_computations(&mut self, ranks: usize) {
        self.computations += ranks as f64;
    }

    /// At any levels, the most that delays for shared memory can draw below the busy watts, in seconds of those.
    pub fn unpowered_delay(&self) -> f64 {
        self.unpowered_delay
    }

    /// Notes delays that take at most so many `seconds`, at this `activity`.
    pub(crate) fn note_possible_delay(&mut self, seconds: f64, activity: f64) {
        self.unpowered_delay += seconds.max(0.0) * (1.0 - activity).max(0.0);
    }

    fn is_fine(&self) -> bool {
        self.seconds.len() < MOST_FINE_SUMS
    }

    pub(crate) fn add_task(&mut self, class: usize, classes: Classes, site: NodeId, load: Load, knee: Knee) {
        let (seconds, mask) = (load.seconds(knee, 1.0), if self.is_fine() { u32::MAX } else { u32::MAX << 17 });
        let bits = |share: f64| (share.to_bits() >> 32) as u32 & mask;
        let shape = Shape::Task([load.at_top / seconds, load.cpu_share, load.activity, load.threads].map(bits));
        self.add(class, classes, site, shape, seconds);
    }

    pub(crate) fn add(&mut self, class: usize, classes: Classes, site: NodeId, shape: Shape, seconds: f64) {
        let site = if self.is_fine() { site } else { NodeId::new(0) };
        if seconds > 0.0 {
            *self.seconds.entry((class as u32, classes.width() as u32, site, shape)).or_default() += seconds;
        }
    }

    pub(super) fn absorb(&mut self, other: &Workload, times: f64) {
        other.seconds.iter().for_each(|(&key, seconds)| *self.seconds.entry(key).or_default() += times * seconds);
        self.computations += times * other.computations;
        self.unpowered_delay += times * other.unpowered_delay;
    }

    /// The most that it takes while so many `more` sums are added. A table that doubles needs both for a moment.
    pub(crate) fn bytes(&self, more: usize) -> usize {
        const BYTES_PER_SLOT: usize = size_of::<(Key, f64)>() + 1;
        let (needed, capacity) = (self.seconds.len() + more, self.seconds.capacity());
        let table = BYTES_PER_SLOT * (needed.max(capacity) * 8 / 7).next_power_of_two();
        if needed > capacity { table + table / 2 } else { table }
    }

    /// For as many ranks as there are before they repeat, each one's work in the order of the statements. With that
    /// come the bytes that it takes.
    ///
    /// # Errors
    /// It would pass the cap on memory.
    pub fn by_rank(&self, quota: &Quota<'_>) -> Result<(Vec<Vec<Work>>, usize)> {
        let period = self.seconds.keys().map(|&(_, width, ..)| width as usize).max().unwrap_or(1);
        let listed: usize = self.seconds.keys().map(|&(_, width, ..)| period / width as usize).sum();
        let bytes = 2 * size_of::<Vec<Work>>() * period + size_of::<Work>() * listed;
        quota.expect_memory(self.bytes(0) + 16 * self.seconds.len() + bytes)?;

        let mut sums: Vec<_> = self.seconds.iter().collect();
        sums.sort_unstable_by_key(|&(&(class, width, site, shape), _)| (site, class, width, shape));
        let mut counts = vec![0u32; period];
        for &(class, width, ..) in self.seconds.keys() {
            counts[class as usize..].iter_mut().step_by(width as usize).for_each(|count| *count += 1);
        }
        let mut ranks: Vec<Vec<Work>> = counts.into_iter().map(|count| Vec::with_capacity(count as usize)).collect();
        for (&(class, width, site, shape), &seconds) in sums {
            let work = Work { site, shape, seconds };
            ranks[class as usize..].iter_mut().step_by(width as usize).for_each(|own| own.push(work));
        }
        Ok((ranks, bytes))
    }
}
