//! The end of an exchange under `loggp`: each rank takes its messages in order of arrival.

use super::Routes;
use super::caps::Caps;
use crate::base::numbers::{max, min};
use crate::network::cap::Both;
use crate::network::loggp::{self, Cost};
use crate::power::ClassLevels;
use crate::state::{ClocksMut, Observer, Run};
use crate::time::{Plain, TimeAlgebra};

impl Routes {
    pub fn receive<T: Observer, const NOTE_LATE: bool>(&self, run: &mut Run<'_, T>) {
        let (algebra, cpu, late) = (run.algebra, run.clocks.cpu(), run.accountant.unsettled().late);
        for (&(send, to), &entry) in self.held.iter().zip(&run.scratch.entries) {
            let (arrival, from) = (&mut run.scratch.arrivals[send.slot as usize], send.from as usize);
            *arrival = loggp::hold(algebra, to as usize, *arrival, entry);
            if self.caps.is_some() {
                let arrivals = &mut run.scratch.cap_arrivals[send.slot as usize];
                *arrivals = arrivals.map(|arrival| loggp::hold(&Plain, 0, arrival, T::seconds(entry)));
            }
            if NOTE_LATE {
                late[from] = max(late[from], T::seconds(entry) - T::seconds(cpu[from]));
            }
        }
        match (&self.costs[..], run.clocks.levels().common_slowdown(), &self.caps) {
            (_, _, Some(caps)) => self.receive_capped::<T, NOTE_LATE>(run, caps),
            (&[only], Some(slowdown), _) => self.receive_at::<T, NOTE_LATE>(run, |_, _, _| only.slowed(slowdown)),
            _ => self.receive_at::<T, NOTE_LATE>(
                run,
                #[inline(always)]
                |levels, class, slot| self.cost(slot).slowed(levels.slowdown(class)),
            ),
        }
        let cpu = run.clocks.lend().cpu;
        for &(send, _) in &self.held {
            let from = send.from as usize;
            cpu[from] = loggp::release(algebra, from, cpu[from], run.scratch.arrivals[send.slot as usize]);
        }
    }

    #[inline(always)]
    fn cost(&self, slot: usize) -> Cost {
        self.costs[self.kinds[slot] as usize]
    }

    /// Each run of receivers, with its first slot and how many messages each gets.
    fn runs(&self) -> impl Iterator<Item = (&[u32], usize, usize)> {
        let (mut receivers, mut slot) = (&self.receivers[..], 0);
        self.runs.iter().map(move |&(messages, count)| {
            let (alike, messages) = (receivers.split_off(..count as usize).unwrap_or_default(), messages as usize);
            slot += messages * alike.len();
            (alike, slot - messages * alike.len(), messages)
        })
    }

    /// `cost` is given the levels, the receiver and the slot.
    fn receive_at<T: Observer, const NOTE_LATE: bool>(
        &self,
        run: &mut Run<'_, T>,
        cost: impl Fn(&ClassLevels, usize, usize) -> Cost + Copy,
    ) {
        let algebra = run.algebra;
        for (alike, slot, messages) in self.runs() {
            macro_rules! by_count {
                ($($few:literal)*) => {
                    match messages {
                        $($few => receive_run::<T, NOTE_LATE, _>(run, alike, slot, [(T::START, 0.0); $few], cost, |inbox, at| {
                            sort_few::<T, $few>(inbox);
                            loggp::take_all(algebra, at.class, at.rx, inbox)
                        }),)*
                        _ => receive_run::<T, NOTE_LATE, _>(run, alike, slot, vec![(T::START, 0.0); messages], cost, |inbox, at| {
                            sort_many::<T>(inbox);
                            loggp::take_all(algebra, at.class, at.rx, inbox)
                        }),
                    }
                };
            }
            by_count!(1 2 3 4 5 6);
        }
    }

    fn receive_capped<T: Observer, const NOTE_LATE: bool>(&self, run: &mut Run<'_, T>, caps: &Caps) {
        let (algebra, mut room) = (run.algebra, Vec::new());
        let cost = |levels: &ClassLevels, class, slot| {
            let cost = self.cost(slot).slowed(levels.slowdown(class));
            if algebra.drops_queues() { Cost { wire: caps.least_wire(slot), ..cost } } else { cost }
        };
        for (alike, slot, messages) in self.runs() {
            receive_run::<T, NOTE_LATE, _>(run, alike, slot, vec![(T::START, 0.0); messages], cost, |inbox, at| {
                sort_many::<T>(inbox);
                if algebra.drops_queues() {
                    return loggp::take_all(algebra, at.class, at.rx, inbox);
                }
                let slots = (at.slot..at.slot + messages)
                    .map(|slot| (slot, cost(at.levels, at.class, slot), at.cap_arrivals[slot]));
                caps.take_all(algebra, at.class, at.rx, inbox, slots, &mut room)
            });
        }
    }
}

/// A receiver that is about to take its messages.
struct Receiver<'r, Time> {
    class: usize,
    rx: Time,
    /// Its first.
    slot: usize,
    levels: &'r ClassLevels,
    cap_arrivals: &'r [Both<f64>],
}

/// Lets receivers from the slot given take their messages. Each has as many as `inbox` has room for, so for a few
/// the loops over them unroll.
#[inline(never)]
fn receive_run<T: Observer, const NOTE_LATE: bool, Inbox: AsMut<[(T::Time, f64)]>>(
    run: &mut Run<'_, T>,
    receivers: &[u32],
    mut slot: usize,
    mut inbox: Inbox,
    cost: impl Fn(&ClassLevels, usize, usize) -> Cost,
    mut take_all: impl FnMut(&mut Inbox, Receiver<'_, T::Time>) -> T::Time,
) {
    let ClocksMut { cpu, rx, levels, .. } = run.clocks.lend();
    let (unsettled, width) = (run.accountant.unsettled(), cpu.len());
    let (rx, overhead, late) = (&mut rx[..width], &mut unsettled.overhead[..width], &mut unsettled.late[..width]);
    let (algebra, arrivals) = (run.algebra, run.scratch.arrivals[slot..].chunks_exact(inbox.as_mut().len()));
    for (&class, arrivals) in receivers.iter().zip(arrivals) {
        let class = class as usize;
        let receiver = Receiver { class, rx: rx[class], slot, levels, cap_arrivals: &run.scratch.cap_arrivals };
        let (mut overheads, mut spare, mut last_sent) = (0.0, f64::INFINITY, f64::NEG_INFINITY);
        for (message, &arrival) in inbox.as_mut().iter_mut().zip(arrivals) {
            let cost = cost(levels, class, slot);
            overheads += cost.overhead;
            spare = min(spare, cost.spare());
            last_sent = max(last_sent, T::seconds(arrival) - cost.latency);
            *message = (arrival, cost.service());
            slot += 1;
        }
        let taken = take_all(&mut inbox, receiver);
        if NOTE_LATE {
            late[class] = max(late[class], last_sent - T::seconds(cpu[class]));
        }
        (rx[class], cpu[class]) = (taken, loggp::leave(algebra, class, cpu[class], taken, overheads, spare));
        overhead[class] += overheads;
    }
}

fn sort_many<T: TimeAlgebra>(messages: &mut [(T::Time, f64)]) {
    messages.sort_unstable_by(|a, b| T::seconds(a.0).total_cmp(&T::seconds(b.0)));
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
