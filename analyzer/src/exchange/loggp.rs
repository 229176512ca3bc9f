//! An exchange under `loggp`.

use std::ops::Range;

use foldhash::HashMap;

use super::Setup;
use crate::Result;
use crate::base::quota::{Reservation, steps};
use crate::collective::Message;
use crate::ledger::Flow;
use crate::rules::{self, Cost};
use crate::state::{Levels, State};
use crate::timeline::{Timeline, max, min};

/// Most patterns have a few costs. Past this many, messages seldom share one, and looking for it is wasted.
const MOST_SHARED_COSTS: usize = 4096;

/// Every message has a slot, and the slots of one receiver lie together.
pub struct Routes {
    /// In the order sent.
    sends: Vec<Send>,
    /// By slot, the place of its cost in `costs`.
    kinds: Vec<u32>,
    costs: Vec<Cost>,
    /// In the order of the slots.
    receivers: Vec<u32>,
    /// The receivers in runs: how many messages each gets, and how many of them there are.
    runs: Vec<(u32, u32)>,
    /// The messages above the eager limit, with their receivers.
    held: Vec<(Send, u32)>,
}

#[derive(Clone, Copy)]
struct Send {
    from: u32,
    slot: u32,
    kind: u32,
}

impl Routes {
    pub fn new(moves: &[Message], setup: &Setup<'_>, flow: &mut Flow, memory: &mut Reservation) -> Result<Routes> {
        let mut next_slot = vec![0; setup.width];
        moves.iter().for_each(|message| next_slot[setup.lane(message.to)] += 1);
        let (mut receivers, mut runs, mut slots) = (Vec::new(), Vec::<(u32, u32)>::new(), 0);
        for (count, lane) in next_slot.iter_mut().zip(0..).filter(|(count, _)| **count > 0) {
            receivers.push(lane);
            match runs.last_mut() {
                Some((messages, length)) if messages == count => *length += 1,
                _ => runs.push((*count, 1)),
            }
            slots += std::mem::replace(count, slots);
        }

        let sharers = Sharers::new(moves, setup);
        let (sends, kinds) = (Vec::with_capacity(moves.len()), vec![0; moves.len()]);
        let mut routes = Routes { sends, kinds, costs: Vec::new(), receivers, runs, held: Vec::new() };
        let mut known = HashMap::default();
        for message in moves {
            let (lane, shared_by) = (setup.lane(message.to), sharers.of(message, setup));
            let factor = setup.factors_of(message).of_message(shared_by.is_none());
            let key = (shared_by.map(f64::to_bits), message.size.to_bits(), factor.to_bits());
            let kind = known.get(&key).copied().unwrap_or(routes.costs.len());
            if kind == routes.costs.len() {
                setup.quota.grow(memory, size_of::<Cost>())?;
                let link = setup.machine.link(shared_by.is_none(), message.size)?;
                routes.costs.push(Cost::new(&link, message.size, shared_by.unwrap_or(1.0)).scaled(factor));
                known.extend((known.len() < MOST_SHARED_COSTS).then_some((key, kind)));
            }
            let send = Send { from: message.from, slot: next_slot[lane], kind: kind as u32 };
            next_slot[lane] += 1;
            routes.kinds[send.slot as usize] = kind as u32;
            routes.sends.push(send);
            if routes.costs[kind].is_held {
                routes.held.push((send, lane as u32));
            }
            flow.add_loggp(&routes.costs[kind], 1.0);
        }
        Ok(routes)
    }

    pub fn bytes(&self) -> usize {
        24 * (self.sends.len() + self.held.len())
            + size_of_val(&self.costs[..])
            + 4 * self.receivers.len()
            + 8 * self.runs.len()
    }

    pub fn steps(&self) -> u64 {
        let sorting = |&(messages, count): &(u32, u32)| {
            4 * steps::RANK + u64::from(count) * u64::from(messages) * u64::from(messages.ilog2())
        };
        steps::MESSAGE * (self.sends.len() + self.held.len()) as u64 + self.runs.iter().map(sorting).sum::<u64>()
    }

