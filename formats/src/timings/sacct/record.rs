//! One row of `sacct`, which is a job or one of its steps. The formats are those of Slurm's `src/sacct/print.c`.

use superstep_core::{limits, quantity};

/// The place of each field that is used.
pub struct Fields {
    pub id: Option<usize>,
    pub name: Option<usize>,
    pub nodes: Option<usize>,
    pub elapsed: Option<usize>,
    partition: Option<usize>,
    tasks: Option<usize>,
    cpus: Option<usize>,
    energy: Option<usize>,
    frequency: Option<usize>,
    state: Option<usize>,
    exit_code: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Job,
    /// What `srun` started.
    Step,
    /// The batch script, or another step with a name in place of a number. Those only repeat the job's time.
    Other,
}

pub struct Record<'a> {
    pub job: &'a str,
    pub kind: Kind,
    pub name: Option<&'a str>,
    pub partition: Option<&'a str>,
    /// Its state or exit code, unless it completed.
    pub failure: Option<String>,
    pub figures: Figures,
}

#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub seconds: f64,
    pub joules: Option<f64>,
    pub nodes: Option<u32>,
    pub tasks: Option<u32>,
    pub cpus: Option<u32>,
    pub hertz: Option<f64>,
}

impl Fields {
    /// Where a figure has two fields, the first here is the more exact.
    pub fn new(headings: &[String]) -> Fields {
        let place =
            |names: &[&str]| names.iter().find_map(|name| headings.iter().position(|heading| is_field(heading, name)));
        Fields {
            id: place(&["JobIDRaw", "JobID"]),
            name: place(&["JobName"]),
            nodes: place(&["NNodes", "AllocNodes"]),
            elapsed: place(&["ElapsedRaw", "Elapsed"]),
            partition: place(&["Partition"]),
            tasks: place(&["NTasks"]),
            cpus: place(&["NCPUS", "AllocCPUS"]),
            energy: place(&["ConsumedEnergyRaw", "ConsumedEnergy"]),
            frequency: place(&["ReqCPUFreq", "ReqCPUFreqMax"]),
            state: place(&["State"]),
            exit_code: place(&["ExitCode"]),
        }
    }

    /// The error says what is wrong with the row.
    pub fn read<'a>(&self, headings: &[String], cells: &[&'a str]) -> Result<Record<'a>, String> {
        let text = |place: Option<usize>| cells.get(place?).copied().filter(|cell| !cell.is_empty());
        let number = |place: Option<usize>, parse: &dyn Fn(&str) -> Option<f64>, wanted: &str| {
            let Some((place, cell)) = place.zip(text(place)) else { return Ok(None) };
            let why = if cell.ends_with('+') { "was cut short" } else { wanted };
            parse(cell).map(Some).ok_or_else(|| format!("`{cell}` under `{}` {why}", headings[place]))
        };
        let count = |place| {
            let is_count = |count: &f64| count.fract() == 0.0 && *count <= f64::from(limits::RANKS);
            let count = number(place, &|cell| suffixed(cell, 1024.0).filter(is_count), "is not a count")?;
            Ok::<_, String>(count.map(|count| count as u32).filter(|&count| count > 0))
        };
        let (job, kind) = self.identify(text(self.id), text(self.name))?;
        let state = text(self.state).map(|state| state.split([' ', '+']).next().unwrap_or(state).to_uppercase());
        let failure = match state {
            Some(state) => Some(state).filter(|state| !matches!(state.as_str(), "COMPLETED" | "CD")),
            None => text(self.exit_code).filter(|&code| code != "0:0").map(|code| format!("exit code {code}")),
        };
        // A job that has not run may have anything in its other fields.
        let figures = match failure.is_some() || kind == Kind::Other {
            true => Figures::default(),
            false => Figures {
                seconds: number(self.elapsed, &elapsed, "is not a time")?.unwrap_or(0.0),
                // Slurm has no figure where it prints 0, or its mark for no value, which is near 2^64.
                joules: number(self.energy, &|cell| suffixed(cell, 1000.0), "is not an energy")?
                    .filter(|joules| (1.0..1e19).contains(joules)),
                nodes: count(self.nodes)?,
                tasks: count(self.tasks)?,
                cpus: count(self.cpus)?,
                hertz: text(self.frequency).and_then(frequency),
            },
        };
        Ok(Record { job, kind, name: text(self.name), partition: text(self.partition), failure, figures })
    }

    fn identify<'a>(&self, id: Option<&'a str>, name: Option<&str>) -> Result<(&'a str, Kind), String> {
        let Some(id) = id else {
            return match (self.id, name) {
                (Some(_), _) => Err("this row has no `JobID`".to_string()),
                (None, Some("batch" | "extern")) => {
                    Err("jobs and their steps cannot be told apart without `JobID`".into())
                }
                (None, _) => Ok(("", Kind::Job)),
            };
        };
        match id.split_once('.') {
            Some((job, step)) if step.starts_with(|first: char| first.is_ascii_digit()) => Ok((job, Kind::Step)),
            Some((job, step)) if step.starts_with(char::is_alphabetic) => Ok((job, Kind::Other)),
            // A part of an array that has not started is listed in brackets.
            None if !id.ends_with('+') || id.contains('[') => Ok((id, Kind::Job)),
            _ => Err(format!("`{id}` was cut short, so it may be a job or a step")),
        }
    }
}

/// Whether a heading is a field's name, also after someone has parted its words.
pub fn is_field(heading: &str, name: &str) -> bool {
    heading.replace([' ', '_'], "").eq_ignore_ascii_case(name)
}

/// A number such as `4.58M`, where each suffix is `base` times the one before.
fn suffixed(cell: &str, base: f64) -> Option<f64> {
    let power = "KMGTP".find(cell.chars().next_back()?.to_ascii_uppercase()).map_or(0, |at| at as i32 + 1);
    let number: f64 = match power {
        0 => cell.parse().ok()?,
        // A spreadsheet may have given it a decimal comma.
        _ => cell[..cell.len() - 1].replace(',', ".").parse().ok()?,
    };
    Some(number * base.powi(power)).filter(|number| number.is_finite() && *number >= 0.0)
}

/// Seconds, or `[days-][hours:]minutes:seconds`.
fn elapsed(cell: &str) -> Option<f64> {
    match cell.matches(':').count() {
        0 => cell.parse().ok().filter(|seconds| (0.0..1e12).contains(seconds)),
        1 if !cell.contains('-') => quantity::clock_time(&format!("0:{cell}")),
        _ => quantity::clock_time(cell),
    }
}

/// Slurm counts in kilohertz, so a number that is too small for hertz is in those. A word such as `Unknown` gives none.
fn frequency(cell: &str) -> Option<f64> {
    let number = suffixed(cell, 1000.0)?;
    Some(if number < 1e8 { number * 1e3 } else { number }.round()).filter(|&hertz| hertz >= 1e8)
}
