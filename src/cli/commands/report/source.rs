//! The model's text, with the cost of each line.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use superstep_analyzer::Activity;

use super::Subject;
use crate::cli::render::markup::{clipped, escaped};
use crate::cli::render::page::{Page, percent, time};

/// Of longer files together, only the costliest lines are shown, each with its neighbours.
const MOST_LINES: usize = 500;
const NEIGHBOURS: usize = 2;

type Parts = [f64; Activity::ALL.len()];

pub fn write(page: &mut Page<'_>, Subject { study, prediction, .. }: &Subject<'_>) -> io::Result<()> {
    let (graph, sources) = (&study.program.graph, &study.sources);
    let mut costs: BTreeMap<(&str, usize), Parts> =
        BTreeMap::from([(sources.line(study.program.span), Parts::default())]);
    for (site, own) in graph
        .nodes()
        .map(|site| (site, prediction.own_parts(site)))
        .filter(|(_, own)| own.iter().any(|&seconds| seconds > 0.0))
    {
        costs
            .entry(sources.line(graph[site].span))
            .or_default()
            .iter_mut()
            .zip(own)
            .for_each(|(sum, seconds)| *sum += seconds);
    }
    let mut costliest: Vec<(&(&str, usize), f64)> =
        costs.iter().map(|(place, parts)| (place, parts.iter().sum())).collect();
    costliest.sort_by(|a, b| b.1.total_cmp(&a.1));
    costliest.truncate(MOST_LINES / (2 * NEIGHBOURS + 1));
    let names: BTreeSet<&str> = costliest.iter().map(|((file, _), _)| *file).collect();
    let files: BTreeMap<&str, &str> = sources
        .iter()
        .filter(|source| source.marks().is_empty() && names.contains(source.name()))
        .map(|source| (source.name(), source.text()))
        .collect();
    let shows_all = files.values().map(|text| text.lines().count()).sum::<usize>() <= MOST_LINES;

    page.paragraph("Each line's own time, as a mean over ranks. A superstep's line has the cost of its messages.")?;
    for (file, text) in files {
        page.title(file)?;
        writeln!(page.out, "<div class=\"scroll\"><table class=\"source\">")?;
        let is_near = |number: usize| {
            costliest.iter().any(|(place, _)| place.0 == file && place.1.abs_diff(number) <= NEIGHBOURS)
        };
        for (line, number) in text.lines().zip(1..).filter(|&(_, number)| shows_all || is_near(number)) {
            let parts = costs.get(&(file, number)).copied().unwrap_or_default();
            let (seconds, share) = (parts.iter().sum::<f64>(), |seconds: f64| seconds / prediction.time);
            let segment = |part: Activity| {
                format!("<i class=\"{}\" style=\"width:{:.1}%\"></i>", part.name(), 100.0 * share(parts[part as usize]))
            };
            let bar: String =
                Activity::ALL.into_iter().filter(|&part| parts[part as usize] > 0.0).map(segment).collect();
            let cost = match seconds > 0.0 {
                true => format!(
                    "<td>{}</td><td>{}</td><td><div class=\"bar\">{bar}</div></td>",
                    time(seconds),
                    percent(share(seconds))
                ),
                false => "<td colspan=\"3\"></td>".to_string(),
            };
            let line = escaped(&clipped(&line.replace('\t', "    "), 160));
            writeln!(page.out, "<tr>{cost}<td class=\"number\">{number}</td><td class=\"left\">{line}</td></tr>")?;
        }
        writeln!(page.out, "</table></div>")?;
    }
    Ok(())
}
