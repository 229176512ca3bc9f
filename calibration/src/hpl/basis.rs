//! What a prediction of HPL rests on: a fit, a machine, or a fit with a machine for its peak and power.

use superstep_analyzer::power::NodePower;
use superstep_analyzer::{Limits, Quota, Result, ranks_per_node};
use superstep_core::Diagnostic;
use superstep_core::machine::MachineSpec;

use super::cluster::Reading;
use super::{Cluster, Constant, Fit, Method, Problem};

/// All that is known of a cluster. It needs a fit or a machine.
#[derive(Clone, Copy, Debug)]
pub struct Basis<'a> {
    /// Where there is one, the times come from it.
    pub fit: Option<&'a Fit>,
    /// Beside a fit, it gives only the peak, the power and the placement.
    pub machine: Option<&'a MachineSpec>,
    /// Another link than the fit's, in bytes a second.
    pub link: Option<f64>,
    /// A node's peak, in flop a second.
    pub peak: Option<f64>,
    /// Block sizes in rising order, each with a rank's measured seconds for a flop.
    pub gammas: &'a [(u32, f64)],
    /// The formulas.
    pub method: Method,
    /// For each reading of the machine.
    pub limits: Limits<'a>,
}

/// The figures for one run.
#[derive(Clone, Debug)]
pub struct Figures {
    /// What decides its time.
    pub cluster: Cluster,
    /// A node's power, if the machine has levels.
    pub power: Option<NodePower>,
    /// Whether that is illustrative.
    pub illustrative_watts: bool,
    /// The peak of all its ranks, in flop a second.
    pub peak: f64,
}

impl Basis<'_> {
    fn reading(&self, problem: &Problem) -> Result<Option<Reading>> {
        let quota = Quota::new(self.limits, &|_| {});
        self.machine.map(|machine| Cluster::of_machine(machine, problem, &quota)).transpose()
    }

    /// How many ranks fill a node: the most that the fitted runs had, or else the machine's.
    ///
    /// # Errors
    /// The machine's is out of range.
    pub fn ranks_per_node(&self) -> Result<u32> {
        let quota = Quota::new(self.limits, &|_| {});
        let of_machine = self.machine.map(|machine| ranks_per_node(machine, &quota)).transpose()?;
        Ok(self.fit.map(|fit| fit.coverage.ranks_per_node[1]).or(of_machine).unwrap_or(1))
    }

    /// A warning for each value set from outside that makes no difference even to the run with most ranks.
    ///
    /// # Errors
    /// As [`Basis::figures`].
    pub fn unused_settings<'p>(&self, problems: impl Iterator<Item = &'p Problem>) -> Result<Vec<Diagnostic>> {
        let Some(largest) = problems.max_by_key(|problem| problem.ranks()) else { return Ok(Vec::new()) };
        Ok(self.reading(largest)?.map(|reading| reading.warnings).unwrap_or_default())
    }

    /// The constants, the power and the peak for a run.
    ///
    /// # Errors
    /// The machine lacks a setting or has too few nodes, or the work is cancelled.
    pub fn figures(&self, problem: &Problem) -> Result<Figures> {
        self.limits.check_cancelled()?;
        let reading = self.reading(problem)?;
        let of_machine = reading.as_ref().map(|reading| &reading.cluster);
        let mut cluster = self.fit.map(|fit| &fit.cluster).or(of_machine).cloned().unwrap_or_default();
        if let Some((fit, link)) = self.fit.zip(self.link) {
            cluster[Constant::NetworkByte] *= fit.link / link;
        }
        if !self.gammas.is_empty() {
            cluster.use_table(self.gammas);
        }
        cluster.method = self.method;
        cluster.is_cyclic = of_machine.is_some_and(|own| own.is_cyclic);

        let nominal = of_machine.unwrap_or(&cluster).least_per_flop();
        let of_a_rank = 1.0 / self.gammas.iter().fold(nominal, |least, &(_, gamma)| gamma.min(least));
        let peak = self.peak.map_or(of_a_rank * problem.ranks() as f64, |of_a_node| of_a_node * problem.nodes() as f64);
        let illustrative_watts = reading.as_ref().is_some_and(|reading| reading.illustrative_watts);
        Ok(Figures { cluster, power: reading.and_then(|reading| reading.power), illustrative_watts, peak })
    }

    /// The block sizes whose speed is known.
    pub fn measured_blocks(&self) -> Vec<u32> {
        match (self.gammas, self.fit) {
            ([], Some(fit)) => fit.coverage.block_sizes.iter().copied().collect(),
            (gammas, _) => gammas.iter().map(|&(nb, _)| nb).collect(),
        }
    }
}
