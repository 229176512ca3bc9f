//! The receivers that wait for a tier to drain. Sets of nodes differ more than nodes do, so these have kinds of their own.

use superstep_core::graph::NodeId;

use super::sorted::Sorted;
use super::tiles::Peers;
use super::{LANES, Lanes, NEVER, lanes};
use crate::Result;
use crate::base::catalog::Catalog;
use crate::base::memory::allocated;
use crate::base::numbers::{max, unmasked};
use crate::base::quota::steps;
use crate::base::vectors::widest;
use crate::network::{TierLoad, Tiers, tiers};
use crate::placement::Classes;
use crate::profile::Way;
use crate::state::{Observer, Run, RunConfig};
use crate::time::Plain;

pub(super) struct Drains {
    /// For each tile of ranks, its place in `tiles`.
    kinds: Vec<u32>,
    tiles: Vec<Waits>,
    load: TierLoad,
    /// About how long the exchange would take without tiers.
    otherwise: f64,
    pub steps: u64,
}

struct Waits {
    /// A sender to each lane, and how long after the start of its burst the lane may leave.
    after_starts: Box<[(Peers, Lanes)]>,
    /// How long after its own entry, for messages above the eager limit.
    after_entry: Lanes,
}

/// A lane, the offset to a sender, and the bits of the two times of [`Waits`].
type Wait = (u8, i32, [u64; 2]);

impl Waits {
    fn new(waits: &[Wait]) -> Waits {
        let (mut rows, mut after_entry) = (Vec::new(), [NEVER; LANES]);
        for (nth, &(lane, offset, times)) in waits.chunk_by(|a, b| a.0 == b.0).flat_map(|own| own.iter().enumerate()) {
            let (lane, times) = (usize::from(lane), times.map(f64::from_bits));
            rows.resize(rows.len().max(nth + 1), ([None; LANES], [NEVER; LANES]));
            (rows[nth].0[lane], rows[nth].1[lane]) = (Some(offset), times[0]);
            after_entry[lane] = max(after_entry[lane], times[1]);
        }
        Waits {
            after_starts: rows.into_iter().map(|(offsets, times)| (Peers::new(offsets), times)).collect(),
            after_entry,
        }
    }
}

impl Drains {
    /// Nothing, if no message crosses a tier.
    pub fn new(sorted: &Sorted<'_>, config: &RunConfig<'_>) -> Result<Option<Drains>> {
        let (tiers, quota, ranks) = (config.tiers(), config.quota, config.ranks() as usize);
        let crossed = sorted.lists[0].iter().flatten().map(|item| usize::from(item.leg.crossed)).max().unwrap_or(0);
        if crossed == 0 {
            return Ok(None);
        }
        quota.spend(steps::SETUP + steps::ROUTING * (crossed * ranks) as u64)?;
        let mut memory = quota.reserve((2 * size_of::<f64>() * crossed + Tiers::BYTES_PER_CLASS / 2) * ranks)?;
        let mut load = TierLoad::default();
        let by_rank: Vec<[Vec<f64>; 2]> = (0..crossed)
            .map(|tier| {
                [(Way::Out, 0), (Way::In, 1)].map(|(way, through)| {
                    let crossing = sorted.lists[way as usize].iter().map(|items| {
                        items
                            .iter()
                            .filter(|item| usize::from(item.leg.crossed) > tier)
                            .map(|item| item.leg.size())
                            .sum()
                    });
                    let by_list: Vec<f64> = crossing.collect();
                    let mut own: Vec<f64> =
                        sorted.list_of[way as usize].iter().map(|&list| by_list[list as usize]).collect();
                    tiers.share([tier, through], Classes::expanded(config.placement), &mut own, &mut load);
                    own
                })
            })
            .collect();

        let (mut tiles, mut waits) = (Catalog::<[Wait], Waits>::default(), Vec::new());
        let (mut kinds, mut steps) = (Vec::with_capacity(ranks.div_ceil(LANES)), load.links.len() as u64);
        for first in (0..ranks).step_by(LANES) {
            waits.clear();
            for (lane, rank) in (0..).zip(first..ranks.min(first + LANES)) {
                for item in sorted.items(rank, Way::In).iter().filter(|item| item.leg.crossed > 0) {
                    let (offset, flight) = sorted.message(rank, Way::In, item);
                    let (from, flight) =
                        (rank.wrapping_add_signed(offset as isize), &sorted.senders.flights[flight as usize]);
                    let of_tiers = by_rank[..item.leg.crossed.into()].iter();
                    let drain = of_tiers.fold(0.0, |longest, [out, into]| max(longest, max(out[from], into[rank])));
                    // A drain that is no longer than its message takes on the nodes' own links needs no wait.
                    if drain > flight.wires.least() {
                        let cost = flight.cost.slowed(sorted.slowdown);
                        let times = [cost.overhead + (cost.latency + drain), if cost.is_held { drain } else { NEVER }];
                        waits.push((lane, offset, times.map(f64::to_bits)));
                    }
                }
            }
            let known = tiles.entries().len();
            let number = tiles.number(&waits, || Waits::new(&waits));
            let rows = &tiles[number].after_starts[..];
            if number as usize == known {
                quota.grow(&mut memory, 3 * size_of::<Waits>() + size_of_val(rows) + size_of_val(&waits[..]))?;
            }
            quota.spend(2 * steps::RANK * waits.len() as u64)?;
            steps += 2 * (1 + rows.len() as u64);
            kinds.push(number);
        }
        Ok(Some(Drains { kinds, tiles: tiles.into_entries(), load, otherwise: otherwise(sorted), steps }))
    }

