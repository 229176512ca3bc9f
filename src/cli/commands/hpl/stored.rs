//! The file that `hpl fit` writes. `docs/hpl.md` describes the format, and every later release must read this one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use superstep_calibration::fitting::Uncertainty;
use superstep_calibration::hpl::{Cluster, Fitted, Problem, Timed};
use superstep_core::{Code, Diagnostic, limits};

use superstep_formats::uncertainty::StoredUncertainty;
use superstep_formats::versioned::Format;

const FORMAT: Format = Format { name: "superstep-hpl-fit", version: 1, noun: "fit of HPL" };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fit {
    format: String,
    version: u32,
    pub link_bytes_per_s: f64,
    constants: Constants,
    /// By block size, the time per flop over the smooth curve's.
    block_factors: BTreeMap<u32, f64>,
    /// What the runs covered: every block size, and the least and most of the others.
    pub block_sizes: BTreeSet<u32>,
    n: [u64; 2],
    nodes: [u64; 2],
    pub ranks_per_node: [u32; 2],
    uncertainty: StoredUncertainty,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Constants {
    gamma_s_per_flop: f64,
    h: f64,
    k: f64,
    bmem_s_per_byte: f64,
    bnet_s_per_byte: f64,
    alpha_s: f64,
    amem_s: f64,
}

impl Fit {
    pub fn new(Fitted { cluster, solution }: &Fitted, runs: &[Timed], link: f64) -> Fit {
        let [gamma_s_per_flop, h, k, bmem_s_per_byte, bnet_s_per_byte, alpha_s, amem_s] = cluster.constants;
        let problems = || runs.iter().map(|run| run.problem);
        let range = |of: fn(Problem) -> u64| {
            [problems().map(of).min(), problems().map(of).max()].map(Option::unwrap_or_default)
        };
        Fit {
            format: FORMAT.name.to_string(),
            version: FORMAT.version,
            ranks_per_node: range(|problem| problem.ranks_per_node.into()).map(|count| count as u32),
            link_bytes_per_s: link,
            constants: Constants { gamma_s_per_flop, h, k, bmem_s_per_byte, bnet_s_per_byte, alpha_s, amem_s },
            block_factors: cluster.block_factors.iter().copied().collect(),
            block_sizes: problems().map(|problem| problem.nb).collect(),
            n: range(|problem| problem.n.into()),
            nodes: range(|problem| problem.nodes()),
            uncertainty: (&solution.uncertainty).into(),
        }
    }

    pub fn read(path: &Path) -> Result<Fit, Diagnostic> {
        let fit: Fit = FORMAT.read(path)?;
        let cluster = fit.cluster();
        fit.uncertainty.check(cluster.constants.len(), path)?;
        let is_usable = |value: &f64| (1e-30..1e30).contains(value);
        let is_size = |size: &u32| (1..=i32::MAX as u32).contains(size);
        let why = match () {
            () if !cluster.constants.iter().all(|value| (0.0..1e30).contains(value)) => {
                "a constant is negative or absurd"
            }
            () if !fit.block_factors.values().chain([&fit.link_bytes_per_s, &cluster.constants[0]]).all(is_usable) => {
                "gamma, the link and each factor must be above zero"
            }
            () if fit.block_sizes.is_empty()
                || !fit.block_sizes.iter().chain(fit.block_factors.keys()).all(is_size) =>
            {
                "its block sizes are missing or out of range"
            }
            () if !(1..=limits::RANKS).contains(&fit.ranks_per_node[1]) => "`ranks_per_node` is out of range",
            () => return Ok(fit),
        };
        Err(Diagnostic::error(Code::File, format!("cannot read `{}`: {why}", path.display())))
    }

    pub fn cluster(&self) -> Cluster {
        let Constants { gamma_s_per_flop, h, k, bmem_s_per_byte, bnet_s_per_byte, alpha_s, amem_s } = self.constants;
        let constants = [gamma_s_per_flop, h, k, bmem_s_per_byte, bnet_s_per_byte, alpha_s, amem_s];
        Cluster { constants, block_factors: self.block_factors.clone().into_iter().collect(), ..Cluster::default() }
    }

    pub fn uncertainty(&self) -> Uncertainty {
        (&self.uncertainty).into()
    }

    /// What a run has more or less of than any that was fitted.
    pub fn outside_range(&self, problem: &Problem) -> Vec<&'static str> {
        let blocks =
            [self.block_sizes.first(), self.block_sizes.last()].map(|size| size.copied().unwrap_or_default().into());
        let all = [
            ("N", problem.n.into(), self.n),
            ("NB", problem.nb.into(), blocks),
            ("nodes", problem.nodes(), self.nodes),
            ("ranks_per_node", problem.ranks_per_node.into(), self.ranks_per_node.map(u64::from)),
        ];
        all.into_iter()
            .filter(|(_, value, [least, most])| !(least..=most).contains(&value))
            .map(|(name, ..)| name)
            .collect()
    }
}
