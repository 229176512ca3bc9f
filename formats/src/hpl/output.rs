//! HPL's own output, from netlib, Intel, NVIDIA, AMD or hpcc. Only its result rows are trusted.

use superstep_core::{Code, Diagnostic, Source};

use super::{Run, decode, order};
use crate::benchmarks::lines::{Line, lines};

fn is_count(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether these are `WR11C2R4 N NB P Q ...`.
fn is_result(words: &[&str]) -> bool {
    words.len() > 1 && decode(words[0]).is_some() && is_count(words[1])
}

pub fn is_output(source: &Source) -> bool {
    lines(source).any(|line| {
        line.text.starts_with("T/V")
            || line.text.contains("HPC Challenge") && line.text.contains("version")
            || is_result(&line.words())
    })
}

/// The run in a result row, unless it timed nothing.
fn result(line: &Line<'_>, place: String, warnings: &mut Vec<Diagnostic>) -> Result<Option<Run>, Diagnostic> {
    let mut words = line.words();
    // AMD's has a column `SWP` before `N`. It is told by the row, which is often kept without its headings.
    let counts = words[1..].iter().take_while(|word| is_count(word)).count();
    if counts >= 5
        && (words.get(7).is_some_and(|word| !word.starts_with('(')) || words[0].ends_with(char::is_lowercase))
    {
        words.remove(1);
    }
    let mut leave_out = |why: &str| {
        warnings.push(Diagnostic::warning(Code::File, format!("{place}: this run is left out, since {why}")));
        Ok(None)
    };
    let is_whole = |score: &str| score.split_once(['e', 'E']).is_some_and(|(_, exponent)| exponent.len() >= 3);
    let [code, n, nb, p, q, seconds, score, ..] = words[..] else {
        return if line.is_cut {
            leave_out("the file ends inside it")
        } else {
            Err(line.fault("this result lacks a column"))
        };
    };
    if line.is_cut && words.len() == 7 && !is_whole(score) {
        return leave_out("the file ends inside it");
    }
    let (seconds, score) = (line.measurement(seconds, "time")?, line.measurement(score, "score")?);
    if n == "0" || score == 0.0 {
        return leave_out("it did no work; HPL runs N = 0 where `HPL.dat` lists fewer sizes than it counts");
    }
    let [n, nb, p, q] = [n, nb, p, q].map(|word| order(word).map_err(|why| line.fault(format!("`{word}`: {why}"))));
    let (depth, is_column_major) = decode(code).unwrap_or_default();
    let mut run = Run { variant: code.to_string(), ..Run::new([n?, nb?, p?, q?], depth, is_column_major, place)? };
    run.set_time(Some(seconds), Some(score), warnings);
    Ok(Some(run))
}

pub fn runs(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Run>, Diagnostic> {
    let mut runs: Vec<Run> = Vec::new();
    let mut awaits_check = false;
    for line in lines(source) {
        if is_result(&line.words()) {
            let run = result(&line, format!("{}:{}", source.name(), line.number), warnings)?;
            awaits_check = run.is_some();
            runs.extend(run);
        } else if line.text.contains("||Ax-b||") && line.text.ends_with("FAILED") && std::mem::take(&mut awaits_check) {
            let warning =
                |run: Run| format!("{}: this run is left out, since its answer failed HPL's check", run.place);
            warnings.extend(runs.pop().map(|run| Diagnostic::warning(Code::File, warning(run))));
        }
    }
    Ok(runs)
}
