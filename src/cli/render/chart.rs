//! Line charts as SVG.

use superstep_core::units::{self, Dimension};

use super::markup::escaped;

/// Okabe and Ito's colours, which most colour-blind readers can tell apart. Further lines are grey.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 380.0;
const LEGEND_LINE: f64 = 18.0;
/// The plotting area: left, right, top and bottom.
const AREA: [f64; 4] = [80.0, 490.0, 64.0, 330.0];

pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub mark: Option<&'static str>,
}

pub struct Line {
    pub name: String,
    pub dots: Vec<Dot>,
}

pub struct Chart {
    pub title: String,
    pub x_name: String,
    pub ticks: Vec<(f64, String)>,
    /// That of `y`.
    pub dimension: Dimension,
    pub lines: Vec<Line>,
}

/// Logarithmic where the values span a wide range.
struct Scale {
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

impl Scale {
    fn of(values: impl Iterator<Item = f64>) -> Scale {
        let (low, high) =
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)));
        Scale { low, high, is_logarithmic: low > 0.0 && high >= 16.0 * low }
    }

    /// Widens it to round numbers, from zero unless it is logarithmic, and gives those with their labels.
    fn round(&mut self, dimension: Dimension) -> Vec<(f64, String)> {
        // Round in the unit that is shown, which for hours and watt-hours is no power of ten.
        let shown = units::show(self.high, dimension, 15);
        let name = shown.split_once(' ').map_or("", |(_, name)| name);
        let unit = units::parse_any(&format!("1 {name}")).map_or(1.0, |(unit, _)| unit);
        let ticks: Vec<f64> = if self.is_logarithmic {
            let (first, last) = ((self.low / unit).log10().floor() as i32, (self.high / unit).log10().ceil() as i32);
            let stride = 1 + (last - first) / 8;
            (first..last + stride).step_by(stride as usize).map(|power| unit * 10_f64.powi(power)).collect()
        } else {
            let top = if self.high > 0.0 { self.high / unit } else { 1.0 };
            let decade = 10_f64.powf((top / 6.0).log10().floor());
            let step = [1.0, 2.0, 5.0]
                .map(|factor| factor * decade)
                .into_iter()
                .find(|step| top / step <= 6.0)
                .unwrap_or(10.0 * decade);
            (0..=(top / step).ceil() as u32).map(|at| unit * step * f64::from(at)).collect()
        };
        (self.low, self.high) = (ticks[0], ticks[ticks.len() - 1]);
        let label =
            |count: f64| if count < 1e5 { units::significant(count, 3) } else { format!("{:e}", count.round()) };
        ticks.into_iter().map(|tick| (tick, format!("{} {name}", label(tick / unit)).trim_end().to_string())).collect()
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let [value, low, high] =
            [value, self.low, self.high].map(|number| if self.is_logarithmic { number.ln() } else { number });
        from + (to - from) * if high > low { (value - low) / (high - low) } else { 0.5 }
    }
}

fn colour(line: usize) -> &'static str {
    COLOURS.get(line).copied().unwrap_or("#999999")
}

/// Round values from 0 to `high` or just past it, with their labels.
pub fn ticks(high: f64, dimension: Dimension) -> Vec<(f64, String)> {
    Scale { low: 0.0, high, is_logarithmic: false }.round(dimension)
}

pub fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n", escaped(words))
}