    pub fn open<T: Timeline>(&self, state: &mut State<T::Time>) {
        if state.in_flight.len() < self.sends.len() {
            state.in_flight.resize(self.sends.len(), T::START);
        }
        state.entries.clear();
        state.entries.extend(self.held.iter().map(|&(_, to)| state.cpu[to as usize]));
    }

    pub fn send<T: Timeline>(&self, timeline: &T, state: &mut State<T::Time>, messages: Range<usize>) {
        let (sends, costs) = (&self.sends[messages], &self.costs[..]);
        match (costs, state.levels.common_slowdown()) {
            // A rank may rest while its link is busy with the message before.
            _ if state.may_rest() => sends.iter().for_each(|&send| {
                let from = send.from as usize;
                state.rest(from, T::seconds(state.tx[from]) - T::seconds(state.cpu[from]));
                send_at(timeline, state, &[send], |levels, lane, kind| costs[kind].slowed(levels.slowdown(lane)));
            }),
            (&[only], Some(slowdown)) => send_at(timeline, state, sends, |_, _, _| only.slowed(slowdown)),
            (_, Some(slowdown)) => send_at(timeline, state, sends, |_, _, kind| costs[kind].slowed(slowdown)),
            (_, None) => {
                send_at(timeline, state, sends, |levels, lane, kind| costs[kind].slowed(levels.slowdown(lane)))
            }
        }
    }

    pub fn receive<T: Timeline, const NOTE_LATE: bool>(&self, timeline: &T, state: &mut State<T::Time>) {
        for (&(send, to), &entry) in self.held.iter().zip(&state.entries) {
            let (arrival, from) = (&mut state.in_flight[send.slot as usize], send.from as usize);
            *arrival = rules::hold(timeline, to as usize, *arrival, entry);
            if NOTE_LATE {
                state.late[from] = max(state.late[from], T::seconds(entry) - T::seconds(state.cpu[from]));
            }
        }
        let cost = |slot: usize| self.costs[self.kinds[slot] as usize];
        match (&self.costs[..], state.levels.common_slowdown()) {
            (&[only], Some(slowdown)) => {
                self.receive_at::<T, NOTE_LATE>(timeline, state, |_, _, _| only.slowed(slowdown))
            }
            _ => self.receive_at::<T, NOTE_LATE>(
                timeline,
                state,
                #[inline(always)]
                |levels, lane, slot| cost(slot).slowed(levels.slowdown(lane)),
            ),
        }
        for &(send, _) in &self.held {
            let from = send.from as usize;
            state.cpu[from] = rules::release(timeline, from, state.cpu[from], state.in_flight[send.slot as usize]);
        }
    }

    /// `cost` is given the levels, the receiver and the slot.
    fn receive_at<T: Timeline, const NOTE_LATE: bool>(
        &self,
        timeline: &T,
        state: &mut State<T::Time>,
        cost: impl Fn(&Levels, usize, usize) -> Cost + Copy,
    ) {
        let (mut receivers, mut slot) = (&self.receivers[..], 0);
        for &(messages, count) in &self.runs {
            let (run, messages) = (receivers.split_off(..count as usize).unwrap_or_default(), messages as usize);
            let sort_many = |many: &mut Vec<(T::Time, f64)>| {
                many.sort_unstable_by(|a, b| T::seconds(a.0).total_cmp(&T::seconds(b.0)))
            };
            macro_rules! by_count {
                ($($few:literal)*) => {
                    match messages {
                        $($few => receive_run::<T, NOTE_LATE, _>(timeline, state, (run, slot), [(T::START, 0.0); $few], sort_few::<T, $few>, cost),)*
                        _ => receive_run::<T, NOTE_LATE, _>(timeline, state, (run, slot), vec![(T::START, 0.0); messages], sort_many, cost),
                    }
                };
            }
            by_count!(1 2 3 4 5 6);
            slot += messages * run.len();
        }
    }
}