    /// With what its load adds to a profile.
    pub fn bytes(&self) -> usize {
        let rows: usize = self.tiles.iter().map(|tile| size_of_val(&*tile.after_starts)).sum();
        allocated(&self.kinds) + allocated(&self.tiles) + rows + 3 * allocated(&self.load.links)
    }

    pub fn open<T: Observer>(&self, run: &mut Run<'_, T>, site: NodeId) {
        run.accountant.note_tiers(site, run.clocks.classes(), &self.load, 1.0, self.otherwise);
    }

    /// Holds back the tiles from the `first` on. `starts` are for all and are padded, as `entries` are if any is held.
    #[inline(never)]
    pub fn wait(&self, first: usize, cpu: &mut [Lanes], starts: &[f64], entries: Option<&[f64]>) {
        widest(
            #[inline(always)]
            || {
                for (at, cpu) in (first..).zip(cpu) {
                    let (waits, place, mut left) = (&self.tiles[self.kinds[at] as usize], (at + 1) * LANES, *cpu);
                    let mut wait = |since: Lanes, seconds: &Lanes| {
                        left = lanes(|lane| tiers::leave(&Plain, 0, left[lane], since[lane] + seconds[lane]));
                    };
                    for (senders, seconds) in &waits.after_starts {
                        wait(senders.read(starts, place), seconds);
                    }
                    if let Some(entries) = entries {
                        wait(Peers::OWN.read(entries, place), &waits.after_entry);
                    }
                    *cpu = lanes(|lane| unmasked(left[lane]));
                }
            },
        );
    }
}

/// The longest that any rank's messages between nodes take one way, or that any takes to start.
fn otherwise(sorted: &Sorted<'_>) -> f64 {
    let flights = &sorted.senders.flights;
    let wire = |number: u32| {
        Some(&flights[number as usize]).filter(|own| own.leaves_node).map_or(0.0, |own| own.wires.least())
    };
    let starting = flights.iter().filter(|flight| flight.leaves_node).map(|flight| flight.cost.startup());
    let sending = sorted.senders.bursts.iter().map(|burst| burst.flights.iter().copied().map(wire).sum());
    let receiving = (0..sorted.senders.kind_of.len())
        .map(|rank| sorted.items(rank, Way::In).iter().map(|item| wire(sorted.message(rank, Way::In, item).1)).sum());
    starting.chain(sending).chain(receiving).fold(0.0, max)
}
