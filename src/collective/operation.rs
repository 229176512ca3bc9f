//! The collectives that can be compared.

/// A collective, as MPI has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Waits for every rank.
    Barrier,
    /// Sends the root's vector to every rank.
    Broadcast,
    /// Combines every rank's vector at the root.
    Reduce,
    /// Combines them at every rank.
    Allreduce,
    /// Combines at each rank the vectors of the ranks up to it.
    Scan,
    /// Collects a block from each rank at the root.
    Gather,
    /// Sends each rank its own block from the root.
    Scatter,
    /// Collects a block from each rank at every rank.
    Allgather,
    /// Sends a block from each rank to each other.
    Alltoall,
    /// Combines every rank's vector, and leaves each rank a part of the result.
    ReduceScatter,
}

impl Operation {
    /// Every one.
    pub const ALL: &[Operation] = &[
        Operation::Barrier,
        Operation::Broadcast,
        Operation::Reduce,
        Operation::Allreduce,
        Operation::Scan,
        Operation::Gather,
        Operation::Scatter,
        Operation::Allgather,
        Operation::Alltoall,
        Operation::ReduceScatter,
    ];

    /// Its word in the language.
    pub fn name(self) -> &'static str {
        use superstep_core::Operation as Word;
        let word = match self {
            Operation::Barrier => Word::Barrier,
            Operation::Broadcast => Word::Broadcast,
            Operation::Reduce => Word::Reduce,
            Operation::Allreduce => Word::Allreduce,
            Operation::Scan => Word::Scan,
            Operation::Gather => Word::Gather,
            Operation::Scatter => Word::Scatter,
            Operation::Allgather => Word::Allgather,
            Operation::Alltoall => Word::Alltoall,
            Operation::ReduceScatter => Word::ReduceScatter,
        };
        word.name()
    }
}

#[cfg(test)]
mod tests {
    use super::Operation;

    #[test]
    fn every_collective_of_the_language_can_be_compared() {
        let own: Vec<_> = Operation::ALL.iter().map(|operation| operation.name()).collect();
        let known: Vec<_> = superstep_core::Operation::ALL.iter().map(|operation| operation.name()).collect();
        assert_eq!(own, known);
    }
}
