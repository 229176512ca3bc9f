//! Putting the ranks' time into the profile.
//!
//! Rounds only move clocks and note a few sums. The profile is brought up to date, or *settled*, once a statement,
//! which keeps the rounds fast. Of the time that a rank is blocked, what late partners account for is waiting, and the
//! rest is network.

mod settle;

use std::ops::Range;

use superstep_core::graph::NodeId;

use super::sums::Sums;
use crate::Result;
use crate::base::memory::allocated;
use crate::base::numbers::{max, min};
use crate::base::ranks::Members;
use crate::base::vectors::widest;
use crate::network::TierLoad;
use crate::placement::Classes;
use crate::power::Level;
use crate::profile::{Demand, Margin, Peaks, Profile, TierSums, Totals, Workload};
use crate::time::{Activity, TimeAlgebra};

pub(crate) struct Accountant {
    profile: Profile,
    classes: Classes,
    /// By class, the clock up to which its time is in the profile, while it communicates. It may be empty otherwise.
    settled: Vec<f64>,
    /// Of the time since, how much it paid as `o`.
    overhead: Sums,
    /// Of the time since, how much it computed.
    computed: Sums,
    /// Of the time since, the most that late partners account for.
    late: Sums,
    /// In place of that, the latest of the marks, where every class waits for it.
    last_entry: Option<f64>,
    /// In the time since, the joules that it saved by slowing down in waits.
    saved: Sums,
}

/// The sums that a round adds to.
pub(crate) struct Unsettled<'u> {
    pub overhead: &'u mut [f64],
    pub late: &'u mut [f64],
}

impl Accountant {
    pub(super) fn new(profile: Profile, classes: Classes) -> Accountant {
        let [overhead, computed, late, saved] = Default::default();
        Accountant { profile, classes, settled: Vec::new(), overhead, computed, late, last_entry: None, saved }
    }

    pub(super) fn finish(self) -> Profile {
        self.profile
    }

    pub(super) fn set_classes(&mut self, to: Classes) {
        let Accountant { classes, settled, overhead, computed, late, saved, last_entry: _, profile: _ } = self;
        *classes = to;
        to.adopt(settled);
        for sums in [overhead, computed, late, saved] {
            sums.set_classes(to);
        }
    }

    /// What it has allocated, and what its workload may grow by in one statement.
    pub(super) fn bytes(&self) -> usize {
        let Accountant { profile, classes, settled, overhead, computed, late, saved, last_entry: _ } = self;
        [overhead, computed, late, saved].into_iter().map(Sums::bytes).sum::<usize>()
            + allocated(settled)
            + profile.bytes(classes.width())
    }

    /// What a statement has cost so far.
    #[inline]
    pub fn site(&mut self, site: NodeId) -> &mut Totals {
        self.profile.site(site)
    }

    /// Notes that an estimate in a statement may have left the clocks out by so much.
    pub fn note_margin(&mut self, site: NodeId, margin: Margin) {
        self.site(site).margin.add(&margin, 1.0);
    }

    /// Notes whose links are busiest in one run of an exchange, and says whether that took more memory.
    #[inline]
    pub fn note_peaks(&mut self, site: NodeId, peaks: &Peaks) -> bool {
        self.profile.links_mut().note(site, peaks)
    }

    /// See [`Profile::note_tiers`].
    pub fn note_tiers(&mut self, site: NodeId, classes: Classes, load: &TierLoad, times: f64, otherwise: f64) {
        self.profile.note_tiers(site, classes, load, times, otherwise);
    }

    pub fn note_tier_sums(&mut self, site: NodeId, sums: &TierSums) {
        self.profile.note_tier_sums(site, sums);
    }

    /// What the ranks have asked of their nodes.
    #[inline]
    pub fn demand(&mut self) -> &mut Demand {
        self.profile.demand()
    }

    /// The workload, if one is kept.
    #[inline]
    pub fn workload(&mut self) -> Option<&mut Workload> {
        self.profile.workload()
    }

    /// Its own work that the quota has yet to count.
    #[inline]
    pub fn take_steps(&mut self) -> u64 {
        self.profile.take_steps()
    }

