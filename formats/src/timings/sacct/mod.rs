//! Slurm's accounting. A job is listed once for itself and once for each step, and counts as one run.

mod layout;
mod record;

use std::sync::Arc;

use superstep_core::{Diagnostic, Source};

use self::layout::Table;
use self::record::{Fields, Figures, Kind, Record, is_field};
use super::{Timing, UNFINISHED, remark};

const FORMAT: &str = "sacct --parsable2 --format JobID,JobName,NNodes,NTasks,NCPUS,ElapsedRaw,ConsumedEnergyRaw,State";
/// Headings that only `sacct` has.
const OWN: [&str; 6] = ["NNodes", "AllocNodes", "ElapsedRaw", "ConsumedEnergy", "ConsumedEnergyRaw", "AllocCPUS"];
/// The steps by which an `mpirun` starts its daemons. They may leave out the first node, and have a task for each other.
const LAUNCHERS: [&str; 4] = ["orted", "prted", "hydra_", "pmi_proxy"];

/// The jobs that completed, if the file is from `sacct`. It is not if it has a column that `is_other` accepts.
pub fn read(
    source: &Source,
    is_other: &dyn Fn(&str) -> bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Vec<Timing>>, Diagnostic> {
    let is_own = |heading: &str| OWN.iter().any(|own| is_field(heading, own));
    let Some(table) = Table::find(source, &is_own)? else { return Ok(None) };
    let (headings, fields) = (table.headings(), Fields::new(table.headings()));
    let has_own_times =
        fields.elapsed.is_none() && headings.iter().any(|heading| super::table::TIME.is_heading(heading));
    if has_own_times
        || fields.elapsed.is_none() && fields.id.is_none()
        || headings.iter().any(|heading| is_other(heading))
    {
        return Ok(None);
    }
    let fault = |line, message: &str| Diagnostic::at_line(source, line, message).help(format!("use `{FORMAT}`"));
    for (place, name) in [(fields.nodes, "NNodes"), (fields.elapsed, "Elapsed")] {
        place.ok_or_else(|| fault(table.header_line(), &format!("this output of `sacct` has no column `{name}`")))?;
    }

    let mut jobs = Jobs { file: source.name().into(), ..Jobs::default() };
    table.for_each_row(|line, cells| {
        jobs.add(line, fields.read(headings, cells).map_err(|message| fault(line, &message))?);
        Ok(())
    })?;
    Ok(Some(jobs.finish(warnings)))
}

/// The rows of one job. `sacct` lists them together.
#[derive(Default)]
struct Job {
    id: String,
    line: usize,
    name: Option<Arc<str>>,
    partition: Option<Arc<str>>,
    own: Option<Figures>,
    /// Each with its program.
    steps: Vec<(Figures, Option<String>)>,
    failure: Option<String>,
}

#[derive(Default)]
struct Jobs {
    file: Arc<str>,
    open: Option<Job>,
    runs: Vec<Timing>,
    /// Each of these lists jobs for a warning.
    unfinished: Vec<String>,
    summed: Vec<String>,
    trimmed: Vec<String>,
}

impl Jobs {
    fn add(&mut self, line: usize, record: Record<'_>) {
        // A job that was queued again has a row for each time.
        if let Some(job) = self.open.take_if(|job| job.id != record.job || record.kind == Kind::Job) {
            self.close(job);
        }
        let job = self.open.get_or_insert_with(|| Job { id: record.job.to_string(), line, ..Job::default() });
        match record.kind {
            Kind::Job => {
                job.own = Some(record.figures);
                [job.name, job.partition] = [record.name, record.partition].map(|name| name.map(Arc::from));
            }
            Kind::Step => job.steps.push((record.figures, record.name.map(String::from))),
            Kind::Other => return,
        }
        job.failure = job.failure.take().or(record.failure);
    }

    fn close(&mut self, job: Job) {
        let label = || if job.id.is_empty() { format!("line {}", job.line) } else { job.id.clone() };
        if let Some(failure) = &job.failure {
            return self.unfinished.push(format!("{} ({failure})", label()));
        }
        let is_launcher = |name: &String| LAUNCHERS.iter().any(|launcher| name.starts_with(launcher));
        let has_launcher = job.steps.iter().any(|(_, name)| name.as_ref().is_some_and(is_launcher));
        let mut parts = by_nodes(&job.steps);
        // Steps that take longer than their job ran side by side. Each is rounded to a second.
        let overlap =
            |own: &Figures| parts.iter().map(|part| part.seconds).sum::<f64>() > own.seconds + job.steps.len() as f64;
        if let Some(own) = job.own.filter(|own| parts.is_empty() || has_launcher || overlap(own)) {
            parts = vec![own];
        } else if parts.len() > 1 && job.steps.iter().any(|(_, name)| name.is_none() || *name != job.steps[0].1) {
            // One program at several sizes is a study of scaling. Otherwise the smaller steps serve the largest.
            parts.drain(..parts.len() - 1);
            self.trimmed.push(label());
        } else if parts.len() < job.steps.len() {
            self.summed.push(label());
        }
        let longest = job.steps.iter().max_by(|a, b| a.0.seconds.total_cmp(&b.0.seconds));
        // A step may be named after its job, as `srun --job-name` does.
        let program = longest
            .and_then(|(_, name)| name.as_deref())
            .filter(|&name| !has_launcher && Some(name) != job.name.as_deref());
        for Figures { seconds, joules, nodes, tasks, cpus, hertz } in parts {
            if seconds == 0.0 || nodes.is_none() {
                self.unfinished.push(format!("{} (no time or no nodes)", label()));
                continue;
            }
            let name = job.name.clone().or_else(|| job.steps.first()?.1.as_deref().map(Arc::from));
            let (file, line) = (self.file.clone(), job.line);
            let run = Timing { file, line, name, seconds, joules, nodes, hertz, ..Timing::default() };
            self.runs.push(Timing {
                ranks: tasks,
                cores: cpus,
                program: program.map(Arc::from),
                partition: job.partition.clone(),
                ..run
            });
        }
    }

    fn finish(mut self, warnings: &mut Vec<Diagnostic>) -> Vec<Timing> {
        if let Some(job) = self.open.take() {
            self.close(job);
        }
        for (jobs, what) in [
            (&self.unfinished, UNFINISHED),
            (&self.summed, "with several steps, which are added up"),
            (&self.trimmed, "with steps of several sizes, of which only the largest counts"),
        ] {
            warnings.extend(remark(&self.file, jobs, "job", what));
        }
        self.runs
    }
}

/// The sum of the steps at each size and clock, the smallest first.
fn by_nodes(steps: &[(Figures, Option<String>)]) -> Vec<Figures> {
    let mut steps: Vec<Figures> = steps.iter().map(|&(figures, _)| figures).collect();
    let key = |step: &Figures| (step.nodes, step.hertz.map(f64::to_bits));
    steps.sort_by_key(key);
    let sum = |alike: &[Figures]| Figures {
        seconds: alike.iter().map(|step| step.seconds).sum(),
        joules: joules_of(alike),
        ..alike.iter().copied().max_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap_or_default()
    };
    steps.chunk_by(|a, b| key(a) == key(b)).map(sum).collect()
}

/// The energy of some steps. One that is too brief for a reading must not cost the others theirs.
fn joules_of(steps: &[Figures]) -> Option<f64> {
    const LEAST_METERED: f64 = 0.95;
    let metered = || steps.iter().filter(|step| step.joules.is_some());
    let share = metered().map(|step| step.seconds).sum::<f64>() / steps.iter().map(|step| step.seconds).sum::<f64>();
    (share >= LEAST_METERED).then(|| metered().filter_map(|step| step.joules).sum())
}
