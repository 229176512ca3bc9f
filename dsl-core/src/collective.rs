//! The names of collectives and of their algorithms.

use crate::keywords::keywords;

keywords! {
    /// What a collective does.
    Operation {
        Barrier = "barrier",
        Broadcast = "broadcast",
        Reduce = "reduce",
        Allreduce = "allreduce",
        Scan = "scan",
        Gather = "gather",
        Scatter = "scatter",
        Allgather = "allgather",
        Alltoall = "alltoall",
        ReduceScatter = "reduce_scatter",
    }
}

keywords! {
    /// How a collective does it.
    Algorithm {
        Dissemination = "dissemination",
        Central = "central",
        Tournament = "tournament",
        Binomial = "binomial",
        ScatterAllgather = "scatter_allgather",
        RecursiveDoubling = "recursive_doubling",
        RecursiveHalving = "recursive_halving",
        Rabenseifner = "rabenseifner",
        Ring = "ring",
        Bruck = "bruck",
        Pairwise = "pairwise",
        Linear = "linear",
        Hierarchical = "hierarchical",
    }
}

impl Operation {
    /// What may follow `using`.
    pub fn algorithms(self) -> &'static [Algorithm] {
        use Algorithm::*;
        match self {
            Operation::Barrier => &[Dissemination, Central, Tournament, Hierarchical],
            Operation::Broadcast => &[Binomial, ScatterAllgather, Hierarchical],
            Operation::Reduce => &[Binomial, Rabenseifner, Hierarchical],
            Operation::Allreduce => &[RecursiveDoubling, Ring, Rabenseifner, Hierarchical],
            Operation::Scan => &[RecursiveDoubling],
            Operation::Gather | Operation::Scatter => &[Binomial, Linear],
            Operation::Allgather => &[RecursiveDoubling, Bruck, Ring],
            Operation::Alltoall => &[Bruck, Pairwise],
            Operation::ReduceScatter => &[RecursiveHalving, Pairwise],
        }
    }

    /// Whether one rank is the source or the destination.
    pub fn has_root(self) -> bool {
        matches!(self, Operation::Broadcast | Operation::Reduce | Operation::Gather | Operation::Scatter)
    }
}