    /// Charges each of `members` the seconds for `parts` and the joules that `spent` gives for its position and class.
    #[inline(always)]
    pub fn charge<const N: usize>(
        &mut self,
        site: NodeId,
        members: Members<'_>,
        parts: [Activity; N],
        spent: impl FnMut(usize, usize) -> ([f64; N], f64),
    ) {
        self.profile.charge(site, members, self.classes, parts, spent);
    }

    /// See [`Profile::charge_alike`].
    pub fn charge_alike(&mut self, site: NodeId, part: Activity, seconds: f64, joules: f64) {
        self.profile.charge_alike(site, self.classes, part, seconds, joules);
    }

    /// Whether some rank has been charged for computing on its own.
    #[inline]
    pub fn lists_computing(&self) -> bool {
        self.profile.lists(Activity::Compute)
    }

    /// Charges each class its `seconds` of computing at the top `level`. A new column takes their memory.
    pub fn charge_computing(&mut self, site: NodeId, mut seconds: Vec<f64>, level: Level) {
        let spent = |_, own: &[f64], [seconds]: [&mut [f64]; 1], joules: Option<&mut [f64]>| {
            seconds.copy_from_slice(own);
            joules.unwrap_or_default().iter_mut().zip(own).for_each(|(joules, &own)| *joules = level.computing(own));
        };
        self.profile.charge_blocks(site, self.classes, [Activity::Compute], Some(0.0), &mut seconds, spent);
    }

    /// See [`Profile::charge_blocks`].
    #[inline(always)]
    pub fn charge_blocks<const N: usize>(
        &mut self,
        site: NodeId,
        parts: [Activity; N],
        surplus: Option<f64>,
        mut spent: impl FnMut(usize, [&mut [f64]; N], Option<&mut [f64]>),
    ) {
        self.profile.charge_blocks(
            site,
            self.classes,
            parts,
            surplus,
            &mut Vec::new(),
            #[inline(always)]
            move |first, _, seconds, joules| spent(first, seconds, joules),
        );
    }

    /// Charges every class for a `stop`, and for its wait for the last rank before it. `joules` is given the class and that wait.
    pub fn charge_stop(&mut self, site: NodeId, stop: f64, mut joules: impl FnMut(usize, f64) -> f64) {
        let width = self.classes.width();
        let (everyone, late) = (Members::All(width as u32), self.late.each(width));
        self.profile.charge(site, everyone, self.classes, [Activity::Waiting, Activity::Checkpoint], |_, class| {
            let waited = std::mem::take(&mut late[class]);
            ([waited, stop], joules(class, waited))
        });
        self.late.start_again();
    }

