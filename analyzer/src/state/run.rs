//! The owners of a run's state together, and what takes several of them at once.

use superstep_core::graph::{NodeId, Task};

use super::accountant::Accountant;
use super::checkpoints::Checkpoints;
use super::clocks::Clocks;
use super::governor::Governor;
use super::{Event, Observer, Outcome, RunConfig, Scope};
use crate::Result;
use crate::base::memory::allocated;
use crate::base::quota::{Reservation, steps};
use crate::base::ranks::Ranks;
use crate::eval::Evaluator;
use crate::network::cap::{Both, Sender};
use crate::placement::Classes;
use crate::power::plan::Plan;
use crate::power::{ClassLevels, Pause, PowerState};
use crate::profile::{Demand, Kernel, Profile, Workload};
use crate::time::Activity;

pub(crate) struct Run<'a, T: Observer> {
    pub config: RunConfig<'a>,
    pub algebra: &'a T,
    pub scope: Scope<'a>,
    pub clocks: Clocks<T>,
    pub accountant: Accountant,
    pub governor: Governor<'a>,
    pub checkpoints: Checkpoints<T>,
    pub scratch: Scratch<T::Time>,
    /// The count of work by which the statement in hand should be done, to leave enough for the rest of the run.
    pub due: u64,
    /// What the classes may collapse to, if they may.
    collapsed: Option<Classes>,
    memory: Reservation,
    /// For what the run has allocated beyond the usual, and what the statement in hand may.
    further_memory: Reservation,
    demand_memory: Reservation,
}

/// Room that every exchange uses in turn.
pub(crate) struct Scratch<Time> {
    /// For the times of its messages.
    pub arrivals: Vec<Time>,
    /// For when the receivers of its held messages entered.
    pub entries: Vec<Time>,
    /// For the clocks of its cap, by class, and their arrivals.
    pub senders: Vec<Both<Sender>>,
    pub cap_arrivals: Vec<Both<f64>>,
    /// For when its senders start, and when its messages have drained through the tiers.
    pub starts: Vec<Time>,
    pub drained: Vec<Time>,
    /// For what a few ranks ask of their nodes. It is kept empty, since making its lists takes longer than they do.
    pub demand: Demand,
}

impl<'a, T: Observer> Run<'a, T> {
    /// The clocks, the profile and a statement's operands, as most programs have them.
    const BYTES_PER_CLASS: usize = 4 * size_of::<T::Time>() + 9 * size_of::<f64>();

    pub fn new(mut config: RunConfig<'a>, evaluator: Evaluator<'a>, algebra: &'a T) -> Result<Self> {
        let RunConfig { program, placement, plan, .. } = config;
        config.shortcuts &= !T::SEES_ALL && !plan.is_some_and(Plan::counts_turns);
        config.estimates &= config.shortcuts && T::TAKES_ESTIMATES;
        let may_collapse = config.shortcuts && !plan.is_some_and(Plan::tells_ranks_apart);
        let collapsed = config.tiers().collapsed().filter(|_| may_collapse);
        let classes = collapsed.unwrap_or(Classes::expanded(placement));
        let memory = config.quota.reserve(classes.width() * Self::BYTES_PER_CLASS)?;

        algebra.observe(Event::Classes { width: classes.width() });
        let mut levels = ClassLevels::new(config.power);
        let governor = Governor::new(&config, &mut levels)?;
        let (sites, top) = (0..program.graph.node_count(), &config.power.levels()[0]);
        let profile = Profile::new(config.ranks(), sites, top, config.keeps_workload, config.traced);
        Ok(Run {
            config,
            algebra,
            scope: Scope::new(config, evaluator),
            clocks: Clocks::new(classes, config.model, levels),
            accountant: Accountant::new(profile, classes),
            governor,
            checkpoints: Checkpoints::new(&config)?,
            scratch: Scratch {
                arrivals: Vec::new(),
                entries: Vec::new(),
                senders: Vec::new(),
                cap_arrivals: Vec::new(),
                starts: Vec::new(),
                drained: Vec::new(),
                demand: Demand::default(),
            },
            due: config.quota.cap().min(config.quota.work().saturating_add(config.most_exact_work)),
            collapsed,
            memory,
            further_memory: config.quota.set_aside(0)?,
            demand_memory: config.quota.set_aside(0)?,
        })
    }

