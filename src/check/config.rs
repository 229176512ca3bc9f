//! What to check: the options, over `superstep.toml`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use superstep_core::{Code, Diagnostic, Sources};
use toml::Spanned;

use super::limit::Limit;
use super::{Options, paths};
use crate::axis::Axis;
use crate::{Error, files};

const NAME: &str = "superstep.toml";
const BASELINE: &str = "superstep-baseline.json";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    paths: Vec<PathBuf>,
    exclude: Vec<PathBuf>,
    baseline: Option<PathBuf>,
    machine: Option<String>,
    allow_stale: bool,
    limits: BTreeMap<String, Spanned<String>>,
    points: Vec<Points>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Points {
    program: Option<String>,
    vary: Vec<Spanned<String>>,
}

/// Axes to vary, for one program or for each that has their names.
#[derive(Clone)]
pub struct Grid {
    pub program: Option<String>,
    pub axes: Vec<Axis>,
    /// Whether it is a slip if no program has one of its names.
    pub must_apply: bool,
}

#[derive(Clone)]
pub struct Settings {
    /// The `superstep.toml` that was read.
    pub file: Option<PathBuf>,
    pub paths: Vec<PathBuf>,
    pub exclude: Vec<PathBuf>,
    pub baseline: PathBuf,
    pub machine: Option<String>,
    pub allow_stale: bool,
    pub limits: Vec<Limit>,
    pub grids: Vec<Grid>,
}

impl Settings {
    pub fn new(options: &Options) -> Result<Settings, Error> {
        let settings = match options.config.clone().or_else(nearest) {
            Some(path) => Settings::read(&path)?,
            None => Settings::defaults(Path::new("")),
        };
        Ok(settings.overridden_by(options))
    }

    /// Those of a file alone.
    pub fn read(path: &Path) -> Result<Settings, Error> {
        let source = files::open(path)?.source;
        let mut sources = Sources::default();
        sources.add(&source);
        let fault = |why: &str, range: Range<usize>| {
            Error::new(vec![Diagnostic::error(Code::File, why).at(source.span(range))], &sources)
        };
        let file: File = toml::from_str(source.text()).map_err(|error| {
            let range = error.span().unwrap_or_default();
            // Nobody can see it, and the parser takes it for the start of a word.
            let is_space = source.text().get(range.start..).is_some_and(|rest| rest.starts_with('\u{a0}'));
            fault(
                if is_space { "this is a no-break space, and TOML takes only plain ones" } else { error.message() },
                range,
            )
        })?;

        let folder = path.parent().unwrap_or(Path::new(""));
        let mut settings =
            Settings { file: Some(path.to_path_buf()), allow_stale: file.allow_stale, ..Settings::defaults(folder) };
        if !file.paths.is_empty() {
            settings.paths = file.paths.iter().map(|path| folder.join(path)).collect();
        }
        settings.exclude = file.exclude.iter().map(|path| paths::absolute(&folder.join(path))).collect();
        if let Some(baseline) = file.baseline {
            settings.baseline = folder.join(baseline);
        }
        settings.machine =
            file.machine.map(|name| if names_a_file(&name) { folder.join(name).display().to_string() } else { name });
        for (metric, bound) in &file.limits {
            let limit = Limit::from_str(&format!("{metric}={}", bound.get_ref()));
            settings.limits.push(limit.map_err(|error| fault(&error.to_string(), bound.span()))?);
        }
        for Points { program, vary } in file.points {
            let axis = |text: &Spanned<String>| {
                Axis::from_str(text.get_ref()).map_err(|error| fault(&error.to_string(), text.span()))
            };
            let axes = vary.iter().map(axis).collect::<Result<_, _>>()?;
            settings.grids.push(Grid { program, axes, must_apply: true });
        }
        Ok(settings)
    }

    fn defaults(folder: &Path) -> Settings {
        Settings {
            file: None,
            paths: vec![Path::new(".").join(folder)],
            exclude: Vec::new(),
            baseline: folder.join(BASELINE),
            machine: None,
            allow_stale: false,
            limits: Vec::new(),
            grids: Vec::new(),
        }
    }

    fn overridden_by(mut self, options: &Options) -> Settings {
        if !options.paths.is_empty() {
            self.paths.clone_from(&options.paths);
        }
        // The file's points may be for programs that are left out.
        if !options.paths.is_empty() || options.program.is_some() {
            self.excuse_grids();
        }
        if !options.vary.is_empty() {
            self.grids.push(Grid { program: None, axes: options.vary.clone(), must_apply: true });
        }
        self.baseline = options.baseline.clone().unwrap_or(self.baseline);
        self.machine = options.machine.clone().or(self.machine);
        self.allow_stale |= options.allow_stale;
        self.limits.retain(|&limit| !options.limit.iter().any(|given| given.overrides(limit)));
        self.limits.extend(&options.limit);
        self
    }

    /// Lets the grids so far have names that no program has.
    pub fn excuse_grids(&mut self) {
        for grid in &mut self.grids {
            grid.must_apply = false;
        }
    }

    /// The folder that a baseline's files are named from.
    pub fn baseline_folder(&self) -> PathBuf {
        paths::absolute(&self.baseline).parent().map(Path::to_path_buf).unwrap_or_default()
    }
}

/// Whether a machine is given by its file, and not by its name.
pub fn names_a_file(machine: &str) -> bool {
    machine.contains(['.', '/'])
}

/// The nearest `superstep.toml`. A folder with a baseline or a repository of its own ends the search.
fn nearest() -> Option<PathBuf> {
    let depth = paths::absolute(Path::new(".")).ancestors().count();
    let mut folders = (0..depth).map(|up| std::iter::repeat_n("..", up).collect::<PathBuf>());
    let top = folders.find(|folder| [NAME, BASELINE, ".git"].iter().any(|name| folder.join(name).exists()))?;
    Some(top.join(NAME)).filter(|path| path.exists())
}
