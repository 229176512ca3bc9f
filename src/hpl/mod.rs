//! HPL, the Linpack benchmark: [`predict()`] a run's score, [`fit()`] a cluster to its runs, and [`tune()`] its settings.
//! `docs/hpl.md` has the formulas.
//!
//! ```
//! use superstep::Machine;
//! use superstep::hpl::{self, Platform, PredictOptions, Run, Runs};
//!
//! let mut platform = Platform::default();
//! platform.machine = Some(Machine::parse("machine laptop { rate = 50 Gflop/s; }")?);
//! let runs = Runs::new([Run::new(20_000, 200, 1, 1)])?;
//! let report = hpl::predict(&runs, &platform, &PredictOptions::default())?;
//!
//! // One rank sends nothing, so it runs at nearly the machine's rate.
//! assert!((report.rows[0].gflops - 50.0).abs() < 0.5);
//! # Ok::<(), superstep::Error>(())
//! ```

mod evaluator;
mod fit;
mod platform;
mod predict;
mod row;
mod runs;
mod tune;

pub use self::fit::{Fit, FitOptions, FitReport, Residual, fit};
pub use self::platform::{GammaTable, Method, Platform};
pub use self::predict::{PredictOptions, PredictReport, predict};
pub use self::row::{Row, Settings, Verdict, WhatIf};
pub use self::runs::{Run, Runs};
pub use self::tune::{TuneOptions, TuneReport, tune};
