//! What kinds of statement each node of the graph holds, answered without visiting them.

use superstep_core::graph::{Graph, NodeId, Program, Task};

use crate::power::plan::BaseLevels;
use crate::state::RunConfig;

/// For each node, how many of each kind come before it. A node's contents follow it directly.
pub struct SubtreeSummary(Vec<[u32; 3]>);

impl SubtreeSummary {
    pub fn new(config: &RunConfig<'_>) -> SubtreeSummary {
        let Program { graph, exprs, .. } = config.program;
        let has_phase_plan = config.plan.is_some_and(|plan| matches!(plan.base, BaseLevels::Phases { .. }));
        let mut counts = vec![[0; 3]];
        for node in graph.nodes() {
            let task = &graph[node].task;
            let tells_apart = graph.operands(node).into_iter().any(|operand| exprs[operand].reach.by_rank)
                || matches!(task, Task::Compute(compute) if compute.in_flop && config.machine.rate_varies());
            let may_switch = matches!(task, Task::Frequency(_)) || has_phase_plan && matches!(task, Task::Compute(_));
            let kinds = [matches!(task, Task::Transfer), tells_apart, may_switch];
            let before = counts[node.index()];
            counts.push([0, 1, 2].map(|kind| before[kind] + u32::from(kinds[kind])));
        }
        SubtreeSummary(counts)
    }

    fn holds(&self, graph: &Graph, node: NodeId, kind: usize) -> bool {
        let extent = graph.extent(node);
        self.0[extent.end][kind] > self.0[extent.start][kind]
    }

    /// Whether `node` is or holds a `send` or `get`.
    pub fn sends(&self, graph: &Graph, node: NodeId) -> bool {
        self.holds(graph, node, 0)
    }

    /// Whether anything in `node` could treat one node's ranks unlike another's.
    pub fn may_tell_nodes_apart(&self, graph: &Graph, node: NodeId) -> bool {
        self.holds(graph, node, 1)
    }

    /// Whether `node` could change a rank's level.
    pub fn may_switch(&self, graph: &Graph, node: NodeId) -> bool {
        self.holds(graph, node, 2)
    }
}
