//! The rules for time, each written once. `docs/cost-models.md` states them in words.
//!
//! BSP is Valiant's (1990), with the oblivious barriers of González et al. (2001). LogGP is that of Alexandrov et al.
//! (1995), made monotone: an early message never takes the receiver's processor before it has finished computing.
//! Both are wrong where traffic contends beyond a node's own link.

use crate::machine::Level;
use crate::timeline::{Activity, Timeline, max};

/// Raised whenever a change to any rule changes a figure, so that stored figures are not blamed on the model.
pub const VERSION: u32 = 1;

/// How long computing takes at `speed`, when it takes `at_top` at the top level and memory does not limit it.
#[inline(always)]
pub fn compute_time(at_top: f64, cpu_share: f64, speed: f64) -> f64 {
    at_top * (cpu_share / speed + (1.0 - cpu_share))
}

/// What decides how long a task takes at each level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    /// Seconds at the top level, if memory did not limit it.
    pub at_top: f64,
    /// The share of those that follows the clock.
    pub cpu_share: f64,
    /// Seconds that its memory traffic takes.
    pub memory: f64,
}

impl Load {
    /// Work that follows the clock wholly, as a message's overhead does.
    pub fn clocked(at_top: f64) -> Load {
        Load { at_top, cpu_share: 1.0, memory: 0.0 }
    }

    pub fn seconds(&self, speed: f64) -> f64 {
        max(compute_time(self.at_top, self.cpu_share, speed), self.memory)
    }
}

/// What a rank draws while it switches between two levels, which are numbered from the highest.
#[inline]
pub fn switch_power(levels: &[Level], from: u8, to: u8) -> f64 {
    levels[usize::from(from.min(to))].busy
}

/// How long `bytes` take through something that a node's ranks share, and that each may use only so fast.
#[inline(always)]
pub fn transfer_time(bytes: f64, sharers: f64, node_bandwidth: f64, rank_bandwidth: f64) -> f64 {
    bytes * max(sharers / node_bandwidth, 1.0 / rank_bandwidth)
}

/// Replaces the loads of one node's ranks by their sharers: the sum of `min(1, theirs / its own)`.
pub fn sharers(loads: &mut [f64]) {
    let loaded = loads.iter().filter(|&&load| load > 0.0);
    let (count, largest) = (loaded.clone().count(), loaded.clone().fold(0.0, |a, &b| max(a, b)));
    if loaded.clone().all(|&load| load == largest) {
        return loads.fill(count as f64);
    }
    let mut rising: Vec<(f64, usize)> = loads.iter().copied().zip(0..).collect();
    rising.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut lighter = 0.0;
    for (place, &(load, at)) in rising.iter().enumerate() {
        loads[at] = if load > 0.0 { lighter / load + (rising.len() - place) as f64 } else { 0.0 };
        lighter += load;
    }
}

/// A link's settings for messages of one size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub latency: f64,
    pub overhead: f64,
    pub gap: f64,
    pub bandwidth: f64,
    pub rank_bandwidth: f64,
    pub eager_limit: f64,
}

/// How many times as long as the links say a collective's work takes, within nodes and between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factors {
    pub intra_node: f64,
    pub network: f64,
}

impl Factors {
    pub const NONE: Factors = Factors { intra_node: 1.0, network: 1.0 };

    #[inline(always)]
    pub fn of_message(self, within_node: bool) -> f64 {
        if within_node { self.intra_node } else { self.network }
    }

    /// How long a reduction takes to combine `bytes`, at the top level.
    #[inline(always)]
    pub fn combining_time(self, bytes: f64, reduce_rate: f64) -> f64 {
        bytes / reduce_rate * self.intra_node
    }
}

/// What one message costs under LogGP.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub latency: f64,
    pub overhead: f64,
    pub gap: f64,
    pub wire: f64,
    /// Whether it is above the eager limit, and so waits for its receiver.
    pub is_held: bool,
}

impl Cost {
    pub fn new(link: &Link, size: f64, sharers: f64) -> Cost {
        let wire = transfer_time(max(size - 1.0, 0.0), sharers, link.bandwidth, link.rank_bandwidth);
        Cost { latency: link.latency, overhead: link.overhead, gap: link.gap, wire, is_held: size > link.eager_limit }
    }

    /// The cost with all its times multiplied.
    #[inline(always)]
    pub fn scaled(self, factor: f64) -> Cost {
        let [latency, overhead, gap, wire] =
            [self.latency, self.overhead, self.gap, self.wire].map(|time| time * factor);
        Cost { latency, overhead, gap, wire, ..self }
    }

