//! A number that changes with what a program or machine says, and not with where or how it is written.
//!
//! Baselines store it, so the words that go into it must stay, and with them the names of `Op`'s variants.

use crate::expr::{Exprs, Op, mix};
use crate::graph::{Every, Program, Task};
use crate::machine::MachineSpec;

fn of_text(start: u64, text: &str) -> u64 {
    text.bytes().map(u64::from).fold(start, mix)
}

/// For each expression.
fn of_exprs(exprs: &Exprs) -> Vec<u64> {
    let mut all: Vec<u64> = Vec::with_capacity(exprs.ids().len());
    for id in exprs.ids() {
        let own = match &exprs[id].op {
            Op::Table(numbers) => numbers.iter().map(|number| number.to_bits()).fold(0, mix),
            op => of_text(0, &format!("{op:?}")),
        };
        all.push(exprs.arguments(id).iter().map(|argument| all[argument.index()]).fold(own, mix));
    }
    all
}

impl Program {
    /// Its statements and its number of ranks. Budgets and the names of phases are no part of it.
    pub fn fingerprint(&self) -> u64 {
        let (exprs, graph) = (of_exprs(&self.exprs), &self.graph);
        graph.nodes().fold(exprs[self.ranks.expr.index()], |all, node| {
            let kind = match &graph[node].task {
                Task::Compute(compute) => format!("compute {} {}", compute.in_flop, compute.memory.is_some()),
                Task::Transfer => format!("transfer {}", graph.messages(node).any(|message| message.is_get)),
                Task::Superstep { ending, .. } => format!("{ending:?}"),
                Task::Collective(collective) => format!("{:?} {:?}", collective.operation, collective.algorithm),
                Task::Checkpoint(checkpoint) => {
                    let every = match checkpoint.every {
                        Every::Pass => "pass",
                        Every::Passes(_) => "passes",
                        Every::Time(_) => "time",
                        Every::Auto => "auto",
                    };
                    format!("checkpoint {} {every}", checkpoint.in_bytes)
                }
                Task::Branch(arms) => {
                    format!("branch {:?}", arms.iter().map(|&(_, block)| graph.order(block).len()).collect::<Vec<_>>())
                }
                Task::Receive => "receive".into(),
                Task::Fork => "fork".into(),
                Task::Beside(_) => "beside".into(),
                Task::Join { .. } => "join".into(),
                Task::Loop { .. } => "loop".into(),
                Task::Split { .. } => "split".into(),
                Task::Phase { .. } => "phase".into(),
                Task::Frequency(_) => "frequency".into(),
            };
            let operands = graph.operands(node).into_iter().map(|operand| exprs[operand.index()]);
            operands.fold(mix(of_text(all, &kind), graph.extent(node).len() as u64), mix)
        })
    }
}

impl MachineSpec {
    /// Its settings, in any order.
    pub fn fingerprint(&self) -> u64 {
        let exprs = of_exprs(&self.exprs);
        let of_section = |section: &crate::machine::Settings| {
            let head = of_text(section.frequency.map_or(0, |level| exprs[level.expr.index()]), section.section.name());
            section
                .settings
                .iter()
                .map(|setting| mix(of_text(head, setting.name), exprs[setting.value.expr.index()]))
                .fold(head, u64::wrapping_add)
        };
        self.sections.iter().map(of_section).fold(0, u64::wrapping_add)
    }
}
