//! What some of the ranks do over time, with the critical path.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io;

use superstep_analyzer::{Activity, CriticalPath, Quota};
use superstep_analyzer::{Interval, RankTrace};
use superstep_core::units::Dimension;

use super::Subject;
use crate::cli::render::chart;
use crate::cli::render::markup::{clipped, escaped};
use crate::cli::render::page::{self, Page, counted, percent, time};

/// Ranks beyond these are left out, apart from a few that matter.
const MOST_RANKS: u32 = 32;
const NOTABLE_RANKS: usize = 4;
/// The drawing, in pixels: its left and right edges, and the narrowest interval that is drawn on its own.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 970.0;
const FINEST: f64 = 4.0;
/// A close-up shows about this many intervals of the busiest log.
const CLOSE_UP: usize = 24;
/// Shorter intervals are summed in so many equal slots.
pub const SLOTS: usize = 30;
const MOST_TOOLTIPS: usize = 30;

pub struct Timeline<'a> {
    pub subject: &'a Subject<'a>,
    /// Absent where keeping them is too much work.
    pub logs: Option<Vec<RankTrace>>,
    path: Option<CriticalPath>,
}

impl<'a> Timeline<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Timeline<'a> {
        let (job, prediction, quota) =
            (subject.study.job(), subject.prediction, || Quota::new(subject.model.limits, &|_| {}));
        let path = job.critical_path(prediction, &quota()).ok();
        let mut on_path: BTreeMap<u32, f64> = BTreeMap::new();
        path.iter()
            .flat_map(|path| &path.steps)
            .for_each(|step| *on_path.entry(step.rank).or_default() += step.duration);
        let mut on_path = Vec::from_iter(on_path);
        on_path.sort_by(|a, b| b.1.total_cmp(&a.1));

