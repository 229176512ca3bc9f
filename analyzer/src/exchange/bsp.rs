//! An exchange under `bsp`.

use super::{Setup, Team};
use crate::Result;
use crate::base::quota::steps;
use crate::collective::Message;
use crate::ledger::Flow;
use crate::rules::Bsp;
use crate::state::State;
use crate::timeline::{Activity, Timeline, max};

/// How a superstep ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Barrier {
    Oblivious,
    /// The caller brings the group's clocks together before it closes the exchange.
    Global,
}

pub struct Partners {
    /// Senders and their receivers.
    pairs: Vec<(u32, u32)>,
    /// Each rank that takes part, and its `g * h + l`.
    pub delays: Vec<(u32, f64)>,
}

impl Partners {
    pub fn new(
        moves: &[Message],
        teams: &[Team<'_>],
        barrier: Barrier,
        setup: &Setup<'_>,
        flow: &mut Flow,
    ) -> Result<Self> {
        let (mut sent, mut received) = (vec![0.0; setup.width], vec![0.0; setup.width]);
        for message in moves {
            sent[message.from as usize] += message.size;
            received[setup.lane(message.to)] += message.size;
        }
        let mut sections: Vec<Bsp> = Vec::with_capacity(teams.len());
        for (at, team) in teams.iter().enumerate() {
            let section = match sections.last() {
                Some(&last) if teams[at - 1].size == team.size => last,
                _ => setup.machine.bsp(team.size, barrier == Barrier::Global, flow.bytes > 0.0)?,
            };
            team.lanes.for_each(|_, lane| sent[lane] = section.h(sent[lane], received[lane]));
            sections.push(section);
        }
        let h = sent;
        let mut largest_h = received;
        largest_h.copy_from_slice(&h);

        let mut pairs = Vec::new();
        if barrier == Barrier::Oblivious {
            pairs.extend(moves.iter().map(|message| (message.from, setup.lane(message.to) as u32)));
            pairs.iter().for_each(|&(from, to)| largest_h[to as usize] = max(largest_h[to as usize], h[from as usize]));
        }
        let mut delays = Vec::with_capacity(teams.iter().map(|team| team.lanes.len()).sum());
        for (team, section) in teams.iter().zip(sections) {
            let mut group_h = 0.0;
            if barrier == Barrier::Global {
                team.lanes.for_each(|_, lane| group_h = max(group_h, h[lane]));
            }
            team.lanes.for_each(|_, lane| {
                let delay = section.delay(max(group_h, largest_h[lane]));
                flow.add_bsp(&section, delay, 1.0);
                delays.push((lane as u32, delay));
            });
        }
        Ok(Partners { pairs, delays })
    }

    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.pairs[..]) + size_of_val(&self.delays[..])
    }

    pub fn steps(&self) -> u64 {
        steps::RANK * (self.pairs.len() + self.delays.len()) as u64
    }

    pub fn finish<T: Timeline, const NOTE_LATE: bool>(&self, timeline: &T, state: &mut State<T::Time>) {
        let State { cpu, late, in_flight: done, .. } = state;
        done.clear();
        done.extend(self.pairs.iter().map(|&(from, _)| cpu[from as usize]));
        for (&(_, to), &done) in self.pairs.iter().zip(done.iter()) {
            let to = to as usize;
            if NOTE_LATE {
                late[to] += max(T::seconds(done) - T::seconds(cpu[to]), 0.0);
            }
            cpu[to] = timeline.later(to, cpu[to], done);
        }
        for &(lane, delay) in &self.delays {
            cpu[lane as usize] = timeline.work(lane as usize, Activity::Network, cpu[lane as usize], delay);
        }
    }
}
