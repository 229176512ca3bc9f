//! An exchange under `loggp`.

use std::ops::Range;

use foldhash::HashMap;

use super::Setup;
use crate::Result;
use crate::base::memory::push;
use crate::base::message::Message;
use crate::base::numbers::{max, min};
use crate::base::quota::{Reservation, steps};
use crate::network::loggp::{self, Cost};
use crate::network::{Contention, Flow};
use crate::power::ClassLevels;
use crate::state::{ClocksMut, Observer, Run, RunConfig};
use crate::time::TimeAlgebra;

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
    pub fn new(
        messages: &[Message],
        setup: &Setup<'_, '_>,
        flow: &mut Flow,
        memory: &mut Reservation,
    ) -> Result<Routes> {
        let RunConfig { machine, placement, quota, .. } = *setup.scope.config();
        let classes = setup.classes;
        let mut next_slot = vec![0; classes.width()];
        messages.iter().for_each(|message| next_slot[classes.of(message.to)] += 1);
        let (mut receivers, mut runs, mut slots) = (Vec::new(), Vec::<(u32, u32)>::new(), 0);
        for (count, class) in next_slot.iter_mut().zip(0..).filter(|(count, _)| **count > 0) {
            receivers.push(class);
            match runs.last_mut() {
                Some((messages, length)) if messages == count => *length += 1,
                _ => runs.push((*count, 1)),
            }
            slots += std::mem::replace(count, slots);
        }

        let contention = Contention::new(messages, placement, classes);
        let (sends, kinds) = (Vec::with_capacity(messages.len()), vec![0; messages.len()]);
        let mut routes = Routes { sends, kinds, costs: Vec::new(), receivers, runs, held: Vec::new() };
        let mut known = HashMap::default();
        for message in messages {
            let class = classes.of(message.to);
            let (hop, sharers) = contention.route(message);
            let factor = loggp::factor(setup.factors_of(message), hop);
            let key = (hop, sharers.to_bits(), message.size.to_bits(), factor.to_bits());
            let kind = known.get(&key).copied().unwrap_or(routes.costs.len());
            if kind == routes.costs.len() {
                quota.grow(memory, size_of::<Cost>())?;
                let link = machine.link(hop, message.size)?;
                push(&mut routes.costs, Cost::new(&link, message.size, sharers).scaled(factor));
                if known.len() < MOST_SHARED_COSTS {
                    known.insert(key, kind);
                }
            }
            let send = Send { from: message.from, slot: next_slot[class], kind: kind as u32 };
            next_slot[class] += 1;
            routes.kinds[send.slot as usize] = kind as u32;
            routes.sends.push(send);
            if routes.costs[kind].is_held {
                push(&mut routes.held, (send, class as u32));
            }
            flow.add_loggp(&routes.costs[kind], 1.0);
        }
        routes.costs.shrink_to_fit();
        routes.held.shrink_to_fit();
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

    pub fn open<T: Observer>(&self, run: &mut Run<'_, T>) {
        if run.scratch.arrivals.len() < self.sends.len() {
            run.scratch.arrivals.resize(self.sends.len(), T::START);
        }
        run.scratch.entries.clear();
        run.scratch.entries.extend(self.held.iter().map(|&(_, to)| run.clocks.cpu()[to as usize]));
    }

    pub fn send<T: Observer>(&self, run: &mut Run<'_, T>, messages: Range<usize>) {
        let (sends, costs) = (&self.sends[messages], &self.costs[..]);
        match (costs, run.clocks.levels().common_slowdown()) {
            // A rank may slow down while its link is busy with the message before.
            _ if run.scales_waits() => sends.iter().for_each(|&send| {
                let from = send.from as usize;
                let ClocksMut { cpu, tx, .. } = run.clocks.lend();
                let wait = T::seconds(tx[from]) - T::seconds(cpu[from]);
                run.scale_wait(from, wait);
                send_at(run, &[send], |levels, class, kind| costs[kind].slowed(levels.slowdown(class)));
            }),
            (&[only], Some(slowdown)) => send_at(run, sends, |_, _, _| only.slowed(slowdown)),
            (_, Some(slowdown)) => send_at(run, sends, |_, _, kind| costs[kind].slowed(slowdown)),
            (_, None) => send_at(run, sends, |levels, class, kind| costs[kind].slowed(levels.slowdown(class))),
        }
    }

    pub fn receive<T: Observer, const NOTE_LATE: bool>(&self, run: &mut Run<'_, T>) {
        let (algebra, cpu, late) = (run.algebra, run.clocks.cpu(), run.accountant.unsettled().late);
        for (&(send, to), &entry) in self.held.iter().zip(&run.scratch.entries) {
            let (arrival, from) = (&mut run.scratch.arrivals[send.slot as usize], send.from as usize);
            *arrival = loggp::hold(algebra, to as usize, *arrival, entry);
            if NOTE_LATE {
                late[from] = max(late[from], T::seconds(entry) - T::seconds(cpu[from]));
            }
        }
        let cost = |slot: usize| self.costs[self.kinds[slot] as usize];
        match (&self.costs[..], run.clocks.levels().common_slowdown()) {
            (&[only], Some(slowdown)) => self.receive_at::<T, NOTE_LATE>(run, |_, _, _| only.slowed(slowdown)),
            _ => self.receive_at::<T, NOTE_LATE>(
                run,
                #[inline(always)]
                |levels, class, slot| cost(slot).slowed(levels.slowdown(class)),
            ),
        }
        let cpu = run.clocks.lend().cpu;
        for &(send, _) in &self.held {
            let from = send.from as usize;
            cpu[from] = loggp::release(algebra, from, cpu[from], run.scratch.arrivals[send.slot as usize]);
        }
    }

    /// `cost` is given the levels, the receiver and the slot.
    fn receive_at<T: Observer, const NOTE_LATE: bool>(
        &self,
        run: &mut Run<'_, T>,
        cost: impl Fn(&ClassLevels, usize, usize) -> Cost + Copy,
    ) {
        let (mut receivers, mut slot) = (&self.receivers[..], 0);
        for &(messages, count) in &self.runs {
            let (alike, messages) = (receivers.split_off(..count as usize).unwrap_or_default(), messages as usize);
            let sort_many = |many: &mut Vec<(T::Time, f64)>| {
                many.sort_unstable_by(|a, b| T::seconds(a.0).total_cmp(&T::seconds(b.0)))
            };
            macro_rules! by_count {
                ($($few:literal)*) => {
                    match messages {
                        $($few => receive_run::<T, NOTE_LATE, _>(run, alike, slot, [(T::START, 0.0); $few], sort_few::<T, $few>, cost),)*
                        _ => receive_run::<T, NOTE_LATE, _>(run, alike, slot, vec![(T::START, 0.0); messages], sort_many, cost),
                    }
                };
            }
            by_count!(1 2 3 4 5 6);
            slot += messages * alike.len();
        }
    }
}

