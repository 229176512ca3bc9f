//! The messages of one superstep under `loggp`.

use super::{Action, BUSY, INBOUND, OUTBOUND, Simulation};
use crate::random::settings::{Link, Varying};

/// The sets of clocks: the real ones, and the two of the cap.
const REAL: usize = 0;
const ALONE: usize = 1;
const BY_STATEMENT: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Message {
    pub from: usize,
    pub to: usize,
    pub size: f64,
    statement: usize,
    pub link: Link,
    /// How long its own bytes keep a link between nodes.
    occupancy: f64,
    /// At its sender, and at its receiver.
    wire: [[f64; 3]; 2],
    arrival: [f64; 3],
    /// The most that its sender can have lost to its sharers once it has gone.
    lost: f64,
    /// When it leaves, the `o` that its sender pays, and whether that has run another statement since its last send.
    pub start: f64,
    pub overhead: f64,
    pub follows_pause: bool,
}

impl Simulation {
    pub(super) fn exchange(&mut self, actions: &[(usize, Action)], between: &Varying<Link>, within: &Varying<Link>) {
        let mut messages = self.messages(actions, between, within);
        let loads = self.loads_of(&messages, |message| message.occupancy);
        for (resource, own) in [OUTBOUND, INBOUND].into_iter().zip(&loads) {
            self.loads[resource].iter_mut().zip(own).for_each(|(load, own)| *load += own);
        }
        let (mut sent, mut lost) = (vec![0.0; self.ranks.len()], vec![0.0f64; self.ranks.len()]);
        for message in &mut messages {
            let from = message.from;
            sent[from] += message.occupancy;
            lost[from] = lost[from].max(self.moved_with(from, &loads[0], sent[from]) - sent[from]);
            lost[from] = lost[from].max(message.wire[0][REAL] - message.wire[0][ALONE]);
            message.lost = lost[from];
        }
        let entered = self.ranks.clone();
        self.send_all(actions, &mut messages);
        for (rank, &load) in loads[1].iter().enumerate() {
            self.receive(rank, &messages, self.moved_with(rank, &loads[1], load) - load);
        }
        self.drain(&messages, &entered);
    }

    /// What each rank sends off its node, and receives from off it.
    fn loads_of(&self, messages: &[Message], load: impl Fn(&Message) -> f64) -> [Vec<f64>; 2] {
        let mut loads = [(); 2].map(|()| vec![0.0; self.ranks.len()]);
        for message in messages.iter().filter(|message| self.node(message.from) != self.node(message.to)) {
            loads[0][message.from] += load(message);
            loads[1][message.to] += load(message);
        }
        loads
    }

    fn messages(&self, actions: &[(usize, Action)], between: &Varying<Link>, within: &Varying<Link>) -> Vec<Message> {
        let listed = actions.iter().filter_map(|&(from, action)| {
            let Action::Send { to, size, statement, stripes, .. } = action else { return None };
            let link = if self.node(from) == self.node(to) {
                within(size)
            } else {
                let link = between(size);
                let latency = link.latency + self.crossed(from, to).map(|tier| tier.latency).sum::<f64>();
                Link { latency, rank_bandwidth: link.rank_bandwidth * stripes as f64, ..link }
            };
            Some(Message {
                from,
                to,
                size,
                statement,
                link,
                occupancy: 0.0,
                wire: [[0.0; 3]; 2],
                arrival: [0.0; 3],
                lost: 0.0,
                start: 0.0,
                overhead: 0.0,
                follows_pause: false,
            })
        });
        let listed: Vec<Message> = listed.collect();
        let costed = |message: &Message| {
            let Message { from, to, size, link, .. } = *message;
            let bytes = (size - 1.0).max(0.0);
            let wire = |sharers: f64| bytes * (sharers / link.bandwidth).max(1.0 / link.rank_bandwidth);
            if self.node(from) == self.node(to) || bytes == 0.0 {
                return Message { wire: [[wire(1.0); 3]; 2], ..*message };
            }
            let shared = |counts: &dyn Fn(&Message) -> bool| {
                let [out, into] = self.loads_of(&listed, |other| if counts(other) { other.size } else { 0.0 });
                [self.moved_with(from, &out, size), self.moved_with(to, &into, size)].map(|moved| wire(moved / size))
            };
            let (occupancy, [out, into]) = (bytes / link.bandwidth, shared(&|_| true));
            let wire = shared(&|other| other.statement == message.statement).map(|own| [out.max(into), occupancy, own]);
            Message { occupancy, wire, ..*message }
        };
        listed.iter().map(costed).collect()
    }