    /// The outcome, and the evaluator, which knows what the run has read.
    pub fn finish(self) -> Result<(Outcome<T::Time>, Evaluator<'a>)> {
        self.governor.finish()?;
        let written = self.checkpoints.finish(self.clocks.latest());
        let (finishes, levels) = self.clocks.finish();
        let evaluator = self.scope.finish();
        let outcome = Outcome { finishes, levels, profile: self.accountant.finish(), written };
        Ok((outcome, evaluator))
    }

    /// Whether something may be estimated, since walking it exactly would take so many `steps` and those are too many.
    pub fn may_estimate(&self, steps: f64) -> bool {
        // What is cheap stays exact, however little is left.
        let quota = self.config.quota;
        self.config.estimates && steps > self.due.saturating_sub(quota.work()).max(quota.cap() / 1000) as f64
    }

    /// How many classes there are.
    #[inline]
    pub fn width(&self) -> usize {
        self.clocks.classes().width()
    }

    /// The classes of `ranks`. They stay collapsed only if those are all the ranks and `are_alike`.
    pub fn classes_of(&mut self, ranks: &Ranks, are_alike: bool) -> Result<Ranks> {
        self.classes_for(ranks, are_alike, 4 * steps::RANK)
    }

    /// The same, for work that takes only so many steps for every four classes where it runs down whole lists.
    #[inline]
    pub fn classes_for(&mut self, ranks: &Ranks, are_alike: bool, steps_for_four: u64) -> Result<Ranks> {
        if !(are_alike && ranks.is_all()) {
            self.expand()?;
        }
        let classes = if ranks.is_all() { Ranks::All(self.width() as u32) } else { ranks.clone() };
        let is_quick = Profile::suits_blocks(classes.members())
            && self.clocks.levels().common().is_some()
            && !self.config.keeps_workload
            && !T::WATCHES_WORK;
        self.config.quota.spend(if is_quick { steps_for_four } else { 4 * steps::RANK } * classes.len() as u64 / 4)?;
        Ok(classes)
    }

    /// Gives every rank a class of its own.
    pub fn expand(&mut self) -> Result<()> {
        if self.clocks.classes().is_collapsed() {
            let classes = Classes::expanded(self.config.placement);
            self.config.quota.resize(&mut self.memory, classes.width() * Self::BYTES_PER_CLASS)?;
            self.config.quota.spend(steps::RANK * classes.width() as u64)?;
            self.set_classes(classes);
            self.make_room(1)?;
        }
        Ok(())
    }

    /// Counts the lists that statements have added as they needed them, and those that this one may add.
    #[inline]
    pub fn make_room_for(&mut self, task: &Task) -> Result<()> {
        // Below this, all the lists together take less than a megabyte.
        const FEWEST_CLASSES: usize = 4096;
        if self.width() < FEWEST_CLASSES && !self.config.keeps_workload {
            return Ok(());
        }
        let Task::Compute(compute) = task else { return self.make_room(1) };
        let operands = [compute.memory, compute.cpu_share, compute.activity].into_iter().flatten();
        self.make_room(1 + 2 * operands.filter(|operand| self.config.program.exprs[operand.expr].reach.by_rank).count())
    }

    /// Makes the scratch long enough for so many messages.
    #[inline]
    pub fn make_room_for_arrivals(&mut self, messages: usize) -> Result<()> {
        let arrivals = &mut self.scratch.arrivals;
        if messages <= arrivals.capacity() {
            return Ok(());
        }
        // What the classes are charged covers a message for each.
        let paid_for = arrivals.capacity().max(self.clocks.classes().width());
        self.config.quota.expect_memory(messages.saturating_sub(paid_for) * size_of::<T::Time>())?;
        arrivals.reserve_exact(messages - arrivals.len());
        self.make_room(1)
    }

    /// Counts all that is allocated, and so many more `lists` of a number for each class.
    pub fn make_room(&mut self, lists: usize) -> Result<()> {
        let Scratch { arrivals, entries, senders, cap_arrivals, starts, drained, demand } = &self.scratch;
        let scratch = [arrivals, entries, starts, drained].into_iter().map(allocated).sum::<usize>()
            + allocated(senders)
            + allocated(cap_arrivals)
            + demand.bytes();
        let bytes = self.clocks.bytes() + self.accountant.bytes() + scratch + lists * size_of::<f64>() * self.width();
        self.config.quota.resize(&mut self.further_memory, bytes.saturating_sub(self.memory.bytes() as usize))
    }

