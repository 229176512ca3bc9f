//! A form as the size and options of a `halo`.

use super::form::{Division, Form};
use super::{Face, HaloSize, has_corners};
use crate::fit::{bytes, number, plus};

/// `shape` and `level` are the model's names for those.
pub fn describe(mut form: Form<'_>, faces: &[Face], error: f64, [shape, level]: [&str; 2]) -> HaloSize {
    let (axes, mut size) = (form.shapes[0].len(), form.size(faces));
    let (has_levels, has_corners) = (faces.iter().any(|face| face.levels > 1), has_corners(faces));
    let is_one_cell =
        !form.is_named() && form.division == Division::None && form.scale == 1.0 && form.ghosts + form.pad == 0.0;
    // Faces alone do not show how many cells there are, so each is taken to be one word.
    if !form.is_named() && !is_one_cell && !has_corners && size > 8.0 {
        let scale = (size / 8.0).powf(1.0 / (axes - 1) as f64);
        (form.scale, form.pad, form.ghosts, size) = (form.scale * scale, form.pad * scale, form.ghosts * scale, 8.0);
    }
    // The language's halo is one cell deep. With corners, a wider one is that of cells as wide as it along every axis.
    let width = Some(&form.width.text[..]).filter(|width| *width != "1");
    let (depth, narrower) = match width {
        Some(width) if has_corners => (format!(" * {width}^{axes}"), format!(" / {width}")),
        Some(width) => (format!(" * {width}"), String::new()),
        None => Default::default(),
    };
    let widths = |count: f64| match width.filter(|_| !has_corners) {
        Some(width) if count == 1.0 => width.to_string(),
        Some(width) => format!("{} * {width}", number(count)),
        None => number(count),
    };
    let extent = |axis: usize| {
        let text = &form.extent.texts[axis];
        let scaled = match form.scale {
            scale if !form.is_named() => number(scale),
            1.0 => text.clone(),
            scale if scale < 1.0 => format!("{text} / {}", number(scale.recip())),
            scale => format!("{} * {text}", number(scale)),
        };
        if has_levels { format!("{scaled} / 2^{level}") } else { scaled }
    };
    let side = |axis: usize| {
        let share = format!("{} / {shape}[{axis}]", extent(axis));
        let cells = match form.division {
            Division::None => extent(axis),
            Division::Even => share,
            Division::Floor => format!("floor({share})"),
            Division::Ceil => format!("ceil({share})"),
        };
        cells + &narrower + &plus(form.pad, widths)
    };
    let mut options = Vec::from_iter((form.ghosts > 0.0).then(|| format!("ghosts = {}", widths(form.ghosts))));
    if form.division == Division::Even && form.pad == 0.0 {
        options.push(format!("cells = {}", by_axis(axes, |axis| extent(axis) + &narrower)));
    } else if !is_one_cell || has_levels || !narrower.is_empty() {
        options.push(format!("block = {}", by_axis(axes, side)));
    }
    let size = bytes(size) + &form.factor.text + &depth;
    HaloSize { size, options, is_reversed: form.is_reversed, volume: volume(&form), error }
}

fn volume(form: &Form<'_>) -> String {
    let bare = |text: &str| text.trim_start_matches('(').split(' ').next().unwrap_or_default().to_string();
    let mut names: Vec<String> = form.extent.texts.iter().map(|text| bare(text)).collect();
    names.push(bare(form.factor.text.trim_start_matches(" * ")));
    names.retain(|name| !name.is_empty());
    names.sort();
    let power = |same: &[String]| match same.len() {
        1 => format!(" * {}", same[0]),
        power => format!(" * {}^{power}", same[0]),
    };
    let cells: String = names.chunk_by(|a, b| a == b).map(power).collect();
    cells + if form.division == Division::None { "" } else { " / p" }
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
