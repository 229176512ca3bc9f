//! The ranks, once they are sorted in every way.

use super::kinds::Kinds;
use super::lists::Item;
use super::nodes::Nodes;
use super::senders::Senders;
use crate::Result;
use crate::base::memory::allocated;
use crate::network::Flow;
use crate::network::loggp::Cost;
use crate::profile::Way;
use crate::state::RunConfig;

pub(super) struct Sorted<'s> {
    /// By [`Way`] and rank, a place in `lists`.
    pub list_of: &'s [Vec<u32>; 2],
    pub lists: [Vec<Vec<Item>>; 2],
    pub nodes: Nodes,
    pub senders: Senders,
    pub slowdown: f64,
}

impl<'s> Sorted<'s> {
    pub fn new(kinds: &'s mut Kinds, config: &RunConfig<'_>, slowdown: f64) -> Result<Sorted<'s>> {
        let (RunConfig { machine, quota, .. }, tiers) = (*config, config.tiers());
        let links = kinds.lists.legs().map(|leg| Ok(tiers.lengthen(machine.link(leg.hop, leg.size())?, leg.crossed)));
        let links = links.collect::<Result<Vec<_>>>()?;
        let alone: Vec<Cost> =
            kinds.lists.legs().zip(&links).map(|(leg, link)| Cost::new(link, leg.size(), 1.0)).collect();
        let lists = [Way::In, Way::Out].map(|way| kinds.lists.spell_out(way, &kinds.list_of[way as usize]));
        let spelled: usize = lists.iter().flatten().map(|items| size_of_val(items) + allocated(items)).sum();
        quota.grow(&mut kinds.memory, spelled + allocated(&links) + allocated(&alone))?;
        let nodes = Nodes::new(kinds, &lists, &alone, quota)?;
        let senders = Senders::new(kinds, &lists[Way::Out as usize], &nodes, (&links, slowdown), quota)?;
        Ok(Sorted { list_of: &kinds.list_of, lists, nodes, senders, slowdown })
    }

    /// That of all the messages.
    pub fn flow(&self) -> Flow {
        let Senders { kind_of, bursts, flights } = &self.senders;
        let (mut counts, mut flow) = (vec![0u32; bursts.len()], Flow::default());
        kind_of.chunk_by(|a, b| a == b).for_each(|alike| counts[alike[0] as usize] += alike.len() as u32);
        let has_several = |items: &Vec<Item>| items.windows(2).any(|pair| pair[0].leg.batch == pair[1].leg.batch);
        let has_fan = [Way::Out, Way::In].map(|way| self.lists[way as usize].iter().any(has_several));
        for (burst, count) in bursts.iter().zip(counts) {
            for flight in burst.flights.iter().map(|&own| &flights[own as usize]) {
                flow.messages += u128::from(count);
                flow.bytes += f64::from(count) * flight.size;
                let wire = flight.wires.in_turn(&flight.cost, has_fan);
                flow.add_loggp(&Cost { wire, ..flight.cost }, count.into());
            }
        }
        flow
    }

    #[inline(always)]
    pub fn items(&self, rank: usize, way: Way) -> &[Item] {
        &self.lists[way as usize][self.list_of[way as usize][rank] as usize]
    }

    /// The kind of burst that brings a rank one of its items.
    #[inline(always)]
    pub fn sender(&self, rank: usize, item: &Item) -> u32 {
        self.senders.kind_of[rank.wrapping_add_signed(-item.leg.offset as isize)]
    }

    /// The offset to the other end of one of a rank's items, and the number of its flight.
    #[inline(always)]
    pub fn message(&self, rank: usize, way: Way, item: &Item) -> (i32, u32) {
        let (offset, kind) = match way {
            Way::In => (-item.leg.offset, self.sender(rank, item)),
            Way::Out => (item.leg.offset, self.senders.kind_of[rank]),
        };
        (offset, self.senders.bursts[kind as usize].flights[item.nth as usize])
    }
}
