//! The textbook cost of each collective algorithm (Thakur, Rabenseifner and Gropp 2005), in LogP's terms.
//!
//! It takes ranks to start together, a link to each, `p` to be a power of two, and sums to be free.

use superstep_core::{Algorithm, Operation};

use superstep_analyzer::collective::Call;
use superstep_analyzer::rules::{Cost, Link};

/// A formula, and its value.
#[derive(Clone, Copy, Debug)]
pub struct ClosedForm {
    /// In terms of `m = L + 2o`, `g = max(gap, o)`, the time per byte `G`, the size `n`, `K = ceil(log2 p)` and
    /// `q = (p - 1) / p`.
    pub formula: &'static str,
    /// Seconds.
    pub time: f64,
}

/// A hierarchy has none.
pub fn closed_form(call: &Call, algorithm: Algorithm, link: &Link) -> Option<ClosedForm> {
    use {Algorithm as A, Operation as O};
    let (p, n) = (f64::from(call.ranks), call.size);
    let (k, q) = (f64::from(superstep_analyzer::collective::doublings(call.ranks)), (p - 1.0) / p);
    let (formula, rounds, gaps, bytes) = match (call.operation, algorithm) {
        (_, A::Hierarchical) => return None,
        (_, A::Dissemination) => ("K m", k, 0.0, 0.0),
        (_, A::Central) => ("2 m + 2 (p - 2) g", 2.0, 2.0 * (p - 2.0), 0.0),
        (_, A::Tournament) => ("2 K m", 2.0 * k, 0.0, 0.0),
        (_, A::Linear) => ("m + (p - 2) g + (p - 1) n G", 1.0, p - 2.0, (p - 1.0) * n),
        (_, A::ScatterAllgather) => ("(K + p - 1) m + 2 q n G", k + p - 1.0, 0.0, 2.0 * q * n),
        (_, A::Rabenseifner) => ("2 K m + 2 q n G", 2.0 * k, 0.0, 2.0 * q * n),
        (_, A::RecursiveHalving) => ("K m + q n G", k, 0.0, q * n),
        (O::Allreduce, A::Ring) => ("2 (p - 1) m + 2 q n G", 2.0 * (p - 1.0), 0.0, 2.0 * q * n),
        (O::ReduceScatter, _) => ("(p - 1) m + q n G", p - 1.0, 0.0, q * n),
        (_, A::Ring | A::Pairwise) => ("(p - 1) (m + n G)", p - 1.0, 0.0, (p - 1.0) * n),
        (O::Alltoall, _) => ("K (m + p n G / 2)", k, 0.0, k * p * n / 2.0),
        (O::Gather | O::Scatter | O::Allgather, _) => ("K m + (p - 1) n G", k, 0.0, (p - 1.0) * n),
        _ => ("K (m + n G)", k, 0.0, k * n),
    };
    let (empty, all) = (Cost::new(link, 0.0, 1.0), Cost::new(link, bytes + 1.0, 1.0));
    let time = rounds * (link.latency + 2.0 * link.overhead) + gaps * empty.service() + all.wire;
    Some(ClosedForm { formula, time: if call.ranks == 1 { 0.0 } else { time } })
}
