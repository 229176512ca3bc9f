//! The size of a halo: bytes for each cell, times the block's cells along the axes that a message does not cross.
//!
//! All directions are fitted together. Small runs seldom cut every axis in more than two, so one direction alone would
//! not show how its size follows the grid.

use super::term::{self, FIXED, Term};
use super::{bytes, least, length_of_bytes, number, plus, score};
use crate::grid::Grid;
use crate::points::{Points, agree, mean};

/// Longer forms are not tried for an exact fit.
const LONGEST: f64 = 6.5;
/// What each constant that is searched for adds to a form's length.
const SEARCHED: f64 = 1.5;
/// Each value that a form may have, and what it adds to the length.
const SCALES: [(f64, f64); 8] =
    [(1.0, 0.0), (0.5, 1.5), (0.25, 1.5), (0.125, 1.5), (0.0625, 1.5), (0.03125, 1.5), (2.0, 1.5), (4.0, 2.0)];
const PADS: [(f64, f64); 9] =
    [(0.0, 0.0), (2.0, 1.0), (1.0, 1.2), (4.0, 1.5), (-1.0, 2.0), (-2.0, 2.0), (3.0, 2.0), (6.0, 2.0), (8.0, 2.0)];
const GHOSTS: [(f64, f64); 6] = [(0.0, 0.0), (2.0, 1.0), (4.0, 1.5), (1.0, 2.0), (6.0, 2.0), (8.0, 2.0)];

/// The messages of one run whose ends differ along the same axes.
pub struct Face {
    pub run: usize,
    pub messages: f64,
    pub mean_bytes: f64,
    /// The axes that they cross, as bits, each with its share. An axis of one rank is crossed without being seen.
    pub crossings: Vec<(u8, f64)>,
    /// They are the mean over so many levels, each with half the cells along an axis.
    pub levels: usize,
}

/// A fitted halo.
#[derive(Clone, PartialEq)]
pub struct HaloSize {
    /// For each cell.
    pub size: String,
    pub options: Vec<String>,
    /// Whether the last axis is exchanged first.
    pub is_reversed: bool,
    /// The term that a block's cells follow, and so most likely its computing.
    pub volume: String,
    /// The root mean square of its relative errors, which is 0 only if it is exact.
    pub error: f64,
}

/// The cells along each axis, of the whole grid or of one block.
struct Extent {
    /// One for each axis. They are empty if no param gives the extent.
    texts: Vec<String>,
    length: f64,
    /// By run and axis.
    values: Vec<Vec<f64>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Division {
    /// The extent is one block's.
    None,
    Even,
    Floor,
    Ceil,
}

#[derive(Clone, Copy)]
struct Form<'a> {
    extent: &'a Extent,
    factor: &'a Term,
    division: Division,
    scale: f64,
    pad: f64,
    ghosts: f64,
    is_reversed: bool,
    length: f64,
}

/// Every form that is tried.
pub struct HaloSizes {
    shapes: Vec<Vec<u32>>,
    shape: String,
    level: String,
    extents: Vec<Extent>,
    factors: Vec<Term>,
}

fn extents(points: &Points<'_>, axes: usize) -> Vec<Extent> {
    let cube = |text: String, length, values: Vec<f64>| Extent {
        texts: vec![text; axes],
        length,
        values: values.into_iter().map(|value| vec![value; axes]).collect(),
    };
    let mut all = vec![cube(String::new(), 0.0, points.each(|_| 1.0))];
    let params = points.params();
    for param in &params {
        let (name, length) = (param.name, if param.varies() { 1.0 } else { 1.0 + FIXED });
        let changed = |change: &dyn Fn(f64) -> f64| super::map(&param.values, change);
        all.push(cube(name.into(), length, param.values.clone()));
        for offset in [-2.0, -1.0, 1.0, 2.0] {
            all.push(cube(format!("({name}{})", plus(offset, number)), length + 1.7, changed(&|x| x + offset)));
        }
        all.push(cube(format!("2^{name}"), length + 2.0, changed(&f64::exp2)));
        all.push(cube(format!("{name}^(1 / {axes})"), length + 2.0, changed(&|x| x.powf(1.0 / axes as f64))));
    }
    for chosen in crate::grid::arrangements(params.len(), axes).into_iter().take(5000) {
        let fixed = chosen.iter().filter(|&&at| !params[at].varies()).count();
        let values = (0..points.runs.len()).map(|run| chosen.iter().map(|&at| params[at].values[run]).collect());
        let texts = chosen.iter().map(|&at| params[at].name.to_string()).collect();
        all.push(Extent { texts, length: 1.5 + 0.5 * fixed as f64, values: values.collect() });
    }
    all.retain(|extent| extent.values.iter().flatten().all(|value| value.is_finite() && *value > 0.0));
    all
}

