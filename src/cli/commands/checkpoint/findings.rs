//! The periods that a report shows, whatever its format.

use superstep_analyzer::checkpointing::{Choice, Expected, Exposure, Formula, Optima, Scenario, Simulated, Simulation};
use superstep_core::units;

use crate::cli::render::page;

/// All that the command has found.
pub struct Findings {
    /// The program and machine, if there are any.
    pub title: Option<String>,
    pub scenario: Scenario,
    pub formula: Formula,
    /// Under `formula`.
    pub optima: Optima,
    /// Seconds of useful work in the job, if that is known.
    pub work: Option<f64>,
    /// The work between two passes of the program's `checkpoint`.
    pub pass: Option<f64>,
    /// The program's work outside the loops that checkpoint.
    pub unprotected: f64,
    /// The program's own period.
    pub as_written: Option<Choice>,
    /// The slowdown allowed, and the thriftiest period within it.
    pub within_slowdown: Option<(f64, Choice)>,
    pub simulation: Option<(Simulation, Simulated)>,
}

/// A line of the table of periods.
pub struct Line {
    pub key: &'static str,
    pub label: String,
    /// Absent where the period is outside the formula's range.
    pub choice: Option<Choice>,
    /// The best whole number of passes near it, where the program has passes and the line is an optimum.
    pub passes: Option<(u64, Choice)>,
}

impl Findings {
    /// `exposure` is the program's, if there is one.
    pub fn new(scenario: Scenario, (formula, optima): (Formula, Optima), exposure: Option<&Exposure>) -> Findings {
        let between_writes = exposure.and_then(Exposure::between_writes);
        Findings {
            title: None,
            scenario,
            formula,
            optima,
            work: exposure.map(|exposure| exposure.work),
            pass: exposure.and_then(Exposure::pass),
            unprotected: exposure.map_or(0.0, Exposure::unprotected),
            as_written: between_writes.and_then(|between| scenario.choice(formula, between + scenario.stop())),
            within_slowdown: None,
            simulation: None,
        }
    }

    /// The period that `--quiet` prints and `--simulate` tries.
    pub fn chosen(&self) -> Choice {
        self.within_slowdown.map_or(self.optima.time, |(_, choice)| choice)
    }

    /// What the job costs if it never writes, and so has nothing to read back.
    pub fn without_checkpoints(&self) -> Option<Expected> {
        Scenario { recovery: 0.0, ..self.scenario }.unprotected(self.work?)
    }

    pub fn is_too_short(&self) -> bool {
        self.without_checkpoints()
            .zip(self.totals(&self.optima.time)[0])
            .is_some_and(|(without, with)| without.time <= with)
    }

    pub fn cautions(&self) -> Vec<String> {
        let short =
            self.is_too_short().then(|| "the job is so short that it is best run with no checkpoint".to_string());
        let outside = (self.unprotected > self.chosen().period).then(|| {
            let outside = page::time(self.unprotected);
            format!("these figures take the {outside} outside the checkpoint's loop to be protected too; `analyze` costs it as written")
        });
        self.scenario.cautions().into_iter().chain(short).chain(outside).collect()
    }

    /// The two optima under a formula.
    pub fn optimum_lines(&self, formula: Formula, optima: &Optima) -> (Line, Option<Line>) {
        let line = |key, label: &str, choice: Choice, cost: fn(&Choice) -> f64| Line {
            key,
            label: label.to_string(),
            choice: Some(choice),
            passes: self.pass.and_then(|pass| self.scenario.whole_passes(formula, choice.period, pass, cost)),
        };
        let energy = |choice: &Choice| choice.energy_factor.unwrap_or(0.0);
        let thrifty = optima.energy.map(|choice| line("energy_optimal", "least energy", choice, energy));
        (line("time_optimal", "least time", optima.time, |choice| choice.time_factor), thrifty)
    }

    /// The thriftiest period within `--max-slowdown`.
    pub fn slowdown_line(&self) -> Option<Line> {
        let (slowdown, choice) = self.within_slowdown?;
        let slowest = self.optima.time.time_factor * (1.0 + slowdown);
        // Where no whole count keeps the limit, the one that comes nearest.
        let cost = |choice: &Choice| {
            if choice.time_factor > slowest { choice.time_factor } else { -1.0 / choice.energy_factor.unwrap_or(1.0) }
        };
        let passes = self.pass.and_then(|pass| self.scenario.whole_passes(self.formula, choice.period, pass, cost));
        let label = format!("within {}%", units::significant(slowdown * 100.0, 4));
        Some(Line { key: "within_slowdown", label, choice: Some(choice), passes })
    }

    /// The period of least time if storage were twice as fast.
    pub fn with_faster_storage(&self) -> Option<Choice> {
        self.scenario.with_faster_storage().optima(self.formula).ok().map(|optima| optima.time)
    }

    /// Every period but the optima.
    pub fn other_lines(&self) -> Vec<Line> {
        let (scenario, best) = (&self.scenario, self.optima.time.period);
        let line = |key, label: &str, choice| Line { key, label: label.to_string(), choice, passes: None };
        let at = |period| scenario.choice(self.formula, period);
        let (within, faster) = (self.slowdown_line(), self.with_faster_storage());
        let others = [
            line("young", "Young's period", at(scenario.young())),
            line("daly", "Daly's period", scenario.daly().and_then(at)),
            line("half_period", "half the period", at(best / 2.0)),
            line("double_period", "twice the period", at(best * 2.0)),
            line("faster_storage", "storage twice as fast", faster),
        ];
        within
            .into_iter()
            .chain(self.as_written.map(|choice| line("as_written", "as written", Some(choice))))
            .chain(others)
            .collect()
    }

    /// Periods evenly spaced from one optimum to the other.
    pub fn trade_off(&self) -> Vec<Choice> {
        const STEPS: u32 = 4;
        let (from, Some(to)) = (self.optima.time.period, self.optima.energy.map(|choice| choice.period)) else {
            return Vec::new();
        };
        let periods = (0..=STEPS).map(|step| from + (to - from) * f64::from(step) / f64::from(STEPS));
        periods.filter_map(|period| self.scenario.choice(self.formula, period.max(self.scenario.write))).collect()
    }

    /// The expected seconds, joules and failures of the job, as far as they are known.
    pub fn totals(&self, choice: &Choice) -> [Option<f64>; 3] {
        let energy = choice.energy_factor.zip(self.scenario.powers).map(|(factor, powers)| factor * powers.working());
        [Some(choice.time_factor), energy, Some(choice.failure_rate)]
            .map(|rate| Some(rate? * self.work?).filter(|total| total.is_finite()))
    }
}
