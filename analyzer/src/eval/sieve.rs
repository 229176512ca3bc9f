//! Finding the few ranks on which a condition may hold in this pass, without asking each.
//!
//! In a pipeline's `if i >= rank && i < rank + 8`, the parts `rank` and `rank + 8` do not change with the pass. A tree keeps
//! the interval of each over blocks of ranks, and a block on whose intervals the condition is false is left out whole.

use foldhash::HashMap;
use superstep_core::expr::{ExprId, Operand};

use super::Evaluator;
use super::interval::Interval;
use crate::Result;
use crate::base::quota::{Reservation, steps};
use crate::base::ranks::{Members, Ranks};

/// The ranks of the smallest block.
const LEAF: usize = 16;

/// Among fewer ranks, asking each is as quick.
const FEWEST_RANKS: usize = 256;

/// A tree takes about as long to build as the condition takes to run twice.
const RUNS_BEFORE_BUILT: u32 = 3;

/// After leaving too many ranks, a sieve rests for twice as many runs each time, up to this.
const LONGEST_REST: u32 = 32;

/// What is known of one condition.
#[derive(Default)]
pub(super) struct Sieve {
    /// The group and the passes of the outer loops that its tree holds for.
    grouping: Option<u64>,
    passes: Vec<u64>,
    /// Its runs since it was last used, how many are to go by, and how long it last rested.
    runs: u32,
    due: u32,
    rest: u32,
    tree: Option<Tree>,
}

struct Tree {
    /// The parts that differ by rank and not by pass, those that are the same on all ranks, and the rest, arguments first.
    fixed: Vec<ExprId>,
    scalars: Vec<ExprId>,
    moving: Vec<(ExprId, [usize; 3])>,
    /// The leaves come first. Each has, block by block, an interval for each fixed part.
    levels: Vec<Vec<Option<Interval>>>,
    _memory: Reservation,
}