impl HaloSizes {
    pub fn new(points: &Points<'_>, grid: &Grid) -> HaloSizes {
        let mut factors = term::of_params(points);
        factors.retain(|factor| factor.length <= 4.0);
        let (shape, level) = (points.local("shape"), points.local("level"));
        HaloSizes { shapes: grid.shapes.clone(), shape, level, extents: extents(points, grid.axes()), factors }
    }

    /// `may_stage` says that the axes are exchanged one after another, so that later ones may pass on ghost cells.
    pub fn fit(&self, faces: &[Face], may_stage: bool, may_search: bool) -> HaloSize {
        let (form, error) = match self.exact(faces, may_stage) {
            Some(form) => (form, 0.0),
            None => self.closest(faces, may_stage, may_search),
        };
        self.describe(form, faces, error)
    }

    fn plain(&self) -> impl Iterator<Item = Form<'_>> {
        let divisions = [(Division::None, 0.0), (Division::Even, 0.0), (Division::Floor, 1.0), (Division::Ceil, 1.0)];
        let pairs = self.factors.iter().flat_map(|factor| self.extents.iter().map(move |extent| (factor, extent)));
        pairs.flat_map(move |(factor, extent)| {
            divisions.map(|(division, length)| {
                // A param is likelier to be the grid's side than a factor beside a side that nobody named.
                let is_odd = extent.texts[0].is_empty() && division != Division::None && !factor.text.is_empty();
                let length = length
                    + 2.0 * f64::from(is_odd)
                    + extent.length
                    + factor.length
                    + 0.5 * f64::from(!factor.text.is_empty());
                Form { extent, factor, division, scale: 1.0, pad: 0.0, ghosts: 0.0, is_reversed: false, length }
            })
        })
    }

    fn exact(&self, faces: &[Face], may_stage: bool) -> Option<Form<'_>> {
        let mut best: Option<(f64, Form<'_>)> = None;
        let ghosts = &GHOSTS[..if may_stage { GHOSTS.len() } else { 1 }];
        let changes = SCALES.iter().flat_map(|scale| PADS.iter().map(move |pad| (scale, pad)));
        let changes: Vec<_> =
            changes.flat_map(|(scale, pad)| ghosts.iter().map(move |ghosts| [scale, pad, ghosts])).collect();
        for plain in self.plain().filter(|plain| plain.length <= LONGEST) {
            // With no param, the constants are searched for and not listed.
            let changes = &changes[..if plain.extent.texts[0].is_empty() { 1 } else { changes.len() }];
            for [scale, pad, ghosts] in changes {
                let length = plain.length + scale.1 + pad.1 + ghosts.1;
                if length > best.map_or(LONGEST, |(least, _)| least.min(LONGEST)) {
                    continue;
                }
                for is_reversed in [false, true].into_iter().take(if ghosts.0 == 0.0 { 1 } else { 2 }) {
                    let form = Form { scale: scale.0, pad: pad.0, ghosts: ghosts.0, is_reversed, length, ..plain };
                    let size = faces[0].mean_bytes / self.cells(&form, &faces[0]);
                    if size.is_finite()
                        && faces.iter().all(|face| agree(size * self.cells(&form, face), face.mean_bytes))
                    {
                        best = least(best.into_iter().chain([(length + length_of_bytes(size), form)]));
                    }
                }
            }
        }
        best.map(|(_, form)| form)
    }

    fn closest<'a>(&'a self, faces: &[Face], may_stage: bool, may_search: bool) -> (Form<'a>, f64) {
        let scored = |form: Form<'_>| score(self.error(&form, faces), form.length, faces.len().min(6));
        let is_smooth =
            |form: &Form<'_>| matches!(form.division, Division::None | Division::Even) && !form.factor.is_fine;
        let mut plain: Vec<(f64, Form<'_>)> = self
            .plain()
            .filter(|form| is_smooth(form) && form.length <= 4.0)
            .map(|form| (scored(form), form))
            .collect();
        plain.sort_by(|a, b| a.0.total_cmp(&b.0));
        let has_corners = faces.iter().flat_map(|face| &face.crossings).any(|(axes, _)| axes.count_ones() > 1);
        let promising = plain.iter().enumerate().filter(|(place, (_, form))| *place < 4 || form.length <= 1.0);
        let mut all = Vec::new();
        for (_, &(_, form)) in promising.filter(|_| may_search) {
            // The share of the block that each constant is searched around.
            let side = mean(faces.iter().map(|face| self.side(&form, face.run, 0, 0)));
            let padded = |form: Form<'a>, share: f64| Form { pad: share * side * form.scale, ..form };
            all.extend([form, self.search(faces, 1, |at| padded(form, at[0]))]);
            if has_corners {
                all.push(self.search(faces, 1, |at| Form { scale: at[0] * 16.0, ..form }));
                all.push(self.search(faces, 2, |at| padded(Form { scale: at[0] * 16.0, ..form }, at[1])));
            }
            for is_reversed in [false, true].into_iter().filter(|_| may_stage) {
                let staged = |share: f64| Form { ghosts: share * side, is_reversed, ..form };
                all.push(self.search(faces, 1, |at| staged(at[0])));
                all.push(self.search(faces, 2, |at| padded(staged(at[0]), at[1])));
            }
        }
        // With no param to name, searched constants may be exact, and then the longer form is no guess.
        let key =
            |form: Form<'_>| scored(form) - if faces.len() > 3 && self.error(&form, faces) < 1e-5 { 5.0 } else { 0.0 };
        let form = least(all.into_iter().map(|form| (key(form), form))).map_or(plain[0].1, |(_, form)| form);
        let error = self.error(&form, faces);
        (form, if error < 1e-5 && faces.len() > 3 { 0.0 } else { error.max(f64::MIN_POSITIVE) })
    }

    /// The closest form over one or two positive constants: a coarse grid, and then steps that halve.
    fn search<'a>(&self, faces: &[Face], count: usize, form: impl Fn([f64; 2]) -> Form<'a>) -> Form<'a> {
        let tried = |at: [f64; 2]| (self.error(&form(at.map(f64::exp2)), faces) * 1e3, at);
        let coarse = |is_used: bool| (-5..if is_used { 3 } else { -4 }).map(|step| f64::from(2 * step));
        let grid = coarse(true).flat_map(|x| coarse(count > 1).map(move |y| [x, y]));
        let mut best = least(grid.map(tried)).unwrap_or((f64::INFINITY, [0.0; 2]));
        let moves =
            [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]];
        let mut step = 1.0;
        for _ in 0..60 {
            let around =
                moves[..if count > 1 { 8 } else { 2 }].iter().map(|by| [0, 1].map(|at| best.1[at] + step * by[at]));
            match least(around.map(tried)) {
                Some(next) if next.0 < best.0 => best = next,
                _ if step < 1e-6 || step < 0.02 && best.0 > 5.0 => break,
                _ => step /= 2.0,
            }
        }
        let found = form(best.1.map(f64::exp2));
        Form { length: found.length + SEARCHED * count as f64, ..found }
    }

    fn side(&self, form: &Form<'_>, run: usize, axis: usize, level: usize) -> f64 {
        let cells = form.extent.values[run][axis] * form.scale / (1u64 << level) as f64;
        let share = cells / f64::from(self.shapes[run][axis]);
        form.pad
            + match form.division {
                Division::None => cells,
                Division::Even => share,
                Division::Floor => share.floor(),
                Division::Ceil => share.ceil(),
            }
    }

    /// The mean cells in a face's messages, times the form's factor.
    fn cells(&self, form: &Form<'_>, face: &Face) -> f64 {
        let mut sum = 0.0;
        for &(crossed, share) in &face.crossings {
            let first = crossed.trailing_zeros() as usize;
            for level in 0..face.levels {
                let along = (0..self.shapes[face.run].len()).filter(|axis| crossed & 1 << axis == 0);
                let ghosts = |axis: usize| if (axis < first) != form.is_reversed { form.ghosts } else { 0.0 };
                sum += share * along.map(|axis| self.side(form, face.run, axis, level) + ghosts(axis)).product::<f64>();
            }
        }
        sum / face.levels as f64 * form.factor.values[face.run]
    }

    /// The bytes of a cell at which the runs' totals are kept, in the mean.
    fn size(&self, form: &Form<'_>, faces: &[Face]) -> f64 {
        mean(faces.chunk_by(|a, b| a.run == b.run).map(|run| {
            let total = |each: &dyn Fn(&Face) -> f64| run.iter().map(|face| face.messages * each(face)).sum::<f64>();
            total(&|face| face.mean_bytes) / total(&|face| self.cells(form, face))
        }))
    }

    fn error(&self, form: &Form<'_>, faces: &[Face]) -> f64 {
        let size = self.size(form, faces);
        let error = |face: &Face| ((size * self.cells(form, face) + 1.0) / (face.mean_bytes + 1.0)).ln().powi(2);
        Some(mean(faces.iter().map(error)).sqrt()).filter(|error| error.is_finite()).unwrap_or(f64::MAX)
    }

    fn describe(&self, mut form: Form<'_>, faces: &[Face], error: f64) -> HaloSize {
        let (axes, mut size) = (self.shapes[0].len(), self.size(&form, faces));
        let has_levels = faces.iter().any(|face| face.levels > 1);
        let is_named = !form.extent.texts[0].is_empty();
        let is_one_cell =
            !is_named && form.division == Division::None && form.scale == 1.0 && form.ghosts + form.pad == 0.0;
        let has_corners = faces.iter().flat_map(|face| &face.crossings).any(|(axes, _)| axes.count_ones() > 1);
        // Faces alone do not show how many cells there are, so each is taken to be one word.
        if !is_named && !is_one_cell && !has_corners && size > 8.0 {
            let scale = (size / 8.0).powf(1.0 / (axes - 1) as f64);
            (form.scale, form.pad, form.ghosts, size) =
                (form.scale * scale, form.pad * scale, form.ghosts * scale, 8.0);
        }
        let extent = |axis: usize| {
            let text = &form.extent.texts[axis];
            let scaled = match form.scale {
                scale if !is_named => number(scale),
                1.0 => text.clone(),
                scale if scale < 1.0 => format!("{text} / {}", number(scale.recip())),
                scale => format!("{} * {text}", number(scale)),
            };
            if has_levels { format!("{scaled} / 2^{}", self.level) } else { scaled }
        };
        let side = |axis: usize| {
            let share = format!("{} / {}[{axis}]", extent(axis), self.shape);
            let cells = match form.division {
                Division::None => extent(axis),
                Division::Even => share,
                Division::Floor => format!("floor({share})"),
                Division::Ceil => format!("ceil({share})"),
            };
            cells + &plus(form.pad, number)
        };
        let mut options = Vec::from_iter((form.ghosts > 0.0).then(|| format!("ghosts = {}", number(form.ghosts))));
        if form.division == Division::Even && form.pad == 0.0 {
            options.push(format!("cells = {}", by_axis(axes, extent)));
        } else if !is_one_cell || has_levels {
            options.push(format!("block = {}", by_axis(axes, side)));
        }
        HaloSize {
            size: bytes(size) + &form.factor.text,
            options,
            is_reversed: form.is_reversed,
            volume: form.volume(),
            error,
        }
    }
}

impl Form<'_> {
    fn volume(&self) -> String {
        let bare = |text: &str| text.trim_start_matches('(').split(' ').next().unwrap_or_default().to_string();
        let mut names: Vec<String> = self.extent.texts.iter().map(|text| bare(text)).collect();
        let factor = bare(self.factor.text.trim_start_matches(" * "));
        names.extend(names.contains(&factor).then_some(factor));
        names.retain(|name| !name.is_empty());
        names.sort();
        let power = |same: &[String]| {
            format!(" * {}", same[0]) + &if same.len() > 1 { format!("^{}", same.len()) } else { String::new() }
        };
        let cells: String = names.chunk_by(|a, b| a == b).map(power).collect();
        cells + if self.division == Division::None { "" } else { " / p" }
    }
}

/// An array, or one value if all are the same.
fn by_axis(axes: usize, text: impl Fn(usize) -> String) -> String {
    let all: Vec<String> = (0..axes).map(text).collect();
    match all[0].strip_prefix('(').and_then(|text| text.strip_suffix(')')) {
        _ if all.iter().any(|own| *own != all[0]) => format!("[{}]", all.join(", ")),
        Some(inner) if !inner.contains('(') => inner.into(),
        _ => all[0].clone(),
    }
}