        let (count, (busiest, idlest)) = (prediction.ranks.min(MOST_RANKS), prediction.busiest_and_idlest());
        let spread =
            (0..count).map(|at| (u64::from(at) * u64::from(prediction.ranks - 1) / u64::from(count - 1).max(1)) as u32);
        let notable = on_path.iter().take(NOTABLE_RANKS).map(|&(rank, _)| rank).chain([busiest.rank, idlest.rank]);
        let ranks = Vec::from_iter(spread.chain(notable).collect::<BTreeSet<u32>>());
        Timeline { subject, logs: job.rank_traces(&ranks, &quota()).ok(), path }
    }

    pub fn write(&self, page: &mut Page<'_>) -> io::Result<()> {
        let prediction = self.subject.prediction;
        let Some(logs) = self.logs.as_ref().filter(|_| prediction.time > 0.0) else {
            return page.paragraph(if prediction.time > 0.0 {
                "Following the ranks is too much work here. `--max-work` allows more."
            } else {
                "The run takes no time."
            });
        };
        let keys = Activity::ALL
            .into_iter()
            .filter(|&part| prediction.parts[part as usize] > 0.0)
            .map(|part| (part.name(), part.name()));
        let keys = keys.chain(self.path.as_ref().map(|_| ("critical", "critical path")));
        let legend: String =
            keys.map(|(class, name)| format!("<span><i class=\"{class}\"></i>{name}</span> ")).collect();
        writeln!(page.out, "<p class=\"legend\">{legend}</p>")?;

        let whole = self.draw(logs, prediction.time);
        if let Some(until) = self.close_up() {
            page.title(&format!("The first {}", time(until)))?;
            writeln!(page.out, "{}", self.draw(logs, until))?;
        }
        let slot = self.is_summed().then(|| time(prediction.time / SLOTS as f64));
        page.title(
            &slot
                .as_ref()
                .map_or("The whole run".to_string(), |slot| format!("The whole run, summed in slots of {slot}")),
        )?;
        writeln!(page.out, "{whole}")?;
        let notes = [
            (logs.len() < prediction.ranks as usize).then(|| {
                format!(
                    "These are {} of the {}, spread evenly, with the busiest and the idlest.",
                    logs.len(),
                    counted(prediction.ranks, "rank")
                )
            }),
            slot.map(|_| {
                "Where steps are too short to draw, a slot shows how its time divides, and not in what order."
                    .to_string()
            }),
            Some(self.path_in_words()),
        ];
        page.paragraph(&notes.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    /// Whether the whole run has steps too short to draw in slots that are mostly theirs.
    pub fn is_summed(&self) -> bool {
        let time = self.subject.prediction.time;
        let is_wide_mixture =
            |(_, interval): &(f64, Interval)| interval.is_mixture() && interval.seconds() > 0.5 * time / SLOTS as f64;
        self.logs.iter().flatten().any(|log| visible(&log.intervals, time).iter().any(is_wide_mixture))
    }

    /// The time up to which every log is exact, and few enough intervals start to tell them apart, unless that is most of the run.
    pub fn close_up(&self) -> Option<f64> {
        let end = |log: &RankTrace| {
            let opening = log.opening();
            // Very short intervals cannot be seen, so they do not count.
            let least = opening.iter().map(Interval::seconds).fold(0.0, f64::max) / 200.0;
            let visible = opening.iter().enumerate().filter(|(_, interval)| interval.seconds() >= least).nth(CLOSE_UP);
            let count = visible.map_or(opening.len(), |(at, _)| at);
            let is_all_alike = opening[..count]
                .iter()
                .all(|interval| interval.parts[Activity::Compute as usize] == interval.seconds());
            (count < log.intervals.len() && !is_all_alike)
                .then(|| opening[..count].iter().map(Interval::seconds).sum::<f64>())
        };
        let exact = |log: &RankTrace| {
            if log.opening().len() < log.intervals.len() {
                log.opening().iter().map(Interval::seconds).sum()
            } else {
                f64::INFINITY
            }
        };
        let logs = || self.logs.iter().flatten();
        logs()
            .filter_map(end)
            .reduce(f64::min)
            .map(|until| logs().map(exact).fold(until, f64::min))
            .filter(|&until| until < self.subject.prediction.time / 3.0)
    }

    fn path_in_words(&self) -> String {
        let prediction = self.subject.prediction;
        let Some(path) = &self.path else {
            return "The run is too large to unfold, so the critical path is not drawn; fewer passes or ranks would show it.".into();
        };
        let ranks = path.steps.iter().map(|step| step.rank).collect::<BTreeSet<_>>().len();
        let tops = prediction.rows.iter().zip(&path.rows).filter(|(row, _)| row.depth == 0);
        let longest = tops.max_by(|a, b| a.1.on_path.total_cmp(&b.1.on_path));
        let most = longest.map(|(row, slack)| {
            format!(", and {} of it is in `{}`", percent(slack.on_path / prediction.time), clipped(&row.name, 80))
        });
        format!(
            "The critical path runs over {}{}. Its briefest stays are too short to draw.",
            counted(ranks as u64, "rank"),
            most.unwrap_or_default()
        )
    }

    fn tooltip(&self, interval: &Interval) -> Option<String> {
        let Subject { study, prediction, .. } = self.subject;
        let (site, part) = (
            interval.site?,
            Activity::ALL.into_iter().find(|&part| interval.parts[part as usize] == interval.seconds())?,
        );
        let (name, place) =
            (&prediction.rows[prediction.row_of(site)?].name, page::place(study, study.program.graph[site].span));
        Some(escaped(&format!(
            "{}, {}: {} {}",
            clipped(name, 30),
            clipped(&place, 30),
            time(interval.seconds()),
            part.name()
        )))
    }

    fn draw(&self, logs: &[RankTrace], until: f64) -> String {
        let pitch = (480.0 / logs.len() as f64).clamp(13.0, 30.0).floor();
        let (bar, bottom, x) = (pitch - 4.0, 18.0 + pitch * logs.len() as f64, |seconds: f64| {
            LEFT + (RIGHT - LEFT) * (seconds / until).min(1.0)
        });
        let mut svg = format!(
            "<div class=\"scroll\"><svg class=\"wide\" role=\"img\" aria-label=\"timeline by rank\" viewBox=\"0 0 1000 {}\">\n",
            bottom + 24.0
        );
        svg += &chart::text(LEFT - 8.0, 11.0, "end", "rank");
        for (tick, label) in chart::ticks(until, Dimension::TIME).into_iter().filter(|&(tick, _)| tick <= until) {
            _ = write!(
                svg,
                "<path class=\"axis\" d=\"M{:.1} 14V{}\"/>{}",
                x(tick),
                bottom + 2.0,
                chart::text(x(tick), bottom + 17.0, "middle", &label)
            );
        }
        let (mut shapes, mut critical, mut tooltips) =
            (Activity::ALL.map(|_| String::new()), String::new(), String::new());
        for (log, top) in logs.iter().zip((0..).map(|row| 18.0 + pitch * f64::from(row))) {
            svg += &chart::text(LEFT - 8.0, top + bar / 2.0 + 4.0, "end", &log.rank.to_string());
            let intervals = visible(&log.intervals, until);
            for (start, interval) in &intervals {
                let mut now = *start;
                for (shape, seconds) in shapes.iter_mut().zip(interval.parts) {
                    let (left, right) = (x(now), x(now + seconds));
                    _ = (right - left >= 0.15).then(|| write!(shape, "M{left:.1} {top}H{right:.1}v{bar}H{left:.1}"));
                    now += seconds;
                }
            }
            let wide =
                intervals.iter().filter(|(start, interval)| x(start + interval.seconds()) - x(*start) >= 2.0 * FINEST);
            for (start, interval, words) in wide
                .filter_map(|(start, interval)| Some((*start, interval, self.tooltip(interval)?)))
                .take(MOST_TOOLTIPS)
            {
                let (left, right) = (x(start), x(start + interval.seconds()));
                _ = write!(
                    tooltips,
                    "<path d=\"M{left:.0} {top}H{right:.0}v{bar}H{left:.0}\"><title>{words}</title></path>"
                );
            }
            let steps = self
                .path
                .iter()
                .flat_map(|path| &path.steps)
                .filter(|step| step.rank == log.rank && step.start < until);
            for (left, right) in joined(steps.map(|step| (x(step.start), x(step.start + step.duration)))) {
                _ = write!(critical, "M{left:.1} {}H{right:.1}v2.5H{left:.1}", top + bar + 0.5);
            }
        }
        for (class, shape) in Activity::ALL.map(Activity::name).into_iter().zip(shapes).chain([("critical", critical)])
        {
            _ = writeln!(svg, "<path class=\"{class}\" d=\"{shape}\"/>");
        }
        svg + &format!("<g class=\"hover\">{tooltips}</g></svg></div>")
    }
}

/// The intervals that start before `until`, each with its start. Those too short to draw are summed by slot.
fn visible(intervals: &[Interval], until: f64) -> Vec<(f64, Interval)> {
    let (mut shown, mut now, mut open_slot) = (Vec::<(f64, Interval)>::new(), 0.0, None);
    let (finest, width) = (FINEST * until / (RIGHT - LEFT), until / SLOTS as f64);
    for interval in intervals {
        let (start, end) = (now, now + interval.seconds());
        now = end;
        if start >= until {
            break;
        } else if interval.seconds() >= finest && !interval.is_mixture() {
            shown.push((start, *interval));
            open_slot = None;
            continue;
        }
        for slot in (start / width) as usize..SLOTS.min((end / width) as usize + 1) {
            let (from, to) = (start.max(slot as f64 * width), end.min((slot + 1) as f64 * width));
            let piece = interval.times((to - from).max(0.0) / interval.seconds());
            match shown.last_mut().filter(|_| open_slot == Some(slot)) {
                Some((_, sum)) => sum.add(&piece),
                None => shown.push((from, piece)),
            }
            open_slot = Some(slot);
        }
    }
    shown
}

/// Spans in pixels, joined where they nearly touch, and none too thin to see.
fn joined(spans: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    let mut all: Vec<(f64, f64, f64)> = Vec::new();
    for (left, right) in spans {
        match all.last_mut() {
            Some((_, end, covered)) if left - *end < FINEST / 2.0 => {
                (*end, *covered) = (right, *covered + right - left)
            }
            _ => all.push((left, right, right - left)),
        }
    }
    // A rank that the path only brushes on every pass must not look as if it held it throughout.
    all.into_iter()
        .filter(|(left, right, covered)| *covered >= 0.3 && *covered >= 0.2 * (right - left))
        .map(|(left, right, _)| (left, right.max(left + 1.0)))
        .collect()
}
