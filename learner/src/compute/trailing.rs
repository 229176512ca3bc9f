//! Computing that ends each pass of a loop, as in `for k { broadcast; multiply }`.
//!
//! Computing counts towards the call that it leads up to. So the first pass of such a loop seems to have none, and the
//! statement after the loop gets that of the last. No formula follows either, until it is given back to the loop.

use super::{Seconds, Work};
use crate::fit::Guard;
use crate::numbers::least;
use crate::runs::Run;
use crate::statement::Statement;
use crate::study::Study;

/// A loop with less of all computing is left as it is.
const LEAST_SHARE: f64 = 0.05;

/// Three places: the last call of a pass, the first of the next, and the one after the loop.
#[derive(Clone, Copy)]
struct Turn {
    last: usize,
    first: usize,
    after: usize,
}

/// The seconds that lead up to a call, on average.
struct LeadUps {
    pass: f64,
    /// Before the first pass. The first time that the loop is entered does not count, since that follows the setup.
    entry: f64,
    exit: f64,
}

impl Turn {
    /// Nothing, where the loop has one pass.
    fn lead_ups(self, run: &Run) -> Option<LeadUps> {
        let mean =
            |place: usize| run.tallies[place].predecessors.get(&self.last).map(|own| own.seconds / own.count as f64);
        let entries = run.tallies[self.first].predecessors.iter().filter(|(before, _)| **before != self.last);
        let (entered, later) = (entries.map(|(_, own)| own.later_seconds).sum::<f64>(), self.later_entries(run));
        Some(LeadUps {
            pass: mean(self.first)?,
            entry: if later > 0.0 { entered / later } else { 0.0 },
            exit: mean(self.after)?,
        })
    }

    /// How often the loop ended, on all ranks.
    fn exits(self, run: &Run) -> f64 {
        run.tallies[self.after].predecessors.get(&self.last).map_or(0.0, |own| own.count as f64)
    }

    fn later_entries(self, run: &Run) -> f64 {
        (self.exits(run) - run.tallies[self.first].visits.len() as f64).max(0.0)
    }
}

impl LeadUps {
    fn are_trailing(&self) -> bool {
        2.0 * self.entry < self.pass && 2.0 * self.exit > self.pass
    }

    /// The share of the exit's that is the last pass's.
    fn share(&self) -> f64 {
        ((self.pass - self.entry).min(self.exit) / self.exit.max(f64::MIN_POSITIVE)).max(0.0)
    }
}

/// The call before which a statement has most of its computing, and the call that this follows.
fn chief_turn(run: &Run, statement: &Statement) -> Option<[usize; 2]> {
    let turns = statement.places.iter().flat_map(|&first| {
        run.tallies[first].predecessors.iter().map(move |(&last, own)| (-own.later_seconds, [last, first]))
    });
    least(turns).map(|(_, turn)| turn)
}

/// A call in every tenth pass takes a steady share of them, which formulas do follow.
fn is_periodic(statement: &Statement) -> bool {
    statement.count.outer.as_ref().is_some_and(|outer| matches!(outer.guard, Some(Guard::Periodic { .. })))
}

/// Gives each such loop the computing of its last passes.
pub fn give_back(study: &Study<'_>, statements: &[Statement], works: &mut [Work], setup: &mut Seconds) {
    let (largest, at) = (study.points.largest(), study.points.runs.len() - 1);
    for (own, statement) in statements.iter().enumerate() {
        let is_plain = statement.exchange().is_none_or(|own| !own.has_equal_rounds() && own.blocks.is_none());
        let matters = is_plain && works[own].before.share(study) >= LEAST_SHARE;
        let Some([last, first]) = chief_turn(largest, statement).filter(|_| matters) else { continue };
        let rarer = statements
            .iter()
            .enumerate()
            .filter(|(_, other)| other.count.values[at] < statement.count.values[at] && !is_periodic(other));
        for (other, after) in rarer.flat_map(|(other, rarer)| rarer.all_places().map(move |after| (other, after))) {
            let turn = Turn { last, first, after };
            if let Some(usual) = turn.lead_ups(largest).filter(LeadUps::are_trailing) {
                move_last_passes(study, turn, usual.share(), [other, own], works, setup);
            }
        }
    }
}

/// A run whose loop has one pass cannot show the share, and takes the `usual` one.
fn move_last_passes(
    study: &Study<'_>,
    turn: Turn,
    usual: f64,
    [from, to]: [usize; 2],
    works: &mut [Work],
    setup: &mut Seconds,
) {
    for (at, run) in study.points.runs.iter().enumerate() {
        let Some(exit) = run.tallies[turn.after].predecessors.get(&turn.last) else { continue };
        let (share, to_loop) = match turn.lead_ups(run) {
            // A rank's very first pass has been made up already, out of its setup.
            Some(own) => (own.share(), turn.later_entries(run) / turn.exits(run)),
            None => (usual, 1.0),
        };
        let whole: f64 = works[from].before.0[at].iter().sum();
        let share = (share * exit.seconds / whole.max(f64::MIN_POSITIVE)).min(1.0);
        for rank in 0..run.ranks as usize {
            let moved = share * works[from].before.0[at][rank];
            works[from].before.0[at][rank] -= moved;
            works[to].before.0[at][rank] += to_loop * moved;
            setup.0[at][rank] += (1.0 - to_loop) * moved;
        }
    }
}
