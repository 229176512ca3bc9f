//! Frequency plans that save energy.

mod stored;

pub use self::stored::Plan;
