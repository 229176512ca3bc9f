//! One pass over a recording's events.

use std::collections::BTreeMap;

use foldhash::HashMap;
use superstep_recorder::{Call, Collective, Event, Message, Recording, Result};

use super::{Pair, Place, Position, Role, Run, Succession, Tally, Traffic, Visits};

/// A multigrid with more levels than this is not told from sizes that vary freely.
const MOST_LEVELS: usize = 20;
/// How much a face may shrink from one level to the next: less than twice with its ghost cells, and 8 times in 4D.
const SHRINKING: std::ops::RangeInclusive<f64> = 1.3..=8.5;

/// The places of all runs so far.
#[derive(Default)]
pub struct Places {
    pub all: Vec<Place>,
    known: HashMap<Place, usize>,
}

/// A message, by its pair and its number among theirs.
type Numbered = (Pair, u64);

struct Reader<'a> {
    recording: &'a Recording,
    places: &'a mut Places,
    place_of_site: HashMap<(u32, Role), usize>,
    tallies: Vec<Tally>,
    /// The first message that each place sent to each peer, and the first that each place got from each.
    first_sent: HashMap<Numbered, usize>,
    first_received: Vec<(Numbered, usize)>,
    /// A place whose first call was the collective of this number on this communicator.
    first_called: HashMap<(Role, u32, u64), usize>,
}

/// The rank that is being read.
#[derive(Default)]
struct Rank {
    rank: u32,
    position: Position,
    events: u64,
    previous: Option<usize>,
    is_sending: bool,
    /// Computing that led up to calls with no cost.
    carried: f64,
    /// Computing since the last collective of all ranks.
    unjoined: f64,
    visits: HashMap<usize, Visiting>,
    traffic: HashMap<(usize, u32), Traffic>,
    successions: HashMap<(usize, usize), Succession>,
    /// Messages so far by role and peer, and collectives by role and communicator.
    numbers: HashMap<(Role, u32), u64>,
    /// The place of each site's non-blocking collective.
    started: HashMap<u32, usize>,
}

#[derive(Default)]
struct Visiting {
    visits: Visits,
    first_compute: f64,
    /// The sum of the squares of what led up to each call.
    squares: f64,
    /// The first peer, and the sizes that it got.
    sizes: Option<(u32, Vec<u64>)>,
}

pub fn run(recording: &Recording, places: &mut Places, proceed: &dyn Fn(f64) -> Result<()>) -> Result<Run> {
    let mut reader = Reader {
        recording,
        places,
        place_of_site: HashMap::default(),
        tallies: Vec::new(),
        first_sent: HashMap::default(),
        first_received: Vec::new(),
        first_called: HashMap::default(),
    };
    let mut setup = Vec::new();
    for rank in 0..recording.ranks {
        proceed(f64::from(rank) / f64::from(recording.ranks))?;
        let mut own = Rank { rank, ..Rank::default() };
        for event in recording.events(rank)? {
            reader.take(&mut own, event?);
        }
        setup.push(reader.finish(own));
    }
    for (message, place) in &reader.first_received {
        if let Some(&sender) = reader.first_sent.get(message) {
            *reader.tallies[*place].partners.entry(sender).or_default() += 1;
        }
    }
    Ok(Run {
        ranks: recording.ranks,
        nodes: recording.nodes,
        placement: recording.placement,
        params: recording.params.values().copied().collect(),
        clock: recording.clock,
        communicators: recording.communicators.clone(),
        tallies: reader.tallies,
        setup,
    })
}

