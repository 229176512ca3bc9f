//! Quantities, typed so that seconds cannot be taken for joules.

use std::fmt;

use superstep_core::units::{self, Dimension};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident, $dimension:ident) => {
        $(#[$doc])*
        ///
        /// It displays in the unit that reads best, to three significant digits or to the precision asked for.
        /// With `{:#}` it keeps every digit.
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $name(pub f64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let digits = f.precision().unwrap_or(if f.alternate() { 17 } else { 3 });
                let text = units::show(self.0, Dimension::$dimension, digits.clamp(1, 17));
                match (f.width().unwrap_or(0), f.align()) {
                    (width, Some(fmt::Alignment::Left)) => write!(f, "{text:<width$}"),
                    (width, Some(fmt::Alignment::Center)) => write!(f, "{text:^width$}"),
                    (width, _) => write!(f, "{text:>width$}"),
                }
            }
        }
    };
}

quantity!(
    /// A time.
    Seconds, TIME
);
quantity!(
    /// An energy.
    Joules, ENERGY
);
quantity!(
    /// A power.
    Watts, POWER
);
quantity!(
    /// An amount of data. Sizes in a model may be fractional.
    Bytes, DATA
);

/// `5%`, as a share.
#[cfg(feature = "analysis")]
pub(crate) fn percentage(text: &str) -> Result<f64, String> {
    let number = text
        .trim()
        .strip_suffix('%')
        .or((text == "0").then_some(text))
        .and_then(|number| number.trim().parse::<f64>().ok());
    let number = number.filter(|number| number.is_finite() && *number >= 0.0);
    number.map(|percent| percent / 100.0).ok_or_else(|| "expected a percentage of 0% or more, such as `5%`".to_string())
}
