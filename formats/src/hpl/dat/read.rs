//! Reads `HPL.dat` as HPL does: a line means what its place says, and a count rules the list after it.

use superstep_core::{Code, Diagnostic, Source};

use super::{LINES, MOST_VALUES};
use crate::hpl::Run;

const MOST_RUNS: usize = 100_000;
/// The lines that are most often lost, each with a word that their remarks tend to have.
const LANDMARKS: [(usize, &str); 7] =
    [(9, "MAP"), (15, "PFACT"), (17, "NBMIN"), (19, "NDIV"), (21, "RFACT"), (23, "BCAST"), (25, "DEPTH")];

struct Reader<'a> {
    source: &'a Source,
    lines: Vec<&'a str>,
    /// How many have been read.
    taken: usize,
}

impl Reader<'_> {
    /// The first `count` values of the next line.
    fn values(&mut self, count: usize, least: u32, what: &str) -> Result<Vec<u32>, Diagnostic> {
        self.taken += 1;
        let mut words = self.lines[self.taken - 1].split_whitespace();
        let value = |at: usize| {
            let word = words.next().unwrap_or_default();
            let fault = |message: String| Diagnostic::at_line(self.source, self.taken, message);
            match word.parse::<i32>().map(|value| u32::try_from(value).ok().filter(|&value| value >= least)) {
                Ok(value) => value.ok_or_else(|| fault(format!("{what} must be at least {least}, and is {word}"))),
                _ if word.starts_with(|first: char| first.is_ascii_digit()) => {
                    Err(fault(format!("HPL would misread `{word}` as {what}"))
                        .help("write a whole number below 2^31, in digits alone"))
                }
                _ if at > 0 => Err(fault(format!("{count} values of {what} are counted, and this line has {at}"))
                    .help("HPL would take 0 for the others; change the count above")),
                _ if word.is_empty() => Err(fault(format!("this line should hold {what}, and is empty"))
                    .help("HPL knows a line by its place, so remove it")),
                _ => Err(fault(format!("`{word}` stands where {what} should"))
                    .help("fill in a template; otherwise a line above is missing or extra")),
            }
        };
        (0..count).map(value).collect()
    }

    fn count(&mut self, what: &str) -> Result<usize, Diagnostic> {
        let count = self.values(1, 1, &format!("the number of values of {what}"))?[0] as usize;
        let too_many = || {
            Diagnostic::at_line(
                self.source,
                self.taken,
                format!("{count} values of {what} are counted, and HPL allows {MOST_VALUES}"),
            )
        };
        (count <= MOST_VALUES).then_some(count).ok_or_else(too_many)
    }

    fn list(&mut self, least: u32, what: &str) -> Result<Vec<u32>, Diagnostic> {
        let count = self.count(what)?;
        self.values(count, least, what)
    }

    /// Says which line seems to be missing, since the fault that it causes is further down.
    fn hint(&self) -> Option<String> {
        let text = self.lines.join("\n").to_uppercase();
        let mut absent = LANDMARKS.into_iter().filter(|(_, word)| !text.contains(word));
        let only = absent.next().filter(|_| absent.next().is_none());
        only.map(|(line, word)| {
            format!("no line mentions {word}, which belongs on line {line}; HPL knows each line by its place")
        })
    }
}

pub fn runs(source: &Source) -> Result<Vec<Run>, Diagnostic> {
    let mut reader = Reader { source, lines: source.text().trim_end().lines().take(2 * LINES).collect(), taken: 3 };
    let starts_with_number = |line: &&&str| line.trim_start().starts_with(|first: char| first.is_ascii_digit());
    if reader.lines.iter().filter(starts_with_number).count() < 4 && !source.text().starts_with("HPL") {
        let error =
            Diagnostic::error(Code::File, format!("{} is no `HPL.dat`, output of HPL or table of runs", source.name()));
        return Err(error.help("a CSV file needs the columns `N`, `NB`, `P` and `Q`"));
    }
    if reader.lines.len() < LINES {
        let error = Diagnostic::at_line(
            reader.source,
            reader.lines.len(),
            format!("the file ends here, and HPL reads {LINES} lines, so one or more are missing"),
        );
        return Err(Diagnostic { help: reader.hint(), ..error });
    }
    combinations(&mut reader).map_err(|error| {
        let hint = reader.hint().filter(|_| reader.taken > LANDMARKS[0].0);
        Diagnostic { help: hint.or(error.help.clone()), ..error }
    })
}

fn combinations(reader: &mut Reader<'_>) -> Result<Vec<Run>, Diagnostic> {
    reader.values(1, 0, "the output device")?;
    let (orders, blocks) = (reader.list(1, "N")?, reader.list(1, "NB")?);
    let is_column_major = reader.values(1, 0, "PMAP")?[0] == 1;
    let grids = reader.count("P and Q")?;
    let (rows, columns) = (reader.values(grids, 1, "P")?, reader.values(grids, 1, "Q")?);
    let place = format!("{}:{}", reader.source.name(), reader.taken);
    reader.taken += 1;
    let threshold = reader.lines[reader.taken - 1].split_whitespace().next().unwrap_or_default();
    threshold.parse::<f64>().map_err(|_| {
        Diagnostic::at_line(reader.source, reader.taken, format!("`{threshold}` stands where the threshold should"))
    })?;
    let (panels, stops, splits) = (reader.list(0, "PFACT")?, reader.list(1, "NBMIN")?, reader.list(2, "NDIV")?);
    let (recursions, broadcasts, depths) =
        (reader.list(0, "RFACT")?, reader.list(0, "BCAST")?, reader.list(0, "DEPTH")?);
    for what in ["SWAP", "the swapping threshold", "the form of L1", "the form of U", "equilibration", "the alignment"]
    {
        reader.values(1, 0, what)?;
    }

    // In the order in which HPL runs them, the last changing fastest.
    let grid_places: Vec<u32> = (0..grids as u32).collect();
    let axes = [&grid_places, &orders, &blocks, &depths, &broadcasts, &recursions, &panels, &stops, &splits];
    let count: f64 = axes.iter().map(|axis| axis.len() as f64).product();
    if count > MOST_RUNS as f64 {
        return Err(Diagnostic::error(
            Code::Limit,
            format!("{} asks for {count} runs, and the most is {MOST_RUNS}", reader.source.name()),
        ));
    }
    let run = |mut number: usize| {
        let mut chosen = [0; 9];
        for (value, axis) in chosen.iter_mut().zip(axes).rev() {
            (*value, number) = (axis[number % axis.len()], number / axis.len());
        }
        let [grid, n, nb, depth, broadcast, recursion, panel, stop, split] = chosen;
        let letter = |method: u32| ['L', 'C', 'R'][method.min(2) as usize];
        let variant = format!(
            "W{}{depth}{broadcast}{}{split}{}{stop}",
            if is_column_major { 'C' } else { 'R' },
            letter(recursion),
            letter(panel)
        );
        let sizes = [n, nb, rows[grid as usize], columns[grid as usize]];
        Ok(Run { variant, ..Run::new(sizes, depth, is_column_major, place.clone())? })
    };
    (0..count as usize).map(run).collect()
}
