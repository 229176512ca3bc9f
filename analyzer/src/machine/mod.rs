//! A machine's settings as numbers, for one run. A missing one is an error when the run needs it.

pub mod presets;

use std::cell::{Cell, RefCell};

use superstep_core::expr::Operand;
use superstep_core::machine::{Accepts, MachineSpec, Section, Setting, Settings};
use superstep_core::units::{self, Dimension};
use superstep_core::{Algorithm, Code, Diagnostic, Operation, Span};

use crate::base::quota::{Quota, steps};
use crate::eval::{Evaluator, Givens, Need};
use crate::rules::{Bsp, Factors, Link, Storage};
use crate::{CostModel, Result};

/// One frequency level. Powers are for one rank: its node's, over `ranks_per_node`.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// Its frequency.
    pub hertz: f64,
    /// Its speed, as a share of the highest level's.
    pub speed: f64,
    /// Watts while computing.
    pub busy: f64,
    /// Watts once finished, or stopped for a checkpoint.
    pub idle: f64,
    /// Watts while blocked.
    pub wait: f64,
    /// Its place among the machine's sections.
    section: usize,
}

/// A setting that the machine has.
struct Dial<'a> {
    setting: &'a Setting,
    constant: Option<f64>,
    was_read: Cell<bool>,
}

pub struct Machine<'a> {
    spec: &'a MachineSpec,
    quota: &'a Quota<'a>,
    evaluator: RefCell<Evaluator<'a>>,
    /// For each of the machine's sections, its settings.
    dials: Vec<Vec<Dial<'a>>>,
    /// The links between and within nodes, once read, if they are the same at every size.
    fixed_links: [Cell<Option<Link>>; 2],
    pub ranks_per_node: u32,
    pub nodes_used: u32,
    /// Highest first. A machine without levels has one that draws no power.
    pub levels: Vec<Level>,
    pub has_power: bool,
}

const NO_POWER: Level = Level { hertz: f64::NAN, speed: 1.0, busy: 0.0, idle: 0.0, wait: 0.0, section: 0 };

fn need(setting: &Setting) -> Need {
    match setting.accepts {
        Accepts::Count => Need::Whole(setting.name, 1.0),
        Accepts::Positive(dimension) => Need::Positive(setting.name, dimension),
        Accepts::NotNegative(dimension) => Need::NotNegative(setting.name, dimension),
        Accepts::Truth | Accepts::Algorithm => Need::Finite(setting.name),
    }
}

/// The one setting that a program may read, and so the first to be worked out.
///
/// # Errors
/// It is out of range.
pub fn ranks_per_node<'a>(spec: &'a MachineSpec, quota: &'a Quota<'a>) -> Result<u32> {
    let Some(setting) = spec.sections[0].get("ranks_per_node") else { return Ok(1) };
    let givens = Givens { ranks_per_node: f64::NAN, nodes_used: f64::NAN, seed: 0 };
    let count = Evaluator::new(&spec.exprs, givens, quota)?.agreed(setting.value, need(setting))?;
    crate::base::checks::within_rank_limit(count, "ranks_per_node", setting.value.span)
}

impl<'a> Machine<'a> {
    /// Works out and checks every setting that is one number for the run.
    pub fn new(spec: &'a MachineSpec, ranks_per_node: u32, ranks: (u32, Span), quota: &'a Quota<'a>) -> Result<Self> {
        let nodes_used = ranks.0.div_ceil(ranks_per_node);
        let givens = Givens { ranks_per_node: ranks_per_node.into(), nodes_used: nodes_used.into(), seed: 0 };
        let mut evaluator = Evaluator::new(&spec.exprs, givens, quota)?;
        let mut dial = |setting: &'a Setting| -> Result<Dial<'a>> {
            let is_constant = spec.exprs[setting.value.expr].reach.is_constant();
            let constant = is_constant.then(|| evaluator.agreed(setting.value, need(setting))).transpose()?;
            Ok(Dial { setting, constant, was_read: Cell::new(setting.name == "ranks_per_node") })
        };
        let dials = spec.sections.iter().map(|section| section.settings.iter().map(&mut dial).collect());
        let dials = dials.collect::<Result<_>>()?;
        let evaluator = RefCell::new(evaluator);
        let (fixed_links, levels) = Default::default();
        let mut machine = Machine {
            spec,
            quota,
            evaluator,
            dials,
            fixed_links,
            ranks_per_node,
            nodes_used,
            levels,
            has_power: false,
        };
        machine.check_size(ranks.1)?;
        machine.levels = machine.read_levels()?;
        machine.has_power = !machine.levels.is_empty();
        if !machine.has_power {
            machine.levels.push(NO_POWER);
        }
        Ok(machine)
    }

