//! A run as the segments between each rank's waits, with every send matched to the wait for it.

use std::collections::VecDeque;

use foldhash::HashMap;
use superstep_core::Operation;
use superstep_recorder::{self as recorder, Call, Event, Message, Recording, Result};

use super::{MOST_EVENTS, too_long};

/// The share of a segment's mean compute that is too little to matter where it stands.
const NEGLIGIBLE_SHARE: f64 = 0.05;

pub(super) struct Run {
    /// Each rank's. The last waits for the messages that were never received.
    pub ranks: Vec<Vec<Segment>>,
    pub collectives: Vec<Collective>,
    /// The world ranks of each communicator, in rising order.
    pub groups: Vec<Vec<u32>>,
    /// Seconds of compute that may be moved past a send.
    pub negligible: f64,
}

/// What a rank does up to a collective, or up to the end of a series of waits.
#[derive(Default)]
pub(super) struct Segment {
    pub sends: Vec<Send>,
    /// The seconds after the last of them, those between its waits included.
    pub compute: f64,
    /// The collective that it ends in, unless it ends in a wait.
    pub collective: Option<usize>,
    /// The seconds beside that collective.
    pub beside: f64,
    /// How many messages it waits for.
    pub awaited: usize,
}

pub(super) struct Send {
    /// The seconds before it.
    pub compute: f64,
    pub peer: usize,
    pub bytes: u64,
    /// The peer's segment that waits for it.
    pub segment: usize,
    /// The seconds that the peer computes in that segment after it has it.
    pub followed_by: f64,
    /// The communicator and the tag.
    envelope: (u32, u32),
}

/// One call by all of a communicator's ranks.
pub(super) struct Collective {
    pub operation: Operation,
    pub communicator: usize,
    /// The sum of its ranks' sizes.
    pub bytes: f64,
    /// As a place in its group.
    pub root: usize,
}

/// For a sender, a receiver and an envelope, each receive in order: its segment, and that segment's compute before it.
type Waits = HashMap<(usize, usize, (u32, u32)), VecDeque<(usize, f64)>>;

impl Run {
    pub fn read(recording: &Recording) -> Result<Run> {
        let events = events(recording)?;
        let sorted = |communicator: &recorder::Communicator| {
            let mut members = communicator.members.clone();
            members.sort_unstable();
            members
        };
        let groups = recording.communicators.iter().map(sorted).collect();
        let run = Run { ranks: Vec::new(), collectives: Vec::new(), groups, negligible: negligible(&events) };
        let mut cutter = Cutter { recording, run, waits: Waits::default(), known: HashMap::default() };
        events.into_iter().enumerate().for_each(|(rank, own)| cutter.cut(rank, &own));

        let Cutter { mut run, mut waits, .. } = cutter;
        for rank in 0..run.ranks.len() {
            let mut segments = std::mem::take(&mut run.ranks[rank]);
            for send in segments.iter_mut().flat_map(|segment| &mut segment.sends) {
                let wait = waits.get_mut(&(rank, send.peer, send.envelope)).and_then(VecDeque::pop_front);
                let (at, before) = wait.unwrap_or((run.ranks[send.peer].len() - 1, f64::INFINITY));
                let segment = &mut run.ranks[send.peer][at];
                (send.segment, send.followed_by) = (at, (segment.compute - before).max(0.0));
                segment.awaited += 1;
            }
            run.ranks[rank] = segments;
        }
        Ok(run)
    }
}

/// Each rank's events, without those that cost nothing in a model. Their compute goes to the next.
fn events(recording: &Recording) -> Result<Vec<Vec<Event>>> {
    let (mut all, mut count) = (Vec::new(), 0);
    for rank in 0..recording.ranks {
        let (mut own, mut compute) = (Vec::new(), 0.0);
        for event in recording.events(rank)? {
            let event = event?;
            compute += event.compute;
            match event.call {
                Call::SendToNobody => {}
                Call::Send(message) | Call::Receive(message) if message.peer == rank => {}
                _ if count == MOST_EVENTS => return Err(too_long()),
                _ => {
                    own.push(Event { compute: std::mem::take(&mut compute), ..event });
                    count += 1;
                }
            }
        }
        all.push(own);
    }
    Ok(all)
}

