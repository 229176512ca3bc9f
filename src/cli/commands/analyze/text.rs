//! An analysis for people to read: the answer first, then why.

use std::io;

use superstep_analyzer::{Activity, CriticalPath, RankCost, Samples, Spread};
use superstep_core::Span;
use superstep_core::units::{self, significant};

use super::Analysis;
use crate::cli::render::page::{self, Page, counted, energy, time};
use crate::{Bytes, Watts};

/// Rows and steps beyond these are left to the JSON.
const MOST_ROWS: usize = 60;
const MOST_STEPS: usize = 12;

struct Report<'a, 'p> {
    page: &'a mut Page<'p>,
    analysis: &'a Analysis<'a>,
}

pub fn write(page: &mut Page<'_>, analysis: &Analysis<'_>) -> io::Result<()> {
    let plan = analysis.plan.map(|scope| format!(", under a {} plan", scope.name())).unwrap_or_default();
    page.title(&(page::title(analysis.study, &analysis.prediction) + &plan))?;
    let mut report = Report { page, analysis };
    report.answer()?;
    analysis.samples.iter().try_for_each(|samples| report.samples(samples))?;
    report.phases()?;
    report.ranks()?;
    analysis.critical_path.iter().try_for_each(|path| report.critical_path(path))?;
    report.budgets()
}

impl Analysis<'_> {
    /// The answer, its chief cause and the budgets, for a report.
    pub fn summary(&self, page: &mut Page<'_>) -> io::Result<()> {
        let mut report = Report { page, analysis: self };
        report.answer()?;
        if let Some((row, limiter)) = self.prediction.rows.first().and_then(|row| Some((row, row.limiter?))) {
            let (share, place) = (percent(self.share(row.time())), report.place(row.span));
            report.page.paragraph(&format!(
                "`{}` at {place} takes {share} of the time, and is limited by {}.",
                row.name,
                limiter.name()
            ))?;
        }
        report.budgets()
    }

    /// The tables by phase and by rank, for a report.
    pub fn breakdown(&self, page: &mut Page<'_>) -> io::Result<()> {
        let mut report = Report { page, analysis: self };
        report.phases()?;
        report.ranks()
    }
}

fn percent(share: f64) -> String {
    match share * 100.0 {
        small if small > 0.0 && small < 0.5 => "<1%".to_string(),
        percent => format!("{percent:.0}%"),
    }
}

impl Report<'_, '_> {
    fn place(&self, span: Span) -> String {
        page::place(self.analysis.study, span)
    }

    fn answer(&mut self) -> io::Result<()> {
        let prediction = &self.analysis.prediction;
        let unknown = || "unknown".to_string();
        let figures = [
            time(prediction.time),
            prediction.energy.map_or_else(unknown, energy),
            prediction.mean_power().map_or_else(unknown, |power| Watts(power).to_string()),
            significant(prediction.node_hours(), 3),
        ];
        self.page.figures(&["time", "energy", "mean power", "node-hours"], &figures)?;
        self.analysis.trust.iter().try_for_each(|trust| self.page.lines(&trust.sentences()))?;
        if let Some(Ok(expected)) = prediction.exposure.expected() {
            let joules = expected.energy.map(|joules| format!(", {}", energy(joules))).unwrap_or_default();
            let (mtbf, failures) =
                (time(prediction.exposure.mtbf.unwrap_or_default()), significant(expected.failures, 3));
            self.page.paragraph(&format!(
                "With a failure every {mtbf}, expect {}{joules} and {failures} failures.",
                time(expected.time)
            ))?;
        }
        if prediction.energy.is_none() {
            self.page.paragraph("The machine needs a `frequency` section, with its powers, to give an energy.")?;
        }
        Ok(())
    }

    fn samples(&mut self, samples: &Samples) -> io::Result<()> {
        let row = |name: &str, spread: Spread, show: fn(f64) -> String| {
            vec![format!("{name} over {}", counted(samples.count, "seed")), show(spread.median), show(spread.p95)]
        };
        let energy = samples.energy.map(|joules| row("energy", joules, energy));
        self.page
            .table(&["<", "median", "95th percentile"], std::iter::once(row("time", samples.time, time)).chain(energy))
    }

    fn row_name(&self, at: usize) -> [String; 2] {
        let row = &self.analysis.prediction.rows[at];
        [format!("{}{}", "  ".repeat(row.depth), row.name), self.place(row.span)]
    }

