//! The cycle of `i % k` where `k` is not one number: it differs by rank, or with a loop or `split` inside the body.

use superstep_core::expr::{ExprId, whole};
use superstep_core::graph::{NodeId, Task};

use crate::Result;
use crate::base::numbers::{lcm, max};
use crate::base::quota::steps;
use crate::base::ranks::Ranks;
use crate::fast::Loop;
use crate::state::{Control, RunConfig, Scope};

/// Inner loops longer than this are not gone through, since the moduli would have no useful common multiple.
const MOST_PASSES: f64 = 64.0;

/// A common multiple of every value that `modulus` can take in `remainder`, if it is the same on every pass.
/// `moving` holds the expressions that depend on the pass, in order.
pub(super) fn common_multiple(
    scope: &mut Scope<'_>,
    looping: &Loop<'_>,
    remainder: ExprId,
    modulus: ExprId,
    moving: &[ExprId],
) -> Result<Option<u64>> {
    let RunConfig { program, quota, .. } = *scope.config();
    let (graph, exprs) = (&program.graph, &program.exprs);
    let is_moving = |id: ExprId| moving.binary_search(&id).is_ok();
    let body = || graph.within(looping.node).skip(1);
    quota.spend(steps::ROUTING * (graph.extent(looping.node).len() * (4 + moving.len())) as u64)?;
    // Values only flow inwards, so whatever encloses the remainder encloses any statement that uses it.
    let user = body().find(|&node| exprs.ancestry(graph.operands(node), is_moving).contains(&remainder));
    let Some(user) = user.filter(|_| !is_moving(modulus) && !exprs[modulus].reach.by_peer) else { return Ok(None) };
    let encloses = |&node: &NodeId| node != user && graph.extent(node).contains(&user.index());
    let path: Vec<NodeId> = body().filter(encloses).collect();
    multiple_within(scope, &path, looping.ranks, modulus, &is_moving)
}

/// Conditions on the way are passed over, which can only add values.
fn multiple_within(
    scope: &mut Scope<'_>,
    path: &[NodeId],
    ranks: &Ranks,
    modulus: ExprId,
    is_moving: &dyn Fn(ExprId) -> bool,
) -> Result<Option<u64>> {
    let RunConfig { program, quota, .. } = *scope.config();
    quota.spend(steps::STATEMENT)?;
    let reach = program.exprs[modulus].reach;
    let Some((&node, inner)) = path.split_first().filter(|_| !scope.can_evaluate(reach)) else {
        let values = scope.unchecked(modulus, ranks)?;
        quota.spend(8 * steps::RANK * values.distinct().len() as u64)?;
        let as_count = |&value: &f64| whole(value).filter(|&count| count > 0 && count as f64 == value);
        return Ok(values
            .distinct()
            .iter()
            .try_fold(1, |multiple, value| Some(lcm(multiple, as_count(value)? as u64))));
    };
    match &program.graph[node].task {
        Task::Loop { .. } | Task::Split { .. } if program.graph.operands(node).into_iter().any(is_moving) => Ok(None),
        // A fault in a key may be one that the conditions keep the run from.
        Task::Split { keys, .. } => Ok(scope
            .in_groups(node, keys, ranks, |scope| multiple_within(scope, inner, ranks, modulus, is_moving))
            .ok()
            .flatten()),
        Task::Loop { passes, .. } => {
            let counts = scope.unchecked(passes.expr, ranks)?;
            quota.spend(steps::RANK * counts.distinct().len() as u64)?;
            if !counts.distinct().iter().all(|&count| count <= MOST_PASSES) {
                return Ok(None);
            }
            let mut multiple = Some(1);
            for pass in 0..counts.distinct().iter().copied().fold(0.0, max).round() as u64 {
                let found = scope.in_passes(&[pass], |scope| multiple_within(scope, inner, ranks, modulus, is_moving));
                multiple = multiple.zip(found?).map(|(a, b)| lcm(a, b));
            }
            Ok(multiple)
        }
        _ => multiple_within(scope, inner, ranks, modulus, is_moving),
    }
}
