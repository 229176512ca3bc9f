//! The cost of each collective algorithm under `bsp`, on the rank that it takes longest.

use superstep_core::expr::{Binary, Unary};
use superstep_core::graph::Collective;
use superstep_core::machine::Section;
use superstep_core::{Algorithm, Operation, Span};

use super::algebra::{Atom, Sum};
use super::{Derivation, obstacle, setting};
use superstep_analyzer::Result;
use superstep_analyzer::collective::{Call, default_algorithm, machine_algorithm};

/// What one collective, or one level of a hierarchy, is asked.
#[derive(Clone, Copy)]
struct Request<'r> {
    operation: Operation,
    ranks: &'r Sum,
    size: &'r Sum,
    span: Span,
}

impl Derivation<'_> {
    pub(super) fn collective(&mut self, collective: &Collective, span: Span) -> Result<Sum> {
        let size = collective.size.map_or(Ok(1.0.into()), |size| self.alike(size))?;
        if let Some(root) = collective.root.filter(|&root| self.alike(root).ok() != Some(Sum::default())) {
            // Ranks leave a tree at different times, and the next tree's longest path may then start at an early one.
            self.alike(root)?;
            self.assume("a collective whose root is not 0 runs on a power of two ranks");
        }
        let (sent, compressing) = match collective.compress {
            Some((ratio, rate)) => (size.clone().over(&self.alike(ratio)?), size.scaled(2.0).over(&self.alike(rate)?)),
            None => (size, Sum::default()),
        };
        let ranks = self.size().clone();
        Ok(self.rounds(
            Request { operation: collective.operation, ranks: &ranks, size: &sent, span },
            collective.algorithm,
            true,
        )? + &compressing)
    }

    /// Without `algorithm`, it is the one that today's values choose.
    fn rounds(&mut self, request: Request<'_>, algorithm: Option<Algorithm>, is_outermost: bool) -> Result<Sum> {
        let Request { operation, ranks, size, span } = request;
        let (count, per_node) = (self.value(ranks).unwrap_or(1.0), f64::from(self.per_node));
        let is_layered = is_outermost
            && per_node > 1.0
            && (count > per_node || self.group_sizes.len() > 1 && f64::from(self.ranks) > per_node);
        let call = Call { operation, ranks: count as u32, root: 0, size: self.value(size).unwrap_or(0.0) };
        let named = if is_outermost { (self.machine_algorithm)(operation, call.size)? } else { None };
        let chosen = algorithm.unwrap_or_else(|| machine_algorithm(&call, is_layered, named));
        let [small, large] = [0.0, f64::MAX].map(|size| default_algorithm(&Call { size, ..call }, is_layered));
        if algorithm.is_none() && (small != large || named.is_some()) && size.has(&|atom| matches!(atom, Atom::Pass(_)))
        {
            return Err(obstacle(span, "its algorithm may change with the pass; choose one with `using`"));
        }
        if algorithm.is_none() && is_outermost && operation.algorithms().len() > 1 {
            self.choices.push((span, operation, chosen));
        }
        if chosen != Algorithm::Hierarchical {
            return self.flat(request, chosen);
        }
        if self.group_sizes.len() > 1 {
            return Err(obstacle(
                span,
                "a hierarchy depends on where each group lies; choose another algorithm with `using`",
            ));
        }
        self.assume("the ranks fill their nodes");
        let on_node = self.fullest_node();
        let nodes = ranks.clone().over(&on_node);
        let mut within = |way: Operation| match operation {
            Operation::Barrier => {
                self.flat(Request { operation: Operation::Broadcast, ranks: &on_node, ..request }, Algorithm::Binomial)
            }
            _ => self.rounds(Request { operation: way, ranks: &on_node, ..request }, None, false),
        };
        let inward = if operation == Operation::Broadcast { Sum::default() } else { within(Operation::Reduce)? };
        let outward = if operation == Operation::Reduce { Sum::default() } else { within(Operation::Broadcast)? };
        Ok(inward + &outward + &self.rounds(Request { ranks: &nodes, ..request }, None, false)?)
    }

    fn flat(
        &mut self,
        Request { operation, ranks: p, size: n, span }: Request<'_>,
        algorithm: Algorithm,
    ) -> Result<Sum> {
        use {Algorithm as A, Operation as O};
        let log = p.clone().unary(Unary::Log2);
        let (up, down, others, none) =
            (log.clone().unary(Unary::Ceil), log.clone().unary(Unary::Floor), p.plus(-1.0), Sum::default());
        let (all_but_own, all_blocks) = ((others.clone() * n).over(p), others.clone() * n);
        let needs_power_of_two = matches!(algorithm, A::ScatterAllgather | A::Rabenseifner | A::RecursiveHalving)
            || matches!((operation, algorithm), (O::Alltoall, A::Bruck) | (O::Allgather, A::RecursiveDoubling));
        if needs_power_of_two {
            if self.value(p).is_some_and(|count| !(count as u32).is_power_of_two()) {
                return Err(obstacle(
                    span,
                    &format!("`{}` has a formula only for a power of two ranks", algorithm.name()),
                ));
            }
            self.assume("each collective runs on a power of two ranks");
        }
        // Its rounds; the bytes that go one way, and those that are exchanged; and the bytes that are combined.
        let (rounds, one_way, exchanged, combined) = match (operation, algorithm) {
            (_, A::Dissemination) => (up.clone(), none.clone(), up, none),
            (_, A::Central) => {
                (others.clone().binary(Binary::Min, &1.0.into()).scaled(2.0), others.scaled(2.0), none.clone(), none)
            }
            (_, A::Tournament) => (up.scaled(2.0), up.scaled(2.0), none.clone(), none),
            (_, A::Linear) => (others.binary(Binary::Min, &1.0.into()), all_blocks, none.clone(), none),
            (_, A::ScatterAllgather) => (log + &others, all_but_own.clone(), all_but_own, none),
            (O::Reduce, A::Rabenseifner) => (log.scaled(2.0), all_but_own.clone(), all_but_own.clone(), all_but_own),
            (_, A::Rabenseifner) => (log.scaled(2.0), none, all_but_own.scaled(2.0), all_but_own),
            (_, A::RecursiveHalving) => (log, none, all_but_own.clone(), all_but_own),
            (O::Allreduce, A::Ring) => (others.scaled(2.0), none, all_but_own.scaled(2.0), all_but_own),
            (O::ReduceScatter, _) => (others, none, all_but_own.clone(), all_but_own),
            (_, A::Ring | A::Pairwise) => (others, none.clone(), all_blocks, none),
            (O::Alltoall, _) => (log.clone(), none.clone(), (log * p * n).scaled(0.5), none),
            (O::Allgather, _) => (up, none.clone(), all_blocks, none),
            (O::Gather | O::Scatter, _) => (up, all_blocks, none.clone(), none),
            (O::Broadcast, _) => (up.clone(), up * n, none.clone(), none),
            (O::Reduce, _) => (up.clone(), up.clone() * n, none, up * n),
            (O::Scan, _) => (up.clone(), none, up.clone() * n, up * n),
            // Past a power of two, some ranks hand in their data first and get the result last.
            _ => (up.scaled(2.0) - &down, (up.clone() - &down).scaled(2.0) * n, down * n, up * n),
        };
        let combining =
            if self.has(Section::Top, "reduce_rate") { combined.over(&setting("reduce_rate")) } else { Sum::default() };
        Ok(rounds * &self.latency(false) + &(one_way * &setting("g")) + &(exchanged * &self.both_ways()) + &combining)
    }
}
