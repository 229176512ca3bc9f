//! A platform, built and ready to be asked about runs.

use std::path::Path;

use superstep_analyzer::Limits;
use superstep_calibration::hpl::{self, Basis, Constant, Figures, Problem, Upgrade};
use superstep_core::{Code, Diagnostic, Remedy, Sources};
use superstep_formats::file;

use super::{Method, Platform, Row, Settings, WhatIf};
use crate::study::Study;
use crate::{Error, Message, Monitor, Tariff};

pub struct Evaluator<'a> {
    pub basis: Basis<'a>,
    /// The fit's, or else the machine's.
    pub name: String,
    pub ranks_per_node: u32,
    /// What was read.
    pub sources: Sources,
    warnings: Vec<Diagnostic>,
}

impl Evaluator<'_> {
    /// Runs `task` under `monitor`. Its warnings so far go with any error.
    pub fn run<T: Send>(
        platform: &Platform,
        monitor: &Monitor,
        task: impl Fn(&mut Evaluator<'_>) -> Result<T, Error> + Sync,
    ) -> Result<T, Error> {
        monitor.run(|| {
            platform.check()?;
            let study = platform.study()?;
            let mut evaluator = Evaluator::new(platform, study.as_ref(), monitor)?;
            task(&mut evaluator).map_err(|error| error.after(evaluator.warnings, &evaluator.sources))
        })
    }

    fn new<'a>(platform: &'a Platform, study: Option<&'a Study>, monitor: &'a Monitor) -> Result<Evaluator<'a>, Error> {
        let basis = Basis {
            fit: platform.fitted.as_ref().map(|fit| &fit.fit),
            machine: study.map(|study| &study.machine),
            link: platform.link,
            peak: platform.peak,
            gammas: platform.gamma.as_ref().map_or(&[], |table| &table.gammas),
            method: match platform.model {
                Method::Panels => hpl::Method::Panels,
                Method::Paper => hpl::Method::Paper,
            },
            limits: monitor.limits(Limits::default()),
        };
        let mut sources = study.map(|study| study.sources.clone()).unwrap_or_default();
        let fit_name = platform.fitted.as_ref().map(|fit| &fit.name);
        for name in fit_name.into_iter().chain(platform.gamma.as_ref().map(|table| &table.name)) {
            file::protect(&mut sources, Path::new(name));
        }
        let usual = basis.ranks_per_node().map_err(|error| Error::new(vec![*error], &sources))?;
        let ranks_per_node = platform.ranks_per_node.unwrap_or(usual);
        Ok(Evaluator {
            name: fit_name.or(basis.machine.map(|machine| &machine.name)).cloned().unwrap_or_default(),
            warnings: doubts(&basis, ranks_per_node),
            basis,
            ranks_per_node,
            sources,
        })
    }

    pub fn warnings(&self) -> Vec<Message> {
        Message::all(&self.warnings, &self.sources)
    }

    pub fn warn_of_unused_settings<'p>(&mut self, problems: impl Iterator<Item = &'p Problem>) -> Result<(), Error> {
        let unused = self.basis.unused_settings(problems).map_err(|error| Error::new(vec![*error], &self.sources))?;
        self.warnings.extend(unused);
        Ok(())
    }

    pub fn figures(&self, problem: &Problem) -> Result<Figures, Error> {
        self.basis.figures(problem).map_err(|error| Error::new(vec![*error], &self.sources))
    }

    pub fn row(&self, problem: &Problem) -> Result<Row, Error> {
        let Figures { cluster, power, illustrative_watts, peak } = self.figures(problem)?;
        let parts = cluster.predict(problem);
        let time_s = parts.time();
        let gflops = problem.flop() / time_s / 1e9;
        if !(time_s.is_normal() && gflops.is_normal()) {
            let error = Diagnostic::error(Code::Value, "the time is too large or too small for a number");
            return Err(Error::unplaced(error.help("check the units")));
        }
        let fit = self.basis.fit;
        let factor = fit.and_then(|fit| fit.uncertainty.prediction_factor(&cluster.slopes(problem)));
        let energy_j = power.map(|power| parts.energy(problem, &power));
        let tariff = self.basis.machine.map(Tariff::of).unwrap_or_default();
        Ok(Row {
            settings: Settings::new(problem),
            variant: String::new(),
            time_s,
            gflops,
            gflops_low: factor.map(|factor| gflops / factor),
            gflops_high: factor.map(|factor| gflops * factor),
            share_of_peak: gflops * 1e9 / peak,
            memory_per_node_bytes: cluster.node_memory(problem),
            energy_j,
            bill: tariff.bill_for(energy_j),
            tariff,
            illustrative_watts,
            update_s: parts.update,
            factorisation_s: parts.factorisation,
            broadcast_s: parts.broadcast,
            swap_s: parts.swap,
            solve_s: parts.solve,
            limited_by: cluster.limit(problem).name(),
            outside_range: fit.map(|fit| fit.coverage.outside_range(problem)).unwrap_or_default(),
            measured_gflops: None,
            verdict: None,
        })
    }

    /// What each upgrade does for a run that scores `gflops_before`, the largest gain first.
    pub fn what_ifs(&self, problem: &Problem, gflops_before: f64, max_time: Option<f64>) -> Vec<WhatIf> {
        let what_if = |upgrade: Upgrade| {
            let cluster = |problem: &Problem| Some(self.basis.figures(problem).ok()?.cluster);
            let (after, time_s) = upgrade.apply(problem, max_time, &cluster)?;
            let gflops = after.flop() / time_s / 1e9;
            let (change, description) = upgrade.name();
            let pins = |fit: &hpl::Fit| {
                upgrade.rests_on().iter().all(|&constant| fit.uncertainty.is_pinned(constant as usize))
            };
            Some(WhatIf {
                change,
                description,
                settings: Settings::new(&after),
                time_s,
                gflops,
                gain: gflops / gflops_before - 1.0,
                is_pinned: self.basis.fit.map(pins),
            })
        };
        let mut all: Vec<WhatIf> = Upgrade::ALL.into_iter().filter_map(what_if).collect();
        all.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        all
    }
}

/// A warning for each way in which a fit is asked for more than its runs show.
fn doubts(basis: &Basis<'_>, ranks_per_node: u32) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let Some(fit) = basis.fit else { return warnings };
    if basis.link.is_some() && !fit.uncertainty.is_pinned(Constant::NetworkByte as usize) {
        let link = Remedy::UnsetOption("link");
        let message = format!("the fitted runs did not pin the network down, so the effect of {link} is a guess");
        warnings.push(Diagnostic::warning(Code::Value, message).naming(link));
    }
    let [least, most] = fit.coverage.ranks_per_node;
    if !(least..=most).contains(&ranks_per_node) {
        let message = format!(
            "the fit had {most} ranks a node; with {ranks_per_node}, each rank is taken to be as fast as it was then"
        );
        warnings
            .push(Diagnostic::warning(Code::Value, message).help("for more threads a rank, fit runs that have them"));
    }
    warnings
}