    fn check_size(&self, ranks: Span) -> Result<()> {
        let Some(nodes) = self.top("nodes")?.filter(|&nodes| nodes < f64::from(self.nodes_used)) else { return Ok(()) };
        let message = format!("the run needs {} nodes, and `{}` has {nodes}", self.nodes_used, self.spec.name);
        let limit = self.spec.sections[0].get("nodes").map_or(ranks, |setting| setting.value.span);
        let help = format!("use at most {} ranks, or raise `nodes`", nodes * f64::from(self.ranks_per_node));
        Err(Diagnostic::error(Code::Machine, message).at(ranks).at(limit).help(help).into())
    }

    fn read_levels(&self) -> Result<Vec<Level>> {
        let mut written: Vec<(f64, usize, Operand)> = Vec::new();
        for (at, frequency) in self.spec.sections.iter().enumerate().filter_map(|(at, s)| Some((at, s.frequency?))) {
            let hertz =
                self.evaluator.borrow_mut().agreed(frequency, Need::Positive("the level", Dimension::FREQUENCY))?;
            if let Some((.., first)) = written.iter().find(|(other, ..)| is_same_level(*other, hertz)) {
                let error = Diagnostic::error(Code::Machine, "this level is given twice").at(frequency.span);
                return Err(error.label(first.span, "first here").help("remove one").into());
            }
            written.push((hertz, at, frequency));
        }
        written.sort_by(|a, b| b.0.total_cmp(&a.0));
        written.iter().map(|&(hertz, section, _)| self.read_level(section, hertz, written[0].0)).collect()
    }

    fn read_level(&self, section: usize, hertz: f64, highest: f64) -> Result<Level> {
        let peek = |name| self.dial(section, name).and_then(|dial| dial.constant);
        let power = |name| peek(name).ok_or_else(|| self.missing(Section::Frequency, Some(section), name));
        let (busy, idle) = (power("busy")?, power("idle")?);
        let speed = peek("speed").unwrap_or(hertz / highest);
        if let Some(dial) = self.dial(section, "speed").filter(|_| speed > 1.0 || hertz == highest && speed != 1.0) {
            let error = Diagnostic::error(Code::Machine, "`speed` is 1 at the highest level, and at most 1 below it");
            return Err(error.at(dial.setting.value.span).help("give each as a share of the highest").into());
        }
        let [busy, idle, wait] =
            [busy, idle, peek("wait").unwrap_or(busy)].map(|watts| watts / f64::from(self.ranks_per_node));
        Ok(Level { hertz, speed, busy, idle, wait, section })
    }

    /// The level that a `frequency` statement names.
    pub fn level(&self, hertz: f64) -> Result<u8> {
        if let Some(level) = self.levels.iter().position(|level| is_same_level(level.hertz, hertz)) {
            self.mark_level_read(level);
            return Ok(level as u8);
        }
        let show = |hertz| units::show(hertz, Dimension::FREQUENCY, 9);
        let help = match self.has_power {
            true => {
                format!("it has {}", self.levels.iter().map(|level| show(level.hertz)).collect::<Vec<_>>().join(", "))
            }
            false => format!("add `frequency {} {{ busy = ...; idle = ...; }}` to it", show(hertz)),
        };
        let message = format!("`{}` has no level of {}", self.spec.name, show(hertz));
        Err(Diagnostic::error(Code::Value, message).help(help).into())
    }

    /// The switch time, for a plan. Every level matters to one too.
    pub fn read_for_plan(&self) -> Result<f64> {
        (0..self.levels.len()).filter(|_| self.has_power).for_each(|level| self.mark_level_read(level));
        self.switch_time()
    }

    fn mark_level_read(&self, level: usize) {
        self.dials[self.levels[level].section].iter().for_each(|dial| dial.was_read.set(true));
    }

