//! What HPL is to run on.

use std::fmt::Display;
use std::path::Path;

use superstep_core::{Code, Diagnostic, Remedy, SetBy, Source};
use superstep_formats::hpl as read;

use super::Fit;
use crate::model::Setting;
use crate::range::Range;
use crate::study::Study;
use crate::{Error, Machine, Model, files};

/// The settings that give the peak, the power and its price, which are all that is read of a machine beside a fit.
const READ_BESIDE_A_FIT: [&str; 4] = ["machine.rate", "machine.frequency", "machine.nodes", TARIFF];
const TARIFF: &str = "machine.tariff";

/// What a prediction rests on: a fit, a machine, or a fit with a machine for its peak and power. With neither it is the
/// built-in machine `generic`, whose figures are illustrative.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Platform {
    /// A fit to the cluster's own runs, from which the times then come.
    pub fitted: Option<Fit>,
    /// A machine. Beside a fit it gives only the peak and the power.
    pub machine: Option<Machine>,
    /// How many ranks fill a node. The default is the fit's, or else the machine's.
    pub ranks_per_node: Option<u32>,
    /// Another link than the fit's, in bytes a second. It needs a fit.
    pub link: Option<f64>,
    /// A node's peak, in flop a second. The default is the machine's rate, or else the fit's at its best block size.
    pub peak: Option<f64>,
    /// The measured speed of dgemm by block size.
    pub gamma: Option<GammaTable>,
    /// The formulas. A fit has only the default.
    pub model: Method,
    pub(crate) settings: Vec<Setting>,
}

/// How a run's time is worked out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// With uneven blocks, shared links and look-ahead.
    #[default]
    Panels,
    /// The sum of Zhang, Chen and Fan (2004).
    Paper,
}

/// The measured speed of dgemm on one rank, by block size.
#[derive(Clone, Debug)]
pub struct GammaTable {
    pub(super) name: String,
    /// Block sizes in rising order, each with the seconds for a flop.
    pub(super) gammas: Vec<(u32, f64)>,
}

impl GammaTable {
    /// Reads a CSV file with the columns `NB`, and `gamma_ns` or `gflops`.
    ///
    /// # Errors
    /// It cannot be read, or has a mistake.
    pub fn open(path: impl AsRef<Path>) -> Result<GammaTable, Error> {
        GammaTable::read(&files::open(path.as_ref())?.source)
    }

    /// Reads text, as [`GammaTable::open`] reads a file.
    ///
    /// # Errors
    /// It has a mistake.
    pub fn parse(text: &str) -> Result<GammaTable, Error> {
        GammaTable::read(&Source::new("<gamma>", text))
    }

    pub(crate) fn read(source: &Source) -> Result<GammaTable, Error> {
        Ok(GammaTable { name: source.name().to_string(), gammas: read::gammas(source).map_err(Error::unplaced)? })
    }
}

impl Platform {
    /// Sets one of the machine's settings, such as `machine.network.bandwidth`, as [`Model::set`] does.
    #[must_use]
    pub fn set(mut self, name: &str, value: impl Display) -> Platform {
        self.settings.retain(|setting| setting.name() != name);
        self.settings.push(Setting::new(SetBy::Caller, format!("{name}={value:#}")));
        self
    }

    /// Refuses what is out of range, and what would have no effect.
    pub(crate) fn check(&self) -> Result<(), Error> {
        Range::RANKS.check("ranks_per_node", self.ranks_per_node.map(f64::from))?;
        Range::Positive.check("link", self.link)?;
        Range::Positive.check("peak", self.peak)?;
        self.check_effects().map_err(Error::unplaced)
    }

    fn check_effects(&self) -> Result<(), Diagnostic> {
        let settings = || self.settings.iter().map(|setting| setting.text.as_str());
        if self.fitted.is_some() {
            if self.machine.is_none() && settings().any(|setting| setting.starts_with(TARIFF)) {
                let error =
                    Diagnostic::error(Code::Value, "a fit has no watts, so there is no energy to put a price on");
                return Err(error.remedy("give the power with", Remedy::ChooseMachine));
            }
            let is_read = |setting: &str| {
                self.machine.is_some() && READ_BESIDE_A_FIT.iter().any(|read| setting.starts_with(read))
            };
            if let Some(unused) = settings().find(|setting| !is_read(setting)) {
                let message = format!("`{unused}` changes nothing, since the times come from the fit");
                let error = Diagnostic::error(Code::Value, message);
                return Err(error.remedy("", Remedy::SetOption("link")).ending(" changes its network"));
            }
            if self.model != Method::Panels {
                let error = Diagnostic::error(Code::Value, "a fit's constants hold only for the default formulas");
                return Err(error.remedy("leave out", Remedy::UnsetOption("model")));
            }
        } else if self.link.is_some() {
            let error = Diagnostic::error(Code::Value, "there is no fit whose link could be changed");
            return Err(error.remedy("set `machine.network.bandwidth` in place of", Remedy::UnsetOption("link")));
        }
        if let Some(other) = settings().find(|setting| !setting.trim_start().starts_with("machine.")) {
            let error = Diagnostic::error(Code::Name, format!("`{other}` names no setting of a machine"));
            return Err(error.help("it takes such as `machine.network.latency=2us`"));
        }
        Ok(())
    }

    /// An empty program on the machine with its settings, unless a fit stands alone.
    pub(super) fn study(&self) -> Result<Option<Study>, Error> {
        if self.fitted.is_some() && self.machine.is_none() {
            return Ok(None);
        }
        let mut model = Model::parse("program hpl {}")?;
        model.settings.clone_from(&self.settings);
        let machine = self.machine.clone().unwrap_or_else(|| model.default_machine());
        Study::new(&model, &machine).map(Some)
    }
}