/// It is set by the computations between exchanges, and so not by one long set-up nor by many short waits.
fn negligible(events: &[Vec<Event>]) -> f64 {
    let is_wait = |event: &Event| matches!(event.call, Call::Receive(_));
    let mut stretches = Vec::new();
    for own in events {
        let parts = own.chunk_by(|before, next| is_wait(next) || matches!(before.call, Call::Send(_)));
        stretches.extend(parts.map(|part| part.iter().map(|event| event.compute).sum::<f64>()));
    }
    // The longest twentieth is left out.
    stretches.sort_by(f64::total_cmp);
    stretches.truncate(stretches.len() - stretches.len().div_ceil(20));
    NEGLIGIBLE_SHARE * stretches.iter().sum::<f64>() / stretches.len().max(1) as f64
}

struct Cutter<'a> {
    recording: &'a Recording,
    run: Run,
    waits: Waits,
    /// The place in the run's collectives of each communicator's first call, its second, and so on.
    known: HashMap<(u32, usize, Operation), usize>,
}

impl Cutter<'_> {
    fn cut(&mut self, rank: usize, events: &[Event]) {
        let (mut segments, mut open) = (Vec::new(), Segment::default());
        let mut calls = HashMap::<u32, usize>::default();
        // Non-blocking collectives, each with its site.
        let mut started = VecDeque::new();
        let mut is_waiting = false;
        for event in events {
            let is_wait = matches!(event.call, Call::Receive(_));
            if std::mem::replace(&mut is_waiting, is_wait) && !is_wait {
                segments.push(std::mem::take(&mut open));
            }
            open.compute += event.compute;
            let mut end =
                |open: &mut Segment, collective| segments.push(Segment { collective, ..std::mem::take(open) });
            match event.call {
                Call::Send(Message { peer, communicator, tag, bytes }) => {
                    let (compute, envelope) = (std::mem::take(&mut open.compute), (communicator, tag));
                    open.sends.push(Send {
                        compute,
                        peer: peer as usize,
                        bytes,
                        segment: 0,
                        followed_by: 0.0,
                        envelope,
                    });
                }
                Call::Receive(Message { peer, communicator, tag, .. }) => {
                    let waits = self.waits.entry((peer as usize, rank, (communicator, tag))).or_default();
                    waits.push_back((segments.len(), open.compute));
                }
                Call::Collective(call) => match self.collective(call, calls.entry(call.communicator).or_default()) {
                    collective if call.is_non_blocking => started.push_back((event.site, collective)),
                    None => {}
                    collective => end(&mut open, collective),
                },
                Call::Completion { started_at } => {
                    let at = started.iter().position(|&(site, _)| site == started_at);
                    if let Some((_, Some(collective))) = at.and_then(|at| started.remove(at)) {
                        if self.run.collectives[collective].operation != Operation::Barrier {
                            (open.beside, open.compute) = (event.compute, (open.compute - event.compute).max(0.0));
                        }
                        end(&mut open, Some(collective));
                    }
                }
                Call::SendToNobody | Call::Finalize => {}
            }
        }
        let never_completed = started.into_iter().filter(|(_, collective)| collective.is_some());
        segments.extend(never_completed.map(|(_, collective)| Segment { collective, ..std::mem::take(&mut open) }));
        segments.push(open);
        self.run.ranks.push(segments);
    }

    /// Adds one rank's part to the collective that follows so many `earlier` ones on its communicator.
    fn collective(&mut self, call: recorder::Collective, earlier: &mut usize) -> Option<usize> {
        let communicator = call.communicator as usize;
        let (members, group) = (&self.recording.communicators[communicator].members, &self.run.groups[communicator]);
        if members.len() < 2 {
            return None;
        }
        let collectives = &mut self.run.collectives;
        let at = *self.known.entry((call.communicator, *earlier, call.operation)).or_insert_with(|| {
            let root = members.get(call.root as usize).and_then(|root| group.binary_search(root).ok());
            collectives.push(Collective {
                operation: call.operation,
                communicator,
                bytes: 0.0,
                root: root.unwrap_or(0),
            });
            collectives.len() - 1
        });
        collectives[at].bytes += call.bytes;
        *earlier += 1;
        Some(at)
    }
}
