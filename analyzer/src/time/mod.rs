//! The arithmetic of clocks, and how long a rank's own work takes.
//!
//! Every rule for time is written over a [`TimeAlgebra`]. [`Plain`] numbers predict, and other algebras record a graph
//! as they go. Here a rank computes at half speed, and then waits for another:
//!
//! ```
//! use superstep_analyzer::time::{Activity, Knee, Load, Plain, TimeAlgebra};
//!
//! // Half of its 4 s follows the clock, and memory needs 5 s in any case.
//! let load = Load { at_top: 4.0, cpu_share: 0.5, memory: 5.0, activity: 1.0, threads: 1.0 };
//! assert_eq!([1.0, 0.5].map(|speed| load.seconds(Knee::SHARP, speed)), [5.0, 6.0]);
//!
//! let done = Plain.work(0, Activity::Compute, Plain::START, load.seconds(Knee::SHARP, 0.5));
//! assert_eq!(Plain.later(0, done, 7.0), 7.0);
//! ```

mod activity;
mod algebra;
mod load;
pub(crate) mod schedule;
pub(crate) mod sharing;
pub(crate) mod storage;

pub use self::activity::Activity;
pub use self::algebra::{Moment, Plain, TimeAlgebra};
pub(crate) use self::load::compute_time;
pub use self::load::{Knee, Load};
