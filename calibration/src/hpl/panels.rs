//! The model that fits real clusters: blocks dealt unevenly, ranks that share a node's link, and look-ahead.
//!
//! It is wrong where the BLAS's speed depends on more than the block size, and knows one way to broadcast and to swap.

use super::cluster::{Cluster, Constant};
use super::problem::WORD;
use super::{Parts, Problem};

/// The seconds for a byte down a column of ranks, and along a row.
fn per_byte(cluster: &Cluster, problem: &Problem) -> (f64, f64) {
    let (memory, network) =
        (cluster[Constant::MemoryByte], if problem.nodes() > 1 { cluster[Constant::NetworkByte] } else { 0.0 });
    // Ranks that follow one another make a line: a row, or a column if they are placed so.
    let (on_node, line) = (problem.ranks_per_node, if problem.is_column_major { problem.p } else { problem.q });
    let across = memory + network * f64::from(on_node.min(line));
    let along = memory
        + if on_node.is_multiple_of(line) { 0.0 } else { network * (f64::from(on_node) / f64::from(line)).max(1.0) };
    if problem.is_column_major { (along, across) } else { (across, along) }
}

pub fn parts(cluster: &Cluster, problem: &Problem) -> Parts {
    let (p, q, n) = (f64::from(problem.p), f64::from(problem.q), f64::from(problem.n));
    let (per_flop, memory, (down, along)) =
        (cluster.per_flop(problem.nb), cluster[Constant::MemoryByte], per_byte(cluster, problem));
    let latency =
        cluster[Constant::NodeLatency] + if problem.nodes() > 1 { cluster[Constant::NetworkLatency] } else { 0.0 };
    let levels = p.log2().ceil();
    let step = |left: f64, width: f64| {
        let most = |count, owners| problem.share(count, owners, 0);
        let (height, rows, columns) =
            (most(left, problem.p), most(left - width, problem.p), most(left - width, problem.q));
        let arithmetic = cluster[Constant::PanelSlowness] * per_flop * (height - width / (3.0 * p)) * width * width;
        let factorisation = arithmetic + width * levels * (latency + 2.0 * WORD * width * down);
        let broadcast = if q > 1.0 { latency + WORD * height * width * along } else { 0.0 };
        let exchange = if p > 1.0 {
            (levels + p - 1.0) * latency + 2.0 * WORD * width * columns * down * (p - 1.0) / p
        } else {
            0.0
        };
        let swap = WORD * width * columns * memory + exchange;
        let update =
            cluster.knee.join(per_flop * (2.0 * rows + width) * columns * width, cluster.per_entry() * rows * columns);
        let in_turn = Parts { update, factorisation, broadcast, swap, solve: 0.0 };
        if problem.depth == 0 || problem.q == 1 {
            return in_turn;
        }
        // Each column factorises one panel in Q, unless the chain from panel to panel is the slower.
        let overlapped = Parts { factorisation: factorisation / q, ..in_turn };
        let chain = Parts { update: 2.0 * per_flop * rows * width * width, swap: 0.0, ..in_turn };
        if overlapped.time() >= chain.time() { overlapped } else { chain }
    };
    Parts { solve: WORD / 2.0 * n * n * memory / (p * q), ..problem.over_panels(step) }
}
