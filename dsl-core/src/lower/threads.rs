//! Threads within a rank: the `parallel` statement, and a machine's `threads_per_rank`.

use super::Lowering;
use super::statement::{Builder, Place};
use super::types::{Type, Value};
use crate::Span;
use crate::expr::{Binary, ExprId, Input, Op, Unary};
use crate::graph::Task;
use crate::machine::{Key, Setting, Settings};
use crate::syntax::ast::{Block, LoopRange};

/// Whether an unknown name is likely to stand for a number of threads.
pub(super) fn is_about_threads(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("thread") || name.split(['_', '.']).any(|word| matches!(word, "cores" | "cpus" | "omp"))
}

impl<'a> Builder<'a, '_> {
    pub(super) fn parallel(&mut self, range: Option<&'a LoopRange>, body: &'a Block, span: Span) {
        self.inside(Place::Parallel(span), |builder| match range {
            Some(range) => builder.repeat(range, body, true, span),
            None => _ = builder.append_owner(Task::Parallel, span, |builder| builder.statements(body)),
        });
    }
}

impl Lowering<'_, '_> {
    /// Where the threads are set from outside and the ranks are not, a node keeps its cores, and so holds fewer ranks.
    pub(super) fn keep_cores(&mut self, top: &mut Settings) {
        let Some(&threads) = top.get(Key::ThreadsPerRank).filter(|threads| threads.assigned) else { return };
        let is_written = |setting: &&mut Setting| setting.key == Key::RanksPerNode && !setting.assigned;
        let Some(ranks) = top.settings.iter_mut().find(is_written) else { return };
        let sources = self.exprs.ancestry(threads.replaced.into_iter().chain([threads.value.expr]), |_| true);
        if sources.iter().any(|&id| matches!(self.exprs[id].op, Op::Input(Input::RanksPerNode))) {
            return;
        }
        let span = ranks.value.span;
        let value = |id: ExprId| Value { id, ty: Type::PLAIN, known: f64::NAN, span };
        let one = self.plain_number(1.0, span);
        let cores = self.binary(Binary::Multiply, value(ranks.value.expr), threads.replaced.map_or(one, value), span);
        // A count of 0 is refused under its own name.
        let each = self.binary(Binary::Max, value(threads.value.expr), one, span);
        let share = self.binary(Binary::Divide, cores, each, span);
        let whole = self.push(Op::Unary(Unary::Floor), &[share], Type::PLAIN, span);
        ranks.replaced = Some(ranks.value.expr);
        ranks.value = self.binary(Binary::Max, whole, one, span).operand();
    }
}
