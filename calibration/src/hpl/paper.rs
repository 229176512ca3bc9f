//! The emulation of Zhang, Chen and Fan (2004): netlib's costs, summed over the panels.
//!
//! It deals rows out evenly, gives each rank a link of its own, and has no look-ahead.

use super::cluster::{Cluster, Constant};
use super::problem::WORD;
use super::{Parts, Problem};

pub fn parts(cluster: &Cluster, problem: &Problem) -> Parts {
    let (p, q, order) = (f64::from(problem.p), f64::from(problem.q), f64::from(problem.n));
    let (gamma, alpha) =
        (cluster.per_flop(problem.nb), cluster[Constant::NodeLatency] + cluster[Constant::NetworkLatency]);
    let (beta, levels) = (WORD * cluster[Constant::NetworkByte].max(cluster[Constant::MemoryByte]), p.log2());
    let step = |m: f64, nb: f64| {
        let n = m - nb;
        Parts {
            factorisation: gamma * (m / p - nb / 3.0).max(0.0) * nb * nb
                + nb * levels * (alpha + (2.0 * nb + 4.0) * beta),
            broadcast: alpha + beta * m * nb / p,
            update: gamma * (n * nb * nb / q + 2.0 * n * n * nb / (p * q)),
            swap: alpha * (levels + p - 1.0) + 3.0 * beta * n * nb / q,
            solve: 0.0,
        }
    };
    let solve = gamma * order * order / (p * q) + order * (alpha / f64::from(problem.nb) + 2.0 * beta);
    Parts { solve, ..problem.over_panels(step) }
}
