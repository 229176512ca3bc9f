//! The figures that a budget can limit.

use crate::keywords::keywords;
use crate::units::Dimension;

keywords! {
    /// What a budget limits.
    Metric {
        Time = "time",
        Energy = "energy",
        Bytes = "bytes",
        Messages = "messages",
    }
}

impl Metric {
    /// The dimension of its limit.
    pub fn dimension(self) -> Dimension {
        match self {
            Metric::Time => Dimension::TIME,
            Metric::Energy => Dimension::ENERGY,
            Metric::Bytes => Dimension::DATA,
            Metric::Messages => Dimension::NONE,
        }
    }
}
