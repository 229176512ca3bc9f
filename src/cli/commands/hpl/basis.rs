//! What a prediction of HPL rests on: a fit, a machine, or a fit with a machine for its peak and power.

use std::path::PathBuf;

use clap::ValueEnum;
use superstep_analyzer::{Limits, Quota, ranks_per_node};
use superstep_calibration::hpl::{Cluster, Constant, Method, Power, Problem, Reading};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic, Sources};

use super::read;
use super::stored::Fit;
use crate::cli::values;
use crate::cli::{Failure, diagnostics, input, output};
use crate::files::{self, Document};
use crate::study::Study;
use crate::{Error, Model};

#[derive(clap::Args)]
pub struct BasisArgs {
    /// The file that `hpl fit --out` wrote
    #[arg(long, value_name = "FILE")]
    fitted: Option<PathBuf>,

    /// A built-in machine or a file. Beside --fitted it gives only the peak and the power [default: generic]
    #[arg(short, long, value_name = "NAME|FILE")]
    machine: Option<String>,

    /// Set one of the machine's settings: machine.network.bandwidth=200Gbit/s
    #[arg(long, value_name = "NAME=EXPR")]
    set: Vec<String>,

    /// How many ranks fill a node [default: the fit's or the machine's]
    #[arg(long, value_name = "N", value_parser = values::ranks)]
    pub ranks_per_node: Option<u32>,

    /// Another link than the fit's: 400Gbit/s
    #[arg(long, value_name = "RATE", value_parser = values::positive_rate, requires = "fitted")]
    link: Option<f64>,

    /// A node's peak [default: the machine's rate, or the fit's for very large blocks]
    #[arg(long, value_name = "RATE", value_parser = |text: &str| values::positive(text, Dimension::FLOP_RATE))]
    peak: Option<f64>,

    /// dgemm's measured speed on one rank: CSV with the columns NB, and gamma_ns or gflops
    #[arg(long, value_name = "FILE.csv")]
    gamma: Option<PathBuf>,

    /// The formulas
    #[arg(long, value_enum, default_value_t = MethodName::Panels, conflicts_with = "fitted")]
    model: MethodName,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// With uneven blocks, shared links and look-ahead
    Panels,
    /// The sum of Zhang, Chen and Fan (2004)
    Paper,
}

pub struct Basis<'a> {
    args: &'a BasisArgs,
    pub name: String,
    pub fit: Option<Fit>,
    /// An empty program on the machine.
    machine: Option<Study>,
    gammas: Vec<(u32, f64)>,
    pub ranks_per_node: u32,
    /// The files that were read.
    pub sources: Sources,
}

/// The figures for one run.
pub struct Figures {
    pub cluster: Cluster,
    pub power: Option<Power>,
    /// Of all its ranks, in flop a second.
    pub peak: f64,
}

impl BasisArgs {
    fn machine(&self) -> Result<Study, Error> {
        let mut model = Model::new(Document::parse("<hpl>", "program hpl {}")?);
        model
            .settings
            .extend(self.set.iter().map(|setting| crate::model::Setting::new(superstep_core::SetBy::Caller, setting)));
        let machine =
            self.machine.as_deref().map_or_else(|| Ok(model.default_machine()), |name| model.find_machine(name))?;
        Study::new(&model, &machine)
    }

