//! Which of the runs belong together, by the names of their jobs.

use std::collections::BTreeMap;

use superstep_core::{Code, Diagnostic, Remedy};

use super::{Timing, some_of};

/// Keeps the runs whose name fits `pattern`, in which `*` stands for any text. With none, all must be of one program.
///
/// # Errors
/// No name fits, or there is no pattern and the names differ.
pub fn choose_job(runs: &mut Vec<Timing>, pattern: Option<&str>) -> Result<(), Diagnostic> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    runs.iter().filter_map(|run| run.name.as_deref()).for_each(|name| *counts.entry(name).or_default() += 1);
    let mut by_count: Vec<_> = counts.iter().collect();
    by_count.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let names = some_of(&by_count.iter().map(|(name, count)| format!("`{name}` ({count})")).collect::<Vec<_>>());
    let refusal = |message: String| Diagnostic::error(Code::Value, message);
    let Some(pattern) = pattern else {
        let mut stems = runs.iter().filter_map(without_size);
        let first = stems.next();
        if counts.len() < 2 || stems.all(|stem| Some(stem) == first) {
            return Ok(());
        }
        let error = refusal(format!("these runs have different names, and may be of different programs: {names}"));
        return Err(error.remedy("choose with", Remedy::SetOption("job")).ending(", in which `*` stands for any text"));
    };
    if counts.is_empty() {
        let error = refusal(format!("the runs have no names, so none is called `{pattern}`"));
        return Err(error.remedy("add a column `JobName`, or leave out", Remedy::UnsetOption("job")));
    }
    runs.retain(|run| run.name.as_deref().is_some_and(|name| fits(name, pattern)));
    if runs.is_empty() { Err(refusal(format!("no run is called `{pattern}`; there are {names}"))) } else { Ok(()) }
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