/// `cost` is given the levels, the sender and the message's kind.
#[inline(always)]
fn send_at<T: Observer>(run: &mut Run<'_, T>, sends: &[Send], cost: impl Fn(&ClassLevels, usize, usize) -> Cost) {
    let ClocksMut { cpu, tx, levels, .. } = run.clocks.lend();
    // Of one length, which spares checks of the index.
    let (tx, overhead) = (&mut tx[..cpu.len()], &mut run.accountant.unsettled().overhead[..cpu.len()]);
    let (algebra, arrivals) = (run.algebra, &mut run.scratch.arrivals[..]);
    for send in sends {
        let from = send.from as usize;
        let cost = cost(levels, from, send.kind as usize);
        arrivals[send.slot as usize] = cost.send(algebra, from, &mut cpu[from], &mut tx[from]);
        overhead[from] += cost.overhead;
    }
}

/// Lets receivers from the slot given take their messages. Each has as many as `inbox` has room for, so for a few
/// the loops over them unroll.
#[inline(never)]
fn receive_run<T: Observer, const NOTE_LATE: bool, Inbox: AsMut<[(T::Time, f64)]>>(
    run: &mut Run<'_, T>,
    receivers: &[u32],
    mut slot: usize,
    mut inbox: Inbox,
    sort: impl Fn(&mut Inbox),
    cost: impl Fn(&ClassLevels, usize, usize) -> Cost,
) {
    let ClocksMut { cpu, rx, levels, .. } = run.clocks.lend();
    let (unsettled, width) = (run.accountant.unsettled(), cpu.len());
    let (rx, overhead, late) = (&mut rx[..width], &mut unsettled.overhead[..width], &mut unsettled.late[..width]);
    let (algebra, arrivals) = (run.algebra, run.scratch.arrivals[slot..].chunks_exact(inbox.as_mut().len()));
    for (&class, arrivals) in receivers.iter().zip(arrivals) {
        let class = class as usize;
        let (mut overheads, mut spare, mut last_sent) = (0.0, f64::INFINITY, f64::NEG_INFINITY);
        for (message, &arrival) in inbox.as_mut().iter_mut().zip(arrivals) {
            let cost = cost(levels, class, slot);
            overheads += cost.overhead;
            spare = min(spare, cost.spare());
            last_sent = max(last_sent, T::seconds(arrival) - cost.latency);
            *message = (arrival, cost.service());
            slot += 1;
        }
        sort(&mut inbox);
        let taken = loggp::take_all(algebra, class, rx[class], inbox.as_mut());
        if NOTE_LATE {
            late[class] = max(late[class], last_sent - T::seconds(cpu[class]));
        }
        (rx[class], cpu[class]) = (taken, loggp::leave(algebra, class, cpu[class], taken, overheads, spare));
        overhead[class] += overheads;
    }
}

/// Puts a few messages in order of arrival. A fixed network of exchanges has no branch to mispredict.
#[inline(always)]
fn sort_few<T: TimeAlgebra, const N: usize>(messages: &mut [(T::Time, f64); N]) {
    for sweep in 0..N {
        for left in (sweep % 2..N - 1).step_by(2) {
            (messages[left], messages[left + 1]) = T::in_order(messages[left], messages[left + 1]);
        }
    }
}