    pub fn load(&self) -> Result<Basis<'_>, Failure> {
        let (fit, mut sources) = (self.fitted.as_deref().map(Fit::read).transpose()?, Sources::default());
        let is_read = |setting: &&String| {
            self.machine.is_some()
                && ["machine.rate", "machine.frequency", "machine.nodes"].iter().any(|read| setting.starts_with(read))
        };
        if let Some(idle) = self.set.iter().find(|setting| fit.is_some() && !is_read(setting)) {
            let error = Diagnostic::error(
                Code::Value,
                format!("`--set {idle}` changes nothing, since the times come from the fit"),
            );
            return Err(error.help("`--link` changes its network").into());
        }
        if let Some(other) = self.set.iter().find(|setting| !setting.trim_start().starts_with("machine.")) {
            let error = Diagnostic::error(Code::Name, format!("`--set {other}` names no setting of a machine"));
            return Err(error.help("it takes such as `machine.network.latency=2us`").into());
        }
        if fit.is_none() && self.machine.is_none() {
            diagnostics::note(
                "using the machine `generic`, whose figures are illustrative; give `--fitted` or `--machine`",
            );
        }
        let machine = (fit.is_none() || self.machine.is_some()).then(|| self.machine()).transpose()?;
        let own = |study: &Study| {
            ranks_per_node(&study.machine, &Quota::new(Limits::default(), &|_| {})).map_err(|error| study.error(*error))
        };
        let of_machine = machine.as_ref().map(own).transpose()?;
        let ranks_per_node =
            self.ranks_per_node.or(fit.as_ref().map(|fit| fit.ranks_per_node[1])).or(of_machine).unwrap_or(1);
        if self.link.is_some()
            && fit.as_ref().is_some_and(|fit| !fit.uncertainty().is_pinned(Constant::NetworkByte as usize))
        {
            let warning = Diagnostic::warning(
                Code::Value,
                "the fitted runs did not pin the network down, so the effect of `--link` is a guess",
            );
            diagnostics::show(&[warning], &sources);
        }
        if let Some([_, most]) = fit
            .as_ref()
            .map(|fit| fit.ranks_per_node)
            .filter(|[least, most]| !(least..=most).contains(&&ranks_per_node))
        {
            let message = format!(
                "the fit had {most} ranks a node; with {ranks_per_node}, each rank is taken to be as fast as it was then"
            );
            diagnostics::show(
                &[Diagnostic::warning(Code::Value, message).help("for more threads a rank, fit runs that have them")],
                &sources,
            );
        }
        for path in self.fitted.iter().chain(&self.gamma) {
            output::protect(&mut sources, path);
        }
        machine.iter().for_each(|study| sources.merge(&study.sources));
        let gammas = self
            .gamma
            .as_deref()
            .map(|path| Ok::<_, Failure>(read::gammas(&*files::text(path)?)?))
            .transpose()?
            .unwrap_or_default();
        let name = self
            .fitted
            .as_ref()
            .map(|path| path.display().to_string())
            .or(machine.as_ref().map(|study| study.machine.name.clone()));
        Ok(Basis { args: self, name: name.unwrap_or_default(), fit, machine, gammas, ranks_per_node, sources })
    }
}

impl Basis<'_> {
    fn reading(&self, problem: &Problem) -> Result<Option<Reading>, Error> {
        let quota = Quota::new(Limits::default(), &|_| {});
        let own =
            |study: &Study| Cluster::of_machine(&study.machine, problem, &quota).map_err(|error| study.error(*error));
        self.machine.as_ref().map(own).transpose()
    }

    /// Warns of each `--set` that makes no difference even to the run with most ranks.
    pub fn warn<'p>(&self, problems: impl Iterator<Item = &'p Problem>) -> Result<(), Error> {
        let reading =
            problems.max_by_key(|problem| problem.ranks()).map(|largest| self.reading(largest)).transpose()?;
        reading.into_iter().flatten().for_each(|reading| diagnostics::show(&reading.warnings, &self.sources));
        Ok(())
    }

    pub fn figures(&self, problem: &Problem) -> Result<Figures, Error> {
        let (of_machine, power) = self.reading(problem)?.map(|reading| (reading.cluster, reading.power)).unzip();
        let mut cluster = self.fit.as_ref().map(Fit::cluster).or(of_machine.clone()).unwrap_or_default();
        if let Some((fit, link)) = self.fit.as_ref().zip(self.args.link) {
            cluster[Constant::NetworkByte] *= fit.link_bytes_per_s / link;
        }
        if !self.gammas.is_empty() {
            cluster.use_table(&self.gammas);
        }
        cluster.method = if matches!(self.args.model, MethodName::Paper) { Method::Paper } else { Method::Panels };
        let of_a_rank = 1.0
            / self
                .gammas
                .iter()
                .fold(of_machine.as_ref().unwrap_or(&cluster)[Constant::Flop], |least, &(_, gamma)| gamma.min(least));
        let peak =
            self.args.peak.map_or(of_a_rank * problem.ranks() as f64, |of_a_node| of_a_node * problem.nodes() as f64);
        Ok(Figures { cluster, power: power.flatten(), peak })
    }

    /// The block sizes whose speed is known.
    pub fn measured_blocks(&self) -> Vec<u32> {
        let of_fit = self.fit.iter().flat_map(|fit| fit.block_sizes.iter().copied()).filter(|_| self.gammas.is_empty());
        self.gammas.iter().map(|&(nb, _)| nb).chain(of_fit).collect()
    }

    /// What the peak is, where that is not obvious.
    pub fn peak_note(&self) -> Option<&'static str> {
        match (self.args.peak, &self.machine) {
            (Some(_), _) => None,
            (None, Some(_)) => Some("The peak is the machine's `rate`, which is taken as dgemm's speed."),
            (None, None) => {
                Some("The peak is the fitted speed of dgemm on very large blocks. `--peak` gives the processor's.")
            }
        }
    }
}
