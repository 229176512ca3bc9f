//! Where the measured runs come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use superstep_core::{Code, Diagnostic, Source, Sources};
use superstep_formats::fit::{Run, RunReader};

use crate::study::Study;
use crate::{Error, files};

/// Measured runs: CSV with a column for `p` and each param that varies, and `time_s` or `energy_j`; or what the feature
/// `measure` recorded. `docs/calibration.md` describes the columns.
#[derive(Clone, Debug)]
pub struct Runs {
    /// What the caller has called them.
    name: String,
    input: Input,
}

#[derive(Clone, Debug)]
enum Input {
    Path(PathBuf),
    Text(Arc<Source>),
}

impl Runs {
    /// Those in a file, or in every CSV file of a folder. They are read when the fit is made.
    pub fn path(path: impl Into<PathBuf>) -> Runs {
        let path = path.into();
        Runs { name: path.display().to_string(), input: Input::Path(path) }
    }

    /// Those in a text, which messages call `name`.
    pub fn csv(name: &str, text: &str) -> Runs {
        Runs::from_source(name, Source::new(name, text))
    }

    pub(crate) fn from_source(name: &str, source: Arc<Source>) -> Runs {
        Runs { name: name.to_string(), input: Input::Text(source) }
    }
}

/// The file itself, or the CSV files in a folder.
fn files_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else { return vec![path.to_path_buf()] };
    let is_csv = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_csv).collect();
    files.sort();
    files
}

/// At least one run of the study's program. Each file that is read joins `inputs`.
pub(super) fn read(
    all: &[Runs],
    study: &Study,
    inputs: &mut Sources,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Run>, Error> {
    let mut reader = RunReader::new(&study.program, &study.machine);
    for runs in all {
        match &runs.input {
            Input::Text(source) => {
                inputs.add(source);
                reader.read(source, warnings).map_err(Error::unplaced)?;
            }
            Input::Path(path) => {
                for file in files_in(path) {
                    let source = files::open(&file)?.source;
                    inputs.add(&source);
                    reader.read(&source, warnings).map_err(Error::unplaced)?;
                }
            }
        }
    }
    let runs = reader.finish();
    if runs.is_empty() {
        let message = format!("{} holds no run of `{}`", all[0].name, study.program.name);
        return Err(Error::unplaced(Diagnostic::error(Code::File, message)));
    }
    Ok(runs)
}
