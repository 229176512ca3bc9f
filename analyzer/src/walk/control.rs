//! Which ranks run what: branches, loops whose counts differ, and groups.

use std::ops::Range;
use std::rc::Rc;

use superstep_core::expr::Operand;
use superstep_core::graph::{BlockId, NodeId};
use superstep_core::{Code, Diagnostic};

use super::Walk;
use crate::Result;
use crate::base::quota::steps;
use crate::base::ranks::{Grouping, Ranks, Values};
use crate::eval::Need;
use crate::timeline::{Timeline, min};

impl<T: Timeline> Walk<'_, T> {
    /// Visits each arm that some rank takes, with those ranks.
    pub(super) fn for_each_arm(
        &mut self,
        arms: &[(Option<Operand>, BlockId)],
        ranks: &Ranks,
        mut visit: impl FnMut(&mut Self, BlockId, &Ranks) -> Result<()>,
    ) -> Result<()> {
        let mut remaining = ranks.clone();
        for (at, &(condition, block)) in arms.iter().enumerate() {
            let holds = match condition {
                Some(condition) => {
                    self.evaluator.evaluate(condition, remaining.members(), Need::Finite("the condition"))?
                }
                None => Values::Same(1.0),
            };
            self.course.quota.spend(steps::STATEMENT / 4 + steps::RANK * holds.distinct().len() as u64)?;
            match holds {
                Values::Same(0.0) => {}
                Values::Same(_) => return visit(self, block, &remaining),
                Values::Each(holds) => {
                    self.course.quota.spend(steps::SETUP / 2)?;
                    let taking = remaining.filter(|position| holds[position] != 0.0);
                    let others = (at + 1 < arms.len()).then(|| remaining.filter(|position| holds[position] == 0.0));
                    drop(holds);
                    let _memory = self.course.quota.reserve(4 * remaining.len())?;
                    taking.map_or(Ok(()), |taking| visit(self, block, &taking))?;
                    let Some(others) = others.flatten() else { break };
                    remaining = others;
                }
            }
        }
        Ok(())
    }

    /// Visits each leg of a loop: a run of passes in which the same ranks are still in it.
    pub(super) fn for_each_leg(
        &mut self,
        passes: Operand,
        ranks: &Ranks,
        mut visit: impl FnMut(&mut Self, &Ranks, Range<u64>) -> Result<()>,
    ) -> Result<()> {
        let counts = self.evaluator.evaluate(passes, ranks.members(), Need::Whole("the number of passes", 0.0))?;
        self.evaluator.passes.push(0);
        let outcome = match counts {
            Values::Same(count) => visit(self, ranks, 0..count as u64),
            Values::Each(counts) => self.uneven_legs(counts, ranks.clone(), visit),
        };
        self.evaluator.passes.pop();
        outcome
    }

    fn uneven_legs(
        &mut self,
        mut counts: Vec<f64>,
        mut ranks: Ranks,
        mut visit: impl FnMut(&mut Self, &Ranks, Range<u64>) -> Result<()>,
    ) -> Result<()> {
        let _memory = self.course.quota.reserve(12 * counts.len())?;
        let mut done = 0.0;
        while let Some(staying) = ranks.filter(|position| counts[position] > done) {
            self.course.quota.spend(steps::SETUP + 2 * steps::RANK * counts.len() as u64)?;
            counts.retain(|&count| count > done);
            let least = counts.iter().copied().fold(f64::INFINITY, min);
            visit(self, &staying, done as u64..least as u64)?;
            (ranks, done) = (staying, least);
        }
        Ok(())
    }

    pub(super) fn set_pass(&mut self, pass: u64) {
        if let Some(current) = self.evaluator.passes.last_mut() {
            *current = pass;
        }
    }

    /// `split by rank / 4` is how C would group ranks in fours, and here it gives each a group of its own.
    fn warn_of_fractions(&mut self, keys: &[Operand], values: &[Values]) {
        let is_fractional =
            |values: &Values| values.same().is_none() && values.distinct().iter().any(|key| key.fract() != 0.0);
        let key = keys.iter().zip(values).find(|(_, values)| is_fractional(values)).map(|(key, _)| key.span);
        if let Some(key) = key.filter(|&key| self.warnings.iter().all(|known| known.span() != Some(key))) {
            let warning = Diagnostic::warning(Code::Value, "every rank is alone in its group")
                .label(key, "this key has fractions");
            self.warnings.push(warning.help("`/` is real division: to group neighbours, write `floor(rank / n)`"));
        }
    }

    /// Runs `visit` with `ranks` in the groups of a `split`.
    pub(super) fn in_groups<R>(
        &mut self,
        node: NodeId,
        keys: &[Operand],
        ranks: &Ranks,
        visit: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let operands = || keys.iter().map(|key| key.expr).collect();
        let key = self.groupings.key(node, operands, ranks, false, &mut self.evaluator, &self.course)?;
        let grouping = match self.groupings.get(node, &key) {
            Some(known) => known,
            None => {
                let quota = self.course.quota;
                let mut memory =
                    quota.reserve((Grouping::BYTES_PER_RANK + 8 * keys.len()) * self.course.ranks as usize)?;
                quota.spend(
                    steps::SETUP
                        + 2 * steps::ROUTING * (ranks.len() * keys.len()) as u64
                        + u64::from(self.course.ranks),
                )?;
                let evaluate = |key: &Operand| self.evaluator.evaluate(*key, ranks.members(), Need::Finite("the key"));
                let values = keys.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
                self.groupings_made += 1;
                let outer = self.grouping();
                let made =
                    Grouping::new(self.groupings_made, self.course.ranks, ranks.members(), outer.as_deref(), &values);
                if made.common_size == Some(1) {
                    self.warn_of_fractions(keys, &values);
                }
                quota.resize(&mut memory, 8 * self.course.ranks as usize + 12 * ranks.len())?;
                self.groupings.keep(node, key, (Rc::new(made), memory), quota)
            }
        };
        self.evaluator.groupings.push(grouping.0.clone());
        let outcome = visit(self);
        self.evaluator.groupings.pop();
        outcome
    }
}
