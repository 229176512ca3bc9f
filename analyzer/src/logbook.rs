//! What a few ranks do, in order, for a run of any length. It rides in the ledger, so skipped loops cost it little.

use superstep_core::graph::NodeId;

use crate::Prediction;
use crate::timeline::Part;

/// How many spells at the start of a rank's run are kept as they are.
const OPENING: usize = 300;
/// The rest are kept to about this many parts of the time so far.
const RESOLUTION: usize = 1024;

/// A stretch of one rank's time. A rank's spells follow one another without a gap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spell {
    /// Seconds in each [`Part`]. Several are set where many short spells were merged.
    pub parts: [f64; Part::ALL.len()],
    /// Joules.
    pub energy: f64,
    /// Its statement, unless several were merged.
    pub site: Option<NodeId>,
}

impl Spell {
    /// How long it lasts.
    pub fn seconds(&self) -> f64 {
        self.parts.iter().sum()
    }

    /// The same mixture, so many times as long.
    #[must_use]
    pub fn times(self, factor: f64) -> Spell {
        Spell { parts: self.parts.map(|seconds| seconds * factor), energy: self.energy * factor, ..self }
    }

    /// Whether it has several parts.
    pub fn is_mixture(&self) -> bool {
        self.parts.iter().filter(|&&seconds| seconds > 0.0).count() > 1
    }

    /// Merges the next one into it.
    pub fn add(&mut self, next: &Spell) {
        self.parts.iter_mut().zip(next.parts).for_each(|(ours, theirs)| *ours += theirs);
        (self.energy, self.site) = (self.energy + next.energy, self.site.filter(|_| self.site == next.site));
    }
}

/// Merges neighbours for as long as they stay within `seconds` together. A long spell stays as it is.
fn coarsened(spells: &[Spell], seconds: f64) -> Vec<Spell> {
    let mut merged: Vec<Spell> = Vec::new();
    for spell in spells {
        match merged.last_mut() {
            Some(last) if last.seconds() + spell.seconds() <= seconds => last.add(spell),
            _ => merged.push(*spell),
        }
    }
    merged
}

fn total(spells: &[Spell]) -> f64 {
    spells.iter().map(Spell::seconds).sum()
}

/// One rank's run.
#[derive(Clone, Debug)]
pub struct Log {
    /// The rank.
    pub rank: u32,
    /// In order.
    pub spells: Vec<Spell>,
    /// How many of the first are to stay unmerged.
    opening: usize,
}

impl Log {
    /// The spells at the start, of which none is a mixture.
    pub fn opening(&self) -> &[Spell] {
        &self.spells[..self.opening.min(self.spells.len())]
    }

    /// Each stretch of the run to its very end, with its start, its seconds and its joules. They may overlap.
    pub fn draws(&self, prediction: &Prediction) -> Vec<(f64, f64, f64)> {
        let (mut all, mut start) = (Vec::new(), 0.0);
        let slots = f64::from(prediction.nodes) * f64::from(prediction.ranks_per_node);
        let storage_power = prediction.exposure.powers.map_or(0.0, |powers| powers.io / slots);
        let overlap = prediction.exposure.write.map_or(0.0, |(_, overlap)| overlap);
        for spell in &self.spells {
            let seconds = spell.seconds();
            // Storage's energy is booked in the stop, and drawn for the whole of the write.
            let is_stop = spell.parts[Part::Checkpoint as usize] == seconds && overlap < 1.0;
            let write = if is_stop { seconds / (1.0 - overlap) } else { 0.0 };
            let storage = spell.energy.min(write * storage_power);
            all.push((start, seconds, spell.energy - storage));
            all.extend(is_stop.then_some((start, write, storage)));
            start += seconds;
        }
        let finished = prediction.time - start;
        all.push((start, finished, prediction.energy_after_finishing(self.rank)));
        all
    }

    fn extend(&mut self, spells: &[Spell]) {
        self.spells.extend(spells);
        if self.spells.len() > self.opening + 4 * RESOLUTION {
            let rest = self.spells.split_off(self.opening);
            self.spells.extend(coarsened(&rest, total(&rest) / RESOLUTION as f64));
        }
    }

    /// Adds so many repeats of a period, and gives how many spells that took.
    fn repeat(&mut self, period: &[Spell], mut times: u64) -> usize {
        let mut count = period.len();
        while times > 0 && !period.is_empty() && self.spells.len() < self.opening {
            self.extend(period);
            (times, count) = (times - 1, count + period.len());
        }
        // Repeats that are too many to tell apart become one even mixture.
        let (copies, each) = if times <= RESOLUTION as u64 / 4 { (times, 1.0) } else { (1, times as f64) };
        let detail = if copies == times { total(period) * copies as f64 / RESOLUTION as f64 } else { f64::INFINITY };
        let copy: Vec<Spell> = coarsened(period, detail).into_iter().map(|spell| spell.times(each)).collect();
        (0..copies).for_each(|_| self.extend(&copy));
        count + copies as usize * copy.len()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Logbook {
    pub logs: Vec<Log>,
    /// Work that the meter has yet to count.
    pub steps: u64,
}

impl Logbook {
    const STEPS_PER_SPELL: u64 = 12;

    pub fn new(ranks: &[u32]) -> Logbook {
        Logbook {
            logs: ranks.iter().map(|&rank| Log { rank, spells: Vec::new(), opening: OPENING }).collect(),
            steps: 0,
        }
    }

    /// An empty one for what comes next.
    pub fn sequel(&self) -> Logbook {
        let empty = |log: &Log| Log {
            rank: log.rank,
            spells: Vec::new(),
            opening: log.opening.saturating_sub(log.spells.len()),
        };
        Logbook { logs: self.logs.iter().map(empty).collect(), steps: 0 }
    }

    /// `spent` gives what a statement has just cost the rank at each place in the book.
    pub fn note(&mut self, site: NodeId, spent: impl Fn(usize) -> Spell) {
        // Within a statement a rank waits for the others first, and then for the network.
        const ORDER: [Part; 5] = [Part::Switching, Part::Compute, Part::Waiting, Part::Network, Part::Checkpoint];
        for (at, log) in self.logs.iter_mut().enumerate() {
            let whole = spent(at);
            for part in ORDER.map(|part| part as usize).into_iter().filter(|&part| whole.parts[part] > 0.0) {
                let mut spell = Spell {
                    site: Some(site),
                    energy: whole.energy * whole.parts[part] / whole.seconds(),
                    ..Spell::default()
                };
                spell.parts[part] = whole.parts[part];
                log.extend(&[spell]);
            }
        }
        self.steps += 2 * Self::STEPS_PER_SPELL * self.logs.len() as u64;
    }

    pub fn absorb(&mut self, period: &Logbook, times: u64) {
        let spells: usize =
            self.logs.iter_mut().zip(&period.logs).map(|(log, period)| log.repeat(&period.spells, times)).sum();
        self.steps += period.steps + Self::STEPS_PER_SPELL * spells as u64;
    }
}