    /// The cost to a rank whose work takes `slowdown` times as long as at the top level.
    #[inline(always)]
    pub fn slowed(self, slowdown: f64) -> Cost {
        Cost { overhead: self.overhead * slowdown, ..self }
    }

    /// Sends the message, and gives its arrival.
    #[inline(always)]
    pub fn send<T: Timeline>(&self, timeline: &T, rank: usize, cpu: &mut T::Time, tx: &mut T::Time) -> T::Time {
        let start = timeline.later(rank, *cpu, *tx);
        *cpu = timeline.work(rank, Activity::Network, start, self.overhead);
        *tx = T::delay(start, self.gap + self.wire);
        T::delay(*cpu, self.latency)
    }

    /// How long the message keeps its receiver's link.
    #[inline(always)]
    pub fn service(&self) -> f64 {
        self.wire + max(self.gap, self.overhead)
    }

    /// The end of that service, which the receiver need not wait for.
    #[inline(always)]
    pub fn spare(&self) -> f64 {
        max(self.gap - self.overhead, 0.0)
    }
}

/// When a message above the eager limit arrives: no sooner than its receiver entered the superstep.
#[inline(always)]
pub fn hold<T: Timeline>(timeline: &T, rank: usize, arrival: T::Time, entry: T::Time) -> T::Time {
    timeline.later(rank, arrival, entry)
}

/// When the sender of such a message may leave: no sooner than it has arrived.
#[inline(always)]
pub fn release<T: Timeline>(timeline: &T, rank: usize, cpu: T::Time, arrival: T::Time) -> T::Time {
    timeline.later(rank, cpu, arrival)
}

/// The receiver's link after one more message. Messages are taken in order of arrival.
#[inline(always)]
pub fn take<T: Timeline>(timeline: &T, rank: usize, rx: T::Time, arrival: T::Time, service: f64) -> T::Time {
    T::delay(timeline.later(rank, rx, arrival), service)
}

/// The same after several, each an arrival and a service time.
#[inline(always)]
pub fn take_all<T: Timeline>(timeline: &T, rank: usize, rx: T::Time, messages: &[(T::Time, f64)]) -> T::Time {
    if timeline.drops_queues() {
        // What holds in any order of arrival: the link serves them all, and each after it comes.
        let all = T::delay(rx, messages.iter().map(|(_, service)| service).sum());
        return messages
            .iter()
            .fold(all, |rx, &(arrival, service)| timeline.later(rank, rx, T::delay(arrival, service)));
    }
    messages.iter().fold(rx, |rx, &(arrival, service)| take(timeline, rank, rx, arrival, service))
}

/// When a rank leaves, having taken messages with these overheads in all, and this least spare time.
#[inline(always)]
pub fn leave<T: Timeline>(timeline: &T, rank: usize, cpu: T::Time, rx: T::Time, overheads: f64, spare: f64) -> T::Time {
    timeline.later(rank, timeline.work(rank, Activity::Network, cpu, overheads), T::delay(rx, -spare))
}

/// The `bsp` section, for groups of one size and one kind of barrier.
#[derive(Clone, Copy, Debug)]
pub struct Bsp {
    pub g: f64,
    pub latency: f64,
    pub duplex: bool,
}

impl Bsp {
    pub fn h(&self, sent: f64, received: f64) -> f64 {
        if self.duplex { max(sent, received) } else { sent + received }
    }

    /// From the end of the last partner's computing to the end of the superstep.
    pub fn delay(&self, largest_h: f64) -> f64 {
        self.g * largest_h + self.latency
    }
}

/// The `storage` section.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub bandwidth: f64,
    pub node_bandwidth: f64,
    pub latency: f64,
}

impl Storage {
    pub fn write_time(&self, all_bytes: f64, fullest_node_bytes: f64) -> f64 {
        self.latency + max(all_bytes / self.bandwidth, fullest_node_bytes / self.node_bandwidth)
    }
}

/// How long a checkpoint's write holds the ranks up.
pub fn stop(write: f64, overlap: f64) -> f64 {
    (1.0 - overlap) * write
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lighter_load_counts_as_part_of_a_sharer() {
        let mut loads = [4.0, 1.0, 0.0, 2.0, 4.0];
        super::sharers(&mut loads);
        assert_eq!(loads, [1.0 + 0.25 + 0.5 + 1.0, 4.0, 0.0, 1.0 + 0.5 + 1.0 + 1.0, 2.75]);
    }
}
