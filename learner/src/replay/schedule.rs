//! Which sends and collectives make up each step.

use superstep_recorder::Result;

use super::run::{Run, Segment, Send};
use super::{MOST_STEPS_TIMES_RANKS, too_long};

/// How often a send or a rank may be looked at, which is about a second's work.
const MOST_WORK: usize = 200_000_000;

/// What one rank does in one step.
#[derive(Clone, Default)]
pub(super) struct Turn {
    /// The seconds before each send, its peer and its bytes.
    pub sends: Vec<(f64, usize, u64)>,
    /// The seconds after the last.
    pub compute: f64,
    pub collective: Option<usize>,
    /// The seconds beside the collective.
    pub beside: f64,
}

/// How far a rank has come. It has done the computing before its next send, or before its segment's end.
#[derive(Clone, Copy, Default)]
struct Cursor {
    segment: usize,
    sent: usize,
    /// Whether it has done the computing beside its segment's collective.
    has_overlapped: bool,
    /// The turn that has the computing after its segment's last send.
    computed_in: usize,
    /// Its time on a network that costs nothing.
    clock: f64,
    /// When the last message to it was sent.
    arrival: f64,
}

/// The messages of one segment, on a network that costs nothing.
#[derive(Clone, Copy, Default)]
struct Inbox {
    /// How many are yet to be sent.
    awaited: usize,
    /// When the last so far was sent.
    last: f64,
    /// The earliest end of the segment that they allow.
    end: f64,
}

struct Scheduler<'a> {
    run: &'a Run,
    cursors: Vec<Cursor>,
    /// Every rank's in each step so far, the one in hand included.
    turns: Vec<Turn>,
    /// For each rank's segments.
    inboxes: Vec<Vec<Inbox>>,
    has_run: Vec<bool>,
    work: usize,
}

/// Every rank's turn in the first step, then in the second, and so on.
pub(super) fn turns(run: &Run) -> Result<Vec<Turn>> {
    let ranks = run.ranks.len();
    let inbox = |segment: &Segment| Inbox { awaited: segment.awaited, ..Inbox::default() };
    let mut scheduler = Scheduler {
        run,
        cursors: vec![Cursor::default(); ranks],
        turns: vec![Turn::default(); ranks],
        inboxes: run.ranks.iter().map(|own| own.iter().map(inbox).collect()).collect(),
        has_run: vec![false; run.collectives.len()],
        work: 0,
    };
    (0..ranks).for_each(|rank| scheduler.compute(rank));
    for _ in 0..MOST_STEPS_TIMES_RANKS / ranks {
        (0..ranks).for_each(|rank| scheduler.pass_ended_segments(rank));
        if (0..ranks).all(|rank| scheduler.is_at_end(rank) && scheduler.is_last_segment(rank)) {
            return Ok(scheduler.turns);
        }
        scheduler.step()?;
        scheduler.turns.extend(std::iter::repeat_n(Turn::default(), ranks));
    }
    Err(too_long())
}

impl<'a> Scheduler<'a> {
    fn ranks(&self) -> std::ops::Range<usize> {
        0..self.cursors.len()
    }

    /// The place of a rank's turn in this step.
    fn now(&self, rank: usize) -> usize {
        self.turns.len() - self.cursors.len() + rank
    }

    fn turn(&mut self, rank: usize) -> &mut Turn {
        let now = self.now(rank);
        &mut self.turns[now]
    }

