//! Fitted constants with their uncertainty.

use std::io;

use superstep_core::units::Scale;

use super::page::Page;
use crate::Constant;

pub fn write(page: &mut Page<'_>, constants: &[Constant]) -> io::Result<()> {
    let row = |constant: &Constant| {
        let scale = Scale::of([constant.value], constant.dimension);
        let show = |value| scale.show(value, 3);
        let interval = match (constant.low.zip(constant.high), &constant.trades_with) {
            (Some((low, high)), _) => format!("{} to {}", show(low), show(high)),
            (None, Some(other)) => format!("not pinned down: the runs cannot tell it from {other}"),
            (None, None) => "not pinned down: the runs say too little about it".to_string(),
        };
        vec![constant.name.clone(), show(constant.value), interval]
    };
    page.table(&["<constant", "value", "<95% interval"], constants.iter().map(row))
}
