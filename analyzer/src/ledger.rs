//! Where time and energy went: by rank, and by statement.

use std::ops::Range;

use superstep_core::graph::NodeId;
use superstep_core::{Algorithm, Code, Diagnostic};

use crate::Result;
use crate::base::ranks::Members;
use crate::logbook::{Interval, Logbook, RankTrace};
use crate::rules::{Bsp, Cost};
use crate::timeline::{Activity, max};
use crate::workload::Workload;

const PARTS: usize = Activity::ALL.len();
/// Energy is kept as one more column beside the parts.
const ENERGY: usize = PARTS;

/// Messages, and the seconds that their cost rules add up to, which tell what limits them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flow {
    pub messages: u128,
    pub bytes: f64,
    pub latency: f64,
    pub transfer: f64,
    pub overhead: f64,
}

impl Flow {
    #[inline]
    pub fn add_loggp(&mut self, cost: &Cost, messages: f64) {
        self.latency += messages * cost.latency;
        self.transfer += messages * cost.wire;
        self.overhead += messages * max(2.0 * cost.overhead, cost.gap);
    }

    #[inline]
    pub fn add_bsp(&mut self, section: &Bsp, delay: f64, ranks: f64) {
        self.latency += ranks * section.latency;
        self.transfer += ranks * (delay - section.latency);
    }

    pub fn times(self, count: u64) -> Result<Flow> {
        let scale = count as f64;
        Ok(Flow {
            messages: self.messages.checked_mul(count.into()).ok_or_else(uncountable)?,
            bytes: self.bytes * scale,
            latency: self.latency * scale,
            transfer: self.transfer * scale,
            overhead: self.overhead * scale,
        })
    }

    #[inline]
    pub fn add(&mut self, other: &Flow) -> Result<()> {
        self.messages = self.messages.checked_add(other.messages).ok_or_else(uncountable)?;
        self.bytes += other.bytes;
        self.latency += other.latency;
        self.transfer += other.transfer;
        self.overhead += other.overhead;
        Ok(())
    }
}

fn uncountable() -> Diagnostic {
    Diagnostic::error(Code::Limit, "the run has more than 2^128 messages")
}

/// What one statement cost, summed over ranks and passes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub seconds: [f64; PARTS],
    pub energy: f64,
    /// Of the computing, how long memory was the limit.
    pub memory_bound: f64,
    pub flow: Flow,
    /// A bit for each algorithm used.
    pub algorithms: u16,
    pub was_reached: bool,
}

impl Totals {
    pub fn add(&mut self, other: &Totals, times: u64) -> Result<()> {
        let scale = times as f64;
        self.seconds.iter_mut().zip(other.seconds).for_each(|(ours, theirs)| *ours += scale * theirs);
        self.energy += scale * other.energy;
        self.memory_bound += scale * other.memory_bound;
        self.algorithms |= other.algorithms;
        self.was_reached |= other.was_reached;
        self.flow.add(&other.flow.times(times)?)
    }

    pub fn algorithms(&self) -> Vec<Algorithm> {
        Algorithm::ALL.iter().copied().filter(|&algorithm| self.algorithms & 1 << algorithm as u16 != 0).collect()
    }
}

/// A column for each part and for energy, each empty until it is needed.
type Columns = [Vec<f64>; PARTS + 1];

#[derive(Clone, Debug)]
pub struct Ledger {
    ranks: usize,
    /// What was charged while one node stood for all. A rank's whole is this and `wide`.
    narrow: Columns,
    wide: Columns,
    sites: Vec<Totals>,
    first_site: usize,
    /// Kept only for a planner.
    pub workload: Option<Workload>,
    /// Kept only for a timeline.
    pub logbook: Option<Logbook>,
}

impl Ledger {
    /// An empty ledger for the statements with these indices.
    pub fn new(ranks: u32, sites: Range<usize>, keeps_workload: bool) -> Ledger {
        let (narrow, wide) = Default::default();
        Ledger {
            ranks: ranks as usize,
            narrow,
            wide,
            sites: vec![Totals::default(); sites.len()],
            first_site: sites.start,
            workload: keeps_workload.then(Workload::default),
            logbook: None,
        }
    }

    /// An empty ledger for what comes next, in the statements with these indices.
    pub fn sequel(&self, sites: Range<usize>) -> Ledger {
        let logbook = self.logbook.as_ref().map(Logbook::sequel);
        Ledger { logbook, ..Ledger::new(self.ranks as u32, sites, self.workload.is_some()) }
    }

    /// All that each of the logbook's ranks has spent so far, in the columns for this width.
    #[cold]
    fn readings(&self, width: usize) -> Vec<Interval> {
        let columns = if width < self.ranks { &self.narrow } else { &self.wide };
        let reading = |log: &RankTrace| {
            let [parts @ .., energy] =
                columns.each_ref().map(|column| *column.get(log.rank as usize % width).unwrap_or(&0.0));
            Interval { parts, energy, site: None }
        };
        self.logbook.iter().flat_map(|book| &book.logs).map(reading).collect()
    }

    #[cold]
    fn log_since(&mut self, site: NodeId, width: usize, before: &[Interval]) {
        let now = self.readings(width);
        let spent = |at: usize| {
            let parts = std::array::from_fn(|part| now[at].parts[part] - before[at].parts[part]);
            Interval { parts, energy: now[at].energy - before[at].energy, site: None }
        };
        self.logbook.iter_mut().for_each(|book| book.note(site, spent));
    }