    fn segment(&self, rank: usize) -> &'a Segment {
        &self.run.ranks[rank][self.cursors[rank].segment]
    }

    /// The sends that are left in a rank's segment.
    fn held(&self, rank: usize) -> &'a [Send] {
        &self.segment(rank).sends[self.cursors[rank].sent..]
    }

    fn is_at_end(&self, rank: usize) -> bool {
        self.held(rank).is_empty()
    }

    fn is_last_segment(&self, rank: usize) -> bool {
        self.cursors[rank].segment + 1 == self.run.ranks[rank].len()
    }

    /// Whether a rank has all that it needs to start its next segment.
    fn can_go_on(&self, rank: usize) -> bool {
        self.is_at_end(rank)
            && !self.is_last_segment(rank)
            && self.inboxes[rank][self.cursors[rank].segment].awaited == 0
            && self.segment(rank).collective.is_none_or(|collective| self.has_run[collective])
    }

    /// The collective that a rank waits in.
    fn collective(&self, rank: usize) -> Option<usize> {
        self.segment(rank).collective.filter(|&collective| self.is_at_end(rank) && !self.has_run[collective])
    }

    fn members(&self, collective: usize) -> impl Iterator<Item = usize> + use<'a> {
        self.run.groups[self.run.collectives[collective].communicator].iter().map(|&rank| rank as usize)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work > MOST_WORK { Err(too_long()) } else { Ok(()) }
    }

    /// Runs a rank up to its next send, or to its segment's end.
    fn compute(&mut self, rank: usize) {
        let segment = self.segment(rank);
        let seconds = self.held(rank).first().map_or(segment.compute, |send| send.compute);
        self.turn(rank).compute += seconds;
        self.cursors[rank].computed_in = self.now(rank);
        self.cursors[rank].clock += seconds;
    }

    fn pass_ended_segments(&mut self, rank: usize) {
        self.cursors[rank].clock = self.time(rank);
        while self.can_go_on(rank) {
            let cursor = self.cursors[rank];
            // Of the computing between the waits, so much follows the last message as makes the segment end on time.
            let Inbox { last, end, .. } = self.inboxes[rank][cursor.segment];
            let earlier = &mut self.turns[cursor.computed_in].compute;
            let moved = earlier.min(end - last);
            *earlier -= moved;
            // A collective that ran before the rank came to it had nothing beside it.
            let beside = if cursor.has_overlapped { 0.0 } else { self.segment(rank).beside };
            self.turn(rank).compute += moved + beside;
            let clock = cursor.clock.max(end) + beside;
            self.cursors[rank] = Cursor { segment: cursor.segment + 1, clock, ..Cursor::default() };
            self.compute(rank);
        }
    }

    /// When a rank would leave this step as it stands.
    fn time(&self, rank: usize) -> f64 {
        self.cursors[rank].clock.max(self.cursors[rank].arrival)
    }

    fn send(&mut self, rank: usize) {
        let (&Send { peer, bytes, segment, followed_by, .. }, now) = (&self.held(rank)[0], self.cursors[rank].clock);
        let turn = self.turn(rank);
        turn.sends.push((std::mem::take(&mut turn.compute), peer, bytes));
        let Inbox { awaited, last, end } = &mut self.inboxes[peer][segment];
        (*awaited, *last, *end) = (awaited.saturating_sub(1), last.max(now), end.max(now + followed_by));
        self.cursors[peer].arrival = self.cursors[peer].arrival.max(now);
        self.cursors[rank].sent += 1;
        self.compute(rank);
    }

    fn step(&mut self) -> Result<()> {
        let counts = self.sends_that_are_awaited()?;
        for (rank, &count) in counts.iter().enumerate() {
            (0..count).for_each(|_| self.send(rank));
        }
        let mut has_progress = self.run_collectives() || counts.iter().any(|&count| count > 0);
        while !has_progress {
            if self.ranks().all(|rank| self.is_at_end(rank)) {
                self.break_deadlock();
                break;
            }
            self.send_early()?;
            has_progress = self.run_collectives()
                || self.ranks().any(|rank| self.can_go_on(rank))
                || self.ranks().all(|rank| self.is_at_end(rank));
        }
        Ok(())
    }

    /// How many sends each rank can make now, so that every receiver makes all of its own and then waits for them.
    fn sends_that_are_awaited(&mut self) -> Result<Vec<usize>> {
        let is_awaited = |send: &&Send| self.cursors[send.peer].segment == send.segment;
        let mut counts: Vec<usize> =
            self.ranks().map(|rank| self.held(rank).iter().take_while(is_awaited).count()).collect();
        self.spend(counts.len() + 4 * counts.iter().sum::<usize>())?;
        let mut senders = vec![Vec::new(); counts.len()];
        for (rank, &count) in counts.iter().enumerate() {
            self.held(rank)[..count].iter().enumerate().for_each(|(at, send)| senders[send.peer].push((rank, at)));
        }
        // A rank that is held before its wait holds those who send to it.
        let mut held: Vec<usize> = self.ranks().filter(|&rank| counts[rank] < self.held(rank).len()).collect();
        while let Some(receiver) = held.pop() {
            for (rank, at) in std::mem::take(&mut senders[receiver]) {
                counts[rank] = counts[rank].min(at);
                held.push(rank);
            }
        }
        Ok(counts)
    }

    /// Makes each send that would not hold its receiver up or, if there is none, the one that would do so least.
    fn send_early(&mut self) -> Result<()> {
        let delay = |this: &Self, rank: usize| {
            this.held(rank).first().map(|send| this.cursors[rank].clock - this.time(send.peer))
        };
        let least = self.ranks().filter_map(|rank| delay(self, rank)).fold(f64::INFINITY, f64::min);
        let allowed = least.max(self.run.negligible);
        let mut has_sent = true;
        while std::mem::take(&mut has_sent) {
            self.spend(4 * self.cursors.len())?;
            for rank in self.ranks() {
                while delay(self, rank).is_some_and(|delay| delay <= allowed) {
                    self.send(rank);
                    has_sent = true;
                }
            }
        }
        Ok(())
    }

    /// Runs each collective that all its ranks have come to, and says whether there was one.
    fn run_collectives(&mut self) -> bool {
        let mut has_any = false;
        for rank in self.ranks() {
            let Some(collective) = self.collective(rank) else { continue };
            let is_first = self.members(collective).next() == Some(rank);
            if is_first && self.members(collective).all(|member| self.collective(member) == Some(collective)) {
                self.run_collective(collective);
                has_any = true;
            }
        }
        has_any
    }

    fn run_collective(&mut self, collective: usize) {
        let start = self.members(collective).map(|rank| self.time(rank)).fold(0.0, f64::max);
        for rank in self.members(collective) {
            let is_there = self.collective(rank) == Some(collective);
            let beside = if is_there { self.segment(rank).beside } else { 0.0 };
            let turn = self.turn(rank);
            (turn.collective, turn.beside) = (Some(collective), beside);
            self.cursors[rank].clock = start.max(self.time(rank) + beside);
            self.cursors[rank].has_overlapped |= is_there;
        }
        self.has_run[collective] = true;
    }

    /// Every rank waits. So one has left a collective before another came to it, as the root of a broadcast may, and
    /// the earliest is run now. With no collective, a receive has no send that could come first, and is dropped.
    fn break_deadlock(&mut self) {
        let by_time = |a: &usize, b: &usize| self.time(*a).total_cmp(&self.time(*b));
        let earliest = self.ranks().filter(|&rank| self.collective(rank).is_some()).min_by(by_time);
        match earliest.and_then(|rank| self.collective(rank)) {
            Some(collective) => self.run_collective(collective),
            None => self.ranks().for_each(|rank| self.inboxes[rank][self.cursors[rank].segment].awaited = 0),
        }
    }
}
