//! The `cfg`s on statements that need no hint.

use crate::index::{Hint, HintKind, Index};
use superstep_core::Sources;

impl Index {
    /// The model is of a release build that has the annotations switched on.
    pub fn settle_conditions(&mut self, sources: &Sources) {
        let holds = |hint: &Hint| {
            let condition: String = sources.text(*hint.arguments.first()?).split_whitespace().collect();
            let negated = condition.strip_prefix("not(").and_then(|rest| rest.strip_suffix(')'));
            let plain = negated.unwrap_or(&condition);
            let is_on = self.switches.contains(plain);
            (is_on || plain == "debug_assertions").then_some(is_on == negated.is_none())
        };
        for node in self.nodes.iter_mut().filter(|node| node.hint(HintKind::When).is_none()) {
            let is_off = |hint: &&Hint| hint.kind.is_none() && holds(hint) == Some(false);
            let off = node.hints.iter().find(is_off).map(|hint| Hint { kind: Some(HintKind::NoCost), ..hint.clone() });
            node.hints.retain(|hint| hint.kind.is_some() || holds(hint) != Some(true));
            node.hints.extend(off);
        }
    }
}