    /// Called where all of `ranks` are about to meet, since that is where being alike saves most.
    pub fn collapse_if_alike(&mut self, ranks: &Ranks) {
        if let Some(classes) = self.collapsed
            && ranks.is_all()
            && !self.clocks.is_forked()
            && !self.clocks.classes().is_collapsed()
            && self.clocks.are_alike(self.algebra, classes.width())
        {
            self.set_classes(classes);
        }
    }

    fn set_classes(&mut self, classes: Classes) {
        self.clocks.set_classes(classes);
        self.accountant.set_classes(classes);
        self.algebra.observe(Event::Classes { width: classes.width() });
    }

    /// Notes that the profile is up to date for these ranks.
    pub fn mark_settled(&mut self, ranks: &Ranks) -> Result<()> {
        let classes = self.classes_for(ranks, true, 1)?;
        self.accountant.mark_settled::<T>(classes.members(), self.clocks.cpu());
        Ok(())
    }

    /// Called before and after a statement that charges for its own time, to keep that out of what is to be settled.
    pub fn reflect_marks(&mut self, ranks: &Ranks) -> Result<()> {
        let classes = self.classes_for(ranks, true, 1)?;
        self.accountant.reflect_marks::<T>(classes.members(), self.clocks.cpu());
        Ok(())
    }

    /// Charges `site` for the time since [`Run::mark_settled`].
    pub fn settle(&mut self, site: NodeId, ranks: &Ranks) -> Result<()> {
        let classes = self.classes_for(ranks, true, 6)?;
        self.accountant.settle(site, classes.members(), &self.clocks);
        Ok(())
    }

    /// Makes a class work, inside a collective, for what takes `seconds` at the top level.
    #[inline]
    pub fn work_unsettled(&mut self, class: usize, seconds: f64) {
        let clocks = self.clocks.lend();
        let seconds = seconds * clocks.levels.slowdown(class);
        self.algebra.draws(class, clocks.cpu[class], seconds, || clocks.levels.of(class).watts(PowerState::Busy));
        clocks.cpu[class] = self.algebra.work(class, Activity::Compute, clocks.cpu[class], seconds);
        self.accountant.note_computing(class, seconds);
    }

    /// What the ranks have asked of their nodes, with room counted for each of `classes` to ask for its own amount.
    #[inline]
    pub fn demand_of(&mut self, classes: Classes) -> Result<&mut Demand> {
        let bytes = classes.width() * Demand::BYTES_PER_CLASS;
        if bytes as u64 > self.demand_memory.bytes() {
            self.config.quota.resize(&mut self.demand_memory, bytes)?;
        }
        Ok(self.accountant.demand())
    }

    /// Each rank's sums over its memory traffic, to add to, with room counted for them and for those of an `if`.
    pub fn kernels_by_rank(&mut self) -> Result<&mut [Kernel]> {
        let ranks = self.config.ranks() as usize;
        let bytes = ranks * (Demand::BYTES_PER_CLASS + 2 * size_of::<Kernel>());
        if bytes as u64 > self.demand_memory.bytes() {
            self.config.quota.resize(&mut self.demand_memory, bytes)?;
        }
        Ok(self.accountant.demand().kernels.by_rank(ranks))
    }

    /// The workload, if one is kept, and unless what is running is beside the ranks' own work.
    #[inline]
    pub fn own_workload(&mut self) -> Option<&mut Workload> {
        self.accountant.workload().filter(|_| !self.clocks.is_forked())
    }

    /// Whether ranks now slow down while they wait. Beside a `while` block a collective's waits are not the rank's.
    #[inline]
    pub fn scales_waits(&self) -> bool {
        self.clocks.levels().scales_waits() && !self.clocks.is_forked()
    }

    /// Lets a class slow down in one unbroken wait.
    #[inline]
    pub fn scale_wait(&mut self, class: usize, seconds: f64) {
        self.accountant.note_saving(class, self.clocks.levels().saving(class, Pause::Wait, seconds));
    }

    /// Runs something in which each rank is blocked at most once, and lets it slow down there if the plan allows.
    #[inline]
    pub fn blocking(&mut self, block: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !self.scales_waits() {
            return block(self);
        }
        let unworked =
            |run: &Self, class: usize| run.accountant.without_work(class, T::seconds(run.clocks.cpu()[class]));
        let before: Vec<f64> = (0..self.width()).map(|class| unworked(self, class)).collect();
        block(self)?;
        for (class, before) in (0..self.width()).zip(before.iter().cycle()) {
            self.scale_wait(class, unworked(self, class) - before);
        }
        self.config.quota.spend(steps::STATEMENT + 2 * steps::RANK * self.width() as u64)
    }
}
