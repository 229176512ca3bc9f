//! The flags for what HPL is to run on.

use std::path::PathBuf;

use clap::ValueEnum;
use superstep_core::SetBy;
use superstep_core::units::Dimension;

use crate::Model;
use crate::cli::tariff::TariffArgs;
use crate::cli::{Failure, diagnostics, input, values};
use crate::hpl::{Fit, GammaTable, Method, Platform};
use crate::model::Setting;

#[derive(clap::Args)]
pub struct PlatformArgs {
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
    ranks_per_node: Option<u32>,

    /// Another link than the fit's: 400Gbit/s
    #[arg(long, value_name = "RATE", value_parser = values::positive_rate, requires = "fitted")]
    link: Option<f64>,

    /// A node's peak [default: the machine's rate, or the fit's at its best block size]
    #[arg(long, value_name = "RATE", value_parser = |text: &str| values::positive(text, Dimension::FLOP_RATE))]
    peak: Option<f64>,

    /// dgemm's measured speed on one rank: CSV with the columns NB, and gamma_ns or gflops
    #[arg(long, value_name = "FILE.csv")]
    gamma: Option<PathBuf>,

    #[command(flatten)]
    tariff: TariffArgs,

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

impl PlatformArgs {
    pub fn platform(&self) -> Result<Platform, Failure> {
        // With no model of the user's, a name is that of a built-in machine or of a file.
        let find = |name| Model::parse("program hpl {}")?.find_machine(name);
        let mut platform = Platform {
            fitted: self.fitted.as_ref().map(Fit::open).transpose()?,
            machine: self.machine.as_deref().map(find).transpose()?,
            ranks_per_node: self.ranks_per_node,
            link: self.link,
            peak: self.peak,
            gamma: None,
            model: match self.model {
                MethodName::Panels => Method::Panels,
                MethodName::Paper => Method::Paper,
            },
            settings: self
                .set
                .iter()
                .map(|text| Setting::new(SetBy::Caller, text))
                .chain(self.tariff.settings())
                .collect(),
        };
        if platform.fitted.is_none() && platform.machine.is_none() {
            // Flags that are refused need no note.
            platform.check()?;
            diagnostics::note(
                "using the machine `generic`, whose figures are illustrative; give `--fitted` or `--machine`",
            );
        }
        if let Some(path) = &self.gamma {
            platform.gamma = Some(GammaTable::read(&*input::text(path)?)?);
        }
        Ok(platform)
    }
}
