//! A model's prediction, beside the forecast.

use superstep_core::{Code, Diagnostic, SetBy, Sources};
use superstep_formats::fit::RANKS_PER_NODE;

use super::{Report, Row};
use crate::study::Study;
use crate::{Error, Machine, Message, Model, Monitor};

/// Fills in the model's figures. A size that is too large for it draws a warning.
pub fn predict(model: &Model, machine: &Machine, report: &mut Report, monitor: &Monitor) -> Result<(), Error> {
    for row in &mut report.rows {
        let model = at_size(model.clone(), row);
        let study = Study::new(&model, machine)?;
        report.inputs.merge(&study.sources);
        let warnings = match study.predict(monitor.limits(model.limits)) {
            Ok(prediction) => {
                row.model_time_s = Some(prediction.time * report.work);
                row.model_energy_j = prediction.energy.map(|joules| joules * report.work);
                row.illustrative_watts = prediction.illustrative_watts;
                Message::all(&study.model_warnings(&prediction), &study.sources)
            }
            Err(error) if error.is_past_a_limit() => {
                let message = format!("the model has no prediction at a size of {}: {}", row.size, error.first_cause());
                vec![Message::new(&Diagnostic::warning(Code::Limit, message), &Sources::default())]
            }
            Err(error) => return Err(error),
        };
        for warning in warnings {
            if report.warnings.iter().all(|known| known.text() != warning.text()) {
                report.warnings.push(warning);
            }
        }
    }
    Ok(())
}

fn at_size(model: Model, row: &Row) -> Model {
    match (row.nodes, row.ranks) {
        (Some(nodes), Some(ranks)) => {
            model.assign(SetBy::Ranks, "p", ranks).assign(SetBy::Ranks, RANKS_PER_NODE, ranks.div_ceil(nodes.into()))
        }
        (Some(nodes), None) => model.nodes(nodes),
        (None, _) => model.ranks(row.size),
    }
}
