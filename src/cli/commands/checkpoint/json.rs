//! Checkpoint periods for programs to read. The keys are a contract.

use std::io::{self, Write};

use serde_json::{Value, json};
use superstep_analyzer::checkpointing::{Choice, Formula};

use super::{Findings, Line};
use crate::cli::output::Format;
use crate::cli::render::table;
use crate::records::{Percentiles, SCHEMA};

pub fn report(findings: &Findings) -> Value {
    let scenario = &findings.scenario;
    let optima = |formula| {
        let (fast, thrifty) = findings.optimum_lines(formula, &scenario.optima(formula).ok()?);
        Some(
            json!({ "time_optimal": line(findings, &fast), "energy_optimal": thrifty.map(|thrifty| line(findings, &thrifty)) }),
        )
    };
    let mut report = json!({
        "schema": SCHEMA,
        "formula": if findings.formula == Formula::Exact { "exact" } else { "first_order" },
        "period_s": findings.chosen().period,
        "period_includes_write": true,
        "inputs": {
            "write_time_s": scenario.write,
            "recovery_s": scenario.recovery,
            "downtime_s": scenario.downtime,
            "mtbf_s": scenario.mtbf,
            "overlap": scenario.overlap,
            "static_power_w": scenario.powers.map(|powers| powers.base),
            "compute_power_w": scenario.powers.map(|powers| powers.compute),
            "io_power_w": scenario.powers.map(|powers| powers.io),
            "down_power_w": scenario.powers.map(|powers| powers.down),
            "work_s": findings.work,
            "iteration_s": findings.pass,
        },
        "exact": optima(Formula::Exact),
        "first_order": optima(Formula::FirstOrder),
        "no_first_order_because": scenario.optima(Formula::FirstOrder).err(),
        "trade_off": findings.trade_off().iter().map(|point| choice(findings, point)).collect::<Vec<_>>(),
        "no_checkpoint": findings.without_checkpoints().map(|without| {
            json!({ "time_s": without.time, "energy_j": without.energy, "failures": without.failures })
        }),
        "cautions": findings.cautions(),
    });
    for other in findings.other_lines() {
        report[other.key] = line(findings, &other);
    }
    if let Some((asked, found)) = &findings.simulation {
        report["simulation"] = json!({
            "runs": asked.runs,
            "seed": asked.seed,
            "weibull_shape": asked.shape,
            "period_s": asked.period,
            "work_s": asked.work,
            "time_factor": found.time.mean / asked.work,
            "time_s": Percentiles::new(found.time),
            "energy_j": found.energy.map(Percentiles::new),
            "failures": Percentiles::new(found.failures),
        });
    }
    report
}

fn line(findings: &Findings, line: &Line) -> Value {
    let Some(mut value) = line.choice.map(|found| choice(findings, &found)) else { return Value::Null };
    value["iterations"] = json!(line.passes.map(|(count, _)| count));
    value
}

fn choice(findings: &Findings, choice: &Choice) -> Value {
    let [time, energy, failures] = findings.totals(choice);
    json!({
        "period_s": choice.period,
        "time_factor": choice.time_factor,
        "energy_factor": choice.energy_factor,
        "efficiency": 1.0 / choice.time_factor,
        "time_s": time,
        "energy_j": energy,
        "failures": failures,
        "writing_share": choice.writing,
        "redone_share": choice.redone,
        "recovery_share": choice.recovery,
    })
}

/// The table of periods, under their JSON keys.
pub fn write_csv(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    const SHARES: [&str; 3] = ["writing_share", "redone_share", "recovery_share"];
    let keys = [
        &["choice", "period_s", "iterations", "time_factor", "energy_factor", "time_s", "energy_j", "failures"][..],
        &SHARES,
    ]
    .concat();
    let (fast, thrifty) = findings.optimum_lines(findings.formula, &findings.optima);
    let lines = [fast].into_iter().chain(thrifty).chain(findings.other_lines()).map(|each| {
        let mut record = line(findings, &each);
        record["choice"] = each.key.into();
        table::cells(&record, &keys)
    });
    table::write(out, Format::Csv, &keys, lines.collect::<Vec<_>>().into_iter())
}
