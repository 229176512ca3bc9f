//! The check that no model can deadlock: whatever decides whether ranks meet must be the same across their group.

use super::Lowering;
use super::types::Value;
use crate::expr::{Input, Op};
use crate::{Code, Diagnostic, Span};

/// A condition or loop bound around the statement being lowered.
pub struct Guard {
    pub value: Value,
    /// Whether a statement inside has checked it already.
    pub checked: bool,
}

impl Lowering<'_, '_> {
    /// Why `value` may differ between the ranks of one group, if it may.
    pub(super) fn divergence(&mut self, value: Value) -> Option<&'static str> {
        let mut cause = None;
        let is_key = |id| self.splits.iter().flatten().any(|key| key.id == id);
        let visited = self.exprs.ancestry([value.id], |id| {
            if cause.is_some() || !self.exprs[id].reach.by_rank || is_key(id) {
                return false;
            }
            cause = match self.exprs[id].op {
                Op::Draw(..) => Some("a random draw"),
                Op::Input(Input::Node) => Some("`node`"),
                Op::Input(Input::Rank(depth)) if usize::from(depth) == self.splits.len() => Some("`rank`"),
                Op::Input(Input::Rank(_)) => Some("the rank outside this `split`"),
                _ => None,
            };
            true
        });
        let keys: usize = self.splits.iter().map(Vec::len).sum();
        self.spend(visited.len() * (1 + keys / 64), value.span);
        cause
    }

    /// Checks that all ranks of the group reach the statement `what`.
    pub(super) fn require_reached_alike(&mut self, guards: &mut [Guard], what: &str, statement: Span) {
        for guard in guards.iter_mut().rev().take_while(|guard| !guard.checked) {
            guard.checked = true;
            if let Some(cause) = self.divergence(guard.value) {
                let message = format!("only some ranks would reach this {what}, and they would wait for ever");
                self.report(
                    Diagnostic::error(Code::Deadlock, message)
                        .label(statement, "all ranks of the group must reach this alike")
                        .label(guard.value.span, format!("this depends on {cause}"))
                        .help("give those ranks a group of their own with `split by KEY { ... }`, and test `group`; inside it, `p` is the group's size and `world_p` the run's"),
                );
            }
        }
    }

    /// Checks that all ranks of the group agree on `what`.
    pub(super) fn require_agreed(&mut self, value: Value, what: &str) {
        if let Some(cause) = self.divergence(value) {
            self.report(
                Diagnostic::error(Code::Deadlock, format!("all ranks of the group must agree on {what}"))
                    .label(value.span, format!("this depends on {cause}"))
                    .help("use one value for all, or `split by` it so that each group has its own"),
            );
        }
    }
}