    /// Both [`Accountant::overhead`] and [`Accountant::late`].
    #[inline(always)]
    pub fn unsettled(&mut self) -> Unsettled<'_> {
        self.list_lateness();
        let width = self.classes.width();
        Unsettled { overhead: self.overhead.each(width), late: self.late.each(width) }
    }

    /// What each class has paid as `o`. It takes a list, which [`Accountant::note_overhead_by_all`] does not.
    #[inline(always)]
    pub fn overhead(&mut self) -> &mut [f64] {
        self.overhead.each(self.classes.width())
    }

    /// How long late partners have kept each class. It takes a list, which [`Accountant::note_last_entry`] does not.
    #[inline(always)]
    pub fn late(&mut self) -> &mut [f64] {
        self.list_lateness();
        self.late.each(self.classes.width())
    }

    #[inline]
    pub fn note_overhead_by_all(&mut self, seconds: f64) {
        self.overhead.add_to_all(seconds);
    }

    /// Notes that every class has just been marked as settled, and waits for the last of them.
    pub fn note_last_entry(&mut self) {
        if self.late.common().is_none() {
            self.late.clear();
        }
        let all = Members::All(self.classes.width() as u32);
        self.last_entry = Some(widest(
            #[inline(always)]
            || all.largest(&self.settled, |mark| mark),
        ));
    }

    #[inline(always)]
    fn list_lateness(&mut self) {
        if let Some(last) = self.last_entry.take() {
            let late = self.late.each(self.classes.width());
            late.iter_mut().zip(&self.settled).for_each(|(late, entry)| *late = last - entry);
        }
    }

    /// What the rounds of a collective have added up so far.
    pub fn unsettled_sums(&self) -> [Sums; 3] {
        [&self.overhead, &self.computed, &self.saved].map(Sums::clone)
    }

    /// Adds so many more `times` what rounds have added since those sums.
    pub fn repeat_unsettled(&mut self, before: &[Sums; 3], times: f64) {
        for (sums, before) in [&mut self.overhead, &mut self.computed, &mut self.saved].into_iter().zip(before) {
            sums.repeat(before, times, self.classes.width());
        }
    }

    #[inline]
    pub fn note_computing(&mut self, class: usize, seconds: f64) {
        self.computed.each(self.classes.width())[class] += seconds;
    }

    pub fn note_computing_by_all(&mut self, seconds: f64) {
        self.computed.add_to_all(seconds);
    }

    #[inline]
    pub fn note_saving(&mut self, class: usize, joules: f64) {
        self.saved.each(self.classes.width())[class] += joules;
    }

    /// A class's `clock`, less the work that it has yet to be charged for.
    #[inline]
    pub(super) fn without_work(&self, class: usize, clock: f64) -> f64 {
        clock - self.overhead.of(class) - self.computed.of(class)
    }

    /// The seconds from the last settling up to a class's `clock`.
    pub fn since_settled(&self, class: usize, clock: f64) -> f64 {
        clock - self.settled[class]
    }

    /// Forgets what a collective did before its `while` block ended, since the block has paid for that time. Gives
    /// how long that was, for a collective that ended at `own_end`.
    #[inline]
    pub fn hide_behind(&mut self, class: usize, own_end: f64, block_end: f64) -> f64 {
        let (settled, Unsettled { overhead, late }) = (self.settled[class], self.unsettled());
        late[class] = max(late[class] - (block_end - settled), 0.0);
        overhead[class] = 0.0;
        self.settled[class] = block_end;
        max(min(own_end, block_end) - settled, 0.0)
    }

    /// Forgets what a collective computed beside its `while` block.
    pub fn hide_computing(&mut self) {
        self.computed.clear();
    }

    /// Notes that the profile is up to date for `members`.
    pub(super) fn mark_settled<T: TimeAlgebra>(&mut self, members: Members<'_>, cpu: &[T::Time]) {
        if let Members::All(_) = members {
            self.settled.clear();
            return self.settled.extend(cpu.iter().map(|&cpu| T::seconds(cpu)));
        }
        self.settled.resize(cpu.len(), 0.0);
        members.for_each(|_, class| self.settled[class] = T::seconds(cpu[class]));
    }

    /// Turns each mark into the time since it. A second call turns that back, and so leaves out the time between.
    pub(super) fn reflect_marks<T: TimeAlgebra>(&mut self, members: Members<'_>, cpu: &[T::Time]) {
        let settled = &mut self.settled[..cpu.len()];
        let reflect = |mark: &mut f64, cpu: T::Time| *mark = T::seconds(cpu) - *mark;
        match members {
            Members::All(_) => widest(
                #[inline(always)]
                || settled.iter_mut().zip(cpu).for_each(|(mark, &cpu)| reflect(mark, cpu)),
            ),
            Members::Only(_) => members.for_each(|_, class| reflect(&mut settled[class], cpu[class])),
        }
    }

    /// Sets the profile aside, and charges what follows to an empty one for the statements with these indices.
    pub fn snapshot(&mut self, sites: Range<usize>) -> Profile {
        let empty = self.profile.sequel(sites);
        std::mem::replace(&mut self.profile, empty)
    }

    /// Goes back to the profile of a snapshot, and gives what was charged since.
    pub fn restore(&mut self, snapshot: Profile) -> Profile {
        std::mem::replace(&mut self.profile, snapshot)
    }

    /// Charges so many `times` what only `ranks` were charged in `period`.
    pub fn repeat(&mut self, period: &Profile, times: u64, ranks: Members<'_>) -> Result<()> {
        self.profile.absorb(period, times, ranks)
    }
}
