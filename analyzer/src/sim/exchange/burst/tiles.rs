//! Laying out the bursts and inboxes of a few consecutive ranks side by side, once for each kind of such a *tile*.

use std::ops::Range;
use std::sync::Arc;

use super::drains::Drains;
use super::kinds::Kinds;
use super::nodes::Load;
use super::senders::Flight;
use super::sorted::Sorted;
use super::{LANES, Lanes, NEVER, lanes};
use crate::Result;
use crate::base::catalog::Catalog;
use crate::base::memory::{allocated, push};
use crate::base::numbers::{max, min};
use crate::base::quota::steps;
use crate::network::Flow;
use crate::network::loggp::Cost;
use crate::profile::{Tiled, Way};
use crate::state::RunConfig;

pub struct Bursts {
    /// For each tile of ranks, its place in `tiles`.
    pub(super) kinds: Arc<[u32]>,
    pub(super) tiles: Vec<Tile>,
    pub(super) slots: Vec<Slot>,
    pub(super) arrivals: Vec<Arrivals>,
    pub(super) holds: Vec<Hold>,
    pub(super) is_capped: bool,
    pub(super) has_held: bool,
    /// By [`Way`], how long each rank keeps a link that its node shares.
    pub(super) demand: Option<[Arc<Tiled>; 2]>,
    pub(super) drains: Option<Drains>,
    /// What every rank pays as `o`, if that is the same.
    pub(super) common_overhead: Option<f64>,
    steps: u64,
}

#[repr(align(64))]
pub(super) struct Tile {
    /// How long after the start of the burst those clocks are free.
    pub cpu: Lanes,
    pub tx: Lanes,
    /// The sum of `o` over what each gets, and the least spare time.
    pub receiving: Lanes,
    pub spare: Lanes,
    /// The most that each can lose to sharers in receiving.
    pub lost: Lanes,
    /// How long after the start its last held message arrives, if its receiver has entered.
    pub released: Lanes,
    /// The sum of `o` over what it sends and gets.
    pub overhead: Lanes,
    pub slots: Range<usize>,
    pub holds: Range<usize>,
}

/// A peer of each lane, by how far it is from the lane's own rank.
#[derive(Clone, Copy)]
pub(super) struct Peers {
    offsets: [i32; LANES],
    are_in_a_row: bool,
}

/// One message to each lane.
pub(super) struct Slot {
    pub senders: Peers,
    /// A place in [`Bursts::arrivals`].
    pub arrivals: u32,
}

/// When a slot's messages arrive, counted from the starts of their bursts.
#[repr(align(64))]
pub(super) struct Arrivals {
    /// That and the service time, on the real clocks and then on each set of the cap.
    pub sets: [[Lanes; 2]; 3],
    pub latency: Lanes,
    /// 0 for a message above the eager limit, and otherwise [`NEVER`].
    pub held: Lanes,
}

/// One held message from each lane.
pub(super) struct Hold {
    pub receivers: Peers,
    /// 0 for a lane that has one, and otherwise [`NEVER`].
    pub held: Lanes,
}

impl Peers {
    pub const OWN: Peers = Peers { offsets: [0; LANES], are_in_a_row: true };

    /// The peers' `clocks`, for the tile that starts at this place in them.
    #[inline(always)]
    pub fn read(&self, clocks: &[f64], start: usize) -> Lanes {
        let place = |lane: usize| (start + lane).wrapping_add_signed(self.offsets[lane] as isize);
        if self.are_in_a_row {
            let row = &clocks[place(0)..][..LANES];
            lanes(|lane| row[lane])
        } else {
            lanes(|lane| clocks[place(lane)])
        }
    }

    /// A lane that has none takes that of another where all the others agree, and otherwise its own rank.
    pub fn new(offsets: [Option<i32>; LANES]) -> Peers {
        let mut known = offsets.into_iter().flatten();
        let common = known.next().filter(|&first| known.all(|offset| offset == first));
        Peers { offsets: offsets.map(|offset| offset.or(common).unwrap_or(0)), are_in_a_row: common.is_some() }
    }
}

impl Arrivals {
    fn new(flights: [Option<&Flight>; LANES], slowdown: f64) -> Arrivals {
        let of = |absent: f64, figure: &dyn Fn(&Flight) -> f64| lanes(|lane| flights[lane].map_or(absent, figure));
        let set = |times: fn(&Flight) -> (f64, f64)| {
            let service = |flight: &Flight| Cost { wire: times(flight).1, ..flight.cost.slowed(slowdown) }.service();
            [of(NEVER, &|flight| times(flight).0), of(0.0, &service)]
        };
        Arrivals {
            sets: [
                set(|flight| (flight.arrival, flight.cost.wire)),
                set(|flight| (flight.arrivals.alone, flight.wires.receiving().alone)),
                set(|flight| (flight.arrivals.by_statement, flight.wires.receiving().by_statement)),
            ],
            latency: of(0.0, &|flight| flight.cost.latency),
            held: of(NEVER, &|flight| if flight.cost.is_held { 0.0 } else { NEVER }),
        }
    }
}