impl Reader<'_> {
    fn place(&mut self, site: u32, role: Role) -> usize {
        *self.place_of_site.entry((site, role)).or_insert_with(|| {
            let place = Place { site: self.recording.sites[site as usize].clone(), role };
            let Places { all, known } = self.places;
            let at = *known.entry(place.clone()).or_insert(all.len());
            all.extend((at == all.len()).then_some(place));
            self.tallies.resize(all.len(), Tally::default());
            at
        })
    }

    fn take(&mut self, own: &mut Rank, Event { site, compute, call, .. }: Event) {
        own.carried += compute;
        own.unjoined += compute;
        match call {
            Call::Send(message) if message.peer == own.rank => {
                let place = self.place(site, Role::Send);
                self.tallies[place].sends_to_itself = true;
            }
            Call::SendToNobody => {
                let place = self.place(site, Role::Send);
                self.tallies[place].sends_to_nobody = true;
            }
            Call::Send(message) => self.send(own, site, message),
            Call::Receive(message) if message.peer != own.rank => self.receive(own, site, message),
            Call::Collective(collective) => self.collective(own, site, collective),
            Call::Completion { started_at } => {
                if let Some(visiting) = own.started.get(&started_at).and_then(|place| own.visits.get_mut(place)) {
                    visiting.visits.overlapped += own.carried;
                    visiting.visits.compute += std::mem::take(&mut own.carried);
                }
            }
            Call::Receive(_) | Call::Finalize => {}
        }
    }

    fn send(&mut self, own: &mut Rank, site: u32, message: Message) {
        let place = self.place(site, Role::Send);
        let starts_a_round = !std::mem::replace(&mut own.is_sending, true);
        let compute = own.carried;
        let visiting = own.visit(place, false);
        visiting.visits.rounds += u64::from(starts_a_round);
        let (peer, sizes) = visiting.sizes.get_or_insert_with(|| (message.peer, Vec::new()));
        visiting.visits.between += if *peer == message.peer { 0.0 } else { compute };
        if *peer == message.peer && sizes.len() <= MOST_LEVELS && !sizes.contains(&message.bytes) {
            sizes.push(message.bytes);
        }
        if let Some(number) = own.count(place, Role::Send, message.peer, message.bytes as f64) {
            self.first_sent.insert(((own.rank, message.peer), number), place);
        }
    }

    fn receive(&mut self, own: &mut Rank, site: u32, message: Message) {
        let place = self.place(site, Role::Receive);
        let follows_a_send = std::mem::take(&mut own.is_sending);
        own.visit(place, follows_a_send);
        if let Some(number) = own.count(place, Role::Receive, message.peer, message.bytes as f64) {
            self.first_received.push((((message.peer, own.rank), number), place));
        }
    }

    fn collective(&mut self, own: &mut Rank, site: u32, collective: Collective) {
        let role = Role::Collective(collective.operation);
        let place = self.place(site, role);
        own.is_sending = false;
        let pass = own.visit(place, false).visits.count as usize - 1;
        if let Some(number) = own.count(place, role, collective.communicator, collective.bytes) {
            let partner = *self.first_called.entry((role, collective.communicator, number)).or_insert(place);
            *self.tallies[place].partners.entry(partner).or_default() += 1;
        }
        self.tallies[place].is_varying |= collective.is_varying;
        if collective.is_non_blocking {
            own.started.insert(site, place);
        }
        if self.recording.communicators[collective.communicator as usize].members.len() == self.recording.ranks as usize
        {
            own.position = Position { collectives: own.position.collectives + 1, events_since: 0 };
            if !collective.is_non_blocking {
                self.tallies[place].pace.add(own.rank as usize, pass, std::mem::take(&mut own.unjoined));
            }
        }
    }

    /// Adds a rank to the tallies, and gives its seconds of setup.
    fn finish(&mut self, own: Rank) -> f64 {
        let mut setup = own.carried;
        for (place, Visiting { mut visits, first_compute, squares, sizes }) in BTreeMap::from_iter(own.visits) {
            // What comes before a loop is no part of its first pass.
            if visits.count > 1 {
                // A pass may make several calls here, of which only the first follows its computing.
                let later = visits.compute - first_compute;
                let typical = if later > 0.0 { (squares - first_compute.powi(2)).max(0.0) / later } else { 0.0 };
                let excess = first_compute - typical.min(first_compute.max(later / (visits.count - 1) as f64));
                visits.compute -= excess;
                visits.overlapped = visits.overlapped.min(visits.compute);
                visits.between = visits.between.min(visits.compute);
                setup += excess;
            }
            visits.first_peer = sizes.as_ref().map_or(0, |(peer, _)| *peer);
            let tally = &mut self.tallies[place];
            tally.visits.insert(own.rank, visits);
            tally.levels = tally.levels.max(sizes.map_or(0, |(_, sizes)| levels(sizes)));
        }
        for ((place, other), traffic) in own.traffic {
            let tally = &mut self.tallies[place];
            match self.places.all[place].role {
                Role::Send => *tally.pairs.entry((own.rank, other)).or_default() += traffic,
                Role::Collective(_) => *tally.calls.entry(other).or_default() += traffic,
                Role::Receive => {}
            }
        }
        for ((previous, place), succession) in own.successions {
            *self.tallies[place].predecessors.entry(previous).or_default() += succession;
        }
        setup
    }
}

impl Rank {
    fn visit(&mut self, place: usize, is_overlapped: bool) -> &mut Visiting {
        let compute = std::mem::take(&mut self.carried);
        self.position.events_since += 1;
        self.events += 1;
        let visiting = self.visits.entry(place).or_insert_with(|| Visiting {
            visits: Visits { first: self.position, span: [self.events; 2], ..Visits::default() },
            first_compute: compute,
            ..Visiting::default()
        });
        // The start of the run counts as a place of its own.
        let previous = self.previous.replace(place).unwrap_or(usize::MAX);
        let later_seconds = if visiting.visits.count > 0 { compute } else { 0.0 };
        *self.successions.entry((previous, place)).or_default() +=
            Succession { count: 1, seconds: compute, later_seconds };
        visiting.visits.count += 1;
        visiting.visits.span[1] = self.events;
        visiting.squares += compute * compute;
        visiting.visits.compute += compute;
        visiting.visits.overlapped += if is_overlapped { compute } else { 0.0 };
        visiting
    }

    /// Counts a call with a peer or a communicator. If it is the place's first with that, this gives its number among all.
    fn count(&mut self, place: usize, role: Role, other: u32, bytes: f64) -> Option<u64> {
        let number = self.numbers.entry((role, other)).or_default();
        *number += 1;
        let traffic = self.traffic.entry((place, other)).or_default();
        *traffic += Traffic { count: 1.0, bytes };
        (traffic.count == 1.0).then_some(*number)
    }
}

fn levels(mut sizes: Vec<u64>) -> usize {
    sizes.sort_unstable();
    let shrinks = sizes.windows(2).all(|pair| SHRINKING.contains(&(pair[1] as f64 / pair[0] as f64)));
    if shrinks && sizes.len() <= MOST_LEVELS { sizes.len() } else { 1 }
}