    #[inline]
    pub fn site(&mut self, site: NodeId) -> &mut Totals {
        &mut self.sites[site.index() - self.first_site]
    }

    pub fn sites(&self) -> &[Totals] {
        &self.sites
    }

    /// Charges each of `lanes`, out of `width`, the seconds for `parts` and the energy that `spent` gives for its
    /// position and lane.
    #[inline(always)]
    pub fn charge<const N: usize>(
        &mut self,
        site: NodeId,
        (lanes, width): (Members<'_>, usize),
        parts: [Activity; N],
        mut spent: impl FnMut(usize, usize) -> ([f64; N], f64),
    ) {
        // Read before and after, so that the loop over all the lanes knows nothing of it.
        let before = self.logbook.is_some().then(|| self.readings(width));
        let [columns @ .., energies] = if width < self.ranks { &mut self.narrow } else { &mut self.wide };
        let columns = columns.get_disjoint_mut(parts.map(|part| part as usize)).expect("each part is named once");
        let (columns, energies) = (columns.map(|column| filled(column, width)), filled(energies, width));
        let (mut seconds, mut energy) = ([0.0; N], 0.0);
        let mut charge = |lane: usize, (lane_seconds, lane_energy): ([f64; N], f64)| {
            for part in 0..N {
                columns[part][lane] += lane_seconds[part];
                seconds[part] += lane_seconds[part];
            }
            energies[lane] += lane_energy;
            energy += lane_energy;
        };
        lanes.for_each_within(
            width,
            #[inline(always)]
            |position, lane| charge(lane, spent(position, lane)),
        );
        let ranks_per_lane = (self.ranks / width) as f64;
        let totals = self.site(site);
        parts
            .iter()
            .zip(seconds)
            .for_each(|(&part, seconds)| totals.seconds[part as usize] += ranks_per_lane * seconds);
        totals.energy += ranks_per_lane * energy;
        before.inspect(|before| self.log_since(site, width, before));
    }

    /// Adds `times` copies of a ledger in which only `ranks` were charged.
    pub fn absorb(&mut self, other: &Ledger, times: u64, ranks: Members<'_>) -> Result<()> {
        let add = |ours: &mut Columns, theirs: &Columns, lanes: Option<Members<'_>>| {
            for (ours, theirs) in ours.iter_mut().zip(theirs).filter(|(_, theirs)| !theirs.is_empty()) {
                let ours = filled(ours, theirs.len());
                let lanes = lanes.unwrap_or(Members::All(theirs.len() as u32));
                lanes.for_each(|_, lane| ours[lane] += times as f64 * theirs[lane]);
            }
        };
        add(&mut self.narrow, &other.narrow, None);
        add(&mut self.wide, &other.wide, Some(ranks));
        if let Some((ours, theirs)) = self.workload.as_mut().zip(other.workload.as_ref()) {
            ours.absorb(theirs, times as f64);
        }
        if let Some((ours, theirs)) = self.logbook.as_mut().zip(other.logbook.as_ref()) {
            ours.absorb(theirs, times);
        }
        let ours = &mut self.sites[other.first_site - self.first_site..];
        ours.iter_mut().zip(&other.sites).try_for_each(|(ours, theirs)| ours.add(theirs, times))
    }

    /// Whether each of `ranks`, and each statement, waited as long as in `other`, to within `error` a rank.
    pub fn waits_like(&self, other: &Ledger, ranks: Members<'_>, error: f64) -> bool {
        let distinct = if ranks.len() == self.ranks { self.period().max(other.period()) } else { ranks.len() };
        let on_rank =
            |rank: usize| (self.seconds(rank, Activity::Waiting) - other.seconds(rank, Activity::Waiting)).abs();
        let at_site = |(ours, theirs): (&Totals, &Totals)| {
            (ours.seconds[Activity::Waiting as usize] - theirs.seconds[Activity::Waiting as usize]).abs()
        };
        (0..distinct).all(|position| on_rank(ranks.at(position) as usize) <= error)
            && self.sites.iter().zip(&other.sites).all(|site| at_site(site) <= error * ranks.len() as f64)
    }

    fn column(&self, column: usize, rank: usize) -> f64 {
        let (narrow, wide) = (&self.narrow[column], &self.wide[column]);
        let on_every_node = match narrow.len() {
            0 => 0.0,
            1 => narrow[0],
            width => narrow[rank % width],
        };
        on_every_node + wide.get(rank).unwrap_or(&0.0)
    }

    pub fn seconds(&self, rank: usize, part: Activity) -> f64 {
        self.column(part as usize, rank)
    }

    pub fn energy(&self, rank: usize) -> f64 {
        self.column(ENERGY, rank)
    }

    /// How many ranks there are before their entries repeat.
    pub fn period(&self) -> usize {
        self.narrow.iter().chain(&self.wide).map(Vec::len).max().unwrap_or(0).max(1)
    }
}

/// Writes the zeros. Pages that are left for the system to zero fault twice: when read, and again when written.
#[inline(never)]
pub fn fill_with_zeros(column: &mut Vec<f64>, width: usize) {
    column.resize(width, std::hint::black_box(0.0));
}

#[inline(always)]
fn filled(column: &mut Vec<f64>, width: usize) -> &mut [f64] {
    if column.is_empty() {
        fill_with_zeros(column, width);
    }
    &mut column[..width]
}