    fn send_all(&mut self, actions: &[(usize, Action)], messages: &mut [Message]) {
        let entered = self.ranks.clone();
        let mut cpus: Vec<[f64; 3]> = entered.iter().map(|rank| [rank.cpu; 3]).collect();
        let mut txs: Vec<[f64; 3]> = entered.iter().map(|rank| [rank.tx; 3]).collect();
        let (mut messages, mut has_paused) = (messages.iter_mut(), vec![false; entered.len()]);
        for &(from, action) in actions {
            has_paused[from] |= matches!(action, Action::Pause);
            if !matches!(action, Action::Send { .. }) {
                self.act(from, action);
                continue;
            }
            let (message, cpu, tx) = (messages.next().unwrap(), &mut cpus[from], &mut txs[from]);
            let (Link { latency, gap, eager_limit, .. }, computed) = (message.link, self.ranks[from].cpu - cpu[REAL]);
            let overhead = message.link.overhead / self.speed(from);
            self.wait_until(from, tx[REAL]);
            (message.start, message.overhead) = (self.ranks[from].cpu, overhead);
            message.follows_pause = std::mem::take(&mut has_paused[from]);
            self.spend(from, overhead, BUSY);
            for set in [REAL, ALONE, BY_STATEMENT] {
                let start = (cpu[set] + computed).max(tx[set]);
                (cpu[set], tx[set]) = (start + overhead, start + gap + message.wire[0][set]);
                let held_until = if message.size > eager_limit { entered[message.to].cpu } else { 0.0 };
                message.arrival[set] = (cpu[set] + latency).max(held_until);
            }
            tx[REAL] = tx[REAL].min((tx[ALONE] + message.lost).max(tx[BY_STATEMENT]));
            self.ranks[from].tx = tx[REAL];
        }
    }

    /// `beside` is what the others of its node receive while it does.
    fn receive(&mut self, rank: usize, messages: &[Message], beside: f64) {
        let mut inbox: Vec<&Message> = messages.iter().filter(|message| message.to == rank).collect();
        let speed = self.speed(rank);
        let rx = [REAL, ALONE, BY_STATEMENT].map(|set| {
            inbox.sort_by(|a, b| a.arrival[set].total_cmp(&b.arrival[set]));
            inbox.iter().fold(self.ranks[rank].rx, |rx, Message { arrival, wire, link, .. }| {
                rx.max(arrival[set]) + wire[1][set] + link.gap.max(link.overhead / speed)
            })
        });
        let lost = inbox.iter().map(|message| message.lost).fold(beside, f64::max);
        self.ranks[rank].rx = rx[REAL].min((rx[ALONE] + lost).max(rx[BY_STATEMENT]));
        let mut spare = f64::INFINITY;
        for Message { link, .. } in inbox {
            spare = spare.min((link.gap - link.overhead / speed).max(0.0));
            self.spend(rank, link.overhead / speed, BUSY);
        }
        self.wait_until(rank, self.ranks[rank].rx - spare);
        for message in messages.iter().filter(|message| message.from == rank && message.size > message.link.eager_limit)
        {
            self.wait_until(rank, message.arrival[REAL]);
        }
    }
}
