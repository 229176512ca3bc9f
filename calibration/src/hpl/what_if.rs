//! What limits a run, and what an upgrade would buy.

use super::{Cluster, Constant, Problem, Room, largest_order};

/// What a run's time depends on most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Limit::name` says each in words")]
pub enum Limit {
    FlopRate,
    Factorisation,
    NetworkBandwidth,
    MemoryBandwidth,
    Latency,
}

impl Limit {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Limit::FlopRate => "flop rate",
            Limit::Factorisation => "panel factorisation",
            Limit::NetworkBandwidth => "network bandwidth",
            Limit::MemoryBandwidth => "memory bandwidth",
            Limit::Latency => "latency",
        }
    }
}

/// Twice as much of one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Upgrade::name` says each in words")]
pub enum Upgrade {
    Nodes,
    FlopRate,
    Memory,
    MemoryBandwidth,
    Bandwidth,
    Latency,
}

impl Upgrade {
    /// Every one.
    pub const ALL: [Upgrade; 6] = [
        Upgrade::Nodes,
        Upgrade::FlopRate,
        Upgrade::Memory,
        Upgrade::MemoryBandwidth,
        Upgrade::Bandwidth,
        Upgrade::Latency,
    ];

    /// Its key for programs, and its words for people.
    pub fn name(self) -> (&'static str, &'static str) {
        match self {
            Upgrade::Nodes => ("nodes", "twice the nodes"),
            Upgrade::FlopRate => ("flop_rate", "twice the flop rate"),
            Upgrade::Memory => ("memory", "twice the memory"),
            Upgrade::MemoryBandwidth => ("memory_bandwidth", "twice the memory bandwidth"),
            Upgrade::Bandwidth => ("bandwidth", "twice the network's bandwidth"),
            Upgrade::Latency => ("latency", "half the network's latency"),
        }
    }

    /// The constants that its gain rests on.
    pub fn rests_on(self) -> &'static [Constant] {
        match self {
            Upgrade::Nodes | Upgrade::Bandwidth => &[Constant::NetworkByte],
            Upgrade::FlopRate | Upgrade::Memory => &[Constant::Flop],
            Upgrade::MemoryBandwidth => &[Constant::MemoryByte],
            Upgrade::Latency => &[Constant::NetworkLatency],
        }
    }

    /// The run after it, and its seconds. More memory is filled as full as before, or as far as `max_time` allows.
    /// `cluster` gives the constants for a run, unless that is too large for it. Faster memory is offered only where
    /// the update waits for it.
    pub fn apply(
        self,
        problem: &Problem,
        max_time: Option<f64>,
        cluster: &dyn Fn(&Problem) -> Option<Cluster>,
    ) -> Option<(Problem, f64)> {
        let blocks = (f64::from(problem.n) * std::f64::consts::SQRT_2 / f64::from(problem.nb)).floor();
        let larger = Problem { n: ((blocks * f64::from(problem.nb)) as u32).max(problem.n), ..*problem };
        let (problems, halved) = match self {
            Upgrade::Nodes => (
                vec![
                    Problem { q: problem.q.checked_mul(2)?, ..larger },
                    Problem { p: problem.p.checked_mul(2)?, ..larger },
                ],
                &[][..],
            ),
            Upgrade::Memory => (vec![larger], &[][..]),
            Upgrade::MemoryBandwidth if !cluster(problem)?.is_memory_bound(problem.nb) => return None,
            _ => (vec![*problem], self.rests_on()),
        };
        let timed = |mut problem: Problem| {
            let cluster = cluster(&problem)?.scaled(halved, 0.5);
            if max_time.is_some_and(|limit| cluster.predict(&problem).time() > limit) {
                let room = Room { memory: cluster.node_memory(&problem), time: max_time };
                problem.n = largest_order(&problem, room, &cluster)?;
            }
            Some((problem, cluster.predict(&problem).time()))
        };
        problems.into_iter().filter_map(timed).min_by(|a, b| (a.1 / a.0.flop()).total_cmp(&(b.1 / b.0.flop())))
    }
}

impl Cluster {
    fn scaled(&self, constants: &[Constant], by: f64) -> Cluster {
        let mut cluster = self.clone();
        constants.iter().for_each(|&constant| cluster[constant] *= by);
        if constants.contains(&Constant::MemoryByte) {
            cluster.matrix_byte *= by;
        }
        cluster
    }

    /// What would save most time, if it were a little faster.
    pub fn limit(&self, problem: &Problem) -> Limit {
        let parts = self.predict(problem);
        let arithmetic = if parts.factorisation > parts.update { Limit::Factorisation } else { Limit::FlopRate };
        let causes = [
            (arithmetic, &[Constant::Flop][..]),
            (Limit::NetworkBandwidth, &[Constant::NetworkByte]),
            (Limit::MemoryBandwidth, &[Constant::MemoryByte]),
            (Limit::Latency, &[Constant::NetworkLatency, Constant::NodeLatency]),
        ];
        let times = causes.map(|(limit, constants)| (limit, self.scaled(constants, 0.99).predict(problem).time()));
        times.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(arithmetic, |(limit, _)| limit)
    }

    /// How the logarithm of a run's time changes with that of each constant.
    pub fn slopes(&self, problem: &Problem) -> [f64; 7] {
        const STEP: f64 = 1e-3;
        let time = self.predict(problem).time();
        Constant::ALL.map(|constant| (self.scaled(&[constant], STEP.exp()).predict(problem).time() / time).ln() / STEP)
    }
}
