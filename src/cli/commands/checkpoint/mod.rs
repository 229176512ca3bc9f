//! `superstep checkpoint`

mod args;
mod findings;
mod json;
mod section;
mod text;

use superstep_analyzer::Quota;
use superstep_analyzer::checkpointing::{Exposure, Formula, Powers, Scenario, Simulated, Simulation};
use superstep_core::{Assignment, Code, Diagnostic, units};

pub use self::args::Args;
use self::args::FormulaName;
use self::findings::{Findings, Line};
pub use self::section::section;
use super::output::{self, Format};
use super::progress::Progress;
use super::refusal;
use super::{Failure, diagnostics};

/// With no job to simulate, one of so many periods is used.
const SIMULATED_PERIODS: f64 = 1000.0;

pub fn run(args: &Args) -> Result<(), Failure> {
    let (title, exposure) = read_program(args)?.unzip();
    let scenario = scenario(args, exposure.as_ref())?;
    let formula = match args.formula {
        FormulaName::Exact => Formula::Exact,
        FormulaName::FirstOrder => Formula::FirstOrder,
    };
    let optima = scenario.optima(formula).map_err(|why| match formula {
        Formula::Exact => refusal(why, "the job would never end: use fewer nodes or faster storage"),
        Formula::FirstOrder => {
            refusal(format!("this is outside the first-order formula's range: {why}"), "use `--formula exact`")
        }
    })?;
    let within_slowdown = args.max_slowdown.map(|slowdown| {
        let help = "give `--static-power`, `--compute-power` and `--io-power`, or a machine with a `frequency` section";
        let choice = scenario.thriftiest(formula, &optima, slowdown);
        choice
            .map(|choice| (slowdown, choice))
            .ok_or_else(|| refusal("`--max-slowdown` saves energy, which is unknown here", help))
    });
    let mut findings = Findings {
        title,
        within_slowdown: within_slowdown.transpose()?,
        ..Findings::new(scenario, (formula, optima), exposure.as_ref())
    };
    findings.work = findings.work.or(args.work);
    findings.simulation = args.simulate.map(|runs| simulate(args, &findings, runs)).transpose()?;
    let warnings: Vec<Diagnostic> =
        findings.cautions().into_iter().map(|caution| Diagnostic::warning(Code::Value, caution)).collect();
    diagnostics::show(&warnings, &Default::default());

    Ok(output::to_stdout(|out| match args.format {
        // Whole seconds, for a shell's arithmetic, wherever that loses little.
        _ if args.quiet => writeln!(out, "{}", units::significant(findings.chosen().period, 2)),
        Format::Json => output::json(out, &json::report(&findings)),
        Format::Csv => json::write_csv(out, &findings),
        _ => text::write(out, args.format, &findings),
    })?)
}

fn read_program(args: &Args) -> Result<Option<(String, Exposure)>, Failure> {
    let idle_seed = || {
        let warning = Diagnostic::warning(Code::Unused, "`--seed` changes nothing, since nothing here is random");
        if args.model.seed.is_some() && args.simulate.is_none() {
            diagnostics::show(&[warning], &Default::default());
        }
    };
    let Some(file) = &args.file else {
        idle_seed();
        let flag = args.model.first_about_a_model();
        return flag.map_or(Ok(None), |flag| {
            Err(refusal(format!("`{flag}` is about a model, and no FILE is given"), "name one, or leave the flag out"))
        });
    };
    let ((model, study), progress) = (args.model.load(file)?, Progress::new("analyzing"));
    let mut job = study.job();
    job.options.writes_auto = false;
    let prediction = job.predict(&Quota::new(model.limits, &|done| progress.report(done)));
    drop(progress);
    let prediction = prediction.map_err(|error| study.error(*error))?;
    diagnostics::show(&study.model_warnings(&prediction), &study.sources);
    let outside = study.range_warning(&prediction);
    diagnostics::show(outside.as_slice(), &study.sources);
    let flags = [
        ("node_mtbf", "--mtbf", args.mtbf),
        ("recovery", "--recovery", args.recovery),
        ("downtime", "--downtime", args.downtime),
    ];
    for (setting, flag, _) in flags.into_iter().filter(|(.., value)| value.is_some()) {
        let replaced =
            study.assignments.iter().filter(|set| set.machine_path() == Some(&format!("failures.{setting}")));
        let warning = |set: &Assignment| {
            Diagnostic::warning(Code::Unused, format!("`{flag}` takes the place of this")).at(set.span())
        };
        diagnostics::show(&replaced.map(warning).collect::<Vec<_>>(), &study.sources);
    }
    if !prediction.is_random {
        idle_seed();
    }
    Ok(Some((super::page::title(&study, &prediction), prediction.exposure)))
}

/// Each figure from its flag, or else from the program.
fn scenario(args: &Args, program: Option<&Exposure>) -> Result<Scenario, Failure> {
    let (write, overlap) = program.and_then(|program| program.write).unzip();
    let write = args.write_time.or(write).filter(|&write| write > 0.0).ok_or_else(|| {
        refusal(
            "the program reaches no `checkpoint` that takes any time",
            "add one to its main loop, or give `--write-time`",
        )
    })?;
    let mtbf = args.mtbf.or(program.and_then(|program| program.mtbf)).ok_or_else(|| {
        refusal(
            "the machine has no `failures` section",
            "add `failures { node_mtbf = 5 year; }` to it, or give `--mtbf`",
        )
    })?;
    let flags = [args.static_power, args.compute_power, args.io_power, args.down_power];
    let none = Powers { base: 0.0, compute: 0.0, io: 0.0, down: 0.0 };
    let known = program.and_then(|program| program.powers).or(flags.iter().any(Option::is_some).then_some(none));
    let powers = known.map(|known| Powers {
        base: args.static_power.unwrap_or(known.base),
        compute: args.compute_power.unwrap_or(known.compute),
        io: args.io_power.unwrap_or(known.io),
        down: args.down_power.unwrap_or(known.down),
    });
    if powers.is_some_and(|powers| powers.working() == 0.0) {
        return Err(refusal(
            "energy is counted against that of computing, which is zero here",
            "give `--static-power` or `--compute-power`",
        ));
    }
    Ok(Scenario {
        write,
        recovery: args.recovery.or(program.and_then(|program| program.recovery)).unwrap_or(write),
        downtime: args.downtime.or(program.map(|program| program.downtime)).unwrap_or(0.0),
        mtbf,
        overlap: args.overlap.or(overlap).unwrap_or(0.0),
        powers,
    })
}

fn simulate(args: &Args, findings: &Findings, runs: u64) -> Result<(Simulation, Simulated), Failure> {
    let period = findings.chosen().period;
    let work =
        findings.work.filter(|&work| work > 0.0).unwrap_or(SIMULATED_PERIODS * (period - findings.scenario.stop()));
    let simulation =
        Simulation { work, period, shape: args.weibull.unwrap_or(1.0), runs, seed: args.model.seed.unwrap_or(0) };
    let progress = Progress::new("simulating");
    let simulated =
        findings.scenario.simulate(&simulation, &Quota::new(args.model.limits(), &|done| progress.report(done)));
    let help = "simulate fewer jobs or a shorter `--work`, or raise `--max-work` or `--max-memory`";
    Ok((simulation, simulated.map_err(|error| error.help(help))?))
}