impl Sorted<'_> {
    fn messages(&self, rank: usize, way: Way) -> Vec<(i32, u32)> {
        self.items(rank, way).iter().map(|item| self.message(rank, way, item)).collect()
    }

    /// All that the tile of these `ranks` depends on.
    #[inline(always)]
    fn write_key(&self, ranks: Range<usize>, key: &mut Vec<u32>) {
        key.clear();
        key.push(ranks.len() as u32);
        for list in self.list_of.iter().chain([&self.senders.kind_of]) {
            key.extend_from_slice(&list[ranks.clone()]);
        }
        if self.nodes.kinds.len() > 1 {
            key.extend(ranks.clone().map(|rank| self.nodes.kind_of(rank)));
        }
        if self.senders.bursts.len() > 1 {
            for rank in ranks {
                key.extend(self.items(rank, Way::In).iter().map(|item| self.sender(rank, item)));
            }
        }
    }
}

/// The lists that tiles point into.
#[derive(Default)]
struct Parts {
    slots: Vec<Slot>,
    arrivals: Catalog<[Option<u32>; LANES], Arrivals>,
    holds: Vec<Hold>,
    demand: [Vec<Lanes>; 2],
}

impl Tile {
    fn new(sorted: &Sorted<'_>, ranks: Range<usize>, parts: &mut Parts) -> Tile {
        let Sorted { nodes, senders, slowdown, .. } = sorted;
        let rank = |lane: usize| Some(ranks.start + lane).filter(|rank| ranks.contains(rank));
        let [inboxes, mut outboxes]: [[Vec<(i32, u32)>; LANES]; 2] = [Way::In, Way::Out]
            .map(|way| std::array::from_fn(|lane| rank(lane).map_or_else(Vec::new, |rank| sorted.messages(rank, way))));
        let flight = |number: u32| &senders.flights[number as usize];
        let fold = |lists: &[Vec<(i32, u32)>; LANES], first: f64, step: &dyn Fn(f64, &Flight) -> f64| {
            lanes(|lane| lists[lane].iter().fold(first, |so_far, &(_, number)| step(so_far, flight(number))))
        };
        let [receiving, sending] =
            [&inboxes, &outboxes].map(|lists| fold(lists, 0.0, &|sum, own| sum + own.cost.slowed(*slowdown).overhead));
        let demand = [&inboxes, &outboxes]
            .map(|lists| fold(lists, 0.0, &|sum, own| if own.leaves_node { sum + own.cost.occupancy } else { sum }));
        parts.demand.iter_mut().zip(demand).for_each(|(all, own)| push(all, own));
        let lost_sending = fold(&inboxes, 0.0, &|most, own| max(most, own.lost));
        let beside = |lane: usize, rank: usize| {
            let (node, own) = (&nodes.kinds[nodes.kind_of(rank) as usize], demand[Way::In as usize][lane]);
            node.loads(Load::Seconds, Way::In).moved_with(own) - own
        };

        let rows = |lists: &[Vec<(i32, u32)>; LANES]| -> Vec<(Peers, [Option<u32>; LANES])> {
            let row = |nth: usize| {
                let row = lists.each_ref().map(|list| list.get(nth));
                (Peers::new(row.map(|own| Some(own?.0))), row.map(|own| Some(own?.1)))
            };
            (0..lists.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
        };
        let (first_slot, first_hold) = (parts.slots.len(), parts.holds.len());
        for (senders, numbers) in rows(&inboxes) {
            let arrivals =
                parts.arrivals.number(&numbers, || Arrivals::new(numbers.map(|own| own.map(flight)), *slowdown));
            push(&mut parts.slots, Slot { senders, arrivals });
        }
        outboxes.iter_mut().for_each(|list| list.retain(|&(_, number)| flight(number).cost.is_held));
        for (receivers, numbers) in rows(&outboxes) {
            push(&mut parts.holds, Hold { receivers, held: numbers.map(|own| own.map_or(NEVER, |_| 0.0)) });
        }
        let burst = |lane| rank(lane).map(|rank| &senders.bursts[senders.kind_of[rank] as usize]);
        Tile {
            cpu: lanes(|lane| burst(lane).map_or(NEVER, |burst| burst.cpu)),
            tx: lanes(|lane| burst(lane).map_or(NEVER, |burst| burst.tx)),
            receiving,
            spare: fold(&inboxes, f64::INFINITY, &|least, own| min(least, own.cost.slowed(*slowdown).spare())),
            lost: lanes(|lane| rank(lane).map_or(0.0, |rank| max(beside(lane, rank), lost_sending[lane]))),
            released: fold(&outboxes, NEVER, &|last, own| max(last, own.arrival)),
            overhead: lanes(|lane| sending[lane] + receiving[lane]),
            slots: first_slot..parts.slots.len(),
            holds: first_hold..parts.holds.len(),
        }
    }
}

impl Bursts {
    /// For ranks that all have this `slowdown`.
    pub fn new(kinds: &mut Kinds, config: &RunConfig<'_>, slowdown: f64) -> Result<(Bursts, Flow)> {
        let (RunConfig { placement, quota, .. }, ranks) = (*config, config.ranks() as usize);
        quota.spend(4 * steps::SETUP + 3 * steps::RANK * ranks as u64 + 2 * kinds.messages as u64)?;
        let sorted = Sorted::new(kinds, config, slowdown)?;
        let any = |holds: fn(&Flight) -> bool| sorted.senders.flights.iter().any(holds);
        let is_capped = any(|flight| flight.wires.may_cap(&flight.cost));
        let has_held = any(|flight| flight.cost.is_held);
        let uses_shared_links =
            placement.shares_nodes() && any(|flight| flight.leaves_node && flight.cost.occupancy > 0.0);

        let (mut tiles, mut parts, mut key) = (Catalog::<[u32], Tile>::default(), Parts::default(), Vec::new());
        let (mut kinds, mut memory, mut counted) = (Vec::with_capacity(ranks.div_ceil(LANES)), quota.reserve(0)?, 0);
        let (mut steps, mut overheads) = (0, [f64::INFINITY, 0.0]);
        for own in (0..ranks).step_by(LANES).map(|first| first..ranks.min(first + LANES)) {
            sorted.write_key(own.clone(), &mut key);
            let number = tiles.number(&key, || Tile::new(&sorted, own.clone(), &mut parts));
            let tile = &tiles[number];
            if tiles.entries().len() > counted {
                counted += 1;
                quota.spend(2 * steps::SETUP + steps::SETTINGS * (tile.slots.len() + tile.holds.len()) as u64)?;
                let Parts { slots, arrivals, holds, demand } = &parts;
                quota.resize(
                    &mut memory,
                    tiles.bytes() + arrivals.bytes() + allocated(slots) + allocated(holds) + 2 * allocated(&demand[0]),
                )?;
                let paid = tile.overhead[..own.len()].iter();
                overheads = paid.fold(overheads, |[least, most], &own| [min(least, own), max(most, own)]);
            }
            steps += tile.steps(is_capped);
            kinds.push(number);
        }
        let (Parts { mut slots, arrivals, mut holds, demand }, kinds) = (parts, Arc::<[u32]>::from(kinds));
        slots.shrink_to_fit();
        holds.shrink_to_fit();
        let tiled = |mut values: Vec<Lanes>| {
            values.shrink_to_fit();
            Arc::new(Tiled { ranks, kinds: kinds.clone(), values })
        };
        let (demand, drains) = (uses_shared_links.then(|| demand.map(tiled)), Drains::new(&sorted, config)?);
        let bursts = Bursts {
            kinds,
            tiles: tiles.into_entries(),
            slots,
            arrivals: arrivals.into_entries(),
            holds,
            is_capped,
            has_held,
            demand,
            steps: steps + drains.as_ref().map_or(0, |drains| drains.steps),
            drains,
            common_overhead: (overheads[0] == overheads[1]).then_some(overheads[0]),
        };
        Ok((bursts, sorted.flow()))
    }

    pub fn bytes(&self) -> usize {
        let Bursts { kinds, tiles, slots, arrivals, holds, demand, drains, .. } = self;
        let demand: usize = demand.iter().flatten().map(|own| allocated(&own.values)).sum();
        let parts = allocated(tiles) + allocated(slots) + allocated(arrivals) + allocated(holds);
        size_of_val(&**kinds) + parts + demand + drains.as_ref().map_or(0, Drains::bytes)
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }
}

impl Tile {
    /// The work of sending and receiving.
    fn steps(&self, is_capped: bool) -> u64 {
        let (slots, sets) = (self.slots.len(), if is_capped { 3 } else { 1 });
        let sorting = slots * (slots.max(1).ilog2() as usize).pow(2) / 4;
        (LANES + 2 * (slots + self.holds.len()) + sets * (slots + sorting)) as u64
    }
}