    /// The model that the sections call for, or the one asked for if they allow it.
    pub fn cost_model(&self, asked: Option<CostModel>) -> Result<CostModel> {
        let (has_links, has_bsp) = (self.has(Section::Network) || self.has(Section::IntraNode), self.has(Section::Bsp));
        match asked {
            Some(CostModel::LogGp) if !has_links => Err(self.missing(Section::Network, None, "latency")),
            Some(CostModel::Bsp) if !has_bsp => Err(self.missing(Section::Bsp, None, "g")),
            Some(model) => Ok(model),
            None if has_bsp && !self.has(Section::Network) => Ok(CostModel::Bsp),
            None => Ok(CostModel::LogGp),
        }
    }

    pub fn has(&self, section: Section) -> bool {
        self.find(section).is_some()
    }

    fn find(&self, section: Section) -> Option<usize> {
        self.spec.sections.iter().position(|settings| settings.section == section)
    }

    #[inline]
    fn dial(&self, section: usize, name: &str) -> Option<&Dial<'a>> {
        self.dials[section].iter().find(|dial| dial.setting.name == name)
    }

    /// The value of a setting for one `size`, `p` or `node`, if the machine has it.
    pub fn optional(&self, section: Section, name: &str, subject: f64) -> Result<Option<f64>> {
        debug_assert!(section.settings().iter().any(|(known, _)| *known == name), "no setting `{name}`");
        let Some(dial) = self.find(section).and_then(|at| self.dial(at, name)) else { return Ok(None) };
        dial.was_read.set(true);
        if dial.constant.is_some() {
            return Ok(dial.constant);
        }
        let mut evaluator = self.evaluator.borrow_mut();
        evaluator.subject = subject;
        evaluator.agreed(dial.setting.value, need(dial.setting)).map(Some)
    }

    pub fn required(&self, section: Section, name: &str, subject: f64) -> Result<f64> {
        self.optional(section, name, subject)?.ok_or_else(|| self.missing(section, self.find(section), name))
    }

    /// A setting outside the sections that does not vary.
    pub fn top(&self, name: &str) -> Result<Option<f64>> {
        self.optional(Section::Top, name, f64::NAN)
    }

    pub fn switch_time(&self) -> Result<f64> {
        Ok(self.top("switch_time")?.unwrap_or(0.0))
    }

    /// What the empty slots of the last node draw.
    pub fn empty_slots_power(&self, ranks: u32) -> f64 {
        (f64::from(self.nodes_used) * f64::from(self.ranks_per_node) - f64::from(ranks)) * self.levels[0].idle
    }

    pub fn rate_varies(&self) -> bool {
        self.dial(0, "rate").is_some_and(|dial| dial.constant.is_none())
    }

    fn missing(&self, section: Section, at: Option<usize>, name: &str) -> Box<Diagnostic> {
        let machine = &self.spec.name;
        let (message, help) = match (section, at) {
            (Section::Top, _) => {
                (format!("`{machine}` has no `{name}`"), format!("add `{name} = ...;` to the machine"))
            }
            (_, Some(_)) => (
                format!("`{machine}` has no `{name}` in `{}`", section.name()),
                format!("add `{name} = ...;` to the section"),
            ),
            (_, None) => {
                let settings = match section {
                    Section::Bsp => "g = 1 ns/B; l = 10 us;",
                    Section::Storage => "bandwidth = 20 GB/s;",
                    _ => "latency = 2 us; bandwidth = 10 GB/s;",
                };
                let section = section.name();
                (
                    format!("`{machine}` has no `{section}` section"),
                    format!("add one, such as `{section} {{ {settings} }}`"),
                )
            }
        };
        let place: &Settings = &self.spec.sections[at.unwrap_or(0)];
        Diagnostic::error(Code::Machine, message).label(place.span, "it is missing here").help(help).into()
    }

    /// The link between two ranks of one node, or of two.
    #[inline]
    pub fn link(&self, within_node: bool, size: f64) -> Result<Link> {
        self.fixed_links[usize::from(within_node)].get().map_or_else(|| self.read_link(within_node, size), Ok)
    }

    fn read_link(&self, within_node: bool, size: f64) -> Result<Link> {
        let section = if within_node && self.has(Section::IntraNode) { Section::IntraNode } else { Section::Network };
        let or = |name, default: f64| self.optional(section, name, size).map(|value| value.unwrap_or(default));
        let link = Link {
            latency: self.required(section, "latency", size)?,
            overhead: or("overhead", 0.0)?,
            gap: or("gap", 0.0)?,
            bandwidth: self.required(section, "bandwidth", size)?,
            rank_bandwidth: or("rank_bandwidth", f64::INFINITY)?,
            eager_limit: or("eager_limit", f64::INFINITY)?,
        };
        let is_fixed = self.find(section).is_some_and(|at| self.dials[at].iter().all(|dial| dial.constant.is_some()));
        self.fixed_links[usize::from(within_node)].set(is_fixed.then_some(link));
        self.quota.spend(steps::SETTINGS)?;
        Ok(link)
    }

    /// The algorithm that the machine's library runs for a collective of `size`, if the machine says.
    pub fn algorithm(&self, operation: Operation, size: f64) -> Result<Option<Algorithm>> {
        let place = self.optional(Section::of(operation), "algorithm", size)?;
        Ok(place.map(|place| operation.algorithms()[place as usize]))
    }

    pub fn factors(&self, operation: Operation, size: f64) -> Result<Factors> {
        let section = Section::of(operation);
        let factor = |name| self.optional(section, name, size).map(|factor| factor.unwrap_or(1.0));
        Ok(Factors { intra_node: factor("intra_node_factor")?, network: factor("network_factor")? })
    }

    /// The `bsp` section for a group of `ranks`. A superstep that moves nothing needs no `g`.
    pub fn bsp(&self, ranks: usize, is_global: bool, moves_bytes: bool) -> Result<Bsp> {
        self.quota.spend(steps::SETTINGS)?;
        let ranks = ranks as f64;
        let oblivious = if is_global { None } else { self.optional(Section::Bsp, "oblivious_l", ranks)? };
        Ok(Bsp {
            g: if moves_bytes { self.required(Section::Bsp, "g", ranks)? } else { 0.0 },
            latency: oblivious.map_or_else(|| self.required(Section::Bsp, "l", ranks), Ok)?,
            duplex: self.optional(Section::Bsp, "duplex", ranks)? != Some(0.0),
        })
    }

    pub fn storage(&self) -> Result<Storage> {
        Ok(Storage {
            bandwidth: self.required(Section::Storage, "bandwidth", f64::NAN)?,
            node_bandwidth: self.optional(Section::Storage, "node_bandwidth", f64::NAN)?.unwrap_or(f64::INFINITY),
            latency: self.optional(Section::Storage, "latency", f64::NAN)?.unwrap_or(0.0),
        })
    }

    /// What one rank draws for storage while a checkpoint is written.
    pub fn storage_power(&self) -> Result<f64> {
        Ok(self.optional(Section::Storage, "power", f64::NAN)?.unwrap_or(0.0) / f64::from(self.ranks_per_node))
    }

    /// A warning for each value given from outside that the run did not read, or that is the file's own.
    pub fn idle_assignments(&self) -> Vec<Diagnostic> {
        if self.has_power {
            self.mark_level_read(0);
        }
        let evaluator = self.evaluator.borrow();
        let dials = || self.dials.iter().flatten();
        let read = dials().filter(|dial| dial.was_read.get()).map(|dial| dial.setting.value);
        let levels = self.spec.sections.iter().filter_map(|section| section.frequency);
        let used = self.spec.exprs.used_by(read.chain(levels).map(|operand| operand.expr));
        let settings = dials().map(|dial| dial.setting).filter(|setting| setting.assigned);
        let settings = settings.map(|setting| (setting.name, setting.value, setting.replaced));
        let lets = self.spec.lets.iter().filter(|constant| constant.replaced.is_some());
        let lets = lets.map(|constant| (constant.name.as_str(), constant.value, constant.replaced));
        settings
            .chain(lets)
            .filter_map(|(name, value, replaced)| {
                let is_same = replaced.is_some_and(|old| evaluator.are_equal(old, value.expr));
                crate::base::checks::idle_assignment(name, value.span, is_same, used[value.expr.index()])
            })
            .collect()
    }
}

fn is_same_level(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * b
}