impl Evaluator<'_> {
    /// Of `ranks`, some that include all on which the `condition` holds or has a fault, unless there are none.
    pub fn candidates(&mut self, condition: Operand, ranks: &Ranks) -> Result<Option<Ranks>> {
        let (id, reach) = (condition.expr, self.exprs[condition.expr].reach);
        if !ranks.is_all() || ranks.len() < FEWEST_RANKS || !reach.by_rank || reach.loop_depth == 0 {
            return Ok(Some(ranks.clone()));
        }
        let grouping = usize::from(reach.split_depth).checked_sub(1).map(|at| self.groupings[at].id);
        let holds = |known: &Sieve| known.grouping == grouping && self.passes.starts_with(&known.passes);
        let mut sieve = self.sieves.remove(&id).filter(holds).unwrap_or_else(|| {
            let passes = self.passes[..usize::from(reach.loop_depth) - 1].to_vec();
            Sieve { grouping, passes, due: RUNS_BEFORE_BUILT, ..Sieve::default() }
        });
        sieve.runs += 1;
        let mut found = Some(ranks.clone());
        if sieve.runs > sieve.due && (sieve.tree.is_some() || self.quota.has_room_to_cache()) {
            let tree = match &mut sieve.tree {
                Some(tree) => tree,
                absent => absent.insert(self.plant(id, ranks.members())?),
            };
            let depth = tree.fixed.iter().map(|&part| self.exprs[part].reach.loop_depth).max();
            sieve.passes.truncate(depth.map_or(0, usize::from));
            match self.sift(id, tree, ranks.len())? {
                Some(few) => (found, sieve.rest) = ((!few.is_empty()).then(|| Ranks::Only(few.into())), 0),
                None => sieve.rest = (2 * sieve.rest).clamp(1, LONGEST_REST),
            }
            (sieve.runs, sieve.due) = (0, sieve.rest);
        }
        self.sieves.insert(id, sieve);
        Ok(found)
    }

    fn plant(&mut self, condition: ExprId, ranks: Members<'_>) -> Result<Tree> {
        let (exprs, depth) = (self.exprs, self.exprs[condition].reach.loop_depth);
        let (mut fixed, mut scalars) = (Vec::new(), Vec::new());
        let moving = exprs.ancestry([condition], |id| {
            let expr = &exprs[id];
            match expr.reach.by_rank {
                _ if expr.is_array => {}
                false => scalars.push(id),
                true if expr.reach.loop_depth < depth => fixed.push(id),
                true => return Interval::can_follow(&expr.op),
            }
            false
        });
        // A part that is in no list has no interval, and so has the slot after the last.
        let slots: HashMap<&ExprId, usize> = fixed.iter().chain(&scalars).chain(&moving).zip(0..).collect();
        self.quota.spend(steps::SETUP + 4 * steps::ROUTING * slots.len() as u64)?;
        let slot = |id: Option<&ExprId>| id.and_then(|id| slots.get(id)).copied().unwrap_or(slots.len());
        let moving = moving.iter().map(|&id| (id, [0, 1, 2].map(|at| slot(exprs.arguments(id).get(at))))).collect();

        let (parts, mut blocks) = (fixed.len(), ranks.len().div_ceil(LEAF));
        let _memory = self.quota.reserve(2 * size_of::<Option<Interval>>() * parts * blocks)?;
        let mut levels = vec![vec![None; parts * blocks]];
        for (part, &id) in fixed.iter().enumerate() {
            let values = self.unchecked(id, ranks)?;
            self.quota.spend(ranks.len() as u64)?;
            let blocks = values.distinct().chunks(LEAF).cycle();
            levels[0][part..].iter_mut().step_by(parts).zip(blocks).for_each(|(own, all)| *own = Interval::around(all));
        }
        while blocks > 1 {
            let below = &levels[levels.len() - 1];
            let of = |block: usize, part: usize| below[block.min(blocks - 1) * parts + part];
            let pair = |block| (0..parts).map(move |part| Interval::join(of(block, part), of(block + 1, part)));
            levels.push((0..blocks).step_by(2).flat_map(pair).collect());
            blocks = blocks.div_ceil(2);
        }
        Ok(Tree { fixed, scalars, moving, levels, _memory })
    }

    /// Those of so many `ranks` that the tree cannot rule out, if they are few.
    fn sift(&mut self, condition: ExprId, tree: &Tree, ranks: usize) -> Result<Option<Vec<u32>>> {
        let Tree { fixed, scalars, moving, levels, .. } = tree;
        self.asked[condition.index()] = true;
        self.update_scalars(condition)?;
        let (parts, first_moving) = (fixed.len(), fixed.len() + scalars.len());
        let mut slots = vec![None; first_moving + moving.len() + 1];
        for (slot, id) in slots[parts..].iter_mut().zip(scalars) {
            *slot = Interval::around(&[self.values[id.index()]]);
        }
        let (mut found, mut waiting, mut visited) = (Vec::new(), vec![(levels.len() - 1, 0)], 0);
        while let Some((level, block)) = waiting.pop().filter(|_| found.len() <= ranks / 4) {
            let first = (block << level) * LEAF;
            if first >= ranks {
                continue;
            }
            visited += 1;
            let (of_block, mut whole) = (&levels[level][block * parts..][..parts], None);
            for (slot, &(id, arguments)) in (first_moving..).zip(moving) {
                whole =
                    Interval::of(&self.exprs[id], |at| *of_block.get(arguments[at]).unwrap_or(&slots[arguments[at]]));
                slots[slot] = whole;
            }
            match level {
                _ if whole == Some(Interval::FALSE) => {}
                0 => found.extend(first as u32..ranks.min(first + LEAF) as u32),
                _ => waiting.extend([(level - 1, 2 * block + 1), (level - 1, 2 * block)]),
            }
        }
        self.quota.spend(steps::STATEMENT + visited * (8 + 6 * moving.len() as u64))?;
        Ok((found.len() <= ranks / 4).then_some(found))
    }
}
