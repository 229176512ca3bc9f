//! The steps as columns of numbers.

use std::collections::BTreeSet;
use std::fmt::Write;

use foldhash::HashMap;
use superstep_core::Operation;

use super::run::Run;
use super::schedule::Turn;

/// One CSV file.
pub(super) struct Table<'a> {
    pub name: &'static str,
    /// What its rows are.
    pub about: &'static str,
    pub columns: Vec<(&'static str, &'a [f64])>,
}

impl Table<'_> {
    pub fn csv(&self) -> String {
        let mut text = self.columns.iter().map(|(heading, _)| *heading).collect::<Vec<_>>().join(",");
        for row in 0..self.columns[0].1.len() {
            for (at, (_, values)) in self.columns.iter().enumerate() {
                _ = write!(text, "{}{}", if at == 0 { '\n' } else { ',' }, values[row]);
            }
        }
        text + "\n"
    }
}

/// Each list is the column of its name. Times are whole nanoseconds, and collectives count from 1, so that 0 is none.
pub(super) struct Tables<'a> {
    run: &'a Run,
    columns: Columns,
    /// The first row of each list of sends.
    known_sends: HashMap<Vec<[u64; 3]>, usize>,
    /// The number of each collective, by its communicator, operation, root and size.
    known_collectives: HashMap<(usize, Operation, usize, u64), usize>,
    pub operations: BTreeSet<Operation>,
}

#[derive(Default)]
struct Columns {
    messages: Vec<f64>,
    of_all: Vec<f64>,
    of_some: Vec<f64>,

    before: Vec<f64>,
    first: Vec<f64>,
    sends: Vec<f64>,
    after: Vec<f64>,
    joins: Vec<f64>,
    beside: Vec<f64>,

    pause: Vec<f64>,
    peer: Vec<f64>,
    bytes: Vec<f64>,

    operation: Vec<f64>,
    size: Vec<f64>,
    root: Vec<f64>,
}

fn nanoseconds(seconds: f64) -> f64 {
    (seconds * 1e9).round()
}

impl<'a> Tables<'a> {
    pub fn new(run: &'a Run) -> Tables<'a> {
        let (known_sends, known_collectives, operations) = Default::default();
        Tables { run, columns: Columns::default(), known_sends, known_collectives, operations }
    }

    pub fn add(&mut self, turns: &[Turn]) {
        let run = self.run;
        let is_of_all = |&at: &usize| run.groups[run.collectives[at].communicator].len() == turns.len();
        let of_all = turns[0].collective.filter(is_of_all).map(|collective| self.number(collective));
        for turn in turns {
            self.add_sends(turn);
            let joins = turn.collective.filter(|_| of_all.is_none()).map_or(0.0, |collective| self.number(collective));
            self.columns.joins.push(joins);
            self.columns.beside.push(nanoseconds(turn.beside));
        }
        let has_groups = of_all.is_none() && turns.iter().any(|turn| turn.collective.is_some());
        self.columns.messages.push(turns.iter().map(|turn| turn.sends.len() as f64).sum());
        self.columns.of_all.push(of_all.unwrap_or(0.0));
        self.columns.of_some.push(f64::from(has_groups));
    }

    /// Short pauses between sends go before them all, so that the lists of one loop's passes come out equal.
    fn add_sends(&mut self, turn: &Turn) {
        let mut pauses: Vec<f64> = turn.sends.iter().map(|&(seconds, ..)| seconds).collect();
        let (mut kept, mut moved) = (0, 0.0);
        for at in 1..pauses.len() {
            moved += pauses[at];
            if moved > self.run.negligible {
                (kept, moved) = (at, 0.0);
            } else {
                pauses[kept] += std::mem::take(&mut pauses[at]);
            }
        }
        let (before, after) =
            pauses.first_mut().map_or((turn.compute, 0.0), |first| (std::mem::take(first), turn.compute));
        let row = |(&(_, peer, bytes), pause)| [nanoseconds(pause) as u64, peer as u64, bytes];
        let rows: Vec<[u64; 3]> = turn.sends.iter().zip(pauses).map(row).collect();

        let columns = &mut self.columns;
        let first = *self.known_sends.entry(rows).or_insert_with_key(|rows| {
            let first = if rows.is_empty() { 0 } else { columns.peer.len() };
            for (at, column) in [&mut columns.pause, &mut columns.peer, &mut columns.bytes].into_iter().enumerate() {
                column.extend(rows.iter().map(|row| row[at] as f64));
            }
            first
        });
        columns.before.push(nanoseconds(before));
        columns.first.push(first as f64);
        columns.sends.push(turn.sends.len() as f64);
        columns.after.push(nanoseconds(after));
    }

    fn number(&mut self, collective: usize) -> f64 {
        let own = &self.run.collectives[collective];
        let size = own.bytes / self.run.groups[own.communicator].len() as f64;
        let columns = &mut self.columns;
        let key = (own.communicator, own.operation, own.root, size.to_bits());
        *self.known_collectives.entry(key).or_insert_with(|| {
            self.operations.insert(own.operation);
            columns.operation.push(own.operation as usize as f64);
            columns.size.push(size);
            columns.root.push(own.root as f64);
            columns.root.len()
        }) as f64
    }

    pub fn steps(&self) -> usize {
        self.columns.messages.len()
    }

    /// Those that the run needs, with the columns that it needs.
    pub fn files(&self) -> Vec<Table<'_>> {
        let all = &self.columns;
        let is_used = |values: &[f64]| values.iter().any(|&value| value != 0.0);
        let (has_sends, operations) = (!all.peer.is_empty(), &self.operations);
        let table = |name, about, columns: &[(&'static str, _, bool)]| {
            let needed = columns.iter().filter(|(.., is_needed)| *is_needed);
            Table { name, about, columns: needed.map(|&(heading, values, _)| (heading, values)).collect() }
        };
        let steps = [
            ("messages", &all.messages[..], has_sends),
            ("of_all", &all.of_all, is_used(&all.of_all)),
            ("of_some", &all.of_some, is_used(&all.of_some)),
        ];
        let turns = [
            ("before", &all.before[..], true),
            ("first", &all.first, has_sends),
            ("sends", &all.sends, has_sends),
            ("after", &all.after, has_sends),
            ("joins", &all.joins, is_used(&all.joins)),
            ("beside", &all.beside, is_used(&all.beside)),
        ];
        let sends = [
            ("pause", &all.pause[..], is_used(&all.pause)),
            ("peer", &all.peer, has_sends),
            ("bytes", &all.bytes, has_sends),
        ];
        let collectives = [
            ("operation", &all.operation[..], operations.len() > 1),
            ("size", &all.size, operations.iter().any(|&operation| operation != Operation::Barrier)),
            ("root", &all.root, is_used(&all.root)),
        ];
        let tables = [
            table("steps", "A row for each step.", &steps),
            table("turns", "A row for each rank in each step. Times are in nanoseconds.", &turns),
            table("sends", "Lists of sends, which turns share.", &sends),
            table(
                "collectives",
                "A row for each distinct collective. The other tables count them from 1.",
                &collectives,
            ),
        ];
        tables.into_iter().filter(|table| !table.columns.is_empty()).collect()
    }
}
