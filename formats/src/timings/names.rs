//! Which of the runs belong together, by the names of their jobs.

use std::collections::BTreeMap;

use superstep_core::{Code, Diagnostic, Remedy};

use super::{Timing, some_of};

type Name = fn(&Timing) -> Option<&str>;

const JOB: Name = |run| run.name.as_deref();
const PROGRAM: Name = |run| run.program.as_deref();
const PARTITION: Name = |run| run.partition.as_deref();

/// Keeps the runs whose name, program or partition fits `pattern`, in which `*` stands for any text. With none, all must
/// be of one program.
///
/// # Errors
/// No run fits, or there is no pattern and the names or the programs differ.
pub fn choose_job(
    runs: &mut Vec<Timing>,
    pattern: Option<&str>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let refusal = |message: String| Diagnostic::error(Code::Value, message);
    let choose = |found: Diagnostic| {
        found.remedy("choose with", Remedy::SetOption("job")).ending(", in which `*` stands for any text")
    };
    let names = listed(runs, JOB);
    if let Some(pattern) = pattern {
        runs.retain(|run| {
            [JOB, PROGRAM, PARTITION].iter().filter_map(|name| name(run)).any(|name| fits(name, pattern))
        });
        if runs.is_empty() && names.is_empty() {
            let error = refusal(format!("the runs have no names, so none is called `{pattern}`"));
            return Err(error.remedy("add a column `JobName`, or leave out", Remedy::UnsetOption("job")));
        } else if runs.is_empty() {
            return Err(refusal(format!("no run is called `{pattern}`; there are {}", some_of(&names))));
        }
    } else if names.len() > 1 {
        let mut stems = runs.iter().filter_map(without_size);
        let first = stems.next();
        if stems.any(|stem| Some(stem) != first) {
            let names = some_of(&names);
            return Err(choose(refusal(format!(
                "these runs have different names, and may be of different programs: {names}"
            ))));
        }
    }
    if let programs @ [_, _, ..] = &listed(runs, PROGRAM)[..] {
        let message = format!("these jobs ran different programs: {}", some_of(programs));
        match pattern {
            None => return Err(choose(refusal(message))),
            Some(_) => warnings.push(Diagnostic::warning(Code::Value, message)),
        }
    }
    // Many centres have a partition for each size of job, on the same nodes.
    if let partitions @ [_, _, ..] = &listed(runs, PARTITION)[..] {
        let message = format!("the nodes of these partitions are taken to be alike: {}", some_of(partitions));
        warnings.push(choose(Diagnostic::warning(Code::Value, message)));
    }
    Ok(())
}

/// Each different name with its count of runs, the commonest first.
fn listed(runs: &[Timing], name: Name) -> Vec<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    runs.iter().filter_map(name).for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.iter().map(|(name, count)| format!("`{name}` ({count})")).collect()
}

/// A run's name without its own clock or count of nodes or ranks, so that `md_n04` on 4 nodes is like `md_n16` on 16.
fn without_size(run: &Timing) -> Option<Vec<&[u8]>> {
    let is_size = |digits: &[u8]| {
        let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        let clock = |unit: f64| run.hertz.map(|hertz| (hertz / unit).round() as u32);
        number.is_some() && [run.nodes, run.ranks, run.cores, clock(1e6), clock(1e3)].contains(&number)
    };
    let pieces = run.name.as_deref()?.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    Some(pieces.map(|piece| if is_size(piece) { &[] } else { piece }).collect())
}

fn fits(name: &str, pattern: &str) -> bool {
    let Some((first, others)) = pattern.split_once('*') else { return name == pattern };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let inner = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