/// `cost` is given the levels, the sender and the message's kind.
#[inline(always)]
fn send_at<T: Timeline>(
    timeline: &T,
    state: &mut State<T::Time>,
    sends: &[Send],
    cost: impl Fn(&Levels, usize, usize) -> Cost,
) {
    let width = state.cpu.len();
    let (cpu, tx, overhead) = (&mut state.cpu[..], &mut state.tx[..width], &mut state.overhead[..width]);
    let arrivals = &mut state.in_flight[..];
    for send in sends {
        let from = send.from as usize;
        let cost = cost(&state.levels, from, send.kind as usize);
        arrivals[send.slot as usize] = cost.send(timeline, from, &mut cpu[from], &mut tx[from]);
        overhead[from] += cost.overhead;
    }
}

/// Lets receivers from the slot given take their messages. Each has as many as `inbox` has room for, so for a few
/// the loops over them unroll.
#[inline(never)]
fn receive_run<T: Timeline, const NOTE_LATE: bool, Inbox: AsMut<[(T::Time, f64)]>>(
    timeline: &T,
    state: &mut State<T::Time>,
    (receivers, mut slot): (&[u32], usize),
    mut inbox: Inbox,
    sort: impl Fn(&mut Inbox),
    cost: impl Fn(&Levels, usize, usize) -> Cost,
) {
    let width = state.cpu.len();
    let (cpu, rx, overhead) = (&mut state.cpu[..], &mut state.rx[..width], &mut state.overhead[..width]);
    let (late, arrivals) = (&mut state.late[..width], state.in_flight[slot..].chunks_exact(inbox.as_mut().len()));
    for (&lane, arrivals) in receivers.iter().zip(arrivals) {
        let (lane, mut overheads, mut spare, mut last_sent) = (lane as usize, 0.0, f64::INFINITY, f64::NEG_INFINITY);
        for (message, &arrival) in inbox.as_mut().iter_mut().zip(arrivals) {
            let cost = cost(&state.levels, lane, slot);
            overheads += cost.overhead;
            spare = min(spare, cost.spare());
            last_sent = max(last_sent, T::seconds(arrival) - cost.latency);
            *message = (arrival, cost.service());
            slot += 1;
        }
        sort(&mut inbox);
        let taken = rules::take_all(timeline, lane, rx[lane], inbox.as_mut());
        if NOTE_LATE {
            late[lane] = max(late[lane], last_sent - T::seconds(cpu[lane]));
        }
        (rx[lane], cpu[lane]) = (taken, rules::leave(timeline, lane, cpu[lane], taken, overheads, spare));
        overhead[lane] += overheads;
    }
}

/// Puts a few messages in order of arrival. A fixed network of exchanges has no branch to mispredict.
#[inline(always)]
fn sort_few<T: Timeline, const N: usize>(messages: &mut [(T::Time, f64); N]) {
    for sweep in 0..N {
        for left in (sweep % 2..N - 1).step_by(2) {
            (messages[left], messages[left + 1]) = T::in_order(messages[left], messages[left + 1]);
        }
    }
}

/// How many ranks share each rank's way off its node, and onto it.
struct Sharers {
    sending: Vec<f64>,
    receiving: Vec<f64>,
}

impl Sharers {
    fn new(moves: &[Message], setup: &Setup<'_>) -> Sharers {
        let per_node = setup.machine.ranks_per_node;
        let width = if per_node > 1 { setup.width } else { 0 };
        let (mut sending, mut receiving) = (vec![0.0; width], vec![0.0; width]);
        for message in moves.iter().filter(|sent| per_node > 1 && sent.from / per_node != sent.to / per_node) {
            sending[message.from as usize] += message.size;
            receiving[setup.lane(message.to)] += message.size;
        }
        sending.chunks_mut(per_node as usize).chain(receiving.chunks_mut(per_node as usize)).for_each(rules::sharers);
        Sharers { sending, receiving }
    }

    /// The sharers of a message between nodes, or `None` within one.
    #[inline]
    fn of(&self, message: &Message, setup: &Setup<'_>) -> Option<f64> {
        match setup.machine.ranks_per_node {
            1 => Some(1.0),
            per_node if message.from / per_node == message.to / per_node => None,
            _ => Some(max(self.sending[message.from as usize], self.receiving[setup.lane(message.to)])),
        }
    }
}
