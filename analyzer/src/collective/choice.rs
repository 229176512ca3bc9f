//! The algorithm for a collective without `using`: the machine's choice, or else by MPICH's classic rules.

use superstep_core::{Algorithm, Operation};

use super::Call;

/// What a machine runs if its description names this algorithm, or none. A hierarchy needs layers.
pub fn machine_algorithm(call: &Call, is_layered: bool, named: Option<Algorithm>) -> Algorithm {
    let named = named.filter(|&algorithm| is_layered || algorithm != Algorithm::Hierarchical);
    named.unwrap_or_else(|| default_algorithm(call, is_layered))
}

/// `is_layered` says that the group spans nodes and has several ranks on one.
pub fn default_algorithm(call: &Call, is_layered: bool) -> Algorithm {
    const KIB: f64 = 1024.0;
    let (ranks, size) = (call.ranks, call.size);
    let gathered = size * f64::from(ranks);
    match call.operation {
        Operation::Broadcast | Operation::Reduce | Operation::Allreduce if is_layered => Algorithm::Hierarchical,
        Operation::Barrier => Algorithm::Dissemination,
        Operation::Broadcast if size <= 12.0 * KIB || ranks < 8 => Algorithm::Binomial,
        Operation::Broadcast => Algorithm::ScatterAllgather,
        Operation::Reduce if size <= 2.0 * KIB => Algorithm::Binomial,
        Operation::Allreduce if size <= 2.0 * KIB => Algorithm::RecursiveDoubling,
        Operation::Reduce | Operation::Allreduce => Algorithm::Rabenseifner,
        Operation::Scan => Algorithm::RecursiveDoubling,
        Operation::Gather | Operation::Scatter => Algorithm::Binomial,
        Operation::Allgather if ranks.is_power_of_two() && gathered < 512.0 * KIB => Algorithm::RecursiveDoubling,
        Operation::Allgather if !ranks.is_power_of_two() && gathered < 80.0 * KIB => Algorithm::Bruck,
        Operation::Allgather => Algorithm::Ring,
        Operation::Alltoall if size <= 256.0 && ranks >= 8 => Algorithm::Bruck,
        Operation::ReduceScatter if size < 512.0 * KIB => Algorithm::RecursiveHalving,
        Operation::Alltoall | Operation::ReduceScatter => Algorithm::Pairwise,
    }
}