    fn phases(&mut self) -> io::Result<()> {
        let (analysis, prediction) = (self.analysis, &self.analysis.prediction);
        let mut rows: Vec<Vec<String>> = Vec::new();
        for (at, row) in prediction.rows.iter().enumerate().take(MOST_ROWS) {
            // What rounding leaves of a part that is really nothing is not shown.
            let part = |part: Activity| {
                Some(row.parts[part as usize]).filter(|&seconds| seconds > 1e-7 * row.time()).map(time)
            };
            let parts =
                [Activity::Compute, Activity::Network, Activity::Waiting].map(|name| part(name).unwrap_or_default());
            let limit = row.limiter.map(|limiter| limiter.name().to_string());
            let limit: Vec<String> =
                limit.into_iter().chain(analysis.algorithm(at).map(|name| format!("({name})"))).collect();
            let totals = [time(row.time()), percent(analysis.share(row.time()))];
            rows.push(self.row_name(at).into_iter().chain(totals).chain(parts).chain([limit.join(" ")]).collect());
        }
        let finished = analysis.share(prediction.finished);
        if finished >= 0.001 {
            let cells = ["finished early", "", &time(prediction.finished), &percent(finished), "", "", "", ""];
            rows.push(cells.map(String::from).to_vec());
        }
        if !rows.is_empty() {
            let headings =
                ["<where the time goes", "<", "time", "share", "compute", "network", "waiting", "<limited by"];
            self.page.table(&headings, rows.into_iter())?;
        }
        if prediction.rows.len() > MOST_ROWS {
            self.page
                .paragraph(&format!("`--format json` has the other {} rows.", prediction.rows.len() - MOST_ROWS))?;
        }
        let messages = counted(prediction.messages, "message");
        self.page.paragraph(&format!("Times are means over ranks. In all, {} in {messages}.", Bytes(prediction.bytes)))
    }

    fn ranks(&mut self) -> io::Result<()> {
        let prediction = &self.analysis.prediction;
        let is_shown = |part: &Activity| {
            !matches!(part, Activity::Checkpoint | Activity::Switching) || prediction.parts[*part as usize] > 0.0
        };
        let parts: Vec<Activity> = Activity::ALL.into_iter().filter(is_shown).collect();
        let mut headings = vec!["<", "rank"];
        headings.extend(parts.iter().map(|part| part.name()));
        headings.push("ends at");
        headings.extend(prediction.energy.map(|_| "energy"));
        let row = |label: &str, cost: RankCost| -> Vec<String> {
            let part =
                |&part: &Activity| Some(cost.parts[part as usize]).filter(|&seconds| seconds > 1e-9 * cost.finish);
            let times = parts.iter().map(part).map(Option::unwrap_or_default).chain([cost.finish]).map(time);
            let energy = cost.energy.map(energy);
            [label.to_string(), cost.rank.to_string()].into_iter().chain(times).chain(energy).collect()
        };
        let (busiest, idlest) = prediction.busiest_and_idlest();
        let others =
            (0..if self.analysis.per_rank { prediction.ranks } else { 0 }).map(|rank| row("", prediction.rank(rank)));
        self.page.table(&headings, [row("busiest", busiest), row("idlest", idlest)].into_iter().chain(others))?;
        let (empty, watts) = prediction.empty_slots();
        let share = prediction.energy.map(|joules| watts * prediction.time / joules).filter(|&share| share >= 0.05);
        let note = |share| {
            format!("{} of the energy is drawn by {} on the last node.", percent(share), counted(empty, "empty slot"))
        };
        self.page.lines(share.map(note).as_slice())
    }

    fn critical_path(&mut self, path: &CriticalPath) -> io::Result<()> {
        let rows = path.rows.iter().enumerate().take(MOST_ROWS).map(|(at, row)| {
            let (least, most) = row.slack.map(|(least, most)| (time(least), time(most))).unwrap_or_default();
            let figures = [time(row.on_path), percent(self.analysis.share(row.on_path)), least, most];
            self.row_name(at).into_iter().chain(figures).collect()
        });
        let rows: Vec<Vec<String>> = rows.collect();
        self.page
            .table(&["<on the critical path", "<", "time", "share", "least slack", "most slack"], rows.into_iter())?;

        let steps = path.steps.iter().take(MOST_STEPS).map(|step| {
            let row = &self.analysis.prediction.rows[step.row];
            vec![row.name.clone(), self.place(row.span), step.rank.to_string(), time(step.start), time(step.duration)]
        });
        let steps: Vec<Vec<String>> = steps.collect();
        self.page.table(&["<the path", "<", "rank", "from", "for"], steps.into_iter())?;
        if path.steps.len() > MOST_STEPS {
            self.page.paragraph(&format!("`--format json` has all {}.", counted(path.steps.len() as u64, "step")))?;
        }
        Ok(())
    }

    fn budgets(&mut self) -> io::Result<()> {
        let budgets = self.analysis.study.program.budgets.iter().zip(&self.analysis.verdicts).enumerate();
        let rows = budgets.map(|(at, (budget, verdict))| {
            let show = |value| units::show(value, budget.metric.dimension(), 3);
            let (predicted, verdict) = match verdict {
                Ok(verdict) if verdict.holds() => (show(verdict.predicted), "holds".to_string()),
                Ok(verdict) => {
                    (show(verdict.predicted), format!("broken by {}", show(verdict.predicted - verdict.limit)))
                }
                Err(why) => (String::new(), format!("not checked: {why}")),
            };
            vec![self.analysis.study.budget_text(at), self.place(budget.span), predicted, verdict]
        });
        let rows: Vec<Vec<String>> = rows.collect();
        if rows.is_empty() { Ok(()) } else { self.page.table(&["<budget", "<", "predicted", "<"], rows.into_iter()) }
    }
}
