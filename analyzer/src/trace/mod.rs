//! Observers of a run: the event graph, the writer of GOAL schedules, and the meter of peak power.
//!
//! The critical path is the longest through the event graph. Here it starts on rank 1, which computes longer:
//!
//! ```
//! let text = "program x { param p = 2; superstep { compute (1 + 2 * rank) * 1 s; } } machine m { bsp { l = 4 s; } }";
//! let path = superstep_analyzer::job::with_text(text, |job, quota| job.critical_path(&job.predict(quota)?, quota))?;
//! assert_eq!(path.steps[0].rank, 1);
//! assert_eq!(path.rows[0].on_path, 3.0 + 4.0);
//! assert_eq!(path.rows[0].slack, Some((0.0, 2.0)), "rank 0 could take 2 s more");
//! # Ok::<(), Box<superstep_core::Diagnostic>>(())
//! ```

mod event_graph;
pub(crate) mod loggopsim;
mod peak;

pub(crate) use self::event_graph::EventGraph;
pub use self::event_graph::{CriticalPath, Delivery, Listing, PathStep, RowSlack, Slice, Window};
pub(crate) use self::peak::Meter;
pub use self::peak::PeakPower;
