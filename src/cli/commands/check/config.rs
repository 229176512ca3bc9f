//! What to check: the flags, over `superstep.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use superstep_core::{Code, Diagnostic, Sources};
use toml::Spanned;

use super::limit::{self, Limit};
use super::{Args, paths};
use crate::Error;
use crate::sweep::axis::{self as vary, Axis};

const NAME: &str = "superstep.toml";
const BASELINE: &str = "superstep-baseline.json";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    paths: Vec<PathBuf>,
    exclude: Vec<PathBuf>,
    baseline: Option<PathBuf>,
    machine: Option<String>,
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
    pub limits: Vec<Limit>,
    pub grids: Vec<Grid>,
}

/// The nearest `superstep.toml`. A folder with a baseline or a repository of its own ends the search.
fn nearest() -> Option<PathBuf> {
    let depth = paths::absolute(Path::new(".")).ancestors().count();
    let mut folders = (0..depth).map(|up| std::iter::repeat_n("..", up).collect::<PathBuf>());
    let top = folders.find(|folder| [NAME, BASELINE, ".git"].iter().any(|name| folder.join(name).exists()))?;
    Some(top.join(NAME)).filter(|path| path.exists())
}

impl Settings {
    pub fn new(args: &Args) -> Result<Settings, Error> {
        Settings::with_file(args, args.config.clone().or_else(nearest).as_deref())
    }

    pub fn with_file(args: &Args, path: Option<&Path>) -> Result<Settings, Error> {
        let source = path.map(crate::files::open).transpose()?.map(|file| file.source);
        let fault = |why: &str, range: Option<std::ops::Range<usize>>| {
            let (mut error, mut sources) = (Diagnostic::error(Code::File, why), Sources::default());
            if let Some(source) = &source {
                error = error.at(source.span(range.unwrap_or_default()));
                sources.add(source);
            }
            Error::new(vec![error], &sources)
        };
        let file = source.as_ref().map(|source| toml::from_str::<File>(source.text())).transpose();
        let file = file.map_err(|error| fault(error.message(), error.span()))?.unwrap_or_default();
        let folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
        let beside = |paths: &[PathBuf]| paths.iter().map(|path| folder.join(path)).collect::<Vec<_>>();

        let limits = file.limits.iter().map(|(name, bound)| {
            limit::parse(&format!("{name}={}", bound.get_ref())).map_err(|why| fault(&why, Some(bound.span())))
        });
        let mut limits = limits.collect::<Result<Vec<_>, _>>()?;
        limits.retain(|limit| args.limit.iter().all(|flag| flag.metric.is_some() && flag.metric != limit.metric));
        let checks_all = args.paths.is_empty() && args.model.program.is_none();
        let grids = file.points.iter().map(|points| {
            let axes =
                points.vary.iter().map(|text| vary::axis(text.get_ref()).map_err(|why| fault(&why, Some(text.span()))));
            Ok(Grid {
                program: points.program.clone(),
                axes: axes.collect::<Result<_, Error>>()?,
                must_apply: checks_all,
            })
        });
        let flags =
            (!args.vary.is_empty()).then(|| Ok(Grid { program: None, axes: args.vary.clone(), must_apply: true }));
        let here = vec![Path::new(".").join(folder)];
        let machine = file
            .machine
            .map(|name| if name.contains(['.', '/']) { folder.join(name).display().to_string() } else { name });
        Ok(Settings {
            file: path.map(Path::to_path_buf),
            paths: [args.paths.clone(), beside(&file.paths), here]
                .into_iter()
                .find(|paths| !paths.is_empty())
                .unwrap_or_default(),
            exclude: beside(&file.exclude).iter().map(|path| paths::absolute(path)).collect(),
            baseline: args
                .baseline
                .clone()
                .unwrap_or_else(|| folder.join(file.baseline.as_deref().unwrap_or(Path::new(BASELINE)))),
            machine: args.model.machine.clone().or(machine),
            limits: [limits, args.limit.clone()].concat(),
            grids: grids.chain(flags).collect::<Result<_, Error>>()?,
        })
    }

    /// The folder that a baseline's files are named from.
    pub fn home(&self) -> PathBuf {
        paths::absolute(&self.baseline).parent().map(Path::to_path_buf).unwrap_or_default()
    }
}