fn draw(chart: &Chart) -> String {
    let [left, right, top, bottom] = AREA;
    let (across, mut up) = (
        Scale::of(chart.ticks.iter().map(|tick| tick.0)),
        Scale::of(chart.lines.iter().flat_map(|line| &line.dots).map(|dot| dot.y)),
    );
    let mut svg = text(left, top - 12.0, "start", &chart.title)
        + &text(left.midpoint(right), bottom + 40.0, "middle", &chart.x_name);
    for (tick, label) in up.round(chart.dimension) {
        let y = up.place(tick, bottom, top);
        svg += &format!("<path d=\"M{left} {y:.1}H{right}\" stroke=\"#888888\" stroke-opacity=\"0.3\"/>\n");
        svg += &text(left - 8.0, y + 4.0, "end", &label);
    }
    let mut ticks: Vec<(f64, &String)> =
        chart.ticks.iter().map(|(x, label)| (across.place(*x, left, right), label)).collect();
    ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
    ticks.dedup_by(|next, kept| next.0 - kept.0 < 3.6 * (next.1.len() + kept.1.len()) as f64 + 8.0);
    svg.extend(ticks.into_iter().map(|(x, label)| text(x, bottom + 20.0, "middle", label)));
    for (at, line) in chart.lines.iter().enumerate().rev() {
        let mut dots: Vec<_> = line
            .dots
            .iter()
            .map(|dot| (across.place(dot.x, left, right), up.place(dot.y, bottom, top), dot.mark))
            .collect();
        dots.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (colour, corners) =
            (colour(at), dots.iter().map(|(x, y, _)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" "));
        svg += &format!("<polyline points=\"{corners}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"2\"/>\n");
        for &(x, y, mark) in dots.iter().filter(|dot| dots.len() <= 40 || dot.2.is_some()) {
            svg += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{colour}\"/>\n");
            svg.extend(
                mark.map(|_| {
                    format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"7\" fill=\"none\" stroke=\"{colour}\"/>\n")
                }),
            );
        }
    }
    let mark = chart.lines.iter().flat_map(|line| &line.dots).find_map(|dot| dot.mark);
    svg + &mark.map(|mark| text(right, top - 12.0, "end", &format!("\u{25ce} {mark}"))).unwrap_or_default()
}

/// A line's name beside its colour, from this height down.
fn legend<'a>(names: impl Iterator<Item = &'a str>, top: f64) -> String {
    let entry = |(at, name): (usize, &str)| {
        let y = top + LEGEND_LINE * at as f64 + 8.0;
        format!("<path class=\"key\" d=\"M{} {y}h20\" stroke=\"{}\" stroke-width=\"3\"/>\n", AREA[0], colour(at))
            + &text(AREA[0] + 28.0, y + 4.0, "start", name)
    };
    names.enumerate().map(entry).collect()
}

/// One chart for a page, which gives it its font and its colours.
pub fn inline(chart: &Chart) -> String {
    let names = chart.lines.iter().map(|line| line.name.as_str()).filter(|name| !name.is_empty());
    // It has no title above its own.
    let (top, height) = (AREA[2] - 30.0, HEIGHT + LEGEND_LINE * names.clone().count() as f64);
    let opening = format!(
        "<svg class=\"chart\" role=\"img\" aria-label=\"{}\" viewBox=\"0 {top} {WIDTH} {}\">",
        escaped(&chart.title),
        height - top
    );
    format!("{opening}\n{}{}</svg>", draw(chart), legend(names, HEIGHT))
}

/// The charts side by side, with one legend for the first one's lines.
pub fn svg(title: &str, charts: &[Chart]) -> String {
    let names = charts
        .iter()
        .take(1)
        .flat_map(|chart| &chart.lines)
        .map(|line| line.name.as_str())
        .filter(|name| !name.is_empty());
    let names: Vec<&str> = names
        .enumerate()
        .map(|(at, name)| if at < COLOURS.len() { name } else { "others" })
        .take(COLOURS.len() + 1)
        .collect();
    let (width, height) = (WIDTH * charts.len().max(1) as f64, HEIGHT + LEGEND_LINE * names.len() as f64 + 8.0);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <title>{}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n<g font-size=\"16\">{}</g>\n",
        escaped(title),
        text(AREA[0], 26.0, "start", title),
    );
    svg.extend(
        charts.iter().zip(0..).map(|(chart, at)| {
            format!("<g transform=\"translate({} 0)\">\n{}</g>\n", WIDTH * f64::from(at), draw(chart))
        }),
    );
    svg + &legend(names.into_iter(), HEIGHT) + "</svg>\n"
}
